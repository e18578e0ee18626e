/* Finding the vortices of a 2D state.
 *
 * The phase winds around the cell that holds a vortex. But it also does at random where there is next to no density,
 * and along a line of nodes, where it jumps by π. And a vortex of higher charge shows as several neighbouring cells.
 * So a cell counts only if the density rises around it, and if a square around it is free of jumps. The charge is the
 * winding around that square, and of the winding cells inside it the emptiest speaks for all. */
#pragma once

#include "sim/wave/pointwise/observables.h"
#include "sim/wave/pointwise/start.h"

#define WAVE_VORTEX_DENSITY 1e-3 /* of the peak */
enum { WAVE_WIDEST_CORE = 8 };   /* cells from its middle */

struct wave_plane {
    const struct wave_system *system;
    const void *psi;
    int64_t first; /* the member's place in psi */
    double least_density;
};

/* Beyond a wall the last value goes on, so that nothing winds there. */
POINTWISE int64_t wave_wrapped(const struct wave_system *system, int axis, int64_t j)
{
    int64_t n = system->grid.points[axis];
    if (j >= 0 && j < n)
        return j;
    if (system->has_walls)
        return j < 0 ? 0 : n - 1;
    return (j % n + n) % n;
}

POINTWISE struct complex128 wave_plane_at(const struct wave_plane *plane, int64_t i, int64_t j)
{
    const struct wave_system *system = plane->system;
    int64_t index = wave_wrapped(system, 0, i) * system->grid.points[1] + wave_wrapped(system, 1, j);
    struct complex128 value = wave_load(system, plane->psi, plane->first + index);
    /* A core exactly on a point goes to one of the cells beside it. */
    return value.re == 0 && value.im == 0 ? complex_of(1e-100, 0) : value;
}

/* 1 if the line from a to b crosses the negative real axis anticlockwise, and −1 if clockwise. */
POINTWISE int wave_crossing(struct complex128 a, struct complex128 b)
{
    if ((a.im < 0) == (b.im < 0))
        return 0;
    double cross = rounded_product(a.re, b.im) - rounded_product(a.im, b.re);
    return a.im < 0 ? -(cross < 0) : cross > 0;
}

/* Around the square `reach` cells outside the cell whose first corner is (i, j). */
POINTWISE int wave_winding(const struct wave_plane *plane, int64_t i, int64_t j, int reach, bool *jumps)
{
    int64_t x = i - reach;
    int64_t y = j - reach;
    int winding = 0;
    struct complex128 a = wave_plane_at(plane, x, y);
    for (int side = 0; side < 4; side++) {
        for (int edge = 0; edge <= 2 * reach; edge++) {
            x += (side == 0) - (side == 2);
            y += (side == 1) - (side == 3);
            struct complex128 b = wave_plane_at(plane, x, y);
            struct complex128 turn = complex_multiply(complex_conjugate(a), b);
            *jumps |= -turn.re > 2 * fabs(turn.im); /* by over 153° */
            winding += wave_crossing(a, b);
            a = b;
        }
    }
    return winding;
}

/* On three sides at least: the fourth may face another core. Outside a cloud it rises on two at most. */
POINTWISE bool wave_density_rises(const struct wave_plane *plane, int64_t i, int64_t j)
{
    int low_sides = 0;
    for (int side = 0; side < 4 && low_sides < 2; side++) {
        int dx = (side == 0) - (side == 2);
        int dy = (side == 1) - (side == 3);
        double before = -1;
        double density = 0;
        for (int64_t x = i + (dx > 0), y = j + (dy > 0); density > before && density <= plane->least_density;
             x += dx, y += dy) {
            before = density;
            density = complex_abs_squared(wave_plane_at(plane, x, y));
        }
        low_sides += !(density > plane->least_density);
    }
    return low_sides < 2;
}

POINTWISE double wave_cell_density(const struct wave_plane *plane, int64_t i, int64_t j)
{
    double sum = 0;
    for (int corner = 0; corner < 4; corner++)
        sum += complex_abs_squared(wave_plane_at(plane, i + corner / 2, j + corner % 2));
    return sum;
}

/* The charge of the vortex that this cell speaks for, or 0. `middle` is the mean place of its cells, from this one. */
POINTWISE int wave_vortex_charge(const struct wave_plane *plane, int64_t i, int64_t j, double middle[2])
{
    bool jumps = false;
    if (wave_winding(plane, i, j, 0, &jumps) == 0 || !wave_density_rises(plane, i, j))
        return 0;
    int reach = 0;
    int charge = 0;
    do {
        jumps = false;
        charge = wave_winding(plane, i, j, ++reach, &jumps);
    } while (jumps && reach < WAVE_WIDEST_CORE);
    if (jumps || charge == 0)
        return 0;

    double own = wave_cell_density(plane, i, j);
    middle[0] = middle[1] = 0;
    for (int dx = -reach; dx <= reach; dx++) {
        for (int dy = -reach; dy <= reach; dy++) {
            int winding = wave_winding(plane, i + dx, j + dy, 0, &jumps);
            double density = winding != 0 ? wave_cell_density(plane, i + dx, j + dy) : HUGE_VAL;
            if (density < own || (density == own && (dx < 0 || (dx == 0 && dy < 0))))
                return 0;
            middle[0] += (double)(winding * dx) / charge;
            middle[1] += (double)(winding * dy) / charge;
        }
    }
    return charge;
}

/* Given the sums over position. */
WAVE_SUM(wave_sum_vortices)
{
    struct wave_plane plane = {system, task->from, place->member * system->grid.size,
                               WAVE_VORTEX_DENSITY * wave_given(task, place, WAVE_PEAK)};
    double middle[2];
    tally_add(tally, WAVE_TOTAL, wave_vortex_charge(&plane, place->j[0], place->j[1], middle) != 0);
}
