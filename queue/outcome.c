/* Recording what became of a running job: a checkpoint, the end of an attempt, or the death of its worker. */
#include "base/trees.h"
#include "queue/internal.h"

#include "base/files.h"
#include "base/log.h"
#include "sim/directory.h"
#include "worker/channel.h"

#include <inttypes.h>
#include <string.h>

#define RETRY_SECONDS 1.0

/* A job that runs out of memory this often, with nearly all of the device to itself, will never fit. */
enum { TRIES_WITH_ALL_THE_MEMORY = 4 };
#define NEARLY_ALL 0.9

/* All that the change needs from memory, since it is made without the lock. */
struct outcome {
    bool (*record)(struct change *change, const struct outcome *outcome, struct job_record *job);
    const cJSON *ending; /* the worker's last word on the job */
    const char *death;   /* or else how the worker died */
    int blame;
    bool is_done;

    struct slot slot;
    bool had_device_to_itself, gave_way;
    double run_seconds;
    struct usage usage;
    int64_t stored_bytes;
};

static bool record_checkpoint(struct change *change, const struct outcome *outcome, struct job_record *job)
{
    job->saved_progress = job->progress;
    job->blame = job->setbacks = 0;
    return change_save(change, job);
}

static bool record_failure(struct change *change, const struct outcome *outcome, struct job_record *job)
{
    double kind = json_get_number(outcome->ending, "kind", ERROR_SYSTEM);
    const char *error = json_get_string(outcome->ending, "error", "");
    /* Waits for the disk are not tries for the memory. */
    if (kind == ERROR_NO_MEMORY && job->lacked && strcmp(job->lacked, "memory") != 0)
        job->setbacks = 0;
    if (kind == ERROR_NO_SPACE)
        return change_set_back(change, job, "disk");
    if (kind == ERROR_NO_MEMORY && !(outcome->had_device_to_itself && job->setbacks + 1 >= TRIES_WITH_ALL_THE_MEMORY))
        return change_set_back(change, job, "memory");
    job->error = kind != ERROR_NO_MEMORY
                     ? error
                     : arena_printf(&change->arena, "%s It had %s to itself, so make it smaller.", error, job->device);
    return change_move(change, job, JOB_FAILED);
}

static bool record_ending(struct change *change, const struct outcome *outcome, struct job_record *job)
{
    const cJSON *warnings = json_get(outcome->ending, "warnings");
    if (cJSON_IsArray(warnings))
        job->warnings = json_text(&change->arena, warnings);
    if (message_is(outcome->ending, "stopped")) {
        if (outcome->gave_way && policy_has_proved_long(job->run_seconds, job->progress))
            job->is_short = false;
        return change_put_back(change, job);
    }
    if (!outcome->is_done)
        return record_failure(change, outcome, job);
    job->summary = json_text(&change->arena, json_get(outcome->ending, "summary"));
    return change_move(change, job, JOB_DONE);
}

static bool record_death(struct change *change, const struct outcome *outcome, struct job_record *job)
{
    job->blame += outcome->blame;
    if (!outcome->slot.ticket.is_suspect || job->blame < BLAME_OF_A_CULPRIT || job->requested)
        return change_put_back(change, job);
    job->error = arena_printf(&change->arena,
                              "Workers kept dying while this job ran, and the last had no other job: it %s. The job "
                              "may need more memory than there is. If not, report this as a fault in simqd.",
                              outcome->death);
    return change_move(change, job, JOB_FAILED);
}

static bool record(struct change *change, void *context)
{
    const struct outcome *outcome = context;
    struct job_record job;
    if (!change_get(change, outcome->slot.ticket.id, &job))
        return false;
    job.progress = outcome->slot.progress;
    job.run_seconds = outcome->run_seconds;
    job.stored_bytes = outcome->stored_bytes;
    return db_set_usage(change->db, job.owner_id, &outcome->usage, change->error) &&
           outcome->record(change, outcome, &job);
}

