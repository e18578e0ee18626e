/* From a job's JSON to a record that is ready for the queue. */
#include "queue/internal.h"

#include <inttypes.h>

static bool choose_target(const struct queue *queue, const struct job *job, const char **target, struct error *error)
{
    int gpus = queue->runner_count - 1;
    struct device_request request = job->device;
    if (request.kind == WANTS_GPU && gpus == 0)
        return fail_at(error, "/device", "The job asks for a GPU, and this daemon has none. Use \"auto\" or \"cpu\".");
    if (request.gpu_index >= gpus)
        return fail_at(error, "/device", "There is no gpu:%d. The last one is gpu:%d.", request.gpu_index, gpus - 1);
    if (request.kind == WANTS_SLURM && !queue->settings.slurm.partition)
        return fail_at(error, "/device",
                       "The job asks for Slurm, and this daemon has no cluster. Use \"auto\", or have an admin set "
                       "slurm-partition.");
    if (request.kind == WANTS_SLURM)
        *target = SLURM_DEVICE;
    else if (request.gpu_index >= 0)
        *target = queue->runners[request.gpu_index].name;
    else
        *target = request.kind == WANTS_CPU || gpus == 0 ? "cpu" : "gpu";
    return true;
}

static struct job_record record_of(const struct job *job, const struct submission *submission, const char *target)
{
    return (struct job_record){
        .type = job->type->name,
        .name = job->name,
        .owner_id = submission->owner->id,
        .owner = submission->owner->name,
        .tags = json_text(job->arena, json_get(job->spec, "tags")),
        .priority = job->priority,
        .admin_priority = submission->owner->is_admin ? job->priority : 0,
        .time_limit = job->time_limit,
        .shared = job->shared,
        .keep = job->keep,
        .target = target,
        .may_spill = job->device.kind == WANTS_AUTO,
        .is_unplanned = submission->uncollected.count > 0,
        .state = JOB_QUEUED,
    };
}

static bool look_for_repeat(struct queue *queue, struct submission *submission, struct error *error)
{
    struct db *db = db_borrow(queue->readers);
    bool ok = db_find_idempotency(db, submission->owner->id, submission->idempotency, &submission->record.id, error);
    db_give_back(queue->readers, db);
    submission->is_repeat = ok && submission->record.id != 0;
    return ok;
}

/* This is checked again when the job is stored. Here it serves a dry run, and saves planning in vain. */
static bool check_after(struct queue *queue, struct submission *submission, const struct job *job, struct error *error)
{
    struct ids after = submission->after = (struct ids){job->after.count, job->after.items};
    if (after.count == 0)
        return true;
    struct db *db = db_borrow(queue->readers);
    bool ok = intake_check_after(db, submission->arena, &after, error);
    db_give_back(queue->readers, db);
    return ok;
}

/* An early plan has stand-ins for what is to come, so neither the defaults that it chose nor its warnings hold. */
static void make_provisional(struct submission *submission)
{
    const char *sentence = arena_printf(submission->arena,
                                        "Job %" PRId64 " is not done, so the estimate is provisional. This job is "
                                        "planned, and checked in full, once the results that it reads are there.",
                                        submission->uncollected.at[0]);
    json_set_copy(submission->report, "spec", submission->spec);
    json_set(submission->report, "warnings", cJSON_CreateStringArray(&sentence, 1));
    submission->record.warnings = "[]";
}

bool queue_plan(struct queue *queue, struct submission *submission, struct error *error)
{
    if (submission->idempotency.key && !look_for_repeat(queue, submission, error))
        return false;
    if (submission->is_repeat)
        return true;
    struct job job;
    const char *target = NULL;
    if (!job_read(&job, submission->arena, submission->spec, error) || !choose_target(queue, &job, &target, error) ||
        !check_after(queue, submission, &job, error) || !sources_take(queue, submission, &job, error))
        return false;
    bool is_early = submission->uncollected.count > 0;
    struct plan_request request = {submission->arena, submission->owner->id, target, submission->staged, &job,
                                   is_early};
    submission->report = plan_make(queue, &request, error);
    if (!submission->report)
        return false;
    submission->record = record_of(&job, submission, target);
    plan_enter(submission->arena, submission->report, 0, &submission->record);
    if (is_early)
        make_provisional(submission);
    return true;
}
