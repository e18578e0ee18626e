/* Submitting a job. Only numbers and the admin's settings go into sbatch's arguments, and its script never varies. */
#include "base/trees.h"
#include "queue/slurm/cluster.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "queue/slurm/program.h"
#include "sim/directory.h"
#include "sim/parsed.h"
#include "worker/launch.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Estimates are rough, and a node may be slower than this box. Asking for too little time costs only a new launch. */
#define TIME_MARGIN 3.0
#define SPARE_SECONDS 600.0
#define MEMORY_MARGIN 1.25
#define WORKER_BYTES (256 * MIB)
#define CUDA_BYTES (2 * GIB)

/* The warning before time is up leaves room to write the job's memory. */
#define WARNING_SECONDS 120.0
#define LONGEST_WARNING_SECONDS 3600.0
#define SAVED_BYTES_A_SECOND 100e6

/* The script, and not --output or --chdir, opens the directory: Slurm would expand a % in its name, and would not wait
 * for it to show on the node. */
static const char script[] = "#!/bin/sh\n"
                             "launch=$1 seconds=$2\n"
                             "shift 2\n"
                             "until [ -f \"$launch/" LAUNCH_ORDER "\" ]; do\n"
                             "    [ $((seconds -= 1)) -ge 0 ] || exit 1\n"
                             "    sleep 1\n"
                             "done\n"
                             "exec \"$@\" \"$launch\" >/dev/null 2>>\"$launch/" LAUNCH_OUTPUT "\"";

/* With these, sbatch has not judged the job, and Slurm may even have taken it. */
static const char *const passing_troubles[] = {
    "Unable to contact",       "timed out",   "Zero Bytes",         "Connection re",   "connection failure",
    "Communication",           "temporarily", "authentication",     "Munge",           "standby mode",
    "configuration source",    "MaxSubmit",   "Unexpected message", "Message receive", "Message send",
    "partition not available",
};

static bool is_refusal(struct program_result result)
{
    for (size_t i = 0; i < COUNT_OF(passing_troubles); i++)
        if (strstr(result.complaint, passing_troubles[i]))
            return false;
    return result.fate == PROGRAM_FAILED;
}

static double minutes_for(const struct slurm_settings *settings, const struct job_record *job)
{
    double whole = job->saved_progress > 0 ? job->run_seconds / job->saved_progress
                                           : fmax(job->estimated_seconds, job->run_seconds);
    double seconds = TIME_MARGIN * whole * (1 - job->saved_progress) + SPARE_SECONDS;
    return fmax(fmin(ceil(seconds / 60), floor(settings->longest_seconds / 60)), 1);
}

static double mebibytes_for(const struct slurm_settings *settings, const struct job_record *job)
{
    double bytes = MEMORY_MARGIN * (double)job->memory + (double)(settings->gpu ? CUDA_BYTES : WORKER_BYTES);
    return ceil(ldexp(bytes, (int)job->memory_doublings) / MIB);
}

static void add(struct buffer *argv, const char *argument)
{
    buffer_add(argv, &argument, sizeof argument);
}

static void add_resources(struct buffer *argv, struct arena *arena, const struct slurm_settings *settings,
                          const struct job_record *job)
{
    double minutes = minutes_for(settings, job);
    double warning = fmin(WARNING_SECONDS + (double)job->memory / SAVED_BYTES_A_SECOND, LONGEST_WARNING_SECONDS);
    add(argv, arena_printf(arena, "--partition=%s", settings->partition));
    if (settings->account)
        add(argv, arena_printf(arena, "--account=%s", settings->account));
    if (settings->gpu)
        add(argv,
            strcmp(settings->gpu, "any") == 0 ? "--gres=gpu:1" : arena_printf(arena, "--gres=gpu:%s:1", settings->gpu));
    add(argv, arena_printf(arena, "--cpus-per-task=%" PRId64, settings->cpus));
    add(argv, arena_printf(arena, "--mem=%.0fM", mebibytes_for(settings, job)));
    add(argv, arena_printf(arena, "--time=%.0f", minutes));
    add(argv, arena_printf(arena, "--signal=B:USR1@%.0f", fmin(warning, 60 * minutes / 4)));
}

static const char *const *arguments_for(const struct queue *queue, struct arena *arena, const struct job_record *job)
{
    static const char *const fixed[] = {"--parsable", "--requeue",          "--nodes=1",    "--ntasks=1",
                                        "--chdir=/",  "--output=/dev/null", "--export=ALL", "--propagate=NONE"};
    const struct slurm_settings *settings = &queue->settings.slurm;
    const char *directory = launch_directory(queue, arena, job);
    struct buffer *argv = buffer_new(arena, BUFFER_NO_CEILING);
    add(argv, "sbatch");
    char *options = arena_copy(arena, settings->options ? settings->options : "");
    for (const char *option; (option = strsep(&options, " \t"));)
        if (*option)
            add(argv, option);
    buffer_add(argv, fixed, sizeof fixed);
    add(argv, arena_printf(arena, "--job-name=%s", launch_name(queue, arena, job)));
    add_resources(argv, arena, settings, job);

    add(argv, arena_printf(arena, "%s/" LAUNCH_SCRIPT, directory));
    add(argv, directory);
    add(argv, arena_printf(arena, "%.0f", ceil(settings->grace_seconds)));
    add(argv, arena_printf(arena, "%s/%s", settings->workers, settings->gpu ? GPU_WORKER : CPU_WORKER));
    add(argv, "batch");
    add(argv, arena_printf(arena, "--threads=%" PRId64, settings->cpus));
    add(argv, NULL);
    return (const char *const *)argv->data;
}

