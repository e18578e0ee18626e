/* The launches: their likeness in memory, their directories, and the orders in those. */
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

static bool is_among(const char *state, const char *const *states, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(state, states[i]) == 0)
            return true;
    return false;
}

bool slurm_state_is_final(const char *state)
{
    static const char *const final[] = {"",          "COMPLETED", "FAILED",    "CANCELLED",     "TIMEOUT", "DEADLINE",
                                        "NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "OUT_OF_MEMORY", "REVOKED"};
    return is_among(state, final, COUNT_OF(final));
}

bool launch_is_pending(const struct launch *launch)
{
    static const char *const pending[] = {"PENDING",     "REQUEUED",      "REQUEUE_HOLD",
                                          "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT"};
    return is_among(launch->state, pending, COUNT_OF(pending));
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
    if (job->is_withdrawn || job_is_being_cancelled(job))
        return WISH_STOP;
    return job_is_pausing(job) || is_draining ? WISH_STOP_IF_SAVED : WISH_RUN;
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
