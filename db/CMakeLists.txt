pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.38)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
simqd_library(db)
target_link_libraries(db PUBLIC base PkgConfig::sodium PRIVATE PkgConfig::sqlite)
