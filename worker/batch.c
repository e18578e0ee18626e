/* The main thread runs the job, and another writes the reports and reads the orders, so that simqd hears from the
 * worker even while the job is stuck. */
#include "worker/batch.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "base/trees.h"
#include "sim/directory.h"
#include "worker/attempt.h"
#include "worker/channel.h"
#include "worker/launch.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAVE_AGAIN_SECONDS 2.0
#define SECONDS_FOR_A_FORECAST 1.0

/* Its times are clock_seconds(). */
struct batch {
    const char *launch, *directory, *log;
    int64_t turn;
    double pulse_seconds, grace_seconds;
    double earlier_seconds, began;
    int finished; /* a descriptor that ends the pulses */

    /* From the job's thread. */
    _Atomic double progress, saved_progress, first_progress, unsaved_since;
    _Atomic int64_t silent_pulses; /* counted and not timed, since Slurm may suspend the whole process */

    /* From a pulse. */
    pthread_mutex_t pulsing;
    int64_t pulses;
    _Atomic double time_limit, pulsed;
    atomic_bool must_stop, must_stop_if_saved;
};

static atomic_bool was_signalled;

static void note_signal(int signal)
{
    was_signalled = true;
}

static double run_seconds(const struct batch *batch)
{
    return batch->earlier_seconds + (clock_seconds() - batch->began);
}

static void take_order(struct batch *batch, const cJSON *order)
{
    const char *wish = json_get_string(order, "wish", WISH_RUN);
    batch->time_limit = json_get_number(order, "time_limit", 0);
    batch->must_stop = strcmp(wish, WISH_STOP) == 0;
    batch->must_stop_if_saved = strcmp(wish, WISH_STOP_IF_SAVED) == 0;
}

static cJSON *new_report(struct arena *arena, struct batch *batch)
{
    double elapsed = clock_seconds() - batch->began;
    double gained = batch->progress - batch->first_progress;
    cJSON *report = json_new_object(arena);
    json_set_number(report, "pulses", (double)++batch->pulses);
    json_set_number(report, "progress", batch->progress);
    json_set_number(report, "saved_progress", batch->saved_progress);
    json_set_number(report, "run_seconds", run_seconds(batch));
    json_set_number(report, "eta_seconds",
                    elapsed >= SECONDS_FOR_A_FORECAST && gained > 0 ? elapsed / gained * (1 - batch->progress) : NAN);
    json_set_number(report, "silent", (double)batch->silent_pulses++ * batch->pulse_seconds);
    json_set_flag(report, "unsaved", batch->unsaved_since > 0);
    return report;
}

/* The directory may be another worker's by now, so nothing is saved. */
static void die_if_replaced(struct arena *arena, const struct batch *batch)
{
    if (directory_refresh(batch->launch) && !file_exists(launch_turn_path(arena, batch->launch, batch->turn + 1)))
        return;
    log_warning("The job has been taken from this worker.");
    _exit(EXIT_FAILURE);
}

/* `ending` is NULL but for the last. */
static bool pulse(struct batch *batch, const cJSON *ending, struct error *error)
{
    struct arena arena = {0};
    pthread_mutex_lock(&batch->pulsing);
    double now = clock_seconds();
    die_if_replaced(&arena, batch);
    const cJSON *order = launch_read_order(&arena, batch->launch);
    if (order)
        take_order(batch, order);
    cJSON *report = new_report(&arena, batch);
    if (ending)
        json_set_copy(report, "ending", ending);
    const char *path = arena_printf(&arena, "%s/" LAUNCH_REPORT, launch_turn_path(&arena, batch->launch, batch->turn));
    bool ok = file_replace(path, json_text(&arena, report), error) && (!ending || path_sync(path, error));
    batch->pulsed = now;
    pthread_mutex_unlock(&batch->pulsing);
    arena_release(&arena);
    return ok;
}

static void *send_pulses(void *context)
{
    struct batch *batch = context;
    struct error ignored;
    do
        pulse(batch, NULL, &ignored);
    while (!descriptor_await(batch->finished, batch->pulse_seconds));
    return NULL;
}

static bool goes_on(void *context, double progress)
{
    struct batch *batch = context;
    struct error ignored;
    /* After so long a silence, as when the node was frozen, it may have been given up for dead. */
    if (clock_seconds() - batch->pulsed > batch->grace_seconds / 2)
        pulse(batch, NULL, &ignored);
    batch->silent_pulses = 0;
    if (!isnan(progress)) {
        if (isnan(batch->first_progress)) {
            batch->first_progress = progress;
            batch->saved_progress = progress;
        }
        batch->progress = progress;
    }
    bool is_out_of_time = batch->time_limit > 0 && run_seconds(batch) >= batch->time_limit;
    bool may_try_saving = batch->unsaved_since == 0 || clock_seconds() - batch->unsaved_since >= SAVE_AGAIN_SECONDS;
    return !(was_signalled || batch->must_stop || is_out_of_time || (batch->must_stop_if_saved && may_try_saving));
}

static void saved(void *context, double progress, const struct error *failure)
{
    struct batch *batch = context;
    batch->unsaved_since = failure ? clock_seconds() : 0;
    if (failure)
        log_to_file(batch->log, "No checkpoint could be saved. %s", failure->detail);
    else
        batch->saved_progress = progress;
}

