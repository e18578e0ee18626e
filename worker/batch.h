/* The worker as Slurm runs it: one job, which it sees through whether or not simqd is there. */
#pragma once

#include "base/json.h"

/* Takes a turn at the launch in that directory, and returns the message that tells how it ended. NULL if the turn was
 * not to be had, and then the job's directory is untouched. */
const cJSON *batch_run(struct arena *arena, const char *launch, int threads, struct error *error);
