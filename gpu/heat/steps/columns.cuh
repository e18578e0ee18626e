/* How a kernel that takes one step in each pass over memory divides a mesh.
 *
 * Layout. A block covers a patch of the two fast axes. Each thread takes a column, DEPTH cells along the slow axis and
 * WIDTH along the fastest. It loads its whole column at once, which keeps many loads in flight and gives the neighbours
 * inside it for nothing. The other neighbours are in the cache, loaded by the threads around it.
 *
 * Speed. Memory bandwidth: each cell is read once and written once. At that rate a card is also at its limit of power,
 * so every instruction costs. Hence 16 bytes to a load where the rows allow it, and indices of 32 bits. */
#pragma once

#include "gpu/heat/steps/steps.cuh"

/* BLOCKS on each multiprocessor leave a thread enough registers to issue all its loads before it needs the first. */
template <int DEPTH_, int WIDTH_, int THREADS_, int BLOCKS_>
struct column_shape {
    static constexpr int DEPTH = DEPTH_, WIDTH = WIDTH_, THREADS = THREADS_, BLOCKS = BLOCKS_;
};

template <class Real>
constexpr int WIDEST_PACK = 16 / sizeof(Real);

/* A larger mesh is left to the plain functions. */
inline bool columns_reach(const heat_mesh &mesh)
{
    return mesh.size <= UINT32_MAX && GREATER(GREATER(mesh.cells[0], mesh.cells[1]), mesh.cells[2]) <= INT32_MAX / 2;
}

/* The part of a mesh that one launch takes. */
struct column_grid {
    int cells[3];
    int before_first[2], after_last[2]; /* the neighbours of the ends of the two slow axes */
    bool rows_wrap;
    unsigned blocks_along_y; /* in all launches */
    unsigned first_block[2];

    __device__ unsigned block_number() const
    {
        return ((first_block[0] + blockIdx.z) * blocks_along_y + first_block[1] + blockIdx.y) * gridDim.x + blockIdx.x;
    }
};

/* A column and the cells that touch it. Across a face the neighbour is the cell itself, as if the face were insulated,
 * so no load waits for a test. */
template <class Value, class Shape>
struct neighbourhood {
    cell_pack<Value, Shape::WIDTH> planes[Shape::DEPTH + 2], rows[Shape::DEPTH][2];
    Value ends[Shape::DEPTH][2];

    __device__ Value at(int k, int w) const
    {
        return planes[k + 1].at[w];
    }

    __device__ Value beside(int k, int w, int side) const
    {
        if (side < 2)
            return planes[k + 2 * side].at[w];
        if (side < 4)
            return rows[k][side - 2].at[w];
        int other = side == 4 ? w - 1 : w + 1;
        return other >= 0 && other < Shape::WIDTH ? at(k, other) : ends[k][side - 4];
    }

    __device__ Value bend(int k, int w, int axis) const
    {
        return (beside(k, w, 2 * axis) - at(k, w)) + (beside(k, w, 2 * axis + 1) - at(k, w));
    }
};

template <class Shape>
struct mesh_column {
    static constexpr int DEPTH = Shape::DEPTH, WIDTH = Shape::WIDTH;

    int j[3];                   /* of its first cell */
    int depth;                  /* the mesh's planes from its first on */
    unsigned planes[DEPTH + 2]; /* indices, from the plane before it. Those outside the mesh repeat one inside. */
    unsigned rows[2], ends[2];  /* offsets, modulo 2³² */

    /* Becomes this thread's column. False if it has none. */
    __device__ __forceinline__ bool find(const column_grid &grid)
    {
        const int nx = grid.cells[0], ny = grid.cells[1], nz = grid.cells[2];
        int x = j[0] = int((grid.first_block[0] + blockIdx.z) * blockDim.z + threadIdx.z) * DEPTH;
        int y = j[1] = int((grid.first_block[1] + blockIdx.y) * blockDim.y + threadIdx.y);
        int z = j[2] = int(blockIdx.x * blockDim.x + threadIdx.x) * WIDTH;
        depth = nx - x;
#pragma unroll
        for (int k = -1; k <= DEPTH; k++) {
            int plane = k < 0 && x == 0 ? grid.before_first[0] : k > 0 && k >= depth ? grid.after_last[0] : x + k;
            planes[k + 1] = (unsigned(plane) * ny + y) * nz + z;
        }
        rows[0] = unsigned(y > 0 ? -1 : grid.before_first[1]) * nz;
        rows[1] = unsigned(y < ny - 1 ? 1 : grid.after_last[1] - y) * nz;
        ends[0] = z > 0 ? -1 : grid.rows_wrap ? nz - 1 : 0;
        ends[1] = z + WIDTH < nz ? WIDTH : grid.rows_wrap ? -z : WIDTH - 1;
        return x < nx && y < ny && z < nz;
    }

