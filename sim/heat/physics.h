/* ρc ∂T/∂t = k ∇²T + Q in one cell, by finite volumes and forward Euler, for both devices.
 *
 * A cell gains heat in proportion to how much warmer each of its six neighbours is. Beyond a face of the body there is
 * a ghost cell, whose temperature makes the face's condition hold. */
#pragma once

#include "sim/grid/geometry.h"

/* The ghost is warmer than the cell inside by push − pull·T. An insulated face has neither. */
struct heat_face {
    double push, pull;
    int64_t first_account, accounts; /* only a face with a pull has accounts, one for each cell */
};

/* All that has come in and gone out through one cell's face, in kelvin of that cell. It is booked step by step, so
 * that the energy balance checks the scheme and does not just restate it. */
struct heat_account {
    double in, out;
};

/* The stencil is always 3D. A grid's last axis is its axis 2, which is contiguous in memory; an axis that the grid
 * lacks has one cell and insulated faces. The arrays are on the device. */
struct heat_stencil {
    int64_t cells[3];
    double rate[3]; /* α dt / dx² */
    struct heat_face faces[3][2];
    double heating; /* dt / ρc */
    double uniform_source;
    const double *source; /* NULL if it is uniform */
    struct heat_account *accounts;
    int64_t account_count;
};

POINTWISE int64_t heat_stride(const struct heat_stencil *stencil, int axis)
{
    return (axis < 1 ? stencil->cells[1] : 1) * (axis < 2 ? stencil->cells[2] : 1);
}

/* Counts the cells of a face that is across `axis`. */
POINTWISE int64_t heat_place_on_face(const struct heat_stencil *stencil, int axis, const int64_t j[3])
{
    return axis == 2 ? j[0] * stencil->cells[1] + j[1] : j[1 - axis] * stencil->cells[2] + j[2];
}

POINTWISE double heat_ghost_excess(const struct heat_face *face, double T)
{
    return face->push - face->pull * T;
}

/* The same during a step, which also books the heat. */
POINTWISE double heat_through_face(const struct heat_stencil *stencil, int axis, int side, const int64_t j[3], double T)
{
    const struct heat_face *face = &stencil->faces[axis][side];
    double excess = heat_ghost_excess(face, T);
    if (face->accounts > 0) {
        struct heat_account *account = &stencil->accounts[face->first_account + heat_place_on_face(stencil, axis, j)];
        double *column = excess > 0 ? &account->in : &account->out;
#ifdef __CUDA_ARCH__
        /* No other thread books here. An atomic is used because the thread need not wait for it. */
        atomicAdd(column, stencil->rate[axis] * fabs(excess));
#else
        *column += stencil->rate[axis] * fabs(excess);
#endif
    }
    return excess;
}

/* `excess` is how much warmer the two neighbours along each axis are, added up. */
POINTWISE double heat_next(const struct heat_stencil *stencil, double T, const double excess[3], double source)
{
    return T + (stencil->rate[0] * excess[0] + stencil->rate[1] * excess[1] + stencil->rate[2] * excess[2] +
                stencil->heating * source);
}

POINTWISE double heat_source(const struct heat_stencil *stencil, int64_t index)
{
    return stencil->source ? stencil->source[index] : stencil->uniform_source;
}

/* One step of any cell, written plainly. The back ends do the same faster. */
POINTWISE double heat_step_cell(const struct heat_stencil *stencil, const double *temperature, const int64_t j[3])
{
    int64_t index = ravel(stencil->cells, j);
    double T = temperature[index];
    double excess[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t stride = heat_stride(stencil, axis);
        bool first = j[axis] == 0;
        bool last = j[axis] == stencil->cells[axis] - 1;
        excess[axis] = (first ? heat_through_face(stencil, axis, 0, j, T) : temperature[index - stride] - T) +
                       (last ? heat_through_face(stencil, axis, 1, j, T) : temperature[index + stride] - T);
    }
    return heat_next(stencil, T, excess, heat_source(stencil, index));
}

/* The entries of a tally over all cells of a field. */
enum { HEAT_POSITIVE_SUM, HEAT_NEGATIVE_SUM, HEAT_HIGHEST = TALLY_SUMS, HEAT_MINUS_LOWEST };

POINTWISE void heat_tally_cell(double value, struct tally *tally)
{
    tally_add(tally, HEAT_POSITIVE_SUM, value < 0 ? 0 : value);
    tally_add(tally, HEAT_NEGATIVE_SUM, value < 0 ? value : 0);
    tally_add(tally, HEAT_HIGHEST, value);
    tally_add(tally, HEAT_MINUS_LOWEST, -value);
}

/* The entries of a tally over the accounts. The ghosts' excess is summed for each face, at 2·axis + side. */
enum { HEAT_BOOKED_IN, HEAT_BOOKED_OUT, HEAT_FACE_EXCESS };

POINTWISE void heat_tally_account(const struct heat_stencil *stencil, const double *temperature, int64_t account,
                                  struct tally *tally)
{
    tally_add(tally, HEAT_BOOKED_IN, stencil->accounts[account].in);
    tally_add(tally, HEAT_BOOKED_OUT, stencil->accounts[account].out);
    for (int number = 0; number < 6; number++) {
        int axis = number / 2;
        const struct heat_face *face = &stencil->faces[axis][number % 2];
        int64_t place = account - face->first_account;
        if (place < 0 || place >= face->accounts)
            continue;
        int64_t stride = heat_stride(stencil, axis);
        int64_t along = number % 2 ? stencil->cells[axis] - 1 : 0;
        int64_t index = (place / stride * stencil->cells[axis] + along) * stride + place % stride;
        tally_add(tally, HEAT_FACE_EXCESS + number, heat_ghost_excess(face, temperature[index]));
    }
}
