/* What each user has queued, stored and had of the devices. */
#include "queue/internal.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum device_kind kind_of(const struct job_record *job)
{
    if (strcmp(job->target, SLURM_DEVICE) == 0)
        return KIND_SLURM;
    return strcmp(job->target, "cpu") == 0 ? KIND_CPU : KIND_GPU;
}

struct ticket ticket_of(const struct job_record *job)
{
    const char *colon = strchr(job->target, ':');
    return (struct ticket){
        .id = job->id,
        .owner = job->owner_id,
        .memory = job->memory,
        .priority = (int)job->priority,
        .admin_priority = (int)job->admin_priority,
        .device = colon ? (int)strtol(colon + 1, NULL, 10) : ANY_DEVICE,
        .is_short = job->is_short,
        .is_suspect = job->blame >= BLAME_OF_A_SUSPECT,
    };
}

static int64_t promised_bytes(const struct job_record *job)
{
    return job_has_ended(job->state) ? 0 : GREATER(job->expected_bytes - job->stored_bytes, 0);
}

struct place place_of(const struct job_record *job)
{
    return (struct place){ticket_of(job),          job->estimated_seconds * (1 - job->saved_progress),
                          promised_bytes(job),     job->not_before,
                          job->saved_progress > 0, job->may_spill};
}

struct account *account_of(struct queue *queue, int64_t user)
{
    struct account **link = &queue->accounts;
    while (*link && (*link)->user != user)
        link = &(*link)->next;
    if (!*link) {
        *link = must_have(calloc(1, sizeof **link));
        (*link)->user = user;
        for (int kind = 0; kind < DEVICE_KINDS; kind++)
            (*link)->shares[kind].rested = HUGE_VAL;
    }
    return *link;
}

void accounts_release(void *thing)
{
    struct queue *queue = thing;
    while (queue->accounts) {
        struct account *account = queue->accounts;
        queue->accounts = account->next;
        for (int kind = 0; kind < DEVICE_KINDS; kind++)
            line_clear(&account->lines[kind]);
        free(account);
    }
}

void accounts_enter(struct queue *queue, const struct job_record *job, int sign)
{
    struct account *account = account_of(queue, job->owner_id);
    account->jobs[job->state] += sign;
    account->stored_bytes += sign * job->stored_bytes;
    account->promised_bytes += sign * promised_bytes(job);
    queue->has_news_for_planner |= job->is_unplanned;
    if (job->state != JOB_QUEUED)
        return;
    struct place place = place_of(job);
    if (sign < 0)
        line_remove(&account->lines[kind_of(job)], &place.ticket);
    else if (!job->awaits && !job->is_unplanned && !job->launch)
        line_add(&account->lines[kind_of(job)], place);
}

static void enter_job(void *queue, const struct job_record *job)
{
    accounts_enter(queue, job, +1);
    cluster_follow(queue, job->id, job);
}

static bool load_usage(struct queue *queue, int64_t user, struct error *error)
{
    struct usage usage;
    if (!db_get_usage(queue->db, user, &usage, error))
        return false;
    struct account *account = account_of(queue, user);
    double seconds_since = fmax((double)(clock_now() - usage.as_of) / 1000, 0);
    for (int kind = 0; kind < DEVICE_KINDS; kind++) {
        account->total_seconds[kind] = usage.total[kind];
        account->shares[kind].recent = usage.recent[kind];
        share_fade(&account->shares[kind], seconds_since, queue->settings.half_life_seconds);
    }
    return true;
}

bool accounts_load(struct queue *queue, struct error *error)
{
    struct arena arena = {0};
    size_t count = 0;
    const struct user *users = db_list_users(queue->db, &arena, &count, error);
    bool ok = users && db_each_job(queue->db, enter_job, queue, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = load_usage(queue, users[i].id, error);
    queue->charged = clock_seconds();
    arena_release(&arena);
    return ok;
}

/* Each second of a device is charged in equal parts to the jobs that ran in it. */
void accounts_charge(struct queue *queue)
{
    double seconds = clock_seconds() - queue->charged;
    queue->charged += seconds;
    for (struct account *account = queue->accounts; account; account = account->next)
        for (int kind = 0; kind < DEVICE_KINDS; kind++)
            share_fade(&account->shares[kind], seconds, queue->settings.half_life_seconds);
    FOR_EACH_RUNNER (runner, queue) {
        FOR_EACH_BUSY_SLOT (slot, runner) {
            double part = seconds / runner_count_jobs(runner);
            share_charge(&slot->account->shares[runner->kind], &slot->ticket, part);
            slot->account->total_seconds[runner->kind] += part;
        }
    }
}

struct usage account_usage(const struct account *account)
{
    struct usage usage = {.as_of = clock_now()};
    for (int kind = 0; kind < DEVICE_KINDS; kind++) {
        usage.recent[kind] = account->shares[kind].recent;
        usage.total[kind] = account->total_seconds[kind];
    }
    return usage;
}

/* Checkpoints are not promised in advance, since only the few jobs that run have one. This is what bounds them. */
bool place_fits_quota(const struct queue *queue, const struct account *account, const struct place *place)
{
    int64_t most = queue->settings.most_stored_bytes;
    return most == 0 || account->stored_bytes <= most || place->has_checkpoint;
}

bool account_check_quota(struct queue *queue, int64_t user, int64_t jobs, int64_t bytes, struct error *error)
{
    const struct queue_settings *settings = &queue->settings;
    const struct account *account = account_of(queue, user);
    int64_t waiting = account->jobs[JOB_QUEUED] + account->jobs[JOB_PAUSED];
    if (settings->most_queued && jobs > 0 && waiting + jobs > settings->most_queued)
        return fail(error, ERROR_OVER_QUOTA,
                    "A user may have %" PRId64 " jobs queued or paused, and this would be one more. Wait for some to "
                    "start, or cancel some.",
                    settings->most_queued);
    int64_t taken = account->stored_bytes + account->promised_bytes;
    if (!settings->most_stored_bytes || bytes == 0 || taken + bytes <= settings->most_stored_bytes)
        return true;
    struct arena arena = {0};
    error_set(error, ERROR_OVER_QUOTA, NULL,
              "A user may store %s. This job needs %s, and the owner's other jobs have or will have %s. Delete old "
              "jobs, or store fewer snapshots.",
              text_of_bytes(&arena, (double)settings->most_stored_bytes), text_of_bytes(&arena, (double)bytes),
              text_of_bytes(&arena, (double)taken));
    arena_release(&arena);
    return false;
}

struct account_view queue_account(struct queue *queue, int64_t user)
{
    pthread_mutex_lock(&queue->lock);
    accounts_charge(queue);
    const struct account *account = account_of(queue, user);
    struct account_view view = {account_usage(account), {0}, account->stored_bytes, account->promised_bytes};
    memcpy(view.jobs, account->jobs, sizeof view.jobs);
    pthread_mutex_unlock(&queue->lock);
    return view;
}
