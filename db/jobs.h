/* Jobs as the database keeps them. */
#pragma once

#include "db/db.h"

enum job_state { JOB_QUEUED, JOB_RUNNING, JOB_PAUSED, JOB_DONE, JOB_FAILED, JOB_CANCELLED, JOB_STATES };

/* Sets of states have a bit for each. */
enum {
    ANY_STATE = (1U << JOB_STATES) - 1,
    ENDED_STATES = 1U << JOB_DONE | 1U << JOB_FAILED | 1U << JOB_CANCELLED,
};

extern const char *const job_state_names[JOB_STATES];

/* JOB_STATES if there is none of that name. */
enum job_state job_state_named(const char *name);

static inline bool job_has_ended(enum job_state state)
{
    return ENDED_STATES & 1U << state;
}

/* Times are milliseconds since 1970, or 0. */
struct job_record {
    int64_t id, owner_id;
    const char *type;
    const char *target; /* where it may run: "cpu", "gpu", "gpu:N" or "slurm" */
    bool may_spill;     /* over to Slurm, since its device is "auto" */
    bool is_short;
    double estimated_seconds;
    int64_t memory;
    int64_t expected_bytes; /* on disk, once it is done */
    bool is_unplanned;      /* it reads from a job that was not done, so those figures and its spec are not final */

    /* What its owner may change. */
    const char *name;
    const char *tags; /* JSON */
    int64_t priority;
    int64_t admin_priority; /* the last priority that an admin gave it */
    double time_limit;      /* 0 for none */
    bool shared, keep;

    /* What changes as it goes on. */
    enum job_state state;
    const char *requested; /* "cancel" or "pause" while a running job has yet to stop, or NULL */
    const char *device;    /* where it runs or ran, or NULL */
    double progress;
    double saved_progress; /* its checkpoint's */
    int64_t submitted, started, finished;
    double run_seconds;
    int64_t stored_bytes;           /* -1 if it has yet to be measured */
    const char *warnings, *summary; /* JSON; the summary may be NULL */
    const char *error;
    int64_t failed_for; /* the job for want of which it failed, or 0 */

    /* Its troubles since its last checkpoint. */
    int64_t blame;      /* for the deaths of workers */
    const char *lacked; /* "memory" or "disk" if its last attempt ran out of that, or NULL */
    int64_t setbacks;   /* how many attempts did */
    int64_t not_before; /* when to try again */

    /* Its submission to Slurm, for as long as that may have it. See queue/slurm/cluster.h. */
    int64_t launch;           /* when it was made, which is its number too; or 0 */
    int64_t slurm_id;         /* or 0 */
    int64_t turn;             /* how many workers it is known to have had */
    bool is_withdrawn;        /* it is no longer wanted */
    int64_t memory_doublings; /* how often Slurm's memory was too little; this outlasts a launch */

    /* From other tables. */
    const char *owner;
    int64_t awaits; /* the first job in its "after" that is not done, or 0 */
};

bool job_is_pausing(const struct job_record *job);
bool job_is_being_cancelled(const struct job_record *job);
bool job_is_out_of_time(const struct job_record *job);

/* What is NULL or 0 matches every job. */
struct job_filter {
    unsigned states;
    const char *type, *owner, *tag;
    const char *name; /* a part of it, in any letter case */
    int64_t owner_id;
    int64_t viewer_id;       /* tags are private, so `tag` matches only this user's jobs and shared ones */
    int64_t unkept_ended_by; /* only jobs without "keep" that had ended by this time */
    int64_t before;
    int64_t limit; /* required */
};

/* Sets job->id. Call it in a transaction. */
bool db_insert_job(struct db *db, struct job_record *job, const char *spec, struct error *error);
bool db_update_job(struct db *db, const struct job_record *job, struct error *error);

bool db_set_spec(struct db *db, int64_t id, const char *spec, struct error *error);

