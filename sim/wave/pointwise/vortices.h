/* Finding the vortices of a 2D state.
 *
 * The phase winds around the cell that holds a vortex. But it also does at random where there is next to no density,
 * and along a line of nodes, where it jumps by π. And a vortex of higher charge shows as several neighbouring cells.
 * So a cell counts only if the density rises around it. A frame is then grown until the phase is smooth along it. If
 * the cells in it mostly wind one way they are one vortex, and the emptiest speaks for all. Otherwise this is a tangle,
 * in which each cell speaks for itself, or a line of nodes. */
#pragma once

#include "sim/wave/pointwise/observables.h"
#include "sim/wave/pointwise/start.h"

#define WAVE_VORTEX_DENSITY 1e-3 /* of the peak */
enum { WAVE_WIDEST_CORE = 16 };  /* cells */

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

/* Around the cell whose first corner is (i, j). */
POINTWISE int wave_winding(const struct wave_plane *plane, int64_t i, int64_t j)
{
    struct complex128 a = wave_plane_at(plane, i, j);
    struct complex128 b = wave_plane_at(plane, i + 1, j);
    struct complex128 c = wave_plane_at(plane, i + 1, j + 1);
    struct complex128 d = wave_plane_at(plane, i, j + 1);
    return wave_crossing(a, b) + wave_crossing(b, c) + wave_crossing(c, d) + wave_crossing(d, a);
}

/* Whether the phase turns by more than the angle with this cosine, or one end is all but on a node. */
POINTWISE bool wave_turns_beyond(struct complex128 a, struct complex128 b, double cosine)
{
    double first = complex_abs_squared(a);
    double second = complex_abs_squared(b);
    return complex_multiply(complex_conjugate(a), b).re < cosine * sqrt(first * second) ||
           fmin(first, second) < 1e-3 * fmax(first, second);
}

/* Beyond 120° it is not sure which way the phase went. */
POINTWISE bool wave_jumps(struct complex128 a, struct complex128 b)
{
    return wave_turns_beyond(a, b, -0.5);
}

/* A line of nodes crosses two edges of a cell, and on both the phase turns by nearly π. */
POINTWISE bool wave_is_on_nodes(const struct wave_plane *plane, int64_t i, int64_t j)
{
    int crossed = 0;
    for (int k = 0; k < 2; k++)
        crossed += wave_turns_beyond(wave_plane_at(plane, i, j + k), wave_plane_at(plane, i + 1, j + k), -0.95) +
                   wave_turns_beyond(wave_plane_at(plane, i + k, j), wave_plane_at(plane, i + k, j + 1), -0.95);
    return crossed >= 2;
}

/* The cells from `low` up to `high`, which is left out. */
struct wave_frame {
    int64_t low[2], high[2];
};

POINTWISE struct complex128 wave_plane_across(const struct wave_plane *plane, int axis, int64_t line, int64_t along)
{
    return wave_plane_at(plane, axis ? along : line, axis ? line : along);
}

/* Whether the phase jumps on or just off the side that faces up or down an axis, or winds in a cell that touches it. */
POINTWISE bool wave_side_is_rough(const struct wave_plane *plane, struct wave_frame frame, int axis, bool faces_up)
{
    int64_t line = faces_up ? frame.high[axis] : frame.low[axis];
    int64_t cell = line - !faces_up;
    for (int64_t k = frame.low[!axis] - 1; k <= frame.high[!axis]; k++)
        if (wave_winding(plane, axis ? k : cell, axis ? cell : k) != 0)
            return true;
    for (int64_t k = frame.low[!axis]; k <= frame.high[!axis]; k++) {
        struct complex128 here = wave_plane_across(plane, axis, line, k);
        if (wave_jumps(here, wave_plane_across(plane, axis, line + (faces_up ? 1 : -1), k)) ||
            (k < frame.high[!axis] && wave_jumps(here, wave_plane_across(plane, axis, line, k + 1))))
            return true;
    }
    return false;
}

/* Pushes each side out until it is smooth. False if that does not end, as on a line of nodes. */
POINTWISE bool wave_widen_frame(const struct wave_plane *plane, struct wave_frame *frame)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int axis = 0; axis < 2; axis++) {
            bool down = wave_side_is_rough(plane, *frame, axis, false);
            bool up = wave_side_is_rough(plane, *frame, axis, true);
            frame->low[axis] -= down;
            frame->high[axis] += up;
            has_grown |= down || up;
            if (frame->high[axis] - frame->low[axis] > LESSER(WAVE_WIDEST_CORE, plane->system->grid.points[axis]))
                return false;
        }
    }
    return true;
}

/* Whether the frame that grows from the cell (x, y) takes in the cell (i, j). */
POINTWISE bool wave_frame_reaches(const struct wave_plane *plane, int64_t x, int64_t y, int64_t i, int64_t j)
{
    struct wave_frame frame = {{x, y}, {x + 1, y + 1}};
    wave_widen_frame(plane, &frame);
    return i >= frame.low[0] && i < frame.high[0] && j >= frame.low[1] && j < frame.high[1];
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

/* The winding cells that share a frame with one of them. */
struct wave_core {
    int charge, cells;
    bool has_emptier_cell;
    double moment[2]; /* of the charge, about that cell */
};

POINTWISE struct wave_core wave_core_in(const struct wave_plane *plane, struct wave_frame frame, int64_t i, int64_t j)
{
    struct wave_core core = {0, 0, false, {0, 0}};
    double own = wave_cell_density(plane, i, j);
    for (int64_t x = frame.low[0]; x < frame.high[0]; x++) {
        for (int64_t y = frame.low[1]; y < frame.high[1]; y++) {
            int winding = wave_winding(plane, x, y);
            if (winding == 0 || !wave_frame_reaches(plane, x, y, i, j))
                continue;
            double density = wave_cell_density(plane, x, y);
            core.has_emptier_cell |= density < own || (density == own && (x < i || (x == i && y < j)));
            core.charge += winding;
            core.cells++;
            core.moment[0] += (double)(winding * (x - i));
            core.moment[1] += (double)(winding * (y - j));
        }
    }
    return core;
}

/* The charge of the vortex that this cell speaks for, or 0. `middle` is the mean place of its cells, from this one. */
POINTWISE int wave_vortex_charge(const struct wave_plane *plane, int64_t i, int64_t j, double middle[2])
{
    int winding = wave_winding(plane, i, j);
    if (winding == 0 || !wave_density_rises(plane, i, j))
        return 0;
    middle[0] = middle[1] = 0;
    struct wave_frame frame = {{i, j}, {i + 1, j + 1}};
    if (wave_widen_frame(plane, &frame)) {
        struct wave_core core = wave_core_in(plane, frame, i, j);
        /* The cells of a charge of 4 or more can wind either way. */
        int size = GREATER(core.charge, -core.charge);
        if (2 * size > core.cells || size >= 4) {
            middle[0] = core.moment[0] / core.charge;
            middle[1] = core.moment[1] / core.charge;
            return core.has_emptier_cell ? 0 : core.charge;
        }
    }
    return wave_is_on_nodes(plane, i, j) ? 0 : winding;
}

/* Given the sums over position. */
WAVE_SUM(wave_sum_vortices)
{
    struct wave_plane plane = {system, task->from, place->member * system->grid.size,
                               WAVE_VORTEX_DENSITY * wave_given(task, place, WAVE_PEAK)};
    double middle[2];
    tally_add(tally, WAVE_TOTAL, wave_vortex_charge(&plane, place->j[0], place->j[1], middle) != 0);
}
