/* Finding the points that are too near to one another, in time that grows only as their number. */
#pragma once

#include "base/error.h"
#include "formats/position.h"

#include <stdint.h>

/* In Å, the greatest distance that can be asked for. The shortest bond, that of H₂, is 0.74. */
#define CROWDING_DISTANCE 0.5

struct crowding {
    int64_t count;          /* of the points that are nearer than the distance to an earlier one */
    int64_t first, partner; /* the first of those, and the earliest point that it is near to */
};

/* A point for which `is_passive` holds can crowd later ones, but is not counted itself. That may be NULL. There are
 * fewer than 2³¹ points. */
bool crowding_find(struct crowding *crowding, const struct position *points, const bool *is_passive, int64_t count,
                   double distance, int threads, struct error *error);
