/* What a worker's reports, and the end of its Slurm job, mean for the job. */
#include "queue/slurm/cluster.h"

#include "worker/channel.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_MEMORY_DOUBLINGS = 3 };

static void remark(struct sighting *seen, const char *sentence)
{
    snprintf(seen->remark, sizeof seen->remark, "%s", sentence);
}

static bool get_job(struct change *change, struct sighting *seen, struct job_record *job)
{
    seen->charge = 0;
    return change_get(change, seen->launch.job, job);
}

static bool fail_job(struct change *change, struct job_record *job, const char *why)
{
    job->error = why;
    return change_move(change, job, JOB_FAILED);
}

/* The worker keeps the time, so it is charged in full even for the hours in which no daemon ran. */
static bool take_figures(struct change *change, struct sighting *seen, struct job_record *job)
{
    double saved_progress = json_get_number(seen->report, "saved_progress", job->saved_progress);
    if (saved_progress > job->saved_progress)
        job->blame = job->setbacks = 0;
    job->saved_progress = saved_progress;
    job->progress = seen->launch.progress;
    job->stored_bytes = seen->stored_bytes;
    seen->charge = GREATER(seen->launch.run_seconds - job->run_seconds, 0);
    job->run_seconds += seen->charge;

    pthread_mutex_lock(&change->queue->lock);
    accounts_charge(change->queue);
    struct usage usage = account_usage(account_of(change->queue, job->owner_id));
    pthread_mutex_unlock(&change->queue->lock);
    usage.recent[KIND_SLURM] += seen->charge;
    usage.total[KIND_SLURM] += seen->charge;
    return db_set_usage(change->db, job->owner_id, &usage, change->error);
}

/* A job is tried again for as long as it gets anywhere, since a checkpoint clears its blame. */
static bool try_again(struct change *change, struct job_record *job, int blame, const char *what_happened)
{
    job->blame += blame;
    if (job->blame < BLAME_OF_A_CULPRIT || job->requested)
        return change_put_back(change, job);
    return fail_job(
        change, job,
        arena_printf(&change->arena, "The job keeps ending on the cluster without getting further. %s", what_happened));
}

static bool try_again_here_or_there(struct change *change, struct job_record *job, int blame, const char *what_happened)
{
    if (kind_of(job) == KIND_SLURM)
        return try_again(change, job, blame, what_happened);
    /* It spilled over and never began, so it can still run here. */
    job->may_spill = false;
    return change_save(change, job);
}

static bool try_with_more_memory(struct change *change, struct job_record *job, const char *what_happened)
{
    if (job->memory_doublings >= MOST_MEMORY_DOUBLINGS && !job->requested)
        return fail_job(change, job,
                        arena_printf(&change->arena,
                                     "%s It had %d times the memory of its estimate, so make it smaller.",
                                     what_happened, 1 << MOST_MEMORY_DOUBLINGS));
    job->memory_doublings = LESSER(job->memory_doublings + 1, MOST_MEMORY_DOUBLINGS);
    return change_put_back(change, job);
}

static bool take_stop(struct change *change, struct sighting *seen, struct job_record *job, const cJSON *ending)
{
    if (cJSON_IsTrue(json_get(ending, "signalled")) && !job->is_withdrawn) {
        remark(seen, "Slurm told it to stop.");
        return try_again(change, job, BLAME_FOR_A_KILL, "Slurm stops it before it has set itself up.");
    }
    remark(seen, job_is_out_of_time(job) && !job->requested ? "Its time limit was reached." : "That was asked for.");
    job->is_withdrawn = true;
    return change_put_back(change, job);
}

static bool take_ending(struct change *change, struct sighting *seen, struct job_record *job, const cJSON *ending)
{
    if (cJSON_IsArray(json_get(ending, "warnings")))
        job->warnings = json_text(&change->arena, json_get(ending, "warnings"));
    if (message_is(ending, "stopped"))
        return take_stop(change, seen, job, ending);
    job->is_withdrawn = true;
    if (message_is(ending, "done")) {
        job->summary = json_text(&change->arena, json_get(ending, "summary"));
        return change_move(change, job, JOB_DONE);
    }
    double kind = json_get_number(ending, "kind", ERROR_SYSTEM);
    const char *error = json_get_string(ending, "error", "");
    if (kind == ERROR_NO_SPACE)
        return change_set_back(change, job, "disk");
    return kind == ERROR_NO_MEMORY ? try_with_more_memory(change, job, error) : fail_job(change, job, error);
}

/* A job that spilled over stays on the cluster once it has begun there, and so keeps its bits. */
static bool take_turn(struct change *change, const struct sighting *seen, struct job_record *job)
{
    job->turn = seen->launch.turn;
    job->slurm_id = seen->launch.slurm_id;
    if (job->state != JOB_QUEUED)
        return true;
    job->target = job->device = SLURM_DEVICE;
    return change_move(change, job, JOB_RUNNING);
}

