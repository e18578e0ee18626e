/* A change is one transaction. It keeps each job that it touches as it was before and after, and once it is on the disk
 * the accounts, the lines and the slots are brought up to date from those pairs. */
#include "queue/internal.h"

struct edit {
    struct edit *next;
    struct job_record before, after; /* with an id of 0 for a job that did not exist, or no longer does */
};

static void note(struct change *change, const struct job_record *before, const struct job_record *after)
{
    struct edit *edit = arena_alloc(&change->arena, sizeof *edit);
    *edit = (struct edit){NULL, *before, *after};
    *(change->last ? &change->last->next : &change->first) = edit;
    change->last = edit;
}

bool change_get(struct change *change, int64_t id, struct job_record *job)
{
    return db_get_job(change->db, &change->arena, id, job, change->error);
}

bool change_add(struct change *change, struct job_record *job, const char *spec, struct ids after)
{
    if (!db_insert_job(change->db, job, spec, change->error))
        return false;
    for (size_t i = 0; i < after.count; i++) {
        job->awaits = i == 0 ? after.at[0] : LESSER(job->awaits, after.at[i]);
        if (!db_add_need(change->db, job->id, after.at[i], change->error))
            return false;
    }
    note(change, &(struct job_record){0}, job);
    return true;
}

bool change_save(struct change *change, const struct job_record *job)
{
    struct job_record before;
    if (!change_get(change, job->id, &before) || !db_update_job(change->db, job, change->error))
        return false;
    note(change, &before, job);
    return true;
}

bool change_delete(struct change *change, struct job_record *job)
{
    note(change, job, &(struct job_record){0});
    return db_delete_job(change->db, job->id, change->error);
}

static void apply(struct queue *queue, const struct edit *edit)
{
    if (edit->before.id)
        accounts_enter(queue, &edit->before, -1);
    if (edit->after.id) {
        accounts_enter(queue, &edit->after, +1);
        slots_follow(queue, &edit->after);
    }
    cluster_follow(queue, edit->after.id ? edit->after.id : edit->before.id, &edit->after);
    if (!queue->watchers)
        return;
    struct arena arena = {0};
    struct job_event event = {edit->after.id ? EVENT_CHANGED : EVENT_DELETED,
                              {edit->after.id ? edit->after : edit->before}};
    view_complete(queue, &arena, &event.job);
    queue_announce(queue, &event);
    arena_release(&arena);
}

bool change_try(struct queue *queue, change_maker *make, void *context, struct error *error)
{
    struct change change = {.queue = queue, .db = queue->db, .error = error};
    if (!db_begin(change.db, error))
        return false;
    bool ok = make(&change, context);
    pthread_mutex_lock(&queue->lock);
    queue->committing = &change;
    pthread_mutex_unlock(&queue->lock);

    ok = db_end(change.db, ok, error);

    pthread_mutex_lock(&queue->lock);
    for (const struct edit *edit = change.first; ok && edit; edit = edit->next)
        apply(queue, edit);
    if (ok && change.draining)
        queue->draining = *change.draining;
    queue->committing = NULL;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    arena_release(&change.arena);
    return ok;
}

bool queue_change(struct queue *queue, change_maker *make, void *context, struct error *error)
{
    pthread_mutex_lock(&queue->writing);
    bool ok = change_try(queue, make, context, error);
    bool drew = false;
    while (!ok && error->kind == ERROR_NO_SPACE && disk_draw_on_reserve(queue)) {
        drew = true;
        ok = change_try(queue, make, context, error);
    }
    if (drew)
        disk_repay_reserve(queue);
    pthread_mutex_unlock(&queue->writing);
    return ok;
}

/* True if the record is from after the commit, which other connections see a moment before it is applied. */
static bool is_ahead_of_memory(const struct queue *queue, const struct job_record *job)
{
    for (const struct edit *edit = queue->committing ? queue->committing->first : NULL; edit; edit = edit->next)
        if (edit->after.id == job->id && (edit->before.id == 0 || edit->before.state != job->state))
            return true;
    return false;
}

void queue_catch_up(struct queue *queue, const struct job_record *job)
{
    while (is_ahead_of_memory(queue, job))
        pthread_cond_wait(&queue->changed, &queue->lock);
}
