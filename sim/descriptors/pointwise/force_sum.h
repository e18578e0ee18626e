/* The force on an atom has a term from each neighbour, and threads add those in any order. So each term is split into
 * a multiple of a coarse step and a multiple of a fine one. Such multiples add up with no rounding, which makes the
 * order irrelevant, while the force is below 8e9 eV/Å. The fine step is 1.4e-17 eV/Å. */
#pragma once

#include "sim/pointwise.h"

/* The sums are [coarse, fine][axis][atom]. */
struct force_sums {
    double *parts;
    int64_t stride; /* at least the number of atoms */
};

enum { FORCE_PARTS = 6 };

/* Adding 1.5 · 2⁵² steps rounds a smaller number to a whole step. */
POINTWISE void force_split(double term, double *coarse, double *fine)
{
    const double coarse_shift = 0x1.8p52 * 0x1p-20;
    const double fine_shift = 0x1.8p52 * 0x1p-56;
    *coarse = (term + coarse_shift) - coarse_shift;
    *fine = ((term - *coarse) + fine_shift) - fine_shift;
}

POINTWISE double *force_part(struct force_sums sums, bool is_fine, int axis, int64_t atom)
{
    return &sums.parts[(3 * is_fine + axis) * sums.stride + atom];
}

POINTWISE double force_total(struct force_sums sums, int axis, int64_t atom)
{
    return *force_part(sums, false, axis, atom) + *force_part(sums, true, axis, atom);
}
