/* VASP's POSCAR and CONTCAR: a title, a scale, three vectors, the elements (since VASP 5), their counts, the kind of
 * coordinates, and the atoms. An XDATCAR repeats the last two for each frame, or all of it if the cell changes. */
#include "formats/structures/rows.h"

#include "formats/geometry.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

struct poscar {
    struct reading *reading;
    struct row row;
    struct frame cell;
    double scale[3];
    int group_count; /* of atoms of one species */
    struct species species[ROW_MOST_COLUMNS];
    int64_t counts[ROW_MOST_COLUMNS], total;
    int64_t counts_line;
    bool is_trajectory;
};

/* VASP reads what it needs of a line, so people write remarks after it. */
static bool next_row(struct poscar *poscar, const char *what)
{
    struct row *row = &poscar->row;
    if (!row_next(poscar->reading, row, ROW_MOST_COLUMNS))
        return fail_line(poscar->reading, "the file ends before %s. It is cut short.", what);
    for (int i = 1; i < row->count; i++)
        if (strchr("!(", row->words[i][0]))
            row->count = i;
    return true;
}

static bool starts_with(const struct row *row, const char *letters)
{
    return row->count > 0 && strchr(letters, toupper((unsigned char)row->words[0][0]));
}

static bool is_scale(const struct row *row)
{
    return row_numbers_from(row, 0) == 1 || row_numbers_from(row, 0) == 3;
}

/* One factor, a factor for each of x, y and z, or the cell's volume with a minus sign. */
static bool read_scale(struct poscar *poscar)
{
    if (!next_row(poscar, "the scale"))
        return false;
    int count = row_numbers_from(&poscar->row, 0);
    bool ok = is_scale(&poscar->row);
    for (int axis = 0; ok && axis < 3; axis++) {
        poscar->scale[axis] = poscar->row.numbers[axis % count];
        ok = count == 1 ? poscar->scale[axis] != 0 : poscar->scale[axis] > 0;
    }
    return ok || fail_line(poscar->reading, "the scale must be one positive factor, three, or minus the volume.");
}

static bool read_cell(struct poscar *poscar)
{
    struct frame *frame = &poscar->cell;
    *frame = (struct frame){.has_cell = true, .periodic = {true, true, true}};
    for (int vector = 0; vector < 3; vector++) {
        if (!next_row(poscar, "the cell's vectors"))
            return false;
        if (row_numbers_from(&poscar->row, 0) != 3)
            return fail_line(poscar->reading, "the cell's vector %c must be three numbers.", "abc"[vector]);
        memcpy(frame->cell[vector], poscar->row.numbers, sizeof frame->cell[vector]);
    }
    double volume = fabs(vector_dot(frame->cell[0], vector_cross(frame->cell[1], frame->cell[2]).at));
    if (!(volume > 0))
        return fail_line(poscar->reading, "the cell's three vectors lie in one plane.");
    for (int axis = 0; axis < 3; axis++) {
        if (poscar->scale[axis] < 0)
            poscar->scale[axis] = cbrt(-poscar->scale[axis] / volume);
        for (int vector = 0; vector < 3; vector++)
            frame->cell[vector][axis] *= poscar->scale[axis];
    }
    return reading_check_cell(poscar->reading, frame);
}

/* They may be the names of potentials: Fe_pv, H1.25, or VASP 6's Si/79d9c6b5. */
static bool species_of_potential(char *name, struct species *species)
{
    name[strcspn(name, "_/.")] = '\0';
    return isalpha((unsigned char)*name) && species_from_label(name, species);
}

static bool read_names(struct poscar *poscar)
{
    for (int i = 0; i < poscar->row.count; i++) {
        char *name = poscar->row.words[i];
        if (!species_of_potential(name, &poscar->species[i]))
            return fail_line(poscar->reading, "\"%.20s\" is not an element. %s", name, species_label_help);
    }
    return true;
}

