/* An atom's neighbours, a vector's worth at a time. */
#pragma once

#include "sim/descriptors/ops.h"
#include "sim/descriptors/pointwise/lanes.h"

struct finder {
    const struct centres *centres;
    struct search search;
    struct visit visit; /* whose `first` moves on */
    int32_t visits_made;
};

struct neighbours {
    lanes apart[3], presence;
    int32_t atoms[LANES]; /* a lane with no neighbour has the atom itself */
    int count;
};

struct finder finder_of(const struct centres *centres, int64_t row);

/* False if there are no more. */
bool finder_next(struct finder *finder, struct neighbours *found);
