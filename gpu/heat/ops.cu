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

#ifndef DEPTH
#define DEPTH 4
#endif
#ifndef WIDEST_PATCH
#define WIDEST_PATCH 64
#endif
#ifndef STEP_THREADS
#define STEP_THREADS 256
#endif
#ifndef STEP_BLOCKS
#define STEP_BLOCKS 4
#endif

/* A cell's neighbour across a face is the cell itself here, which adds nothing. What the faces add comes after. */
__device__ __forceinline__ void add_faces(const heat_stencil &stencil, const int64_t j[3], double T, double excess[3])
{
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        if (j[axis] == 0)
            excess[axis] += heat_through_face(&stencil, axis, 0, j, T);
        if (j[axis] == stencil.cells[axis] - 1)
            excess[axis] += heat_through_face(&stencil, axis, 1, j, T);
    }
}

__global__ void __launch_bounds__(STEP_THREADS, STEP_BLOCKS)
    step_kernel(const __grid_constant__ heat_stencil stencil, const double *__restrict__ from, double *__restrict__ to,
                unsigned patches_z, unsigned patches_y)
{
    const int nx = int(stencil.cells[0]), ny = int(stencil.cells[1]), nz = int(stencil.cells[2]);
    int z = blockIdx.x % patches_z * blockDim.x + threadIdx.x;
    int y = blockIdx.x / patches_z % patches_y * blockDim.y + threadIdx.y;
    int first_x = (blockIdx.x / patches_z / patches_y * blockDim.z + threadIdx.z) * DEPTH;
    if (z >= nz || y >= ny || first_x >= nx)
        return;

    int64_t plane = int64_t(ny) * nz;
    int64_t in_plane = int64_t(y) * nz + z;
    double column[DEPTH + 2];
#pragma unroll
    for (int k = 0; k < DEPTH + 2; k++)
        column[k] = from[min(max(first_x + k - 1, 0), nx - 1) * plane + in_plane];

    double excess[DEPTH][3];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        const double *here = from + min(first_x + k, nx - 1) * plane + in_plane;
        double T = column[k + 1];
        excess[k][0] = (column[k] - T) + (column[k + 2] - T);
        excess[k][1] = (here[y > 0 ? -nz : 0] - T) + (here[y < ny - 1 ? nz : 0] - T);
        excess[k][2] = (here[z > 0 ? -1 : 0] - T) + (here[z < nz - 1 ? 1 : 0] - T);
    }

    bool near_face = first_x == 0 || first_x + DEPTH >= nx || y == 0 || y == ny - 1 || z == 0 || z == nz - 1;
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        int64_t j[3] = {first_x + k, y, z};
        if (j[0] >= nx)
            break;
        if (near_face)
            add_faces(stencil, j, column[k + 1], excess[k]);
        int64_t index = j[0] * plane + in_plane;
        to[index] = heat_next(&stencil, column[k + 1], excess[k], heat_source(&stencil, index));
    }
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
    unsigned blocks = patches_z * patches_y * unsigned(DIVIDE_UP(stencil->cells[0], block.z * DEPTH));
    for (int64_t taken = 0; taken < count; taken++) {
        double *from = fields[0];
        step_kernel<<<blocks, block, 0, gpu->stream>>>(*stencil, from, fields[1], patches_z, patches_y);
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
