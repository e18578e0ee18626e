/* The sums over an atom's neighbours, and how fast they change. A warp has an atom, and each of its threads one
 * neighbour at a time. The sums are in shared memory. The speed is bound by the values' way through the tile. */
#include "gpu/descriptors/neighbours.cuh"
#include "gpu/descriptors/tile.cuh"
#include "sim/descriptors/pointwise/bond.h"
#include "sim/descriptors/pointwise/powers.h"

static_assert(int(WIDTH_GROUP) == int(TILE_ROWS));

/* On a multiprocessor. Smaller ones cannot hold more than 16. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
enum { BLOCKS = 20 };
#else
enum { BLOCKS = 16 };
#endif

struct gathering {
    const struct centres &centres;
    width_group group;
    struct tile &tile;
    double *angular, *radial;
};

/* With a motion, the rate of change. */
__device__ __forceinline__ static double radial_term(const bond &bond, const bond_motion *motion, double width)
{
    radial g = radial_of(&bond, width);
    return motion ? g.slope * motion->stretch : g.value;
}

/* Puts the terms of so many widths into the tile's first rows, and zeros into the rest. */
__device__ __forceinline__ static void put_radial_terms(tile &tile, const bond &bond, const bond_motion *motion,
                                                        const double *widths, int count)
{
#pragma unroll 1
    for (int row = 0; row < TILE_ROWS; row++)
        tile.at[row][threadIdx.x] = row < count ? radial_term(bond, motion, widths[row]) : 0;
}

__device__ __forceinline__ static void add_radial(const gathering &gathering, const bond &bond,
                                                  const bond_motion *motion)
{
    const basis &basis = gathering.centres.basis;
    for (int first = 0; first < basis.radial_count; first += TILE_ROWS) {
        put_radial_terms(gathering.tile, bond, motion, basis.radial_widths + first, basis.radial_count - first);
        tile_operand terms = tile_take(gathering.tile);
        double sum = 0;
        for (double term : terms.at)
            sum += term;
        for (int gap = 1; gap < TILE_DEPTH; gap *= 2)
            sum += __shfl_xor_sync(~0U, sum, gap);
        int row = first + int(threadIdx.x) / TILE_DEPTH;
        if (threadIdx.x % TILE_DEPTH == 0 && row < basis.radial_count)
            gathering.radial[row] += sum;
    }
}

/* The change that comes from `stretching`, or else from `turn`, or with neither the values themselves. */
__device__ __forceinline__ static void add_harmonics(const gathering &gathering, const bond &bond,
                                                     const bond_motion *stretching, const double *turn)
{
    const basis &basis = gathering.centres.basis;
    int count = gathering.group.count;
    put_radial_terms(gathering.tile, bond, stretching, basis.angular_widths + gathering.group.first, count);
    tile_operand weights = tile_take(gathering.tile);

    int harmonics = basis_harmonics(&basis);
    walk walk = walk_first();
    for (int first = 0; first < harmonics; first += TILE_ROWS / 2) {
#pragma unroll
        for (int i = 0; i < TILE_ROWS / 2; i++) {
            double values[2];
            walk_values(&walk, turn, values);
            gathering.tile.at[2 * i][threadIdx.x] = values[0];
            gathering.tile.at[2 * i + 1][threadIdx.x] = values[1];
            walk_step(&walk, &gathering.centres.harmonics[min(first + i, harmonics - 1)], basis.l_max, bond.unit);
        }
        tile_add(gathering.tile, weights, gathering.angular + 2 * first * count, 2 * (harmonics - first), count);
    }
}

template <bool varies>
__device__ __forceinline__ static void gather(const gathering &gathering, neighbour_queue &queue,
                                              const position *velocities)
{
    const centres &centres = gathering.centres;
    finder finder = {centre_atom(&centres, blockIdx.x)};
    for (neighbour found; find_next(finder, queue, centres, found) > 0;) {
        bond bond;
        bond_motion motion;
        bond_of(&bond, found.apart, found.is_present, centres.basis.cutoff);
        if (varies) {
            double velocity[3];
            for (int axis = 0; axis < 3; axis++)
                velocity[axis] = velocities[found.atom].at[axis] - velocities[finder.atom].at[axis];
            bond_motion_of(&motion, &bond, velocity);
        }
        if (gathering.group.first == 0)
            add_radial(gathering, bond, varies ? &motion : nullptr);
        add_harmonics(gathering, bond, varies ? &motion : nullptr, nullptr);
        if (varies)
            add_harmonics(gathering, bond, nullptr, motion.turn);
    }
}

/* It reads the coefficients if it `varies`, and otherwise stores them. */
template <bool varies>
__global__ void __launch_bounds__(WARP, BLOCKS)
    describe_kernel(const __grid_constant__ centres centres, width_group group, const position *velocities,
                    double *coefficients, double *descriptors)
{
    __shared__ neighbour_queue queue;
    __shared__ tile tile;
    extern __shared__ double sums[];
    const basis &basis = centres.basis;
    int angular_sums = 2 * basis_harmonics(&basis) * group.count;
    for (int i = threadIdx.x; i < angular_sums + basis.radial_count; i += WARP)
        sums[i] = 0;
    gather<varies>({centres, group, tile, sums, sums + angular_sums}, queue, velocities);

    coefficients += int64_t(blockIdx.x) * basis_coefficients(&basis);
    descriptors += int64_t(blockIdx.x) * basis_descriptors(&basis);
    group_sums of = {&basis, centres.harmonics, group, sums};
    for (int i = threadIdx.x; i < group.count * (basis.l_max + 1); i += WARP) {
        int n = i % group.count;
        int l = i / group.count;
        descriptors[basis_power(&basis, group.first + n, l)] =
            varies ? power_change(&of, n, l, coefficients) : power_of(&of, n, l, coefficients);
    }
    for (int k = threadIdx.x; group.first == 0 && k < basis.radial_count; k += WARP)
        descriptors[basis_powers(&basis) + k] = sums[angular_sums + k];
}

template <bool varies>
static bool launch(gpu_device *gpu, const centres &centres, const position *velocities, double *coefficients,
                   double *descriptors)
{
    const basis &basis = centres.basis;
    for (int index = 0; centres.count > 0 && index < basis_groups(&basis); index++) {
        width_group group = basis_group(&basis, index);
        size_t shared = (2 * basis_harmonics(&basis) * group.count + basis.radial_count) * sizeof(double);
        describe_kernel<varies><<<unsigned(centres.count), WARP, shared, gpu->stream>>>(centres, group, velocities,
                                                                                        coefficients, descriptors);
    }
    return gpu_launched(gpu);
}

bool gpu_describe(device *device, const centres *centres, double *coefficients, double *descriptors)
{
    return launch<false>(gpu_of(device), *centres, nullptr, coefficients, descriptors);
}

bool gpu_vary(device *device, const centres *centres, const double *coefficients, const position *velocities,
              double *changes)
{
    return launch<true>(gpu_of(device), *centres, velocities, const_cast<double *>(coefficients), changes);
}
