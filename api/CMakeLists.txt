pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)
simqd_library(api)
target_link_libraries(api PUBLIC queue PRIVATE PkgConfig::microhttpd)
