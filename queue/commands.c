/* What an owner can do to a job that exists, short of deleting it. */
#include "queue/internal.h"

#include "sim/job.h"

#include <inttypes.h>

/* The request is saved before the job hears of it, so that it also holds if the daemon dies first. */
static bool stop_as(struct change *change, struct job_record *job, enum job_state state, const char *request)
{
    if (job->state == state)
        return true;
    if (job->state != JOB_RUNNING)
        return change_move(change, job, state);
    job->requested = request;
    return change_save(change, job);
}

static bool cancel(struct change *change, struct job_record *job)
{
    return stop_as(change, job, JOB_CANCELLED, "cancel");
}

static bool pause_job(struct change *change, struct job_record *job)
{
    if (job_is_being_cancelled(job))
        return fail(change->error, ERROR_CONFLICT, "Job %" PRId64 " is being cancelled, so it cannot be paused.",
                    job->id);
    return stop_as(change, job, JOB_PAUSED, "pause");
}

static bool check_can_go_on(struct change *change, const struct job_record *job)
{
    int64_t lost = 0;
    if (!db_find_lost_need(change->db, job->id, &lost, change->error))
        return false;
    if (lost)
        return fail(change->error, ERROR_CONFLICT,
                    "Job %" PRId64 " runs after job %" PRId64
                    ", which failed, was cancelled or is deleted. Resume that "
                    "one, or submit this one again without it.",
                    job->id, lost);
    if (job_is_out_of_time(job))
        return fail(change->error, ERROR_CONFLICT,
                    "Job %" PRId64 " has run for %.4g s, and its time_limit is %g s. Raise that with PATCH first.",
                    job->id, job->run_seconds, job->time_limit);
    if (!job_has_ended(job->state))
        return true;
    pthread_mutex_lock(&change->queue->lock);
    bool ok = account_check_quota(change->queue, job->owner_id, 1, GREATER(job->expected_bytes - job->stored_bytes, 0),
                                  change->error);
    pthread_mutex_unlock(&change->queue->lock);
    return ok;
}

/* A job that is stopping cannot be called back, but with the request withdrawn it goes straight into line again. */
static bool resume(struct change *change, struct job_record *job)
{
    if (job->state == JOB_QUEUED || (job->state == JOB_RUNNING && !job->requested))
        return true;
    if (job->state == JOB_RUNNING) {
        job->requested = NULL;
        return change_save(change, job);
    }
    job->blame = job->setbacks = job->not_before = 0;
    return (job->state == JOB_DONE || check_can_go_on(change, job)) && change_move(change, job, JOB_QUEUED);
}

struct command {
    int64_t id;
    enum job_command what;
};

static bool obey(struct change *change, void *context)
{
    static bool (*const actions[])(struct change *, struct job_record *) = {
        [COMMAND_CANCEL] = cancel, [COMMAND_PAUSE] = pause_job, [COMMAND_RESUME] = resume};
    const struct command *command = context;
    struct job_record job;
    return change_get(change, command->id, &job) && actions[command->what](change, &job);
}

bool queue_command(struct queue *queue, int64_t id, enum job_command command, struct error *error)
{
    return queue_change(queue, obey, &(struct command){id, command}, error);
}

static bool can_be_cancelled(const struct job_record *job, const struct job_filter *filter)
{
    return !job_has_ended(job->state) && !job_is_being_cancelled(job);
}

/* The newest go first, so a job is cancelled before those that it runs after, and does not fail for want of them. */
bool queue_cancel_all(struct queue *queue, struct job_filter filter, int64_t *count, struct error *error)
{
    filter.states = (filter.states ? filter.states : ANY_STATE) & ~(unsigned)ENDED_STATES;
    return queue_act_on_all(queue, filter, &(struct bulk_action){can_be_cancelled, cancel}, count, error);
}

struct patch {
    int64_t id;
    const cJSON *changes;
    struct job values;
    bool by_admin;
};

static bool apply_patch(struct change *change, void *context)
{
    const struct patch *patch = context;
    const cJSON *changes = patch->changes;
    struct job_record job;
    if (!change_get(change, patch->id, &job))
        return false;
    if (json_get(changes, "name"))
        job.name = patch->values.name;
    if (json_get(changes, "tags"))
        job.tags = json_text(&change->arena, json_get(changes, "tags"));
    if (json_get(changes, "priority"))
        job.priority = patch->values.priority;
    if (json_get(changes, "priority") && patch->by_admin)
        job.admin_priority = patch->values.priority;
    if (json_get(changes, "time_limit"))
        job.time_limit = patch->values.time_limit;
    if (json_get(changes, "shared"))
        job.shared = patch->values.shared;
    if (json_get(changes, "keep"))
        job.keep = patch->values.keep;
    return db_patch_spec(change->db, job.id, json_text(&change->arena, changes), change->error) &&
           change_save(change, &job);
}

bool queue_patch(struct queue *queue, int64_t id, cJSON *changes, bool by_admin, struct error *error)
{
    struct arena arena = {0};
    struct patch patch = {id, changes, .by_admin = by_admin};
    bool ok =
        job_read_changes(&patch.values, &arena, changes, error) && queue_change(queue, apply_patch, &patch, error);
    arena_release(&arena);
    return ok;
}
