/* Sums over pairs and over shells. A block makes one piece: each thread of a warp has a value of q, and the warps
 * share out the terms. Both kernels are bound by the sine in double precision. */
#include "gpu/diffraction/histogram.cuh"

enum { PIECE_WARPS = 8, PIECE_THREADS = PIECE_WARPS * WARP };
static_assert(int(PIECE_VALUES) == int(WARP));

/* Adds up term(i, q) for i below `count`, and stores the block's piece. */
template <class Term>
__device__ void sum_piece(const pieces &pieces, int count, Term term)
{
    __shared__ double of_warp[PIECE_WARPS][PIECE_VALUES];
    int warp = threadIdx.x / WARP;
    int lane = threadIdx.x % WARP;
    int64_t value = (pieces.first + blockIdx.x) % pieces.value_groups * PIECE_VALUES + lane;
    double q = pieces.q[min(value, pieces.value_count - 1)];
    double sum = 0;
    for (int i = warp; i < count; i += PIECE_WARPS)
        sum += term(i, q);
    of_warp[warp][lane] = sum;
    __syncthreads();
    if (warp == 0 && value < pieces.value_count) {
        for (int other = 1; other < PIECE_WARPS; other++)
            sum += of_warp[other][lane];
        pieces.sums[blockIdx.x * PIECE_VALUES + lane] = sum;
    }
}

__global__ void __launch_bounds__(PIECE_THREADS) pairs_kernel(const __grid_constant__ pair_set set, pieces pieces)
{
    const double NO_PAIR = -1;
    __shared__ double distances[PIECE_TERMS];
    int64_t tiles[2];
    block_pair(&set, TILE_ATOMS, (pieces.first + blockIdx.x) / pieces.value_groups, tiles);
    for (int pair = threadIdx.x; pair < PIECE_TERMS; pair += PIECE_THREADS) {
        int64_t i = tiles[0] * TILE_ATOMS + pair / TILE_ATOMS;
        int64_t j = tiles[1] * TILE_ATOMS + pair % TILE_ATOMS;
        distances[pair] =
            j < partners_end(&set, i) ? distance(&set.clouds[0].atoms[i], &set.clouds[1].atoms[j]) : NO_PAIR;
    }
    __syncthreads();
    sum_piece(pieces, PIECE_TERMS,
              [&](int pair, double q) { return distances[pair] == NO_PAIR ? 0 : sinc(q * distances[pair]); });
}

__global__ void __launch_bounds__(PIECE_THREADS) shells_kernel(const shell *shells, int64_t shell_count, pieces pieces)
{
    int64_t first = (pieces.first + blockIdx.x) / pieces.value_groups * PIECE_TERMS;
    sum_piece(pieces, int(min(shell_count - first, int64_t(PIECE_TERMS))),
              [&](int i, double q) { return shell_sum(&shells[first + i], q); });
}

static bool sum_pairs(device *device, const pair_set *set, const pieces *pieces)
{
    pairs_kernel<<<unsigned(pieces->count), PIECE_THREADS, 0, gpu_of(device)->stream>>>(*set, *pieces);
    return gpu_launched(gpu_of(device));
}

static bool sum_shells(device *device, const shell *shells, int64_t shell_count, const pieces *pieces)
{
    shells_kernel<<<unsigned(pieces->count), PIECE_THREADS, 0, gpu_of(device)->stream>>>(shells, shell_count, *pieces);
    return gpu_launched(gpu_of(device));
}

extern "C" const struct diffraction_ops diffraction_ops = {count_pairs, sum_pairs, sum_shells};
