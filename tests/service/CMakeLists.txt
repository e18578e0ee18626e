file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
    cmake_path(GET source STEM topic)
    simqd_service_program(test_service_${topic} ${source})
    simqd_service_test(service_${topic} test_service_${topic})
endforeach()

pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
target_link_libraries(test_service_startup PRIVATE PkgConfig::sqlite)
