/* The sums over a warp's neighbours are a product of matrices: values [row][neighbour] times weights
 * [neighbour][column]. Each thread has one neighbour's values, and the threads exchange them, eight rows at a time,
 * through a tile in shared memory. From compute capability 8.0 on, the tensor cores then multiply in double precision.
 */
#pragma once

#include "gpu/gpu.cuh"

enum { TILE_ROWS = 8, TILE_DEPTH = 4, TILE_STEPS = WARP / TILE_DEPTH };

/* With this padding, the reads of a step fall into different banks. */
struct tile {
    double at[TILE_ROWS][WARP + TILE_DEPTH];
};

/* In each step, thread 4 i + k has row or column i of neighbour 4 step + k. */
struct tile_operand {
    double at[TILE_STEPS];
};

/* Takes what the threads have written to the tile, which is then free again. */
__device__ __forceinline__ tile_operand tile_take(const tile &tile)
{
    tile_operand operand;
    __syncwarp();
#pragma unroll
    for (int step = 0; step < TILE_STEPS; step++)
        operand.at[step] = tile.at[threadIdx.x / TILE_DEPTH][step * TILE_DEPTH + threadIdx.x % TILE_DEPTH];
    __syncwarp();
    return operand;
}

/* Thread 4 i + k adds to row i of the product, in the columns 2 k and 2 k + 1. */
__device__ __forceinline__ void multiply_step(double product[2], double value, double weight)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(product[0]), "+d"(product[1])
                 : "d"(value), "d"(weight));
#else
    int row = threadIdx.x / TILE_DEPTH;
    int column = 2 * (threadIdx.x % TILE_DEPTH);
#pragma unroll 1
    for (int k = 0; k < TILE_DEPTH; k++) {
        double of_row = __shfl_sync(~0U, value, row * TILE_DEPTH + k);
        for (int i = 0; i < 2; i++)
            product[i] += of_row * __shfl_sync(~0U, weight, (column + i) * TILE_DEPTH + k);
    }
#endif
}

/* Adds the tile's product with the weights to sums [rows][columns], where `rows` may be more than the tile has. Each
 * sum always belongs to the same thread. */
__device__ __forceinline__ void tile_add(const tile &tile, const tile_operand &weights, double *sums, int rows,
                                         int columns)
{
    tile_operand values = tile_take(tile);
    double halves[2][2] = {}; /* two chains, which the tensor cores overlap */
#pragma unroll
    for (int step = 0; step < TILE_STEPS; step++)
        multiply_step(halves[step % 2], values.at[step], weights.at[step]);
    int row = threadIdx.x / TILE_DEPTH;
    int column = 2 * (threadIdx.x % TILE_DEPTH);
#pragma unroll
    for (int i = 0; i < 2; i++)
        if (row < rows && column + i < columns)
            sums[row * columns + column + i] += halves[0][i] + halves[1][i];
}
