/* From a file to its reader. */
#include "formats/structures/foreign.h"
#include "formats/structures/ipi.h"
#include "formats/structures/unpack.h"

#include <stdio.h>
#include <string.h>

#define FORMATS \
    "The formats are XYZ, extended XYZ, PDB, mmCIF, CIF, POSCAR, and LAMMPS dump and data, plain or gzipped."

/* The first to recognise a file reads it, so those with the surest marks come first. */
static const struct structure_format *const formats[] = {
    &lammps_dump_format, &lammps_data_format, &cif_format, &pdb_format, &poscar_format, &xyz_format,
};

static bool read_as(const struct structure_format *format, struct reading *reading)
{
    struct structure *structure = reading->builder.structure;
    snprintf(structure->format, sizeof structure->format, "%s", format->name);
    if (reading->elements.count > 0 && !format->takes_elements)
        return fail(reading->error, ERROR_INVALID, "It names its own elements. Remove \"elements\" from the job.");
    if (reading_wants_energies(reading) && !format->has_energies)
        return fail(reading->error, ERROR_INVALID, "Energies and forces are read only from extended XYZ. Convert it.");
    if (!format->read(reading) || !ipi_convert(reading))
        return false;
    for (int64_t frame = 0; frame < structure->frame_count && structure->count > 0; frame++)
        if (structure->frames[frame].count == 0)
            return fail(reading->error, ERROR_INVALID, "Frame %" PRId64 " holds no atoms.", frame + 1);
    return structure->count > 0 || fail(reading->error, ERROR_INVALID, "It holds no atoms.");
}

static bool fail_unknown(struct reading *reading)
{
    const char *line = lines_next(&reading->lines);
    while (line && (line_count_words(line) == 0 || (*line == '#' && *reading->lines.rest)))
        line = lines_next(&reading->lines);
    if (!line)
        return fail(reading->error, ERROR_INVALID, "It is empty, and so holds no atoms.");
    return fail_line(reading,
                     "\"%.40s\" is not the start of a known format. " FORMATS
                     " An XYZ file starts with the number of atoms, or with an atom.",
                     line);
}

/* A file of another format may start like one of ours. */
static bool fail_with_hint(struct error *error, const char *foreign_name)
{
    return foreign_name && error->kind == ERROR_INVALID &&
           fail(error, ERROR_INVALID, "%s It looks like %s, which is not read.", error->detail, foreign_name);
}

static bool read_file(struct reading *reading, const char *path)
{
    struct buffer *text = unpack_file(reading->scratch, path, reading->error);
    if (!text)
        return false;
    const char *name = foreign_binary_name(text);
    if (name)
        return fail(reading->error, ERROR_INVALID, "It is %s. " FORMATS, name);
    if (!lines_start(&reading->lines, text, reading->error))
        return fail(reading->error, ERROR_INVALID, "%s " FORMATS, reading->error->detail);
    lines_mend_spaces(&reading->lines);
    name = foreign_text_name(reading->lines.rest);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->recognise(reading->lines.rest))
            return read_as(formats[i], reading) || fail_with_hint(reading->error, name);
    return name ? fail(reading->error, ERROR_INVALID, "It is %s. " FORMATS, name) : fail_unknown(reading);
}

bool structure_read(struct structure *structure, struct arena *arena, const char *path, struct type_names elements,
                    struct energy_names energy_names, struct error *error)
{
    struct arena scratch = {0};
    struct reading reading = {
        .builder = builder_start(structure, arena, error),
        .elements = elements,
        .energy_names = energy_names,
        .scratch = &scratch,
        .error = error,
    };
    bool ok = read_file(&reading, path);
    arena_release(&scratch);
    return ok;
}
