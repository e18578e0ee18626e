pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
add_library(fuzz_targets STATIC targets.c files.c jobs.c requests.c ${PROJECT_SOURCE_DIR}/worker/attempt.c)
target_link_libraries(fuzz_targets PUBLIC api cpu channel PkgConfig::sodium ZLIB::ZLIB)
add_dependencies(fuzz_targets simq-worker-cpu)

add_executable(test_fuzz_inputs replay.c)
target_link_libraries(test_fuzz_inputs PRIVATE fuzz_targets)
file(GLOB inputs CONFIGURE_DEPENDS inputs/*/*)
add_test(NAME fuzz_inputs COMMAND test_fuzz_inputs ${inputs})

# It is compiled, and known to the linter, without libFuzzer too.
add_library(fuzz_entry OBJECT fuzzer.c)
if(SIMQD_FUZZ)
    add_executable(simq-fuzz $<TARGET_OBJECTS:fuzz_entry>)
    target_link_libraries(simq-fuzz PRIVATE fuzz_targets)
    target_link_options(simq-fuzz PRIVATE -fsanitize=fuzzer)
endif()
