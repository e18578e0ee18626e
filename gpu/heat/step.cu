/* Explicit heat steps, one for each pass over memory.
 *
 * Layout. A block covers a patch of the two fast axes. Each thread takes a column, DEPTH cells along the slow axis and
 * WIDTH along the fastest. It loads its whole column at once, which keeps many loads in flight and gives the neighbours
 * inside it for nothing. The other neighbours are in the cache, loaded by the threads around it.
 *
 * Speed. Memory bandwidth: each cell is read once and written once, 16 bytes. At that rate a card is also at its limit
 * of power, so every instruction costs. Hence two cells to a load where rows are even, and 32-bit indices where they
 * reach. The plain twin is heat_step_cell(). */
#include "gpu/heat/step.cuh"

/* STEP_BLOCKS leaves each thread enough registers to issue all its loads before it needs the first. */
enum { DEPTH = 4, WIDEST_PATCH = 32, STEP_THREADS = 128, STEP_BLOCKS = 5 };
enum { MOST_BLOCKS = 65535 }; /* along a launch's y and z */

template <int WIDTH>
struct alignas(WIDTH * sizeof(double)) cells {
    double T[WIDTH];
};

/* What the faces of the body add to a column that touches one. */
template <int WIDTH>
__device__ __forceinline__ void add_faces(const heat_stencil &stencil, int x, int y, int z, const cells<WIDTH> *column,
                                          cells<WIDTH> *next)
{
    const int first[3] = {x, y, z};
    const unsigned extent[3] = {DEPTH, 1, WIDTH};
#pragma unroll
    for (int number = 0; number < 6; number++) {
        int axis = number / 2, side = number % 2;
        const heat_face &face = stencil.faces[axis][side];
        int at = side ? int(stencil.cells[axis]) - 1 : 0;
        if (unsigned(at - first[axis]) >= extent[axis] || (face.push == 0 && face.pull == 0))
            continue;
#pragma unroll
        for (int cell = 0; cell < DEPTH * WIDTH; cell++) {
            int k = cell / WIDTH, w = cell % WIDTH;
            int64_t j[3] = {x + k, y, z + w};
            if (j[axis] == at && j[0] < stencil.cells[0])
                next[k].T[w] += stencil.rate[axis] * heat_through_face(&stencil, axis, side, j, column[k].T[w]);
        }
    }
}

template <int WIDTH, bool HAS_SOURCE, class Index>
__global__ void __launch_bounds__(STEP_THREADS, STEP_BLOCKS)
    step_kernel(const __grid_constant__ heat_stencil stencil, const double *__restrict__ from, double *__restrict__ to,
                unsigned first_patch_y, unsigned first_patch_x)
{
    const int nx = int(stencil.cells[0]), ny = int(stencil.cells[1]), nz = int(stencil.cells[2]);
    int z = (blockIdx.x * blockDim.x + threadIdx.x) * WIDTH;
    int y = (first_patch_y + blockIdx.y) * blockDim.y + threadIdx.y;
    int x = ((first_patch_x + blockIdx.z) * blockDim.z + threadIdx.z) * DEPTH;
    if (z >= nz || y >= ny || x >= nx)
        return;

    /* Across a face, the neighbour is the cell itself, as if the face were insulated. So no load waits for a test. */
    auto index = [&](int k) { return (Index(min(max(x + k, 0), nx - 1)) * ny + y) * nz + z; };
    auto load = [&](Index i) { return *reinterpret_cast<const cells<WIDTH> *>(from + i); };
    const int sides[4] = {y > 0 ? -nz : 0, y < ny - 1 ? nz : 0, z > 0 ? -1 : 0, z + WIDTH < nz ? WIDTH : WIDTH - 1};
    cells<WIDTH> column[DEPTH + 2], next[DEPTH];
#pragma unroll
    for (int k = -1; k <= DEPTH; k++)
        column[k + 1] = load(index(k));
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        Index i = index(k);
        cells<WIDTH> before = load(i + sides[0]), here = column[k + 1], after = load(i + sides[1]);
#pragma unroll
        for (int w = 0; w < WIDTH; w++) {
            double T = here.T[w];
            double left = w > 0 ? here.T[0] : from[i + sides[2]];
            double right = w < WIDTH - 1 ? here.T[WIDTH - 1] : from[i + sides[3]];
            double excess[3] = {(column[k].T[w] - T) + (column[k + 2].T[w] - T), (before.T[w] - T) + (after.T[w] - T),
                                (left - T) + (right - T)};
            next[k].T[w] = heat_next(&stencil, T, excess, HAS_SOURCE ? stencil.source[i + w] : stencil.uniform_source);
        }
    }
    if (x == 0 || x + DEPTH >= nx || y == 0 || y == ny - 1 || z == 0 || z + WIDTH == nz)
        add_faces(stencil, x, y, z, column + 1, next);
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
        if (x + k < nx)
            *reinterpret_cast<cells<WIDTH> *>(to + index(k)) = next[k];
}

template <int WIDTH>
static auto kernel_for(const heat_stencil *stencil)
{
    if (stencil->cells[0] * stencil->cells[1] * stencil->cells[2] <= INT32_MAX)
        return stencil->source ? step_kernel<WIDTH, true, int> : step_kernel<WIDTH, false, int>;
    return stencil->source ? step_kernel<WIDTH, true, int64_t> : step_kernel<WIDTH, false, int64_t>;
}

static unsigned power_of_two_for(int64_t columns, unsigned most)
{
    unsigned threads = 1;
    while (threads < columns && threads < most)
        threads *= 2;
    return threads;
}

/* Threads that a thin body has no use for along one axis go to the next. */
static dim3 block_for(const int64_t columns[3])
{
    const unsigned DEEPEST_BLOCK = 64; /* CUDA's limit */
    unsigned along_z = power_of_two_for(columns[2], columns[1] > 1 ? WIDEST_PATCH : STEP_THREADS);
    unsigned along_y = power_of_two_for(columns[1], STEP_THREADS / along_z);
    return {along_z, along_y, power_of_two_for(columns[0], min(STEP_THREADS / along_z / along_y, DEEPEST_BLOCK))};
}

bool heat_step(device *device, const heat_stencil *stencil, double *fields[2], int64_t count)
{
    int width = stencil->cells[2] % 2 == 0 ? 2 : 1;
    auto kernel = width == 2 ? kernel_for<2>(stencil) : kernel_for<1>(stencil);
    const int64_t columns[3] = {DIVIDE_UP(stencil->cells[0], DEPTH), stencil->cells[1], stencil->cells[2] / width};
    dim3 block = block_for(columns);
    dim3 patches(DIVIDE_UP(columns[2], block.x), DIVIDE_UP(columns[1], block.y), DIVIDE_UP(columns[0], block.z));
    for (int64_t taken = 0; taken < count; taken++) {
        double *from = fields[0];
        for (unsigned x = 0; x < patches.z; x += MOST_BLOCKS) {
            for (unsigned y = 0; y < patches.y; y += MOST_BLOCKS) {
                dim3 blocks(patches.x, min(patches.y - y, unsigned(MOST_BLOCKS)),
                            min(patches.z - x, unsigned(MOST_BLOCKS)));
                kernel<<<blocks, block, 0, gpu_of(device)->stream>>>(*stencil, from, fields[1], y, x);
            }
        }
        fields[0] = fields[1];
        fields[1] = from;
    }
    return gpu_launched(gpu_of(device));
}
