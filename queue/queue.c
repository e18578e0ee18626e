/* Opening and closing the queue. */
#include "queue/internal.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "sim/directory.h"

#include <math.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#define COUNT_SECONDS 60.0
#define HOUSEKEEPING_SECONDS 60.0
#define DRAINING_FACT "draining"

const struct queue_settings *queue_settings_of(const struct queue *queue)
{
    return &queue->settings;
}

void queue_pause(struct queue *queue, double seconds)
{
    pthread_mutex_unlock(&queue->lock);
    descriptor_await(queue->closing, seconds);
    pthread_mutex_lock(&queue->lock);
}

static bool set_draining(struct change *change, void *draining)
{
    if (!db_set_fact(change->db, DRAINING_FACT, *(bool *)draining, change->error))
        return false;
    change->draining = draining;
    return true;
}

bool queue_drain(struct queue *queue, bool draining, struct error *error)
{
    if (!queue_change(queue, set_draining, &draining, error))
        return false;
    log_line(draining ? "Drained: running jobs are saved, and none will start." : "Open again.");
    return true;
}

/* Whatever is running now was running when the last daemon died, unless it is on the cluster, where it goes on. */
static bool put_back_running(struct change *change, void *unused)
{
    size_t count = 0;
    struct job_filter filter = {.states = 1U << JOB_RUNNING, .limit = INT32_MAX};
    struct job_record *jobs = db_list_jobs(change->db, &change->arena, &filter, &count, change->error);
    for (size_t i = 0; jobs && i < count; i++) {
        if (jobs[i].launch)
            continue;
        log_to_file(storage_path(change->queue, &change->arena, jobs[i].id, JOB_LOG),
                    "Interrupted, because simqd did not stop cleanly.");
        if (!change_put_back(change, &jobs[i]))
            return false;
    }
    return jobs != NULL;
}

static bool pick_up(struct queue *queue, struct error *error)
{
    int64_t draining = 0;
    if (!storage_recover(queue, error) || !db_get_fact(queue->db, DRAINING_FACT, &draining, error) ||
        (!queue->settings.use_gpus && !db_move_auto_jobs_to_cpu(queue->db, error)) || !accounts_load(queue, error))
        return false;
    queue->draining = draining;
    if (draining)
        log_warning("The box is drained, so no job will start. DELETE /v1/drain opens it.");
    return queue_change(queue, put_back_running, NULL, error) && removal_finish(queue, error);
}

