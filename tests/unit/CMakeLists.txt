add_library(checks STATIC checks.c)
target_link_libraries(checks PUBLIC sim PkgConfig::cmocka)
