/* One attempt at the job in a directory, on this worker's device. */
#pragma once

#include "sim/run.h"

/* Returns the message that tells how it ended: done, failed or cancelled. The device is free again by then. */
cJSON *attempt_job(struct arena *arena, const struct backend *backend, const char *directory, bool urgent,
                   struct run_watcher watcher);
