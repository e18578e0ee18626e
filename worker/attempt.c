#include "worker/attempt.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "base/trees.h"
#include "sim/directory.h"
#include "sim/job_types.h"
#include "sim/source.h"
#include "worker/channel.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <zlib.h>

/* Whichever back end is linked defines these. They are in the order of job_types. */
#define DECLARE(name) extern const struct name##_ops name##_ops;
#define ADDRESS(name) &name##_ops,
JOB_TYPES(DECLARE)
static const void *const all_ops[] = {JOB_TYPES(ADDRESS)};

static const void *ops_for(const struct job_type *type)
{
    for (size_t i = 0; i < COUNT_OF(all_ops); i++)
        if (job_types[i] == type)
            return all_ops[i];
    return NULL;
}

/* The worker of a daemon that was just killed may not have let go yet. Where there are no locks, go on without. */
static bool take_directory(struct arena *arena, const char *directory, struct error *error)
{
    int descriptor = file_own(arena, open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (descriptor < 0)
        return fail_errno(error, "Cannot open the job's directory %s", directory);
    flock(descriptor, LOCK_EX);
    return true;
}

static bool check_device(const struct job *job, const struct backend *backend, struct error *error)
{
    if (job->device.kind == WANTS_GPU && !backend->machine.is_gpu)
        return fail_at(error, "/device", "The job asks for a GPU. Run it with simq-worker-cuda.");
    return true;
}

bool worker_start(struct worker *worker, int index, int threads, struct error *error)
{
    if (!backend_start(index, threads, &worker->backend, error))
        return false;
    /* Two builds of one version need not round alike, so the program is known by its checksum. */
    struct arena arena = {0};
    struct buffer *program = buffer_new(&arena, BUFFER_NO_CEILING);
    bool ok = file_read("/proc/self/exe", program, error);
    snprintf(worker->platform, sizeof worker->platform, "%s (simqd " SIMQD_VERSION " build %08lx, %s)",
             worker->backend.model, crc32_z(0, (const Bytef *)program->data, program->length),
             worker->backend.libraries);
    arena_release(&arena);
    return ok;
}

static void log_ending(const char *log, const cJSON *ending, double seconds)
{
    const cJSON *warning = NULL;
    cJSON_ArrayForEach(warning, json_get(ending, "warnings"))
    {
        log_to_file(log, "Warning: %s", warning->valuestring);
    }
    if (message_is(ending, "failed"))
        log_to_file(log, "Failed after %.3f s: %s", seconds, json_get_string(ending, "error", ""));
    else
        log_to_file(log, "%s after %.3f s.", message_is(ending, "done") ? "Done" : "Stopped", seconds);
}

static cJSON *describe_ending(struct arena *arena, enum run_outcome outcome, const struct run *run,
                              const struct job *job, const struct error *error)
{
    static const char *const endings[] = {[RUN_DONE] = "done", [RUN_STOPPED] = "stopped", [RUN_FAILED] = "failed"};
    cJSON *ending = message_new(arena, endings[outcome]);
    json_set_copy(ending, "warnings", job->warnings);
    if (outcome == RUN_DONE)
        json_set_copy(ending, "summary", run->summary);
    if (outcome == RUN_FAILED) {
        json_set_string(ending, "error", error->detail);
        json_set_number(ending, "kind", error->kind);
    }
    return ending;
}

cJSON *attempt_job(struct arena *arena, const struct worker *worker, const char *directory, bool urgent,
                   struct run_watcher watcher)
{
    const struct backend *backend = &worker->backend;
    const char *log = arena_printf(arena, "%s/" JOB_LOG, directory);
    double began = clock_seconds();
    log_to_file(log, "Started on %s: %s.", backend->machine.is_gpu ? "a GPU" : "the CPU", worker->platform);

    struct arena job_arena = {0};
    struct error error = {0};
    struct job job = {0};
    bool loaded = take_directory(&job_arena, directory, &error) && job_load(&job, &job_arena, directory, &error);
    job.is_accepted = true;
    /* Giving back a big input's pages takes milliseconds, which can wait until the job is known to be done. */
    struct arena *for_inputs = arena_within(arena);
    if (loaded)
        job.inputs->arena = for_inputs;
    bool planned = loaded && check_device(&job, backend, &error) && job_plan(&job, backend->machine, &error);
    struct device *device = planned ? backend_open(&job_arena, urgent, &error) : NULL;
    struct run run = device ? run_new(&job, device, ops_for(job.type), worker->platform) : (struct run){0};
    cJSON *ending = describe_ending(arena, device ? run_job(&run, watcher) : RUN_FAILED, &run, &job, &error);
    if (!message_is(ending, "stopped"))
        tree_remove(arena_printf(arena, "%s/" JOB_PARSED, directory), &error);
    arena_release(&job_arena);
    if (!message_is(ending, "done"))
        arena_release(for_inputs);

    log_ending(log, ending, clock_seconds() - began);
    return ending;
}
