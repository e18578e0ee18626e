pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.38)
simqd_library(db)
target_link_libraries(db PUBLIC base PRIVATE PkgConfig::sqlite)
