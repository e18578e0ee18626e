/* The file is made in staging/, which is cleared after a crash, and moves into the job's directory within a change to
 * the database. Deleting a job is such a change too, so the file never lands in a job that is gone. */
#include "queue/cache.h"

#include "base/files.h"
#include "base/trees.h"
#include "queue/internal.h"
#include "sim/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#define JOB_CACHE "cache"

static bool check_job_exists(const struct cached_file *file, struct error *error)
{
    struct arena arena = {0};
    struct job_view job;
    bool exists = queue_get(file->queue, &arena, file->job, false, &job, error);
    arena_release(&arena);
    return exists;
}

bool cache_may_go_on(void *thing, struct error *error)
{
    const struct cached_file *file = thing;
    if (descriptor_await(file->queue->closing, 0))
        return fail(error, ERROR_CLOSING, "The daemon is stopping. Ask again once it is back.");
    return check_job_exists(file, error);
}

struct placement {
    const struct cached_file *file;
    const char *draft;
};

/* It is not charged to the job's owner, who may not be the one who asked for it. */
static bool place(struct change *change, void *context)
{
    const struct placement *placement = context;
    const struct cached_file *file = placement->file;
    const char *directory = storage_path(change->queue, &change->arena, file->job, JOB_CACHE);
    struct job_record job;
    return change_get(change, file->job, &job) && directory_make(directory, change->error) &&
           path_rename(placement->draft, arena_printf(&change->arena, "%s/%s", directory, file->name), change->error);
}

static bool make(struct cached_file *file, struct arena *arena, struct error *error)
{
    /* An outdated file goes before its successor is made, so that the two never need room together. */
    if (!cache_may_go_on(file, error) || !tree_remove(storage_path(file->queue, arena, file->job, JOB_CACHE), error) ||
        !queue_check_room(file->queue, (double)file->bytes, "The file",
                          "Download the arrays as .npy, which takes no room, or delete old jobs.", error))
        return false;
    const char *staged = queue_stage(file->queue, arena, error);
    if (!staged)
        return false;
    struct placement placement = {file, arena_printf(arena, "%s/%s", staged, file->name)};
    return file->make(file, placement.draft, error) && queue_change(file->queue, place, &placement, error);
}

/* The lock is one on the job's results, and goes with the arena. Without locks, each caller makes its own file. */
static bool make_once(struct cached_file *file, const char *path, struct arena *arena, struct error *error)
{
    const char *results = storage_path(file->queue, arena, file->job, JOB_RESULTS);
    int lock = file_own(arena, open(results, O_RDONLY | O_CLOEXEC));
    if (lock < 0)
        return fail_errno(error, "Cannot open the results of job %" PRId64, file->job);
    TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    return file_exists(path) || make(file, arena, error);
}

int cache_open(struct cached_file *file, struct arena *arena, struct error *error)
{
    const char *path = storage_path(file->queue, arena, file->job, arena_printf(arena, JOB_CACHE "/%s", file->name));
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct arena making = {0};
    if (descriptor < 0 && make_once(file, path, &making, error)) {
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            error_set_errno(error, "Cannot open the job's file");
    }
    arena_release(&making);
    /* Whatever failed, if the job has been deleted then that is why. */
    if (descriptor < 0)
        check_job_exists(file, error);
    return file_own(arena, descriptor);
}
