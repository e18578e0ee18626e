/* What the GPU's operations share: a job's stream, error checks, and loops over a grid. */
#pragma once

#include <cuda_runtime.h>
#include <math.h>

extern "C" {
#include "sim/device.h"
}

enum { WARP = 32, LOOP_THREADS = 256, TALLY_BLOCKS = 1024, TALLY_RUN = 4 * LOOP_THREADS };

struct gpu_device {
    struct device device;
    cudaStream_t stream;
    struct transfers *transfers;
    tally *tally_parts; /* [TALLY_BLOCKS] */
    int shared_memory;  /* the most that a block can have, in bytes */
    int capability;     /* such as 90 */
};

inline gpu_device *gpu_of(struct device *device)
{
    return reinterpret_cast<gpu_device *>(device);
}

/* Turns a CUDA status into the job's error. `doing` completes "The GPU failed while ...". */
bool gpu_check(gpu_device *gpu, cudaError_t status, const char *doing);

inline bool gpu_launched(gpu_device *gpu)
{
    return gpu_check(gpu, cudaGetLastError(), "starting a kernel");
}

template <class Body>
__global__ void __launch_bounds__(LOOP_THREADS) for_each_kernel(int64_t size, const __grid_constant__ Body body)
{
    int64_t index = int64_t(blockIdx.x) * LOOP_THREADS + threadIdx.x;
    if (index < size)
        body(index);
}

/* Calls body(index) on the device for each index below `size`, in each of so many rows. blockIdx.y is the row. */
template <class Body>
bool gpu_for_each(gpu_device *gpu, int64_t size, Body body, int64_t rows = 1)
{
    dim3 blocks(unsigned(DIVIDE_UP(size, LOOP_THREADS)), unsigned(rows));
    if (size > 0)
        for_each_kernel<<<blocks, LOOP_THREADS, 0, gpu->stream>>>(size, body);
    return gpu_launched(gpu);
}

template <class Body>
__global__ void __launch_bounds__(LOOP_THREADS)
    tally_kernel(int64_t size, const __grid_constant__ Body body, tally *parts)
{
    __shared__ tally of_warp[LOOP_THREADS / WARP];
    tally own = tally_empty();
#pragma unroll 4
    for (int64_t index = int64_t(blockIdx.x) * LOOP_THREADS + threadIdx.x; index < size;
         index += gridDim.x * LOOP_THREADS)
        body(index, &own);

#pragma unroll
    for (int entry = 0; entry < TALLY_SIZE; entry++) {
        for (int gap = WARP / 2; gap > 0; gap /= 2)
            tally_add(&own, entry, __shfl_down_sync(~0U, own.total[entry], gap));
        if (threadIdx.x % WARP == 0)
            of_warp[threadIdx.x / WARP].total[entry] = own.total[entry];
    }
    __syncthreads();
    if (threadIdx.x < TALLY_SIZE) {
        double total = of_warp[0].total[threadIdx.x];
        for (int warp = 1; warp < LOOP_THREADS / WARP; warp++)
            total = tally_combine(int(threadIdx.x), total, of_warp[warp].total[threadIdx.x]);
        parts[blockIdx.y * gridDim.x + blockIdx.x].total[threadIdx.x] = total;
    }
}

/* Adds up `count` tallies for each row. */
bool gpu_merge_tallies(gpu_device *gpu, const tally *parts, int64_t count, tally *totals, int64_t rows);

/* Calls body(index, tally) for each index below `size`, in an order that depends on the sizes alone. Each row has a
 * total of its own. */
template <class Body>
bool gpu_tally(gpu_device *gpu, int64_t size, tally *totals, Body body, int64_t rows = 1)
{
    int64_t blocks = LESSER(DIVIDE_UP(GREATER(size, 1), TALLY_RUN), GREATER(TALLY_BLOCKS / rows, 1));
    tally_kernel<<<dim3(unsigned(blocks), unsigned(rows)), LOOP_THREADS, 0, gpu->stream>>>(
        size, body, blocks > 1 ? gpu->tally_parts : totals);
    return gpu_launched(gpu) && (blocks == 1 || gpu_merge_tallies(gpu, gpu->tally_parts, blocks, totals, rows));
}
