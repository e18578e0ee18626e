/* One look at a launch: which verdict, if any, its worker's report and Slurm's last word call for.
 *
 * What a node writes may take a while to show here, and a node that Slurm has lost may still be working. So silence
 * means nothing until it has lasted for the grace, and Slurm has answered since. */
#include "base/trees.h"
#include "queue/slurm/cluster.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "queue/slurm/program.h"
#include "sim/directory.h"
#include "sim/manifest.h"
#include "worker/channel.h"
#include "worker/launch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* Between checkpoints, the time that a job has run is committed and charged this often. */
#define CHARGE_SECONDS 30.0

struct visit {
    struct queue *queue;
    struct arena *arena;
    struct job_record job;
    struct sighting seen;
    struct error *error;
};

static bool read_job(struct visit *visit, int64_t id)
{
    struct db *db = db_borrow(visit->queue->readers);
    bool ok = db_get_job(db, visit->arena, id, &visit->job, visit->error);
    db_give_back(visit->queue->readers, db);
    return ok;
}

static void take_report(struct queue *queue, struct launch *launch, int64_t turn, const cJSON *report)
{
    int64_t pulses = (int64_t)json_get_number(report, "pulses", 0);
    if (turn < launch->turn || (turn == launch->turn && pulses <= launch->pulses))
        return;
    launch->stirred = clock_seconds();
    launch->turn = turn;
    launch->pulses = pulses;
    launch->progress = json_get_number(report, "progress", launch->progress);
    launch->run_seconds = json_get_number(report, "run_seconds", launch->run_seconds);
    launch->eta_seconds = json_get_number(report, "eta_seconds", NAN);
    launch->is_unsaved = cJSON_IsTrue(json_get(report, "unsaved"));
    launch->has_ending = json_get(report, "ending") != NULL;
    struct job_record job = {.id = launch->job, .progress = launch->progress, .run_seconds = launch->run_seconds};
    if (launch->job_state == JOB_RUNNING)
        queue_announce(queue, &(struct job_event){EVENT_PROGRESS, {job, .eta_seconds = launch->eta_seconds}});
}

/* What Slurm said is taken from before the report was read, so a job that it shows as over has written its last. False
 * if there is nothing to see. */
static bool look(struct visit *visit)
{
    struct queue *queue = visit->queue;
    struct sighting *seen = &visit->seen;
    int64_t turn = 0;
    const cJSON *report = launch_read_report(visit->arena, launch_directory(queue, visit->arena, &visit->job), &turn);
    pthread_mutex_lock(&queue->lock);
    struct launch *launch = launch_find(queue, visit->job.id, visit->job.launch);
    if (launch) {
        take_report(queue, launch, turn, report);
        struct launch before = seen->launch;
        seen->launch = *launch;
        seen->launch.listed = before.listed;
        memcpy(seen->launch.state, before.state, sizeof before.state);
        seen->report = turn == launch->turn ? report : NULL;
    }
    pthread_mutex_unlock(&queue->lock);
    return launch != NULL;
}

static bool is_done(const struct sighting *seen)
{
    return message_is(json_get(seen->report, "ending"), "done");
}

/* The checkpoint of a job that is done goes only after the commit. */
static bool pass(struct visit *visit, change_maker *verdict)
{
    struct queue *queue = visit->queue;
    struct sighting *seen = &visit->seen;
    int64_t id = visit->job.id;
    const char *checkpoint = storage_path(queue, visit->arena, id, JOB_CHECKPOINT);
    int64_t spent_bytes = verdict == verdict_on_report && is_done(seen) ? GREATER(file_size(checkpoint), 0) : 0;
    seen->stored_bytes = tree_size(queue_job_directory(queue, visit->arena, id)) - spent_bytes;
    if (!queue_change(queue, verdict, seen, visit->error))
        return false;

    pthread_mutex_lock(&queue->lock);
    struct account *account = account_of(queue, visit->job.owner_id);
    account->shares[KIND_SLURM].recent += seen->charge;
    account->total_seconds[KIND_SLURM] += seen->charge;
    queue->cluster.deaths +=
        visit->job.state == JOB_RUNNING && (verdict == verdict_on_end || verdict == verdict_on_requeue);
    pthread_mutex_unlock(&queue->lock);
    if (*seen->remark)
        log_to_file(storage_path(queue, visit->arena, id, JOB_LOG), "%s", seen->remark);
    *seen->remark = '\0';
    return read_job(visit, id) && (visit->job.state != JOB_DONE || tree_remove(checkpoint, visit->error));
}

/* Opening a file is what makes NFS ask for its size again. */
static bool is_whole(const char *path, const struct array_layout *layout)
{
    struct arena arena = {0};
    struct stat status;
    int descriptor = file_own(&arena, open(path, O_RDONLY | O_CLOEXEC));
    bool whole =
        descriptor >= 0 && fstat(descriptor, &status) == 0 &&
        status.st_size >= npy_header_size(layout) + array_elements(layout) * (int64_t)dtype_size(layout->dtype);
    arena_release(&arena);
    return whole;
}

static bool results_show(struct visit *visit)
{
    struct error ignored;
    const char *directory = queue_job_directory(visit->queue, visit->arena, visit->job.id);
    directory_refresh(directory);
    directory_refresh(storage_path(visit->queue, visit->arena, visit->job.id, JOB_RESULTS));
    const cJSON *manifest = manifest_read(visit->arena, directory, &ignored);
    const cJSON *entry = NULL;
    cJSON_ArrayForEach(entry, json_get(manifest, "arrays"))
    {
        struct array array = array_described(entry);
        if (!is_whole(array_path(visit->arena, directory, array.name), &array.layout))
            return false;
    }
    return json_get(manifest, "summary") != NULL;
}

