/* The histogram of pair distances, with distances in double precision and exact integer sums.
 *
 * Layout. The whole histogram is far too big for shared memory, but two compact tiles span few distances. So a block
 * keeps a window of bins there, counts those pairs of tiles whose centres lie near the window's middle, adds the window
 * to the histogram, and moves it on. SLICES blocks share the windows of one pair of groups. A warp takes a pair of
 * tiles: each thread holds two atoms of one, and they all walk through the other.
 *
 * A bin in the window is two 32-bit words: the offsets in one, and the squares above the count in the other. The rare
 * pair that makes a word or a field overflow books the carry in the histogram itself, as does one that misses the
 * window. So the result is exact for any arrangement of atoms, and only the speed depends on it.
 *
 * Speed. Two shared-memory atomics for each pair, on random banks. The plain twin is the direct sum in ops.cu. */
#include "gpu/diffraction/histogram.cuh"

/* A window moves on by a WINDOW_OVERLAP-th of its length. A thread meets UNROLL of the other tile's atoms at a time. */
enum { THREADS = 768, SLICES = 16, WINDOW_OVERLAP = 4, UNROLL = 2 };
enum { GROUP_PAIRS = GROUP_TILES * GROUP_TILES, LIST_SIZE = 4096, NO_WINDOW = INT32_MAX };

/* Left free, so that another job's small kernels can run beside a block. */
enum { SPARED_SHARED_BYTES = 4096 };

/* Added to a distance in bins, this leaves the bin in the low 20 bits of a double's high word, and the fraction in all
 * of its low word. That is far cheaper than converting to an integer. */
static const double FIXED_POINT = 0x1p20;
enum { FIXED_POINT_HIGH_WORD = 0x41300000 };

struct task {
    pair_set set;
    struct binning binning;
    bin *histogram;
    int64_t first_group_pair;
    double per_width;
    int window_bins, window_stride;
    int count_bits; /* in the low end of a bin's second word */
};

struct window {
    int first_bin;
    uint32_t *offsets, *packed; /* each has a spare last word, which takes the pairs that miss */
};

struct block_state {
    int next_window;
    int listed;
    uint16_t list[LIST_SIZE]; /* pairs of tiles, as row · GROUP_TILES + column */
};

__device__ __forceinline__ void add_to_histogram(bin *to, const bin &share)
{
    atomicAdd(&to->pairs, share.pairs);
    atomicAdd(&to->offsets, share.offsets);
    atomicAdd(&to->squares, share.squares);
}

/* For the few tiles that are not full, or that meet themselves. */
__device__ void count_tiles_plainly(const task &task, int64_t first_i, int64_t first_j)
{
    for (int64_t i = first_i + threadIdx.x % WARP; i < first_i + TILE_ATOMS; i += WARP) {
        for (int64_t j = first_j; j < min(first_j + TILE_ATOMS, partners_end(&task.set, i)); j++) {
            bin share;
            double r = distance(&task.set.clouds[0].atoms[i], &task.set.clouds[1].atoms[j]);
            int64_t index = bin_of_pair(&task.binning, r * task.per_width, &share);
            add_to_histogram(&task.histogram[index], share);
        }
    }
}

/* shift + scale · distance, good to a few roundings. sqrt() has a slow path that costs as much as all of this: the
 * hardware's 20-bit reciprocal root, and one step of third order. */
__device__ __forceinline__ double scaled_distance(const position &a, const position &b, double scale, double shift)
{
    const double ABOVE_ZERO = 1e-60;
    double x = a.at[0] - b.at[0];
    double y = a.at[1] - b.at[1];
    double z = a.at[2] - b.at[2];
    double square = fma(x, x, fma(y, y, fma(z, z, ABOVE_ZERO)));
    double reciprocal;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(square));
    double rough = square * reciprocal;
    double miss = fma(-rough, reciprocal, 1.0);
    return fma(rough, fma(miss, fma(miss, 0.375 * scale, 0.5 * scale), scale), shift);
}

/* One pair on its way into the window. */
struct entry {
    uint32_t slot;
    uint32_t offset, packed;         /* what it added */
    uint32_t old_offset, old_packed; /* and to what */

