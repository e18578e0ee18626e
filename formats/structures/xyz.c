/* A frame is a count, a comment, and a line for each atom. Real files may lack the first two, start with # lines, or
 * have prose after a frame. Whatever could be an atom is either read or refused, and never skipped. */
#include "formats/structures/kind_cache.h"
#include "formats/structures/look_ahead.h"
#include "formats/structures/partial_atoms.h"
#include "formats/structures/xyz_doubts.h"
#include "formats/structures/xyz_energies.h"
#include "formats/structures/xyz_labels.h"

#include "base/text.h"

#include <string.h>

struct xyz {
    struct reading *reading;
    struct xyz_columns columns;
    struct row row;
    struct kind_cache kinds;
    struct look_ahead *ahead; /* or NULL */
    struct buffer *partial_atoms;
    struct xyz_doubts doubts;
    struct xyz_energies energies;
    int64_t count; /* that the latest frame promised */
};

/* A whole number, perhaps with a remark after it. Files that were joined may each have kept a byte-order mark. */
static bool is_count(const struct row *row, int64_t *count)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (row->count == 0 || row_numbers_from(row, 1) > 0)
        return false;
    return text_to_integer(row->words[0] + (strncmp(row->words[0], mark, strlen(mark)) ? 0 : strlen(mark)), count);
}

static bool has_coordinates(const struct xyz_columns *columns, const struct row *row)
{
    return row->count > columns->label && row_numbers_from(row, columns->table.position[0]) >= 3;
}

static bool add_whole_atom(struct xyz *xyz, const char *label, struct position position)
{
    struct cached_kind *slot = kind_cache_slot(&xyz->kinds, label, 0);
    struct species species;
    if (!slot->is_known) {
        if (!xyz_read_label(xyz->reading, &xyz->columns, label, &species) ||
            (slot->kind = builder_species_kind(&xyz->reading->builder, species)) < 0)
            return false;
        slot->is_known = true;
    }
    return builder_add(&xyz->reading->builder, slot->kind, position);
}

static bool add_partial_atom(struct xyz *xyz, const char *label, struct position position, double occupancy)
{
    struct reading *reading = xyz->reading;
    struct partial_atom atom = {position, {.occupancy = occupancy}, reading->lines.number};
    if (!(occupancy >= 0 && occupancy <= 1))
        return fail_line(reading, "the occupancy \"%.40s\" is not a number from 0 to 1.",
                         xyz->row.words[xyz->columns.occupancy]);
    if (!xyz_read_label(xyz->reading, &xyz->columns, label, &atom.occupant.species))
        return false;
    if (occupancy > 0)
        buffer_add(xyz->partial_atoms, &atom, sizeof atom);
    else
        builder_warn(&reading->builder, "Atoms with an occupancy of 0 are left out.");
    return true;
}

/* As in Tinker's files, and those of OVITO with the atoms' ids. */
static bool starts_with_id(const struct xyz *xyz)
{
    const struct row *row = &xyz->row;
    struct species species;
    return xyz->columns.table.declared == 0 && row_numbers_from(row, 0) == 1 && row->count > 1 &&
           species_from_label(row->words[1], &species);
}

static bool read_atom(struct xyz *xyz)
{
    struct position position;
    if (starts_with_id(xyz))
        return fail_line(xyz->reading, "a number comes before the element. Remove that column, or name them all in the "
                                       "comment line, as in Properties=id:I:1:species:S:1:pos:R:3.");
    if (!atom_table_read(&xyz->columns.table, xyz->reading, &xyz->row, &position) ||
        !reading_check_reach(xyz->reading, position.at) ||
        !xyz_energies_add_atom(&xyz->energies, &xyz->row, &xyz->columns))
        return false;
    if (!xyz->doubts.line)
        xyz->doubts = xyz_doubts_from(xyz->reading, &xyz->columns, &xyz->row);
    const char *label = xyz->row.words[xyz->columns.label];
    double occupancy = xyz->columns.occupancy == NO_COLUMN ? 1 : xyz->row.numbers[xyz->columns.occupancy];
    return occupancy == 1 ? add_whole_atom(xyz, label, position) : add_partial_atom(xyz, label, position, occupancy);
}

/* Reads up to `most` atoms, and stops early at the end of the file or at a line that could be a count. */
static bool read_atoms(struct xyz *xyz, int64_t most, int64_t *count)
{
    struct reading *reading = xyz->reading;
    const struct xyz_columns *columns = &xyz->columns;
    for (*count = 0; *count < most; ++*count) {
        if (xyz->ahead && xyz->doubts.line && !look_ahead_take(xyz->ahead, columns, most - *count, count))
            return false;
        if (*count == most || !row_next(reading, &xyz->row, columns->table.needed) ||
            (xyz->row.count == 1 && *reading->lines.rest && is_count(&xyz->row, &(int64_t){0})))
            break;
        if (!read_atom(xyz))
            return false;
    }
    return true;
}

