#include "sim/descriptors/fit/ops.h"
#include "cpu/descriptors/descriptors.h"

static bool total_forces(struct device *device, struct force_sums sums, int64_t count, struct position *forces)
{
#pragma omp parallel for num_threads(cpu_threads_for(count))
    for (int64_t atom = 0; atom < count; atom++)
        for (int axis = 0; axis < 3; axis++)
            forces[atom].at[axis] = force_total(sums, axis, atom);
    return true;
}

const struct descriptors_ops descriptors_ops = {cpu_describe,      cpu_add_forces, cpu_vary,
                                                cpu_apply_network, total_forces,   &fit_ops};
