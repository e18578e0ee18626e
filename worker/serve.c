/* The main thread takes orders, each job has a thread, and one more sends the pulse. So simqd hears from a worker
 * even while a job is stuck, and is told which one that is. */
#include "worker/serve.h"

#include "base/clock.h"
#include "base/log.h"
#include "sim/directory.h"
#include "worker/attempt.h"
#include "worker/channel.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define BUSY_PULSE_SECONDS 0.1
#define IDLE_PULSE_SECONDS 1.0

struct task {
    struct task *next;
    struct arena arena; /* which holds the task itself too */
    const cJSON *order; /* the run message */

    enum { GO_ON, STOP_IF_SAVED, STOP } wish;
    double progress;
    double last_sign; /* of life; infinite while it waits for simqd */
};

static struct worker worker;
static pthread_mutex_t sending_lock = PTHREAD_MUTEX_INITIALIZER;

/* Guards the list, and each task's last three members. */
static pthread_mutex_t tasks_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t first_task_came = PTHREAD_COND_INITIALIZER;
static struct task *tasks;
static bool is_leaving;

static void send_message(const cJSON *message)
{
    pthread_mutex_lock(&sending_lock);
    channel_send(CHANNEL_DESCRIPTOR, message);
    pthread_mutex_unlock(&sending_lock);
}

static void set_last_sign(struct task *task, double seconds)
{
    pthread_mutex_lock(&tasks_lock);
    task->last_sign = seconds;
    pthread_mutex_unlock(&tasks_lock);
}

static void report(struct task *task, cJSON *message)
{
    json_set_copy(message, "id", json_get(task->order, "id"));
    set_last_sign(task, HUGE_VAL);
    send_message(message);
    set_last_sign(task, clock_seconds());
}

static bool goes_on(void *context, double progress)
{
    struct task *task = context;
    pthread_mutex_lock(&tasks_lock);
    task->progress = progress;
    task->last_sign = clock_seconds();
    bool on = task->wish == GO_ON && !is_leaving;
    pthread_mutex_unlock(&tasks_lock);
    return on;
}

static void saved(void *context, double progress, const struct error *failure)
{
    struct task *task = context;
    struct arena arena = {0};
    if (failure) {
        log_to_file(arena_printf(&arena, "%s/" JOB_LOG, json_get_string(task->order, "directory", "")),
                    "No checkpoint could be saved. %s", failure->detail);
        pthread_mutex_lock(&tasks_lock);
        task->wish = task->wish == STOP ? STOP : GO_ON;
        pthread_mutex_unlock(&tasks_lock);
    }
    cJSON *message = message_new(&arena, failure ? "unsaved" : "saved");
    json_set_number(message, "progress", progress);
    json_set_string(message, "error", failure ? failure->detail : NULL);
    report(task, message);
    arena_release(&arena);
}

static void leave_if_idle(void)
{
    if (is_leaving && !tasks)
        _exit(EXIT_SUCCESS);
}

static void forget(struct task *task)
{
    pthread_mutex_lock(&tasks_lock);
    struct task **link = &tasks;
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    leave_if_idle();
    pthread_mutex_unlock(&tasks_lock);
    struct arena arena = task->arena;
    arena_release(&arena);
}

static void *run_task(void *context)
{
    struct task *task = context;
    struct run_watcher watcher = {goes_on, saved, task, json_get_number(task->order, "checkpoint_seconds", HUGE_VAL)};
    cJSON *ending = attempt_job(&task->arena, &worker, json_get_string(task->order, "directory", ""),
                                cJSON_IsTrue(json_get(task->order, "urgent")), watcher);
    /* A fault on a GPU fails every job in the process, whichever caused it. simqd finds out which by trying again. */
    if (message_is(ending, "failed") && !backend_is_sound()) {
        log_warning("The device needs a new process. %s", json_get_string(ending, "error", ""));
        _exit(EXIT_FAILURE);
    }
    if (message_is(ending, "failed"))
        json_set_number(ending, "available", (double)backend_memory_available());
    report(task, ending);
    forget(task);
    return NULL;
}

static void start_thread(void *(*run)(void *), void *context)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, context) != 0) {
        log_warning("The worker cannot start a thread.");
        _exit(EXIT_FAILURE);
    }
    pthread_detach(thread);
}

/* simqd fills each slot that comes free, so a worker that took jobs while leaving might never be idle. Those that it
 * turns away go back in line when it exits. */
