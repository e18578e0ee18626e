/* The waiting jobs are taken in order, and the first that has room starts. One that has none reserves a device against
 * those behind it, and has jobs there stopped if it may. */
#include "queue/policy.h"

#include "base/arena.h"

#include <math.h>

/* A user's short jobs go ahead of fair share until they have had this much in the last few minutes. Kept up for ever,
 * that would be under 2% of a device. */
#define BURST_SECONDS 15.0
#define BURST_HALF_LIFE 600.0

/* How long a short job may keep another user's from starting. */
#define SHORT_TURN_SECONDS 0.5

/* Of a turn. A user is far behind another who has had this much more. */
#define FAR_BEHIND 0.25

void share_fade(struct share *share, double seconds, double half_life)
{
    share->recent *= exp2(-seconds / half_life);
    share->burst *= exp2(-seconds / BURST_HALF_LIFE);
    share->rested += seconds;
}

void share_charge(struct share *share, const struct ticket *job, double seconds)
{
    share->recent += seconds;
    if (job->is_short) {
        share->burst += seconds;
        share->rested = 0;
    }
}

bool policy_is_short(double seconds, double memory)
{
    return seconds <= SHORT_JOB_SECONDS && memory <= SHORT_JOB_BYTES;
}

/* On a busy device even a truly short job takes a few times its estimate. */
bool policy_has_proved_long(double run_seconds, double progress)
{
    return run_seconds >= 2 * SHORT_JOB_SECONDS && run_seconds >= 10 * SHORT_JOB_SECONDS * progress;
}

int64_t policy_most_memory(int64_t memory, int slots, bool is_short)
{
    return is_short ? memory : memory - slots * SHORT_JOB_BYTES;
}

bool ticket_goes_before(const struct ticket *a, const struct ticket *b)
{
    if (a->is_suspect != b->is_suspect)
        return a->is_suspect;
    if (a->admin_priority != b->admin_priority)
        return a->admin_priority > b->admin_priority;
    return a->priority != b->priority ? a->priority > b->priority : a->id < b->id;
}

static bool is_in_burst(const struct contender *job)
{
    return job->ticket.is_short && job->ticket.admin_priority >= 0 && job->share.burst < BURST_SECONDS;
}

static bool runs_short_job_of(const struct device_picture *device, int64_t owner)
{
    for (int i = 0; i < device->running; i++)
        if (device->jobs[i].ticket.is_short && device->jobs[i].ticket.owner == owner)
            return true;
    return false;
}

/* Someone is probably waiting at a prompt for this job. Each user gets one such at a time. */
static bool is_prompt(const struct picture *picture, const struct contender *head)
{
    for (const struct device_picture *device = picture->devices; device < picture->devices + picture->device_count;
         device++)
        if (runs_short_job_of(device, head->ticket.owner))
            return false;
    return is_in_burst(head);
}

static bool goes_before(const struct picture *picture, const struct contender *a, const struct contender *b)
{
    if (a->ticket.is_suspect != b->ticket.is_suspect)
        return a->ticket.is_suspect;
    bool prompt = is_prompt(picture, a);
    if (prompt != is_prompt(picture, b))
        return prompt;
    if (a->ticket.owner == b->ticket.owner)
        return ticket_goes_before(&a->ticket, &b->ticket);
    if (prompt && a->share.rested != b->share.rested)
        return a->share.rested > b->share.rested;
    if (a->ticket.admin_priority != b->ticket.admin_priority)
        return a->ticket.admin_priority > b->ticket.admin_priority;
    return a->share.recent != b->share.recent ? a->share.recent < b->share.recent : a->ticket.id < b->ticket.id;
}

static int count_long(const struct device_picture *device)
{
    int count = 0;
    for (int i = 0; i < device->running; i++)
        count += !device->jobs[i].ticket.is_short;
    return count;
}

bool policy_could_hold(const struct device_picture *device, const struct ticket *job)
{
    return (job->device == ANY_DEVICE || job->device == device->index) &&
           job->memory <= policy_most_memory(device->memory, device->slots, job->is_short);
}

bool policy_has_room(const struct device_picture *device, const struct ticket *job)
{
    int64_t memory = job->memory;
    for (const struct contender *other = device->jobs; other < device->jobs + device->running; other++) {
        if (other->ticket.is_suspect || job->is_suspect)
            return false;
        memory += job->is_short || !other->ticket.is_short ? other->ticket.memory : 0;
    }
    return device->running < device->slots && (job->is_short || count_long(device) < device->slots - 1) &&
           memory <= policy_most_memory(device->memory, device->slots, job->is_short);
}

/* A short job is gone again before the job that it passes could have started, and so costs that one nothing. But it
 * does cost the users who are behind their share, unless it is one of a few. Those few need no
 * reservation: they go first when a slot comes free. */
