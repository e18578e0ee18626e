/* The operations of sim/descriptors/ops.h, each in a file of its own. */
#pragma once

#include "gpu/gpu.cuh"

extern "C" {
#include "sim/descriptors/ops.h"
}

bool gpu_describe(device *device, const centres *centres, double *coefficients, double *descriptors);
bool gpu_vary(device *device, const centres *centres, const double *coefficients, const position *velocities,
              double *changes);
bool gpu_add_forces(device *device, const centres *centres, const double *coefficients, const double *slopes,
                    force_sums sums);
bool gpu_apply_network(device *device, const network *network, const network_rows *rows);
