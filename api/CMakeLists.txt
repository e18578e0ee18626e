pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.75)
pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls)
simqd_library(api)
target_link_libraries(api PUBLIC queue PRIVATE PkgConfig::microhttpd PkgConfig::gnutls)
