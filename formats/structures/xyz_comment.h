/* The comment line of an XYZ frame. In extended XYZ it holds KEY=VALUE pairs, which give the cell and the columns. */
#pragma once

#include "formats/structures/rows.h"

#define XYZ_NAME_THE_COLUMNS \
    "Remove a column, or name them all in the comment line, as in Properties=species:S:1:id:R:1:pos:R:3."

struct xyz_columns {
    struct atom_table table;
    int label, occupancy;
    int force;                      /* its x, if the reading asks for it */
    bool labels_are_types;          /* a number in that column is a LAMMPS type, and no atomic number */
    bool labels_are_atomic_numbers; /* for certain */
};

/* Those of plain XYZ. */
struct xyz_columns xyz_plain_columns(void);

/* For the line last read. */
bool xyz_read_comment(struct reading *reading, const char *comment, struct frame *frame, struct xyz_columns *columns);
