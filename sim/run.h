/* Running a planned job on a device: the loop that all types share. */
#pragma once

#include "sim/checkpoint.h"
#include "sim/job.h"
#include "sim/results.h"

/* One point of a batch. */
struct point {
    struct job *job;
    struct results *results;
    cJSON *summary;
    struct error *error;
    bool failed; /* The type sets this, with the cause in `error`, and then stores no more for it. */
};

struct run {
    struct job *job;
    struct arena *arena;
    struct error *error;
    struct device *device;
    const void *ops;      /* the type's operations on that device */
    const char *platform; /* all but the job that its bits depend on */
    struct results *results;
    cJSON *summary;

    /* A type with `batching` goes by these, and stores only the coordinates, once, in `results` above. It returns
     * false if the device fails, or if every point has failed. A job with no sweep is a batch of one. */
    struct point *points;
    int64_t point_count;

    void *state; /* the type's own */

    /* Work is counted in estimated seconds, so that unlike parts of a job add up. The loop learns the true rate. */
    double work_done, work_total;
    bool finished;
};

/* Whoever the job is run for. Both are called between chunks of work. */
struct run_watcher {
    /* False has the run saved. If it is still false after that, the run stops. During set-up the progress
     * is NaN, and there is nothing to save. */
    bool (*goes_on)(void *context, double progress);
    /* After each try at a checkpoint. `failure` is NULL if it is on the disk. */
    void (*saved)(void *context, double progress, const struct error *failure);
    void *context;
    double checkpoint_seconds;
};

enum run_outcome { RUN_DONE, RUN_STOPPED, RUN_FAILED };

struct run run_new(struct job *job, struct device *device, const void *ops, const char *platform);

/* Runs the job in its directory, from its checkpoint if it has one. When it is done, its results are on disk; a
 * failure is in the device's error. The checkpoint stays, for whoever records the outcome to remove. */
enum run_outcome run_job(struct run *run, struct run_watcher watcher);

/* The parts of run_job(), for a caller that chooses the chunks itself. */
bool run_start(struct run *run);
bool run_advance(struct run *run, double work);
bool run_save(struct run *run, struct error *error);
bool run_finish(struct run *run);

/* The job's type, or what stands in for it in a sweep. */
const struct job_type *run_type(const struct run *run);

double run_progress(const struct run *run);

/* How many units of `unit_work` make up `work`: at least one, and at most `left`. */
int64_t run_units(double work, double unit_work, int64_t left);
