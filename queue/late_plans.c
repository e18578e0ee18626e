/* The thread that plans the jobs which read from a job that was not done when they came.
 *
 * It collects what such a job reads as soon as that is there, even if the job is paused or waits for more, so that a
 * deleted job's directory need not stay for long. Each step ends in one commit, and can be done again after a crash. */
#include "base/trees.h"
#include "queue/internal.h"

#include "base/files.h"
#include "base/log.h"
#include "sim/directory.h"
#include "sim/source.h"

#include <inttypes.h>
#include <string.h>

#define RETRY_SECONDS 1.0

struct late_job {
    struct queue *queue;
    struct arena arena;
    int64_t id;
    const char *directory;
    struct job_view view;
    struct job job;

    /* What is being collected. */
    int64_t source;
    const char *links;

    /* The outcome is a report or else a failure. */
    cJSON *report;
    struct error failure;
};

static bool place_links(struct change *change, void *context)
{
    struct late_job *late = context;
    struct error *error = change->error;
    const char *target = source_directory(&change->arena, late->directory, late->source);
    struct job_record job;
    if (!change_get(change, late->id, &job) || !storage_settle(late->queue, late->id, true, error))
        return false;
    /* The links are gone if this is a second try, after a commit that failed. */
    if (file_exists(late->links) && (!tree_remove(target, error) || !path_rename(late->links, target, error)))
        return false;
    job.stored_bytes = tree_size(late->directory);
    return path_sync_name(target, error) && db_drop_read(change->db, late->id, late->source, error) &&
           change_save(change, &job);
}

/* The links are made in staging/ and moved within a change, so they never land in a job that has been deleted. */
static bool collect(struct late_job *late, struct error *error)
{
    struct queue *queue = late->queue;
    struct ids sources;
    struct db *db = db_borrow(queue->readers);
    bool ok = db_list_collectable(db, &late->arena, late->id, &sources, error);
    db_give_back(queue->readers, db);
    for (size_t i = 0; ok && i < sources.count; i++) {
        late->source = sources.at[i];
        late->links = queue_stage(queue, &late->arena, error);
        ok = late->links && sources_link(queue, &late->job, late->source, late->links, error) &&
             tree_sync(late->links, error) && queue_change(queue, place_links, late, error);
    }
    return ok;
}

static bool check_all_collected(struct late_job *late, struct error *error)
{
    int64_t source = 0;
    struct db *db = db_borrow(late->queue->readers);
    bool ok = db_find_source(db, late->id, &source, error);
    db_give_back(late->queue->readers, db);
    return ok &&
           (source == 0 || fail(error, ERROR_FORBIDDEN,
                                "Job %" PRId64 " is no longer shared. Once it is again, resume this one.", source));
}

static bool is_due(const struct job_record *job)
{
    return job->is_unplanned && job->state == JOB_QUEUED && !job->awaits;
}

static bool plan(struct late_job *late, struct error *error)
{
    const struct job_record *record = &late->view.record;
    struct plan_request request = {&late->arena, record->owner_id, record->target, late->directory, &late->job};
    late->report = check_all_collected(late, error) ? plan_make(late->queue, &request, error) : NULL;
    return late->report != NULL;
}

static bool record_failure(struct change *change, struct job_record *job, const struct error *why)
{
    job->error = arena_printf(&change->arena, "It cannot run on what it reads from other jobs%s%s%s. %s",
                              *why->field ? " (at " : "", why->field, *why->field ? ")" : "", why->detail);
    return change_move(change, job, JOB_FAILED);
}

/* The quota has allowed for the provisional estimate already. */
static bool check_quota(struct queue *queue, const struct job_record *before, const struct job_record *job,
                        struct error *error)
{
    int64_t more = job->expected_bytes - GREATER(before->expected_bytes, before->stored_bytes);
    pthread_mutex_lock(&queue->lock);
    bool ok = account_check_quota(queue, job->owner_id, 0, GREATER(more, 0), error);
    pthread_mutex_unlock(&queue->lock);
    return ok;
}

/* If the job was changed meanwhile, that change has told the planner to look again. */
static bool record_plan(struct change *change, void *context)
{
    struct late_job *late = context;
    struct job_record before;
    if (!change_get(change, late->id, &before))
        return change->error->kind == ERROR_NOT_FOUND;
    const char *spec = db_get_spec(change->db, &change->arena, late->id, change->error);
    if (!spec || !is_due(&before) || strcmp(spec, late->view.spec) != 0)
        return spec != NULL;
    if (!late->report)
        return record_failure(change, &before, &late->failure);

    struct job_record job = before;
    struct error why;
    job.is_unplanned = false;
    plan_enter(&change->arena, late->report, tree_size(late->directory), &job);
    if (!check_quota(change->queue, &before, &job, &why))
        return record_failure(change, &before, &why);
    return db_set_spec(change->db, job.id, json_text(&change->arena, json_get(late->report, "spec")), change->error) &&
           change_save(change, &job);
}

/* False if it is to be tried again. */
static bool attend(struct late_job *late, struct error *error)
{
    struct arena *arena = &late->arena;
    struct error *failure = &late->failure;
    if (!queue_get(late->queue, arena, late->id, true, &late->view, error))
        return error->kind == ERROR_NOT_FOUND;
    late->directory = queue_job_directory(late->queue, arena, late->id);
    cJSON *spec = json_parse_text(arena, late->view.spec, failure);
    bool ok = spec && job_read(&late->job, arena, spec, failure) && collect(late, failure);
    if (!is_due(&late->view.record) || (ok && !plan(late, failure) && failure->kind == ERROR_CLOSING))
        return true;
    return queue_change(late->queue, record_plan, late, error);
}

static bool attend_to_all(struct queue *queue, struct error *error)
{
    struct arena arena = {0};
    struct ids ids = {0};
    struct db *db = db_borrow(queue->readers);
    bool ok = db_list_jobs_to_plan(db, &arena, &ids, error);
    db_give_back(queue->readers, db);
    for (size_t i = 0; ok && i < ids.count && !descriptor_await(queue->closing, 0); i++) {
        struct late_job late = {queue, .id = ids.at[i]};
        ok = attend(&late, error);
        arena_release(&late.arena);
    }
    arena_release(&arena);
    return ok && removal_finish(queue, error);
}

/* A plan is for a device, and a worker says what its device has only once it has started. */
static bool has_work(const struct queue *queue)
{
    FOR_EACH_RUNNER (runner, queue)
        if (runner->state == RUNNER_STARTING && runner->memory == 0)
            return false;
    return queue->has_news_for_planner;
}

void *planner_run(void *context)
{
    struct queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (!queue->quiet) {
        if (!has_work(queue)) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        queue->has_news_for_planner = false;
        pthread_mutex_unlock(&queue->lock);
        struct error error;
        bool ok = attend_to_all(queue, &error);
        if (!ok)
            log_warning("Jobs that read from others cannot be planned for now. %s", error.detail);
        pthread_mutex_lock(&queue->lock);
        queue->has_news_for_planner |= !ok;
        if (!ok)
            queue_pause(queue, RETRY_SECONDS);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}
