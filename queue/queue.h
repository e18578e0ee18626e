/* A job's life, from submission to deletion. Any thread may call these. Who may do what is the caller's business,
 * apart from which jobs a job may read from. */
#pragma once

#include "base/json.h"
#include "db/jobs.h"
#include "queue/people.h"

struct slurm_settings {
    const char *partition;         /* NULL if there is no cluster */
    const char *account, *options; /* or NULL */
    const char *gpu;               /* a type of card or "any"; NULL to run on the CPU */
    const char *workers;           /* as the nodes see it */
    int64_t cpus, most_jobs;
    double longest_seconds, poll_seconds, grace_seconds;
    double spill_seconds; /* 0 for never */
};

/* Among the numbers, 0 stands for no limit, or never. */
struct queue_settings {
    const char *data;
    const char *job_data; /* where the jobs' directories are; NULL for `data` */
    const char *workers;  /* the directory of their programs */
    bool use_gpus;
    int64_t threads;                        /* of the CPU; 0 for every core */
    int64_t most_queued, most_stored_bytes; /* for each user */
    double clean_up_seconds;
    double checkpoint_seconds, turn_seconds, half_life_seconds, hang_seconds;
    struct slurm_settings slurm;
};

/* Takes the data directory, and picks up where the last daemon stopped. */
struct queue *queue_open(struct arena *arena, const struct queue_settings *settings, struct error *error);

/* Starts the workers, and returns once each is ready or down. Releasing the arena saves their jobs and stops them. */
bool queue_start(struct queue *queue, struct arena *arena, struct error *error);

/* Ends every wait, now and from now on, and has the running jobs saved and put back in line. */
void queue_quiesce(struct queue *queue);

const char *queue_job_directory(const struct queue *queue, struct arena *arena, int64_t id);

/* Submitting */

/* A new job directory to put uploads in. It goes with the arena unless queue_submit() takes it. */
const char *queue_stage(struct queue *queue, struct arena *arena, struct error *error);

/* Fails with ERROR_NO_SPACE, and a sentence about `what` that ends with `advice`, unless the disk has that room. */
bool queue_check_room(struct queue *queue, double bytes, const char *what, const char *advice, struct error *error);

struct submission {
    struct arena *arena;
    cJSON *spec;
    const struct user *owner;
    const char *staged;             /* NULL if there are no files. queue_plan() may set it. */
    struct idempotency idempotency; /* its key is NULL if none was sent */

    /* from queue_plan() */
    cJSON *report; /* {"spec", "warnings", "estimate"} */
    struct job_record record;
    struct ids after;       /* with the jobs that it reads from */
    struct ids uncollected; /* those of them whose results it needs, and that are not done */

    bool is_repeat; /* of the job record.id, by its idempotency key. Nothing new is queued. */
};

/* Checks all that can be known before the job runs. A repeat is not planned. */
bool queue_plan(struct queue *queue, struct submission *submission, struct error *error);

/* Queues a planned job and sets its record's id. It and its files are on disk by then. */
bool queue_submit(struct queue *queue, struct submission *submission, struct error *error);

/* Looking */

/* Whether a user may see more of a job than the queue shows. */
bool queue_may_read(const struct user *user, const struct job_record *job);

/* A job as it is now: its record, and what is known only in memory. */
struct job_view {
    struct job_record record;
    int64_t queue_position; /* 0 unless it is in line */
    const char *waiting_for;
    double eta_seconds; /* NaN if unknown */
    const char *spec;
};

bool queue_get(struct queue *queue, struct arena *arena, int64_t id, bool with_spec, struct job_view *job,
               struct error *error);
struct job_view *queue_list(struct queue *queue, struct arena *arena, const struct job_filter *filter, size_t *count,
                            struct error *error);

/* The running jobs, and then the queued ones by their queue_position. */
struct job_view *queue_list_in_order(struct queue *queue, struct arena *arena, size_t most, size_t *count,
                                     struct error *error);

/* Adds "draining", "disk_free_bytes", "waiting_requests", "queue" and "devices". */
void queue_status(struct queue *queue, cJSON *status);

struct account_view {
    struct usage usage;
    int64_t jobs[JOB_STATES];
    int64_t stored_bytes;
    int64_t promised_bytes; /* that unfinished jobs have yet to write */
};

struct account_view queue_account(struct queue *queue, int64_t user);
const struct queue_settings *queue_settings_of(const struct queue *queue);

/* Steering */

enum job_command { COMMAND_CANCEL, COMMAND_PAUSE, COMMAND_RESUME };

bool queue_command(struct queue *queue, int64_t id, enum job_command command, struct error *error);

/* `changes` is an object of the keys that job_read_changes() takes. */
bool queue_patch(struct queue *queue, int64_t id, cJSON *changes, bool by_admin, struct error *error);

bool queue_delete(struct queue *queue, int64_t id, struct error *error);

/* These pass over the jobs whose state does not allow it, and ignore the filter's limit if that is 0. */
bool queue_cancel_all(struct queue *queue, struct job_filter filter, int64_t *count, struct error *error);
bool queue_delete_all(struct queue *queue, struct job_filter filter, int64_t *count, struct error *error);

/* A drained box saves what runs and starts nothing, also after a restart. */
bool queue_drain(struct queue *queue, bool draining, struct error *error);
