/* How the cluster, and the jobs that it has, look from outside. */
#include "queue/slurm/cluster.h"

#include <inttypes.h>
#include <math.h>

static const char its_turn[] = "its turn to be handed to Slurm";

static const char *breakdown(const struct queue *queue, struct arena *arena)
{
    return arena_printf(arena, "slurm, which is not working. %s", queue->cluster.problem);
}

const char *cluster_obstacle(const struct queue *queue, struct arena *arena)
{
    if (!queue->settings.slurm.partition)
        return "slurm, which this daemon does not have";
    return queue->cluster.state == RUNNER_DOWN ? breakdown(queue, arena) : NULL;
}

const char *cluster_delay(const struct queue *queue, struct arena *arena)
{
    int64_t most = queue->settings.slurm.most_jobs;
    if (launches_count(queue) < most)
        return its_turn;
    return arena_printf(arena, "one of the %" PRId64 " jobs that Slurm has to end", most);
}

static const char *wait_in_slurm(const struct queue *queue, struct arena *arena, const struct launch *launch)
{
    if (queue->cluster.state == RUNNER_DOWN)
        return breakdown(queue, arena);
    if (!launch->slurm_id)
        return arena_printf(arena, "Slurm to take it%s%s", *launch->reason ? ". " : "", launch->reason);
    if (launch_is_pending(launch) && !launch->is_withdrawn)
        return arena_printf(arena, "Slurm to start its job %" PRId64 " (%s)", launch->slurm_id, launch->reason);
    return arena_printf(arena, "Slurm job %" PRId64 " to %s", launch->slurm_id,
                        launch->is_withdrawn || launch->has_ending ? "end" : "start");
}

bool cluster_complete_view(struct queue *queue, struct arena *arena, struct job_view *view)
{
    struct job_record *job = &view->record;
    const struct launch *launch = launch_find(queue, job->id, job->launch);
    if (job->state == JOB_QUEUED)
        view->waiting_for = launch ? wait_in_slurm(queue, arena, launch) : its_turn;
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
