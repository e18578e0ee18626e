#include "gpu/descriptors/descriptors.cuh"

extern "C" {
#include "sim/descriptors/fit/ops.h"
}

static bool total_forces(device *device, force_sums sums, int64_t count, position *forces)
{
    return gpu_for_each(gpu_of(device), 3 * count,
                        [=] __device__(int64_t i) { forces[i / 3].at[i % 3] = force_total(sums, int(i % 3), i / 3); });
}

extern "C" const struct descriptors_ops descriptors_ops = {gpu_describe,      gpu_add_forces, gpu_vary,
                                                           gpu_apply_network, total_forces,   &fit_ops};
