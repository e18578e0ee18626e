/* Ranges, by way of a diffraction job's q. */
#include "sim/diffraction/diffraction.h"
#include "tests/unit/checks.h"

static cJSON *job_with(const char *range)
{
    in_case("%s", range);
    return json_of("{'type': 'diffraction', 'radiation': 'unit', 'constants': {'a': 2}, 'q': %s,"
                   " 'structure': {'elements': ['C'], 'positions': [[0, 0, 0]]}}",
                   range);
}

static struct range range_of(const char *range)
{
    struct job *job = plan_of(job_with(range));
    assert_ok(job);
    return ((struct diffraction_plan *)job->plan)->q;
}

static void each_form_gives_its_values(void **state)
{
    static const struct {
        const char *range;
        int count;
        double values[4];
    } cases[] = {
        {"[3, 'a/4', 3]", 3, {3, 0.5, 3}},
        {"{'from': 1, 'to': '2*a', 'count': 4}", 4, {1, 2, 3, 4}},
        {"{'from': 5, 'to': 5, 'count': 1}", 1, {5}},
        {"{'from': 0.3, 'to': 300, 'count': 4, 'spacing': 'log'}", 4, {0.3, 3, 30, 300}},
        {"{'from': 0, 'to': 0.3, 'step': 0.1}", 4, {0, 0.1, 0.2, 0.3}},
        {"{'from': 0, 'to': 1, 'step': 0.375}", 3, {0, 0.375, 0.75}},
        {"{'from': 3, 'to': 1, 'step': -1}", 3, {3, 2, 1}},
        {"{'from': 1, 'to': 2, 'step': 5}", 1, {1}},
        {"{'from': 1, 'to': 1, 'step': 5, 'count': null}", 1, {1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct range range = range_of(cases[i].range);
        assert_int_equal(range.count, cases[i].count);
        for (int j = 0; j < range.count; j++) {
            bool is_end = j == 0 || j == range.count - 1;
            assert_near(range.values[j], cases[i].values[j], is_end ? 0 : 1e-15 * cases[i].values[j]);
        }
    }
}

/* The counts come from whole thousandths, which do not round. */
static void a_decimal_step_reaches_its_end_in_spite_of_rounding(void **state)
{
    for (int trial = 0; trial < 2000; trial++) {
        int from = (int)random_between(0, 500000);
        int step = (int)random_between(1, 100);
        int steps = (int)random_between(1, 2000);
        struct range range = range_of(
            arena_printf(&scratch, "{'from': %de-3, 'to': %de-3, 'step': %de-3}", from, from + steps * step, step));
        assert_int_equal(range.count, steps + 1);
        assert_near(range.values[steps], (from + steps * step) / 1000.0, 0);
        arena_release(&scratch);
    }
}

static void ranges_that_make_no_sense_are_refused(void **state)
{
    static const char *const cases[][3] = {
        {"5", "/q", "a list, or"},
        {"[]", "/q", "0 entries"},
        {"[1, true]", "/q/1", "a number"},
        {"[1, -1]", "/q", "holds -1"},
        {"{'to': 1, 'count': 2}", "/q/from", "missing"},
        {"{'from': 0, 'to': 1}", "/q", "either"},
        {"{'from': 0, 'to': 1, 'step': 0}", "/q", "not 0"},
        {"{'from': 0, 'to': 1, 'step': 0.5, 'count': 3}", "/q", "either"},
        {"{'from': 0, 'to': 1, 'steps': 3}", "/q/steps", "Did you mean \"step\"?"},
        {"{'from': 0, 'to': 1, 'step': -0.1}", "/q", "never gets"},
        {"{'from': 0, 'to': 1, 'step': 1e-320}", "/q", "the limit"},
        {"{'from': 0, 'to': 1, 'count': 1}", "/q", "both ends"},
        {"{'from': 0, 'to': 1, 'count': 2.5}", "/q/count", "whole"},
        {"{'from': 0, 'to': 1, 'count': 1e18}", "/q/count", "from 1 to"},
        {"{'from': 0, 'to': 1, 'count': 5, 'spacing': 'log'}", "/q", "above 0"},
        {"{'from': 1, 'to': 2, 'step': 1, 'spacing': 'log'}", "/q", "needs a \"count\""},
        {"{'from': -1e308, 'to': 1e308, 'count': 3}", "/q", "too far apart"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(job_with(cases[i][0]), cases[i][1], cases[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_form_gives_its_values),
        TEST(a_decimal_step_reaches_its_end_in_spite_of_rounding),
        TEST(ranges_that_make_no_sense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