static bool read_counts(struct poscar *poscar)
{
    poscar->counts_line = poscar->reading->lines.number;
    poscar->group_count = row_numbers_from(&poscar->row, 0);
    poscar->total = 0;
    for (int i = 0; i < GREATER(poscar->group_count, 1); i++) {
        int64_t *count = &poscar->counts[i];
        if (!row_integer(&poscar->row, i, count) || *count < 0 || *count > STRUCTURE_MOST_ATOMS)
            return fail_line(poscar->reading, "\"%.40s\" is not a count of atoms, from 0 to %d.", poscar->row.words[i],
                             STRUCTURE_MOST_ATOMS);
        poscar->total += *count;
    }
    return reading_expect_atoms(poscar->reading, poscar->total);
}

/* Beside an element line, the job's elements can only add charges and isotopes. */
static bool take_job_elements(struct poscar *poscar, bool has_names)
{
    struct reading *reading = poscar->reading;
    struct type_names elements = reading->elements;
    if (elements.count == 0)
        return has_names || fail_line(reading, "no line of elements comes before the counts, as in VASP 4, and the "
                                               "title is not used. Name them in order, beside \"file\": \"elements\": "
                                               "[\"B\", \"N\"].");
    if (elements.count != (size_t)poscar->group_count)
        return fail_line(reading, "there are counts for %d species, but the job's \"elements\" has %zu.",
                         poscar->group_count, elements.count);
    for (int i = 0; i < poscar->group_count; i++) {
        if (has_names && elements.species[i].element != poscar->species[i].element)
            return fail_line(
                reading, "species %d is %s in the file, but %s in the job. Remove \"elements\" from the job.", i + 1,
                element_symbol(poscar->species[i].element), element_symbol(elements.species[i].element));
        poscar->species[i] = elements.species[i];
    }
    return true;
}

/* From the line after the title, up to the counts. */
static bool read_header(struct poscar *poscar)
{
    if (!read_scale(poscar) || !read_cell(poscar) || !next_row(poscar, "the counts of atoms"))
        return false;
    int names = row_numbers_from(&poscar->row, 0) == 0 ? poscar->row.count : 0;
    if (names > 0 && !(read_names(poscar) && next_row(poscar, "the counts of atoms")))
        return false;
    if (!read_counts(poscar))
        return false;
    if (names > 0 && names != poscar->group_count)
        return fail_line(poscar->reading, "there are %d counts for %d elements.", poscar->group_count, names);
    return take_job_elements(poscar, names > 0);
}

static bool is_configuration(const struct row *row)
{
    return row->count > 1 && strncasecmp(row->words[1], "configuration", strlen("configuration")) == 0;
}

static bool read_mode(struct poscar *poscar, bool *is_cartesian)
{
    if (!next_row(poscar, "the atoms") || (starts_with(&poscar->row, "S") && !next_row(poscar, "the atoms")))
        return false;
    poscar->is_trajectory = is_configuration(&poscar->row);
    *is_cartesian = starts_with(&poscar->row, "CK");
    return starts_with(&poscar->row, "CKDF") ||
           fail_line(poscar->reading,
                     "\"Direct\" or \"Cartesian\" must come before the atoms, but the line starts with \"%.40s\".",
                     poscar->row.words[0]);
}

static bool read_atom(struct poscar *poscar, struct atom_table *table, bool is_cartesian, int kind)
{
    struct reading *reading = poscar->reading;
    const struct structure *structure = reading->builder.structure;
    if (!row_next(reading, &poscar->row, table->needed))
        return fail_line(reading,
                         "the file ends after %" PRId64 " of the %" PRId64 " atoms that line %" PRId64
                         " promises. It is cut short.",
                         structure->frames[structure->frame_count - 1].count, poscar->total, poscar->counts_line);
    struct position position;
    if (!atom_table_read(table, reading, &poscar->row, &position))
        return false;
    for (int axis = 0; axis < 3 && is_cartesian; axis++)
        position.at[axis] *= poscar->scale[axis];
    return reading_add_atom(reading, kind, is_cartesian ? position : frame_position_of(&poscar->cell, position));
}

