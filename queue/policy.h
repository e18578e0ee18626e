/* Which job a device starts next. This is a pure function of a picture of the device and the queue. */
#pragma once

#include "db/jobs.h"

enum { GPU_SLOTS = 4, CPU_SLOTS = 2 };

/* A short job is quick and small. A slot and the memory for it are always kept free of long ones. */
#define SHORT_JOB_SECONDS 1.0
#define SHORT_JOB_BYTES (128 * MIB)

/* A job that was running at this many deaths of a worker runs with no company, so that the next one is its own. */
enum { DEATHS_TO_RUN_ALONE = 2 };

struct device_load {
    int slots;
    int64_t memory;
    int running, running_long;
    int64_t long_memory; /* what the running long jobs have declared */
    bool runs_one_alone;
};

bool policy_is_short(double seconds, double memory);

/* The most that long jobs may use between them. */
int64_t policy_long_memory(const struct device_load *load);

/* `heads` are the first in each line that the device serves. NULL if none should start now. */
const struct job_record *policy_choose(const struct device_load *load, const struct job_record *heads, size_t count);
