/* A job's states, the moves between them, and what a move means for the jobs that wait for it. */
#include "queue/internal.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>

static const bool allowed[JOB_STATES][JOB_STATES] = {
    [JOB_QUEUED] =
        {[JOB_QUEUED] = true, [JOB_RUNNING] = true, [JOB_PAUSED] = true, [JOB_FAILED] = true, [JOB_CANCELLED] = true},
    [JOB_RUNNING] =
        {[JOB_QUEUED] = true, [JOB_PAUSED] = true, [JOB_DONE] = true, [JOB_FAILED] = true, [JOB_CANCELLED] = true},
    [JOB_PAUSED] = {[JOB_QUEUED] = true, [JOB_CANCELLED] = true},
    [JOB_FAILED] = {[JOB_QUEUED] = true},
    [JOB_CANCELLED] = {[JOB_QUEUED] = true},
};

static bool move_one(struct change *change, struct job_record *job, enum job_state to)
{
    if (!allowed[job->state][to])
        return fail(change->error, ERROR_CONFLICT, "Job %" PRId64 " is %s, so it cannot be %s.", job->id,
                    job_state_names[job->state], to == JOB_QUEUED ? "resumed" : job_state_names[to]);
    job->state = to;
    job->requested = NULL;
    job->finished = job_has_ended(to) ? clock_now() : 0;
    if (to == JOB_RUNNING && !job->started)
        job->started = clock_now();
    if (to == JOB_QUEUED || to == JOB_PAUSED) {
        job->device = job->error = NULL;
        job->failed_for = 0;
        job->progress = job->saved_progress;
    }
    if (job->launch && to != JOB_QUEUED && to != JOB_RUNNING)
        job->is_withdrawn = true;
    if (to == JOB_DONE)
        job->progress = 1;
    return change_save(change, job);
}

/* `lost` is the id of a job that has failed, was cancelled or is deleted. */
static bool set_failed_for(struct change *change, struct job_record *job, int64_t lost)
{
    struct job_record needed;
    bool exists = change_get(change, lost, &needed);
    const char *fate = "is deleted. Submit this one again without it.";
    if (exists)
        fate = needed.state == JOB_FAILED ? "failed. Resume that job to take up both."
                                          : "was cancelled. Resume that job to take up both.";
    job->failed_for = lost;
    job->error = arena_printf(&change->arena, "It was to run after job %" PRId64 ", which %s", lost, fate);
    return exists || change->error->kind == ERROR_NOT_FOUND;
}

/* Sets `moved` if the dependent's state changes, so that its own dependents have to follow. */
static bool follow(struct change *change, const struct job_record *needed, struct job_record *dependent, bool *moved)
{
    if (needed->state == JOB_DONE)
        return change_save(change, dependent);
    int64_t lost = needed->id;
    if (!job_has_ended(needed->state) && !db_find_lost_need(change->db, dependent->id, &lost, change->error))
        return false;
    if (lost && !set_failed_for(change, dependent, lost))
        return false;
    /* One that lacks yet another job stays failed, but its error must name that one now. */
    enum job_state to = lost ? JOB_FAILED : JOB_QUEUED;
    *moved = dependent->state != to;
    return *moved ? move_one(change, dependent, to) : change_save(change, dependent);
}

/* A paused job is left as its owner put it. It cannot be resumed while a job that it needs is lost. */
static enum dependents dependents_to_tell(enum job_state state)
{
    if (state == JOB_DONE)
        return ALL_DEPENDENTS;
    return job_has_ended(state) ? QUEUED_DEPENDENTS : DEPENDENTS_THAT_FAILED_FOR_IT;
}

static bool tell_dependents(struct change *change, int64_t id, struct buffer *moved_ids)
{
    struct job_record needed;
    struct ids dependents;
    if (!change_get(change, id, &needed) ||
        !db_jobs_that_need(change->db, &change->arena, id, dependents_to_tell(needed.state), &dependents,
                           change->error))
        return false;
    if (needed.state == JOB_DONE && dependents.count > 0 && !db_drop_needs_for(change->db, id, change->error))
        return false;
    for (size_t i = 0; i < dependents.count; i++) {
        struct job_record dependent;
        bool moved = false;
        if (!change_get(change, dependents.at[i], &dependent) || !follow(change, &needed, &dependent, &moved))
            return false;
        if (moved)
            buffer_add(moved_ids, &dependent.id, sizeof dependent.id);
    }
    return true;
}

bool change_move(struct change *change, struct job_record *job, enum job_state to)
{
    bool matters_to_others = job_has_ended(job->state) != job_has_ended(to);
    if (!move_one(change, job, to))
        return false;
    /* A list and not recursion, since a chain of jobs may be thousands long. */
    struct buffer *moved_ids = buffer_new(&change->arena, BUFFER_NO_CEILING);
    if (matters_to_others)
        buffer_add(moved_ids, &job->id, sizeof job->id);
    for (size_t i = 0; i < moved_ids->length / sizeof job->id; i++)
        if (!tell_dependents(change, ((const int64_t *)moved_ids->data)[i], moved_ids))
            return false;
    return true;
}

bool change_put_back(struct change *change, struct job_record *job)
{
    if (job->requested)
        return change_move(change, job, job_is_pausing(job) ? JOB_PAUSED : JOB_CANCELLED);
    if (!job_is_out_of_time(job))
        return change_move(change, job, JOB_QUEUED);
    job->error = arena_printf(&change->arena,
                              "The job reached its time_limit of %g s, at %.3g%%. To go on from there, raise the limit "
                              "with PATCH, and resume it.",
                              job->time_limit, 100 * job->saved_progress);
    return change_move(change, job, JOB_FAILED);
}

bool change_set_back(struct change *change, struct job_record *job, const char *lacked)
{
    double seconds = fmin(exp2((double)job->setbacks++), LONGEST_SETBACK_SECONDS);
    job->lacked = lacked;
    job->not_before = clock_now() + (int64_t)(1000 * seconds);
    return change_put_back(change, job);
}
