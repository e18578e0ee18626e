#include "worker/serve.h"

#include "base/clock.h"
#include "base/log.h"
#include "worker/attempt.h"
#include "worker/channel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define SECONDS_BETWEEN_REPORTS 0.04

struct task {
    struct task *next;
    struct arena arena; /* which holds the task itself too */
    const cJSON *order; /* the run message */
    atomic_bool cancelled;
    double last_report;
};

static struct backend backend;
static struct task *tasks;
static pthread_mutex_t tasks_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t sending_lock = PTHREAD_MUTEX_INITIALIZER;

static void report(const struct task *task, cJSON *message)
{
    json_set_copy(message, "id", json_get(task->order, "id"));
    pthread_mutex_lock(&sending_lock);
    channel_send(CHANNEL_DESCRIPTOR, message);
    pthread_mutex_unlock(&sending_lock);
}

static bool goes_on(void *context, double progress)
{
    struct task *task = context;
    if (clock_seconds() - task->last_report >= SECONDS_BETWEEN_REPORTS) {
        struct arena arena = {0};
        cJSON *message = message_new(&arena, "progress");
        json_set_number(message, "progress", progress);
        report(task, message);
        arena_release(&arena);
        task->last_report = clock_seconds();
    }
    return !task->cancelled;
}

static void forget(struct task *task)
{
    pthread_mutex_lock(&tasks_lock);
    struct task **link = &tasks;
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    pthread_mutex_unlock(&tasks_lock);
    struct arena arena = task->arena;
    arena_release(&arena);
}

static void *run_task(void *context)
{
    struct task *task = context;
    cJSON *ending = attempt_job(&task->arena, &backend, json_get_string(task->order, "directory", ""),
                                cJSON_IsTrue(json_get(task->order, "urgent")), (struct run_watcher){goes_on, task});
    /* A fault on a GPU fails every job in the process, whichever caused it. simqd finds out which by trying again. */
    if (message_is(ending, "failed") && !backend_is_sound()) {
        log_line("The device needs a new process. %s", json_get_string(ending, "error", ""));
        _exit(EXIT_FAILURE);
    }
    report(task, ending);
    forget(task);
    return NULL;
}

static void start_task(const cJSON *order)
{
    struct arena arena = {0};
    struct task *task = arena_alloc(&arena, sizeof *task);
    task->order = json_own(&arena, cJSON_Duplicate(order, true));
    task->last_report = clock_seconds();
    task->arena = arena;
    pthread_mutex_lock(&tasks_lock);
    task->next = tasks;
    tasks = task;
    pthread_mutex_unlock(&tasks_lock);

    pthread_t thread;
    if (pthread_create(&thread, NULL, run_task, task) != 0) {
        log_line("The worker cannot start a thread.");
        _exit(EXIT_FAILURE);
    }
    pthread_detach(thread);
}

static void cancel_task(const cJSON *order)
{
    pthread_mutex_lock(&tasks_lock);
    for (struct task *task = tasks; task; task = task->next)
        if (json_get_number(task->order, "id", 0) == json_get_number(order, "id", 0))
            task->cancelled = true;
    pthread_mutex_unlock(&tasks_lock);
}

static bool greet(struct arena *arena, int device_index, int threads)
{
    struct error error;
    bool started = backend_start(device_index, threads, &backend, &error);
    cJSON *greeting = message_new(arena, started ? "ready" : "broken");
    json_set_string(greeting, "error", started ? NULL : error.detail);
    json_set_string(greeting, "model", backend.model);
    json_set_number(greeting, "memory", (double)backend.memory);
    json_set_number(greeting, "threads", backend.machine.threads);
    return channel_send(CHANNEL_DESCRIPTOR, greeting) && started;
}

void serve(int device_index, int threads)
{
    struct arena lasting = {0};
    struct buffer *unread = buffer_new(&lasting, MIB);
    if (!greet(&lasting, device_index, threads))
        _exit(EXIT_FAILURE);
    for (;;) {
        struct arena arena = {0};
        const cJSON *order = channel_receive(CHANNEL_DESCRIPTOR, unread, &arena, 0);
        /* Jobs may still be running. They are dropped at once, and the next daemon starts them again. */
        if (!order)
            _exit(EXIT_SUCCESS);
        if (message_is(order, "run"))
            start_task(order);
        else if (message_is(order, "cancel"))
            cancel_task(order);
        arena_release(&arena);
    }
}