static bool admit(struct task *task)
{
    pthread_mutex_lock(&tasks_lock);
    bool admitted = !is_leaving;
    if (admitted) {
        if (!tasks)
            pthread_cond_signal(&first_task_came);
        task->next = tasks;
        tasks = task;
    }
    pthread_mutex_unlock(&tasks_lock);
    return admitted;
}

static void start_task(const cJSON *order)
{
    struct arena arena = {0};
    struct task *task = arena_alloc(&arena, sizeof *task);
    task->order = json_own(&arena, cJSON_Duplicate(order, true));
    task->progress = NAN;
    task->last_sign = clock_seconds();
    task->arena = arena;
    if (admit(task))
        start_thread(run_task, task);
    else
        arena_release(&arena);
}

static void stop_task(const cJSON *order)
{
    pthread_mutex_lock(&tasks_lock);
    for (struct task *task = tasks; task; task = task->next)
        if (json_get_number(task->order, "id", 0) == json_get_number(order, "id", 0) && task->wish != STOP)
            task->wish = cJSON_IsTrue(json_get(order, "only_if_saved")) ? STOP_IF_SAVED : STOP;
    pthread_mutex_unlock(&tasks_lock);
}

static void wait_for_next_pulse(void)
{
    pthread_mutex_lock(&tasks_lock);
    struct timespec deadline = clock_deadline(IDLE_PULSE_SECONDS - BUSY_PULSE_SECONDS);
    if (!tasks)
        pthread_cond_clockwait(&first_task_came, &tasks_lock, CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&tasks_lock);
    deadline = clock_deadline(BUSY_PULSE_SECONDS);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
}

static void describe_tasks(cJSON *jobs)
{
    pthread_mutex_lock(&tasks_lock);
    for (const struct task *task = tasks; task; task = task->next) {
        cJSON *job = json_append_object(jobs);
        json_set_copy(job, "id", json_get(task->order, "id"));
        json_set_number(job, "progress", task->progress);
        json_set_number(job, "silent", fmax(clock_seconds() - task->last_sign, 0));
    }
    pthread_mutex_unlock(&tasks_lock);
}

static void *send_pulses(void *unused)
{
    for (;;) {
        wait_for_next_pulse();
        struct arena arena = {0};
        cJSON *pulse = message_new(&arena, "pulse");
        int64_t available = backend_memory_available();
        /* A device that faults with no job on it would otherwise look full for ever. */
        if (available == 0 && !backend_is_sound()) {
            log_warning("The device no longer answers, and needs a new process.");
            _exit(EXIT_FAILURE);
        }
        json_set_number(pulse, "available", (double)available);
        describe_tasks(cJSON_AddArrayToObject(pulse, "jobs"));
        send_message(pulse);
        arena_release(&arena);
    }
    return NULL;
}

/* When a box shuts down, SIGTERM may reach the workers as well as simqd. */
static void *await_sigterm(void *signals)
{
    int received = 0;
    sigwait(signals, &received);
    pthread_mutex_lock(&tasks_lock);
    is_leaving = true;
    leave_if_idle();
    pthread_mutex_unlock(&tasks_lock);
    return NULL;
}

static bool greet(struct arena *arena, int device_index, int threads)
{
    struct error error;
    bool started = worker_start(&worker, device_index, threads, &error);
    cJSON *greeting = message_new(arena, started ? "ready" : "broken");
    json_set_string(greeting, "error", started ? NULL : error.detail);
    json_set_string(greeting, "model", worker.backend.model);
    json_set_number(greeting, "memory", (double)worker.backend.memory);
    json_set_number(greeting, "available", started ? (double)backend_memory_available() : 0);
    json_set_number(greeting, "threads", worker.backend.machine.threads);
    return channel_send(CHANNEL_DESCRIPTOR, greeting) && started;
}

void serve(int device_index, int threads)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    start_thread(await_sigterm, &signals);

    struct arena lasting = {0};
    struct buffer *unread = buffer_new(&lasting, MIB);
    if (!greet(&lasting, device_index, threads))
        _exit(EXIT_FAILURE);
    start_thread(send_pulses, NULL);
    for (;;) {
        struct arena arena = {0};
        const cJSON *order = channel_receive(CHANNEL_DESCRIPTOR, unread, &arena, 0);
        /* Jobs may still be running. They are dropped at once, and the next daemon resumes them. */
        if (!order)
            _exit(EXIT_SUCCESS);
        if (message_is(order, "run"))
            start_task(order);
        else if (message_is(order, "stop"))
            stop_task(order);
        arena_release(&arena);
    }
}
