/* A job as it is right now: where it stands in line, what it waits for, and when it will be done. */
#include "queue/internal.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What the devices that a job may run on have to offer it. */
struct prospects {
    const struct runner *down;
    int working;
    bool fits_device, fits_available;
    bool has_slot, has_room; /* room is a slot and the memory, on one device */
    double running;          /* the seconds of work that their jobs have left */
};

static void look_for_room(struct runner *runner, const struct job_record *job, struct prospects *seen)
{
    struct device_picture device = runner_picture(runner);
    struct ticket ticket = ticket_of(job);
    bool has_room = policy_has_room(&device, &ticket);
    device.memory = INT64_MAX;
    bool has_slot = policy_has_room(&device, &ticket);
    seen->has_slot |= has_slot;
    /* A worker that is starting has not said yet how much memory is free. */
    seen->has_room |= runner->state == RUNNER_READY ? has_room : has_slot;
}

static struct prospects prospects_of(struct queue *queue, const struct job_record *job)
{
    struct prospects seen = {0};
    FOR_EACH_RUNNER (runner, queue) {
        if (!runner_serves(runner, job->target))
            continue;
        if (runner->state == RUNNER_DOWN) {
            seen.down = runner;
            continue;
        }
        bool is_unknown = runner->state != RUNNER_READY;
        FOR_EACH_BUSY_SLOT (slot, runner)
            seen.running += slot_eta(slot) / runner_count_jobs(runner);
        seen.working++;
        seen.fits_device |=
            is_unknown || job->memory <= policy_most_memory(runner->memory, runner->slot_count, job->is_short);
        seen.fits_available |=
            is_unknown || job->memory <= policy_most_memory(runner->available, runner->slot_count, job->is_short);
        look_for_room(runner, job, &seen);
    }
    return seen;
}

static const char *obstacle_on_box(struct arena *arena, const struct job_record *job, const struct prospects *seen)
{
    if (!seen->working && seen->down)
        return arena_printf(arena, "%s, which is not working. %s", seen->down->name, seen->down->problem);
    if (!seen->working)
        return arena_printf(arena, "%s, which this daemon does not have", job->target);
    if (!seen->fits_device)
        return arena_printf(arena, "more memory than %s has. Cancel the job, and submit a smaller one.", job->target);
    if (!seen->fits_available)
        return arena_printf(arena, "memory on %s, which other programs are using", job->target);
    return NULL;
}

/* What keeps a job from starting whatever its place in line, or NULL. */
static const char *obstacle(struct queue *queue, struct arena *arena, const struct job_record *job,
                            const struct prospects *seen)
{
    struct place place = place_of(job);
    if (queue->draining)
        return "an admin to open the box, which is drained";
    const char *of_device =
        kind_of(job) == KIND_SLURM ? cluster_obstacle(queue, arena) : obstacle_on_box(arena, job, seen);
    if (of_device)
        return of_device;
    if (!place_fits_disk(queue, &place))
        return arena_printf(arena, "room on the disk, which has %s free",
                            text_of_bytes(arena, (double)queue->disk_free));
    if (!place_fits_quota(queue, account_of(queue, job->owner_id), &place))
        return "its owner to delete jobs, or for those that run to end: they store more than the quota";
    if (!job->lacked || !place_is_set_back(&place, clock_now()))
        return NULL;
    if (strcmp(job->lacked, "disk") == 0)
        return "room on the disk, which it ran out of. It will try again.";
    return arena_printf(arena, "memory on %s, which it ran out of. It will try again.", job->target);
}

static const char *delay(struct arena *arena, const struct job_view *view, const struct prospects *seen)
{
    const struct job_record *job = &view->record;
    if (job->blame >= BLAME_OF_A_SUSPECT)
        return arena_printf(arena, "%s to itself, since a worker died while it ran", job->target);
    if (view->queue_position > 1 && !job->is_short)
        return "the jobs ahead of it";
    if (seen->has_room)
        return arena_printf(arena, "%s to start it", job->target);
    return arena_printf(arena, "%s on %s", seen->has_slot ? "memory" : "a free slot", job->target);
}

/* The order is the one that fair share gives if the estimates hold and nothing more is submitted. */
static struct workload find_place(struct queue *queue, struct job_view *view)
{
    enum device_kind kind = kind_of(&view->record);
    struct ticket ticket = ticket_of(&view->record);
    struct account *own = account_of(queue, ticket.owner);
    size_t rank = line_rank(&own->lines[kind], &ticket);
    struct workload ahead = line_work(&own->lines[kind], rank);
    double usage_by_then = own->shares[kind].recent + ahead.all;
    view->queue_position = 1 + (int64_t)rank;
    for (struct account *other = queue->accounts; other; other = other->next) {
        if (other == own)
            continue;
        size_t count = line_count_before(&other->lines[kind], &ticket, usage_by_then - other->shares[kind].recent);
        struct workload work = line_work(&other->lines[kind], count);
        view->queue_position += (int64_t)count;
        ahead.all += work.all;
        ahead.in_short_jobs += work.in_short_jobs;
    }
    return ahead;
}

