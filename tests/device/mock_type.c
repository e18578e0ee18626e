/* A job type that takes points in batches, and does as its keys say. It has heat's name, so that the linker takes it
 * and leaves the real one in its library.
 *
 * At sample n, counted from 0, its series `level0`, `level1`... hold rate·(n + 1), and the float32 array `field` holds
 * that plus j at point j. */
#include "tests/device/mock_type.h"

#include "sim/run.h"

#include <stdio.h>
#include <string.h>

struct mock_log mock_log;

struct mock_plan {
    double rate;
    int64_t samples, size, series, snapshot_every, found;
    int64_t most, group;
    int64_t fails_at, warns_at; /* a sample, or one of the below */
    int64_t breaks_at;          /* as a device would */
};

enum { NEVER = -1, IN_START = -2, IN_PLANNING = -3 };

#define KEY(name, default_value) #name, &KEY_INTEGER, offsetof(struct mock_plan, name), .fallback = default_value

static const struct key keys[] = {
    {"rate", &KEY_NUMBER, offsetof(struct mock_plan, rate), .fallback = "1"},
    {KEY(samples, "6")},
    {KEY(size, "700")},
    {KEY(series, "2")},
    {KEY(snapshot_every, "1")},
    {KEY(found, "0")},
    {KEY(most, "100")},
    {KEY(group, "0")},
    {KEY(fails_at, "-1")},
    {KEY(warns_at, "-1")},
    {KEY(breaks_at, "-1")},
    {0},
};

static const struct mock_plan *plan_in(const struct job *job)
{
    return job->plan;
}

static int64_t most(const struct job *job)
{
    return mock_log.most ? mock_log.most : plan_in(job)->most;
}

static bool suits(const struct job *first, const struct job *other)
{
    return plan_in(first)->group == plan_in(other)->group && !mock_log.suits_none;
}

static struct estimate estimate(const struct job *first, int64_t count)
{
    return (struct estimate){.seconds = 1 + (double)plan_in(first)->samples,
                             .memory_bytes = 1000 * (double)count,
                             .result_bytes = 1e5 * (double)count,
                             .size_pointer = "/size"};
}

static bool plan(struct job *job, struct error *error)
{
    job->estimate = estimate(job, 1);
    return plan_in(job)->fails_at != IN_PLANNING ||
           fail_at(error, "/fails_at", "Point %d is no good.", (int)job->point);
}

static void count_release(void *unused)
{
    mock_log.open--;
}

static void add_counting(struct results *results, const char *name, int64_t count)
{
    struct array array = {name, "", ""};
    array_add_axis(&array, name, count);
    struct result *result = results_add(results, &array);
    for (int64_t i = 0; i < count; i++)
        result_append_one(result, (double)i);
}

static bool some_live(const struct run *run)
{
    for (int64_t i = 0; i < run->point_count; i++)
        if (!run->points[i].failed)
            return true;
    return false;
}

static bool start(struct run *run)
{
    const struct mock_plan *shape = plan_in(run->job);
    if (run->device->goes_on && !run->device->goes_on(run->device->context))
        return fail(run->error, ERROR_CLOSING, "It was stopped.");
    mock_log.overlapped |= mock_log.open++ > 0;
    arena_defer(run->device->arena, count_release, NULL);
    size_t length = strlen(mock_log.batches);
    snprintf(mock_log.batches + length, sizeof mock_log.batches - length, "%d+%d ", (int)run->job->point,
             (int)run->point_count);

    run->state = arena_alloc(run->arena, sizeof(int64_t));
    run->work_total = (double)shape->samples;
    add_counting(run->results, "x", shape->size);
    add_counting(run->results, "t", DIVIDE_UP(shape->samples, shape->snapshot_every));
    add_counting(run->results, "sample_t", shape->samples);
    for (struct point *point = run->points; point < run->points + run->point_count; point++) {
        point->failed = plan_in(point->job)->fails_at == IN_START;
        if (point->failed)
            error_set(point->error, ERROR_INVALID, "/fails_at", "It cannot start.");
    }
    return some_live(run);
}

static struct result *result_named(struct point *point, struct array array, const char *axis, int64_t length)
{
    struct result *result = results_find(point->results, array.name);
    if (result)
        return result;
    array_add_axis(&array, axis, length);
    if (array.layout.dtype == DTYPE_FLOAT32)
        array_add_axis(&array, "x", plan_in(point->job)->size);
    return results_add(point->results, &array);
}

static void sample(struct point *point, int64_t n)
{
    const struct mock_plan *own = plan_in(point->job);
    double level = own->fails_at == n ? NAN : own->rate * (double)(n + 1);
    for (int series = 0; series < own->series; series++) {
        char name[] = {'l', 'e', 'v', 'e', 'l', (char)('0' + series), 0};
        result_append_one(result_named(point, (struct array){name, "", ""}, "sample_t", own->samples), level);
    }
    json_set_number(point->summary, n == 0 ? "first" : "last", level);
    if (own->warns_at == n)
        job_warn(point->job, "The level is %g.", level);
    if (n % own->snapshot_every == 0) {
        struct arena arena = {0};
        double *values = arena_alloc(&arena, (size_t)own->size * sizeof *values);
        for (int64_t j = 0; j < own->size; j++)
            values[j] = level + (double)j;
        struct array field = {"field", "", "", {DTYPE_FLOAT32}};
        result_append(result_named(point, field, "t", DIVIDE_UP(own->samples, own->snapshot_every)), values, own->size);
        arena_release(&arena);
    }
    point->failed = !results_ok(point->results);
}

static bool advance(struct run *run, double work)
{
    int64_t *n = run->state;
    int64_t samples = plan_in(run->job)->samples;
    for (int64_t left = run_units(work, 1, samples - *n); left > 0; left--, ++*n) {
        if (plan_in(run->job)->breaks_at == *n)
            return fail(run->error, ERROR_NO_MEMORY, "The device is full.");
        for (struct point *point = run->points; point < run->points + run->point_count; point++)
            if (!point->failed)
                sample(point, *n);
    }
    run->work_done = (double)*n;
    run->finished = *n == samples;
    return some_live(run);
}

static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    checkpoint_value(checkpoint, "sample", (int64_t *)run->state);
    return true;
}

static bool finish(struct run *run)
{
    for (struct point *point = run->points; point < run->points + run->point_count; point++) {
        if (point->failed)
            continue;
        const struct mock_plan *own = plan_in(point->job);
        struct array phasor = {"phasor", "", "", {DTYPE_COMPLEX64}};
        result_append(results_add(point->results, &phasor), (double[]){own->rate, -own->rate}, 2);
        struct array found = {"found", "", ""};
        array_add_axis(&found, "find", own->found);
        array_add_axis(&found, "column", 3);
        struct result *result = results_add(point->results, &found);
        for (int64_t i = 0; i < 3 * own->found; i++)
            result_append_one(result, own->rate);
    }
    return true;
}

static const struct batching batching = {most, suits, estimate};

const struct job_type heat_type = {
    .name = "heat",
    .keys = keys,
    .plan_size = sizeof(struct mock_plan),
    .plan = plan,
    .start = start,
    .advance = advance,
    .keep = keep,
    .finish = finish,
    .batching = &batching,
};
