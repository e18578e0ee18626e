/* The thread that starts and stops jobs. It draws the picture that policy.c decides from, and does what that says. */
#include "queue/internal.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "sim/directory.h"

#include <math.h>

/* Any change wakes the scheduler at once. But turns, time limits and setbacks run out by the clock, and other programs
 * free memory and disk unannounced, so while there are jobs it also looks this often. */
#define LOOK_SECONDS 0.1
#define RETRY_SECONDS 1.0
#define SAVE_AGAIN_SECONDS 2.0

/* A worker's pulse comes ten times a second, so one that is silent for this long is not saving anything. */
#define SILENCE_WHEN_CLOSING_SECONDS 5.0

/* The second test is for a clock that has been set back. */
bool place_is_set_back(const struct place *place, int64_t now)
{
    return place->not_before > now && place->not_before <= now + 1000LL * LONGEST_SETBACK_SECONDS;
}

bool place_fits_disk(const struct queue *queue, const struct place *place)
{
    return place->disk_bytes + DISK_FLOOR_BYTES <= queue->disk_free;
}

static void stop_what_must(struct queue *queue, struct runner *runner)
{
    double patience = queue->quiet ? SILENCE_WHEN_CLOSING_SECONDS : queue->settings.hang_seconds;
    FOR_EACH_BUSY_SLOT (slot, runner) {
        if (slot->is_being_cancelled || queue->quiet || slot_is_out_of_time(slot))
            slot_stop(runner, slot, false);
        /* Neither of these is worth losing work for. */
        if ((slot->is_pausing || queue->draining) && clock_seconds() - slot->unsaved_since >= SAVE_AGAIN_SECONDS)
            slot_stop(runner, slot, true);
        if (runner->listening_since > 0 && clock_seconds() - GREATER(runner->listening_since, slot->began) > patience)
            runner_end_hung_worker(runner);
    }
}

static bool fits_some_device(const struct picture *picture, const struct ticket *job)
{
    for (const struct device_picture *device = picture->devices; device < picture->devices + picture->device_count;
         device++)
        if (policy_could_hold(device, job))
            return true;
    return false;
}

/* The first job of each sort in a line. One that the box has no room for just now does not hold up those behind it. */
static void add_heads(const struct queue *queue, const struct picture *picture, const struct account *account,
                      enum device_kind kind, struct buffer *heads)
{
    const struct line *line = &account->lines[kind];
    size_t first = heads->length / sizeof(struct contender);
    int64_t now = clock_now();
    for (const struct place *place = line->places; place != line->places + line->count; place++) {
        const struct contender *head = (struct contender *)heads->data + first;
        const struct contender *end = (struct contender *)(heads->data + heads->length);
        while (head < end &&
               (head->ticket.is_short != place->ticket.is_short || head->ticket.device != place->ticket.device))
            head++;
        if (head == end && !place_is_set_back(place, now) && place_fits_disk(queue, place) &&
            place_fits_quota(queue, account, place) && fits_some_device(picture, &place->ticket))
            buffer_add(heads, &(struct contender){place->ticket, account->shares[kind]}, sizeof *head);
    }
}

/* Sets `chosen` to the device that the decision is about. */
static struct decision decide(struct queue *queue, enum device_kind kind, struct runner **chosen)
{
    struct arena arena = {0};
    struct device_picture *devices = arena_alloc(&arena, (size_t)queue->runner_count * sizeof *devices);
    struct picture picture = {devices, .turn_seconds =
                                           queue->settings.turn_seconds > 0 ? queue->settings.turn_seconds : HUGE_VAL};
    FOR_EACH_RUNNER (runner, queue)
        if (runner->kind == kind && runner->state == RUNNER_READY)
            devices[picture.device_count++] = runner_picture(runner);

    struct buffer *heads = buffer_new(&arena, BUFFER_NO_CEILING);
    for (const struct account *account = queue->accounts; account; account = account->next)
        if (account->lines[kind].count > 0)
            add_heads(queue, &picture, account, kind, heads);
    picture.heads = (struct contender *)heads->data;
    picture.head_count = heads->length / sizeof *picture.heads;

