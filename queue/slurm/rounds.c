/* The thread that goes round the launches' directories, and clears away those that are done with. */
#include "base/trees.h"
#include "queue/slurm/cluster.h"

#include "base/log.h"

#include <dirent.h>
#include <string.h>

static bool is_in_use(struct queue *queue, struct arena *arena, const char *path)
{
    bool found = false;
    pthread_mutex_lock(&queue->lock);
    FOR_EACH_LAUNCH (launch, queue) {
        struct job_record job = {.id = launch->job, .launch = launch->number};
        found = found || strcmp(path, launch_directory(queue, arena, &job)) == 0;
    }
    pthread_mutex_unlock(&queue->lock);
    return found;
}

/* Removes the directories of launches that are closed, which also stops any worker that they may still have. */
static void clear_litter(struct queue *queue, struct arena *arena)
{
    const char *parent = launches_directory(queue, arena);
    DIR *directory = opendir(parent);
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        struct error error;
        const char *path = arena_printf(arena, "%s/%s", parent, entry->d_name);
        if (entry->d_name[0] != '.' && !is_in_use(queue, arena, path) && !tree_remove(path, &error))
            log_warning("%s", error.detail);
    }
    if (directory)
        closedir(directory);
}

void *cluster_watch(void *context)
{
    struct queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    for (queue->cluster.has_litter = true; !queue->quiet; queue_pause(queue, cluster_look_seconds(queue))) {
        struct arena arena = {0};
        struct buffer *copies = buffer_new(&arena, BUFFER_NO_CEILING);
        FOR_EACH_LAUNCH (launch, queue)
            if (!launch->is_being_submitted)
                buffer_add(copies, launch, sizeof *launch);
        pthread_mutex_unlock(&queue->lock);
        for (size_t i = 0; i < copies->length / sizeof(struct launch); i++)
            launch_attend(queue, (const struct launch *)copies->data + i);
        if (atomic_exchange(&queue->cluster.has_litter, false))
            clear_litter(queue, &arena);
        arena_release(&arena);
        pthread_mutex_lock(&queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}
