/* Deleting jobs. The commit that removes a row also lists the job as deleted, and it stays listed until its directory
 * is gone, so a crash in between leaves nothing behind. The directory stays while a job that reads from it has yet to
 * collect its part. */
#include "base/trees.h"
#include "queue/internal.h"

#include "base/clock.h"
#include "base/log.h"

#include <inttypes.h>

static bool forget_each(struct change *change, void *context)
{
    const struct buffer *gone = context;
    for (size_t i = 0; i < gone->length / sizeof(int64_t); i++)
        if (!db_forget_deleted(change->db, ((const int64_t *)gone->data)[i], change->error))
            return false;
    return true;
}

static bool is_still_read(struct queue *queue, int64_t id)
{
    struct error ignored;
    int64_t reader = 0;
    struct db *db = db_borrow(queue->readers);
    bool ok = db_find_reader(db, id, &reader, &ignored);
    db_give_back(queue->readers, db);
    return !ok || reader != 0;
}

/* A directory that will not go stays listed, and is tried again at the next start. */
static void remove_directories(struct queue *queue, struct ids ids)
{
    struct arena arena = {0};
    struct error error;
    struct buffer *gone = buffer_new(&arena, BUFFER_NO_CEILING);
    for (size_t i = 0; i < ids.count; i++) {
        if (is_still_read(queue, ids.at[i]))
            continue;
        /* Two walks through one tree would each stop at what the other has taken. */
        pthread_mutex_lock(&queue->removing);
        bool is_gone = tree_remove(queue_job_directory(queue, &arena, ids.at[i]), &error);
        pthread_mutex_unlock(&queue->removing);
        if (is_gone)
            buffer_add(gone, &ids.at[i], sizeof ids.at[i]);
        else
            log_warning("%s", error.detail);
    }
    if (gone->length > 0 && !(path_sync_name(queue_job_directory(queue, &arena, ids.at[0]), &error) &&
                              queue_change(queue, forget_each, gone, &error)))
        log_warning("%s", error.detail);
    arena_release(&arena);
}

bool removal_finish(struct queue *queue, struct error *error)
{
    struct arena arena = {0};
    struct ids deleted;
    struct db *db = db_borrow(queue->readers);
    bool ok = db_list_deleted(db, &arena, &deleted, error);
    db_give_back(queue->readers, db);
    if (ok)
        remove_directories(queue, deleted);
    arena_release(&arena);
    return ok;
}

static bool delete_one(struct change *change, void *id)
{
    struct job_record job;
    if (!change_get(change, *(int64_t *)id, &job))
        return false;
    if (!job_has_ended(job.state))
        return fail(change->error, ERROR_CONFLICT, "Job %" PRId64 " is %s. Cancel it, and delete it once it has ended.",
                    job.id, job_state_names[job.state]);
    return change_delete(change, &job);
}

bool queue_delete(struct queue *queue, int64_t id, struct error *error)
{
    if (!queue_change(queue, delete_one, &id, error))
        return false;
    remove_directories(queue, (struct ids){1, &id});
    return true;
}

/* Since the search, a job may have been resumed, or marked to be kept. */
static bool may_go(const struct job_record *job, const struct job_filter *filter)
{
    return filter->states & 1U << job->state &&
           (!filter->unkept_ended_by || (!job->keep && job->finished <= filter->unkept_ended_by));
}

bool queue_delete_all(struct queue *queue, struct job_filter filter, int64_t *count, struct error *error)
{
    filter.states = (filter.states ? filter.states : ANY_STATE) & ENDED_STATES;
    return queue_act_on_all(queue, filter, &(struct bulk_action){may_go, change_delete, remove_directories}, count,
                            error);
}

void removal_clean_up(struct queue *queue)
{
    double age = queue->settings.clean_up_seconds;
    if (age == 0)
        return;
    struct error error;
    int64_t count = 0;
    struct job_filter old = {.unkept_ended_by = GREATER(clock_now() - (int64_t)(1000 * age), 1)};
    if (!queue_delete_all(queue, old, &count, &error) && error.kind != ERROR_CLOSING)
        log_warning("Old jobs could not be cleaned up. %s", error.detail);
    if (count > 0)
        log_line("Cleaned up %" PRId64 " old job%s.", count, count == 1 ? "" : "s");
}