    __device__ __forceinline__ void add(const task &task, const window &window, double fixed)
    {
        uint32_t fraction = __double2loint(fixed);
        slot = min(uint32_t(__double2hiint(fixed) - FIXED_POINT_HIGH_WORD), uint32_t(task.window_bins));
        offset = binned_offset(&task.binning, fraction);
        packed = binned_square(&task.binning, fraction) * (1U << task.count_bits) + 1;
        old_offset = atomicAdd(&window.offsets[slot], offset);
        old_packed = atomicAdd(&window.packed[slot], packed);
    }

    __device__ __forceinline__ bool missed(const task &task) const
    {
        return slot == task.window_bins;
    }

    __device__ __forceinline__ bool offsets_carried() const
    {
        return old_offset + offset < offset;
    }

    __device__ __forceinline__ bool squares_carried() const
    {
        return old_packed + packed < packed;
    }

    __device__ __forceinline__ bool count_carried(const task &task) const
    {
        return (~old_packed & ((1U << task.count_bits) - 1)) == 0;
    }

    __device__ __forceinline__ bool needs_booking(const task &task) const
    {
        return missed(task) | offsets_carried() | squares_carried() | count_carried(task);
    }

    __device__ __forceinline__ void book(const task &task, const window &window, const position &a,
                                         const position &b) const
    {
        if (missed(task)) {
            bin share;
            int64_t index = bin_of_pair(&task.binning, scaled_distance(a, b, task.per_width, 0), &share);
            add_to_histogram(&task.histogram[index], share);
            return;
        }
        bin *to = &task.histogram[window.first_bin + slot];
        if (offsets_carried())
            atomicAdd(&to->offsets, 1ULL << 32);
        if (squares_carried())
            atomicAdd(&to->squares, 1ULL << (32 - task.count_bits));
        if (count_carried(task)) {
            atomicAdd(&to->pairs, 1ULL << task.count_bits);
            atomicAdd(&to->squares, -1ULL); /* the carry went into the squares above */
        }
    }
};

__device__ __forceinline__ void count_tiles(const task &task, const window &window, int64_t first_i, int64_t first_j)
{
    const position *rows = task.set.clouds[0].atoms + first_i + threadIdx.x % WARP;
    const position mine[2] = {rows[0], rows[WARP]};
    const position *others =
        static_cast<const position *>(__builtin_assume_aligned(task.set.clouds[1].atoms + first_j, 16));
    double shift = FIXED_POINT - window.first_bin;
#pragma unroll 1
    for (int j = 0; j < TILE_ATOMS; j += UNROLL) {
        position other[UNROLL];
        memcpy(other, __builtin_assume_aligned(others + j, 16), sizeof other);
        entry entries[2 * UNROLL];
        bool any = false;
#pragma unroll
        for (int k = 0; k < 2 * UNROLL; k++)
            entries[k].add(task, window, scaled_distance(mine[k % 2], other[k / 2], task.per_width, shift));
#pragma unroll
        for (int k = 0; k < 2 * UNROLL; k++)
            any |= entries[k].needs_booking(task);
        if (any) {
#pragma unroll
            for (int k = 0; k < 2 * UNROLL; k++)
                if (entries[k].needs_booking(task))
                    entries[k].book(task, window, mine[k % 2], others[j + k / 2]);
        }
    }
}

/* Which window a pair of tiles belongs to, or NO_WINDOW if it does not exist or is another slice's. */
__device__ int window_of(const task &task, const int64_t groups[2], int tile_pair)
{
    const cloud *clouds = task.set.clouds;
    int64_t row = groups[0] * GROUP_TILES + tile_pair / GROUP_TILES;
    int64_t column = groups[1] * GROUP_TILES + tile_pair % GROUP_TILES;
    if (row >= cloud_blocks(&clouds[0], TILE_ATOMS) || column >= cloud_blocks(&clouds[1], TILE_ATOMS) ||
        (task.set.same && column > row))
        return NO_WINDOW;
    double scale = task.per_width / task.window_stride;
    int number = int(scaled_distance(clouds[0].centres[row], clouds[1].centres[column], scale, 0));
    return number % SLICES == blockIdx.x % SLICES ? number : NO_WINDOW;
}

