file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
    cmake_path(GET source STEM topic)
    simqd_service_program(test_service_${topic} ${source})
    simqd_service_test(service_${topic} test_service_${topic})
endforeach()

pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
target_link_libraries(test_service_versions PRIVATE PkgConfig::sqlite)

pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls)
target_link_libraries(test_service_tls PRIVATE PkgConfig::gnutls)
target_link_libraries(test_service_access PRIVATE api)
target_link_libraries(test_service_quotas PRIVATE PkgConfig::sqlite)

simqd_service_test(service_kills_gpu test_service_kills gpu)
if(SIMQD_HAS_CUDA)
    add_executable(test_gpu_hog gpu/hog.cu)
    add_library(test_gpu_saboteur MODULE gpu/saboteur.cu)
    set_target_properties(test_gpu_saboteur PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    add_dependencies(test_service_gpu_faults test_gpu_hog test_gpu_saboteur)
endif()
# It takes the whole card.
set_tests_properties(service_gpu_faults PROPERTIES RUN_SERIAL ON)
