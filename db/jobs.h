/* Jobs as the database keeps them. */
#pragma once

#include "db/db.h"

enum job_state { JOB_QUEUED, JOB_RUNNING, JOB_PAUSED, JOB_DONE, JOB_FAILED, JOB_CANCELLED, JOB_STATES };

extern const char *const job_state_names[JOB_STATES];

/* JOB_STATES if there is none of that name. */
enum job_state job_state_named(const char *name);

static inline bool job_has_ended(enum job_state state)
{
    return state >= JOB_DONE;
}

struct job_record {
    int64_t id;
    const char *type, *name, *owner;
    const char *tags; /* JSON */
    int64_t priority;
    const char *target; /* where it may run: "cpu", "gpu" or "gpu:N" */
    bool is_short;
    double estimated_seconds;
    int64_t memory;

    /* What follows changes as the job goes on. */
    enum job_state state;
    const char *requested; /* "cancel" while a running job has yet to stop, or NULL */
    const char *device;    /* where it runs or ran, or NULL */
    int64_t deaths;        /* of workers while it ran */
    double progress;
    int64_t submitted, started, finished; /* milliseconds since 1970, or 0 */
    double run_seconds;
    const char *warnings, *summary; /* JSON; the summary may be NULL */
    const char *error;
};

/* What is NULL or 0 matches every job. */
struct job_filter {
    unsigned states; /* a bit for each */
    const char *type, *owner, *tag;
    const char *name; /* a part of it, in any letter case */
    int64_t before;
    int64_t limit; /* required */
};

/* Sets job->id. Call it in a transaction. */
bool db_insert_job(struct db *db, struct job_record *job, const char *spec, struct error *error);
bool db_update_job(struct db *db, const struct job_record *job, struct error *error);
bool db_delete_job(struct db *db, int64_t id, struct error *error);

/* Hands the queued jobs whose device is "auto" from the GPUs to the CPU, where they no longer count as short. */
bool db_move_auto_jobs_to_cpu(struct db *db, struct error *error);

/* Makes sure that no new job gets this id or a lower one. */
bool db_reserve_ids(struct db *db, int64_t highest, struct error *error);

/* A job that does not exist is ERROR_NOT_FOUND. */
bool db_get_job(struct db *db, struct arena *arena, int64_t id, struct job_record *job, struct error *error);
const char *db_get_spec(struct db *db, struct arena *arena, int64_t id, struct error *error);

/* Newest first. `jobs` has room for filter->limit. */
bool db_list_jobs(struct db *db, struct arena *arena, const struct job_filter *filter, struct job_record *jobs,
                  size_t *count, struct error *error);
bool db_count_jobs(struct db *db, int64_t counts[JOB_STATES], struct error *error);

/* The first queued job with the target and shortness of `like`, and at most its memory. Its id is 0 if there is none.
 */
bool db_first_in_line(struct db *db, struct arena *arena, const struct job_record *like, struct job_record *job,
                      struct error *error);

/* From 1, among the queued jobs with the same target. */
bool db_place_in_line(struct db *db, const struct job_record *job, int64_t *place, struct error *error);
