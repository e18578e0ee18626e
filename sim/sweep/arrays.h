/* A sweep's result arrays: a slot in each for every point, NaN for those that fail, and what readers see meanwhile. */
#pragma once

#include "sim/job.h"
#include "sim/results.h"

struct sweep_arrays {
    struct results *results; /* the job's own */
    const struct job *job;
    int64_t *failed; /* the points that have, in that order */
    int64_t failed_count;
};

/* Stores the swept values, and puts their axes in front of the arrays that points will add. */
void sweep_arrays_open(struct sweep_arrays *arrays, struct results *results, const struct job *job);

/* Ways into the results, which live in `arena`: for a batch's coordinates, and for all that one point stores. */
struct results *sweep_arrays_for_batch(struct sweep_arrays *arrays, struct arena *arena, struct error *error);
struct results *sweep_arrays_for_point(struct sweep_arrays *arrays, int64_t point, struct arena *arena,
                                       struct error *error);

/* How far a point or a batch has got, as a new object, and the way back there. */
cJSON *sweep_arrays_positions(const struct results *writer);
void sweep_arrays_go_to(struct results *writer, const cJSON *positions);

/* A point ends with one of these. `writer` is NULL for one that never started. */
void sweep_arrays_complete(struct sweep_arrays *arrays, struct results *writer);
void sweep_arrays_fail(struct sweep_arrays *arrays, int64_t point, struct results *writer);

/* Must come before the arena of a batch's writers is released. */
void sweep_arrays_end_batch(struct sweep_arrays *arrays);

/* False, with the cause in the job's error, if the disk or the device has failed. */
bool sweep_arrays_ok(const struct sweep_arrays *arrays);

/* Chooses what readers see from the next results_publish() on. Points before `ended` have ended, and a batch runs from
 * there up to `begun`, with `live` points that have not failed. */
void sweep_arrays_show(struct sweep_arrays *arrays, int64_t ended, int64_t begun, int64_t live);

/* Stores sweep_ok, and warns of the arrays that are left out. */
void sweep_arrays_finish(struct sweep_arrays *arrays, struct job *job);

/* For a run that resumes: after `failed` has been loaded, and for each point of the batch that is among those. */
void sweep_arrays_resume(struct sweep_arrays *arrays, int64_t ended);
void sweep_arrays_shut(struct results *writer);
