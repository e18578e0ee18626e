#include "sim/run.h"

#include "base/clock.h"
#include "sim/sweep/sweep.h"

/* Short enough that a cancel feels instant, and long enough that stopping costs nothing. */
#define CHUNK_SECONDS 0.05

/* Estimates can be far too hopeful, so chunks start small and grow. */
#define FIRST_CHUNK_WORK 0.002
#define FASTEST_GROWTH 4

/* How far behind the results that can be read may be. A tiny job ends sooner, and is spared the cost. */
#define PUBLISH_SECONDS 0.25

/* A state that is slow to write is saved less often than asked, so that saving takes at most a tenth of the time. */
#define WORK_PER_SAVE 9

/* When the loop next sees to its chores. */
struct agenda {
    double publish, save;
    bool has_unsaved_work;
};

struct run run_new(struct job *job, struct device *device, const void *ops, const char *platform)
{
    return (struct run){job, job->arena, device->error, device, ops, platform, .summary = json_new_object(job->arena)};
}

const struct job_type *run_type(const struct run *run)
{
    return run->job->swept.count > 0 ? &sweep_type : run->job->type;
}

int64_t run_units(double work, double unit_work, int64_t left)
{
    return (int64_t)fmin(fmax(work / unit_work, 1), (double)left);
}

double run_progress(const struct run *run)
{
    return run->work_total > 0 ? fmin(run->work_done / run->work_total, 1) : 0;
}

bool run_advance(struct run *run, double work)
{
    return run_type(run)->advance(run, work) && !run->points->failed && results_ok(run->results) &&
           run->device->ops->wait(run->device);
}

bool run_finish(struct run *run)
{
    if (!run_type(run)->finish(run) || run->points->failed)
        return false;
    cJSON *outcome = json_new_object(run->arena);
    json_set_string(outcome, "platform", run->platform);
    json_set_copy(outcome, "summary", run->summary);
    json_set_copy(outcome, "warnings", run->job->warnings);
    return results_commit(run->results, outcome);
}

/* Sets `work` to what the next chunk should be. */
static bool take_chunk(struct run *run, double *work)
{
    double began = clock_seconds();
    double done_before = run->work_done;
    if (!run_advance(run, *work))
        return false;
    double rate = (run->work_done - done_before) / (clock_seconds() - began);
    if (rate > 0)
        *work = fmin(rate * CHUNK_SECONDS, FASTEST_GROWTH * *work);
    return true;
}

static void save(struct run *run, struct run_watcher watcher, struct agenda *agenda)
{
    struct error error;
    double began = clock_seconds();
    bool saved = run_save(run, &error);
    double now = clock_seconds();
    agenda->save = now + fmax(watcher.checkpoint_seconds, WORK_PER_SAVE * (now - began));
    agenda->has_unsaved_work = !saved;
    watcher.saved(watcher.context, run_progress(run), saved ? NULL : &error);
}

/* False if the run should stop. */
static bool do_chores(struct run *run, struct run_watcher watcher, struct agenda *agenda)
{
    if (clock_seconds() >= agenda->publish) {
        results_publish(run->results);
        agenda->publish = clock_seconds() + PUBLISH_SECONDS;
    }
    bool goes_on = watcher.goes_on(watcher.context, run_progress(run));
    if (!agenda->has_unsaved_work || (goes_on && clock_seconds() < agenda->save))
        return goes_on;
    save(run, watcher, agenda);
    /* A wish to stop that came during a failed save gets a try of its own, after the next chunk. */
    return (goes_on && agenda->has_unsaved_work) || watcher.goes_on(watcher.context, run_progress(run));
}

static bool set_up_goes_on(void *context)
{
    const struct run_watcher *watcher = context;
    return watcher->goes_on(watcher->context, NAN);
}

static bool start_watched(struct run *run, struct run_watcher *watcher)
{
    run->device->goes_on = set_up_goes_on;
    run->device->context = watcher;
    bool started = run_start(run);
    run->device->goes_on = NULL;
    run->device->context = NULL;
    return started;
}

static enum run_outcome stop(struct run *run, const struct agenda *agenda)
{
    if (agenda->has_unsaved_work)
        job_warn(run->job, "The job could not be saved as it stopped, so its work since the last checkpoint is lost. "
                           "Its log says why.");
    return RUN_STOPPED;
}

static enum run_outcome run_chunks(struct run *run, struct run_watcher watcher)
{
    if (!start_watched(run, &watcher))
        return run->error->kind == ERROR_CLOSING ? RUN_STOPPED : RUN_FAILED;
    struct agenda agenda = {clock_seconds() + PUBLISH_SECONDS, clock_seconds() + watcher.checkpoint_seconds};
    for (double work = FIRST_CHUNK_WORK; !run->finished; agenda.has_unsaved_work = true) {
        if (!do_chores(run, watcher, &agenda))
            return stop(run, &agenda);
        if (!results_ok(run->results) || !take_chunk(run, &work)) {
            /* What led up to a failure is the best clue to its cause. */
            results_publish(run->results);
            return RUN_FAILED;
        }
    }
    return run_finish(run) ? RUN_DONE : RUN_FAILED;
}

enum run_outcome run_job(struct run *run, struct run_watcher watcher)
{
    enum run_outcome outcome = run_chunks(run, watcher);
    if (outcome != RUN_DONE && run_type(run) == &sweep_type)
        sweep_warn_so_far(run);
    return outcome;
}
