/* One pass over all the frames, which stores their arrays: frame_start, energy, the fields that are asked for, and
 * their coordinates. It is all of `evaluate`, and the end of `relax`. */
#pragma once

#include "sim/descriptors/potential.h"
#include "sim/run.h"

struct evaluator_request {
    const struct basis *basis;
    const struct network *network; /* on the host, or NULL */
    struct frame_set set;          /* whose frames do follow each other */
    double neighbours;             /* of a typical atom, for the estimate, which reads no position */
    bool stores_descriptors, stores_atom_energy, stores_forces;
};

struct evaluator;

/* All but its size_pointer. */
struct estimate evaluator_estimate(const struct evaluator_request *request, struct machine machine);

/* It adds the arrays, but reads no position before the first evaluator_advance(). The caller sets run->work_total,
 * of which this adds the estimate's seconds to run->work_done. */
struct evaluator *evaluator_open(struct run *run, const struct evaluator_request *request);

/* Sets run->finished after the last frame. */
bool evaluator_advance(struct evaluator *evaluator, double work);
bool evaluator_keep(struct evaluator *evaluator, struct checkpoint *checkpoint);

/* Warns of atoms outside the range of training. With a network, the summary gets the first frame's `energy`, and
 * with forces the `max_force` of any atom. */
bool evaluator_finish(struct evaluator *evaluator);
