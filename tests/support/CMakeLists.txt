simqd_library(support)
target_link_libraries(support PUBLIC base PkgConfig::cmocka PkgConfig::curl)

# A program that drives a real simqd. It finds simqd beside itself and its data under the working directory, so bin/
# can be copied to a machine that has no build tree.
function(simqd_service_program name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE support)
endfunction()

function(simqd_service_test name)
    add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
endfunction()