/* Lists the tiles of one window from a part of the pair of groups, and notes the window that comes next. */
__device__ void list_tiles(const task &task, const int64_t groups[2], int first, int number, block_state &state)
{
    int next = NO_WINDOW;
    for (int tile_pair = first + threadIdx.x; tile_pair < first + LIST_SIZE; tile_pair += THREADS) {
        int its = window_of(task, groups, tile_pair);
        if (its == number)
            state.list[atomicAdd(&state.listed, 1)] = uint16_t(tile_pair);
        else if (its > number)
            next = min(next, its);
    }
    if (next != NO_WINDOW)
        atomicMin(&state.next_window, next);
}

__device__ __forceinline__ void count_listed(const task &task, const window &window, const int64_t groups[2],
                                             const block_state &state)
{
    for (int item = threadIdx.x / WARP; item < state.listed; item += THREADS / WARP) {
        int64_t first_i = groups[0] * GROUP_ATOMS + state.list[item] / GROUP_TILES * TILE_ATOMS;
        int64_t first_j = groups[1] * GROUP_ATOMS + state.list[item] % GROUP_TILES * TILE_ATOMS;
        if (first_i + TILE_ATOMS <= task.set.clouds[0].count &&
            first_j + TILE_ATOMS <= partners_end(&task.set, first_i))
            count_tiles(task, window, first_i, first_j);
        else
            count_tiles_plainly(task, first_i, first_j);
    }
}

__device__ void empty_window(const task &task, const window &window, bool into_histogram)
{
    for (int slot = threadIdx.x; slot < task.window_bins; slot += THREADS) {
        uint32_t packed = window.packed[slot];
        if (into_histogram && (packed | window.offsets[slot]))
            add_to_histogram(&task.histogram[window.first_bin + slot],
                             {packed & ((1U << task.count_bits) - 1), window.offsets[slot], packed >> task.count_bits});
        window.packed[slot] = window.offsets[slot] = 0;
    }
}

__global__ void __launch_bounds__(THREADS, 1) histogram_kernel(const __grid_constant__ task task)
{
    extern __shared__ uint32_t words[];
    __shared__ block_state state;
    int64_t groups[2];
    block_pair(&task.set, GROUP_ATOMS, task.first_group_pair + blockIdx.x / SLICES, groups);
    window window = {0, words, words + task.window_bins + 1};

    /* No tiles belong to window −1. That round only finds the first real one, and clears the memory. */
    for (int number = -1; number != NO_WINDOW;) {
        window.first_bin = max(number * task.window_stride + (task.window_stride - task.window_bins) / 2, 0);
        if (threadIdx.x == 0)
            state.next_window = NO_WINDOW;
        for (int first = 0; first < GROUP_PAIRS; first += LIST_SIZE) {
            if (threadIdx.x == 0)
                state.listed = 0;
            __syncthreads();
            list_tiles(task, groups, first, number, state);
            __syncthreads();
            count_listed(task, window, groups, state);
            __syncthreads();
        }
        empty_window(task, window, number >= 0);
        number = state.next_window;
        __syncthreads();
    }
}

bool count_pairs(device *device, const pair_set *set, const binning *binning, int64_t first, int64_t count,
                 bin *histogram)
{
    gpu_device *gpu = gpu_of(device);
    int bytes = gpu->shared_memory - int(sizeof(block_state)) - SPARED_SHARED_BYTES;
    task task = {*set, *binning, histogram, first, 1 / binning->width};
    task.window_bins = bytes / int(2 * sizeof(uint32_t)) - 1;
    task.window_stride = task.window_bins / WINDOW_OVERLAP;
    /* The count and the squares share the spare bits, so that they carry about equally often. */
    task.count_bits = (32 - binning->square_bits + 1) / 2;
    if (!gpu_check(gpu, cudaFuncSetAttribute(histogram_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
                   "loading a kernel"))
        return false;
    histogram_kernel<<<unsigned(count * SLICES), THREADS, bytes, gpu->stream>>>(task);
    return gpu_launched(gpu);
}
