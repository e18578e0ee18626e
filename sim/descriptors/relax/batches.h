/* Relaxes frames a batch at a time. In each round the device finds the forces on all the frames of the batch that are
 * not yet relaxed, and then each frame's own minimiser moves it. So a frame goes the same way in any company. */
#pragma once

#include "sim/descriptors/descriptors.h"

/* On the host, for all the frames. */
struct relaxed {
    int64_t frame_count; /* so far. The other frames are on their way, or have not moved yet. */
    struct position *positions, *forces;
    double *energies, *steps;
};

struct batches;

/* Of all but the results. */
struct estimate batches_estimate(const struct descriptors_plan *plan, struct machine machine);

/* It fills in `relaxed`, and keeps it up to date. */
struct batches *batches_open(struct run *run, struct relaxed *relaxed);

/* Adds to run->work_done. It stops at the end of a batch, and fails if a frame cannot be relaxed. */
bool batches_advance(struct batches *batches, double work);

/* A guess, which never grows. */
double batches_work_left(const struct batches *batches);

bool batches_keep(struct batches *batches, struct checkpoint *checkpoint);
