/* The thread that talks to Slurm. */
#include "queue/slurm/cluster.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "queue/slurm/program.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

/* How soon Slurm is asked again when something is about to change. */
#define EAGER_POLL_SECONDS 2.0
#define RETRY_SECONDS 1.0

/* One line of squeue's. */
struct listed {
    int64_t slurm_id, job, number;
    const char *state, *reason;
    const char *mark;
};

/* Several daemons may share an account, but no two have the same directory on the nodes. */
static const char *mark_of(const struct queue *queue, struct arena *arena)
{
    const char *path = queue->settings.job_data;
    return arena_printf(arena, "%08lx", crc32_z(0, (const Bytef *)path, strlen(path)));
}

const char *launch_name(const struct queue *queue, struct arena *arena, const struct job_record *job)
{
    return arena_printf(arena, "simqd-%" PRId64 "-%" PRId64 "-%s", job->id, job->launch, mark_of(queue, arena));
}

static const char *next_field(char **rest, const char *separator)
{
    const char *field = strsep(rest, separator);
    return field ? field : "";
}

/* False for a job that is not a launch. */
static bool read_line(char *line, struct listed *listed)
{
    if (!text_to_integer(next_field(&line, "|"), &listed->slurm_id))
        return false;
    listed->state = next_field(&line, "|");
    bool is_launch = strcmp(next_field(&line, "-"), "simqd") == 0 &&
                     text_to_integer(next_field(&line, "-"), &listed->job) &&
                     text_to_integer(next_field(&line, "-"), &listed->number);
    listed->mark = next_field(&line, "|");
    listed->reason = line ? line : "";
    return is_launch;
}

static const struct listed *read_listing(struct arena *arena, char *text, size_t *count)
{
    struct buffer *all = buffer_new(arena, BUFFER_NO_CEILING);
    struct listed listed;
    for (char *line; (line = strsep(&text, "\n"));)
        if (read_line(line, &listed))
            buffer_add(all, &listed, sizeof listed);
    *count = all->length / sizeof listed;
    return (const struct listed *)all->data;
}

static void take_listing(struct launch *launch, const struct listed *listing, size_t count, double asked)
{
    const struct listed *own = NULL;
    for (const struct listed *each = listing; each < listing + count; each++)
        if (each->job == launch->job && each->number == launch->number && (!own || each->slurm_id == launch->slurm_id))
            own = each;
    if (!launch_is(launch, own ? own->state : ""))
        launch->stirred = clock_seconds();
    launch->listed = asked;
    snprintf(launch->state, sizeof launch->state, "%s", own ? own->state : "");
    if (own) {
        launch->slurm_id = own->slurm_id;
        snprintf(launch->reason, sizeof launch->reason, "%s", own->reason);
    }
}

static bool is_unwanted(struct queue *queue, const struct listed *listed, const char *mark)
{
    const struct launch *launch = launch_find(queue, listed->job, listed->number);
    if (slurm_state_is_final(listed->state) || strcmp(listed->state, "COMPLETING") == 0)
        return false;
    if (!launch)
        return strcmp(listed->mark, mark) == 0;
    /* A worker that has ended is about to exit, and its job should not go down in Slurm's books as cancelled. */
    bool is_leaving = launch->has_ending && launch_is(launch, "RUNNING") &&
                      clock_seconds() - launch->stirred < queue->settings.slurm.grace_seconds;
    return launch->is_withdrawn && !is_leaving;
}

static void set_state(struct queue *queue, const struct program_result *result)
{
    struct cluster *cluster = &queue->cluster;
    bool is_up = result->fate == PROGRAM_SUCCEEDED;
    if (!is_up && cluster->state != RUNNER_DOWN && !queue->quiet)
        log_warning("Slurm does not answer, so jobs wait for it. Those that run go on. %s", result->complaint);
    if (is_up && cluster->state == RUNNER_DOWN)
        log_line("Slurm answers again.");
    cluster->state = is_up ? RUNNER_READY : RUNNER_DOWN;
    snprintf(cluster->problem, sizeof cluster->problem, "%s", is_up ? "" : result->complaint);
}

/* Asks after all launches at once, and cancels those that are not wanted. If that fails, the next review sees so. */
static void review(struct queue *queue)
{
    static const char *const squeue[] = {
        "squeue", "--me", "--all", "--states=all", "--noheader", "--format=%i|%T|%j|%r", NULL};
    struct arena arena = {0};
    double asked = clock_seconds();
    pthread_mutex_unlock(&queue->lock);
    struct program_result result = program_run(&arena, squeue, queue->closing);
    size_t count = 0;
    const struct listed *listing = read_listing(&arena, result.output, &count);
    const char **scancel = arena_alloc(&arena, (count + 2) * sizeof *scancel);
    size_t unwanted = 0;
    const char *mark = mark_of(queue, &arena);
    pthread_mutex_lock(&queue->lock);

    set_state(queue, &result);
    if (result.fate == PROGRAM_SUCCEEDED) {
        FOR_EACH_LAUNCH (launch, queue)
            take_listing(launch, listing, count, asked);
        for (size_t i = 0; i < count; i++)
            if (is_unwanted(queue, &listing[i], mark))
                scancel[++unwanted] = arena_printf(&arena, "%" PRId64, listing[i].slurm_id);
        queue->cluster.may_have_strays = unwanted > 0;
    }
    if (unwanted > 0) {
        scancel[0] = "scancel";
        pthread_mutex_unlock(&queue->lock);
        program_run(&arena, scancel, queue->closing);
        pthread_mutex_lock(&queue->lock);
    }
    arena_release(&arena);
}

/* An idle daemon leaves Slurm alone. */
static double seconds_between_reviews(const struct queue *queue)
{
    const struct cluster *cluster = &queue->cluster;
    double usual = queue->settings.slurm.poll_seconds;
    bool is_eager = cluster->may_have_strays;
    FOR_EACH_LAUNCH (launch, queue)
        is_eager |= launch->is_withdrawn || (launch->has_ending && !launch_is_pending(launch));
    if (cluster->state != RUNNER_READY)
        return usual;
    if (is_eager)
        return fmin(usual, EAGER_POLL_SECONDS);
    return cluster->launches ? usual : HUGE_VAL;
}

static void submit(struct queue *queue, int64_t id)
{
    struct error error;
    pthread_mutex_unlock(&queue->lock);
    bool ok = sbatch_submit(queue, id, &error);
    if (!ok)
        log_warning("No job can be handed to Slurm for now. %s", error.detail);
    pthread_mutex_lock(&queue->lock);
    if (!ok)
        queue_pause(queue, RETRY_SECONDS);
}

void *cluster_talk(void *context)
{
    struct queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    for (double reviewed = -HUGE_VAL; !queue->quiet;) {
        if (clock_seconds() - reviewed >= seconds_between_reviews(queue)) {
            review(queue);
            reviewed = clock_seconds();
        }
        int64_t id = queue->quiet ? 0 : cluster_choose(queue);
        if (id)
            submit(queue, id);
        else
            queue_pause(queue, cluster_look_seconds(queue));
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}
