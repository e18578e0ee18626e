/* Cell lists, which find an atom's neighbours in a time that does not depend on how many atoms there are.
 *
 * A frame is divided into cells at least a cutoff thick, or into one where its periodic cell is thinner than that.
 * Cells are folded onto a smaller table of buckets, so that empty space costs nothing. An atom that only shares a
 * bucket with a near cell fails the test of distance. */
#pragma once

#include "formats/position.h"
#include "sim/pointwise.h"

struct frame_cells {
    double vectors[3][3]; /* from an atom to its image, along each periodic axis */
    double origin[3];
    double across[3][3]; /* across[axis] · (position − origin) counts cells */
    double reach[3];     /* the cutoff, in cells */
    int32_t cells[3], buckets[3];
    int32_t first_bucket;
    bool periodic[3];
};

/* Some whole frames on a device. Their atoms are numbered from 0, frame after frame. */
struct cell_lists {
    const struct frame_cells *frames;
    const int32_t *frame_of;          /* [atom] */
    const struct position *positions; /* [atom], moved into the periodic cell */
    const int32_t *bucket_starts;     /* into `members`, with one more for the end */
    const int32_t *members;           /* the atoms, sorted by bucket */
};