    struct decision decision = policy_decide(&picture);
    *chosen = &queue->runners[kind == KIND_GPU ? decision.device : queue->runner_count - 1];
    arena_release(&arena);
    return decision;
}

/* The spec is written afresh for each attempt, so the copy in the directory needs no sync of its own. */
static bool prepare_directory(struct change *change, int64_t id, const char *spec, struct error *error)
{
    return storage_settle(change->queue, id, true, error) &&
           directory_make(queue_job_directory(change->queue, &change->arena, id), error) &&
           file_replace(storage_path(change->queue, &change->arena, id, JOB_SPEC), spec, error);
}

bool change_prepare(struct change *change, struct job_record *job, bool *is_ready)
{
    const char *spec = db_get_spec(change->db, &change->arena, job->id, change->error);
    struct error why;
    if (!spec)
        return false;
    *is_ready = prepare_directory(change, job->id, spec, &why);
    if (*is_ready)
        return true;
    if (why.kind == ERROR_NO_SPACE)
        return change_set_back(change, job, "disk");
    job->error = arena_copy(&change->arena, why.detail);
    return change_move(change, job, JOB_FAILED);
}

struct start {
    struct runner *runner;
    int64_t id;
};

/* Between the decision and this, the job may have been cancelled or gone to Slurm, or the worker may have died. */
static bool start(struct change *change, void *context)
{
    const struct start *wanted = context;
    struct queue *queue = change->queue;
    pthread_mutex_lock(&queue->lock);
    bool is_open = wanted->runner->state == RUNNER_READY && !queue->draining && !queue->quiet;
    pthread_mutex_unlock(&queue->lock);
    struct job_record job;
    if (!change_get(change, wanted->id, &job))
        return change->error->kind == ERROR_NOT_FOUND;
    if (!is_open || job.state != JOB_QUEUED || job.launch)
        return true;
    bool is_ready = false;
    if (!change_prepare(change, &job, &is_ready))
        return false;
    job.device = wanted->runner->name;
    return !is_ready || change_move(change, &job, JOB_RUNNING);
}

static void carry_out(struct queue *queue, struct decision decision, struct runner *runner)
{
    if (decision.what == DECIDE_PREEMPT) {
        slot_stop(runner, runner_slot(runner, decision.job), true);
        return;
    }
    struct error error;
    pthread_mutex_unlock(&queue->lock);
    bool ok = queue_change(queue, start, &(struct start){runner, decision.job}, &error);
    if (!ok)
        log_warning("No job can be started for now. %s", error.detail);
    pthread_mutex_lock(&queue->lock);
    if (!ok)
        queue_pause(queue, RETRY_SECONDS);
}

/* False if there was nothing to do, and then the lock was held throughout. */
static bool take_turn(struct queue *queue)
{
    accounts_charge(queue);
    FOR_EACH_RUNNER (runner, queue)
        stop_what_must(queue, runner);
    bool acted = false;
    for (enum device_kind kind = KIND_CPU; kind <= KIND_GPU && !queue->draining && !queue->quiet; kind++) {
        struct runner *runner = NULL;
        struct decision decision = decide(queue, kind, &runner);
        acted |= decision.what != DECIDE_NOTHING;
        if (decision.what != DECIDE_NOTHING)
            carry_out(queue, decision, runner);
    }
    return acted;
}

static void await_change(struct queue *queue)
{
    bool has_jobs = queue_count_running(queue) > 0;
    for (const struct account *account = queue->accounts; account; account = account->next)
        has_jobs |= account->jobs[JOB_QUEUED] > 0 && !queue->draining;
    struct timespec deadline = clock_deadline(LOOK_SECONDS);
    if (has_jobs)
        pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &deadline);
    else
        pthread_cond_wait(&queue->changed, &queue->lock);
}

/* It outlasts the running jobs, and a start that was being committed as the queue quiesced. */
void *scheduler_run(void *context)
{
    struct queue *queue = context;
    for (bool goes_on = true; goes_on;) {
        disk_measure(queue);
        pthread_mutex_lock(&queue->lock);
        goes_on = !queue->quiet || queue_count_running(queue) > 0;
        if (goes_on && !take_turn(queue))
            await_change(queue);
        pthread_mutex_unlock(&queue->lock);
    }
    return NULL;
}