struct submission_to_slurm {
    int64_t id;
    struct arena *arena;
    struct job_record job; /* its launch is 0 if it is not to be submitted after all */

    /* What came of it is one of these, or neither if that is in doubt. */
    int64_t slurm_id;
    const char *refusal;
    bool is_disk_full;
};

static bool open_launch(struct change *change, void *context)
{
    struct submission_to_slurm *submission = context;
    struct job_record *job = &submission->job;
    bool is_ready = false;
    if (!db_get_job(change->db, submission->arena, submission->id, job, change->error))
        return change->error->kind == ERROR_NOT_FOUND;
    if (job->state != JOB_QUEUED)
        return true;
    if (!change_prepare(change, job, &is_ready))
        return false;
    job->launch = is_ready ? clock_now() : 0;
    return !is_ready || change_save(change, job);
}

static bool record_submission(struct change *change, void *context)
{
    const struct submission_to_slurm *submission = context;
    struct job_record job;
    if (!change_get(change, submission->id, &job))
        return change->error->kind == ERROR_NOT_FOUND;
    job.slurm_id = submission->slurm_id;
    if (!submission->refusal)
        return change_save(change, &job);
    job.launch = 0;
    job.is_withdrawn = job.may_spill = false;
    /* One that spilled over can still run here. */
    if (job.state != JOB_QUEUED || kind_of(&job) != KIND_SLURM)
        return change_save(change, &job);
    if (submission->is_disk_full)
        return change_set_back(change, &job, "disk");
    job.error = submission->refusal;
    return change_move(change, &job, JOB_FAILED);
}

/* The order comes last, since the script takes it as the sign that all is there. */
static bool write_launch(struct queue *queue, struct arena *arena, const struct job_record *job, struct error *error)
{
    const char *directory = launch_directory(queue, arena, job);
    return path_sync(storage_path(queue, arena, job->id, JOB_SPEC), error) &&
           parsed_share(queue_job_directory(queue, arena, job->id), error) && directory_make(directory, error) &&
           file_replace(arena_printf(arena, "%s/" LAUNCH_SCRIPT, directory), script, error) &&
           launch_write_order(queue, job, error) && tree_sync(directory, error);
}

/* Returns why it is in doubt whether Slurm has the job, or "". */
static const char *run_sbatch(struct queue *queue, struct submission_to_slurm *submission)
{
    struct arena *arena = submission->arena;
    const struct job_record *job = &submission->job;
    struct error why;
    if (!write_launch(queue, arena, job, &why)) {
        submission->refusal = arena_copy(arena, why.detail);
        submission->is_disk_full = why.kind == ERROR_NO_SPACE;
        return "";
    }
    /* Said beforehand, since NFS may lose a line when two hosts append at once. */
    log_to_file(storage_path(queue, arena, job->id, JOB_LOG), "%s to Slurm, for %.0f min and %.0f MiB.",
                kind_of(job) == KIND_SLURM ? "Handed" : "The queue here is long, so it spills over",
                minutes_for(&queue->settings.slurm, job), mebibytes_for(&queue->settings.slurm, job));
    struct program_result result = program_run(arena, arguments_for(queue, arena, job), queue->closing);
    if (result.fate == PROGRAM_SUCCEEDED)
        submission->slurm_id = strtoll(result.output, NULL, 10);
    else if (is_refusal(result))
        submission->refusal = arena_printf(arena, "Slurm refused the job: %s", result.complaint);
    return submission->slurm_id || submission->refusal ? "" : result.complaint;
}

bool sbatch_submit(struct queue *queue, int64_t id, struct error *error)
{
    struct arena arena = {0};
    struct submission_to_slurm submission = {id, &arena};
    bool ok = queue_change(queue, open_launch, &submission, error);
    if (ok && submission.job.launch) {
        const char *doubt = run_sbatch(queue, &submission);
        if (*doubt)
            log_warning("It is not known yet whether Slurm took job %" PRId64 ". %s", id, doubt);
        if (submission.refusal)
            log_to_file(storage_path(queue, &arena, id, JOB_LOG), "%s", submission.refusal);
        ok = *doubt || queue_change(queue, record_submission, &submission, error);

        pthread_mutex_lock(&queue->lock);
        struct launch *launch = launch_find(queue, id, submission.job.launch);
        if (launch) {
            launch->is_being_submitted = false;
            launch->stirred = clock_seconds();
            snprintf(launch->reason, sizeof launch->reason, "%s", doubt);
        }
        /* Both for a refusal, in case it was none. The first also has Slurm asked soon what became of the job. */
        queue->cluster.may_have_strays = true;
        queue->cluster.has_litter = true;
        pthread_mutex_unlock(&queue->lock);
    }
    arena_release(&arena);
    return ok;
}
