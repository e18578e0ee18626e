/* The box as it is right now. All of it is in memory, so it costs the same with any number of jobs. */
#include "queue/internal.h"

#include <math.h>

const char *const runner_state_names[] = {"starting", "ready", "down"};

static void describe_device(cJSON *device, struct runner *runner)
{
    json_set_string(device, "name", runner->name);
    json_set_string(device, "model", runner->model);
    json_set_string(device, "state", runner_state_names[runner->state]);
    json_set_string(device, "problem", runner->state == RUNNER_DOWN ? runner->problem : NULL);
    json_set_number(device, "pid", runner->worker.pid ? (double)runner->worker.pid : NAN);
    json_set_number(device, "worker_deaths", (double)runner->deaths);
    json_set_number(device, "slots", runner->slot_count);
    json_set_number(device, "load", (double)runner_count_jobs(runner) / runner->slot_count);
    cJSON *running = cJSON_AddArrayToObject(device, "running");
    int64_t used = 0;
    FOR_EACH_BUSY_SLOT (slot, runner) {
        used += slot->ticket.memory;
        cJSON_AddItemToArray(running, cJSON_CreateNumber((double)slot->ticket.id));
    }
    json_set_number(device, "memory_bytes", (double)runner->memory);
    json_set_number(device, "memory_available_bytes", (double)runner->available);
    json_set_number(device, "memory_used_bytes", (double)used);
}

void queue_status(struct queue *queue, cJSON *status)
{
    json_set_number(status, "disk_free_bytes", (double)disk_measure(queue));
    pthread_mutex_lock(&queue->lock);
    json_set_flag(status, "draining", queue->draining);
    json_set_number(status, "waiting_requests", queue->watcher_count);
    cJSON *states = cJSON_AddObjectToObject(status, "queue");
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        int64_t count = 0;
        for (const struct account *account = queue->accounts; account; account = account->next)
            count += account->jobs[state];
        json_set_number(states, job_state_names[state], (double)count);
    }
    cJSON *devices = cJSON_AddArrayToObject(status, "devices");
    FOR_EACH_RUNNER (runner, queue)
        describe_device(json_append_object(devices), runner);
    if (queue->settings.slurm.partition)
        cluster_describe(queue, json_append_object(devices));
    pthread_mutex_unlock(&queue->lock);
}
