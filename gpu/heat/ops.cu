/* Explicit heat steps, one for each pass over memory.
 *
 * Layout. A block covers a patch of the two fast axes, and each thread takes a column of DEPTH cells along the slow
 * one. It loads its whole column at once, which keeps many loads in flight and gives the neighbours along that axis
 * for nothing. The other four neighbours are in the cache, loaded by the threads around it.
 *
 * Speed. Memory bandwidth: each cell is read once and written once, 16 bytes. The plain twin is heat_step_cell(). */
#include "gpu/gpu.cuh"

extern "C" {
#include "sim/heat/ops.h"
}

/* STEP_BLOCKS leaves each thread 64 registers. With fewer, the compiler stops issuing all its loads at once. */
enum { DEPTH = 4, WIDEST_PATCH = 32, STEP_THREADS = 128, STEP_BLOCKS = 8 };
enum { MOST_BLOCKS = 65535 }; /* along a launch's y and z */

/* What the faces of the body add to a column that touches one. */
__device__ __forceinline__ void add_faces(const heat_stencil &stencil, int x, int y, int z, const double *column,
                                          double *next)
{
    const int place[3] = {x, y, z};
#pragma unroll
    for (int number = 0; number < 6; number++) {
        int axis = number / 2, side = number % 2;
        const heat_face &face = stencil.faces[axis][side];
        int at = side ? int(stencil.cells[axis]) - 1 : 0;
        if (unsigned(at - place[axis]) >= (axis == 0 ? DEPTH : 1) || (face.push == 0 && face.pull == 0))
            continue;
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            int64_t j[3] = {x + k, y, z};
            if (axis == 0 ? x + k == at : x + k < stencil.cells[0])
                next[k] += stencil.rate[axis] * heat_through_face(&stencil, axis, side, j, column[k]);
        }
    }
}

template <bool HAS_SOURCE, class Index>
__global__ void __launch_bounds__(STEP_THREADS, STEP_BLOCKS)
    step_kernel(const __grid_constant__ heat_stencil stencil, const double *__restrict__ from, double *__restrict__ to,
                unsigned first_patch_y, unsigned first_patch_x)
{
    const int nx = int(stencil.cells[0]), ny = int(stencil.cells[1]), nz = int(stencil.cells[2]);
    int z = blockIdx.x * blockDim.x + threadIdx.x;
    int y = (first_patch_y + blockIdx.y) * blockDim.y + threadIdx.y;
    int x = ((first_patch_x + blockIdx.z) * blockDim.z + threadIdx.z) * DEPTH;
    if (z >= nz || y >= ny || x >= nx)
        return;

    /* Across a face, the neighbour is the cell itself, as if the face were insulated. So no load waits for a test. */
    auto index = [&](int k) { return (Index(min(max(x + k, 0), nx - 1)) * ny + y) * nz + z; };
    const int sides[4] = {y > 0 ? -nz : 0, y < ny - 1 ? nz : 0, z > 0 ? -1 : 0, z < nz - 1 ? 1 : 0};
    double column[DEPTH + 2];
#pragma unroll
    for (int k = -1; k <= DEPTH; k++)
        column[k + 1] = from[index(k)];
    double next[DEPTH];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        Index i = index(k);
        double T = column[k + 1];
        double excess[3] = {(column[k] - T) + (column[k + 2] - T), (from[i + sides[0]] - T) + (from[i + sides[1]] - T),
                            (from[i + sides[2]] - T) + (from[i + sides[3]] - T)};
        next[k] = heat_next(&stencil, T, excess, HAS_SOURCE ? stencil.source[i] : stencil.uniform_source);
    }
    if (x == 0 || x + DEPTH >= nx || y == 0 || y == ny - 1 || z == 0 || z == nz - 1)
        add_faces(stencil, x, y, z, column + 1, next);
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
        if (x + k < nx)
            to[index(k)] = next[k];
}

/* Indices of 32 bits take half the instructions and registers. */
static auto kernel_for(const heat_stencil *stencil)
{
    if (stencil->cells[0] * stencil->cells[1] * stencil->cells[2] <= INT32_MAX)
        return stencil->source ? step_kernel<true, int> : step_kernel<false, int>;
    return stencil->source ? step_kernel<true, int64_t> : step_kernel<false, int64_t>;
}

static unsigned power_of_two_for(int64_t cells, unsigned most)
{
    unsigned threads = 1;
    while (threads < cells && threads < most)
        threads *= 2;
    return threads;
}

/* Threads that a thin body has no use for along one axis go to the next. */
static dim3 block_for(const int64_t cells[3])
{
    unsigned along_z = power_of_two_for(cells[2], cells[1] > 1 ? WIDEST_PATCH : STEP_THREADS);
    unsigned along_y = power_of_two_for(cells[1], STEP_THREADS / along_z);
    return {along_z, along_y,
            power_of_two_for(DIVIDE_UP(cells[0], DEPTH), LESSER(STEP_THREADS / along_z / along_y, 64U))};
}

static bool step(device *device, const heat_stencil *stencil, double *fields[2], int64_t count)
{
    gpu_device *gpu = gpu_of(device);
    dim3 block = block_for(stencil->cells);
    unsigned patches_z = unsigned(DIVIDE_UP(stencil->cells[2], block.x));
    unsigned patches_y = unsigned(DIVIDE_UP(stencil->cells[1], block.y));
    unsigned patches_x = unsigned(DIVIDE_UP(stencil->cells[0], block.z * DEPTH));
    auto kernel = kernel_for(stencil);
    for (int64_t taken = 0; taken < count; taken++) {
        double *from = fields[0];
        for (unsigned x = 0; x < patches_x; x += MOST_BLOCKS) {
            for (unsigned y = 0; y < patches_y; y += MOST_BLOCKS) {
                dim3 blocks(patches_z, LESSER(patches_y - y, unsigned(MOST_BLOCKS)),
                            LESSER(patches_x - x, unsigned(MOST_BLOCKS)));
                kernel<<<blocks, block, 0, gpu->stream>>>(*stencil, from, fields[1], y, x);
            }
        }
        fields[0] = fields[1];
        fields[1] = from;
    }
    return gpu_launched(gpu);
}

static bool tally_cells(device *device, const double *field, int64_t size, tally *total)
{
    return gpu_tally(gpu_of(device), size, total,
                     [=] __device__(int64_t index, tally * own) { heat_tally_cell(field[index], own); });
}

static bool tally_accounts(device *device, const heat_stencil *shared, const double *temperature, tally *total)
{
    heat_stencil stencil = *shared;
    return gpu_tally(gpu_of(device), stencil.account_count, total, [=] __device__(int64_t account, tally * own) {
        heat_tally_account(&stencil, temperature, account, own);
    });
}

static bool gather(device *device, const double *field, const int64_t *indices, int64_t count, double *values)
{
    return gpu_for_each(gpu_of(device), count, [=] __device__(int64_t i) { values[i] = field[indices[i]]; });
}

extern "C" const struct heat_ops heat_ops = {step, tally_cells, tally_accounts, gather};
