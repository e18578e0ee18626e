/* A pattern with all its curves keeps its bits, wherever the job is stopped and resumed. */
#include "tests/device/harness.h"

static const char *job_with_everything(void)
{
    const char *directory = directory_with(
        json_of("{'type': 'diffraction', 'method': 'histogram', 'radiation': 'neutron', 'partials': true,"
                " 'structure': {'file': 'frames.xyz'}, 'two_theta': {'from': 5, 'to': 120, 'count': 40},"
                " 'wavelength': 1.2, 'b_iso': 0.5, 'pdf': {'r': {'from': 0, 'to': 5, 'count': 200}}}"));
    add_file(directory, "frames.xyz", "3\n\nTi 0 0 0\nO 0 0 1.9\nO 0 2 0\n2\n\nD 0 0 0\nO 0 0 1\n");
    return directory;
}

static void a_pattern_resumes_after_every_least_step(void **state)
{
    struct outcome whole = run_to_end(run_started(job_with_everything()));
    const char *directory = job_with_everything();
    struct run *run = run_started(directory);
    int saves = 0;
    for (run_chunk(run, 0); !run->finished; run_chunk(run, 0), saves++) {
        assert_ok(run_save(run, &last_error));
        arena_release(run->arena);
        run = run_started(directory);
    }
    /* G alone has four blocks. */
    assert_that(saves >= 4);
    struct outcome resumed = run_to_end(run);
    assert_same_results(&whole, &resumed);
}

int test_pattern(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_pattern_resumes_after_every_least_step),
    };
    return cmocka_run_group_tests_name("pattern", tests, NULL, NULL);
}
