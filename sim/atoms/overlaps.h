/* The warning about atoms that overlap, and the refusal of those that are on top of each other. */
#pragma once

#include "sim/atoms/atoms.h"

/* In Å. That is far inside any bond and any scan of one, and far above the rounding of an atom listed twice. */
#define ON_TOP_DISTANCE 0.1

/* Adds the warning to the structure's if it is due, so that it is saved with them. Only atoms that are `is_periodic`
 * are refused. Where they are, or there is a shape, a frame's cell has others next to it. */
bool overlaps_check(struct atoms *atoms, struct arena *arena, struct error *error);

/* For a frame of one element whose atoms have moved. `*pair` becomes a clause that names two atoms within
 * CROWDING_DISTANCE of each other, or NULL. */
bool overlaps_in_frame(const struct frame *frame, struct position *positions, int element, struct arena *arena,
                       const char **pair, struct error *error);