static bool may_pass(const struct device_picture *device, const struct contender *head, const struct contender *holder)
{
    if (!holder || (is_in_burst(holder) && !holder->ticket.is_suspect))
        return true;
    if (!head->ticket.is_short || (holder->ticket.is_suspect && count_long(device) == 0))
        return false;
    return is_in_burst(head) || head->ticket.owner == holder->ticket.owner;
}

static bool may_stop(const struct picture *picture, const struct contender *head, const struct contender *job)
{
    if (is_prompt(picture, head))
        return job->ticket.is_short && job->ran >= SHORT_TURN_SECONDS;
    if (is_in_burst(head) || job->ran < picture->turn_seconds)
        return false;
    if (head->ticket.is_suspect || head->ticket.admin_priority != job->ticket.admin_priority)
        return head->ticket.is_suspect || head->ticket.admin_priority > job->ticket.admin_priority;
    return job->share.recent - head->share.recent > FAR_BEHIND * picture->turn_seconds;
}

static bool gives_way_before(const struct contender *a, const struct contender *b)
{
    if (a->ticket.admin_priority != b->ticket.admin_priority)
        return a->ticket.admin_priority < b->ticket.admin_priority;
    if (a->ticket.owner != b->ticket.owner)
        return a->share.recent > b->share.recent;
    return ticket_goes_before(&b->ticket, &a->ticket);
}

/* Whether `head` can be given room on a copy of the device. If one more job has to stop for that, `victim` is its id.
 * It is the last one that the room depends on, so no job is stopped that turns out not to be in the way. */
static bool can_make_room(const struct picture *picture, struct device_picture device, const struct contender *head,
                          int64_t *victim)
{
    for (int i = device.running - 1; i >= 0; i--)
        if (device.jobs[i].is_stopping)
            device.jobs[i] = device.jobs[--device.running];
    for (*victim = 0; !policy_has_room(&device, &head->ticket);) {
        struct contender *first = NULL;
        for (struct contender *job = device.jobs; job < device.jobs + device.running; job++)
            if (may_stop(picture, head, job) && (!first || gives_way_before(job, first)))
                first = job;
        if (!first) {
            *victim = 0;
            return false;
        }
        *victim = first->ticket.id;
        *first = device.jobs[--device.running];
    }
    return true;
}

/* What a job could get from one device. */
struct offer {
    enum { NO_USE, ROOM_SOME_DAY, ROOM_IF_STOPPED, ROOM_SOON, ROOM_NOW } room;
    const struct device_picture *device;
    int64_t victim;
};

static struct offer offer_of(const struct picture *picture, const struct device_picture *device,
                             const struct contender *head)
{
    struct offer offer = {NO_USE, device};
    const struct ticket *job = &head->ticket;
    if (!policy_could_hold(device, job))
        return offer;
    if (policy_has_room(device, job))
        offer.room = ROOM_NOW;
    else if (can_make_room(picture, *device, head, &offer.victim))
        offer.room = offer.victim ? ROOM_IF_STOPPED : ROOM_SOON;
    else
        offer.room = ROOM_SOME_DAY;
    return offer;
}

/* Of equal offers the least busy device's is best, which spreads jobs over the GPUs. */
static struct offer best_offer(const struct picture *picture, const struct contender *head,
                               const struct contender *const *holders)
{
    struct offer best = {NO_USE, picture->devices};
    for (size_t i = 0; i < picture->device_count; i++) {
        if (!may_pass(&picture->devices[i], head, holders[i]))
            continue;
        struct offer offer = offer_of(picture, &picture->devices[i], head);
        if (offer.room > best.room || (offer.room == best.room && offer.device->running < best.device->running))
            best = offer;
    }
    return best;
}

static const struct contender *take_first(const struct picture *picture, bool *taken)
{
    const struct contender *first = NULL;
    for (size_t i = 0; i < picture->head_count; i++)
        if (!taken[i] && (!first || goes_before(picture, &picture->heads[i], first)))
            first = &picture->heads[i];
    if (first)
        taken[first - picture->heads] = true;
    return first;
}

struct decision policy_decide(const struct picture *picture)
{
    struct arena arena = {0};
    bool *taken = arena_alloc(&arena, picture->head_count * sizeof *taken);
    const struct contender **holders = arena_alloc(&arena, picture->device_count * sizeof(void *));
    struct decision decision = {DECIDE_NOTHING};
    for (const struct contender *head; decision.what == DECIDE_NOTHING && (head = take_first(picture, taken));) {
        struct offer offer = best_offer(picture, head, holders);
        if (offer.room == ROOM_NOW)
            decision = (struct decision){DECIDE_START, head->ticket.id, offer.device->index};
        else if (offer.room == ROOM_IF_STOPPED)
            decision = (struct decision){DECIDE_PREEMPT, offer.victim, offer.device->index};
        else if (offer.room != NO_USE && !holders[offer.device - picture->devices])
            holders[offer.device - picture->devices] = head;
    }
    arena_release(&arena);
    return decision;
}
