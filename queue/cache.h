/* A file that is made from a finished job's results at the first request, and kept with the job. */
#pragma once

#include "queue/queue.h"

struct cached_file {
    struct queue *queue;
    int64_t job;
    const char *name; /* which must change whenever the content would. A job keeps only the newest. */
    int64_t bytes;    /* about */

    /* Writes and syncs it, and calls cache_may_go_on() now and then. */
    bool (*make)(struct cached_file *file, const char *path, struct error *error);
    void *context;
};

/* Opens it for as long as the arena lives, or returns -1. Of callers who come together, one makes it and the rest wait.
 */
int cache_open(struct cached_file *file, struct arena *arena, struct error *error);

/* Takes a struct cached_file. False once the daemon is stopping or the job is gone. */
bool cache_may_go_on(void *file, struct error *error);
