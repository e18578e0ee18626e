#include "queue/policy.h"

bool policy_is_short(double seconds, double memory)
{
    return seconds <= SHORT_JOB_SECONDS && memory <= SHORT_JOB_BYTES;
}

int64_t policy_long_memory(const struct device_load *load)
{
    return load->memory - load->slots * SHORT_JOB_BYTES;
}

static const struct job_record *earlier(const struct job_record *a, const struct job_record *b)
{
    if (!a || !b)
        return a ? a : b;
    if (a->priority != b->priority)
        return a->priority > b->priority ? a : b;
    return a->id < b->id ? a : b;
}

/* Only the first long job is ever considered, so smaller ones cannot starve one that waits for memory. */
const struct job_record *policy_choose(const struct device_load *load, const struct job_record *heads, size_t count)
{
    if (load->running == load->slots || load->runs_one_alone)
        return NULL;
    const struct job_record *first_short = NULL;
    const struct job_record *first_long = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct job_record **first = heads[i].is_short ? &first_short : &first_long;
        *first = earlier(*first, &heads[i]);
    }
    bool long_fits = first_long && load->running_long < load->slots - 1 &&
                     load->long_memory + first_long->memory <= policy_long_memory(load);
    const struct job_record *next = earlier(first_short, long_fits ? first_long : NULL);
    return next && next->deaths >= DEATHS_TO_RUN_ALONE && load->running > 0 ? NULL : next;
}
