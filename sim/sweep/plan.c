/* Planning a sweep: every point in turn, of which at most three are in memory at a time. */
#include "sim/sweep/notes.h"
#include "sim/sweep/spec.h"
#include "sim/sweep/survey.h"
#include "sim/sweep/sweep.h"

#include <string.h>

/* What the shared loop itself takes for each point. */
#define POINT_SECONDS 1e-4
enum { POINT_CHECKPOINT_BYTES = 4 * KIB };

struct planned {
    struct arena arena;
    struct job job;
};

struct pass {
    struct job *job;
    struct survey survey;
    cJSON *notes;
    struct estimate estimate;

    struct planned slots[3];
    struct planned *model; /* the first good point; its spec keeps only what all have in common */
    double model_least;    /* what sweep_least() told it */
    struct planned *first; /* of the batch that is being gathered */
    int64_t batch_count;
};

double sweep_least(struct sweep *sweep, double value)
{
    sweep->least = fmin(sweep->least, value);
    return sweep->least;
}

bool sweep_plan_point(const struct job *job, int64_t number, struct job *point, struct arena *arena,
                      struct error *error)
{
    return sweep_read_point(job, number, point, arena, error) && point->type->plan(point, error);
}

static bool batch_has_room(const struct job *first, int64_t count)
{
    return first->type->batching && count < first->type->batching->most(first);
}

static void close_batch(struct pass *pass)
{
    if (!pass->first)
        return;
    const struct job *first = &pass->first->job;
    double count = (double)pass->batch_count;
    const struct batching *batching = first->type->batching;
    struct estimate batch = batching ? batching->estimate(first, pass->batch_count) : first->estimate;
    for (int64_t i = 0; i < pass->batch_count; i++)
        first->sweep->seconds[first->point + i] = batch.seconds / count + POINT_SECONDS;

    struct estimate *whole = &pass->estimate;
    whole->seconds += batch.seconds + count * POINT_SECONDS;
    whole->result_bytes += batch.result_bytes;
    whole->memory_bytes = fmax(whole->memory_bytes, batch.memory_bytes);
    whole->checkpoint_bytes = fmax(whole->checkpoint_bytes, batch.checkpoint_bytes + count * POINT_CHECKPOINT_BYTES);
    pass->first = NULL;
}

static void add_to_batch(struct pass *pass, struct planned *point)
{
    const struct job *first = pass->first ? &pass->first->job : NULL;
    if (!first || !batch_has_room(first, pass->batch_count) || !first->type->batching->suits(first, &point->job)) {
        close_batch(pass);
        pass->first = point;
        pass->batch_count = 0;
    }
    pass->batch_count++;
}

/* The key at which the coordinates of two points differ, or NULL. */
static const char *changed_coordinate(const struct job *a, const struct job *b)
{
    const struct fixed_coordinates *of_a = a->coordinates.items;
    const struct fixed_coordinates *of_b = b->coordinates.items;
    for (size_t i = 0; i < LESSER(a->coordinates.count, b->coordinates.count); i++) {
        bool same = of_a[i].count == of_b[i].count;
        for (int64_t j = 0; same && j < of_a[i].count; j++)
            same = of_a[i].values[j] == of_b[i].values[j];
        if (!same)
            return of_a[i].pointer;
    }
    return a->coordinates.count == b->coordinates.count ? NULL : "/sweep";
}

/* The key of the queue's at which a point differs from the whole job, or NULL. */
static const char *changed_setting(const struct job *job, const struct job *point)
{
    for (size_t i = 0; i < job->after.count; i++)
        if (((const int64_t *)job->after.items)[i] != ((const int64_t *)point->after.items)[i])
            return "/after";
    if (point->priority != job->priority)
        return "/priority";
    return point->time_limit != job->time_limit ? "/time_limit" : NULL;
}

static bool check_like_model(const struct pass *pass, const struct job *point, struct error *error)
{
    struct job *job = pass->job;
    const struct job *model = &pass->model->job;
    const char *setting = changed_setting(job, point);
    if (setting)
        return fail_at(error, setting, "This is for the whole job, so it cannot depend on a swept name.");
    const char *pointer = pass->model_least == job->sweep->least ? changed_coordinate(model, point) : NULL;
    return !pointer || fail_at(error, pointer,
                               "A sweep may not change a coordinate, since all its points share them, but %s differs "
                               "between %s and %s. Submit these as separate jobs.",
                               pointer + 1, sweep_point_text(job->sweep, model->point, job->arena),
                               sweep_point_text(job->sweep, point->point, job->arena));
}

static bool take_point(struct pass *pass, int64_t number, struct error *error)
{
    struct planned *point = pass->slots;
    while (point == pass->model || point == pass->first)
        point++;
    arena_release(&point->arena);
    if (!sweep_plan_point(pass->job, number, &point->job, &point->arena, error)) {
        close_batch(pass);
        pass->job->sweep->seconds[number] = 0;
        notes_add_failure(pass->notes, number, error);
        return survey_note_failure(&pass->survey, error);
    }
    if (!pass->model) {
        pass->model = point;
        pass->model_least = pass->job->sweep->least;
    }
    spec_keep_common(pass->model->job.spec, point->job.spec);
    notes_add_warnings(pass->notes, &point->job);
    add_to_batch(pass, point);
    return check_like_model(pass, &point->job, error);
}

static void warn_of_unused_names(struct job *job)
{
    for (size_t i = 0; i < job->swept.count; i++) {
        bool is_used = spec_mentions(json_get(job->spec, "constants"), job->swept.names[i]);
        for (const struct key *key = key_from(job->type->keys); key && !is_used; key = key_from(key + 1))
            is_used = spec_mentions(json_get(job->spec, key->name), job->swept.names[i]);
        if (!is_used)
            job_warn(job, "Nothing uses the swept name %s, so its values all give the same result. Check its spelling.",
                     job->swept.names[i]);
    }
}

static void conclude(struct pass *pass)
{
    struct job *job = pass->job;
    double count = (double)job->point_count;
    job->estimate = pass->estimate;
    /* A point that cannot be planned takes up room all the same. */
    job->estimate.result_bytes *= count / (count - (double)pass->survey.failures);
    job->estimate.result_bytes += count * sizeof(double);
    job->estimate.checkpoint_bytes += count * sizeof(int64_t);
    job->estimate.size_pointer = arena_copy(job->arena, pass->model->job.estimate.size_pointer);
    spec_fill_in(job->spec, pass->model->job.spec);
    warn_of_unused_names(job);
    notes_tell(pass->notes, job);
}

static bool take_points(struct pass *pass, struct error *error)
{
    for (int64_t number = 0; number < pass->job->point_count; number++)
        if (!take_point(pass, number, error) || !survey_check_pace(&pass->survey, number + 1, error))
            return false;
    close_batch(pass);
    return survey_check_any_good(&pass->survey, error) && pass->model;
}

bool sweep_plan(struct job *job, struct error *error)
{
    job->sweep->seconds = arena_alloc(job->arena, (size_t)job->point_count * sizeof(double));
    bool ok = true;
    for (bool is_settled = false; ok && !is_settled;) {
        struct pass pass = {job, survey_begin(job), json_own(job->arena, cJSON_CreateArray())};
        ok = take_points(&pass, error);
        is_settled = pass.model_least == job->sweep->least;
        if (ok && is_settled)
            conclude(&pass);
        for (size_t i = 0; i < COUNT_OF(pass.slots); i++)
            arena_release(&pass.slots[i].arena);
    }
    return ok;
}