double view_seconds_to_start(struct queue *queue, enum device_kind kind, const struct ticket *ticket)
{
    struct job_view view = {{.id = ticket->id,
                             .owner_id = ticket->owner,
                             .target = kind == KIND_GPU ? "gpu" : "cpu",
                             .memory = ticket->memory,
                             .priority = ticket->priority,
                             .admin_priority = ticket->admin_priority}};
    struct prospects seen = prospects_of(queue, &view.record);
    struct workload ahead = find_place(queue, &view);
    if (seen.has_room && view.queue_position == 1)
        return 0;
    return seen.working && seen.fits_available ? (ahead.all + seen.running) / seen.working : HUGE_VAL;
}

static void complete_queued(struct queue *queue, struct arena *arena, struct job_view *view)
{
    const struct job_record *job = &view->record;
    if (job->awaits) {
        view->waiting_for = arena_printf(arena, "job %" PRId64 " to be done", job->awaits);
        return;
    }
    if (job->is_unplanned) {
        view->waiting_for = "its plan, now that the jobs it reads from are done";
        return;
    }
    struct prospects seen = prospects_of(queue, job);
    struct workload ahead = find_place(queue, view);
    view->waiting_for = obstacle(queue, arena, job, &seen);
    if (view->waiting_for)
        return;
    if (kind_of(job) == KIND_SLURM) {
        view->waiting_for = view->queue_position > 1 ? "the jobs ahead of it" : cluster_delay(queue, arena);
        return;
    }
    view->waiting_for = delay(arena, view, &seen);
    double before = job->is_short ? ahead.in_short_jobs : ahead.all + seen.running;
    view->eta_seconds = before / seen.working + place_of(job).seconds;
}

static const char *with_warning(struct arena *arena, const char *warnings, const char *sentence)
{
    struct error ignored;
    cJSON *list = json_parse_text(arena, warnings, &ignored);
    return list && cJSON_AddItemToArray(list, cJSON_CreateString(sentence)) ? json_text(arena, list) : warnings;
}

void view_complete(struct queue *queue, struct arena *arena, struct job_view *view)
{
    struct job_record *job = &view->record;
    const struct slot *slot = job->state == JOB_RUNNING ? queue_find_slot(queue, job->id) : NULL;
    view->eta_seconds = NAN;
    if (slot) {
        job->progress = slot->progress;
        job->run_seconds = slot_run_seconds(slot);
        view->eta_seconds = slot_eta(slot);
    }
    bool is_unsaved = job->launch ? cluster_complete_view(queue, arena, view) : slot && slot->unsaved_since > 0;
    if (is_unsaved)
        job->warnings = with_warning(arena, job->warnings,
                                     "The job cannot be saved just now, so it cannot pause, and a crash would lose its "
                                     "work since the last checkpoint. Its log says why.");
    if (job->state == JOB_QUEUED && !job->launch)
        complete_queued(queue, arena, view);
}

static void complete_all(struct queue *queue, struct arena *arena, struct job_view *views, size_t count)
{
    pthread_mutex_lock(&queue->lock);
    for (size_t i = 0; i < count; i++) {
        queue_catch_up(queue, &views[i].record);
        view_complete(queue, arena, &views[i]);
    }
    pthread_mutex_unlock(&queue->lock);
}

bool queue_get(struct queue *queue, struct arena *arena, int64_t id, bool with_spec, struct job_view *job,
               struct error *error)
{
    *job = (struct job_view){0};
    struct db *db = db_borrow(queue->readers);
    bool ok = db_get_job(db, arena, id, &job->record, error);
    if (ok && with_spec) {
        job->spec = db_get_spec(db, arena, id, error);
        ok = job->spec != NULL;
    }
    db_give_back(queue->readers, db);
    if (ok)
        complete_all(queue, arena, job, 1);
    return ok;
}

struct job_view *queue_list(struct queue *queue, struct arena *arena, const struct job_filter *filter, size_t *count,
                            struct error *error)
{
    struct db *db = db_borrow(queue->readers);
    const struct job_record *records = db_list_jobs(db, arena, filter, count, error);
    db_give_back(queue->readers, db);
    if (!records)
        return NULL;
    struct job_view *views = arena_alloc(arena, *count * sizeof *views);
    for (size_t i = 0; i < *count; i++)
        views[i].record = records[i];
    complete_all(queue, arena, views, *count);
    return views;
}
