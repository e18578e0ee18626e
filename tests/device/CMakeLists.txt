# One suite, linked once with each back end.
add_library(device_tests OBJECT main.c harness.c chunks.c checkpoints.c checkpoint_files.c sweeps.c memory.c tour.c
    fields.c heat.c heat_solver.c pattern.c diffraction.c histogram.c crystals.c frames.c
    heat_steps.c heat_checks.c heat_space.c heat_time.c heat_warnings.c heat_resuming.c heat_formulas.c heat_modes.c
    wave.c wave_checks.c wave_steps.c wave_rotation.c wave_ground_states.c
    wave_vortices.c wave_automatic.c wave_warnings.c wave_batches.c
    descriptors_potential.c descriptors_relax.c descriptors_fit.c)
target_link_libraries(device_tests PUBLIC checks)
# Its plain loop over tens of millions of pairs has no need of the sanitizers. The back end's, on the same atoms, has them.
set_source_files_properties(histogram.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

set(back_ends cpu)
if(SIMQD_HAS_CUDA)
    list(APPEND back_ends gpu)
endif()
foreach(back_end IN LISTS back_ends)
    add_executable(test_device_${back_end})
    target_link_libraries(test_device_${back_end} PRIVATE device_tests ${back_end})
    add_test(NAME device_${back_end} COMMAND test_device_${back_end} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(device_${back_end} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# The shared loop with a type of the test's own in the place of heat.
add_executable(test_device_batches batches.c mock_type.c harness.c)
target_link_libraries(test_device_batches PRIVATE checks cpu)
add_test(NAME device_batches COMMAND test_device_batches)

# Plain C, so it is compiled, and known to the linter, with no toolkit too.
add_library(fused_tests OBJECT gpu/fused.c)
target_link_libraries(fused_tests PUBLIC checks)
if(SIMQD_HAS_CUDA)
    add_executable(test_device_gpu_fused $<TARGET_OBJECTS:fused_tests> harness.c)
    add_executable(test_device_gpu_compiling gpu/compiling.cu)
    foreach(name device_gpu_fused device_gpu_compiling)
        target_link_libraries(test_${name} PRIVATE checks gpu)
        add_test(NAME ${name} COMMAND test_${name})
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200)
    endforeach()
endif()