    template <class Value>
    __device__ cell_pack<Value, WIDTH> load_plane(const Value *array, int k, unsigned offset = 0) const
    {
        return *reinterpret_cast<const cell_pack<Value, WIDTH> *>(array + (planes[k + 1] + offset));
    }

    template <class Value>
    __device__ __forceinline__ neighbourhood<Value, Shape> load(const Value *array) const
    {
        neighbourhood<Value, Shape> cells;
#pragma unroll
        for (int k = -1; k <= DEPTH; k++)
            cells.planes[k + 1] = load_plane(array, k);
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
#pragma unroll
            for (int side = 0; side < 2; side++) {
                cells.rows[k][side] = load_plane(array, k, rows[side]);
                cells.ends[k][side] = array[planes[k + 1] + ends[side]];
            }
        }
        return cells;
    }

    template <class Value>
    __device__ __forceinline__ void store(Value *array, const cell_pack<Value, WIDTH> *values) const
    {
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            if (k < depth)
                *reinterpret_cast<cell_pack<Value, WIDTH> *>(array + planes[k + 1]) = values[k];
    }

    /* Calls visit(k, w) for each cell, with numbers that the compiler knows. */
    template <class Visit>
    __device__ __forceinline__ void for_each_cell(Visit visit) const
    {
#pragma unroll
        for (int cell = 0; cell < DEPTH * WIDTH; cell++)
            visit(cell / WIDTH, cell % WIDTH);
    }
};

inline unsigned power_of_two_for(int64_t columns, unsigned most)
{
    unsigned threads = 1;
    while (threads < columns && threads < most)
        threads *= 2;
    return threads;
}

/* Threads that a thin body has no use for along one axis go to the next. */
inline dim3 block_for_columns(const int64_t columns[3], unsigned threads)
{
    const unsigned DEEPEST_BLOCK = 64; /* CUDA's limit */
    unsigned along_z = power_of_two_for(columns[2], columns[1] > 1 ? unsigned(WARP) : threads);
    unsigned along_y = power_of_two_for(columns[1], threads / along_z);
    return {along_z, along_y, power_of_two_for(columns[0], LESSER(threads / along_z / along_y, DEEPEST_BLOCK))};
}

struct column_blocks {
    dim3 block, all; /* the threads of one, and how many there are */
};

/* The rows must be a whole number of packs. */
template <class Shape>
column_blocks blocks_over(const heat_mesh &mesh)
{
    const int64_t columns[3] = {DIVIDE_UP(mesh.cells[0], Shape::DEPTH), mesh.cells[1], mesh.cells[2] / Shape::WIDTH};
    dim3 block = block_for_columns(columns, Shape::THREADS);
    return {block,
            dim3(DIVIDE_UP(columns[2], block.x), DIVIDE_UP(columns[1], block.y), DIVIDE_UP(columns[0], block.z))};
}

/* Runs kernel(grid, arguments...) with a thread for each column. */
template <class Shape, class Kernel, class... Arguments>
bool launch_columns(gpu_device *gpu, const heat_mesh &mesh, Kernel kernel, const Arguments &...arguments)
{
    const unsigned MOST_BLOCKS = 65535; /* along a launch's y and z */
    const auto [block, all] = blocks_over<Shape>(mesh);
    column_grid grid = {{int(mesh.cells[0]), int(mesh.cells[1]), int(mesh.cells[2])}, {}, {}, mesh.wraps[2], all.y};
    for (int axis = 0; axis < 2; axis++)
        (mesh.wraps[axis] ? grid.before_first : grid.after_last)[axis] = grid.cells[axis] - 1;
    for (grid.first_block[0] = 0; grid.first_block[0] < all.z; grid.first_block[0] += MOST_BLOCKS) {
        for (grid.first_block[1] = 0; grid.first_block[1] < all.y; grid.first_block[1] += MOST_BLOCKS) {
            dim3 blocks(all.x, LESSER(all.y - grid.first_block[1], MOST_BLOCKS),
                        LESSER(all.z - grid.first_block[0], MOST_BLOCKS));
            kernel<<<blocks, block, 0, gpu->stream>>>(grid, arguments...);
        }
    }
    return gpu_launched(gpu);
}
