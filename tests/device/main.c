/* The tests that every back end must pass. An argument picks some by name, with * as a wildcard. */
#include "tests/device/harness.h"

int main(int argc, char **argv)
{
    start_device_tests(argc, argv);
    int failed = test_chunks();
    failed += test_checkpoints();
    failed += test_checkpoint_files();
    failed += test_sweeps();
    failed += test_fields();
    failed += test_wave();
    failed += test_wave_steps();
    failed += test_wave_rotation();
    failed += test_wave_ground_states();
    failed += test_wave_vortices();
    failed += test_wave_automatic();
    failed += test_wave_warnings();
    failed += test_wave_batches();
    failed += test_heat();
    failed += test_heat_space();
    failed += test_heat_time();
    failed += test_heat_warnings();
    failed += test_heat_resuming();
    failed += test_heat_formulas();
    failed += test_heat_solver();
    failed += test_heat_steps();
    failed += test_heat_modes();
    failed += test_descriptors_potential();
    failed += test_descriptors_relax();
    failed += test_descriptors_fit();
    failed += test_pattern();
    failed += test_diffraction();
    failed += test_histogram();
    failed += test_crystals();
    failed += test_frames();
    failed += test_memory();
    failed += test_tour();
    return failed > 0;
}
