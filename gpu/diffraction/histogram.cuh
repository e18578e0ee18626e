/* The tuned half of the Debye sum. */
#pragma once

#include "gpu/gpu.cuh"

extern "C" {
#include "sim/diffraction/ops.h"
}

bool count_pairs(device *device, const pair_set *set, const binning *binning, int64_t first, int64_t count,
                 bin *histogram);
