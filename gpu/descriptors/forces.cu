/* The forces that come from each atom's energy. A warp has an atom, whose ∂E/∂c_nlm are in shared memory, and each of
 * its threads one neighbour at a time. The speed is bound by the arithmetic in double precision. */
#include "gpu/descriptors/neighbours.cuh"
#include "sim/descriptors/pointwise/bond.h"
#include "sim/descriptors/pointwise/powers.h"

__device__ __forceinline__ static void add_term(force_sums sums, int axis, int32_t atom, double term)
{
    double coarse, fine;
    force_split(term, &coarse, &fine);
    atomicAdd(force_part(sums, false, axis, atom), coarse);
    atomicAdd(force_part(sums, true, axis, atom), fine);
}

__device__ __forceinline__ static void pull_neighbours(const centres &centres, neighbour_queue &queue, const pull &pull,
                                                       force_sums sums)
{
    double own[3] = {};
    finder finder = {centre_atom(&centres, blockIdx.x)};
    for (neighbour found; find_next(finder, queue, centres, found) > 0;) {
        bond bond;
        double gradient[3];
        bond_of(&bond, found.apart, found.is_present, centres.basis.cutoff);
        bond_gradient(gradient, &bond, &pull);
        for (int axis = 0; found.is_present && axis < 3; axis++) {
            own[axis] += gradient[axis];
            add_term(sums, axis, found.atom, -gradient[axis]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        for (int gap = WARP / 2; gap > 0; gap /= 2)
            own[axis] += __shfl_xor_sync(~0U, own[axis], gap);
        if (threadIdx.x == 0)
            add_term(sums, axis, finder.atom, own[axis]);
    }
}

/* The group's values stay in registers if their number is known, so it is filled up to `widths` with zeros. */
template <int widths>
__global__ void __launch_bounds__(WARP, 16)
    forces_kernel(const __grid_constant__ centres centres, width_group group, const double *coefficients,
                  const double *slopes, force_sums sums)
{
    __shared__ neighbour_queue queue;
    extern __shared__ double2 in_pairs[]; /* so that they are read in pairs */
    double *by_coefficient = reinterpret_cast<double *>(in_pairs);
    const basis &basis = centres.basis;
    coefficients += int64_t(blockIdx.x) * basis_coefficients(&basis);
    slopes += int64_t(blockIdx.x) * basis_descriptors(&basis);
#pragma unroll 6
    for (int i = threadIdx.x; i < 2 * basis_harmonics(&basis) * widths; i += WARP)
        by_coefficient[i] = i % widths < group.count ? coefficient_slope(&basis, centres.harmonics, coefficients,
                                                                         slopes, i / widths, group.first + i % widths)
                                                     : 0;
    pull pull = {&basis, centres.harmonics, basis.angular_widths + group.first,
                 widths, by_coefficient,    group.first == 0 ? slopes + basis_powers(&basis) : nullptr};
    pull_neighbours(centres, queue, pull, sums);
}

template <int widths>
static void launch(gpu_device *gpu, centres centres, width_group group, const double *coefficients,
                   const double *slopes, force_sums sums)
{
    for (int n = group.count; n < widths; n++)
        centres.basis.angular_widths[group.first + n] = 0;
    size_t shared = 2 * basis_harmonics(&centres.basis) * widths * sizeof(double);
    forces_kernel<widths>
        <<<unsigned(centres.count), WARP, shared, gpu->stream>>>(centres, group, coefficients, slopes, sums);
}

bool gpu_add_forces(device *device, const centres *centres, const double *coefficients, const double *slopes,
                    force_sums sums)
{
    for (int index = 0; centres->count > 0 && index < basis_groups(&centres->basis); index++) {
        width_group group = basis_group(&centres->basis, index);
        auto fitting = group.count <= 2 ? launch<2> : group.count <= 5 ? launch<5> : launch<WIDTH_GROUP>;
        fitting(gpu_of(device), *centres, group, coefficients, slopes, sums);
    }
    return gpu_launched(gpu_of(device));
}
