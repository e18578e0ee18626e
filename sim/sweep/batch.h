/* Consecutive points of a sweep that their type runs together. For most types that is one point. */
#pragma once

#include "sim/run.h"
#include "sim/sweep/arrays.h"

struct batch {
    struct arena *arena; /* for all of it, the device's memory included */
    struct run run;      /* what the type sees. It has no points while no batch is open. */
    bool *is_recorded;   /* for each point, whether it has failed and the sweep knows */
};

/* Plans points from `first` on: as many as the type likes, or a checkpoint's `saved_count` if that is not 0. False,
 * with the cause in the sweep's error, if the first cannot be planned. */
bool batch_gather(struct batch *batch, struct run *sweep, struct sweep_arrays *arrays, int64_t first,
                  int64_t saved_count);

/* These call the type. Points that fail are marked so; false is for a failure that is no point's own. */
bool batch_start(struct batch *batch);
bool batch_advance(struct batch *batch, double work);
bool batch_finish(struct batch *batch);

/* Saves or loads the points and the type's state. Loading comes straight after batch_start(). */
bool batch_keep(struct batch *batch, struct checkpoint *checkpoint);

int64_t batch_live_points(const struct batch *batch);

/* Frees it, and leaves it with no points. */
void batch_close(struct batch *batch, struct run *sweep, struct sweep_arrays *arrays);