static bool follow_worker(struct visit *visit)
{
    const struct job_record *job = &visit->job;
    struct sighting *seen = &visit->seen;
    bool is_new_turn = seen->launch.turn > job->turn;
    if (!seen->report || (!is_new_turn && job->state != JOB_RUNNING))
        return true;
    if (is_done(seen) && !results_show(visit)) {
        if (!is_new_turn && clock_seconds() - seen->launch.stirred > visit->queue->settings.hang_seconds)
            return pass(visit, verdict_on_lost_results);
        cJSON_DeleteItemFromObjectCaseSensitive((cJSON *)seen->report, "ending");
    }
    bool has_news = is_new_turn || json_get(seen->report, "ending") ||
                    json_get_number(seen->report, "saved_progress", job->saved_progress) != job->saved_progress ||
                    seen->launch.run_seconds - job->run_seconds >= CHARGE_SECONDS;
    return !has_news || pass(visit, verdict_on_report);
}

static bool has_been_still_for(const struct launch *launch, double seconds)
{
    return launch->listed - launch->stirred > seconds;
}

static bool is_over(const struct visit *visit)
{
    const struct launch *launch = &visit->seen.launch;
    const struct job_record *job = &visit->job;
    if (!launch->listed || !slurm_state_is_final(launch->state) || (job->state == JOB_RUNNING && launch->has_ending))
        return false;
    /* COMPLETED is a job that is done, which a report has yet to say unless the launch was withdrawn. */
    bool is_explained = launch->has_ending ? job->is_withdrawn || !launch_is(launch, "COMPLETED")
                                           : !launch->turn && launch_is(launch, "CANCELLED");
    return (is_explained && (*launch->state || has_been_still_for(launch, 0))) ||
           has_been_still_for(launch, visit->queue->settings.slurm.grace_seconds);
}

static bool is_hung(const struct visit *visit)
{
    const struct sighting *seen = &visit->seen;
    double patience = visit->queue->settings.hang_seconds + (double)visit->job.memory / SLOWEST_BYTES_A_SECOND;
    return !seen->launch.has_ending && launch_is(&seen->launch, "RUNNING") &&
           (json_get_number(seen->report, "silent", 0) > patience ||
            has_been_still_for(&seen->launch, patience + visit->queue->settings.slurm.grace_seconds));
}

/* Why Slurm is to cancel a launch whose job is queued or running, or NULL. */
static const char *reason_to_withdraw(const struct visit *visit)
{
    struct queue *queue = visit->queue;
    const struct job_record *job = &visit->job;
    const struct launch *launch = &visit->seen.launch;
    if (job->state == JOB_RUNNING) {
        bool is_deaf = launch_is(launch, "SUSPENDED") || launch_is(launch, "STOPPED");
        return is_deaf && job_is_being_cancelled(job) ? "That was asked for." : NULL;
    }
    pthread_mutex_lock(&queue->lock);
    const char *reason = queue->draining ? "The box is being drained." : NULL;
    if (!reason && launch_is_pending(launch) && cluster_should_recall(queue, job))
        reason = "It can start on this box by now.";
    pthread_mutex_unlock(&queue->lock);
    return reason;
}

static const char *read_output(const struct visit *visit)
{
    struct error ignored;
    struct buffer *output = buffer_new(visit->arena, 16 * MIB);
    const char *directory = launch_directory(visit->queue, visit->arena, &visit->job);
    file_read(arena_printf(visit->arena, "%s/" LAUNCH_OUTPUT, directory), output, &ignored);
    return last_words(visit->arena, output->data);
}

static bool follow_slurm(struct visit *visit)
{
    struct sighting *seen = &visit->seen;
    const struct job_record *job = &visit->job;
    if (is_over(visit)) {
        seen->output = read_output(visit);
        return pass(visit, verdict_on_end);
    }
    if (job->state == JOB_RUNNING && !seen->launch.has_ending && launch_is_pending(&seen->launch) &&
        has_been_still_for(&seen->launch, visit->queue->settings.slurm.grace_seconds))
        return pass(visit, verdict_on_requeue);
    if (job->is_withdrawn)
        return true;
    if (is_hung(visit)) {
        seen->output = read_output(visit);
        return pass(visit, verdict_on_hang);
    }
    const char *reason = reason_to_withdraw(visit);
    if (!reason)
        return true;
    log_to_file(storage_path(visit->queue, visit->arena, job->id, JOB_LOG), "Taken back from Slurm. %s", reason);
    return pass(visit, verdict_withdraw);
}

void launch_attend(struct queue *queue, const struct launch *launch)
{
    struct arena arena = {0};
    struct error error;
    struct visit visit = {queue, &arena, .seen = {*launch}, .error = &error};
    bool ok = read_job(&visit, launch->job) && (!look(&visit) || (follow_worker(&visit) && follow_slurm(&visit)));
    /* By now the job may have its next launch, whose order the other thread is writing. And a launch that a crash left
     * without a directory has no worker to tell. */
    if (ok && visit.job.launch == launch->number && file_exists(launch_directory(queue, &arena, &visit.job)))
        ok = launch_write_order(queue, &visit.job, &error);
    if (!ok && error.kind != ERROR_NOT_FOUND)
        log_warning("Job %" PRId64 " cannot be followed on the cluster just now. %s", launch->job, error.detail);
    arena_release(&arena);
}
