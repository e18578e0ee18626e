/* I(q) = Σᵢ Σⱼ fᵢ fⱼ sin(q rᵢⱼ)/(q rᵢⱼ) for one pair or one bin of pairs, for both devices.
 * The form factors come out of the sum, so a device only adds up sin(qr)/(qr) over the pairs of two species. */
#pragma once

#include "formats/position.h"
#include "sim/pointwise.h"

/* Atoms are ordered so that each run of TILE_ATOMS, and each run of GROUP_ATOMS, is compact in space. */
enum { TILE_ATOMS = 64, GROUP_TILES = 128, GROUP_ATOMS = GROUP_TILES * TILE_ATOMS };

/* A sum is made in pieces of fixed size, each for this many values of q, and they are added in a fixed order. */
enum { PIECE_TERMS = TILE_ATOMS * TILE_ATOMS, PIECE_VALUES = 32 };

/* The atoms of one species, on the device. */
struct cloud {
    int64_t count;
    const struct position *atoms;
    const struct position *centres; /* of its tiles */
};

/* Every pair of an atom from each cloud; or, if they are the same cloud, each pair within it once. */
struct pair_set {
    struct cloud clouds[2];
    bool same;
};

POINTWISE int64_t cloud_blocks(const struct cloud *cloud, int64_t block_atoms)
{
    return (cloud->count + block_atoms - 1) / block_atoms;
}

/* How many pairs of tiles, or of groups, a set has. */
POINTWISE int64_t block_pair_count(const struct pair_set *set, int64_t block_atoms)
{
    int64_t rows = cloud_blocks(&set->clouds[0], block_atoms);
    return set->same ? rows * (rows + 1) / 2 : rows * cloud_blocks(&set->clouds[1], block_atoms);
}

/* The two blocks of one such pair. Within one cloud, blocks[0] ≥ blocks[1]. */
POINTWISE void block_pair(const struct pair_set *set, int64_t block_atoms, int64_t index, int64_t blocks[2])
{
    if (set->same) {
        blocks[0] = (int64_t)((sqrt(8 * (double)index + 1) - 1) / 2);
        blocks[1] = index - blocks[0] * (blocks[0] + 1) / 2;
    } else {
        blocks[0] = index / cloud_blocks(&set->clouds[1], block_atoms);
        blocks[1] = index % cloud_blocks(&set->clouds[1], block_atoms);
    }
}

/* Atom i of the first cloud pairs with the atoms of the second that are below this. */
POINTWISE int64_t partners_end(const struct pair_set *set, int64_t i)
{
    if (i >= set->clouds[0].count)
        return 0;
    return set->same ? i : set->clouds[1].count;
}

POINTWISE double distance(const struct position *a, const struct position *b)
{
    double x = a->at[0] - b->at[0];
    double y = a->at[1] - b->at[1];
    double z = a->at[2] - b->at[2];
    return sqrt(x * x + y * y + z * z);
}

POINTWISE double sinc(double x)
{
    return x == 0 ? 1 : sin(x) / x;
}

/* A histogram of distances that also keeps where in its bin each pair lies: the sums of u and of u², for u from 0 to
 * 1, as integers of so many bits. Integers add up to the same bits in any order. */
struct binning {
    double width; /* Å */
    int64_t bins;
    int offset_bits, square_bits;
};

struct bin {
    unsigned long long pairs, offsets, squares;
};

/* `fraction` is u·2³². */
POINTWISE uint32_t binned_offset(const struct binning *binning, uint32_t fraction)
{
    return fraction >> (32 - binning->offset_bits);
}

POINTWISE uint32_t binned_square(const struct binning *binning, uint32_t fraction)
{
    return (uint32_t)((uint64_t)fraction * fraction >> 32) >> (32 - binning->square_bits);
}

/* What one pair adds to its bin, whose index is returned. `scaled` is its distance in bins. */
POINTWISE int64_t bin_of_pair(const struct binning *binning, double scaled, struct bin *share)
{
    int64_t index = (int64_t)scaled;
    uint32_t fraction = (uint32_t)((scaled - (double)index) * 0x1p32);
    share->pairs = 1;
    share->offsets = binned_offset(binning, fraction);
    share->squares = binned_square(binning, fraction);
    return index;
}

/* A bin's pairs as Taylor's series about its middle, with all that does not depend on q worked out. */
struct shell {
    double radius;
    double sine[2], cosine[2]; /* coefficients of 1 and of −q² */
};

/* Σ sin(qr)/(qr) over the shell's pairs. */
POINTWISE double shell_sum(const struct shell *shell, double q)
{
    struct complex128 turn = complex_phase(q * shell->radius);
    double sine_over_q = q == 0 ? shell->radius : turn.im / q;
    return sine_over_q * (shell->sine[0] - q * q * shell->sine[1]) +
           turn.re * (shell->cosine[0] - q * q * shell->cosine[1]);
}

/* A run of pieces. Piece p has block p / value_groups of the terms, and group p % value_groups of the values of q. */
struct pieces {
    int64_t first, count;
    const double *q;
    int64_t value_count, value_groups;
    double *sums; /* [count][PIECE_VALUES]; entries beyond the last q are left alone */
};
