/* The energies and forces in extended XYZ, for a reading that names them. */
#pragma once

#include "formats/structures/xyz_comment.h"

struct xyz_energies {
    struct reading *reading;
    struct buffer *energies, *forces;
};

struct xyz_energies xyz_energies_start(struct reading *reading);

/* For the comment line last read, once its columns are known. */
bool xyz_energies_add_frame(struct xyz_energies *found, const char *comment, const struct xyz_columns *columns);

/* For an atom's row, which is whole. */
bool xyz_energies_add_atom(struct xyz_energies *found, const struct row *row, const struct xyz_columns *columns);

/* Gives them to the structure. */
bool xyz_energies_finish(struct xyz_energies *found);
