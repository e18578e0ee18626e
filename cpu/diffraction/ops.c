/* Pair sums with OpenMP. */
#include "sim/diffraction/ops.h"

#include "cpu/cpu.h"

#include <stdlib.h>

static void add_to_shared(struct bin *bin, const struct bin *share)
{
    __atomic_fetch_add(&bin->pairs, share->pairs, __ATOMIC_RELAXED);
    __atomic_fetch_add(&bin->offsets, share->offsets, __ATOMIC_RELAXED);
    __atomic_fetch_add(&bin->squares, share->squares, __ATOMIC_RELAXED);
}

/* One tile against another. They span few bins, which stay in the cache. */
static void count_tiles(const struct pair_set *set, struct binning binning, int64_t first_i, int64_t first_j,
                        struct bin *histogram, bool is_shared)
{
    double per_width = 1 / binning.width;
    for (int64_t i = first_i; i < first_i + TILE_ATOMS; i++) {
        int64_t count = LESSER(partners_end(set, i) - first_j, TILE_ATOMS);
        double scaled[TILE_ATOMS];
        for (int64_t j = 0; j < count; j++)
            scaled[j] = per_width * distance(&set->clouds[0].atoms[i], &set->clouds[1].atoms[first_j + j]);
        for (int64_t j = 0; j < count; j++) {
            struct bin share;
            struct bin *bin = &histogram[bin_of_pair(&binning, scaled[j], &share)];
            if (is_shared)
                add_to_shared(bin, &share);
            else
                *bin = (struct bin){bin->pairs + 1, bin->offsets + share.offsets, bin->squares + share.squares};
        }
    }
}

/* One tile against a group. */
static void count_row(const struct pair_set *set, const struct binning *binning, int64_t group_pair, int64_t tile,
                      struct bin *histogram, bool is_shared)
{
    int64_t groups[2];
    block_pair(set, GROUP_ATOMS, group_pair, groups);
    int64_t first_i = groups[0] * GROUP_ATOMS + tile * TILE_ATOMS;
    int64_t end = LESSER((groups[1] + 1) * GROUP_ATOMS, set->clouds[1].count);
    for (int64_t first_j = groups[1] * GROUP_ATOMS; first_j < end && first_i < set->clouds[0].count;
         first_j += TILE_ATOMS)
        count_tiles(set, *binning, first_i, first_j, histogram, is_shared);
}

static bool count_pairs(struct device *device, const struct pair_set *set, const struct binning *binning, int64_t first,
                        int64_t count, struct bin *histogram)
{
#pragma omp parallel num_threads(cpu_threads_for(set->clouds[0].count * set->clouds[1].count / 16))
    {
        struct bin *own = binning->bins <= MOST_PRIVATE_BINS ? calloc((size_t)binning->bins, sizeof *own) : NULL;
#pragma omp for collapse(2) schedule(dynamic) nowait
        for (int64_t group_pair = first; group_pair < first + count; group_pair++)
            for (int64_t tile = 0; tile < GROUP_TILES; tile++)
                count_row(set, binning, group_pair, tile, own ? own : histogram, !own);
        for (int64_t index = 0; own && index < binning->bins; index++)
            if (own[index].pairs > 0)
                add_to_shared(&histogram[index], &own[index]);
        free(own);
    }
    return true;
}

/* The values of q that a piece has, and where their sums go. */
static int64_t piece_values(const struct pieces *pieces, int64_t piece, const double **q, double **sums)
{
    int64_t first = piece % pieces->value_groups * PIECE_VALUES;
    *q = pieces->q + first;
    *sums = pieces->sums + (piece - pieces->first) * PIECE_VALUES;
    return LESSER(PIECE_VALUES, pieces->value_count - first);
}

static void sum_pair_piece(const struct pair_set *set, const struct pieces *pieces, int64_t piece)
{
    int64_t tiles[2];
    block_pair(set, TILE_ATOMS, piece / pieces->value_groups, tiles);
    double distances[PIECE_TERMS];
    int count = 0;
    for (int64_t i = tiles[0] * TILE_ATOMS; i < (tiles[0] + 1) * TILE_ATOMS; i++)
        for (int64_t j = tiles[1] * TILE_ATOMS; j < LESSER((tiles[1] + 1) * TILE_ATOMS, partners_end(set, i)); j++)
            distances[count++] = distance(&set->clouds[0].atoms[i], &set->clouds[1].atoms[j]);

    const double *q = NULL;
    double *sums = NULL;
    for (int64_t value = piece_values(pieces, piece, &q, &sums) - 1; value >= 0; value--) {
        double sum = 0;
        for (int pair = 0; pair < count; pair++)
            sum += sinc(q[value] * distances[pair]);
        sums[value] = sum;
    }
}

static bool sum_pairs(struct device *device, const struct pair_set *set, const struct pieces *pieces)
{
#pragma omp parallel for schedule(dynamic) num_threads(cpu_threads_for(pieces->count *PIECE_TERMS *PIECE_VALUES))
    for (int64_t piece = pieces->first; piece < pieces->first + pieces->count; piece++)
        sum_pair_piece(set, pieces, piece);
    return true;
}

static void sum_shell_piece(const struct shell *shells, int64_t shell_count, const struct pieces *pieces, int64_t piece)
{
    int64_t first = piece / pieces->value_groups * PIECE_TERMS;
    const double *q = NULL;
    double *sums = NULL;
    for (int64_t value = piece_values(pieces, piece, &q, &sums) - 1; value >= 0; value--) {
        double sum = 0;
        for (int64_t i = first; i < LESSER(first + PIECE_TERMS, shell_count); i++)
            sum += shell_sum(&shells[i], q[value]);
        sums[value] = sum;
    }
}

static bool sum_shells(struct device *device, const struct shell *shells, int64_t shell_count,
                       const struct pieces *pieces)
{
#pragma omp parallel for schedule(dynamic) num_threads(cpu_threads_for(pieces->count *PIECE_TERMS *PIECE_VALUES))
    for (int64_t piece = pieces->first; piece < pieces->first + pieces->count; piece++)
        sum_shell_piece(shells, shell_count, pieces, piece);
    return true;
}

const struct diffraction_ops diffraction_ops = {count_pairs, sum_pairs, sum_shells};
