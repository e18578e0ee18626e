/* Each warning comes when it should, and sound jobs get none. */
#include "tests/device/wave_checks.h"

#define LINE "'grid': {'points': 64, 'min': -8, 'max': 8}, "
#define PACKET LINE "'initial': {'gaussian': {'width': 0.7, 'center': 1}}, "
#define BRIEFLY "'time': {'end': 0.1, 'step': 0.01}"

/* From the filled-in spec, as under the daemon. */
static struct outcome run_as_stored(const char *keys)
{
    const struct job *job = plan_of(wave_job("%s", keys));
    assert_ok(job);
    return run_whole(job->spec);
}

static void wave_warns_of_what_may_make_it_wrong(void **state)
{
    static const char *const cases[][2] = {
        {"the grid's edge", PACKET "'time': {'end': 3, 'step': 0.1}"},
        {"the grid's edge", LINE "'initial': {'gaussian': {'width': 2.2}}, " BRIEFLY},
        {"the grid's edge", LINE "'initial': {'gaussian': {'width': 1, 'center': 6.5}}, " BRIEFLY},
        {"the grid's edge",
         "'grid': {'points': [64, 4], 'min': -8, 'max': 8}, 'initial': 'exp(-x^2)', 'time': {'end': 2, 'step': 1}"},
        {"the grid's edge",
         "'grid': {'points': 32, 'min': -3, 'max': 3}, 'potential': 'x^2/2', 'mode': 'ground_state'"},
        {"stronger absorber",
         PACKET "'phase': '4*x', 'absorber': {'width': 2, 'strength': 1}, 'time': {'end': 2, 'step': 0.02}"},
        {"largest wavenumber", PACKET "'potential': '-30*x', 'time': {'end': 0.4, 'step': 0.01}"},
        {"largest wavenumber", LINE "'interaction': -30, 'mode': 'ground_state'"},
        {"the potential turns the phase", PACKET "'potential': '8*x^2', 'time': {'end': 1, 'step': 0.2}"},
        {"the kinetic energy turns the phase",
         PACKET "'phase': '6*x', 'potential': 'sin(x)/9', 'time': {'end': 0.1, 'step': 0.1}"},
        {"the interaction turns the phase", LINE "'initial': 1, 'normalize': false, 'interaction': 200, " BRIEFLY},
        {"can go unstable", PACKET "'interaction': 1, 'time': {'end': 0.1, 'step': 0.05}"},
        {"swings back and forth", PACKET "'potential': 'x*cos(2*pi*100*t)', " BRIEFLY},
        {"swings back and forth", PACKET "'interaction': '(t > 0.5)*cos(700*t)', 'time': {'end': 0.8, 'step': 0.01}"},
        {"should be conserved", PACKET "'potential': 'x^2/2', 'time': {'end': 5, 'step': 0.5}"},
        {"should be conserved", PACKET "'potential': 'x^2/2 + 1000', 'time': {'end': 5, 'step': 0.5}"},
        {"was rescaled", LINE "'initial': '2*sech(2*x)', 'interaction': -1, " BRIEFLY},
        {"rotating walls", "'grid': {'points': [16, 16], 'min': -2, 'max': 2}, 'boundaries': 'walls', 'rotation': 6,"
                           " 'initial': 'cos(pi*x/4)*cos(pi*y/4)', " BRIEFLY},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome = run_as_stored(cases[i][1]);
        assert_contains(warnings_of(&outcome), cases[i][0]);
    }
}

static void wave_that_is_sound_gets_no_warning(void **state)
{
    static const char *const cases[] = {
        LINE "'initial': 'exp(i*pi*x/2)', 'interaction': 1, 'normalize': false, " BRIEFLY,
        LINE "'initial': 'sin(pi*x/8)', " BRIEFLY,
        LINE "'initial': '1 + cos(pi*x/8)/2', " BRIEFLY,
        "'grid': {'points': 128, 'min': -2, 'max': 2}, 'potential': '80*cos(pi*x)^2', 'mode': 'ground_state'",
        "'grid': {'points': [64, 3], 'min': -8, 'max': 8}, 'initial': 'exp(-x^2)', " BRIEFLY,
        "'grid': {'points': [64, 1, 2], 'min': -8, 'max': 8}, 'initial': 'exp(-x^2)', " BRIEFLY,
        PACKET "'boundaries': 'walls', 'time': {'end': 20, 'step': 5}",
        PACKET "'potential': 'x^2/2 + 1e4', 'precision': 'single', 'time': {'end': 3, 'step': 0.02}",
        PACKET "'potential': 'x^2/2 + x*sin(9*t) + (t > 1)*x', 'time': {'end': 2, 'step': 0.05}",
        PACKET "'potential': 'x^2/2*(sin(t)^2 + cos(t)^2) - 3*i', 'time': {'end': 10, 'step': 0.05}",
        PACKET "'potential': 'x^2/2', 'interaction': 2, 'mode': 'imaginary', 'time': {'end': 3, 'step': 0.05}",
        PACKET "'interaction': 1, " BRIEFLY,
        LINE "'initial': '3*exp(-x^2)', " BRIEFLY,
        LINE "'initial': '3*exp(-x^2)', 'interaction': 1, 'normalize': true, " BRIEFLY,
        LINE "'initial': 'exp(-x^2/2)/pi^0.25', 'interaction': 1, " BRIEFLY,
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome = run_as_stored(cases[i]);
        if (json_get(outcome.manifest, "warnings")->child)
            check_failed(__FILE__, __LINE__, "%s", warnings_of(&outcome));
    }
}

static void wave_that_stops_being_finite_fails_with_the_cause(void **state)
{
    assert_contains(failure_of(wave_job(PACKET "'potential': '100*i', 'time': {'end': 10, 'step': 0.1}")),
                    "positive imaginary part");
    assert_contains(failure_of(wave_job(PACKET "'potential': 'sqrt(1 - t)*x', 'time': {'end': 2, 'step': 0.1}")),
                    "By t = 1.1");
    assert_contains(failure_of(wave_job(PACKET "'potential': '1e40*x', 'precision': 'single', " BRIEFLY)),
                    "too large for this precision");
    assert_contains(failure_of(wave_job(PACKET "'potential': 'x^2', 'time': {'end': 1e12}")), "Check the units");
}

int test_wave_warnings(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wave_warns_of_what_may_make_it_wrong),
        TEST(wave_that_is_sound_gets_no_warning),
        TEST(wave_that_stops_being_finite_fails_with_the_cause),
    };
    return cmocka_run_group_tests_name("wave warnings", tests, NULL, NULL);
}
