/* Jobs and devices as they are right now. */
#include "queue/internal.h"

#include "base/clock.h"

#include <math.h>

/* Before this much is done, set-up would distort a forecast from the pace so far. */
#define PROGRESS_FOR_A_FORECAST 0.01

static const char *const runner_state_names[] = {"starting", "ready", "down"};

static const char *waiting_for(const struct queue *queue, struct arena *arena, const struct job_view *view)
{
    const struct runner *down = NULL;
    bool any_works = false;
    bool fits = view->record.is_short;
    bool could_fit = view->record.is_short;
    for (const struct runner *runner = queue->runners; runner < queue->runners + queue->runner_count; runner++) {
        if (!runner_serves(runner, view->record.target))
            continue;
        struct device_load load = runner_load(runner);
        down = runner->state == RUNNER_DOWN ? runner : down;
        any_works |= runner->state != RUNNER_DOWN;
        could_fit |= runner->state != RUNNER_READY || view->record.memory <= policy_long_memory(&load);
        fits |= load.long_memory + view->record.memory <= policy_long_memory(&load);
    }
    if (!any_works && down)
        return arena_printf(arena, "%s, which is not working. %s", down->name, down->problem);
    if (!any_works)
        return arena_printf(arena, "%s, which this daemon does not have", view->record.target);
    if (!could_fit)
        return arena_printf(
            arena,
            "more memory than %s had free when its worker started. Free some and restart simqd, or cancel the job.",
            view->record.target);
    if (view->queue_position > 1)
        return "the jobs ahead of it";
    return arena_printf(arena, "%s on %s", fits ? "a free slot" : "memory", view->record.target);
}

static bool complete(struct queue *queue, struct arena *arena, struct job_view *view, struct error *error)
{
    struct job_record *job = &view->record;
    struct runner *runner = NULL;
    const struct slot *slot = queue_find_slot(queue, job->id, &runner);
    view->eta_seconds = NAN;
    if (slot) {
        double elapsed = clock_seconds() - slot->began;
        double whole = slot->progress >= PROGRESS_FOR_A_FORECAST ? elapsed / slot->progress : job->estimated_seconds;
        job->progress = slot->progress;
        job->run_seconds += elapsed;
        view->eta_seconds = whole * (1 - slot->progress);
    }
    if (job->state != JOB_QUEUED)
        return true;
    if (!db_place_in_line(queue->db, job, &view->queue_position, error))
        return false;
    view->waiting_for = waiting_for(queue, arena, view);
    return true;
}

bool queue_get(struct queue *queue, struct arena *arena, int64_t id, bool with_spec, struct job_view *job,
               struct error *error)
{
    *job = (struct job_view){0};
    pthread_mutex_lock(&queue->lock);
    bool ok = db_get_job(queue->db, arena, id, &job->record, error) && complete(queue, arena, job, error);
    if (ok && with_spec) {
        job->spec = db_get_spec(queue->db, arena, id, error);
        ok = job->spec != NULL;
    }
    pthread_mutex_unlock(&queue->lock);
    return ok;
}

struct job_view *queue_list(struct queue *queue, struct arena *arena, const struct job_filter *filter, size_t *count,
                            struct error *error)
{
    struct job_record *records = arena_alloc(arena, (size_t)filter->limit * sizeof *records);
    struct job_view *views = arena_alloc(arena, (size_t)filter->limit * sizeof *views);
    pthread_mutex_lock(&queue->lock);
    bool ok = db_list_jobs(queue->db, arena, filter, records, count, error);
    for (size_t i = 0; ok && i < *count; i++) {
        views[i].record = records[i];
        ok = complete(queue, arena, &views[i], error);
    }
    pthread_mutex_unlock(&queue->lock);
    return ok ? views : NULL;
}

static void describe_device(cJSON *device, const struct runner *runner)
{
    struct device_load load = runner_load(runner);
    json_set_string(device, "name", runner->name);
    json_set_string(device, "model", runner->model);
    json_set_string(device, "state", runner_state_names[runner->state]);
    json_set_string(device, "problem", runner->state == RUNNER_DOWN ? runner->problem : NULL);
    json_set_number(device, "pid", runner->worker.pid ? (double)runner->worker.pid : NAN);
    json_set_number(device, "slots", load.slots);
    json_set_number(device, "load", (double)load.running / load.slots);
    cJSON *running = cJSON_AddArrayToObject(device, "running");
    int64_t used = 0;
    for (size_t i = 0; i < COUNT_OF(runner->slots); i++) {
        used += runner->slots[i].memory;
        if (runner->slots[i].id != 0)
            cJSON_AddItemToArray(running, cJSON_CreateNumber((double)runner->slots[i].id));
    }
    json_set_number(device, "memory_bytes", (double)runner->memory);
    json_set_number(device, "memory_used_bytes", (double)used);
}

bool queue_status(struct queue *queue, cJSON *status, struct error *error)
{
    int64_t counts[JOB_STATES] = {0};
    cJSON *states = cJSON_AddObjectToObject(status, "queue");
    cJSON *devices = cJSON_AddArrayToObject(status, "devices");
    pthread_mutex_lock(&queue->lock);
    bool ok = db_count_jobs(queue->db, counts, error);
    for (int i = 0; i < queue->runner_count; i++)
        describe_device(json_append_object(devices), &queue->runners[i]);
    pthread_mutex_unlock(&queue->lock);
    for (enum job_state state = 0; state < JOB_STATES; state++)
        json_set_number(states, job_state_names[state], (double)counts[state]);
    return ok;
}
