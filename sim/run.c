#include "sim/run.h"

#include "base/clock.h"

/* Short enough that a cancel feels instant, and long enough that stopping costs nothing. */
#define CHUNK_SECONDS 0.05

/* Estimates can be far too hopeful, so chunks start small and grow. */
#define FIRST_CHUNK_WORK 0.002
#define FASTEST_GROWTH 4

int64_t run_units(double work, double unit_work, int64_t left)
{
    return (int64_t)fmin(fmax(work / unit_work, 1), (double)left);
}

bool run_start(struct run *run, struct job *job, struct device *device, const void *ops)
{
    *run = (struct run){.job = job, .arena = job->arena, .error = device->error, .device = device, .ops = ops};
    run->summary = json_new_object(run->arena);
    run->results = results_open(run->arena, job->directory, run->error);
    return run->results && job->type->start(run) && results_ok(run->results);
}

bool run_finish(struct run *run)
{
    return run->job->type->finish(run) && results_commit(run->results, run->summary, run->job->warnings);
}

enum run_outcome run_job(struct run *run, struct job *job, struct device *device, const void *ops,
                         struct run_watcher watcher)
{
    if (!run_start(run, job, device, ops))
        return RUN_FAILED;
    for (double work = FIRST_CHUNK_WORK; !run->finished;) {
        if (!watcher.goes_on(watcher.context, run->work_total > 0 ? fmin(run->work_done / run->work_total, 1) : 0))
            return RUN_STOPPED;
        double began = clock_seconds();
        double done_before = run->work_done;
        if (!job->type->advance(run, work) || !results_ok(run->results) || !device->ops->wait(device))
            return RUN_FAILED;
        double rate = (run->work_done - done_before) / (clock_seconds() - began);
        if (rate > 0)
            work = fmin(rate * CHUNK_SECONDS, FASTEST_GROWTH * work);
    }
    return run_finish(run) ? RUN_DONE : RUN_FAILED;
}
