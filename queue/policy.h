/* Which job starts next, and which makes way. This is a pure function of a picture of the devices of one kind and of
 * the jobs that want them, so it can be tested on simulated days. docs/scheduling.md gives the rules in words. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GPU_SLOTS = 4, CPU_SLOTS = 2, ANY_DEVICE = -1 };

/* A short job is quick and small. A slot and the memory for it are always kept free of long ones. */
#define SHORT_JOB_SECONDS 1.0
#define SHORT_JOB_BYTES (128 * MIB)

/* What the policy knows of a job. */
struct ticket {
    int64_t id, owner;
    int64_t memory;
    int priority, admin_priority;
    int device; /* the index of the one that it asked for, or ANY_DEVICE */
    bool is_short;
    bool is_suspect; /* of killing a worker, so it runs with no company */
};

/* What a user has had of one kind of device, in seconds of a whole one. */
struct share {
    double recent; /* fades with the half-life that the admin set */
    double burst;  /* in short jobs; fades within minutes */
    double rested; /* the time since one of their short jobs last ran */
};

void share_fade(struct share *share, double seconds, double half_life);
void share_charge(struct share *share, const struct ticket *job, double seconds);

struct contender {
    struct ticket ticket;
    struct share share; /* its owner's */

    /* for a running job */
    double ran; /* seconds since its turn began */
    bool is_stopping;
};

struct device_picture {
    int index;
    int slots;
    int64_t memory; /* that other programs leave to jobs */
    int running;
    struct contender jobs[GPU_SLOTS];
};

struct picture {
    const struct device_picture *devices; /* those that work */
    size_t device_count;
    const struct contender *heads; /* each owner's next job for each device, both short and long */
    size_t head_count;
    double turn_seconds; /* that a job runs before it can be made to give way */
};

struct decision {
    enum { DECIDE_NOTHING, DECIDE_START, DECIDE_PREEMPT } what;
    int64_t job;
    int device; /* its index */
};

struct decision policy_decide(const struct picture *picture);

/* Whether a job could run on a device if that were idle, and whether it can beside the jobs that are there. */
bool policy_could_hold(const struct device_picture *device, const struct ticket *job);
bool policy_has_room(const struct device_picture *device, const struct ticket *job);

bool policy_is_short(double seconds, double memory);

/* For a short job that has had to give way. From then on it waits like a long one. */
bool policy_has_proved_long(double run_seconds, double progress);

/* The most that one job can have of a device's memory. */
int64_t policy_most_memory(int64_t memory, int slots, bool is_short);

/* The order of one owner's jobs. */
bool ticket_goes_before(const struct ticket *a, const struct ticket *b);
