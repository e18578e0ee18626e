/* The thread that starts jobs. It wakes whenever a job or a device changes, and does what policy.c says. */
#include "queue/internal.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "sim/directory.h"
#include "worker/channel.h"

#include <string.h>

#define RETRY_SECONDS 1.0

static const char *kind_of(const struct runner *runner)
{
    return runner->gpu_index < 0 ? "cpu" : "gpu";
}

bool runner_serves(const struct runner *runner, const char *target)
{
    return strcmp(target, runner->name) == 0 || strcmp(target, kind_of(runner)) == 0;
}

struct device_load runner_load(const struct runner *runner)
{
    struct device_load load = {.slots = runner->gpu_index < 0 ? CPU_SLOTS : GPU_SLOTS, .memory = runner->memory};
    for (const struct slot *slot = runner->slots; slot < runner->slots + load.slots; slot++) {
        if (slot->id == 0)
            continue;
        load.running++;
        load.running_long += !slot->is_short;
        load.long_memory += slot->is_short ? 0 : slot->memory;
        load.runs_one_alone |= slot->runs_alone;
    }
    return load;
}

struct slot *runner_slot(struct runner *runner, int64_t id)
{
    for (size_t i = 0; i < COUNT_OF(runner->slots); i++)
        if (runner->slots[i].id == id)
            return &runner->slots[i];
    return NULL;
}

struct slot *queue_find_slot(struct queue *queue, int64_t id, struct runner **runner)
{
    for (*runner = queue->runners; *runner < queue->runners + queue->runner_count; ++*runner)
        if (runner_slot(*runner, id))
            return runner_slot(*runner, id);
    return NULL;
}

/* Leaves job->id 0 if the device should start nothing. */
static bool choose(struct runner *runner, struct arena *arena, struct job_record *job, struct error *error)
{
    struct device_load load = runner_load(runner);
    const char *targets[] = {runner->name, kind_of(runner)};
    struct job_record heads[2 * COUNT_OF(targets)];
    size_t count = 0;
    for (size_t line = 0; line < COUNT_OF(heads) && runner->state == RUNNER_READY; line++) {
        struct job_record like = {.target = targets[line / 2], .is_short = line % 2};
        like.memory = like.is_short ? SHORT_JOB_BYTES : policy_long_memory(&load);
        if (!db_first_in_line(runner->queue->db, arena, &like, &heads[count], error))
            return false;
        count += heads[count].id != 0;
    }
    const struct job_record *chosen = policy_choose(&load, heads, count);
    *job = chosen ? *chosen : (struct job_record){0};
    return true;
}

/* The spec is written afresh for each attempt, so the copy in the directory needs no sync of its own. */
static bool write_spec(struct queue *queue, struct arena *arena, int64_t id, const char *directory, struct error *error)
{
    const char *spec = db_get_spec(queue->db, arena, id, error);
    return spec && directory_make(directory, error) &&
           file_replace(arena_printf(arena, "%s/" JOB_SPEC, directory), spec, error);
}

static bool start(struct runner *runner, struct arena *arena, struct job_record *job, struct error *error)
{
    struct queue *queue = runner->queue;
    const char *directory = queue_job_directory(queue, arena, job->id);
    job->device = runner->name;
    if (!write_spec(queue, arena, job->id, directory, error) || !queue_move(queue, job, JOB_RUNNING, error))
        return false;
    *runner_slot(runner, 0) = (struct slot){
        .id = job->id,
        .memory = job->memory,
        .is_short = job->is_short,
        .runs_alone = job->deaths >= DEATHS_TO_RUN_ALONE,
        .began = clock_seconds(),
    };
    cJSON *order = message_new(arena, "run");
    json_set_string(order, "directory", directory);
    json_set(order, "urgent", cJSON_CreateBool(job->is_short));
    runner_send(runner, job->id, order);
    return true;
}

/* Of the devices that have something to start, the least busy goes first, which spreads jobs over the GPUs. */
static bool start_one(struct queue *queue, struct arena *arena, bool *started, struct error *error)
{
    struct runner *best = NULL;
    struct job_record best_job = {0};
    for (struct runner *runner = queue->runners; runner < queue->runners + queue->runner_count; runner++) {
        struct job_record job;
        if (!choose(runner, arena, &job, error))
            return false;
        if (job.id != 0 && (!best || runner_load(runner).running < runner_load(best).running)) {
            best = runner;
            best_job = job;
        }
    }
    *started = best != NULL;
    return !best || start(best, arena, &best_job, error);
}

void *scheduler_run(void *context)
{
    struct queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (!queue->quiet) {
        struct arena arena = {0};
        struct error error;
        bool started = false;
        bool ok = start_one(queue, &arena, &started, &error);
        arena_release(&arena);
        if (!ok) {
            log_line("No job can be started for now. %s", error.detail);
            queue_pause(queue, RETRY_SECONDS);
        } else if (!started) {
            pthread_cond_wait(&queue->changed, &queue->lock);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}
