/* Sweeps of a type that takes many points at once, which mock_type.c stands for. */
#include "tests/device/harness.h"
#include "tests/device/mock_type.h"

#include "base/files.h"
#include "sim/sweep/sweep.h"

#include <string.h>

enum { SAMPLES = 6, SIZE = 700 };

static cJSON *sweep_of(const char *ranges, const char *more)
{
    mock_log = (struct mock_log){0};
    return json_of("{'type': 'heat', 'sweep': {%s}, %s}", ranges, more);
}

static const char *text_in(const struct outcome *outcome, const char *name)
{
    return json_text(&scratch, json_get(outcome->manifest, name));
}

/* "[2, 3]", or "none" */
static const char *shape_in(const cJSON *manifest, const char *name)
{
    for (const cJSON *entry = json_get(manifest, "arrays")->child; entry; entry = entry->next)
        if (strcmp(json_get_string(entry, "name", ""), name) == 0)
            return json_text(&scratch, json_get(entry, "shape"));
    return "none";
}

static void assert_same(double found, double expected)
{
    assert_that(isnan(expected) ? isnan(found) : found == expected);
}

/* A rate of NaN is for a point that has failed. */
static void assert_rates(const struct outcome *outcome, const double *rates, int64_t count)
{
    struct values level = array_of(outcome, "level1");
    struct values field = array_of(outcome, "field");
    struct values phasor = array_of(outcome, "phasor");
    struct values ok = array_of(outcome, "sweep_ok");
    assert_that(ok.count == count && level.count == count * SAMPLES && field.count == level.count * SIZE);
    for (int64_t point = 0; point < count; point++) {
        in_case("point %d", (int)point);
        assert_same(ok.at[point], !isnan(rates[point]));
        assert_same(phasor.at[2 * point + 1], -rates[point]);
        for (int64_t n = 0; n < SAMPLES; n++) {
            assert_same(level.at[point * SAMPLES + n], rates[point] * (double)(n + 1));
            for (int64_t j = 0; j < SIZE; j++)
                assert_same(field.at[(point * SAMPLES + n) * SIZE + j], rates[point] * (double)(n + 1) + (double)j);
        }
    }
}

static void batches_are_consecutive_points_that_suit_and_are_freed_in_turn(void **state)
{
    cJSON *spec = sweep_of("'g': [0, 1], 'a': [1, 2, 3, 4, 5]", "'rate': '10*g + a', 'group': 'g', 'most': 3");
    struct outcome outcome = run_whole(spec);
    assert_string_equal(mock_log.batches, "0+3 3+2 5+3 8+2 ");
    assert_that(!mock_log.overlapped && mock_log.open == 0);
    assert_rates(&outcome, (double[]){1, 2, 3, 4, 5, 11, 12, 13, 14, 15}, 10);
    assert_string_equal(shape_in(outcome.manifest, "field"), "[2, 5, 6, 700]");
    assert_string_equal(shape_in(outcome.manifest, "x"), "[700]");
    assert_string_equal(shape_in(outcome.manifest, "found"), "[2, 5, 0, 3]");
    assert_that(array_of(&outcome, "x").at[SIZE - 1] == SIZE - 1);
    assert_string_equal(text_in(&outcome, "summary"), "{\"first\": [1, 15], \"last\": [6, 90]}");
    assert_string_equal(text_in(&outcome, "warnings"), "[]");

    const struct estimate *estimate = &plan_of(spec)->estimate;
    assert_near(estimate->seconds, 4 * (1 + SAMPLES), 0.01);
    assert_near(estimate->result_bytes, 10 * 1e5, 1000);
    assert_that(estimate->memory_bytes == 3000);
}

static void a_job_with_no_sweep_is_a_batch_of_one(void **state)
{
    struct outcome outcome = run_whole(sweep_of("", "'rate': 2"));
    assert_string_equal(shape_in(outcome.manifest, "field"), "[6, 700]");
    assert_string_equal(shape_in(outcome.manifest, "sweep_ok"), "none");
    assert_string_equal(text_in(&outcome, "summary"), "{\"first\": 2, \"last\": 12}");
}

/* Its points fail in planning, in start(), at the first sample, later on, and by overflowing a float. */
static cJSON *troubled_sweep(void)
{
    return sweep_of("'a': [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]",
                    "'rate': 'a == 9 ? 1e38 : a', 'most': 3, 'warns_at': 'a > 3 ? 2 : -1', 'found': 'a > 6',"
                    " 'fails_at': 'a == 1 ? -3 : a == 2 ? -2 : a == 3 ? 0 : a == 5 || a == 11 ? 4 : -1'");
}

