/* A thread for each device. It starts the device's worker, records what that reports, and starts another if it dies. */
#include "queue/internal.h"

#include "base/clock.h"
#include "base/log.h"
#include "sim/directory.h"
#include "worker/channel.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define GREETING_SECONDS 60.0
#define FIRST_RETRY_SECONDS 1.0
#define LONGEST_RETRY_SECONDS 30.0

void runner_send(const struct runner *runner, int64_t id, cJSON *message)
{
    /* If the worker has gone, its runner is about to find out. */
    json_set_number(message, "id", (double)id);
    if (runner->worker.pid)
        channel_send(runner->worker.socket, message);
}

static bool record_death(struct runner *runner, struct arena *arena, const struct slot *slot, struct job_record *job,
                         const char *how, struct error *error)
{
    struct queue *queue = runner->queue;
    const char *log = arena_printf(arena, "%s/" JOB_LOG, queue_job_directory(queue, arena, job->id));
    if (queue->quiet) {
        log_to_file(log, "Stopped, because simqd is stopping.");
        return queue_put_back(queue, job, error);
    }
    log_to_file(log, "The worker on %s %s.", runner->name, how);
    job->deaths++;
    if (!slot->runs_alone || job->requested)
        return queue_put_back(queue, job, error);
    job->error = arena_printf(arena,
                              "The worker died %" PRId64 " times while this job ran, the last time with no other "
                              "job there: it %s. The job may need more memory than there is. If not, report this as a "
                              "fault in simqd.",
                              job->deaths, how);
    return queue_move(queue, job, JOB_FAILED, error);
}

static bool record_ending(struct queue *queue, struct arena *arena, struct job_record *job, const cJSON *ending,
                          struct error *error)
{
    const cJSON *warnings = json_get(ending, "warnings");
    const cJSON *summary = json_get(ending, "summary");
    if (cJSON_IsArray(warnings))
        job->warnings = json_text(arena, warnings);
    job->summary = summary ? json_text(arena, summary) : NULL;
    job->error = json_get_string(ending, "error", NULL);
    enum job_state state = job_state_named(json_get_string(ending, "is", ""));
    return queue_move(queue, job, state < JOB_STATES ? state : JOB_FAILED, error);
}

/* Frees a slot, given the worker's last word on its job or else how the worker died. While the database cannot be
 * written, the outcome is held here and not lost. */
static void settle(struct runner *runner, struct slot *slot, const cJSON *ending, const char *death)
{
    struct queue *queue = runner->queue;
    double seconds = clock_seconds() - slot->began;
    for (;;) {
        struct arena arena = {0};
        struct error error;
        struct job_record job;
        bool ok = db_get_job(queue->db, &arena, slot->id, &job, &error);
        job.run_seconds += seconds;
        job.progress = slot->progress;
        ok = ok && (ending ? record_ending(queue, &arena, &job, ending, &error)
                           : record_death(runner, &arena, slot, &job, death, &error));
        arena_release(&arena);
        if (ok || queue->quiet)
            break;
        log_line("The end of job %" PRId64 " cannot be saved yet. %s", slot->id, error.detail);
        queue_pause(queue, FIRST_RETRY_SECONDS);
    }
    *slot = (struct slot){0};
}

static void take_report(struct runner *runner, const cJSON *report)
{
    struct slot *slot = runner_slot(runner, (int64_t)json_get_number(report, "id", -1));
    if (slot && message_is(report, "progress"))
        slot->progress = json_get_number(report, "progress", 0);
    else if (slot)
        settle(runner, slot, report, NULL);
}

/* Lets go of the lock while it waits. */
static cJSON *receive(struct runner *runner, struct buffer *unread, struct arena *arena, double seconds)
{
    pthread_mutex_unlock(&runner->queue->lock);
    cJSON *message = channel_receive(runner->worker.socket, unread, arena, seconds);
    pthread_mutex_lock(&runner->queue->lock);
    return message;
}

static void set_state(struct runner *runner, enum runner_state state, const char *problem)
{
    runner->state = state;
    snprintf(runner->problem, sizeof runner->problem, "%s", problem);
    if (state == RUNNER_DOWN && !runner->queue->quiet)
        log_line("%s is not working, so its jobs wait. %s", runner->name, problem);
    pthread_cond_broadcast(&runner->queue->changed);
}

static void listen_to_worker(struct runner *runner, struct buffer *unread, const cJSON *greeting)
{
    snprintf(runner->model, sizeof runner->model, "%s", json_get_string(greeting, "model", ""));
    runner->memory = (int64_t)json_get_number(greeting, "memory", 0);
    runner->threads = (int)json_get_number(greeting, "threads", 1);
    set_state(runner, RUNNER_READY, "");
    for (bool alive = true; alive;) {
        struct arena arena = {0};
        const cJSON *report = receive(runner, unread, &arena, 0);
        alive = report != NULL;
        if (report)
            take_report(runner, report);
        arena_release(&arena);
    }
    set_state(runner, RUNNER_STARTING, "");
}

/* A GPU's driver can take seconds to let a process go, so this too lets go of the lock. */
static const char *end_worker(struct runner *runner, struct arena *arena)
{
    struct child worker = runner->worker;
    runner->worker = (struct child){0};
    pthread_mutex_unlock(&runner->queue->lock);
    const char *how = child_end(&worker, arena);
    pthread_mutex_lock(&runner->queue->lock);
    return how;
}

/* One worker's whole life. False if it never got ready. */
static bool run_worker(struct runner *runner, struct arena *arena, struct error *error)
{
    const struct queue_settings *settings = &runner->queue->settings;
    const char *argv[] = {
        arena_printf(arena, "%s/%s", settings->workers, runner->gpu_index < 0 ? CPU_WORKER : GPU_WORKER), "serve",
        arena_printf(arena, "--index=%d", GREATER(runner->gpu_index, 0)),
        arena_printf(arena, "--threads=%d", settings->threads), NULL};
    if (!child_start(&runner->worker, argv, CHANNEL_DESCRIPTOR, error))
        return false;

    struct buffer *unread = buffer_new(arena, GIB);
    const cJSON *greeting = receive(runner, unread, arena, GREETING_SECONDS);
    if (message_is(greeting, "ready"))
        listen_to_worker(runner, unread, greeting);
    const char *how = end_worker(runner, arena);
    if (!message_is(greeting, "ready"))
        return fail(error, ERROR_SYSTEM, "%s",
                    json_get_string(greeting, "error", arena_printf(arena, "Its worker %s.", how)));

    if (!runner->queue->quiet)
        log_line("The worker on %s %s. Starting another.", runner->name, how);
    for (size_t i = 0; i < COUNT_OF(runner->slots); i++)
        if (runner->slots[i].id != 0)
            settle(runner, &runner->slots[i], NULL, how);
    return true;
}

void *runner_run(void *context)
{
    struct runner *runner = context;
    pthread_mutex_lock(&runner->queue->lock);
    for (double pause = FIRST_RETRY_SECONDS; !runner->queue->quiet;) {
        struct arena arena = {0};
        struct error error;
        bool was_ready = run_worker(runner, &arena, &error);
        arena_release(&arena);
        if (!was_ready) {
            set_state(runner, RUNNER_DOWN, error.detail);
            queue_pause(runner->queue, pause);
        }
        pause = was_ready ? FIRST_RETRY_SECONDS : fmin(2 * pause, LONGEST_RETRY_SECONDS);
    }
    pthread_mutex_unlock(&runner->queue->lock);
    return NULL;
}