/* `changes` is a JSON object whose members replace the spec's. A null removes one. */
bool db_patch_spec(struct db *db, int64_t id, const char *changes, struct error *error);

/* The job is listed as deleted until its directory is known to be gone too. Call it in a transaction. */
bool db_delete_job(struct db *db, int64_t id, struct error *error);
bool db_list_deleted(struct db *db, struct arena *arena, struct ids *ids, struct error *error);
bool db_forget_deleted(struct db *db, int64_t id, struct error *error);

/* Those whose stored_bytes is -1. */
bool db_list_unmeasured(struct db *db, struct arena *arena, struct ids *ids, struct error *error);

/* Hands the unfinished jobs whose device is "auto" from the GPUs to the CPU, where they no longer count as short. */
bool db_move_auto_jobs_to_cpu(struct db *db, struct error *error);

/* Makes sure that no new job gets this id or a lower one. */
bool db_reserve_ids(struct db *db, int64_t highest, struct error *error);

/* A job that does not exist is ERROR_NOT_FOUND. */
bool db_get_job(struct db *db, struct arena *arena, int64_t id, struct job_record *job, struct error *error);
const char *db_get_spec(struct db *db, struct arena *arena, int64_t id, struct error *error);

/* Newest first. */
struct job_record *db_list_jobs(struct db *db, struct arena *arena, const struct job_filter *filter, size_t *count,
                                struct error *error);

/* Oldest first. The record lasts only as long as the call. */
bool db_each_job(struct db *db, void (*visit)(void *context, const struct job_record *job), void *context,
                 struct error *error);

/* "after": which jobs wait for which. */
bool db_add_need(struct db *db, int64_t job, int64_t needed, struct error *error);
bool db_drop_needs_for(struct db *db, int64_t needed, struct error *error);

enum dependents { ALL_DEPENDENTS, QUEUED_DEPENDENTS, DEPENDENTS_THAT_FAILED_FOR_IT };

bool db_jobs_that_need(struct db *db, struct arena *arena, int64_t needed, enum dependents which, struct ids *jobs,
                       struct error *error);

/* The oldest of the queued jobs that wait for another, or for their plan. */
bool db_list_held_back(struct db *db, struct arena *arena, int64_t most, struct ids *jobs, struct error *error);

/* The newest job that this one needs and that has failed, was cancelled or is deleted; or 0. */
bool db_find_lost_need(struct db *db, int64_t job, int64_t *needed, struct error *error);

/* Which jobs have yet to collect what they read of which. */
bool db_add_read(struct db *db, int64_t job, int64_t source, struct error *error);
bool db_drop_read(struct db *db, int64_t job, int64_t source, struct error *error);

/* For a job that is about to be deleted: forgets the readers that could not collect from it now. */
bool db_drop_vain_reads(struct db *db, int64_t source, struct error *error);

/* Those of a job's sources that are done and that its owner may read. Some may be deleted by now. */
bool db_list_collectable(struct db *db, struct arena *arena, int64_t job, struct ids *sources, struct error *error);

/* Any one source that a job has yet to collect from, or any one job that has yet to collect from a source; or 0. */
bool db_find_source(struct db *db, int64_t job, int64_t *source, struct error *error);
bool db_find_reader(struct db *db, int64_t source, int64_t *job, struct error *error);

/* The jobs that can collect something, or that are queued and wait for nothing but their plan. */
bool db_list_jobs_to_plan(struct db *db, struct arena *arena, struct ids *jobs, struct error *error);

/* An Idempotency-Key, with a hash of the body that it came with. */
struct idempotency {
    const char *key, *body_hash;
};

bool db_add_idempotency(struct db *db, const struct job_record *job, struct idempotency sent, struct error *error);

/* Sets `job` to 0 if the key is new to this owner. One that came with another body is ERROR_INVALID. */
bool db_find_idempotency(struct db *db, int64_t owner, struct idempotency sent, int64_t *job, struct error *error);
