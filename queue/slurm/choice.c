/* Which job goes to Slurm next: one that asked for it, or else one that would wait too long on this box. */
#include "queue/slurm/cluster.h"

#include "base/clock.h"

#include <string.h>

static bool may_start(const struct queue *queue, const struct account *account, const struct place *place)
{
    return !place_is_set_back(place, clock_now()) && place_fits_disk(queue, place) &&
           place_fits_quota(queue, account, place);
}

static const struct place *first_for_slurm(struct queue *queue, const struct account *account)
{
    const struct line *line = &account->lines[KIND_SLURM];
    for (size_t i = 0; i < line->count; i++)
        if (may_start(queue, account, &line->places[i]))
            return &line->places[i];
    return NULL;
}

/* The last in line has the most to gain. A job that has begun here stays, and so keeps its bits; and one that waits for
 * a GPU would take far longer on a node without. */
static const struct place *last_to_spill(struct queue *queue, const struct account *account)
{
    const struct slurm_settings *settings = &queue->settings.slurm;
    enum device_kind kind = queue->runner_count > 1 ? KIND_GPU : KIND_CPU;
    if (settings->spill_seconds == 0 || (kind == KIND_GPU && !settings->gpu))
        return NULL;
    const struct line *line = &account->lines[kind];
    for (size_t i = line->count; i-- > 0;) {
        const struct place *place = &line->places[i];
        if (place->may_spill && !place->has_checkpoint && !place->ticket.is_short && may_start(queue, account, place))
            return view_seconds_to_start(queue, kind, &place->ticket) > settings->spill_seconds ? place : NULL;
    }
    return NULL;
}

/* What Slurm has yet to run counts too, or one user's jobs would take every place that is free at once. */
static double share_of(const struct queue *queue, const struct account *account)
{
    double seconds = account->shares[KIND_SLURM].recent;
    FOR_EACH_LAUNCH (launch, queue)
        if (launch->owner == account->user && !launch->is_withdrawn)
            seconds += launch->estimated_seconds * (1 - launch->progress);
    return seconds;
}

static bool goes_before(const struct ticket *a, double share_of_a, const struct ticket *b, double share_of_b)
{
    if (a->admin_priority != b->admin_priority)
        return a->admin_priority > b->admin_priority;
    return share_of_a != share_of_b ? share_of_a < share_of_b : a->id < b->id;
}

static int64_t choose_among(struct queue *queue, const struct place *(*offer)(struct queue *, const struct account *))
{
    const struct ticket *best = NULL;
    double share_of_best = 0;
    for (const struct account *account = queue->accounts; account; account = account->next) {
        const struct place *place = offer(queue, account);
        double share = share_of(queue, account);
        if (place && (!best || goes_before(&place->ticket, share, best, share_of_best))) {
            best = &place->ticket;
            share_of_best = share;
        }
    }
    return best ? best->id : 0;
}

int64_t cluster_choose(struct queue *queue)
{
    const struct slurm_settings *settings = &queue->settings.slurm;
    if (!settings->partition || queue->cluster.state != RUNNER_READY || queue->draining ||
        launches_count(queue) >= settings->most_jobs)
        return 0;
    /* While it is in doubt whether Slurm took one job, it is unlikely to take another. */
    FOR_EACH_LAUNCH (launch, queue)
        if (!launch->slurm_id && !launch->turn)
            return 0;
    accounts_charge(queue);
    int64_t id = choose_among(queue, first_for_slurm);
    return id ? id : choose_among(queue, last_to_spill);
}

bool cluster_should_recall(struct queue *queue, const struct job_record *job)
{
    /* One at a time, since the room here may be for just one. */
    FOR_EACH_LAUNCH (launch, queue)
        if (launch->is_withdrawn && launch->job_state == JOB_QUEUED)
            return false;
    struct ticket ticket = ticket_of(job);
    return kind_of(job) != KIND_SLURM && view_seconds_to_start(queue, kind_of(job), &ticket) == 0;
}
