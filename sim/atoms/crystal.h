/* Crystals: the lattices that have a name, and any frame with a cell, turned into the axes that shapes go by. */
#pragma once

#include "formats/structures/structure.h"

enum lattice { LATTICE_SC, LATTICE_BCC, LATTICE_FCC, LATTICE_DIAMOND, LATTICE_HCP };

/* One conventional cell. Of two elements, the second fills the latter half of its sites, which makes caesium chloride
 * of bcc and zinc blende of diamond. */
bool lattice_build(struct builder *builder, enum lattice lattice, double a, double c, struct type_names elements);

/* A frame's cell with a along x, b in the xy plane and its origin at 0. It is turned and never mirrored, so the c of a
 * left-handed cell points down. */
struct crystal {
    double cell[3][3];
    double reciprocal[3][3]; /* position · reciprocal[n] is in fractions of cell[n] */
    bool periodic[3];
    struct position axes[3], origin; /* in the frame's own coordinates */
};

/* The error is a phrase about the frame, such as "has no cell". */
bool crystal_of_frame(struct crystal *crystal, const struct frame *frame, struct error *error);

/* Gives the lattice of 0 to 3 independent vectors by short ones. A sheared cell is thin, and so has near neighbours
 * many cells away. */
void lattice_reduce(double vectors[3][3], int count);

/* The frame's periodic vectors alone, reduced, as a crystal. False if they have no length, area or volume. */
bool crystal_of_periods(struct crystal *crystal, const struct frame *frame);

/* One of the frame's positions, in the crystal's axes. */
struct position crystal_turn(const struct crystal *crystal, struct position position);

/* Moves such a position into the cell, along the vectors that repeat. */
struct position crystal_wrap(const struct crystal *crystal, struct position position);
