/* Planning a timeline. Walking along one is in timeline_run.c. */
#include "sim/grid/timeline.h"

#include "sim/limits.h"
#include "sim/sweep/sweep.h"

#include <strings.h>

enum { DEFAULT_SAMPLES = 101 };

#define DEFAULT_MOST_BYTES 256e6

/* A step may be this much longer than asked, so that rounding does not cost an extra one. */
#define STEP_SLACK 1e-9

/* From the default down. Each lands on times that the default samples have already. */
static const int64_t snapshot_counts[] = {11, 6, 3, 2, 1};

static bool read_schedule(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    static const struct key count = {.kind = &KEY_INTEGER, .least = 1, .most = RANGE_MOST_VALUES};
    struct schedule *schedule = target;
    if (!cJSON_IsArray(value) && !cJSON_IsObject(value))
        return KEY_INTEGER.read(reader, &count, value, &schedule->count);
    bool ok = KEY_RANGE.read(reader, key, value, &schedule->times);
    schedule->count = schedule->times.count;
    return ok;
}

static const struct key_kind KEY_SCHEDULE = {"a count, or a range of times", read_schedule,
                                             FORM_WHOLE | FORM_EXPRESSION | FORMS_OF_A_RANGE, .members = range_keys};

const struct key time_keys[] = {
    {"start", &KEY_OPTIONAL_NUMBER, offsetof(struct time_span, given_start),
     .help = "When the run starts. 0, or the end of the job that `initial` comes from."},
    {"end", &KEY_NUMBER, offsetof(struct time_span, end), .required = true, .help = "When the run stops."},
    {0},
};

const struct key output_keys[] = {
    {"snapshots", &KEY_SCHEDULE, offsetof(struct output, snapshots),
     .help = "When whole fields are stored; 1 means the end only. 11, or fewer on a large grid or a short run."},
    {"samples", &KEY_SCHEDULE, offsetof(struct output, samples),
     .help = "When the series are stored. 101, or fewer on a short run."},
    {"stride", &KEY_INTEGER, offsetof(struct output, stride), .least = 1, .most = 1e9,
     .help = "Snapshots keep one point in so many along each axis. 1, or more on a large grid."},
    {0},
};

static bool snapshots_fit(const struct job *job, const struct grid *grid, int64_t count, int64_t stride,
                          double bytes_per_point)
{
    double snapshots = (double)job->point_count * (double)count;
    return snapshots * (double)grid_thinned_size(grid, stride) * bytes_per_point <= DEFAULT_MOST_BYTES;
}

static void write_default(struct job *job, const char *name, int64_t value)
{
    cJSON *output = json_get(job->spec, "output");
    if (!json_get(output, name))
        json_set_number(output, name, (double)value);
}

static void fix_grid(struct job *job, const struct grid *grid, int64_t stride)
{
    double *numbers = arena_alloc(job->arena, (size_t)(1 + 3 * grid->dimensions) * sizeof *numbers);
    int64_t count = 0;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        numbers[count++] = (double)grid->points[axis];
        numbers[count++] = grid->min[axis];
        numbers[count++] = grid->max[axis];
    }
    numbers[count] = (double)stride;
    job_fix_coordinates(job, "/grid", numbers, count);
    job_fix_coordinates(job, "/output/stride", &numbers[count], 1);
}

int64_t output_plan_stride(struct job *job, const struct grid *grid, int64_t given, int64_t snapshots,
                           double bytes_per_point)
{
    int64_t stride = GREATER(given, 1);
    while (!given && grid_thinned_size(grid, stride) > 1 &&
           !snapshots_fit(job, grid, snapshots, stride, bytes_per_point))
        stride += 1 + stride / 16;
    write_default(job, "stride", stride);
    fix_grid(job, grid, stride);
    return stride;
}

/* The points of a sweep share their times. A step that the user gave must not be cut short by a default, so the point
 * with the fewest steps decides. Steps that the job chooses may be, so then it is the one with the most. */
static double steps_for_defaults(const struct job *job, double steps)
{
    if (!job->sweep)
        return steps;
    const cJSON *step = json_get(json_get(job->spec, "time"), "step");
    double sign = !step || (cJSON_IsString(step) && strcasecmp(step->valuestring, "auto") == 0) ? -1 : 1;
    return sign * sweep_least(job->sweep, sign * fmin(steps, DEFAULT_SAMPLES - 1));
}

/* Detail in space is given up only where the start and the end alone would be too much. */
static void choose_defaults(struct output *output, struct job *job, const struct grid *grid, double steps,
                            double bytes_per_point)
{
    if (output->snapshots.count == 0 || output->samples.count == 0)
        steps = steps_for_defaults(job, steps);
    int64_t fewest = output->snapshots.count ? output->snapshots.count : 2;
    output->stride = output_plan_stride(job, grid, output->stride, fewest, bytes_per_point);
    for (size_t i = 0; output->snapshots.count == 0; i++) {
        int64_t count = snapshot_counts[i];
        if (count == 1 ||
            ((double)count <= steps + 1 && snapshots_fit(job, grid, count, output->stride, bytes_per_point)))
            output->snapshots.count = count;
    }
    if (output->samples.count == 0)
        output->samples.count = (int64_t)fmin(DEFAULT_SAMPLES, steps + 1);
    write_default(job, "snapshots", output->snapshots.count);
    write_default(job, "samples", output->samples.count);
}