/* The checkpoint of a job that is done goes only after the commit, so a crash just before does not cost the whole run.
 */
static bool write_down(struct queue *queue, struct outcome *outcome, struct error *error)
{
    struct arena arena = {0};
    int64_t id = outcome->slot.ticket.id;
    const char *checkpoint = storage_path(queue, &arena, id, JOB_CHECKPOINT);
    int64_t spent_bytes = outcome->is_done ? GREATER(file_size(checkpoint), 0) : 0;
    outcome->stored_bytes = tree_size(queue_job_directory(queue, &arena, id)) - spent_bytes;
    bool ok = queue_change(queue, record, outcome, error);
    if (ok && spent_bytes > 0 && !tree_remove(checkpoint, error))
        log_warning("%s", error->detail);
    arena_release(&arena);
    return ok;
}

static bool try_to_record(struct runner *runner, struct slot *slot, struct outcome *outcome)
{
    struct queue *queue = runner->queue;
    accounts_charge(queue);
    outcome->slot = *slot;
    outcome->run_seconds = slot_run_seconds(slot);
    outcome->usage = account_usage(slot->account);
    outcome->gave_way = slot->stop == STOP_IF_SAVED_SENT && !slot->is_pausing && !queue->draining;
    outcome->had_device_to_itself =
        runner_count_jobs(runner) == 1 && (double)runner->available >= NEARLY_ALL * (double)runner->memory;

    struct error error;
    pthread_mutex_unlock(&queue->lock);
    bool ok = write_down(queue, outcome, &error);
    if (!ok)
        log_warning("What became of job %" PRId64 " cannot be recorded yet. %s", outcome->slot.ticket.id, error.detail);
    pthread_mutex_lock(&queue->lock);
    return ok;
}

/* While the database cannot be written, the outcome is held here and not lost. If the daemon stops first, the next one
 * finds the job running, and resumes it. */
static void settle(struct runner *runner, struct slot *slot, struct outcome outcome)
{
    while (!try_to_record(runner, slot, &outcome)) {
        if (runner->queue->quiet) {
            *slot = (struct slot){0};
            return;
        }
        queue_pause(runner->queue, RETRY_SECONDS);
    }
}

static void tell_job(struct runner *runner, const struct slot *slot, const char *sentence)
{
    struct arena arena = {0};
    const char *log = storage_path(runner->queue, &arena, slot->ticket.id, JOB_LOG);
    pthread_mutex_unlock(&runner->queue->lock);
    log_to_file(log, "%s", sentence);
    pthread_mutex_lock(&runner->queue->lock);
    arena_release(&arena);
}

static const char *reason_for_stop(const struct queue *queue, const struct slot *slot)
{
    if (slot->is_pausing || slot->is_being_cancelled)
        return "That was asked for.";
    if (slot_is_out_of_time(slot))
        return "Its time limit was reached.";
    if (queue->quiet || queue->draining)
        return queue->quiet ? "simqd is stopping." : "The box is being drained.";
    return slot->stop == STOP_IF_SAVED_SENT ? "It makes way for another job." : "It goes back in line.";
}

void outcome_of_checkpoint(struct runner *runner, struct slot *slot, double progress)
{
    slot->progress = progress;
    slot->unsaved_since = 0;
    try_to_record(runner, slot, &(struct outcome){record_checkpoint});
}

void outcome_of_attempt(struct runner *runner, struct slot *slot, const cJSON *ending)
{
    if (message_is(ending, "stopped"))
        tell_job(runner, slot, reason_for_stop(runner->queue, slot));
    settle(runner, slot, (struct outcome){record_ending, ending, .is_done = message_is(ending, "done")});
}

void outcome_of_death(struct runner *runner, struct slot *slot, const char *how, int blame)
{
    struct arena arena = {0};
    tell_job(runner, slot, arena_printf(&arena, "The worker on %s %s.", runner->name, how));
    settle(runner, slot, (struct outcome){record_death, .death = how, .blame = blame});
    arena_release(&arena);
}
