/* The launches in memory, and how they and the cluster look from outside. */
#include "queue/slurm/cluster.h"

#include "base/clock.h"
#include "base/files.h"
#include "worker/launch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_LOOK_SECONDS 0.5

double cluster_look_seconds(const struct queue *queue)
{
    return fmin(queue->settings.slurm.poll_seconds, LONGEST_LOOK_SECONDS);
}

/* Not within the job's directory, which a worker syncs file by file while reports come and go. */
const char *launches_directory(const struct queue *queue, struct arena *arena)
{
    return arena_printf(arena, "%s/slurm", queue->settings.job_data);
}

const char *launch_directory(const struct queue *queue, struct arena *arena, const struct job_record *job)
{
    return arena_printf(arena, "%s/%" PRId64 "-%" PRId64, launches_directory(queue, arena), job->id, job->launch);
}

bool slurm_state_is_final(const char *state)
{
    static const char *const final[] = {"",          "COMPLETED", "FAILED",    "CANCELLED",     "TIMEOUT", "DEADLINE",
                                        "NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "OUT_OF_MEMORY", "REVOKED"};
    for (size_t i = 0; i < COUNT_OF(final); i++)
        if (strcmp(state, final[i]) == 0)
            return true;
    return false;
}

bool launch_is(const struct launch *launch, const char *state)
{
    return strcmp(launch->state, state) == 0;
}

struct launch *launch_find(struct queue *queue, int64_t job, int64_t number)
{
    FOR_EACH_LAUNCH (launch, queue)
        if (launch->job == job && launch->number == number)
            return launch;
    return NULL;
}

int64_t launches_count(const struct queue *queue)
{
    int64_t count = 0;
    FOR_EACH_LAUNCH (launch, queue)
        count++;
    return count;
}

int cluster_count_running(const struct queue *queue)
{
    int count = 0;
    FOR_EACH_LAUNCH (launch, queue)
        count += launch->job_state == JOB_RUNNING;
    return count;
}

void cluster_add_ids(const struct queue *queue, struct buffer *ids)
{
    FOR_EACH_LAUNCH (launch, queue)
        if (launch->job_state == JOB_RUNNING || launch->job_state == JOB_QUEUED)
            buffer_add(ids, &launch->job, sizeof launch->job);
}

static struct launch *new_launch(const struct job_record *job)
{
    struct launch *launch = must_have(malloc(sizeof *launch));
    *launch = (struct launch){.job = job->id,
                              .number = job->launch,
                              .owner = job->owner_id,
                              .memory = job->memory,
                              .estimated_seconds = job->estimated_seconds,
                              .progress = job->progress,
                              .run_seconds = job->run_seconds,
                              .eta_seconds = NAN,
                              .stirred = clock_seconds()};
    return launch;
}

void cluster_follow(struct queue *queue, int64_t id, const struct job_record *job)
{
    struct cluster *cluster = &queue->cluster;
    struct launch **link = &cluster->launches;
    while (*link && (*link)->job != id)
        link = &(*link)->next;
    struct launch *launch = *link;
    if (!job->launch) {
        if (!launch)
            return;
        /* Slurm may still have the launch of a job that is deleted. */
        cluster->may_have_strays |= job->id == 0;
        cluster->has_litter = true;
        *link = launch->next;
        free(launch);
        return;
    }
    if (!launch) {
        launch = *link = new_launch(job);
        launch->is_being_submitted = cluster->has_threads;
    }
    launch->job_state = job->state;
    launch->is_withdrawn = job->is_withdrawn;
    launch->slurm_id = launch->slurm_id ? launch->slurm_id : job->slurm_id;
}

void cluster_release(void *queue)
{
    const struct cluster *cluster = &((struct queue *)queue)->cluster;
    while (cluster->launches)
        cluster_follow(queue, cluster->launches->job, &(struct job_record){0});
}

static const char *wish_for(const struct job_record *job, bool is_draining)
{
    bool is_pausing = job->requested && strcmp(job->requested, "pause") == 0;
    if (job->is_withdrawn || (job->requested && !is_pausing))
        return WISH_STOP;
    return is_pausing || is_draining ? WISH_STOP_IF_SAVED : WISH_RUN;
}

bool launch_write_order(struct queue *queue, const struct job_record *job, struct error *error)
{
    pthread_mutex_lock(&queue->lock);
    const char *wish = wish_for(job, queue->draining);
    pthread_mutex_unlock(&queue->lock);

    struct arena arena = {0};
    const char *directory = launch_directory(queue, &arena, job);
    const cJSON *last = launch_read_order(&arena, directory);
    cJSON *order = json_new_object(&arena);
    json_set_string(order, "directory", queue_job_directory(queue, &arena, job->id));
    json_set_string(order, "wish", wish);
    json_set_number(order, "time_limit", job->time_limit);
    json_set_number(order, "run_seconds", json_get_number(last, "run_seconds", job->run_seconds));
    json_set_number(order, "checkpoint_seconds", queue->settings.checkpoint_seconds);
    json_set_number(order, "pulse_seconds", cluster_look_seconds(queue));
    json_set_number(order, "grace_seconds", queue->settings.slurm.grace_seconds);
    bool ok = cJSON_Compare(last, order, true) ||
              file_replace(arena_printf(&arena, "%s/" LAUNCH_ORDER, directory), json_text(&arena, order), error);
    arena_release(&arena);
    return ok;
}

const char *cluster_obstacle(const struct queue *queue, struct arena *arena)
{
    if (!queue->settings.slurm.partition)
        return "slurm, which this daemon does not have";
    if (queue->cluster.state == RUNNER_DOWN)
        return arena_printf(arena, "slurm, which is not working. %s", queue->cluster.problem);
    return NULL;
}

const char *cluster_delay(const struct queue *queue, struct arena *arena)
{
    int64_t most = queue->settings.slurm.most_jobs;
    if (launches_count(queue) < most)
        return "its turn to be handed to Slurm";
    return arena_printf(arena, "one of the %" PRId64 " jobs that Slurm has to end", most);
}

static const char *wait_in_slurm(const struct queue *queue, struct arena *arena, const struct launch *launch)
{
    if (queue->cluster.state == RUNNER_DOWN)
        return arena_printf(arena, "slurm, which is not working. %s", queue->cluster.problem);
    if (!launch->slurm_id)
        return arena_printf(arena, "Slurm to take it%s%s", *launch->reason ? ". " : "", launch->reason);
    if (launch_is(launch, "PENDING") && !launch->is_withdrawn)
        return arena_printf(arena, "Slurm to start its job %" PRId64 " (%s)", launch->slurm_id, launch->reason);
    return arena_printf(arena, "Slurm job %" PRId64 " to %s", launch->slurm_id,
                        launch->is_withdrawn || launch->has_ending ? "end" : "start");
}

bool cluster_complete_view(struct queue *queue, struct arena *arena, struct job_view *view)
{
    struct job_record *job = &view->record;
    const struct launch *launch = launch_find(queue, job->id, job->launch);
    if (job->state == JOB_QUEUED)
        view->waiting_for = launch ? wait_in_slurm(queue, arena, launch) : "its turn to be handed to Slurm";
    job->slurm_id = launch ? launch->slurm_id : job->slurm_id;
    if (!launch || job->state != JOB_RUNNING)
        return false;
    job->progress = launch->progress;
    job->run_seconds = fmax(job->run_seconds, launch->run_seconds);
    view->eta_seconds = isnan(launch->eta_seconds) ? job->estimated_seconds * (1 - job->progress) : launch->eta_seconds;
    return launch->is_unsaved;
}

void cluster_describe(const struct queue *queue, cJSON *device)
{
    const struct slurm_settings *settings = &queue->settings.slurm;
    const struct cluster *cluster = &queue->cluster;
    struct arena arena = {0};
    json_set_string(device, "name", SLURM_DEVICE);
    json_set_string(device, "model",
                    arena_printf(&arena, "partition %s, %s", settings->partition,
                                 settings->gpu ? "a GPU for each job" : "on CPUs"));
    json_set_string(device, "state", runner_state_names[cluster->state]);
    json_set_string(device, "problem", cluster->state == RUNNER_DOWN ? cluster->problem : NULL);
    json_set_number(device, "pid", NAN);
    json_set_number(device, "worker_deaths", (double)cluster->deaths);
    json_set_number(device, "slots", (double)settings->most_jobs);
    json_set_number(device, "load", (double)launches_count(queue) / (double)settings->most_jobs);
    cJSON *running = cJSON_AddArrayToObject(device, "running");
    int64_t used = 0;
    FOR_EACH_LAUNCH (launch, queue) {
        if (launch->job_state != JOB_RUNNING)
            continue;
        used += launch->memory;
        cJSON_AddItemToArray(running, cJSON_CreateNumber((double)launch->job));
    }
    json_set_number(device, "memory_bytes", 0);
    json_set_number(device, "memory_available_bytes", 0);
    json_set_number(device, "memory_used_bytes", (double)used);
    arena_release(&arena);
}