/* Times this close differ only by rounding. */
static double resolution(struct time_span time)
{
    return 1e-14 * fmax(fabs(time.start), fabs(time.end));
}

static bool list_times(struct range *times, struct job *job, const struct schedule *schedule, struct time_span time,
                       const char *pointer, struct error *error)
{
    *times = schedule->times.values ? schedule->times : range_even(job->arena, time.start, time.end, schedule->count);
    double *count = arena_alloc(job->arena, sizeof *count);
    *count = (double)times->count;
    job_fix_coordinates(job, pointer, count, 1);
    job_fix_coordinates(job, schedule->times.values ? pointer : "/time", times->values, times->count);
    for (int64_t i = 0; i < times->count; i++) {
        double t = times->values[i];
        if (t < time.start - resolution(time) || t > time.end + resolution(time))
            return fail_at(error, pointer, "The time %.12g is outside the run, which is from %.12g to %.12g.", t,
                           time.start, time.end);
        if (i > 0 && t <= times->values[i - 1] + 2 * resolution(time))
            return fail_at(error, pointer, "The times must rise, but %.12g follows %.12g.", t, times->values[i - 1]);
    }
    return true;
}

double timeline_steps_over(double span, double step)
{
    return fmax(ceil(span / step * (1 - STEP_SLACK)), 1);
}

/* The stop at `t`: the last one if that is the same time, or else a new one. */
static struct stop *stop_at(struct timeline *timeline, struct time_span time, double t)
{
    struct stop *last = &timeline->stops[timeline->stop_count - 1];
    double span = t - last->time;
    if (span <= resolution(time))
        return last;
    last[1] = (struct stop){.time = t, .steps = (int64_t)timeline_steps_over(span, time.step)};
    timeline->stop_count++;
    timeline->steps += last[1].steps;
    timeline->longest_step = fmax(timeline->longest_step, span / (double)last[1].steps);
    return &last[1];
}

static void merge_stops(struct timeline *timeline, struct arena *arena, struct time_span time)
{
    const struct range *snapshots = &timeline->snapshot_times;
    const struct range *samples = &timeline->sample_times;
    timeline->stops = arena_alloc(arena, (size_t)(snapshots->count + samples->count + 2) * sizeof(struct stop));
    timeline->stops[timeline->stop_count++].time = time.start;
    for (int64_t i = 0, j = 0; i < snapshots->count || j < samples->count;) {
        if (j == samples->count || (i < snapshots->count && snapshots->values[i] < samples->values[j]))
            stop_at(timeline, time, snapshots->values[i++])->snapshot = true;
        else
            stop_at(timeline, time, samples->values[j++])->sample = true;
    }
    stop_at(timeline, time, time.end);
}

void timeline_settle_start(struct time_span *time, struct job *job, struct optional_number end_of_job)
{
    time->start = time->given_start.given ? time->given_start.value : end_of_job.value;
    if (!time->given_start.given)
        json_set_number(json_get(job->spec, "time"), "start", time->start);
}

bool timeline_plan(struct timeline *timeline, struct job *job, const struct grid *grid, struct time_span time,
                   struct output output, double bytes_per_point, struct error *error)
{
    double span = time.end - time.start;
    if (span <= 2 * resolution(time) || !isnormal(span * RANGE_MOST_VALUES))
        return fail_at(error, "/time/end",
                       "The run ends at %g, but it must end after it starts, at %g, and within a "
                       "double's range.",
                       time.end, time.start);
    double steps = timeline_steps_over(span, time.step);
    if (steps > TIMELINE_MOST_STEPS)
        return fail_at(error, "/time",
                       "This would take %.3g steps of %g, and the limit is %g. End sooner, or allow "
                       "longer steps.",
                       steps, time.step, TIMELINE_MOST_STEPS);

    choose_defaults(&output, job, grid, steps, bytes_per_point);
    *timeline = (struct timeline){.stride = output.stride};
    if (!list_times(&timeline->snapshot_times, job, &output.snapshots, time, "/output/snapshots", error) ||
        !list_times(&timeline->sample_times, job, &output.samples, time, "/output/samples", error))
        return false;
    merge_stops(timeline, job->arena, time);
    return true;
}

void timeline_change_step(struct timeline *timeline, struct stop *stops, double step)
{
    stops[0] = timeline->stops[0];
    timeline->steps = 0;
    timeline->longest_step = 0;
    for (int64_t i = 1; i < timeline->stop_count; i++) {
        stops[i] = timeline->stops[i];
        double span = stops[i].time - stops[i - 1].time;
        stops[i].steps = (int64_t)timeline_steps_over(span, step);
        timeline->steps += stops[i].steps;
        timeline->longest_step = fmax(timeline->longest_step, span / (double)stops[i].steps);
    }
    timeline->stops = stops;
}

double timeline_work(const struct timeline *timeline)
{
    return (double)timeline->steps * timeline->step_work +
           (double)timeline->sample_times.count * timeline->sample_work +
           (double)timeline->snapshot_times.count * timeline->snapshot_work;
}
