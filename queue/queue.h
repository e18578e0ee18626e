/* A job's life, from submission to deletion. Any thread may call these. */
#pragma once

#include "base/json.h"
#include "db/jobs.h"

struct queue;

struct queue_settings {
    const char *data;
    const char *workers; /* the directory of their programs */
    bool use_gpus;
    int threads; /* of the CPU; 0 for every core */
};

/* Takes the data directory, picks up where the last daemon stopped, and starts the workers. Releasing the arena stops
 * them and puts their jobs back in the queue. */
struct queue *queue_open(struct arena *arena, const struct queue_settings *settings, struct error *error);

/* Ends every wait, now and from now on, and starts no more jobs. */
void queue_quiesce(struct queue *queue);

/* A new job directory to put uploads in. It goes with the arena unless queue_submit() takes it. */
const char *queue_stage(struct queue *queue, struct arena *arena, struct error *error);

struct submission {
    struct arena *arena;
    cJSON *spec;
    const char *owner;
    const char *staged; /* NULL if there are no files */

    /* from queue_plan() */
    cJSON *report; /* {"spec", "warnings", "estimate"} */
    struct job_record record;
};

/* Checks all that can be known before the job runs. */
bool queue_plan(struct queue *queue, struct submission *submission, struct error *error);

/* Queues a planned job and sets its record's id. It and its files are on disk by then. */
bool queue_submit(struct queue *queue, struct submission *submission, struct error *error);

/* A job as it is now: its record, and what is known only in memory. */
struct job_view {
    struct job_record record;
    int64_t queue_position; /* 0 unless it is queued */
    const char *waiting_for;
    double eta_seconds; /* NaN if unknown */
    const char *spec;
};

bool queue_get(struct queue *queue, struct arena *arena, int64_t id, bool with_spec, struct job_view *job,
               struct error *error);
struct job_view *queue_list(struct queue *queue, struct arena *arena, const struct job_filter *filter, size_t *count,
                            struct error *error);

/* Returns when the job has ended or is gone, the time is up, or the other end of the socket `client` hangs up. */
void queue_wait(struct queue *queue, int64_t id, double seconds, int client);

bool queue_cancel(struct queue *queue, int64_t id, struct error *error);
bool queue_delete(struct queue *queue, int64_t id, struct error *error);

/* Adds "queue" and "devices". */
bool queue_status(struct queue *queue, cJSON *status, struct error *error);

const char *queue_job_directory(const struct queue *queue, struct arena *arena, int64_t id);
