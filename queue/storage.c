/* The data directory: lock and jobs.db, and there or in the job-data, jobs/ID/ and staging/.
 *
 * A job's row and its directory cannot appear in one step. So while the row is being added, the directory is
 * staging/ID, and after a crash it goes to jobs/ if the row exists and is removed if not. Nothing under jobs/ is ever
 * removed for want of a row. */
#include "base/trees.h"
#include "queue/internal.h"

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "sim/directory.h"
#include "sim/parsed.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

const char *queue_job_directory(const struct queue *queue, struct arena *arena, int64_t id)
{
    return arena_printf(arena, "%s/jobs/%" PRId64, queue->settings.job_data, id);
}

const char *storage_path(const struct queue *queue, struct arena *arena, int64_t id, const char *name)
{
    return arena_printf(arena, "%s/%s", queue_job_directory(queue, arena, id), name);
}

/* The kernel drops the lock however the process ends, so it never goes stale. */
static bool lock_directory(struct arena *arena, const char *directory, const char *setting, struct error *error)
{
    int lock = file_own(arena, open(arena_printf(arena, "%s/lock", directory), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return fail(error, ERROR_CONFLICT, "Another simqd is using %s. Stop it, or give this one another --%s.",
                    directory, setting);
    return fail_errno(error, "Cannot lock %s", directory);
}

/* It is not made here, since it may be missing only because its file system is not mounted. That may have no locks. */
static bool claim_job_data(struct arena *arena, const struct queue_settings *settings, struct error *error)
{
    const char *left_behind = arena_printf(arena, "%s/jobs", settings->data);
    if (access(settings->job_data, W_OK | X_OK) != 0)
        return fail_errno(error, "Cannot use %s as job-data", settings->job_data);
    if (rmdir(left_behind) != 0 && errno != ENOENT)
        return fail(error, ERROR_CONFLICT, "There are jobs in %s. Move that directory into the job-data, %s.",
                    left_behind, settings->job_data);
    return lock_directory(arena, settings->job_data, "job-data", error) || error->kind != ERROR_CONFLICT;
}

bool storage_claim(struct arena *arena, struct queue_settings *settings, struct error *error)
{
    if (!directory_make(settings->data, error) || !lock_directory(arena, settings->data, "data", error))
        return false;
    const char *job_data = settings->job_data ? settings->job_data : settings->data;
    if (settings->job_data && !path_is_same_file(job_data, settings->data) && !claim_job_data(arena, settings, error))
        return false;
    /* A cluster's nodes start in another directory. */
    settings->job_data = path_absolute(arena, job_data);
    return directory_make(arena_printf(arena, "%s/jobs", job_data), error) &&
           directory_make(arena_printf(arena, "%s/staging", job_data), error) && path_sync(job_data, error);
}

static void remove_staged(void *path)
{
    struct error error;
    if (!tree_remove(path, &error))
        log_line("%s", error.detail);
}

const char *queue_stage(struct queue *queue, struct arena *arena, struct error *error)
{
    char *path = arena_printf(arena, "%s/staging/upload-XXXXXX", queue->settings.job_data);
    if (!mkdtemp(path)) {
        error_set_errno(error, "Cannot store the upload");
        return NULL;
    }
    arena_defer(arena, remove_staged, path);
    bool ok = directory_make(arena_printf(arena, "%s/" JOB_FILES, path), error) && parsed_prepare(path, error);
    return ok ? path : NULL;
}

static const char *staged_path(const struct queue *queue, struct arena *arena, int64_t id)
{
    return arena_printf(arena, "%s/staging/%" PRId64, queue->settings.job_data, id);
}

bool storage_stage_as(const struct queue *queue, const char *directory, int64_t id, struct error *error)
{
    struct arena arena = {0};
    const char *path = staged_path(queue, &arena, id);
    bool ok = tree_remove(path, error) && path_rename(directory, path, error) && path_sync_name(path, error);
    arena_release(&arena);
    return ok;
}

bool storage_settle(const struct queue *queue, int64_t id, bool job_exists, struct error *error)
{
    struct arena arena = {0};
    const char *path = staged_path(queue, &arena, id);
    bool ok = !file_exists(path) || (job_exists ? path_rename(path, queue_job_directory(queue, &arena, id), error)
                                                : tree_remove(path, error));
    arena_release(&arena);
    return ok;
}

/* `id` is 0 if the entry's name is not a number. */
typedef bool entry_handler(struct queue *queue, struct arena *arena, const char *path, int64_t id, struct error *error);

static bool for_each_entry(struct queue *queue, const char *folder, entry_handler *handle, struct error *error)
{
    struct arena arena = {0};
    DIR *directory = opendir(arena_printf(&arena, "%s/%s", queue->settings.job_data, folder));
    bool ok = directory || fail_errno(error, "Cannot read %s/%s", queue->settings.job_data, folder);
    for (const struct dirent *entry; ok && (entry = readdir(directory));) {
        int64_t id = 0;
        const char *path = arena_printf(&arena, "%s/%s/%s", queue->settings.job_data, folder, entry->d_name);
        ok =
            entry->d_name[0] == '.' || handle(queue, &arena, path, text_to_integer(entry->d_name, &id) ? id : 0, error);
        arena_release(&arena);
    }
    if (directory)
        closedir(directory);
    arena_release(&arena);
    return ok;
}

static bool settle_staged(struct queue *queue, struct arena *arena, const char *path, int64_t id, struct error *error)
{
    struct job_record job;
    if (db_get_job(queue->db, arena, id, &job, error))
        return path_rename(path, queue_job_directory(queue, arena, id), error);
    return error->kind == ERROR_NOT_FOUND && tree_remove(path, error);
}

/* If the database was lost or is an older copy, new jobs must not write over the results that are still here. And a
 * crash may have come between a job's end and the removal of its checkpoint. */
static bool review_job(struct queue *queue, struct arena *arena, const char *path, int64_t id, struct error *error)
{
    const char *checkpoint = storage_path(queue, arena, id, JOB_CHECKPOINT);
    struct job_record job;
    struct error ignored;
    if (file_exists(checkpoint) && db_get_job(queue->db, arena, id, &job, &ignored) && job.state == JOB_DONE)
        tree_remove(checkpoint, &ignored);
    return db_reserve_ids(queue->db, id, error);
}

/* For the jobs of a database from before sizes were kept. */
static bool measure_jobs(struct queue *queue, struct error *error)
{
    struct arena list = {0};
    struct ids ids;
    bool ok = db_list_unmeasured(queue->db, &list, &ids, error);
    for (size_t i = 0; ok && i < ids.count; i++) {
        struct arena arena = {0};
        struct job_record job;
        ok = db_get_job(queue->db, &arena, ids.at[i], &job, error);
        job.stored_bytes = tree_size(queue_job_directory(queue, &arena, ids.at[i]));
        ok = ok && db_update_job(queue->db, &job, error);
        arena_release(&arena);
    }
    arena_release(&list);
    return ok;
}

bool storage_recover(struct queue *queue, struct error *error)
{
    return for_each_entry(queue, "staging", settle_staged, error) && db_begin(queue->db, error) &&
           db_end(queue->db, for_each_entry(queue, "jobs", review_job, error) && measure_jobs(queue, error), error);
}
