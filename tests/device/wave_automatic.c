/* What a wave job chooses for itself: its step, and the strength of its absorber. */
#include "tests/device/wave_checks.h"

#include <string.h>

#define AT_REST "'grid': {'points': 32, 'min': -7, 'max': 7}, 'initial': 'exp(-x^2/2)', 'normalize': true, "
#define PACKET                                                                                                         \
    "'grid': {'points': 256, 'min': -50, 'max': 50}, 'initial': {'gaussian': {'width': 3, 'center': -20, 'momentum': " \
    "2}}, "
#define OUTPUT "'output': {'snapshots': 1, 'samples': 21, 'observables': {'beyond': 'x > 4'}}"

static void assert_series_agree(const struct outcome *outcome, const struct outcome *reference, const char *name)
{
    struct values values = array_of(outcome, name);
    struct values expected = array_of(reference, name);
    double scale = 0;
    for (int64_t i = 0; i < expected.count; i++)
        scale = fmax(scale, fabs(expected.at[i]));
    for (int64_t i = 0; i < expected.count; i++)
        assert_near(values.at[i], expected.at[i], 0.01 * scale + 1e-9);
}

static void wave_automatic_step_keeps_the_series_within_a_hundredth(void **state)
{
    static const struct {
        const char *keys;
        double end, fine_step, most_steps;
    } jobs[] = {
        {PACKET "'potential': '2.5*sech(x)^2'", 20, 0.01, 1000},
        {PACKET "'potential': '5*exp(-x^2/4)'", 20, 0.01, 1000}, /* lets 1e-5 through */
        {AT_REST "'potential': 'x^2/2 + 20*x*exp(-((t - 3.3)/0.02)^2)'", 10, 0.001, 7000},
        {AT_REST "'potential': '(x - 2)^2/2 + 50*(x > 2)*exp(-(x - 4)^2 - ((t - 3.1)/0.005)^2)'", 6, 0.001, 13000},
        {AT_REST "'potential': 'x^2/2 + 30*x*cos(2*pi*10*t)'", 2.5, 0.0005, 4000},
        {AT_REST "'potential': 'x^2/2', 'interaction': 't > 1.11 ? 3 : 0'", 3, 0.0003, 13000},
        {AT_REST "'potential': 'x^2/2 + x', 'interaction': 20, 'mode': 'imaginary'", 4, 0.001, 2000},
        {AT_REST "'potential': 'x^2/2 + x - i*(x > 1)', 'order': 4", 5, 0.01, 500},
        {"'grid': {'points': 128, 'min': -12, 'max': 12}, 'initial': 'sech(x + 4)*exp(i*x) + sech(x - 5)',"
         " 'normalize': false, 'interaction': -1",
         8, 0.002, 4000},
    };
    static const char *const series[] = {"norm",   "energy", "kinetic_energy", "potential_energy", "interaction_energy",
                                         "mean_x", "std_x",  "mean_px",        "observable_beyond"};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct outcome fine =
            run_wave("%s, 'time': {'end': %g, 'step': %g}, " OUTPUT, jobs[i].keys, jobs[i].end, jobs[i].fine_step);
        struct outcome outcome = run_wave("%s, 'time': {'end': %g}, " OUTPUT, jobs[i].keys, jobs[i].end);
        for (size_t j = 0; j < COUNT_OF(series); j++)
            assert_series_agree(&outcome, &fine, series[j]);
        assert_that(number_in(outcome.summary, "steps") <= jobs[i].most_steps);
    }
}

/* At 25 evenly spaced times the momentum would be 0 each time, and seem to need a step without end. */
static void wave_automatic_step_is_not_misled_by_a_whole_number_of_periods(void **state)
{
    struct outcome outcome = run_wave(AT_REST "'potential': '(x - 1)^2/2', 'time': {'end': '50*pi'}, " OUTPUT);
    struct values times = array_of(&outcome, "sample_t");
    for (int64_t i = 0; i < times.count; i++)
        assert_near(array_of(&outcome, "mean_x").at[i], 1 - cos(times.at[i]), 0.02);
    assert_that(number_in(outcome.summary, "steps") < 15000);
}

/* This wall turns the phase by nearly 2π in a step of 1/1600, so that step and all those above it on the ladder agree
 * that there is no wall. */
static void wave_automatic_step_follows_a_condensate_into_a_hard_wall(void **state)
{
    struct outcome outcome = run_wave(
        "'grid': {'points': 32, 'min': -4, 'max': 4}, 'initial': '(abs(x) < 3)*cos(pi*x/6)^2*exp(2*i*x)',"
        " 'normalize': true, 'interaction': 1, 'potential': '1e4*(abs(x) > 3)', 'time': {'end': 0.5}, " OUTPUT);
    assert_null(strstr(warnings_of(&outcome), "No step"));
    assert_near(number_in(outcome.summary, "energy"), array_of(&outcome, "energy").at[0], 0.02);
}

/* An odd state decays to the even ground state when its rounding errors have grown, which no step can repeat. */
static void wave_automatic_step_gives_up_soon_on_what_rounding_decides(void **state)
{
    struct outcome outcome = run_wave("'grid': {'points': 30, 'min': -7, 'max': 7}, 'initial': 'x*exp(-x^2)',"
                                      " 'mode': 'imaginary', 'potential': 'x^2/2', 'time': {'end': 60}, " OUTPUT);
    assert_contains(warnings_of(&outcome), "No step was found");
    assert_that(number_in(outcome.summary, "steps") < 1e5);
}

static void wave_automatic_step_pays_no_heed_to_what_an_absorber_leaves(void **state)
{
    struct outcome outcome =
        run_wave("'grid': {'points': 256, 'min': -30, 'max': 30}, 'initial': {'gaussian': {'width': 2, 'momentum': 4}},"
                 " 'absorber': {'width': 10}, 'precision': 'single', 'time': {'end': 30}, " OUTPUT);
    assert_that(number_in(outcome.summary, "steps") < 2000);
    assert_no_warnings(&outcome);
}

static void wave_absorber_swallows_slow_and_fast_packets_by_default(void **state)
{
    for (int i = 0; i < 6; i++) {
        double k = pow(3, i % 3);
        struct outcome outcome = run_wave(
            "'grid': {'points': 512, 'min': -50, 'max': 50}, 'hbar': 2, 'mass': 3, 'boundaries': '%s', 'initial':"
            " {'gaussian': {'width': 4, 'momentum': %g}}, 'absorber': {'width': 15}, 'time': {'end': %g, 'step': %g},"
            " 'output': {'samples': [%g, %g], 'snapshots': 1}",
            i < 3 ? "periodic" : "walls", 2 * k, 150 / k, 0.5 / (k * k), 10 / k, 149 / k);
        assert_near(array_of(&outcome, "norm").at[0], 1, 1e-6);
        assert_near(number_in(outcome.summary, "norm"), 0, 1e-4);
        assert_no_warnings(&outcome);
    }
}

int test_wave_automatic(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wave_automatic_step_keeps_the_series_within_a_hundredth),
        TEST(wave_automatic_step_is_not_misled_by_a_whole_number_of_periods),
        TEST(wave_automatic_step_follows_a_condensate_into_a_hard_wall),
        TEST(wave_automatic_step_gives_up_soon_on_what_rounding_decides),
        TEST(wave_automatic_step_pays_no_heed_to_what_an_absorber_leaves),
        TEST(wave_absorber_swallows_slow_and_fast_packets_by_default),
    };
    return cmocka_run_group_tests_name("wave automatic", tests, NULL, NULL);
}