/* From the line after its count. */
static bool read_frame(struct xyz *xyz)
{
    struct reading *reading = xyz->reading;
    int64_t count_line = reading->lines.number;
    struct frame *frame = builder_begin_frame(&reading->builder);
    if (!frame || !reading_expect_atoms(reading, xyz->count))
        return false;
    const char *comment = lines_next(&reading->lines);
    bool had_types = xyz->columns.labels_are_types;
    if (comment && (!xyz_read_comment(reading, comment, frame, &xyz->columns) ||
                    !xyz_energies_add_frame(&xyz->energies, comment, &xyz->columns)))
        return false;
    if (xyz->columns.labels_are_types != had_types)
        xyz->kinds = (struct kind_cache){0};
    int64_t count = 0;
    if (!read_atoms(xyz, xyz->count, &count))
        return false;
    if (count < xyz->count)
        return fail(reading->error, ERROR_INVALID,
                    "Line %" PRId64 " promises %" PRId64 " atoms, but %s after %" PRId64 ", on line %" PRId64
                    ". It is cut short, or the comment line after the count is missing.",
                    count_line, xyz->count, xyz->row.count > 0 ? "the next frame starts" : "the file ends", count,
                    reading->lines.number);
    return partial_atoms_add(reading, xyz->partial_atoms);
}

/* Amid prose, a number starts a frame if an atom follows its comment, or if it is the usual count and the file ends. */
static bool starts_frame(const struct xyz *xyz, int64_t count)
{
    struct peek peek;
    const char *after_comment = peek_line(&peek, xyz->reading->lines.rest);
    bool lists_columns = memmem(xyz->reading->lines.rest, (size_t)(after_comment - xyz->reading->lines.rest), "pos:R:3",
                                strlen("pos:R:3"));
    bool is_last = *peek_content(&peek, after_comment) == '\0';
    struct xyz_columns plain = xyz_plain_columns();
    return lists_columns || has_coordinates(&plain, &peek.row) ||
           (is_last && count == xyz->count && xyz->row.count == 1);
}

/* Prose may hold tables of numbers, so amid prose only a symbol marks an atom. */
static bool is_named_atom(const struct xyz *xyz)
{
    struct species species;
    const struct row *row = &xyz->row;
    return has_coordinates(&xyz->columns, row) && row_numbers_from(row, xyz->columns.label) == 0 &&
           xyz_label_is_element(row->words[xyz->columns.label], &species);
}

/* Straight after a frame, even a misspelt label marks an atom. But a frame may be followed by its frequencies, as in
 * the QM9 set, or by its cell, as Gaussian's Tv or AMS's VEC1. */
static bool may_be_atom(const struct xyz *xyz)
{
    if (!has_coordinates(&xyz->columns, &xyz->row))
        return false;
    const char *label = xyz->row.words[xyz->columns.label];
    bool is_fraction = row_numbers_from(&xyz->row, xyz->columns.label) > 0 && strchr(label, '.');
    return !is_fraction && strcasecmp(label, "Tv") != 0 && strncmp(label, "VEC", strlen("VEC")) != 0;
}

/* Reads on to the count of the next frame, or to the end. */
static bool find_frame(struct xyz *xyz, bool *is_found)
{
    for (bool in_prose = false; row_next(xyz->reading, &xyz->row, ROW_MOST_COLUMNS); in_prose = true) {
        int64_t count = 0;
        if (in_prose ? is_named_atom(xyz) : may_be_atom(xyz))
            return fail_line(xyz->reading,
                             "there are more atoms than the %" PRId64
                             " that the count line promises. Correct the count, or remove them.",
                             xyz->count);
        if (is_count(&xyz->row, &count) && ((!in_prose && xyz->row.count == 1) || starts_frame(xyz, count))) {
            xyz->count = count;
            return *is_found = true;
        }
    }
    *is_found = false;
    return true;
}

/* With no count, nothing marks the end of the frame, so every line must be an atom. */
static bool read_uncounted(struct xyz *xyz)
{
    if (reading_wants_energies(xyz->reading))
        return fail_line(xyz->reading, "the atoms have no count and no comment line, and so no energy or forces.");
    if (!builder_begin_frame(&xyz->reading->builder) || !read_atom(xyz) || !read_atoms(xyz, INT64_MAX, &(int64_t){0}))
        return false;
    return xyz->row.count == 0 ||
           fail_line(xyz->reading,
                     "a count comes after atoms that have none. Give each frame a count and a comment line.");
}

static bool read_frames(struct xyz *xyz)
{
    if (!row_next(xyz->reading, &xyz->row, xyz->columns.table.needed))
        return true;
    if (!is_count(&xyz->row, &xyz->count))
        return read_uncounted(xyz);
    for (bool has_frame = true; has_frame;)
        if (!read_frame(xyz) || !find_frame(xyz, &has_frame))
            return false;
    return true;
}

static bool read_xyz(struct reading *reading)
{
    /* Looking ahead keeps only positions. */
    struct xyz xyz = {
        reading, xyz_plain_columns(), .ahead = reading->energy_names.forces ? NULL : look_ahead_new(reading),
        .energies = xyz_energies_start(reading), .partial_atoms = buffer_new(reading->scratch, BUFFER_NO_CEILING)};
    if (!read_frames(&xyz))
        return false;
    if (xyz.ahead)
        look_ahead_finish(xyz.ahead);
    return xyz_energies_finish(&xyz.energies) && xyz_doubts_settle(reading, &xyz.doubts);
}

static bool recognise_xyz(const char *text)
{
    struct peek peek;
    peek_content(&peek, text);
    const struct row *row = &peek.row;
    struct species species;
    int64_t count = 0;
    return row->count == 0 ? strchr(text, '#') != NULL
                           : is_count(row, &count) || row_numbers_from(row, 1) >= 3 ||
                                 (row->count >= 4 && species_from_label(row->words[0], &species));
}

const struct structure_format xyz_format = {"XYZ", recognise_xyz, read_xyz, .takes_elements = true,
                                            .has_energies = true};
