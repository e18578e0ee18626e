/* What one point adds to a wave's series and snapshots, for both devices. */
#pragma once

#include "sim/wave/physics.h"

enum wave_sum {
    WAVE_SUM_POSITION, /* over psi */
    WAVE_SUM_MOMENTUM, /* over its transform, in `work` */
    WAVE_SUM_WEIGHTED, /* Σ weight |ψ|² */
    WAVE_SUM_LEVER,    /* Σ coordinate Re(ψ* work), with a derivative in `work` */
};

struct wave_query {
    enum wave_sum sum;
    int axis;
    const double *weight;
};

/* The entries of a tally, for a density n over position or wavenumber u. The last two sums use WAVE_TOTAL alone. */
enum {
    WAVE_TOTAL,                                 /* Σ n */
    WAVE_FIRST_MOMENT,                          /* Σ n u, for each axis */
    WAVE_SECOND_MOMENT = WAVE_FIRST_MOMENT + 3, /* Σ n u² */
    WAVE_POTENTIAL = WAVE_SECOND_MOMENT + 3,    /* Σ n V */
    WAVE_SQUARE,                                /* Σ n² */
    WAVE_PEAK = TALLY_SUMS,                     /* the greatest n */
    WAVE_EDGE,                                  /* the greatest n on the grid's outermost points */
};

/* Positions count from the middle of the grid, so that a width does not cancel away far from the origin. */
POINTWISE double wave_from_middle(const struct grid *grid, int axis, int64_t j)
{
    return ((double)j - (double)grid->points[axis] / 2) * grid->spacing[axis];
}

POINTWISE void wave_tally_density(const struct grid *grid, bool over_wavenumber, int64_t index, double density,
                                  struct tally *tally)
{
    int64_t j[3];
    unravel(grid->points, index, j);
    bool outermost = false;
    for (int axis = 0; axis < 3; axis++) {
        int64_t n = grid->points[axis];
        double u = over_wavenumber ? wave_wavenumber(grid, axis, j[axis]) : wave_from_middle(grid, axis, j[axis]);
        tally_add(tally, WAVE_FIRST_MOMENT + axis, density * u);
        tally_add(tally, WAVE_SECOND_MOMENT + axis, density * u * u);
        int64_t lowest = over_wavenumber ? (n + 1) / 2 : 0;
        outermost |= n > 2 && (j[axis] == lowest || j[axis] == (lowest ? lowest : n) - 1);
    }
    tally_add(tally, WAVE_TOTAL, density);
    tally_add(tally, WAVE_PEAK, density);
    tally_add(tally, WAVE_EDGE, outermost ? density : 0);
}

POINTWISE void wave_tally_at(const struct wave_system *system, const struct wave_query *query, int64_t index,
                             struct tally *tally)
{
    if (query->sum == WAVE_SUM_MOMENTUM) {
        wave_tally_density(&system->grid, true, index, complex_abs_squared(system->work[index]), tally);
        return;
    }
    struct complex128 psi = system->psi[index];
    double density = complex_abs_squared(psi);
    if (query->sum == WAVE_SUM_POSITION) {
        wave_tally_density(&system->grid, false, index, density, tally);
        tally_add(tally, WAVE_POTENTIAL, density * system->potential[index]);
        tally_add(tally, WAVE_SQUARE, density * density);
    } else if (query->sum == WAVE_SUM_WEIGHTED) {
        tally_add(tally, WAVE_TOTAL, density * query->weight[index]);
    } else {
        int64_t j[3];
        unravel(system->grid.points, index, j);
        double lever = grid_coordinate(&system->grid, query->axis, query->axis == 0 ? j[0] : j[1]);
        tally_add(tally, WAVE_TOTAL, lever * complex_multiply(complex_conjugate(psi), system->work[index]).re);
    }
}

enum wave_field { WAVE_DENSITY, WAVE_MOMENTUM_DENSITY, WAVE_PHASE, WAVE_WAVEFUNCTION, WAVE_FIELDS };

/* Stored from the most negative wavenumber up, and scaled so that its integral over k is the norm. */
POINTWISE double wave_momentum_density(const struct wave_system *system, int64_t j[3])
{
    const struct grid *grid = &system->grid;
    double scale = 1;
    for (int axis = 0; axis < 3; axis++) {
        j[axis] = (j[axis] + (grid->points[axis] + 1) / 2) % grid->points[axis];
        scale *= axis < grid->dimensions ? grid->spacing[axis] * grid->spacing[axis] / (2 * M_PI) : 1;
    }
    return scale * complex_abs_squared(system->work[ravel(grid->points, j)]);
}

/* Fills in one point of a thinned snapshot. The momentum density needs the transform in `work`. */
POINTWISE void wave_picture_at(const struct wave_system *system, enum wave_field field, int64_t stride, int64_t index,
                               double *picture)
{
    int64_t j[3];
    grid_unravel_thinned(&system->grid, stride, index, j);
    struct complex128 psi = system->psi[ravel(system->grid.points, j)];
    if (field == WAVE_DENSITY)
        picture[index] = complex_abs_squared(psi);
    else if (field == WAVE_MOMENTUM_DENSITY)
        picture[index] = wave_momentum_density(system, j);
    else if (field == WAVE_PHASE)
        picture[index] = atan2(psi.im, psi.re);
    else
        ((struct complex128 *)picture)[index] = psi;
}
