/* Acting on many jobs, in batches small enough that other changes get in between. */
#include "queue/internal.h"

#include "base/files.h"

enum { BATCH_JOBS = 200 };

static bool find_batch(struct queue *queue, struct arena *arena, const struct job_filter *filter, struct ids *ids,
                       struct error *error)
{
    struct db *db = db_borrow(queue->readers);
    const struct job_record *jobs = db_list_jobs(db, arena, filter, &ids->count, error);
    db_give_back(queue->readers, db);
    int64_t *found = arena_alloc(arena, BATCH_JOBS * sizeof *found);
    for (size_t i = 0; jobs && i < ids->count; i++)
        found[i] = jobs[i].id;
    ids->at = found;
    return jobs != NULL;
}

bool queue_each_batch(struct queue *queue, struct job_filter filter,
                      bool (*act)(struct queue *queue, struct batch *batch, struct error *error), int64_t *count,
                      struct error *error)
{
    int64_t most = filter.limit ? filter.limit : INT64_MAX;
    *count = 0;
    for (bool more = filter.states != 0; more && *count < most;) {
        if (descriptor_await(queue->closing, 0))
            return fail(error, ERROR_CLOSING, CLOSING_SENTENCE);
        struct arena arena = {0};
        struct batch batch = {.filter = &filter};
        filter.limit = LESSER(most - *count, BATCH_JOBS);
        bool ok = find_batch(queue, &arena, &filter, &batch.ids, error) &&
                  (batch.ids.count == 0 || act(queue, &batch, error));
        more = ok && (int64_t)batch.ids.count == filter.limit;
        filter.before = more ? batch.ids.at[batch.ids.count - 1] : 0;
        arena_release(&arena);
        if (!ok)
            return false;
        *count += batch.count;
    }
    return true;
}
