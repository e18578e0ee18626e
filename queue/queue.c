/* Opening and closing the queue. */
#include "queue/internal.h"

#include "base/files.h"
#include "base/log.h"
#include "sim/directory.h"

#include <stdlib.h>
#include <sys/socket.h>

#define COUNT_SECONDS 60.0

/* Whatever is running now was running when the last daemon died. */
static bool put_back_running(struct queue *queue, struct error *error)
{
    for (size_t count = 1; count > 0;) {
        struct arena arena = {0};
        struct job_record job;
        struct job_filter filter = {.states = 1U << JOB_RUNNING, .limit = 1};
        bool ok = db_list_jobs(queue->db, &arena, &filter, &job, &count, error) &&
                  (count == 0 || queue_put_back(queue, &job, error));
        if (ok && count > 0)
            log_to_file(arena_printf(&arena, "%s/" JOB_LOG, queue_job_directory(queue, &arena, job.id)),
                        "Interrupted, because simqd did not stop cleanly.");
        arena_release(&arena);
        if (!ok)
            return false;
    }
    return true;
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
    const cJSON *answer = file_exists(argv[0]) ? child_ask(arena, argv, COUNT_SECONDS, &why) : json_new_object(arena);
    int found = (int)json_get_number(answer, "count", 0);
    *count = found > 0 ? found : GREATER((int)seen, !answer);
    if (*count > found)
        log_line("%s Repair the GPU, or start simqd with --gpus none.",
                 answer ? "This box had a GPU, and now none is found." : why.detail);
    return found == 0 || found == seen || db_set_fact(queue->db, fact, found, error);
}

static void start_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
    must_have(pthread_create(thread, NULL, run, context) == 0 ? thread : NULL);
}

void queue_quiesce(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->quiet = true;
    queue_announce(queue, NULL);
    pthread_mutex_unlock(&queue->lock);
}

static void stop_threads(void *thing)
{
    struct queue *queue = thing;
    queue_quiesce(queue);
    pthread_mutex_lock(&queue->lock);
    for (int i = 0; i < queue->runner_count; i++)
        if (queue->runners[i].worker.pid)
            shutdown(queue->runners[i].worker.socket, SHUT_RDWR);
    pthread_mutex_unlock(&queue->lock);
    for (int i = 0; i < queue->runner_count; i++)
        pthread_join(queue->runners[i].thread, NULL);
    pthread_join(queue->scheduler, NULL);
}

/* Returns once every device is ready or down. */
static bool start_threads(struct queue *queue, struct arena *arena, int gpus, struct error *error)
{
    queue->runner_count = gpus + 1;
    queue->runners = arena_alloc(arena, (size_t)queue->runner_count * sizeof *queue->runners);
    struct runner *cpu = &queue->runners[gpus];
    pthread_mutex_lock(&queue->lock);
    for (int i = 0; i <= gpus; i++) {
        queue->runners[i] =
            (struct runner){queue, i < gpus ? arena_printf(arena, "gpu:%d", i) : "cpu", i < gpus ? i : -1};
        start_thread(&queue->runners[i].thread, runner_run, &queue->runners[i]);
    }
    start_thread(&queue->scheduler, scheduler_run, queue);
    arena_defer(arena, stop_threads, queue);

    for (int i = 0; i <= gpus; i++)
        while (queue->runners[i].state == RUNNER_STARTING)
            pthread_cond_wait(&queue->changed, &queue->lock);
    bool ok = cpu->state != RUNNER_DOWN ||
              fail(error, ERROR_SYSTEM, "The CPU worker does not start. %s It belongs beside simqd, or in --workers.",
                   cpu->problem);
    pthread_mutex_unlock(&queue->lock);
    return ok;
}

struct queue *queue_open(struct arena *arena, const struct queue_settings *settings, struct error *error)
{
    struct queue *queue = arena_alloc(arena, sizeof *queue);
    *queue =
        (struct queue){.settings = *settings, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (!storage_claim(arena, settings->data, error))
        return NULL;
    queue->db = db_open(arena, arena_printf(arena, "%s/jobs.db", settings->data), error);
    int gpus = 0;
    bool ok =
        queue->db && storage_recover(queue, error) && put_back_running(queue, error) &&
        (settings->use_gpus ? count_gpus(queue, arena, &gpus, error) : db_move_auto_jobs_to_cpu(queue->db, error)) &&
        start_threads(queue, arena, gpus, error);
    return ok ? queue : NULL;
}
