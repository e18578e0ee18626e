/* The file is made in staging/, which is cleared after a crash, and moves into the job's directory within a change to
 * the database. Deleting a job is such a change too, so the file never lands in a job that is gone. */
#include "queue/cache.h"

#include "base/files.h"
#include "base/text.h"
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
    const char *draft; /* NULL to take the cached file away */
};

static bool place(struct change *change, void *context)
{
    const struct placement *placement = context;
    const struct cached_file *file = placement->file;
    struct arena *arena = &change->arena;
    const char *directory = storage_path(change->queue, arena, file->job, JOB_CACHE);
    struct job_record job;
    if (!change_get(change, file->job, &job))
        return false;
    /* The draft is gone if this is a second try. */
    if (placement->draft && file_exists(placement->draft) &&
        !(directory_make(directory, change->error) &&
          path_rename(placement->draft, arena_printf(arena, "%s/%s", directory, file->name), change->error)))
        return false;
    /* A job that has only just ended may still have its checkpoint, which does not count. */
    if (!tree_remove(storage_path(change->queue, arena, file->job, JOB_CHECKPOINT), change->error))
        return false;
    job.stored_bytes = tree_size(queue_job_directory(change->queue, arena, file->job));
    return change_save(change, &job);
}

/* An outdated file goes before its successor is made, so that the two never need room together. */
static bool clear(const struct cached_file *file, struct arena *arena, struct error *error)
{
    const char *directory = storage_path(file->queue, arena, file->job, JOB_CACHE);
    return !file_exists(directory) ||
           (tree_remove(directory, error) && queue_change(file->queue, place, &(struct placement){file}, error));
}

static bool check_room(const struct cached_file *file, struct arena *arena, struct error *error)
{
    int64_t room = GREATER(disk_measure(file->queue) - DISK_FLOOR_BYTES, 0);
    return file->bytes < room ||
           fail(error, ERROR_NO_SPACE,
                "The file would take %s, and the disk has %s free for it. Download the arrays as .npy, which takes no "
                "room, or delete old jobs.",
                text_of_bytes(arena, (double)file->bytes), text_of_bytes(arena, (double)room));
}

static bool make(struct cached_file *file, const char *path, struct arena *arena, struct error *error)
{
    if (!cache_may_go_on(file, error) || !clear(file, arena, error) || !check_room(file, arena, error))
        return false;
    const char *staged = queue_stage(file->queue, arena, error);
    if (!staged)
        return false;
    struct placement placement = {file, arena_printf(arena, "%s/%s", staged, file->name)};
    if (!file->make(file, placement.draft, error))
        return false;
    if (queue_change(file->queue, place, &placement, error))
        return true;
    unlink(path); /* which would not be counted */
    return false;
}

/* The lock is one on the job's results, and goes with the arena. */
static bool make_once(struct cached_file *file, const char *path, struct arena *arena, struct error *error)
{
    const char *results = storage_path(file->queue, arena, file->job, JOB_RESULTS);
    int lock = file_own(arena, open(results, O_RDONLY | O_CLOEXEC));
    if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) != 0)
        return fail_errno(error, "Cannot lock the results of job %" PRId64, file->job);
    return file_exists(path) || make(file, path, arena, error);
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
