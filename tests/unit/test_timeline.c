/* Where a run stops to store things, and what the defaults give up on large grids and short runs. */
#include "sim/wave/wave.h"
#include "tests/unit/checks.h"

#define MOST_DEFAULT_BYTES 256e6

/* By default a wave stores two fields of doubles. */
#define BYTES_PER_POINT 16

static cJSON *job_with(const char *points, const char *time, const char *output)
{
    in_case("%s, %s, %s", points, time, output);
    return json_of("{'type': 'wave', 'grid': {'points': %s, 'max': 1}, 'initial': 1, 'time': %s, 'output': %s}", points,
                   time, output);
}

static const struct timeline *timeline_of(cJSON *spec)
{
    struct job *job = plan_of(spec);
    assert_ok(job);
    return &((struct wave_plan *)job->plan)->timeline;
}

static void defaults_cost_no_extra_steps_in_a_round_run(void **state)
{
    cJSON *spec = job_with("8", "{'end': 0.7, 'step': 0.001}", "{}");
    const struct timeline *timeline = timeline_of(spec);
    assert_int_equal(timeline->steps, 700);
    assert_int_equal(timeline->stop_count, 101);
    assert_near(number_in(json_get(spec, "output"), "snapshots"), 11, 0);
    assert_near(number_in(json_get(spec, "output"), "samples"), 101, 0);
    assert_near(number_in(json_get(spec, "output"), "stride"), 1, 0);
}

static void defaults_never_ask_for_more_outputs_than_steps(void **state)
{
    for (int steps = 1; steps <= 120; steps++) {
        const struct timeline *timeline =
            timeline_of(job_with("8", arena_printf(&scratch, "{'end': %de-1, 'step': 0.1}", steps), "{}"));
        assert_int_equal(timeline->sample_times.count, LESSER(steps + 1, 101));
        assert_in_range(timeline->snapshot_times.count, 2, LESSER(steps + 1, 11));
    }
}

static void defaults_shrink_on_a_large_grid(void **state)
{
    for (int side = 100; side <= 3200; side = side * 5 / 4) {
        const char *points = arena_printf(&scratch, "[%d, %d, %d]", side, side, side);
        const struct timeline *timeline = timeline_of(job_with(points, "{'end': 1, 'step': 0.001}", "{}"));
        double kept = pow(ceil(side / (double)timeline->stride), 3);
        assert_that((double)timeline->snapshot_times.count * kept * BYTES_PER_POINT <= MOST_DEFAULT_BYTES);
        assert_that(timeline->snapshot_times.count >= 2);
        assert_that((timeline->stride == 1) == (2 * pow(side, 3) * BYTES_PER_POINT <= MOST_DEFAULT_BYTES));
    }
}

static void values_that_were_given_never_shrink(void **state)
{
    const struct timeline *timeline = timeline_of(
        job_with("[512, 512, 512]", "{'end': 1, 'step': 0.5}", "{'snapshots': 21, 'samples': 41, 'stride': 1}"));
    assert_int_equal(timeline->snapshot_times.count, 21);
    assert_int_equal(timeline->sample_times.count, 41);
    assert_int_equal(timeline->stride, 1);
    assert_int_equal(timeline->steps, 40);
}

static void one_snapshot_is_the_end(void **state)
{
    const struct timeline *timeline =
        timeline_of(job_with("8", "{'start': 2, 'end': 3, 'step': 1}", "{'snapshots': 1}"));
    assert_near(timeline->snapshot_times.values[0], 3, 0);
    assert_that(!timeline->stops[0].snapshot && timeline->stops[timeline->stop_count - 1].snapshot);
}

/* Each output has a stop of its own time, and no stretch has a step too long or a step too many. */
static void assert_lands(const struct timeline *timeline, double start, double end, double step)
{
    int64_t snapshots = 0;
    int64_t samples = 0;
    double rounding = 1e-13 * fmax(fabs(start), fabs(end));
    for (int64_t i = 0; i < timeline->stop_count; i++) {
        const struct stop *stop = &timeline->stops[i];
        if (stop->snapshot)
            assert_near(stop->time, timeline->snapshot_times.values[snapshots++], rounding);
        if (stop->sample)
            assert_near(stop->time, timeline->sample_times.values[samples++], rounding);
        double span = i > 0 ? stop->time - stop[-1].time : 0;
        assert_that(i == 0 || span > rounding);
        assert_that(span <= (double)stop->steps * step * (1 + 1e-8) && span > (double)(stop->steps - 1) * step);
    }
    assert_int_equal(snapshots, timeline->snapshot_times.count);
    assert_int_equal(samples, timeline->sample_times.count);
    assert_near(timeline->stops[0].time, start, 0);
    assert_near(timeline->stops[timeline->stop_count - 1].time, end, rounding);
}

static void steps_land_on_every_output_time(void **state)
{
    for (int trial = 0; trial < 500; trial++) {
        double unit = pow(10, random_between(-18, 9));
        double start = trial % 2 ? unit * random_between(-3, 3) : 0;
        double end = start + unit;
        double step = unit * pow(10, random_between(-4, 0.5));
        const char *time = arena_printf(&scratch, "{'start': %.17g, 'end': %.17g, 'step': %.17g}", start, end, step);
        const char *output = arena_printf(&scratch, "{'snapshots': %d, 'samples': %d}", (int)random_between(1, 14),
                                          (int)random_between(1, 62));
        assert_lands(timeline_of(job_with("8", time, output)), start, end, step);
    }
    const char *listed = "{'snapshots': [0.3, 'pi/4'], 'samples': {'from': 0.1, 'to': 0.9, 'step': 0.1}}";
    const struct timeline *timeline = timeline_of(job_with("8", "{'end': 1, 'step': 0.07}", listed));
    assert_lands(timeline, 0, 1, 0.07);
    assert_int_equal(timeline->stop_count, 12);
}

static void times_that_make_no_sense_are_refused(void **state)
{
    static const char *const cases[][4] = {
        {"{'end': 0, 'step': 1}", "{}", "/time/end", "after it starts"},
        {"{'start': 2, 'end': 1, 'step': 1}", "{}", "/time/end", "after it starts"},
        {"{'start': -1e308, 'end': 1e308, 'step': 1}", "{}", "/time/end", "range"},
        {"{'end': 1, 'step': 0}", "{}", "/time/step", "greater than 0"},
        {"{'end': 1, 'step': 1e-320}", "{}", "/time", "the limit"},
        {"{'end': 1, 'step': 1}", "{'snapshots': [0.5, 2]}", "/output/snapshots", "outside the run"},
        {"{'end': 1, 'step': 1}", "{'samples': [0.5, 0.5]}", "/output/samples", "must rise"},
        {"{'end': 1, 'step': 1}", "{'samples': 0}", "/output/samples", "from 1 to"},
        {"{'end': 1, 'step': 1}", "{'stride': 0}", "/output/stride", "from 1 to"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(job_with("8", cases[i][0], cases[i][1]), cases[i][2], cases[i][3]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(defaults_cost_no_extra_steps_in_a_round_run),
        TEST(defaults_never_ask_for_more_outputs_than_steps),
        TEST(defaults_shrink_on_a_large_grid),
        TEST(values_that_were_given_never_shrink),
        TEST(one_snapshot_is_the_end),
        TEST(steps_land_on_every_output_time),
        TEST(times_that_make_no_sense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
