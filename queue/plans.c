/* Planning a job for a device, and checking that it fits. */
#include "queue/internal.h"

#include "base/files.h"
#include "base/text.h"
#include "sim/directory.h"

#include <string.h>

#define PLAN_SECONDS 600.0
#define MEMORY_IF_UNKNOWN (1024 * GIB)

/* Each may take gigabytes and minutes that no job is charged for, so the rest wait their turn. */
enum { MOST_PLANNERS = 4, MOST_PLANNERS_OF_A_USER = 2 };

struct destination {
    struct machine machine;
    double memory; /* the most that one job may use there */
};

static struct destination destination_of(struct queue *queue, const char *target)
{
    /* What the nodes have is for Slurm to say. */
    const struct slurm_settings *slurm = &queue->settings.slurm;
    if (strcmp(target, SLURM_DEVICE) == 0)
        return (struct destination){{slurm->gpu != NULL, (int)slurm->cpus}, MEMORY_IF_UNKNOWN};
    struct destination to = {0};
    pthread_mutex_lock(&queue->lock);
    FOR_EACH_RUNNER (runner, queue) {
        if (!runner_serves(runner, target))
            continue;
        to.machine = (struct machine){runner->kind == KIND_GPU, GREATER(runner->threads, 1)};
        /* A device that is down has not said what it has, so it gets the benefit of the doubt. */
        int64_t most =
            runner->memory ? policy_most_memory(runner->memory, runner->slot_count, false) : MEMORY_IF_UNKNOWN;
        to.memory = fmax(to.memory, (double)most);
    }
    pthread_mutex_unlock(&queue->lock);
    return to;
}

static cJSON *ask_planner(struct queue *queue, const struct plan_request *request, const char *const *argv,
                          struct error *error)
{
    pthread_mutex_lock(&queue->lock);
    struct account *account = account_of(queue, request->owner);
    while (!queue->quiet && (queue->planners >= MOST_PLANNERS || account->planners >= MOST_PLANNERS_OF_A_USER))
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->planners++;
    account->planners++;
    pthread_mutex_unlock(&queue->lock);

    cJSON *report = child_ask(request->arena, argv, PLAN_SECONDS, queue->closing, error);

    pthread_mutex_lock(&queue->lock);
    queue->planners--;
    account->planners--;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return report;
}

/* The daemon itself never reads an uploaded file. */
static cJSON *plan_in_child(struct queue *queue, const struct plan_request *request, struct machine machine,
                            struct error *error)
{
    struct arena *arena = request->arena;
    if (!file_replace(arena_printf(arena, "%s/" JOB_SPEC, request->directory), json_text(arena, request->job->spec),
                      error))
        return NULL;
    const char *argv[] = {arena_printf(arena, "%s/" CPU_WORKER, queue->settings.workers),
                          "plan",
                          request->directory,
                          machine.is_gpu ? "--for=gpu" : "--for=cpu",
                          arena_printf(arena, "--threads=%d", machine.threads),
                          request->is_early ? "--early" : NULL,
                          NULL};
    return ask_planner(queue, request, argv, error);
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

static bool check_size(struct queue *queue, struct arena *arena, const cJSON *report, const struct destination *to,
                       struct error *error)
{
    const cJSON *estimate = json_get(report, "estimate");
    double memory = json_get_number(estimate, "memory_bytes", HUGE_VAL);
    if (memory > fmax(to->memory, SHORT_JOB_BYTES))
        return fail_at(error, json_get_string(report, "size_pointer", ""),
                       "The job needs %s of memory, and the most that one can have on the %s is %s. Make it smaller.",
                       text_of_bytes(arena, memory), to->machine.is_gpu ? "GPU" : "CPU",
                       text_of_bytes(arena, to->memory));
    return check_disk(queue, estimate, error);
}

cJSON *plan_make(struct queue *queue, const struct plan_request *request, struct error *error)
{
    struct destination to = destination_of(queue, request->target);
    cJSON *report = NULL;
    if (request->directory)
        report = plan_in_child(queue, request, to.machine, error);
    else if (job_plan(request->job, to.machine, error))
        report = job_report(request->job);
    if (!report || !check_size(queue, request->arena, report, &to, error))
        return NULL;
    cJSON_DeleteItemFromObjectCaseSensitive(report, "size_pointer");
    json_set_string(json_get(report, "estimate"), "device", request->target);
    return report;
}

void plan_enter(struct arena *arena, const cJSON *report, int64_t input_bytes, struct job_record *job)
{
    const cJSON *estimate = json_get(report, "estimate");
    double memory = json_get_number(estimate, "memory_bytes", 0);
    job->estimated_seconds = json_get_number(estimate, "seconds", 0);
    job->is_short = policy_is_short(job->estimated_seconds, memory);
    job->memory = (int64_t)memory;
    job->stored_bytes = input_bytes;
    job->expected_bytes = input_bytes + (int64_t)json_get_number(estimate, "result_bytes", 0);
    job->warnings = json_text(arena, json_get(report, "warnings"));
}
