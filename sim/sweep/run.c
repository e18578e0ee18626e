/* Running a sweep, one batch after another. To the shared loop it looks like a job type. */
#include "base/log.h"
#include "sim/directory.h"
#include "sim/sweep/batch.h"
#include "sim/sweep/notes.h"
#include "sim/sweep/summary.h"
#include "sim/sweep/sweep.h"

/* The warnings give the cause of only one failure of each kind. */
enum { MOST_LOGGED_FAILURES = 1000 };

struct sweep_state {
    struct sweep_arrays arrays;
    struct batch batch;
    int64_t ended; /* points; the batch begins there */
    cJSON *notes;

    /* Work apart from the batch's own: before it, and after it. */
    double work_before, work_after;

    /* The device's, which the loop sets only for start(). Here each batch has set-up that may take long. */
    bool (*goes_on)(void *context);
    void *context;
};

static double estimate_of(const struct run *run, int64_t first, int64_t count)
{
    double seconds = 0;
    for (int64_t point = first; point < first + count; point++)
        seconds += run->job->sweep->seconds[point];
    return seconds;
}

static void count_work(struct run *run, const struct sweep_state *state)
{
    const struct run *batch = &state->batch.run;
    run->work_done = state->work_before + batch->work_done;
    run->work_total = state->work_before + batch->work_total + fmax(state->work_after, 0);
}

static void show(struct sweep_state *state)
{
    sweep_arrays_show(&state->arrays, state->ended, state->ended + state->batch.run.point_count,
                      batch_live_points(&state->batch));
}

static bool start(struct run *run)
{
    struct sweep_state *state = run->state = arena_alloc(run->arena, sizeof *state);
    *state = (struct sweep_state){
        .batch.arena = arena_within(run->arena),
        .notes = json_own(run->arena, cJSON_CreateArray()),
        .work_after = estimate_of(run, 0, run->job->point_count),
        .goes_on = run->device->goes_on,
        .context = run->device->context,
    };
    sweep_arrays_open(&state->arrays, run->results, run->job);
    count_work(run, state);
    return true;
}

static void record_failure(struct run *run, int64_t point, struct results *writer, const char *cause)
{
    struct sweep_state *state = run->state;
    sweep_arrays_fail(&state->arrays, point, writer);
    if (state->arrays.failed_count > MOST_LOGGED_FAILURES)
        return;
    struct arena arena = {0};
    log_to_file(arena_printf(&arena, "%s/" JOB_LOG, run->job->directory), "The point %s failed: %s",
                sweep_point_text(run->job->sweep, point, &arena), cause);
    arena_release(&arena);
}

/* Follows each call of the type. A failure of the disk looks to it like that of every point, and so is asked first. */
static bool take_stock(struct run *run, bool succeeded)
{
    struct sweep_state *state = run->state;
    struct batch *batch = &state->batch;
    if (!sweep_arrays_ok(&state->arrays) || !succeeded)
        return false;
    for (int64_t i = 0; i < batch->run.point_count; i++) {
        struct point *point = &batch->run.points[i];
        if (point->failed && !batch->is_recorded[i])
            record_failure(run, point->job->point, point->results, point->error->detail);
        batch->is_recorded[i] = point->failed;
    }
    return true;
}

static bool start_batch(struct run *run, struct sweep_state *state)
{
    struct device *device = run->device;
    struct device unwatched = *device;
    device->goes_on = state->goes_on;
    device->context = state->context;
    bool started = batch_start(&state->batch);
    device->goes_on = unwatched.goes_on;
    device->context = unwatched.context;
    return started;
}

/* What the estimate has beyond the type's own count of its work is for setting up, and is done once that is. */
static void book_batch(const struct run *run, struct sweep_state *state)
{
    double estimate = estimate_of(run, state->ended, state->batch.run.point_count);
    state->work_after -= estimate;
    state->work_before += fmax(estimate - state->batch.run.work_total, 0);
}

/* Leaves no batch open if the next point cannot be planned. */
static bool begin_batch(struct run *run, struct sweep_state *state)
{
    if (batch_gather(&state->batch, run, &state->arrays, state->ended, 0)) {
        if (!take_stock(run, start_batch(run, state)))
            return false;
        book_batch(run, state);
        return true;
    }
    batch_close(&state->batch, run, &state->arrays);
    if (run->error->kind != ERROR_INVALID)
        return false;
    /* If it has no estimate, planning the sweep has warned of it. */
    if (run->job->sweep->seconds[state->ended] > 0)
        notes_add_failure(state->notes, state->ended, run->error);
    record_failure(run, state->ended++, NULL, run->error->detail);
    return true;
}

/* In the order of the points, and not of the events, which may depend on the chunks. */
static void note_batch(struct sweep_state *state)
{
    const struct run *batch = &state->batch.run;
    for (const struct point *point = batch->points; point < batch->points + batch->point_count; point++) {
        notes_add_warnings(state->notes, point->job);
        if (state->batch.is_recorded[point - batch->points])
            notes_add_failure(state->notes, point->job->point, point->error);
    }
}

