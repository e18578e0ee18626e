/* The tuned explicit step. */
#pragma once

#include "gpu/gpu.cuh"

extern "C" {
#include "sim/heat/ops.h"
}

bool heat_step(device *device, const heat_stencil *stencil, double *fields[2], int64_t count);
