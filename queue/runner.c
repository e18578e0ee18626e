/* A thread for each device. It starts the device's worker, listens to it, and starts another if it dies. */
#include "queue/internal.h"

#include "base/clock.h"
#include "base/log.h"
#include "worker/channel.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#define GREETING_SECONDS 60.0
#define FIRST_RETRY_SECONDS 1.0
#define LONGEST_RETRY_SECONDS 30.0
#define SECONDS_BETWEEN_PROGRESS_EVENTS 0.25

void runner_end_hung_worker(struct runner *runner)
{
    if (runner->is_hung || !runner->worker.pid)
        return;
    runner->is_hung = true;
    kill(runner->worker.pid, SIGKILL);
    shutdown(runner->worker.socket, SHUT_RDWR);
}

static void announce_progress(struct queue *queue, struct slot *slot)
{
    if (clock_seconds() - slot->announced < SECONDS_BETWEEN_PROGRESS_EVENTS)
        return;
    slot->announced = clock_seconds();
    struct job_record job = {.id = slot->ticket.id, .progress = slot->progress, .run_seconds = slot_run_seconds(slot)};
    queue_announce(queue, &(struct job_event){EVENT_PROGRESS, {job, .eta_seconds = slot_eta(slot)}});
}

static struct slot *slot_named_in(struct runner *runner, const cJSON *message)
{
    return runner_slot(runner, (int64_t)json_get_number(message, "id", -1));
}

static void take_pulse(struct runner *runner, const cJSON *jobs)
{
    for (const cJSON *job = jobs ? jobs->child : NULL; job; job = job->next) {
        struct slot *slot = slot_named_in(runner, job);
        if (!slot)
            continue;
        slot->progress = json_get_number(job, "progress", slot->progress);
        announce_progress(runner->queue, slot);
        if (json_get_number(job, "silent", 0) >
            runner->queue->settings.hang_seconds + (double)slot->ticket.memory / SLOWEST_BYTES_A_SECOND)
            runner_end_hung_worker(runner);
    }
}

/* A job that cannot be saved runs on rather than lose its work to make way, and is asked again after another turn. */
static void take_failed_save(struct slot *slot, const cJSON *report)
{
    log_warning("Job %" PRId64 " could not be saved. %s", slot->ticket.id, json_get_string(report, "error", ""));
    slot->unsaved_since = clock_seconds();
    if (slot->stop == STOP_IF_SAVED_SENT) {
        slot->stop = STOP_NOT_SENT;
        slot->turn_began = clock_seconds();
    }
}

static void take_report(struct runner *runner, const cJSON *report)
{
    runner->available = (int64_t)json_get_number(report, "available", (double)runner->available);
    struct slot *slot = slot_named_in(runner, report);
    if (!slot)
        take_pulse(runner, json_get(report, "jobs"));
    else if (message_is(report, "saved"))
        outcome_of_checkpoint(runner, slot, json_get_number(report, "progress", 0));
    else if (message_is(report, "unsaved"))
        take_failed_save(slot, report);
    else
        outcome_of_attempt(runner, slot, report);
}

/* Lets go of the lock while it waits. */
static cJSON *receive(struct runner *runner, struct buffer *unread, struct arena *arena, double seconds)
{
    runner->listening_since = clock_seconds();
    pthread_mutex_unlock(&runner->queue->lock);
    cJSON *message = channel_receive(runner->worker.socket, unread, arena, seconds);
    pthread_mutex_lock(&runner->queue->lock);
    runner->listening_since = 0;
    return message;
}

static void set_state(struct runner *runner, enum runner_state state, const char *problem)
{
    runner->state = state;
    snprintf(runner->problem, sizeof runner->problem, "%s", problem);
    if (state == RUNNER_DOWN && !runner->queue->quiet)
        log_warning("%s is not working, so its jobs wait. %s", runner->name, problem);
    pthread_cond_broadcast(&runner->queue->changed);
}

static void listen_to_worker(struct runner *runner, struct buffer *unread, const cJSON *greeting)
{
    snprintf(runner->model, sizeof runner->model, "%s", json_get_string(greeting, "model", ""));
    runner->memory = (int64_t)json_get_number(greeting, "memory", 0);
    runner->available = (int64_t)json_get_number(greeting, "available", 0);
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
static struct child_ending end_worker(struct runner *runner, struct arena *arena)
{
    struct queue *queue = runner->queue;
    struct child worker = runner->worker;
    runner->worker = (struct child){0};
    pthread_mutex_unlock(&queue->lock);
    struct child_ending ending = child_end(&worker, arena);
    /* A job whose start is being committed has no slot yet. Once that is over, the slots hold all this worker's jobs.
     */
    pthread_mutex_lock(&queue->writing);
    pthread_mutex_unlock(&queue->writing);
    pthread_mutex_lock(&queue->lock);
    return ending;
}

static void account_for_death(struct runner *runner, struct child_ending ending)
{
    const char *how = runner->is_hung ? "stopped answering, and was killed" : ending.text;
    int blame = ending.signal == SIGKILL && !runner->is_hung ? BLAME_FOR_A_KILL : BLAME_FOR_A_CRASH;
    if (ending.was_clean || runner->queue->quiet)
        blame = 0;
    if (!runner->queue->quiet) {
        log_warning("The worker on %s %s. Starting another.", runner->name, how);
        runner->deaths++;
    }
    FOR_EACH_BUSY_SLOT (slot, runner)
        outcome_of_death(runner, slot, how, blame);
}

/* One worker's whole life. False if it never got ready. */
static bool run_worker(struct runner *runner, struct arena *arena, struct error *error)
{
    const struct queue_settings *settings = &runner->queue->settings;
    const char *argv[] = {
        arena_printf(arena, "%s/%s", settings->workers, runner->kind == KIND_GPU ? GPU_WORKER : CPU_WORKER), "serve",
        arena_printf(arena, "--index=%d", runner->index), arena_printf(arena, "--threads=%" PRId64, settings->threads),
        NULL};
    if (!child_start(&runner->worker, argv, CHANNEL_DESCRIPTOR, error))
        return false;
    runner->is_hung = false;

    struct buffer *unread = buffer_new(arena, GIB);
    const cJSON *greeting = receive(runner, unread, arena, GREETING_SECONDS);
    if (message_is(greeting, "ready"))
        listen_to_worker(runner, unread, greeting);
    struct child_ending ending = end_worker(runner, arena);
    if (!message_is(greeting, "ready"))
        return fail(error, ERROR_SYSTEM, "%s",
                    json_get_string(greeting, "error", arena_printf(arena, "Its worker %s.", ending.text)));
    account_for_death(runner, ending);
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