static void rest(const struct batch *batch)
{
    descriptor_await(batch->finished, batch->pulse_seconds);
}

/* Slurm also starts a job again when it has merely lost touch with the node. So a worker that has not ended keeps its
 * turn for as long as it reports. */
static bool take_turn(struct batch *batch, struct error *error)
{
    double last_pulses = -1;
    for (double heard = clock_seconds(); !was_signalled; rest(batch)) {
        struct arena arena = {0};
        int64_t last = 0;
        const cJSON *report = launch_read_report(&arena, batch->launch, &last);
        const cJSON *ending = json_get(report, "ending");
        double pulses = json_get_number(report, "pulses", last_pulses);
        if (pulses != last_pulses || last + 1 != batch->turn)
            heard = clock_seconds();
        last_pulses = pulses;
        batch->turn = last + 1;
        batch->earlier_seconds = json_get_number(report, "run_seconds", batch->earlier_seconds);
        bool is_over = ending && !message_is(ending, "stopped");
        bool is_free = last == 0 || ending || clock_seconds() - heard > batch->grace_seconds;
        int made = is_free && !is_over ? mkdir(launch_turn_path(&arena, batch->launch, batch->turn), 0700) : -1;
        bool is_broken = is_free && !is_over && made != 0 && errno != EEXIST;
        if (is_broken)
            error_set_errno(error, "Cannot write in %s", batch->launch);
        arena_release(&arena);
        if (is_over)
            return fail(error, ERROR_CONFLICT, "The job has ended already.");
        if (made == 0 || is_broken)
            return !is_broken;
    }
    return fail(error, ERROR_CLOSING, "A signal came before the job's last worker had gone.");
}

static void await_job_directory(struct arena *arena, const struct batch *batch)
{
    const char *spec = arena_printf(arena, "%s/" JOB_SPEC, batch->directory);
    double deadline = clock_seconds() + batch->grace_seconds;
    while (!(directory_refresh(batch->directory) && file_exists(spec)) && clock_seconds() < deadline)
        rest(batch);
    directory_refresh(arena_printf(arena, "%s/" JOB_RESULTS, batch->directory));
}

static cJSON *attempt(struct arena *arena, struct batch *batch, int threads, double checkpoint_seconds)
{
    char node[256] = "";
    gethostname(node, sizeof node - 1);
    const char *slurm_id = getenv("SLURM_JOB_ID");
    await_job_directory(arena, batch);
    log_to_file(batch->log, "Slurm job %s is on the node %s.", slurm_id ? slurm_id : "?", node);

    struct worker worker;
    struct error error;
    if (!worker_start(&worker, 0, threads, &error)) {
        cJSON *failure = message_new(arena, "failed");
        json_set_string(failure, "error", arena_printf(arena, "The node %s cannot run it. %s", node, error.detail));
        return failure;
    }
    struct run_watcher watcher = {goes_on, saved, batch, checkpoint_seconds};
    cJSON *ending = attempt_job(arena, &worker, batch->directory, false, watcher);
    /* A fault of the GPU need not be the job's, which gets another try as after any crash. */
    if (message_is(ending, "failed") && !backend_is_sound()) {
        log_warning("The GPU of %s failed. %s", node, json_get_string(ending, "error", ""));
        _exit(EXIT_FAILURE);
    }
    json_set_flag(ending, "signalled", was_signalled);
    return ending;
}

static bool report_ending(struct batch *batch, const cJSON *ending, struct error *error)
{
    double deadline = clock_seconds() + batch->grace_seconds;
    while (!pulse(batch, ending, error)) {
        if (clock_seconds() > deadline)
            return false;
        rest(batch);
    }
    return true;
}

const cJSON *batch_run(struct arena *arena, const char *launch, int threads, struct error *error)
{
    /* Slurm sends SIGUSR1 when time is nearly up, and SIGTERM, perhaps more than once, when it ends the job. */
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    const cJSON *order = json_parse_file(arena, arena_printf(arena, "%s/" LAUNCH_ORDER, launch), error);
    if (!order)
        return NULL;
    struct batch batch = {
        .launch = launch,
        .directory = json_get_string(order, "directory", ""),
        .log = arena_printf(arena, "%s/" JOB_LOG, json_get_string(order, "directory", "")),
        .pulse_seconds = json_get_number(order, "pulse_seconds", 1),
        .grace_seconds = json_get_number(order, "grace_seconds", 0),
        .earlier_seconds = json_get_number(order, "run_seconds", 0),
        .finished = file_own(arena, eventfd(0, EFD_CLOEXEC)),
        .progress = NAN,
        .saved_progress = NAN,
        .first_progress = NAN,
        .pulsing = PTHREAD_MUTEX_INITIALIZER,
    };
    take_order(&batch, order);
    if (!take_turn(&batch, error))
        return NULL;
    batch.began = clock_seconds();
    batch.pulsed = batch.began;

    pthread_t pulser;
    must_have(batch.finished >= 0 && pthread_create(&pulser, NULL, send_pulses, &batch) == 0 ? &pulser : NULL);
    const cJSON *ending = attempt(arena, &batch, threads, json_get_number(order, "checkpoint_seconds", HUGE_VAL));
    eventfd_write(batch.finished, 1);
    pthread_join(pulser, NULL);
    eventfd_read(batch.finished, &(eventfd_t){0});
    return report_ending(&batch, ending, error) ? ending : NULL;
}
