/* A watcher sleeps on a descriptor, so that it can see its client hang up at the same time. */
#include "queue/internal.h"

#include "base/clock.h"
#include "base/files.h"

#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>

struct watcher {
    struct watcher *next, **link;
    struct queue *queue;
    struct account *account;
    event_handler *handle;
    void *context;
    int alarm;
    int64_t awaited; /* a job's id */
};

void queue_announce(struct queue *queue, struct job_event *event)
{
    struct arena arena = {0};
    event->arena = &arena;
    for (struct watcher *watcher = queue->watchers; watcher; watcher = watcher->next)
        if (watcher->handle && watcher->handle(watcher->context, event))
            eventfd_write(watcher->alarm, 1);
    event->arena = NULL;
    arena_release(&arena);
}

static void stop_watching(void *thing)
{
    struct watcher *watcher = thing;
    pthread_mutex_lock(&watcher->queue->lock);
    *watcher->link = watcher->next;
    if (watcher->next)
        watcher->next->link = watcher->link;
    watcher->account->watchers--;
    watcher->queue->watcher_count--;
    pthread_mutex_unlock(&watcher->queue->lock);
}

static bool enlist(struct queue *queue, struct watcher *watcher, int64_t user, struct error *error)
{
    watcher->account = account_of(queue, user);
    if (watcher->account->watchers >= MOST_WATCHERS_OF_A_USER || queue->watcher_count >= MOST_WATCHERS)
        return fail(error, ERROR_OVER_QUOTA,
                    "At most %d requests of one user, and %d in all, may be waiting at once. Follow many jobs with one "
                    "GET /v1/events.",
                    MOST_WATCHERS_OF_A_USER, MOST_WATCHERS);
    watcher->account->watchers++;
    queue->watcher_count++;
    watcher->next = queue->watchers;
    watcher->link = &queue->watchers;
    if (watcher->next)
        watcher->next->link = &watcher->next;
    queue->watchers = watcher;
    return true;
}

struct watcher *queue_watch(struct queue *queue, struct arena *arena, int64_t user, event_handler *handle,
                            void *context, struct error *error)
{
    struct watcher *watcher = arena_alloc(arena, sizeof *watcher);
    *watcher = (struct watcher){.queue = queue, .handle = handle, .context = context};
    watcher->alarm = file_own(arena, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (watcher->alarm < 0) {
        error_set_errno(error, "Cannot wait");
        return NULL;
    }
    pthread_mutex_lock(&queue->lock);
    bool ok = enlist(queue, watcher, user, error);
    pthread_mutex_unlock(&queue->lock);
    if (ok)
        arena_defer(arena, stop_watching, watcher);
    return ok ? watcher : NULL;
}

bool watcher_sleep(struct watcher *watcher, double seconds, int client)
{
    struct pollfd watched[] = {{watcher->alarm, POLLIN}, {client, POLLRDHUP}, {watcher->queue->closing, POLLIN}};
    poll(watched, COUNT_OF(watched), (int)ceil(1000 * fmax(seconds, 0)));
    eventfd_t rings = 0;
    eventfd_read(watcher->alarm, &rings);
    return !watched[1].revents && !watched[2].revents;
}

static bool wakes_at_end(void *context, struct job_event *event)
{
    const struct watcher *watcher = context;
    return event->job.record.id == watcher->awaited && job_has_ended(event->job.record.state);
}

void watcher_await_job(struct watcher *watcher, int64_t id, double seconds, int client)
{
    struct queue *queue = watcher->queue;
    pthread_mutex_lock(&queue->lock);
    watcher->awaited = id;
    watcher->handle = wakes_at_end;
    watcher->context = watcher;
    pthread_mutex_unlock(&queue->lock);

    /* Looked at only now, so that its end cannot fall in between. */
    struct arena arena = {0};
    struct error ignored;
    struct job_view job;
    bool is_pending = queue_get(queue, &arena, id, false, &job, &ignored) && !job_has_ended(job.record.state);
    arena_release(&arena);
    if (is_pending)
        watcher_sleep(watcher, seconds, client);
}

static bool is_at_rest(struct queue *queue)
{
    return queue_count_running(queue) + cluster_count_running(queue) == 0;
}

static bool wakes_at_rest(void *queue, struct job_event *event)
{
    return is_at_rest(queue);
}

void watcher_await_rest(struct watcher *watcher, double seconds, int client)
{
    struct queue *queue = watcher->queue;
    pthread_mutex_lock(&queue->lock);
    watcher->handle = wakes_at_rest;
    watcher->context = queue;
    bool is_busy = !is_at_rest(queue);
    pthread_mutex_unlock(&queue->lock);
    if (is_busy)
        watcher_sleep(watcher, seconds, client);
}
