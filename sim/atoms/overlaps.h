/* The warning about atoms that overlap, and the refusal of those that are on top of each other. */
#pragma once

#include "sim/atoms/atoms.h"

/* In Å. That is far inside any bond and any scan of one, and far above the rounding of an atom listed twice. */
#define ON_TOP_DISTANCE 0.1

/* Adds the warning to the structure's if it is due, so that it is saved with them. Only atoms that are `is_periodic`
 * are refused. Where they are, or there is a shape, a frame's cell has others next to it. */
bool overlaps_check(struct atoms *atoms, struct arena *arena, struct error *error);