struct queue *queue_open(struct arena *arena, const struct queue_settings *settings, struct error *error)
{
    struct queue *queue = arena_alloc(arena, sizeof *queue);
    *queue = (struct queue){.settings = *settings,
                            .closing = file_own(arena, eventfd(0, EFD_CLOEXEC)),
                            .removing = PTHREAD_MUTEX_INITIALIZER,
                            .writing = PTHREAD_MUTEX_INITIALIZER,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    arena_defer(arena, accounts_release, queue);
    arena_defer(arena, cluster_release, queue);
    if (!storage_claim(arena, &queue->settings, error))
        return NULL;
    /* Even to open the database takes room, and the daemon must come up for anyone to delete jobs. */
    bool drew = path_free_bytes(settings->data) < MIB && disk_draw_on_reserve(queue);

    const char *path = arena_printf(arena, "%s/" DB_FILE, settings->data);
    queue->db = db_open(arena, path, DB_OWN, error);
    queue->readers = queue->db ? db_pool_open(arena, path, error) : NULL;
    bool ok = queue->readers && pick_up(queue, error);
    if (drew)
        disk_repay_reserve(queue);
    if (!ok)
        return NULL;
    disk_fill_reserve(queue);
    disk_measure(queue);
    return queue;
}

/* A GPU that cannot be counted, or one that this data directory has seen and that is gone, still gets a runner. That
 * shows as down, and its jobs wait: they do not quietly take a hundred times as long on the CPU. */
static bool count_gpus(struct queue *queue, struct arena *arena, int *count, struct error *error)
{
    static const char fact[] = "gpus";
    int64_t seen = 0;
    if (!db_get_fact(queue->db, fact, &seen, error))
        return false;

    const char *argv[] = {arena_printf(arena, "%s/" GPU_WORKER, queue->settings.workers), "count", NULL};
    struct error why;
    const cJSON *answer =
        file_exists(argv[0]) ? child_ask(arena, argv, COUNT_SECONDS, queue->closing, &why) : json_new_object(arena);
    int found = (int)json_get_number(answer, "count", 0);
    *count = found > 0 ? found : GREATER((int)seen, !answer);
    if (*count > found)
        log_warning("%s Repair the GPU, or start simqd with --gpus none.",
                    answer ? "This box had a GPU, and now none is found." : why.detail);
    return found == 0 || found == seen || db_set_fact(queue->db, fact, found, error);
}

static void *keep_house(void *context)
{
    struct queue *queue = context;
    double age = queue->settings.clean_up_seconds;
    do {
        removal_clean_up(queue);
        disk_fill_reserve(queue);
    } while (!descriptor_await(queue->closing, age > 0 ? fmin(age / 2, HOUSEKEEPING_SECONDS) : HOUSEKEEPING_SECONDS));
    return NULL;
}

void queue_quiesce(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->quiet = true;
    eventfd_write(queue->closing, 1);
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static void stop_threads(void *thing)
{
    struct queue *queue = thing;
    queue_quiesce(queue);
    pthread_join(queue->scheduler, NULL);
    pthread_mutex_lock(&queue->lock);
    FOR_EACH_RUNNER (runner, queue)
        if (runner->worker.pid)
            shutdown(runner->worker.socket, SHUT_RDWR);
    pthread_mutex_unlock(&queue->lock);
    FOR_EACH_RUNNER (runner, queue)
        pthread_join(runner->thread, NULL);
    pthread_join(queue->planner, NULL);
    pthread_join(queue->housekeeper, NULL);
    if (queue->cluster.has_threads) {
        pthread_join(queue->cluster.talker, NULL);
        pthread_join(queue->cluster.watcher, NULL);
    }
}

static void start_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
    must_have(pthread_create(thread, NULL, run, context) == 0 ? thread : NULL);
}

/* Jobs that Slurm has are seen to their end even if the partition is no longer set. */
static void start_cluster(struct queue *queue)
{
    struct cluster *cluster = &queue->cluster;
    cluster->has_threads = queue->settings.slurm.partition || cluster->launches;
    if (cluster->has_threads) {
        start_thread(&cluster->talker, cluster_talk, queue);
        start_thread(&cluster->watcher, cluster_watch, queue);
    }
}

bool queue_start(struct queue *queue, struct arena *arena, struct error *error)
{
    int gpus = 0;
    if (queue->settings.use_gpus && !count_gpus(queue, arena, &gpus, error))
        return false;
    queue->runner_count = gpus + 1;
    queue->runners = arena_alloc(arena, (size_t)queue->runner_count * sizeof *queue->runners);
    for (int i = 0; i < gpus; i++)
        queue->runners[i] = (struct runner){queue, arena_printf(arena, "gpu:%d", i), KIND_GPU, i, GPU_SLOTS};
    struct runner *cpu = &queue->runners[gpus];
    *cpu = (struct runner){queue, "cpu", KIND_CPU, 0, CPU_SLOTS};

    FOR_EACH_RUNNER (runner, queue)
        start_thread(&runner->thread, runner_run, runner);
    start_thread(&queue->scheduler, scheduler_run, queue);
    start_thread(&queue->planner, planner_run, queue);
    start_thread(&queue->housekeeper, keep_house, queue);
    arena_defer(arena, stop_threads, queue);

    pthread_mutex_lock(&queue->lock);
    FOR_EACH_RUNNER (runner, queue)
        while (runner->state == RUNNER_STARTING && runner->memory == 0)
            pthread_cond_wait(&queue->changed, &queue->lock);
    bool ok = cpu->memory > 0 ||
              fail(error, ERROR_SYSTEM, "The CPU worker does not start. %s It belongs beside simqd, or in --workers.",
                   cpu->problem);
    if (ok)
        start_cluster(queue);
    pthread_mutex_unlock(&queue->lock);
    return ok;
}
