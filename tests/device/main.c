/* The tests that every back end must pass. An argument picks some by name, with * as a wildcard. */
#include "tests/device/harness.h"

#include <stdio.h>

/* CTest is told to take this status as "skipped". */
enum { NO_DEVICE = 77 };

int main(int argc, char **argv)
{
    int count = 0;
    if (!backend_count(&count, &last_error) || (count > 0 && !backend_start(0, 0, &backend, &last_error))) {
        fprintf(stderr, "%s\n", last_error.detail);
        return 1;
    }
    if (count == 0) {
        puts("Skipped: this box has no such device.");
        return NO_DEVICE;
    }
    printf("On %s\n", backend.model);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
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
    failed += test_diffraction();
    failed += test_histogram();
    return failed > 0;
}