static void a_point_that_fails_holds_nan_and_spares_the_others(void **state)
{
    struct outcome outcome = run_whole(troubled_sweep());
    assert_string_equal(mock_log.batches, "1+3 4+3 7+3 10+1 ");
    assert_rates(&outcome, (double[]){NAN, NAN, NAN, 4, NAN, 6, 7, 8, NAN, 10, NAN}, 11);
    assert_string_equal(text_in(&outcome, "summary"), "{\"first\": [4, 10], \"last\": [24, 60]}");
    const char *warnings = text_in(&outcome, "warnings");
    assert_contains(warnings, "The point a = 1 failed, and holds NaN: Point 0 is no good.");
    assert_contains(warnings, "The point a = 2 failed, and holds NaN: It cannot start.");
    assert_contains(warnings, "3 points (a = 3; a = 5; a = 11) failed, and hold NaN. For a = 3: The result level0 is");
    assert_contains(warnings, "a = 9 failed, and holds NaN: The result field is not finite in single precision.");
    assert_contains(warnings, "8 points (a = 4; a = 5; a = 6; and 5 more) have a warning. For a = 4: The level is 12.");
    assert_contains(warnings, "are left out: found.");
    assert_that(cJSON_GetArraySize(json_get(outcome.manifest, "warnings")) == 6);
    assert_string_equal(shape_in(outcome.manifest, "found"), "none");
    assert_that(!file_exists(array_path(&scratch, outcome.directory, "found")));
}

static void an_array_that_some_points_lack_is_left_out(void **state)
{
    static const char *const orders[] = {"'a': [2, 3]", "'a': [3, 2]"};
    for (size_t i = 0; i < 2 * COUNT_OF(orders); i++) {
        struct outcome outcome =
            run_whole(sweep_of(orders[i / 2], i % 2 ? "'series': 'a'" : "'series': 'a', 'most': 1"));
        assert_rates(&outcome, (double[]){1, 1}, 2);
        assert_string_equal(shape_in(outcome.manifest, "level2"), "none");
        assert_contains(text_in(&outcome, "warnings"), "are left out: level2.");
    }
}

static void a_sweep_resumes_to_the_same_bits_from_every_chunk(void **state)
{
    struct outcome whole = run_whole(troubled_sweep());
    const char *directory = directory_with(troubled_sweep());
    struct run *run = run_started(directory);
    int saves = 0;
    for (run_chunk(run, 0); !run->finished; run_chunk(run, 0), saves++) {
        double progress = run_progress(run);
        assert_ok(run_save(run, &last_error));
        /* What is done after the save reaches the files, and must do no harm. */
        if (saves % 3 == 0) {
            run_to_end(run);
        } else {
            run_chunk(run, 3);
            assert_ok(results_publish(run->results));
            assert_that(run_progress(run) >= progress);
            arena_release(run->arena);
        }
        run = run_started(directory);
        assert_near(run_progress(run), progress, 1e-12);
    }
    assert_that(saves > 3 * SAMPLES);
    struct outcome resumed = run_to_end(run);
    assert_same_results(&whole, &resumed);
}

/* Stops within the batch of the points 4 to 6, and returns how much work is lost by resuming with `later`. */
static double work_lost_on(struct mock_log later)
{
    struct outcome whole = run_whole(troubled_sweep());
    struct run *run = run_started(directory_with(troubled_sweep()));
    const char *directory = run->job->directory;
    for (int chunk = 0; chunk < 1 + SAMPLES + 5; chunk++)
        run_chunk(run, 0);
    assert_ok(run_save(run, &last_error));
    double done = run->work_done;
    arena_release(run->arena);
    mock_log = later;
    run = run_started(directory);
    run_chunk(run, 0);
    double lost = done + 1 - run->work_done;
    struct outcome resumed = run_to_end(run);
    assert_same_results(&whole, &resumed);
    return lost;
}

static void a_batch_goes_on_where_new_ones_are_smaller(void **state)
{
    assert_near(work_lost_on((struct mock_log){.most = 2}), 0, 1e-9);
    assert_string_equal(mock_log.batches, "4+3 7+2 9+2 ");
}

static void a_batch_whose_points_no_longer_suit_begins_again(void **state)
{
    assert_that(work_lost_on((struct mock_log){.suits_none = true}) > 1);
    assert_string_equal(mock_log.batches, "4+1 5+1 6+1 7+1 8+1 9+1 10+1 ");
}

static const char *shape_so_far(struct run *run, int chunks, const char *name)
{
    while (chunks-- > 0)
        run_chunk(run, 0);
    assert_ok(results_publish(run->results));
    return shape_in(manifest_read_so_far(&scratch, run->job->directory), name);
}

static void readers_see_the_first_batch_grow_and_then_the_points_that_have_ended(void **state)
{
    struct run *run = run_started(
        directory_with(sweep_of("'g': [0, 1, 2], 'a': [1, 2, 3, 4]",
                                "'rate': 'g + a', 'most': 3, 'snapshot_every': 2, 'fails_at': 'a == 2 ? 1 : -1'")));
    assert_string_equal(shape_so_far(run, 0, "field"), "none");
    assert_string_equal(shape_so_far(run, 3, "field"), "[1, 3, 2, 700]");
    assert_string_equal(shape_so_far(run, 0, "level0"), "[1, 3, 3]");
    assert_string_equal(shape_so_far(run, 0, "sample_t"), "[3]");
    assert_string_equal(shape_so_far(run, 0, "sweep_a"), "[3]");
    struct values level = array_of(&(struct outcome){run->job->directory}, "level0");
    assert_that(level.at[2] == 3 && level.at[SAMPLES] == 2 && isnan(level.at[SAMPLES + 2]));
    assert_that(level.at[2 * SAMPLES + 2] == 9);

    assert_string_equal(shape_so_far(run, 4, "field"), "[1, 3, 3, 700]");
    assert_string_equal(shape_so_far(run, SAMPLES, "field"), "[1, 4, 3, 700]");
    assert_string_equal(shape_so_far(run, SAMPLES, "phasor"), "[2, 4]");
}

