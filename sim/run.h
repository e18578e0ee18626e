/* Running a planned job on a device: the loop that all types share. */
#pragma once

#include "sim/job.h"
#include "sim/results.h"

struct run {
    struct job *job;
    struct arena *arena;
    struct error *error;
    struct device *device;
    const void *ops; /* the type's operations on that device */
    struct results *results;
    cJSON *summary;
    void *state; /* the type's own */

    /* Work is counted in estimated seconds, so that unlike parts of a job add up. The loop learns the true rate. */
    double work_done, work_total;
    bool finished;
};

/* Called between chunks of work. False stops the run. */
struct run_watcher {
    bool (*goes_on)(void *context, double progress);
    void *context;
};

enum run_outcome { RUN_DONE, RUN_STOPPED, RUN_FAILED };

/* Runs the job in its directory. When it is done, its results are on disk; a failure is in the device's error. */
enum run_outcome run_job(struct run *run, struct job *job, struct device *device, const void *ops,
                         struct run_watcher watcher);

/* The parts of run_job(), for a caller that chooses the chunks itself. Between them comes job->type->advance(). */
bool run_start(struct run *run, struct job *job, struct device *device, const void *ops);
bool run_finish(struct run *run);

/* How many units of `unit_work` make up `work`: at least one, and at most `left`. */
int64_t run_units(double work, double unit_work, int64_t left);
