/* A job's states, the moves between them, and who hears of a move. */
#include "queue/internal.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "worker/channel.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>

static const bool allowed[JOB_STATES][JOB_STATES] = {
    [JOB_QUEUED] = {[JOB_RUNNING] = true, [JOB_CANCELLED] = true},
    [JOB_RUNNING] = {[JOB_QUEUED] = true, [JOB_DONE] = true, [JOB_FAILED] = true, [JOB_CANCELLED] = true},
};

void queue_announce(struct queue *queue, const struct job_record *job)
{
    for (struct listener *listener = queue->listeners; listener; listener = listener->next)
        listener->notify(listener, job);
    pthread_cond_broadcast(&queue->changed);
}

bool queue_move(struct queue *queue, struct job_record *job, enum job_state to, struct error *error)
{
    if (!allowed[job->state][to])
        return fail(error, ERROR_CONFLICT, "Job %" PRId64 " is %s, so it cannot be %s.", job->id,
                    job_state_names[job->state], job_state_names[to]);
    struct job_record moved = *job;
    moved.state = to;
    moved.requested = NULL;
    if (to == JOB_RUNNING && !moved.started)
        moved.started = clock_now();
    if (job_has_ended(to))
        moved.finished = clock_now();
    if (to == JOB_QUEUED)
        moved.device = NULL;
    if (to == JOB_QUEUED || to == JOB_DONE)
        moved.progress = to == JOB_DONE;
    if (!db_update_job(queue->db, &moved, error))
        return false;
    *job = moved;
    queue_announce(queue, job);
    return true;
}

bool queue_put_back(struct queue *queue, struct job_record *job, struct error *error)
{
    return queue_move(queue, job, job->requested ? JOB_CANCELLED : JOB_QUEUED, error);
}

void queue_pause(struct queue *queue, double seconds)
{
    struct timespec deadline = clock_deadline(seconds);
    while (!queue->quiet && pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
}

/* The request is saved first, so that it also holds if the daemon dies before the job stops. */
static bool cancel(struct queue *queue, struct arena *arena, struct job_record *job, struct error *error)
{
    struct runner *runner = NULL;
    if (job->state == JOB_CANCELLED || job->requested)
        return true;
    if (!queue_find_slot(queue, job->id, &runner))
        return queue_move(queue, job, JOB_CANCELLED, error);
    job->requested = "cancel";
    if (!db_update_job(queue->db, job, error))
        return false;
    runner_send(runner, job->id, message_new(arena, "cancel"));
    return true;
}

bool queue_cancel(struct queue *queue, int64_t id, struct error *error)
{
    struct arena arena = {0};
    struct job_record job;
    pthread_mutex_lock(&queue->lock);
    bool ok = db_get_job(queue->db, &arena, id, &job, error) && cancel(queue, &arena, &job, error);
    pthread_mutex_unlock(&queue->lock);
    arena_release(&arena);
    return ok;
}

/* Leaves the job's directory, if it has one, at `*staged` for the caller to remove. */
static bool delete_record(struct queue *queue, struct arena *arena, int64_t id, const char **staged,
                          struct error *error)
{
    struct job_record job;
    if (!db_get_job(queue->db, arena, id, &job, error))
        return false;
    if (!job_has_ended(job.state))
        return fail(error, ERROR_CONFLICT, "Job %" PRId64 " is %s. Cancel it, and delete it once it has ended.", id,
                    job_state_names[job.state]);
    const char *directory = queue_job_directory(queue, arena, id);
    if (file_exists(directory)) {
        *staged = storage_stage_as(queue, arena, directory, id, error);
        if (!*staged)
            return false;
    }
    if (db_delete_job(queue->db, id, error))
        return true;
    struct error ignored; /* the next start puts it back too */
    if (*staged)
        path_rename(*staged, directory, &ignored);
    return false;
}

bool queue_delete(struct queue *queue, int64_t id, struct error *error)
{
    struct arena arena = {0};
    const char *staged = NULL;
    pthread_mutex_lock(&queue->lock);
    bool ok = delete_record(queue, &arena, id, &staged, error);
    pthread_mutex_unlock(&queue->lock);
    if (ok && staged && !tree_remove(staged, error))
        log_line("%s", error->detail);
    arena_release(&arena);
    return ok;
}

/* It sleeps on a descriptor, so that it can watch its client's socket at the same time. */
struct waiter {
    struct listener listener;
    int64_t id;
    int event;
};

static void wake_waiter(struct listener *listener, const struct job_record *job)
{
    const struct waiter *waiter = (struct waiter *)listener;
    if (!job || (job->id == waiter->id && job_has_ended(job->state)))
        eventfd_write(waiter->event, 1);
}

void queue_wait(struct queue *queue, int64_t id, double seconds, int client)
{
    struct arena arena = {0};
    struct error ignored;
    struct job_record job;
    struct waiter waiter = {{wake_waiter}, id, file_own(&arena, eventfd(0, EFD_CLOEXEC))};
    pthread_mutex_lock(&queue->lock);
    if (!queue->quiet && waiter.event >= 0 && db_get_job(queue->db, &arena, id, &job, &ignored) &&
        !job_has_ended(job.state)) {
        waiter.listener.next = queue->listeners;
        queue->listeners = &waiter.listener;
        pthread_mutex_unlock(&queue->lock);

        struct pollfd watched[] = {{.fd = waiter.event, .events = POLLIN}, {.fd = client, .events = POLLRDHUP}};
        poll(watched, COUNT_OF(watched), (int)ceil(1000 * seconds));

        pthread_mutex_lock(&queue->lock);
        struct listener **link = &queue->listeners;
        while (*link != &waiter.listener)
            link = &(*link)->next;
        *link = waiter.listener.next;
    }
    pthread_mutex_unlock(&queue->lock);
    arena_release(&arena);
}
