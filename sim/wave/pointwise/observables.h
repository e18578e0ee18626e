/* What one point adds to a wave's series and snapshots. */
#pragma once

#include "sim/wave/pointwise/task.h"

/* The entries of a tally over a density n, in space or along one axis's wavenumber. */
enum {
    WAVE_TOTAL,                                 /* Σ n */
    WAVE_FIRST_MOMENT,                          /* Σ n x for each axis, or Σ n k */
    WAVE_SECOND_MOMENT = WAVE_FIRST_MOMENT + 3, /* Σ n x², or Σ n k² */
    WAVE_TWIST = WAVE_SECOND_MOMENT + 3,        /* Σ n · lever · k */
    WAVE_POTENTIAL,                             /* Σ n V/ħ */
    WAVE_SQUARE,                                /* Σ n² */
    WAVE_KICK_SQUARE,                           /* Σ n (V − floor + g n)²/ħ² */
    WAVE_PEAK = TALLY_SUMS,                     /* the greatest n */
    WAVE_EDGE, /* the greatest n on the outermost points of each axis, or at the largest k */
};

/* Positions count from the middle of the grid, so that a width does not cancel away far from the origin. */
WAVE_SUM(wave_sum_position)
{
    const struct grid *grid = &system->grid;
    const struct wave_member *member = &system->member[place->member];
    double density = complex_abs_squared(wave_load(system, task->from, place->index));
    for (int axis = 0; axis < 3; axis++) {
        int64_t n = grid->points[axis];
        double x = ((double)place->j[axis] + grid->offset - (double)n / 2) * grid->spacing[axis];
        tally_add(tally, WAVE_FIRST_MOMENT + axis, density * x);
        tally_add(tally, WAVE_SECOND_MOMENT + axis, density * x * x);
        bool is_outermost = n > 2 && (place->j[axis] == 0 || place->j[axis] == n - 1);
        tally_add(tally, WAVE_EDGE + axis, is_outermost ? density : 0);
    }
    double potential = wave_potential(system, place->index).re;
    double kick = potential - member->potential_floor + member->coupling * density;
    tally_add(tally, WAVE_TOTAL, density);
    tally_add(tally, WAVE_POTENTIAL, density * potential);
    tally_add(tally, WAVE_SQUARE, density * density);
    tally_add(tally, WAVE_KICK_SQUARE, density * kick * kick);
    tally_add(tally, WAVE_PEAK, density);
}

/* Entry j of a line's transform. The moments are in multiples of the lowest wavenumber. */
POINTWISE void wave_tally_harmonic(int64_t length, int64_t j, double lever, double density, struct tally *tally)
{
    double harmonic = (double)wave_harmonic(length, j);
    double momentum = density * (double)wave_signed_harmonic(length, j);
    bool is_largest = length > 2 && (j == (length + 1) / 2 || j == (length - 1) / 2);
    tally_add(tally, WAVE_TOTAL, density);
    tally_add(tally, WAVE_FIRST_MOMENT, momentum);
    tally_add(tally, WAVE_SECOND_MOMENT, density * harmonic * harmonic);
    tally_add(tally, WAVE_TWIST, lever * momentum);
    tally_add(tally, WAVE_PEAK, density);
    tally_add(tally, WAVE_EDGE, is_largest ? density : 0);
}

/* ∫ f |ψ|² for an observable's weight f in `other`, the same for |f|, and the greatest |f|. */
enum { WAVE_WEIGHTED, WAVE_WEIGHTED_SIZE, WAVE_GREATEST_WEIGHT = TALLY_SUMS };

WAVE_SUM(wave_sum_weighted)
{
    double density = complex_abs_squared(wave_load(system, task->from, place->index));
    double weight = ((const double *)task->other)[place->index];
    tally_add(tally, WAVE_WEIGHTED, density * weight);
    tally_add(tally, WAVE_WEIGHTED_SIZE, density * fabs(weight));
    tally_add(tally, WAVE_GREATEST_WEIGHT, fabs(weight));
}

/* The greatest (V − floor)/ħ where the density is over `number` times its peak, given the sums over position. */
enum { WAVE_HEIGHT = TALLY_SUMS };

WAVE_SUM(wave_sum_height)
{
    double density = complex_abs_squared(wave_load(system, task->from, place->index));
    double height = wave_potential(system, place->index).re - system->member[place->member].potential_floor;
    tally_add(tally, WAVE_HEIGHT, density > task->number * wave_given(task, place, WAVE_PEAK) ? fabs(height) : 0);
}
