/* Cell lists, which find an atom's neighbours in a time that does not depend on how many atoms there are.
 *
 * A frame is divided into cells at least a cutoff thick, or into one where its periodic cell is thinner than that.
 * Cells are folded onto a smaller table of buckets, so that empty space costs nothing. An atom that only shares a
 * bucket with a near cell fails the test of distance. */
#pragma once

#include "formats/position.h"
#include "sim/pointwise.h"

struct cell_axis {
    double period[3]; /* from an atom to its image, or 0 */
    double across[3]; /* across · position − start counts cells */
    double start;
    double reach; /* the cutoff, in cells */
    int32_t cells, buckets;
    bool is_periodic;
};

struct frame_cells {
    struct cell_axis axes[3];
    int32_t first_bucket;
};

/* Some whole frames on a device. Their atoms are numbered from 0, frame after frame. */
struct cell_lists {
    const struct frame_cells *frames;
    const int32_t *frame_of;          /* [atom] */
    const struct position *positions; /* [atom], moved into the periodic cell */
    const int32_t *bucket_starts;     /* into `members`, with one more for the end */
    const int32_t *members;           /* the atoms, sorted by bucket */
};

POINTWISE double cells_along(const struct cell_axis *axis, const struct position *position)
{
    const double *at = position->at;
    return axis->across[0] * at[0] + axis->across[1] * at[1] + axis->across[2] * at[2] - axis->start;
}

/* The nearest cell that there is. */
POINTWISE int32_t cell_at(const struct cell_axis *axis, double along)
{
    return (int32_t)fmin(fmax(along, 0.0), axis->cells - 1.0);
}

/* The block of cells, images included, that an atom's cutoff reaches into. */
struct search {
    int32_t atom;
    int32_t low[3], span[3];
};

POINTWISE struct search search_around(const struct cell_lists *lists, int32_t atom)
{
    struct search search = {atom};
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const struct cell_axis *axis = &lists->frames[lists->frame_of[atom]].axes[i];
        double along = cells_along(axis, &lists->positions[atom]);
        double low = along - axis->reach;
        double high = along + axis->reach;
        search.low[i] = axis->is_periodic ? (int32_t)floor(low) : cell_at(axis, low);
        search.span[i] = (axis->is_periodic ? (int32_t)floor(high) : cell_at(axis, high)) - search.low[i] + 1;
    }
    return search;
}

POINTWISE int32_t search_visits(const struct search *search)
{
    return search->span[0] * search->span[1] * search->span[2];
}

/* One of those cells. */
struct visit {
    double offset[3];   /* added to a member's position, it gives the vector from the atom */
    int32_t first, end; /* of the members */
    int32_t itself;     /* the atom, or −1 in an image, where it is its own neighbour */
};

POINTWISE struct visit search_visit(const struct cell_lists *lists, const struct search *search, int32_t index)
{
    const struct frame_cells *frame = &lists->frames[lists->frame_of[search->atom]];
    const double *centre = lists->positions[search->atom].at;
    struct visit visit = {{-centre[0], -centre[1], -centre[2]}, 0, 0, search->atom};
    int32_t bucket = 0;
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const struct cell_axis *axis = &frame->axes[i];
        if (axis->cells == 1 && !axis->is_periodic)
            continue;
        int32_t cell = search->low[i] + index % search->span[i];
        int32_t image = cell < 0 ? (cell + 1) / axis->cells - 1 : cell / axis->cells;
        index /= search->span[i];
        bucket = bucket * axis->buckets + (cell - image * axis->cells) % axis->buckets;
        for (int j = 0; j < 3; j++)
            visit.offset[j] += image * axis->period[j];
        visit.itself = image == 0 ? visit.itself : -1;
    }
    visit.first = lists->bucket_starts[frame->first_bucket + bucket];
    visit.end = lists->bucket_starts[frame->first_bucket + bucket + 1];
    return visit;
}

/* Whether a member of the visited cell is a neighbour, and the vector to it. */
POINTWISE bool visit_finds(const struct cell_lists *lists, const struct visit *visit, int32_t member, double cutoff,
                           double apart[3])
{
    for (int i = 0; i < 3; i++)
        apart[i] = lists->positions[member].at[i] + visit->offset[i];
    return member != visit->itself && apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2] < cutoff * cutoff;
}
