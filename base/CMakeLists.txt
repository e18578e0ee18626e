simqd_library(base)
target_link_libraries(base PUBLIC PkgConfig::cjson Threads::Threads m)
