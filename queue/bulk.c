/* Acting on many jobs, in batches small enough that other changes get in between. */
#include "queue/internal.h"

#include "base/files.h"

enum { BATCH_JOBS = 200 };

struct batch {
    const struct bulk_action *action;
    const struct job_filter *filter;
    int64_t found[BATCH_JOBS], acted_on[BATCH_JOBS];
    size_t found_count, acted_count;
};

static bool find_batch(struct queue *queue, struct batch *batch, struct error *error)
{
    struct arena arena = {0};
    struct db *db = db_borrow(queue->readers);
    const struct job_record *jobs = db_list_jobs(db, &arena, batch->filter, &batch->found_count, error);
    db_give_back(queue->readers, db);
    bool ok = jobs != NULL;
    for (size_t i = 0; ok && i < batch->found_count; i++)
        batch->found[i] = jobs[i].id;
    arena_release(&arena);
    return ok;
}

static bool act_on_batch(struct change *change, void *context)
{
    struct batch *batch = context;
    batch->acted_count = 0;
    for (size_t i = 0; i < batch->found_count; i++) {
        struct job_record job;
        bool exists = change_get(change, batch->found[i], &job);
        if (!exists && change->error->kind != ERROR_NOT_FOUND)
            return false;
        if (!exists || !batch->action->applies(&job, batch->filter))
            continue;
        if (!batch->action->act(change, &job))
            return false;
        batch->acted_on[batch->acted_count++] = job.id;
    }
    return true;
}

bool queue_act_on_all(struct queue *queue, struct job_filter filter, const struct bulk_action *action, int64_t *count,
                      struct error *error)
{
    int64_t most = filter.limit ? filter.limit : INT64_MAX;
    *count = 0;
    for (bool more = filter.states != 0; more && *count < most;) {
        if (descriptor_await(queue->closing, 0))
            return fail(error, ERROR_CLOSING, CLOSING_SENTENCE);
        filter.limit = LESSER(most - *count, BATCH_JOBS);
        struct batch batch = {action, &filter};
        if (!find_batch(queue, &batch, error))
            return false;
        if (batch.found_count == 0)
            break;
        if (!queue_change(queue, act_on_batch, &batch, error))
            return false;
        if (action->after_commit)
            action->after_commit(queue, (struct ids){batch.acted_count, batch.acted_on});
        *count += (int64_t)batch.acted_count;
        more = (int64_t)batch.found_count == filter.limit;
        filter.before = batch.found[batch.found_count - 1];
    }
    return true;
}
