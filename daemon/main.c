/* simqd: opens the queue, serves HTTP, and waits for a signal to stop. */
#include "base/log.h"
#include "daemon/settings.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static bool announce(struct arena *arena, struct queue *queue, const struct server *server, struct error *error)
{
    cJSON *status = json_new_object(arena);
    if (!queue_status(queue, status, error))
        return false;
    printf("listening on %s, devices:", server_url(server));
    for (const cJSON *device = json_get(status, "devices")->child; device; device = device->next) {
        const char *model =
            json_get_string(device, "problem", NULL) ? "NOT WORKING" : json_get_string(device, "model", "");
        printf(" %s (%s)%s", json_get_string(device, "name", ""), model, device->next ? "," : "\n");
    }
    fflush(stdout);
    return true;
}

/* Each connection, and each array that a job is writing, takes a descriptor. The workers inherit the limit. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool serve(struct arena *arena, const struct settings *settings, struct error *error)
{
    /* Blocked before any thread starts, so that only sigwait() sees them. */
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stopping, NULL);
    signal(SIGPIPE, SIG_IGN);
    allow_many_files();

    struct server *server = server_bind(arena, &settings->server, error);
    struct queue *queue = server ? queue_open(arena, &settings->queue, error) : NULL;
    if (!queue || !server_start(server, arena, queue, error) || !announce(arena, queue, server, error))
        return false;
    int received = 0;
    sigwait(&stopping, &received);
    log_line("Stopping. Jobs that are running will start again next time.");
    return true;
}

static bool has_flag(char **argv, const char *flag)
{
    while (*argv && strcmp(*argv, flag) != 0)
        argv++;
    return *argv != NULL;
}

int main(int argc, char **argv)
{
    if (has_flag(argv, "--help") || has_flag(argv, "-h")) {
        settings_print_help();
        return EXIT_SUCCESS;
    }
    if (has_flag(argv, "--version")) {
        puts("simqd " SIMQD_VERSION);
        return EXIT_SUCCESS;
    }
    struct arena arena = {0};
    struct error error;
    struct settings settings;
    bool ok = settings_read(&settings, &arena, argc, argv, &error) && serve(&arena, &settings, &error);
    if (!ok)
        fprintf(stderr, "simqd: %s\n", error.detail);
    arena_release(&arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