static bool always(void *context, double progress)
{
    return true;
}

/* Asks for a stop once the second batch begins to set itself up. */
static bool until_second_batch(void *has_asked, double progress)
{
    *(bool *)has_asked |= isnan(progress) && mock_log.batches[0];
    return !*(bool *)has_asked;
}

static void assert_saved(void *context, double progress, const struct error *failure)
{
    assert_null(failure);
}

static enum run_outcome run_by_loop(struct run *run, bool (*goes_on)(void *, double))
{
    return run_job(run, (struct run_watcher){goes_on, assert_saved, &(bool){false}, HUGE_VAL});
}

static void a_stop_during_the_set_up_of_a_batch_keeps_those_before(void **state)
{
    const char *directory = directory_with(sweep_of("'a': [1, 2, 3]", "'rate': 'a', 'most': 2, 'warns_at': 0"));
    struct run *run = run_open(directory, backend.model);
    assert_that(run_by_loop(run, until_second_batch) == RUN_STOPPED);
    assert_contains(json_text(&scratch, run->job->warnings), "2 points (a = 1; a = 2) have a warning.");
    arena_release(run->arena);
    struct outcome outcome = run_to_end(run_started(directory));
    assert_string_equal(mock_log.batches, "0+2 2+1 ");
    assert_rates(&outcome, (double[]){1, 2, 3}, 3);
    assert_string_equal(text_in(&outcome, "warnings"), "[\"All 3 points have a warning. For a = 1: The level is 1.\"]");
}

static void the_job_fails_if_every_point_does_or_the_device(void **state)
{
    struct run *run = run_open(directory_with(sweep_of("'a': [3, -2, 0]", "'fails_at': 'a', 'most': 2")), "");
    assert_that(run_by_loop(run, always) == RUN_FAILED);
    assert_contains(last_error.detail, "Every point of the sweep failed. For a = 3: The result level0 is not finite.");

    run = run_open(directory_with(sweep_of("'a': [-1, 2, -1]", "'breaks_at': 'a', 'most': 1")), "");
    assert_that(run_by_loop(run, always) == RUN_FAILED && last_error.kind == ERROR_NO_MEMORY);
    assert_string_equal(mock_log.batches, "0+1 1+1 ");
}

static void a_file_that_cannot_be_written_stops_the_job_and_fails_no_point(void **state)
{
    struct run *run = run_started(directory_with(sweep_of("'a': [1, 2, 3]", "'rate': 'a', 'most': 2")));
    assert_ok(directory_make(array_path(&scratch, run->job->directory, "level1"), &last_error));
    assert_that(!run_advance(run, 1e9) && last_error.kind == ERROR_SYSTEM);
    assert_contains(last_error.detail, "Cannot write the array level1");
    sweep_warn_so_far(run);
    assert_null(run->job->warnings->child);
}

static void a_thousand_points_give_few_warnings(void **state)
{
    struct outcome outcome =
        run_whole(sweep_of("'a': {'from': -500, 'to': 499, 'step': 1}",
                           "'rate': 'a*1e-7', 'size': 3, 'warns_at': 1, 'fails_at': 'a > 0 ? 3 : -1'"));
    assert_that(cJSON_GetArraySize(json_get(outcome.manifest, "warnings")) == 2);
    assert_contains(text_in(&outcome, "warnings"), "499 points (a = 1; a = 2; a = 3; and 496 more) failed");
}

int main(void)
{
    if (!backend_start(0, 1, &backend, &last_error))
        return 1;
    const struct CMUnitTest tests[] = {
        TEST(batches_are_consecutive_points_that_suit_and_are_freed_in_turn),
        TEST(a_job_with_no_sweep_is_a_batch_of_one),
        TEST(a_point_that_fails_holds_nan_and_spares_the_others),
        TEST(an_array_that_some_points_lack_is_left_out),
        TEST(a_sweep_resumes_to_the_same_bits_from_every_chunk),
        TEST(a_batch_goes_on_where_new_ones_are_smaller),
        TEST(a_batch_whose_points_no_longer_suit_begins_again),
        TEST(readers_see_the_first_batch_grow_and_then_the_points_that_have_ended),
        TEST(a_stop_during_the_set_up_of_a_batch_keeps_those_before),
        TEST(the_job_fails_if_every_point_does_or_the_device),
        TEST(a_file_that_cannot_be_written_stops_the_job_and_fails_no_point),
        TEST(a_thousand_points_give_few_warnings),
    };
    return cmocka_run_group_tests_name("batches", tests, NULL, NULL);
}