bool verdict_on_report(struct change *change, void *context)
{
    struct sighting *seen = context;
    struct job_record job;
    if (!get_job(change, seen, &job) || (seen->launch.turn > job.turn && !take_turn(change, seen, &job)))
        return false;
    /* It was paused or cancelled just as Slurm started it, and its worker has been told so. */
    if (job.state != JOB_RUNNING)
        return change_save(change, &job);
    const cJSON *ending = json_get(seen->report, "ending");
    return take_figures(change, seen, &job) &&
           (ending ? take_ending(change, seen, &job, ending) : change_save(change, &job));
}

bool verdict_on_lost_results(struct change *change, void *context)
{
    struct sighting *seen = context;
    struct job_record job;
    return get_job(change, seen, &job) && take_figures(change, seen, &job) &&
           fail_job(change, &job,
                    "The job ran to its end on the cluster, but its results have not appeared on this box. Look at "
                    "the shared file system, and then resume it.");
}

bool verdict_withdraw(struct change *change, void *context)
{
    struct job_record job;
    if (!get_job(change, context, &job))
        return false;
    job.is_withdrawn = true;
    return change_save(change, &job);
}

bool verdict_on_requeue(struct change *change, void *context)
{
    struct sighting *seen = context;
    struct job_record job;
    remark(seen, "Its worker was lost, and Slurm has queued it again.");
    return get_job(change, seen, &job) && take_figures(change, seen, &job) &&
           try_again(change, &job, BLAME_FOR_A_KILL, seen->remark);
}

/* A job that is running may yet be saved, and is blamed only once its launch is over. */
bool verdict_on_hang(struct change *change, void *context)
{
    struct sighting *seen = context;
    struct job_record job;
    if (!get_job(change, seen, &job))
        return false;
    const char *what_happened =
        arena_printf(&change->arena, "Its worker does not answer, so it is taken back from Slurm.%s%s",
                     *seen->output ? " It printed: " : "", seen->output);
    remark(seen, what_happened);
    job.is_withdrawn = true;
    return job.state == JOB_QUEUED ? try_again_here_or_there(change, &job, BLAME_FOR_A_CRASH, what_happened)
                                   : change_save(change, &job);
}

static const char *describe_end(struct arena *arena, const struct sighting *seen)
{
    const struct launch *launch = &seen->launch;
    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    if (*launch->state)
        buffer_printf(text, "Slurm job %" PRId64 " ended as %s.", launch->slurm_id, launch->state);
    else
        buffer_add_text(text, "Slurm no longer knows of it.");
    if (*seen->output)
        buffer_printf(text, " It printed: %s", seen->output);
    else if (!launch->turn && launch_is(launch, "FAILED"))
        buffer_add_text(text, " It left no trace, so the node may not see the daemon's job-data, or not as its user.");
    return text->data;
}

/* For a launch that is over with no word from a worker to say why. */
static bool take_death(struct change *change, struct sighting *seen, struct job_record *job, bool was_withdrawn)
{
    const struct launch *launch = &seen->launch;
    const char *what_happened = describe_end(&change->arena, seen);
    remark(seen, what_happened);
    if (job->state == JOB_RUNNING && !take_figures(change, seen, job))
        return false;
    if (launch_is(launch, "OUT_OF_MEMORY"))
        return try_with_more_memory(change, job, what_happened);
    bool is_crash = was_withdrawn || launch_is(launch, "FAILED") || launch_is(launch, "COMPLETED");
    return try_again_here_or_there(change, job, is_crash ? BLAME_FOR_A_CRASH : BLAME_FOR_A_KILL, what_happened);
}

bool verdict_on_end(struct change *change, void *context)
{
    struct sighting *seen = context;
    const struct launch *launch = &seen->launch;
    struct job_record job;
    if (!get_job(change, seen, &job))
        return false;
    bool was_withdrawn = job.is_withdrawn;
    job.launch = job.slurm_id = job.turn = 0;
    job.is_withdrawn = false;
    if (was_withdrawn)
        return job.state == JOB_RUNNING ? take_death(change, seen, &job, true) : change_save(change, &job);
    if (launch_is(launch, "CANCELLED")) {
        job.error = arena_printf(&change->arena,
                                 "Slurm job %" PRId64 " was cancelled on the cluster, and not through simqd. Resume "
                                 "this job to go on.",
                                 launch->slurm_id);
        remark(seen, job.error);
        return (job.state != JOB_RUNNING || take_figures(change, seen, &job)) &&
               change_move(change, &job, JOB_CANCELLED);
    }
    /* It was saved in time, or sbatch never got through. */
    if (launch->has_ending || (!launch->slurm_id && !launch->turn))
        return change_save(change, &job);
    return take_death(change, seen, &job, false);
}