static bool read_frame(struct poscar *poscar)
{
    struct reading *reading = poscar->reading;
    bool is_cartesian = false;
    if (!read_mode(poscar, &is_cartesian) || !reading_begin_frame(reading, &poscar->cell))
        return false;
    struct atom_table table = atom_table_at(0);
    for (int group = 0; group < poscar->group_count; group++) {
        int kind = poscar->counts[group] > 0 ? builder_species_kind(&reading->builder, poscar->species[group]) : 0;
        for (int64_t atom = 0; atom < poscar->counts[group]; atom++)
            if (kind < 0 || !read_atom(poscar, &table, is_cartesian, kind))
                return false;
    }
    return true;
}

static bool has_scale_and_vectors(const char *text, int vectors)
{
    struct peek peek;
    text = peek_content(&peek, text);
    bool fits = is_scale(&peek.row);
    for (int vector = 0; fits && vector < vectors; vector++) {
        text = peek_content(&peek, text);
        fits = row_numbers_from(&peek.row, 0) == 3;
    }
    return fits;
}

/* A title may hold anything or nothing, and a blank line may come before it. */
static const char *skip_title(const char *text)
{
    struct peek peek;
    bool is_blank = text[strspn(text, " \t")] < ' ';
    const char *next = peek_line(&peek, text);
    return is_blank && !has_scale_and_vectors(next, 3) ? peek_content(&peek, next) : next;
}

/* Where the header of a further POSCAR starts, or NULL. Velocities can look like a scale and vectors, but neither
 * elements nor counts and a word follow them. */
static const char *find_next_header(const char *text)
{
    enum { LINES_TO_ELEMENTS = 5 };
    struct peek peek;
    for (; *text != '\0'; text = peek_content(&peek, text)) {
        if (!has_scale_and_vectors(text, 3))
            continue;
        const char *rest = text;
        for (int line = 0; line < LINES_TO_ELEMENTS; line++)
            rest = peek_content(&peek, rest);
        struct species species;
        int64_t count = 0;
        if (row_integer(&peek.row, 0, &count)) {
            peek_content(&peek, rest);
            if (starts_with(&peek.row, "SCKD"))
                return text;
        } else if (peek.row.count > 0 && species_of_potential(peek.row.words[0], &species)) {
            return text;
        }
    }
    return NULL;
}

/* Velocities follow a blank line or a heading, so numbers right after the atoms are more of them. */
static bool check_no_surplus(struct poscar *poscar)
{
    struct peek peek;
    peek_line(&peek, poscar->reading->lines.rest);
    return row_numbers_from(&peek.row, 0) < 3 ||
           fail_on_line(poscar->reading, poscar->reading->lines.number + 1,
                        "there are more atoms than the %" PRId64 " that line %" PRId64
                        " promises. Correct the counts, or remove them.",
                        poscar->total, poscar->counts_line);
}

static void warn_of_stray_rows(struct poscar *poscar)
{
    int64_t rows = 0;
    int64_t last_atom = poscar->reading->lines.number;
    while (rows < poscar->total && row_next(poscar->reading, &poscar->row, 4) && row_numbers_from(&poscar->row, 0) == 3)
        rows++;
    if (rows > 0 && rows < poscar->total)
        builder_warn(&poscar->reading->builder,
                     "The rows of numbers after line %" PRId64 " are too few to be velocities, and are left out. If "
                     "they are atoms, correct the counts.",
                     last_atom);
}

static bool read_poscar(struct reading *reading)
{
    struct poscar poscar = {reading};
    for (const char *header = skip_title(reading->lines.rest); header;) {
        while (reading->lines.rest < header)
            lines_next(&reading->lines);
        if (!read_header(&poscar))
            return false;
        struct peek next;
        do {
            if (!read_frame(&poscar) || !check_no_surplus(&poscar))
                return false;
            peek_content(&next, reading->lines.rest);
        } while (is_configuration(&next.row));
        /* An XDATCAR holds nothing but frames. */
        bool has_header = poscar.is_trajectory && next.row.count > 0;
        header = has_header ? skip_title(reading->lines.rest) : find_next_header(reading->lines.rest);
    }
    warn_of_stray_rows(&poscar);
    return true;
}

static bool recognise_poscar(const char *text)
{
    return has_scale_and_vectors(skip_title(text), 1);
}

const struct structure_format poscar_format = {"POSCAR", recognise_poscar, read_poscar, .takes_elements = true};
