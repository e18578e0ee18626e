/* The frames of a fit, in the order that it takes them: those to train on, shuffled, and then the held-out ones. They
 * are cut into batches once, from the job alone, so a batch's atoms follow each other on any device. */
#pragma once

#include "sim/descriptors/fit/fit.h"
#include "sim/descriptors/fit/pointwise/comparison.h"

/* Of frames, atoms and batches. */
struct amount {
    int64_t frames, atoms, batches;
};

struct examples {
    const struct structure *given, *held_out; /* the second is NULL without a validation file */
    struct amount all, training;              /* the training ones come first */
    struct amount largest;                    /* the most that any batch has */

    int64_t *numbers; /* [frame]: its place in the job. Those of a validation file follow the structure's. */
    int64_t *starts;  /* [frame + 1]: its first atom */
    struct minibatch *batches;
};

bool examples_plan(struct examples *examples, const struct fit_plan *fit, const struct structure *structure,
                   struct arena *arena, struct error *error);

struct example {
    const struct frame *frame;
    double energy;
    const struct position *positions, *forces; /* of its own atoms; the second may be NULL */
};

struct example examples_get(const struct examples *examples, int64_t frame);
