/* From a job's JSON to a record that is ready for the queue. */
#include "queue/internal.h"

#include "base/files.h"
#include "base/text.h"
#include "sim/directory.h"
#include "sim/job.h"

#define PLAN_SECONDS 600.0

/* Each may take gigabytes and minutes that no job is charged for, so the rest wait their turn. */
enum { MOST_PLANNERS = 4, MOST_PLANNERS_OF_A_USER = 2 };

struct destination {
    const char *target;
    struct machine machine;
    double memory; /* the most that one job may use there */
};

static bool choose_target(const struct queue *queue, const struct job *job, const char **target, struct error *error)
{
    int gpus = queue->runner_count - 1;
    struct device_request request = job->device;
    if (request.kind == WANTS_GPU && gpus == 0)
        return fail_at(error, "/device", "The job asks for a GPU, and this daemon has none. Use \"auto\" or \"cpu\".");
    if (request.gpu_index >= gpus)
        return fail_at(error, "/device", "There is no gpu:%d. The last one is gpu:%d.", request.gpu_index, gpus - 1);
    if (request.gpu_index >= 0)
        *target = queue->runners[request.gpu_index].name;
    else
        *target = request.kind == WANTS_CPU || gpus == 0 ? "cpu" : "gpu";
    return true;
}

static bool choose_destination(struct queue *queue, const struct job *job, struct destination *to, struct error *error)
{
    *to = (struct destination){0};
    if (!choose_target(queue, job, &to->target, error))
        return false;
    pthread_mutex_lock(&queue->lock);
    FOR_EACH_RUNNER (runner, queue) {
        if (!runner_serves(runner, to->target))
            continue;
        to->machine = (struct machine){runner->kind == KIND_GPU, GREATER(runner->threads, 1)};
        /* A device that is down has not said what it has, so it gets the benefit of the doubt. */
        int64_t most = runner->memory ? policy_most_memory(runner->memory, runner->slot_count, false) : 1024 * GIB;
        to->memory = fmax(to->memory, (double)most);
    }
    pthread_mutex_unlock(&queue->lock);
    return true;
}

static cJSON *ask_planner(struct queue *queue, const struct submission *submission, const char *const *argv,
                          struct error *error)
{
    pthread_mutex_lock(&queue->lock);
    struct account *account = account_of(queue, submission->owner->id);
    while (!queue->quiet && (queue->planners >= MOST_PLANNERS || account->planners >= MOST_PLANNERS_OF_A_USER))
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->planners++;
    account->planners++;
    pthread_mutex_unlock(&queue->lock);

    cJSON *report = child_ask(submission->arena, argv, PLAN_SECONDS, queue->closing, error);

    pthread_mutex_lock(&queue->lock);
    queue->planners--;
    account->planners--;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return report;
}

/* The daemon itself never reads an uploaded file. */
static cJSON *plan_in_child(struct queue *queue, const struct submission *submission, struct machine machine,
                            struct error *error)
{
    struct arena *arena = submission->arena;
    if (!file_replace(arena_printf(arena, "%s/" JOB_SPEC, submission->staged), json_text(arena, submission->spec),
                      error))
        return NULL;
    const char *argv[] = {arena_printf(arena, "%s/" CPU_WORKER, queue->settings.workers),
                          "plan",
                          submission->staged,
                          machine.is_gpu ? "--for=gpu" : "--for=cpu",
                          arena_printf(arena, "--threads=%d", machine.threads),
                          NULL};
    return ask_planner(queue, submission, argv, error);
}

/* A job that is to run for long must be able to save itself, or it could neither give way nor outlive a crash. While a
 * checkpoint is written, the one before is still there. */
static bool check_disk(struct queue *queue, const cJSON *estimate, struct error *error)
{
    const struct queue_settings *settings = &queue->settings;
    double results = json_get_number(estimate, "result_bytes", 0);
    double seconds = json_get_number(estimate, "seconds", 0);
    bool will_be_saved =
        seconds > settings->checkpoint_seconds || (settings->turn_seconds > 0 && seconds > settings->turn_seconds);
    return queue_check_room(queue, results, "The results",
                            "Store fewer snapshots, raise the stride, or delete old jobs.", error) &&
           (!will_be_saved ||
            queue_check_room(queue, results + 2 * json_get_number(estimate, "checkpoint_bytes", 0),
                             "The results and the checkpoints", "Make the job smaller, or delete old jobs.", error));
}

static bool check_size(struct queue *queue, const struct submission *submission, const struct destination *to,
                       struct error *error)
{
    const cJSON *estimate = json_get(submission->report, "estimate");
    double memory = json_get_number(estimate, "memory_bytes", HUGE_VAL);
    if (memory > fmax(to->memory, SHORT_JOB_BYTES))
        return fail_at(error, json_get_string(submission->report, "size_pointer", ""),
                       "The job needs %s of memory, and the most that one can have on the %s is %s. Make it smaller.",
                       text_of_bytes(submission->arena, memory), to->machine.is_gpu ? "GPU" : "CPU",
                       text_of_bytes(submission->arena, to->memory));
    return check_disk(queue, estimate, error);
}

static struct job_record record_of(const struct job *job, const struct submission *submission, const char *target)
{
    const cJSON *estimate = json_get(submission->report, "estimate");
    double seconds = json_get_number(estimate, "seconds", 0);
    double memory = json_get_number(estimate, "memory_bytes", 0);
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
        .is_short = policy_is_short(seconds, memory),
        .estimated_seconds = seconds,
        .memory = (int64_t)memory,
        .expected_bytes = (int64_t)json_get_number(estimate, "result_bytes", 0),
        .state = JOB_QUEUED,
        .warnings = json_text(job->arena, json_get(submission->report, "warnings")),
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

bool queue_plan(struct queue *queue, struct submission *submission, struct error *error)
{
    if (submission->idempotency.key && !look_for_repeat(queue, submission, error))
        return false;
    if (submission->is_repeat)
        return true;
    struct job job;
    struct destination to;
    if (!job_read(&job, submission->arena, submission->spec, error) || !choose_destination(queue, &job, &to, error) ||
        !check_after(queue, submission, &job, error))
        return false;
    if (submission->staged)
        submission->report = plan_in_child(queue, submission, to.machine, error);
    else
        submission->report = job_plan(&job, to.machine, error) ? job_report(&job) : NULL;
    if (!submission->report || !check_size(queue, submission, &to, error))
        return false;

    cJSON_DeleteItemFromObjectCaseSensitive(submission->report, "size_pointer");
    json_set_string(json_get(submission->report, "estimate"), "device", to.target);
    submission->record = record_of(&job, submission, to.target);
    return true;
}
