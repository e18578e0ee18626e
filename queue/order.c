/* The front of the queue, in order: what runs, what Slurm has, what is in line, and then what waits for another job. */
#include "queue/internal.h"

#include <stdlib.h>

static void add_id(struct buffer *ids, int64_t id)
{
    buffer_add(ids, &id, sizeof id);
}

/* Merges the users' lines for one kind of device, by the rule that gives queue_position. */
static void add_lines(struct queue *queue, struct arena *arena, enum device_kind kind, size_t most, struct buffer *ids)
{
    size_t accounts = 0;
    for (const struct account *account = queue->accounts; account; account = account->next)
        accounts++;
    size_t *taken = arena_alloc(arena, accounts * sizeof *taken);
    for (size_t count = 0; count < most; count++) {
        const struct ticket *first = NULL;
        size_t *taken_of_first = NULL;
        double usage_of_first = 0;
        size_t *next = taken;
        for (struct account *account = queue->accounts; account; account = account->next, next++) {
            struct line *line = &account->lines[kind];
            double recent = account->shares[kind].recent;
            if (*next == line->count || (first && line_count_before(line, first, usage_of_first - recent) <= *next))
                continue;
            first = &line->places[*next].ticket;
            taken_of_first = next;
            usage_of_first = recent + line_work(line, *next).all;
        }
        if (!first)
            return;
        add_id(ids, first->id);
        ++*taken_of_first;
    }
}

static bool find_ids(struct queue *queue, struct arena *arena, size_t most, struct buffer *ids, struct error *error)
{
    pthread_mutex_lock(&queue->lock);
    FOR_EACH_RUNNER (runner, queue)
        FOR_EACH_BUSY_SLOT (slot, runner)
            add_id(ids, slot->ticket.id);
    cluster_add_ids(queue, ids);
    for (enum device_kind kind = 0; kind < DEVICE_KINDS; kind++)
        add_lines(queue, arena, kind, most, ids);
    pthread_mutex_unlock(&queue->lock);
    if (ids->length / sizeof(int64_t) >= most)
        return true;

    struct ids held;
    struct db *db = db_borrow(queue->readers);
    bool ok = db_list_held_back(db, arena, (int64_t)most, &held, error);
    db_give_back(queue->readers, db);
    if (ok)
        buffer_add(ids, held.at, held.count * sizeof *held.at);
    return ok;
}

static int64_t place_in_list(const struct job_view *view)
{
    if (view->record.state == JOB_RUNNING)
        return 0;
    if (view->record.launch)
        return 1;
    return view->queue_position > 0 ? 1 + view->queue_position : INT64_MAX;
}

static int in_queue_order(const void *first, const void *second)
{
    const struct job_view *a = first;
    const struct job_view *b = second;
    if (place_in_list(a) != place_in_list(b))
        return place_in_list(a) < place_in_list(b) ? -1 : 1;
    return a->record.id < b->record.id ? -1 : 1;
}

struct job_view *queue_list_in_order(struct queue *queue, struct arena *arena, size_t most, size_t *count,
                                     struct error *error)
{
    struct buffer *found = buffer_new(arena, BUFFER_NO_CEILING);
    if (!find_ids(queue, arena, most, found, error))
        return NULL;
    struct ids ids = {found->length / sizeof(int64_t), (const int64_t *)found->data};
    struct job_view *views = arena_alloc(arena, ids.count * sizeof *views);
    *count = 0;
    for (size_t i = 0; i < ids.count; i++) {
        struct job_view *view = &views[*count];
        bool exists = queue_get(queue, arena, ids.at[i], false, view, error);
        if (!exists && error->kind != ERROR_NOT_FOUND)
            return NULL;
        *count += exists && (view->record.state == JOB_RUNNING || view->record.state == JOB_QUEUED);
    }
    qsort(views, *count, sizeof *views, in_queue_order);
    *count = LESSER(*count, most);
    return views;
}
