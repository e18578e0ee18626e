/* The points of a sweep share a batch, though each may choose its own step, need its own iterations, or fail. */
#include "tests/device/wave_checks.h"

#include <string.h>

static const double swept[] = {1, -1, 30, 0};
enum { POINTS = COUNT_OF(swept), FAILING = 1 };

static void assert_holds_point(const struct outcome *sweep, int64_t point, const struct outcome *alone)
{
    for (const cJSON *entry = json_get(alone->manifest, "arrays")->child; entry; entry = entry->next) {
        struct array array = array_described(entry);
        if ((array.layout.rank == 1 && strcmp(array.name, array.axes[0]) == 0) || strcmp(array.name, "vortices") == 0)
            continue;
        struct values own = array_of(alone, array.name);
        struct values all = array_of(sweep, array.name);
        assert_that(all.count == POINTS * own.count);
        for (int64_t i = 0; i < own.count; i++) {
            assert_near(all.at[point * own.count + i], own.at[i], 1e-7 * (1 + fabs(own.at[i])));
            assert_that(isnan(all.at[FAILING * own.count + i]));
        }
    }
}

/* Returns the least and the greatest of an entry of the points' summaries. */
static const cJSON *check_sweep(const char *keys, const char *entry)
{
    struct outcome sweep = run_wave("%s, 'sweep': {'A': [1, -1, 30, 0]}", keys);
    assert_contains(warnings_of(&sweep), "A = -1 failed");
    for (int point = 0; point < POINTS; point++) {
        assert_near(array_of(&sweep, "sweep_ok").at[point], point != FAILING, 0);
        if (point == FAILING)
            continue;
        struct outcome alone = run_wave("%s, 'constants': {'A': %g}", keys, swept[point]);
        assert_holds_point(&sweep, point, &alone);
    }
    return json_get(sweep.summary, entry);
}

static void assert_differ(const cJSON *extremes)
{
    assert_that(extremes->child->valuedouble < extremes->child->next->valuedouble);
}

#define LINE "'grid': {'points': 64, 'min': -7, 'max': 7}, 'initial': {'gaussian': {'width': 0.7, 'center': 1}}, "

static void wave_points_that_choose_different_steps_agree_with_jobs_run_alone(void **state)
{
    assert_differ(check_sweep(
        LINE "'potential': '(1 + sqrt(A))*x^2', 'time': {'end': 2}, 'output': {'samples': 5, 'snapshots': 2}", "step"));
    assert_differ(check_sweep(LINE
                              "'potential': 'x^2', 'interaction': '3*A', 'phase': 'x*sqrt(A)/9', 'mode': 'imaginary',"
                              " 'time': {'end': 1}, 'output': {'samples': 5, 'snapshots': 2}",
                              "step"));
}

static void wave_points_that_need_different_iterations_agree_with_jobs_run_alone(void **state)
{
    assert_differ(check_sweep(LINE "'mode': 'ground_state', 'potential': 'x^2/2 + sqrt(A)*cos(x)', 'interaction': 'A'",
                              "iterations"));
    assert_differ(
        check_sweep(LINE "'mode': 'ground_state', 'potential': 'x^2/2 + sqrt(A)*x/9', 'states': 3, 'tolerance': 1e-10",
                    "iterations"));
}

/* The point with A = 0 neither rotates nor interacts, unlike the rest of its batch. */
static void wave_point_that_blows_up_on_the_way_leaves_the_others_alone(void **state)
{
    check_sweep(
        "'grid': {'points': [32, 32], 'min': -6, 'max': 6}, 'initial': {'gaussian': {'width': 0.7, 'center': 1}},"
        " 'potential': 'r^2/2 + x*t + i*(A < 0)*1e4*t', 'rotation': 'A/50', 'interaction': 'A/9', 'mass': '1 + A/40',"
        " 'absorber': {'width': '2 + A/30'}, 'vortices': [{'at': [1, '1 + A/99']}],"
        " 'time': {'end': 0.4, 'step': 0.02}, 'output': {'samples': 5, 'snapshots': 2}",
        "step");
}

int test_wave_batches(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wave_points_that_choose_different_steps_agree_with_jobs_run_alone),
        TEST(wave_points_that_need_different_iterations_agree_with_jobs_run_alone),
        TEST(wave_point_that_blows_up_on_the_way_leaves_the_others_alone),
    };
    return cmocka_run_group_tests_name("wave batches", tests, NULL, NULL);
}
