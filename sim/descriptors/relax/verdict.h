/* How a frame's relaxation has ended, and what the user is told if it has ended badly. */
#pragma once

#include "sim/descriptors/relax/batches.h"

enum verdict { MOVING, RELAXED, OUT_OF_STEPS, NOT_FINITE };

/* For a frame that no longer moves. One that is relaxed fails too if its atoms have fallen onto each other. */
bool verdict_check(const struct descriptors_plan *plan, const struct relaxed *relaxed, int64_t frame,
                   enum verdict verdict, struct error *error);
