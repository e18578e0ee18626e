/* Opens the queue, serves HTTP, and waits for a signal to stop. systemd, if it is listening, is told of each step. */
#include "daemon/commands.h"

#include "base/log.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define STATUS_SECONDS 30.0

static void announce(struct queue *queue, const struct server *server)
{
    struct arena arena = {0};
    cJSON *status = json_new_object(&arena);
    queue_status(queue, status);
    printf("listening on %s, devices:", server_url(server));
    for (const cJSON *device = json_get(status, "devices")->child; device; device = device->next) {
        const char *model =
            json_get_string(device, "problem", NULL) ? "NOT WORKING" : json_get_string(device, "model", "");
        printf(" %s (%s)%s", json_get_string(device, "name", ""), model, device->next ? "," : "\n");
    }
    fflush(stdout);
    arena_release(&arena);
}

/* It asks the queue first, so a daemon that is deadlocked falls silent, and the watchdog restarts it. */
static void tell_systemd(struct queue *queue, const char *news)
{
    struct arena arena = {0};
    cJSON *status = json_new_object(&arena);
    queue_status(queue, status);
    const cJSON *counts = json_get(status, "queue");
    sd_notifyf(false, "%s\nSTATUS=%.0f running, %.0f queued%s", news, json_get_number(counts, "running", 0),
               json_get_number(counts, "queued", 0), cJSON_IsTrue(json_get(status, "draining")) ? ", drained" : "");
    arena_release(&arena);
}

static sigset_t stopping_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* A terminal that closes should cost no work either. Under nohup it is ignored, which blocking it would undo. */
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

static void await_signal(struct queue *queue)
{
    uint64_t microseconds = 0;
    double seconds = STATUS_SECONDS;
    if (sd_watchdog_enabled(false, &microseconds) > 0)
        seconds = fmin(seconds, 1e-6 * (double)microseconds / 3);
    struct timespec interval = {(time_t)seconds, (long)(1e9 * fmod(seconds, 1))};
    sigset_t signals = stopping_signals();
    while (sigtimedwait(&signals, NULL, &interval) < 0)
        tell_systemd(queue, "WATCHDOG=1");
}

/* Saving large jobs can take minutes, which someone at a terminal may not care to wait for. */
static void let_ctrl_c_kill(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    signal(SIGINT, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

/* Each connection, and each array that a job is writing, takes a descriptor. The workers inherit the limit. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool serve(struct arena *arena, const struct settings *settings, struct error *error)
{
    /* Blocked before any thread starts, so that only await_signal() sees them. */
    sigset_t signals = stopping_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    allow_many_files();

    struct queue *queue = queue_open(arena, &settings->queue, error);
    struct server *server = queue ? server_bind(arena, &settings->server, queue, error) : NULL;
    if (!server || !queue_start(queue, arena, error) || !server_start(server, arena, error))
        return false;
    announce(queue, server);
    tell_systemd(queue, "READY=1");
    await_signal(queue);

    tell_systemd(queue, "STOPPING=1");
    log_line("Stopping. Running jobs are being saved, and will resume at the next start.%s",
             isatty(STDERR_FILENO) ? " Ctrl-C stops at once." : "");
    let_ctrl_c_kill();
    return true;
}
