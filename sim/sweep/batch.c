#include "sim/sweep/batch.h"

#include "sim/sweep/sweep.h"

/* NULL if it cannot be planned, or does not suit `first`. */
static struct job *plan_point(struct batch *batch, const struct job *sweep, int64_t number, const struct job *first,
                              struct error *error)
{
    struct job *job = arena_alloc(batch->arena, sizeof *job);
    if (!sweep_plan_point(sweep, number, job, batch->arena, error) ||
        (first && !job->type->batching->suits(first, job)))
        return NULL;
    /* Planning the sweep has passed these on. */
    job->warnings = json_own(batch->arena, cJSON_CreateArray());
    return job;
}

static void add_point(struct batch *batch, struct sweep_arrays *arrays, struct job *job)
{
    struct run *run = &batch->run;
    struct error *error = job->type->batching ? arena_alloc(batch->arena, sizeof *error) : run->error;
    run->points[run->point_count++] = (struct point){
        job, sweep_arrays_for_point(arrays, job->point, batch->arena, error), json_new_object(batch->arena), error};
}

bool batch_gather(struct batch *batch, struct run *sweep, struct sweep_arrays *arrays, int64_t first,
                  int64_t saved_count)
{
    struct job *job = plan_point(batch, sweep->job, first, NULL, sweep->error);
    if (!job)
        return false;
    const struct batching *batching = job->type->batching;
    int64_t most = batching ? LESSER(sweep->job->point_count - first, GREATER(batching->most(job), 1)) : 1;
    most = saved_count > 0 ? saved_count : most;
    struct run *run = &batch->run;
    *run = run_new(job, sweep->device, sweep->ops, sweep->platform);
    run->device->arena = batch->arena;
    run->points = arena_alloc(batch->arena, (size_t)most * sizeof *run->points);
    batch->is_recorded = arena_alloc(batch->arena, (size_t)most * sizeof *batch->is_recorded);

    /* A point that is not taken is planned again, as the first of the next batch. */
    struct error ignored;
    while (job) {
        add_point(batch, arrays, job);
        job = run->point_count < most ? plan_point(batch, sweep->job, first + run->point_count, run->job, &ignored)
                                      : NULL;
    }
    run->results = batching ? sweep_arrays_for_batch(arrays, batch->arena, run->error) : run->points->results;
    run->summary = run->points->summary;
    return true;
}

int64_t batch_live_points(const struct batch *batch)
{
    int64_t live = 0;
    for (int64_t i = 0; i < batch->run.point_count; i++)
        live += !batch->run.points[i].failed;
    return live;
}

/* A batch that fails through its input takes all its points with it. Whatever else goes wrong, such as a full disk or
 * a device short of memory, could go right another time, and so must stop the job. */
static bool settle(struct batch *batch, bool succeeded)
{
    struct run *run = &batch->run;
    bool is_broken = batch_live_points(batch) > 0 && (!succeeded || !results_ok(run->results));
    if (is_broken && run->error->kind != ERROR_INVALID)
        return false;
    for (struct point *point = run->points; point < run->points + run->point_count; point++) {
        if (is_broken && !point->failed && results_ok(point->results))
            *point->error = *run->error;
        point->failed |= is_broken || !results_ok(point->results);
    }
    run->finished |= batch_live_points(batch) == 0;
    return true;
}

bool batch_start(struct batch *batch)
{
    return settle(batch, batch->run.job->type->start(&batch->run));
}

bool batch_advance(struct batch *batch, double work)
{
    return settle(batch, batch->run.job->type->advance(&batch->run, work));
}

bool batch_finish(struct batch *batch)
{
    struct run *run = &batch->run;
    return (batch_live_points(batch) == 0 || settle(batch, run->job->type->finish(run))) &&
           run->device->ops->wait(run->device);
}

static cJSON *describe(const struct batch *batch, struct arena *arena)
{
    const struct run *run = &batch->run;
    cJSON *outline = json_new_object(arena);
    json_set_number(outline, "progress", run_progress(run));
    json_set(outline, "arrays", sweep_arrays_positions(run->results));
    cJSON *entries = cJSON_AddArrayToObject(outline, "points");
    for (const struct point *point = run->points; point < run->points + run->point_count; point++) {
        cJSON *entry = json_append_object(entries);
        json_set_copy(entry, "summary", point->summary);
        json_set_copy(entry, "warnings", point->job->warnings);
        json_set_string(entry, "failure", point->failed ? point->error->detail : NULL);
        json_set_string(entry, "failed_at", point->failed ? point->error->field : NULL);
        json_set(entry, "arrays", sweep_arrays_positions(point->results));
    }
    return outline;
}

static void restore(struct batch *batch, const cJSON *outline)
{
    struct run *run = &batch->run;
    sweep_arrays_go_to(run->results, json_get(outline, "arrays"));
    const cJSON *entry = json_get(outline, "points")->child;
    for (int64_t i = 0; i < run->point_count; i++, entry = entry->next) {
        struct point *point = &run->points[i];
        const char *failure = json_get_string(entry, "failure", NULL);
        point->summary = json_get(entry, "summary");
        point->job->warnings = json_get(entry, "warnings");
        sweep_arrays_go_to(point->results, json_get(entry, "arrays"));
        if (failure) {
            error_set(point->error, ERROR_INVALID, json_get_string(entry, "failed_at", NULL), "%s", failure);
            sweep_arrays_shut(point->results);
            point->failed = batch->is_recorded[i] = true;
        }
    }
    run->summary = run->points->summary;
}

bool batch_keep(struct batch *batch, struct checkpoint *checkpoint)
{
    struct run *run = &batch->run;
    struct arena scratch = {0};
    bool loads = checkpoint_is_loading(checkpoint);
    cJSON *outline = loads ? NULL : describe(batch, &scratch);
    checkpoint_json(checkpoint, "batch", batch->arena, &outline);
    arena_release(&scratch);
    if (!checkpoint_ok(checkpoint))
        return true;
    if (loads)
        restore(batch, outline);
    bool ok = run->job->type->keep(run, checkpoint);
    if (loads)
        run->work_done = json_get_number(outline, "progress", 0) * run->work_total;
    return ok;
}

void batch_close(struct batch *batch, struct run *sweep, struct sweep_arrays *arrays)
{
    sweep_arrays_end_batch(arrays);
    arena_release(batch->arena);
    sweep->device->arena = sweep->arena;
    batch->run = (struct run){0};
}