static bool end_batch(struct run *run, struct sweep_state *state)
{
    const struct run *batch = &state->batch.run;
    if (!take_stock(run, batch_finish(&state->batch)))
        return false;
    for (const struct point *point = batch->points; point < batch->points + batch->point_count; point++) {
        if (!point->failed) {
            sweep_arrays_complete(&state->arrays, point->results);
            summary_merge(run->summary, point->summary);
        }
    }
    note_batch(state);
    state->work_before += fmax(batch->work_total, batch->work_done);
    state->ended += batch->point_count;
    batch_close(&state->batch, run, &state->arrays);
    return sweep_arrays_ok(&state->arrays);
}

/* Works on one batch, which stays open only if it has used up `work`. */
static bool advance_batch(struct run *run, struct sweep_state *state, double work)
{
    const struct run *batch = &state->batch.run;
    if (batch->point_count == 0 && !begin_batch(run, state))
        return false;
    if (batch->point_count == 0)
        return true;
    if (!batch->finished && !take_stock(run, batch_advance(&state->batch, work)))
        return false;
    return !batch->finished || end_batch(run, state);
}

static bool advance(struct run *run, double work)
{
    struct sweep_state *state = run->state;
    double goal = run->work_done + work;
    bool ok = true;
    bool goes_on = true;
    while (ok && goes_on) {
        double done_before = run->work_done;
        ok = advance_batch(run, state, goal - run->work_done);
        count_work(run, state);
        run->finished = state->ended == run->job->point_count;
        goes_on = !run->finished && state->batch.run.point_count == 0 && run->work_done > done_before &&
                  run->work_done < goal;
    }
    /* Told to stop during a batch's set-up. The loop must still save the points before it. */
    if (!ok && run->error->kind == ERROR_CLOSING) {
        batch_close(&state->batch, run, &state->arrays);
        count_work(run, state);
        ok = true;
    }
    show(state);
    return ok;
}

static void forget_failures_of_batch(struct sweep_state *state)
{
    struct sweep_arrays *arrays = &state->arrays;
    while (arrays->failed_count > 0 && arrays->failed[arrays->failed_count - 1] >= state->ended)
        arrays->failed_count--;
}

/* A batch keeps its size on a device that would choose another. Only a later version may not take the same points
 * together. Then that batch begins again, and the rest is not read. */
static bool load_batch(struct run *run, struct sweep_state *state, int64_t count, struct checkpoint *checkpoint)
{
    struct batch *batch = &state->batch;
    if (batch_gather(batch, run, &state->arrays, state->ended, count) && batch->run.point_count == count) {
        if (!start_batch(run, state) || !sweep_arrays_ok(&state->arrays))
            return false;
        state->work_after -= estimate_of(run, state->ended, count);
        if (!batch->run.finished)
            return batch_keep(batch, checkpoint);
    }
    batch_close(batch, run, &state->arrays);
    forget_failures_of_batch(state);
    state->work_after = estimate_of(run, state->ended, run->job->point_count - state->ended);
    return true;
}

static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    struct sweep_state *state = run->state;
    struct sweep_arrays *arrays = &state->arrays;
    int64_t count = state->batch.run.point_count;
    checkpoint_constant(checkpoint, "points", run->job->point_count);
    checkpoint_value(checkpoint, "ended points", &state->ended);
    checkpoint_value(checkpoint, "work before", &state->work_before);
    checkpoint_value(checkpoint, "failures", &arrays->failed_count);
    checkpoint_bytes(checkpoint, "failed points", arrays->failed, (size_t)arrays->failed_count * sizeof(int64_t));
    checkpoint_json(checkpoint, "notes", run->arena, &state->notes);
    checkpoint_value(checkpoint, "points in the batch", &count);
    if (!checkpoint_is_loading(checkpoint))
        return count == 0 || batch_keep(&state->batch, checkpoint);
    if (!checkpoint_ok(checkpoint))
        return true;

    sweep_arrays_resume(arrays, state->ended);
    state->work_after = estimate_of(run, state->ended, run->job->point_count - state->ended);
    if (count > 0 && !load_batch(run, state, count, checkpoint))
        return false;
    count_work(run, state);
    show(state);
    return results_publish(run->results);
}

void sweep_warn_so_far(struct run *run)
{
    struct sweep_state *state = run->state;
    if (!state || !state->notes)
        return;
    note_batch(state);
    notes_tell(state->notes, run->job);
    state->notes = NULL;
}

static bool finish(struct run *run)
{
    struct sweep_state *state = run->state;
    if (state->arrays.failed_count == run->job->point_count)
        return fail(run->error, ERROR_INVALID, "Every point of the sweep failed. %s",
                    notes_first_failure(state->notes, run->job));
    sweep_warn_so_far(run);
    sweep_arrays_finish(&state->arrays, run->job);
    return true;
}

const struct job_type sweep_type = {.start = start, .advance = advance, .keep = keep, .finish = finish};
