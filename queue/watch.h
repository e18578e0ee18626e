/* Hearing of changes as they happen, so that nothing has to poll. */
#pragma once

#include "queue/queue.h"

/* A watcher holds a connection, so these stay well under the limit on those. */
enum { MOST_WATCHERS = 1500, MOST_WATCHERS_OF_A_USER = 250 };

struct job_event {
    enum { EVENT_CHANGED, EVENT_PROGRESS, EVENT_DELETED } kind;
    struct job_view job; /* for progress, only the id, the progress, run_seconds and eta_seconds */

    /* So that a hundred watchers do not each put the same event into words. The notes start as NULL. */
    struct arena *arena;
    const char *notes[2];
};

struct watcher;

/* Returns true to wake its watcher. It is called on other threads with the queue locked, so it must be quick, and must
 * not call the queue. */
typedef bool event_handler(void *context, struct job_event *event);

/* Watches until the arena is released. One watcher too many is ERROR_OVER_QUOTA. `handle` may be NULL. */
struct watcher *queue_watch(struct queue *queue, struct arena *arena, int64_t user, event_handler *handle,
                            void *context, struct error *error);

/* Sleeps until it is woken or the time is up. False if the other end of the socket `client` has hung up, or the queue
 * is closing. */
bool watcher_sleep(struct watcher *watcher, double seconds, int client);

/* The same, until a job has ended or is gone. */
void watcher_await_job(struct watcher *watcher, int64_t id, double seconds, int client);

/* The same, until no job is running. */
void watcher_await_rest(struct watcher *watcher, double seconds, int client);
