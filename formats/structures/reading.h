/* What the readers of structure files have in common. A new format is one such struct, and a row in read.c. */
#pragma once

#include "formats/lines.h"
#include "formats/structures/structure.h"

#include <inttypes.h>

#define BOHR 0.529177210903 /* Å */

struct length_units {
    double positions, cell; /* in Å, or 0 until a frame has said */
};

struct reading {
    struct lines lines;     /* at first `rest` is all the text, unpacked and decoded, for the reader to cut up */
    struct builder builder; /* with no frame at first */
    struct type_names elements;
    struct energy_names energy_names;
    struct arena *scratch; /* released after the reading */
    struct error *error;
    struct remark *remarks;    /* see remarks.h */
    struct length_units units; /* see ipi.h */
};

struct structure_format {
    const char *name;
    /* Given all the text, it looks no further than it must. It says yes to a broken file too, for a better message. */
    bool (*recognise)(const char *text);
    bool (*read)(struct reading *reading);
    bool takes_elements; /* if not, a job that gives them is refused */
    bool has_energies;
};

extern const struct structure_format cif_format, lammps_data_format, lammps_dump_format, pdb_format, poscar_format,
    xyz_format;

static inline bool reading_wants_energies(const struct reading *reading)
{
    return reading->energy_names.energy || reading->energy_names.forces;
}

/* For `return fail_line(reading, "the cause.")`, which blames the line last read. */
#define fail_line(reading, ...) fail_on_line(reading, (reading)->lines.number, __VA_ARGS__)
#define fail_on_line(reading, line, ...) (reading_blame(reading, line, __VA_ARGS__), false)
void reading_blame(struct reading *reading, int64_t line, const char *format, ...) PRINTF_LIKE(3);
