/* Putting planned jobs into the database.
 *
 * A commit costs a sync, however many jobs are in it. So submissions gather while one commit is under way, and whoever
 * gets to write next commits them all. */
#include "base/trees.h"
#include "queue/internal.h"

#include "base/clock.h"
#include "base/log.h"
#include "sim/directory.h"

#include <inttypes.h>
#include <string.h>

/* It lives on the stack of the thread that waits for it. */
struct arrival {
    struct arrival *next;
    struct submission *submission;
    const char *spec;
    struct error *error;
    enum { WAITING, REFUSED, ADDED, REPEATED } fate;
};

bool intake_check_awaited(const struct job_record *job, const char *pointer, struct error *error)
{
    return !job_has_ended(job->state) || job->state == JOB_DONE ||
           fail_at(error, pointer, "Job %" PRId64 " %s, so this one could never run. Resume that job first.", job->id,
                   job->state == JOB_FAILED ? "failed" : "was cancelled");
}

bool intake_check_after(struct db *db, struct arena *arena, struct ids *after, struct error *error)
{
    int64_t *unfinished = arena_alloc(arena, after->count * sizeof *unfinished);
    size_t count = 0;
    for (size_t i = 0; i < after->count; i++) {
        struct job_record job;
        const char *field = arena_printf(arena, "/after/%zu", i);
        if (!db_get_job(db, arena, after->at[i], &job, error))
            return error->kind == ERROR_NOT_FOUND && fail_at(error, field, "%s", error->detail);
        if (!intake_check_awaited(&job, field, error))
            return false;
        if (job.state != JOB_DONE)
            unfinished[count++] = job.id;
    }
    *after = (struct ids){count, unfinished};
    return true;
}

/* The accounts do not know yet of the jobs that are in the same commit. */
static bool check_quota(struct queue *queue, const struct arrival *first, const struct arrival *arrival)
{
    const struct job_record *job = &arrival->submission->record;
    int64_t jobs = 1;
    int64_t bytes = job->expected_bytes;
    for (const struct arrival *other = first; other != arrival; other = other->next) {
        if (other->fate == ADDED && other->submission->record.owner_id == job->owner_id) {
            jobs++;
            bytes += other->submission->record.expected_bytes;
        }
    }
    pthread_mutex_lock(&queue->lock);
    bool ok = account_check_quota(queue, job->owner_id, jobs, bytes, arrival->error);
    pthread_mutex_unlock(&queue->lock);
    return ok;
}

static bool add_reads(struct change *change, int64_t id, struct ids sources)
{
    for (size_t i = 0; i < sources.count; i++)
        if (!db_add_read(change->db, id, sources.at[i], change->error))
            return false;
    return true;
}

/* A refusal is that arrival's alone. False is for what spoils the whole commit. */
static bool admit(struct change *change, const struct arrival *first, struct arrival *arrival)
{
    struct submission *submission = arrival->submission;
    struct job_record *job = &submission->record;
    struct idempotency sent = submission->idempotency;
    struct ids after = submission->after;
    arrival->fate = REFUSED;
    if (sent.key && !db_find_idempotency(change->db, job->owner_id, sent, &job->id, arrival->error))
        return true;
    if (job->id != 0) {
        arrival->fate = REPEATED;
        return true;
    }
    if (!check_quota(change->queue, first, arrival) ||
        !intake_check_after(change->db, &change->arena, &after, arrival->error))
        return true;

    arrival->fate = ADDED;
    job->submitted = clock_now();
    return change_add(change, job, arrival->spec, after) && add_reads(change, job->id, submission->uncollected) &&
           (!sent.key || db_add_idempotency(change->db, job, sent, change->error)) &&
           (!submission->staged || storage_stage_as(change->queue, submission->staged, job->id, change->error));
}

static bool admit_all(struct change *change, void *first)
{
    for (struct arrival *arrival = first; arrival; arrival = arrival->next)
        if (!admit(change, first, arrival))
            return false;
    return true;
}

static void commit_arrivals(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct arrival *first = queue->arrivals;
    queue->arrivals = NULL;
    pthread_mutex_unlock(&queue->lock);

    struct error error;
    bool committed = change_try(queue, admit_all, first, &error);
    for (struct arrival *arrival = first; arrival; arrival = arrival->next) {
        /* After a failure the id will be given out again, and the files must not go with it. */
        struct error later;
        const struct submission *submission = arrival->submission;
        if (arrival->fate == ADDED && submission->staged &&
            !storage_settle(queue, submission->record.id, committed, &later))
            log_warning("%s", later.detail);
        if (!committed) {
            arrival->fate = REFUSED;
            *arrival->error = error;
        }
    }
}

bool queue_submit(struct queue *queue, struct submission *submission, struct error *error)
{
    if (submission->is_repeat)
        return true;
    /* The directory's own name is synced once it has the job's id. */
    if (submission->staged && !tree_sync_except(submission->staged, (const char *[]){JOB_PARSED, NULL}, error))
        return false;
    struct arrival arrival = {NULL, submission, json_text(submission->arena, json_get(submission->report, "spec")),
                              error};
    int64_t input_bytes = (int64_t)strlen(arrival.spec) + (submission->staged ? tree_size(submission->staged) : 0);
    submission->record.stored_bytes = input_bytes;
    submission->record.expected_bytes += input_bytes;

    pthread_mutex_lock(&queue->lock);
    struct arrival **link = &queue->arrivals;
    while (*link)
        link = &(*link)->next;
    *link = &arrival;
    pthread_mutex_unlock(&queue->lock);

    pthread_mutex_lock(&queue->writing);
    if (arrival.fate == WAITING)
        commit_arrivals(queue);
    pthread_mutex_unlock(&queue->writing);
    submission->is_repeat = arrival.fate == REPEATED;
    return arrival.fate != REFUSED;
}
