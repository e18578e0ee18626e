#include "formats/structures/ipi.h"

#include "formats/structures/crystal/unit_cell.h"
#include "formats/structures/rows.h"

#include <string.h>

/* Leaves `length` as it is if the line lacks the tag. */
static bool read_unit(struct reading *reading, const char *line, const char *tag, double *length)
{
    static const struct {
        const char *name;
        double length;
    } units[] = {{"angstrom}", 1}, {"ase}", 1}, {"atomic_unit}", BOHR}, {"bohr}", BOHR}, {"nanometer}", 10}};
    const char *name = strstr(line, tag);
    if (!name)
        return true;
    name += strlen(tag);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strncasecmp(name, units[i].name, strlen(units[i].name)) == 0) {
            *length = units[i].length;
            return true;
        }
    }
    return fail_line(reading, "the unit in %s%.*s} must be angstrom, atomic_unit or nanometer.", tag,
                     (int)LESSER(strcspn(name, "} "), 20), name);
}

static bool read_tags(struct reading *reading, const char *line, struct length_units *units)
{
    static const char *const others[] = {"velocities{", "momenta{",    "forces{",
                                         "v_centroid{", "p_centroid{", "f_centroid{"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strstr(line, others[i]))
            return fail_line(reading, "this frame holds i-PI's %.*s. Send the file with the positions.",
                             (int)strlen(others[i]) - 1, others[i]);
    return read_unit(reading, line, "positions{", &units->positions) &&
           read_unit(reading, line, "x_centroid{", &units->positions) &&
           read_unit(reading, line, "cell{", &units->cell);
}

bool ipi_read_units(struct reading *reading, const char *line)
{
    struct length_units units = {1, 1};
    if (strchr(line, '{') && !read_tags(reading, line, &units))
        return false;
    struct length_units before = reading->units;
    reading->units = units;
    return before.positions == 0 || (before.positions == units.positions && before.cell == units.cell) ||
           fail_line(reading, "this frame's units are not those of the frame before. Give each a file of its own.");
}

void ipi_read_cell(const char *comment, struct frame *frame)
{
    static const char mark[] = "CELL(abcABC):";
    const char *numbers = strstr(comment, mark);
    if (!numbers || !strstr(comment, "cell{"))
        return;
    struct peek peek;
    struct unit_cell cell;
    peek_line(&peek, numbers + strlen(mark));
    if (row_numbers_from(&peek.row, 0) >= 6 && unit_cell_from(peek.row.numbers, &cell))
        unit_cell_give(&cell, frame);
}

static bool scale(double vector[3], double unit)
{
    bool is_within_reach = true;
    for (int axis = 0; axis < 3; axis++) {
        vector[axis] *= unit;
        is_within_reach &= vector[axis] >= -STRUCTURE_FARTHEST && vector[axis] <= STRUCTURE_FARTHEST;
    }
    return is_within_reach;
}

bool ipi_convert(struct reading *reading)
{
    struct structure *structure = reading->builder.structure;
    struct length_units units = reading->units;
    if (units.positions == 0)
        return true;
    bool ok = true;
    for (int64_t frame = 0; frame < structure->frame_count && units.cell != 1; frame++)
        for (int vector = 0; vector < 3; vector++)
            ok &= scale(structure->frames[frame].cell[vector], units.cell);
    for (int64_t site = 0; site < structure->count && units.positions != 1; site++)
        ok &= scale(structure->positions[site].at, units.positions);
    if (units.positions != 1)
        builder_warn(&reading->builder, "The file names i-PI's units, so its positions are multiplied by %g to give Å.",
                     units.positions);
    return ok ||
           fail(reading->error, ERROR_INVALID, "In Å, its lengths are beyond the limit of %g.", STRUCTURE_FARTHEST);
}
