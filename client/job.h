/* A job as the daemon describes it, and the words for it. */
#pragma once

#include "client/simq.h"

int64_t job_id(const cJSON *job);
bool job_is(const cJSON *job, const char *state);
bool job_has_ended(const cJSON *job);

/* What there is to say beside its state and progress: "on gpu:0, 12 s left", "number 3, waiting for memory". */
const char *job_outlook(struct arena *arena, const cJSON *job);

/* Says those that `earlier`, which may be NULL, did not have. */
void job_say_warnings(const cJSON *job, const cJSON *earlier, const char *label);

/* One line on how it ended. */
const char *job_ending(struct arena *arena, const cJSON *job);

void job_print_summary(struct arena *arena, const cJSON *job);

/* Shows its progress until it has ended, and returns it then, with its ending counted in the exit code. Ctrl-C, or
 * a daemon that stays away, gives NULL. */
cJSON *job_follow(struct simq *simq, struct arena *arena, int64_t id, const char *label);

/* The job, once it has ended or that time has passed. */
cJSON *job_await(struct simq *simq, struct arena *arena, int64_t id, double seconds);
