/* The jobs that are running, and the orders that start and stop them. */
#include "queue/internal.h"

#include "base/clock.h"
#include "worker/channel.h"

#include <math.h>
#include <string.h>

/* Before an attempt has run this long, its set-up would distort a forecast from its pace. */
#define SECONDS_FOR_A_FORECAST 1.0

bool runner_serves(const struct runner *runner, const char *target)
{
    return strcmp(target, runner->name) == 0 || (runner->kind == KIND_GPU && strcmp(target, "gpu") == 0);
}

int runner_count_jobs(struct runner *runner)
{
    int count = 0;
    FOR_EACH_BUSY_SLOT (slot, runner)
        count++;
    return count;
}

int queue_count_running(struct queue *queue)
{
    int count = 0;
    FOR_EACH_RUNNER (runner, queue)
        count += runner_count_jobs(runner);
    return count;
}

struct device_picture runner_picture(struct runner *runner)
{
    struct device_picture device = {runner->index, runner->slot_count, runner->available};
    FOR_EACH_BUSY_SLOT (slot, runner)
        device.jobs[device.running++] =
            (struct contender){slot->ticket, slot->account->shares[runner->kind], clock_seconds() - slot->turn_began,
                               slot->stop != STOP_NOT_SENT};
    return device;
}

struct slot *runner_slot(struct runner *runner, int64_t id)
{
    for (int i = 0; i < runner->slot_count; i++)
        if (runner->slots[i].ticket.id == id)
            return &runner->slots[i];
    return NULL;
}

struct slot *queue_find_slot(struct queue *queue, int64_t id)
{
    FOR_EACH_RUNNER (runner, queue)
        if (runner_slot(runner, id))
            return runner_slot(runner, id);
    return NULL;
}

/* If the worker has gone, its runner is about to find out. */
static void send_order(const struct runner *runner, const struct slot *slot, cJSON *order)
{
    json_set_number(order, "id", (double)slot->ticket.id);
    if (runner->worker.pid)
        channel_send(runner->worker.socket, order);
}

static struct slot *take_slot(struct runner *runner, const struct job_record *job)
{
    struct queue *queue = runner->queue;
    accounts_charge(queue);
    struct slot *slot = must_have(runner_slot(runner, 0));
    *slot = (struct slot){
        .ticket = ticket_of(job),
        .account = account_of(queue, job->owner_id),
        .estimated_seconds = job->estimated_seconds,
        .earlier_seconds = job->run_seconds,
        .earlier_progress = job->saved_progress,
        .progress = job->saved_progress,
    };
    slot->began = slot->turn_began = clock_seconds();

    struct arena arena = {0};
    cJSON *order = message_new(&arena, "run");
    json_set_string(order, "directory", queue_job_directory(queue, &arena, job->id));
    json_set_flag(order, "urgent", job->is_short);
    json_set_number(order, "checkpoint_seconds", queue->settings.checkpoint_seconds);
    send_order(runner, slot, order);
    arena_release(&arena);
    return slot;
}

void slots_follow(struct queue *queue, const struct job_record *job)
{
    struct slot *slot = queue_find_slot(queue, job->id);
    if (slot && job->state != JOB_RUNNING) {
        accounts_charge(queue);
        *slot = (struct slot){0};
    }
    if (job->state != JOB_RUNNING)
        return;
    FOR_EACH_RUNNER (runner, queue)
        if (!slot && strcmp(runner->name, job->device) == 0)
            slot = take_slot(runner, job);
    if (slot) {
        slot->ticket = ticket_of(job);
        slot->time_limit = job->time_limit;
        slot->is_pausing = job_is_pausing(job);
        slot->is_being_cancelled = job_is_being_cancelled(job);
    }
}

void slot_stop(const struct runner *runner, struct slot *slot, bool only_if_saved)
{
    if (slot->stop == STOP_SENT || (slot->stop == STOP_IF_SAVED_SENT && only_if_saved))
        return;
    slot->stop = only_if_saved ? STOP_IF_SAVED_SENT : STOP_SENT;
    struct arena arena = {0};
    cJSON *order = message_new(&arena, "stop");
    json_set_flag(order, "only_if_saved", only_if_saved);
    send_order(runner, slot, order);
    arena_release(&arena);
}

double slot_run_seconds(const struct slot *slot)
{
    return slot->earlier_seconds + (clock_seconds() - slot->began);
}

bool slot_is_out_of_time(const struct slot *slot)
{
    return slot->time_limit > 0 && slot_run_seconds(slot) >= slot->time_limit;
}

double slot_eta(const struct slot *slot)
{
    double elapsed = clock_seconds() - slot->began;
    double gained = slot->progress - slot->earlier_progress;
    double whole = elapsed >= SECONDS_FOR_A_FORECAST && gained > 0 ? elapsed / gained : slot->estimated_seconds;
    return whole * (1 - slot->progress);
}
