/* What the files of queue/ share. One lock guards the database and all that is here; a function in this header wants
 * it held, unless it says otherwise. */
#pragma once

#include "queue/child.h"
#include "queue/policy.h"
#include "queue/queue.h"

#include <pthread.h>

/* A running job. */
struct slot {
    int64_t id; /* 0 if the slot is free */
    int64_t memory;
    bool is_short, runs_alone;
    double began;
    double progress;
};

/* One device, and the thread that looks after its worker. */
struct runner {
    struct queue *queue;
    const char *name; /* "gpu:0", "cpu" */
    int gpu_index;    /* -1 for the CPU */
    pthread_t thread;
    struct child worker; /* its pid is 0 between workers */
    enum runner_state { RUNNER_STARTING, RUNNER_READY, RUNNER_DOWN } state;
    char problem[ERROR_DETAIL_SIZE]; /* why it is down */
    char model[256];
    int64_t memory; /* 0 until a worker has said */
    int threads;
    struct slot slots[GPU_SLOTS];
};

/* Told of each change of a job's state, with the lock held. `job` is NULL when the queue quiesces. */
struct listener {
    void (*notify)(struct listener *listener, const struct job_record *job);
    struct listener *next;
};

struct queue {
    struct queue_settings settings;
    struct db *db;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* a job's state, or a runner's */
    struct listener *listeners;
    struct runner *runners; /* the GPUs, and last the CPU */
    int runner_count;
    pthread_t scheduler;
    bool quiet;
};

/* states.c */
void queue_announce(struct queue *queue, const struct job_record *job);

/* The only way to change a job's state. It saves the whole record. */
bool queue_move(struct queue *queue, struct job_record *job, enum job_state to, struct error *error);

/* For a running job whose worker is gone: it goes back in line, unless it was being cancelled. */
bool queue_put_back(struct queue *queue, struct job_record *job, struct error *error);

/* Lets go of the lock for so long, or until the queue quiesces. */
void queue_pause(struct queue *queue, double seconds);

/* scheduler.c */
void *scheduler_run(void *queue);
bool runner_serves(const struct runner *runner, const char *target);
struct device_load runner_load(const struct runner *runner);
struct slot *runner_slot(struct runner *runner, int64_t id);
struct slot *queue_find_slot(struct queue *queue, int64_t id, struct runner **runner);

/* runner.c */
void *runner_run(void *runner);
void runner_send(const struct runner *runner, int64_t id, cJSON *message);

/* storage.c, where only storage_stage_as() wants the lock */
bool storage_claim(struct arena *arena, const char *data, struct error *error);
bool storage_recover(struct queue *queue, struct error *error);
bool storage_check_room(const struct queue *queue, double bytes, struct error *error);

/* Moves a directory to the one place from which it is kept if the job exists after a crash, and removed if not. */
const char *storage_stage_as(const struct queue *queue, struct arena *arena, const char *directory, int64_t id,
                             struct error *error);
