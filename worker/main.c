/* simq-worker-cpu and simq-worker-cuda. Every command but `keys` and `serve` prints one line of JSON. */
#include "base/log.h"
#include "base/text.h"
#include "base/trees.h"
#include "sim/directory.h"
#include "sim/keys/reference.h"
#include "sim/limits.h"
#include "sim/source.h"
#include "worker/attempt.h"
#include "worker/batch.h"
#include "worker/channel.h"
#include "worker/serve.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define CHECKPOINT_SECONDS 300.0

enum { EXIT_USAGE = 2, EXIT_STOPPED = 3 };

static const char usage[] =
    "usage: %s COMMAND [--index N] [--threads N]\n"
    "  run DIR                 run DIR/spec.json, with its files in DIR/files, into DIR/results\n"
    "                          SIGINT or SIGTERM saves it and exits with 3; the same command resumes it\n"
    "  plan DIR --for cpu|gpu  check that job and estimate its cost\n"
    "                          with --early, the jobs that it reads from need not be done\n"
    "  keys                    print the reference of every key\n"
    "  count                   say how many devices there are\n"
    "  serve                   take jobs from simqd\n"
    "  batch DIR               run the job that simqd has handed to Slurm, with its orders in DIR\n"
    "  --index N               which GPU to use, counted from 0\n"
    "  --threads N             threads for a job on the CPU; 0 is one for each core\n";

struct options {
    const char *directory;
    int index, threads;
    bool for_gpu, is_early;
};

static int answer(struct arena *arena, const cJSON *json)
{
    puts(json_text(arena, json));
    fflush(stdout);
    return json_get(json, "error") ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int answer_error(struct arena *arena, const struct error *error)
{
    cJSON *json = json_new_object(arena);
    json_set_string(json, "error", error->detail);
    json_set_string(json, "field", error->field);
    json_set_number(json, "kind", error->kind);
    return answer(arena, json);
}

static volatile sig_atomic_t was_signalled;

static void note_signal(int signal)
{
    was_signalled = true;
}

static bool until_signalled(void *context, double progress)
{
    return !was_signalled;
}

static void tell_if_unsaved(void *context, double progress, const struct error *failure)
{
    if (failure)
        log_warning("No checkpoint could be saved. %s", failure->detail);
}

static int run_command(struct arena *arena, const struct options *options)
{
    /* The first signal saves the job and stops it. A second one kills. */
    struct sigaction once = {.sa_handler = note_signal, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);

    struct worker worker;
    struct error error;
    if (!worker_start(&worker, options->index, options->threads, &error))
        return answer_error(arena, &error);
    struct run_watcher watcher = {until_signalled, tell_if_unsaved, .checkpoint_seconds = CHECKPOINT_SECONDS};
    const cJSON *ending = attempt_job(arena, &worker, options->directory, false, watcher);
    if (message_is(ending, "done"))
        tree_remove(arena_printf(arena, "%s/" JOB_CHECKPOINT, options->directory), &error);
    int status = answer(arena, ending);
    return message_is(ending, "stopped") ? EXIT_STOPPED : status;
}

/* What goes wrong here is also told on standard error, which simqd reads when it has no report. */
static int batch_command(struct arena *arena, const struct options *options)
{
    struct error error;
    const cJSON *ending = batch_run(arena, options->directory, options->threads, &error);
    if (!ending) {
        log_failure(error.detail);
        return answer_error(arena, &error);
    }
    int status = answer(arena, ending);
    return message_is(ending, "stopped") ? EXIT_STOPPED : status;
}

/* With every core busy, simqd could otherwise wait a whole time slice before it answers a request. Threads that start
 * later inherit this. */
static void defer_to_daemon(void)
{
    enum { NICENESS = 5 };
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
}

static int plan_command(struct arena *arena, const struct options *options)
{
    defer_to_daemon();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CPU, &(struct rlimit){PLAN_CPU_SECONDS, PLAN_CPU_SECONDS});
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* whose shadow memory alone is terabytes */
    setrlimit(RLIMIT_DATA, &(struct rlimit){PLAN_MEMORY_BYTES, PLAN_MEMORY_BYTES});
#endif
    struct job job;
    struct error error;
    struct machine machine = {options->for_gpu, GREATER(options->threads, 1)};
    if (!job_load(&job, arena, options->directory, &error))
        return answer_error(arena, &error);
    job.inputs->is_early = options->is_early;
    return job_plan(&job, machine, &error) ? answer(arena, job_report(&job)) : answer_error(arena, &error);
}

static int keys_command(struct arena *arena, const struct options *options)
{
    return fputs(keys_reference(arena), stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int count_command(struct arena *arena, const struct options *options)
{
    int count = 0;
    struct error error;
    if (!backend_count(&count, &error))
        return answer_error(arena, &error);
    cJSON *json = json_new_object(arena);
    json_set_number(json, "count", count);
    return answer(arena, json);
}

static int serve_command(struct arena *arena, const struct options *options)
{
    defer_to_daemon();
    serve(options->index, options->threads);
}

static const struct command {
    const char *name;
    bool takes_directory;
    int (*run)(struct arena *arena, const struct options *options);
} commands[] = {
    {"run", true, run_command},      {"plan", true, plan_command},    {"keys", false, keys_command},
    {"count", false, count_command}, {"serve", false, serve_command}, {"batch", true, batch_command},
};

static bool read_options(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {{"index", required_argument, NULL, 'i'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"for", required_argument, NULL, 'f'},
                                          {"early", no_argument, NULL, 'e'},
                                          {0}};
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        int64_t number = 0;
        if (letter == 'e')
            options->is_early = true;
        else if (letter == 'f' && (strcmp(optarg, "gpu") == 0 || strcmp(optarg, "cpu") == 0))
            options->for_gpu = strcmp(optarg, "gpu") == 0;
        else if ((letter == 'i' || letter == 't') && text_to_integer(optarg, &number) && number >= 0 &&
                 number <= UINT16_MAX)
            *(letter == 'i' ? &options->index : &options->threads) = (int)number;
        else
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        return printf(usage, program_invocation_short_name) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    struct options options = {0};
    bool understood = read_options(argc, argv, &options);
    for (size_t i = 0; understood && i < COUNT_OF(commands); i++) {
        if (argc - optind == 1 + commands[i].takes_directory && strcmp(argv[optind], commands[i].name) == 0) {
            struct arena arena = {0};
            options.directory = argv[optind + 1];
            int status = commands[i].run(&arena, &options);
            arena_release(&arena);
            return status;
        }
    }
    fprintf(stderr, usage, program_invocation_short_name);
    return EXIT_USAGE;
}
