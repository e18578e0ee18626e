/* How simqd and a worker on a cluster node talk: through a directory on the file system that they share. Each
 * submission to Slurm, a launch, has a directory of its own, and a worker stops dead once that is gone.
 *
 *   order.json      from simqd      directory, wish, time_limit, run_seconds,
 *                                   checkpoint_seconds, pulse_seconds, grace_seconds
 *   batch.sh        from simqd      what Slurm runs
 *   output          from the node   what that printed
 *   N/report.json   from a worker   progress, saved_progress, run_seconds, eta_seconds, silent, unsaved, pulses;
 *                                   and in its last, "ending": a done, stopped or failed of channel.h
 *
 * Slurm may start one launch several times. Each worker takes the next turn N by making that directory, which only one
 * can do even where locks do not work. Each file has one writer, and is replaced whole. The two clocks are never
 * compared. */
#pragma once

#include "base/json.h"

#include <stdint.h>

#define LAUNCH_ORDER "order.json"
#define LAUNCH_REPORT "report.json"
#define LAUNCH_SCRIPT "batch.sh"
#define LAUNCH_OUTPUT "output"

#define WISH_RUN "run"
#define WISH_STOP "stop"
#define WISH_STOP_IF_SAVED "stop if saved"

/* NFS goes by what it remembers of a directory for up to a minute, unless the directory is opened. False only if it
 * is known not to exist. */
bool directory_refresh(const char *path);

/* NULL if it cannot be read just now. */
cJSON *launch_read_order(struct arena *arena, const char *launch);

/* Sets `turn` to the last that was taken, or 0, and returns that turn's report if it can be read. */
cJSON *launch_read_report(struct arena *arena, const char *launch, int64_t *turn);

const char *launch_turn_path(struct arena *arena, const char *launch, int64_t turn);
