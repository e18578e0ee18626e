/* A comment may as well be prose, so only a pair that is plainly meant as extended XYZ can be at fault. Another key is
 * a call of xyz_find_value(), and another column a line in place_column(). */
#include "formats/structures/xyz_comment.h"

#include "base/text.h"
#include "formats/structures/ipi.h"
#include "formats/structures/xyz_pairs.h"

#include <ctype.h>
#include <string.h>

/* Lists are written "1 2 3", {1 2 3} or [[1, 2], [3, 4]]. */
static void split_list(char *value, struct row *items)
{
    for (char *mark = value; (mark = strpbrk(mark, XYZ_OPENERS "]},")); mark++)
        *mark = ' ';
    items->count = line_scan(&value, items->words, items->numbers, ROW_MOST_COLUMNS);
}

/* False, with none of them periodic, if `pbc` cannot be read. */
static bool read_periodicity(const char *comment, struct frame *frame)
{
    char value[XYZ_VALUE_SIZE];
    struct row flags;
    if (!xyz_find_value(comment, "pbc", value))
        memcpy(value, frame->has_cell ? "T" : "F", sizeof "T");
    split_list(value, &flags);
    bool ok = flags.count == 1 || flags.count == 3;
    for (int i = 0; ok && i < flags.count; i++)
        ok = strchr("Tt1Ff0", flags.words[i][0]);
    for (int axis = 0; axis < 3; axis++)
        frame->periodic[axis] = ok && strchr("Tt1", flags.words[axis % flags.count][0]);
    return ok;
}

static bool read_cell(struct reading *reading, const char *comment, struct frame *frame)
{
    char value[XYZ_VALUE_SIZE];
    struct row items;
    if (!xyz_find_value(comment, "Lattice", value) || strspn(value, XYZ_OPENERS) == 0)
        return true;
    split_list(value, &items);
    /* As in lattice="fcc". */
    if (items.count == 0 || isalpha((unsigned char)items.words[0][0]))
        return true;
    if (items.count != 9 || row_numbers_from(&items, 0) != 9)
        return fail_line(reading, "Lattice must have nine numbers: the vectors a, b and c.");
    memcpy(frame->cell, items.numbers, sizeof frame->cell);
    /* ASE's way to say that there is no cell is all zeros. */
    for (int i = 0; i < 9; i++)
        frame->has_cell |= items.numbers[i] != 0;
    if (xyz_find_value(comment, "Origin", value)) {
        split_list(value, &items);
        if (items.count == 3 && row_numbers_from(&items, 0) == 3)
            memcpy(frame->cell_origin.at, items.numbers, sizeof frame->cell_origin);
    }
    return reading_check_cell(reading, frame);
}

struct property {
    const char *name, *type;
    int64_t width;
};

static bool is_property(const struct property *property, const char *name, const char *types, int width)
{
    return strcasecmp(property->name, name) == 0 && strpbrk(property->type, types) && property->width == width;
}

/* Where the columns are that could serve as labels, best first. */
enum { BY_SCATTERER, BY_SPECIES, BY_NUMBER, BY_TYPE, LABEL_SOURCES };

static void place_column(const struct property *property, int column, struct xyz_columns *columns, int *labels)
{
    if (is_property(property, "pos", "Rr", 3) || is_property(property, "positions", "Rr", 3))
        columns->table = atom_table_at(column);
    /* An ion or an isotope, where `species` has the bare element for other programs. */
    if (is_property(property, "scatterer", "Ss", 1))
        labels[BY_SCATTERER] = column;
    if (is_property(property, "species", "SsIi", 1) || is_property(property, "element", "Ss", 1))
        labels[BY_SPECIES] = column;
    if (is_property(property, "Z", "Ii", 1) || is_property(property, "numbers", "Ii", 1))
        labels[BY_NUMBER] = column;
    if (is_property(property, "type", "Ii", 1))
        labels[BY_TYPE] = column;
    /* OVITO's whole-number Occupancy is something else: a count of the atoms near a lattice site. */
    if (is_property(property, "occupancy", "Rr", 1))
        columns->occupancy = column;
}

/* A file may have both Forces and forces, so the letter case counts where it matches. */
static void place_force(const struct property *property, const char *name, int column, struct xyz_columns *columns)
{
    if (name && is_property(property, name, "Rr", 3) && (columns->force == NO_COLUMN || !strcmp(property->name, name)))
        columns->force = column;
}

/* They are listed as name:type:width:name:type:width... */
static bool read_properties(struct reading *reading, char *list, struct xyz_columns *columns)
{
    enum { WIDEST = 100000 };
    list += strspn(list, XYZ_OPENERS);
    list[strcspn(list, XYZ_BLANKS XYZ_OPENERS)] = '\0';
    *columns = (struct xyz_columns){.label = NO_COLUMN, .occupancy = NO_COLUMN, .force = NO_COLUMN};
    int labels[LABEL_SOURCES] = {NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN};
    int count = 0;
    while (list && *list != '\0') {
        struct property property = {.name = strsep(&list, ":")};
        property.type = strsep(&list, ":");
        const char *width = strsep(&list, ":");
        if (!width || !text_to_integer(width, &property.width) || property.width < 1 || property.width > WIDEST)
            return fail_line(reading, "in Properties, \"%.40s\" needs a type and a width, as in pos:R:3.",
                             property.name);
        place_column(&property, count, columns, labels);
        place_force(&property, reading->energy_names.forces, count, columns);
        count += (int)property.width;
    }
    /* A job that names the types overrides what the file calls them. */
    bool by_type = labels[BY_TYPE] != NO_COLUMN && reading->elements.count > 0;
    for (int source = by_type ? BY_TYPE : 0; source < LABEL_SOURCES && columns->label == NO_COLUMN; source++) {
        columns->label = labels[source];
        columns->labels_are_types = source == BY_TYPE;
        columns->labels_are_atomic_numbers = source == BY_NUMBER;
    }
    if (columns->label == NO_COLUMN || columns->table.needed == 0)
        return fail_line(reading, "Properties must list pos:R:3, and species:S:1 or Z:I:1.");
    columns->table.declared = count;
    atom_table_need(&columns->table, GREATER(columns->label, columns->occupancy));
    if (columns->force != NO_COLUMN)
        atom_table_need(&columns->table, columns->force + 2);
    return columns->table.needed <= ROW_MOST_COLUMNS ||
           fail_line(reading, "Properties must list pos%s and species among its first %d columns.",
                     columns->force == NO_COLUMN ? "" : ", the forces", ROW_MOST_COLUMNS);
}

struct xyz_columns xyz_plain_columns(void)
{
    return (struct xyz_columns){.table = atom_table_at(1), .label = 0, .occupancy = NO_COLUMN, .force = NO_COLUMN};
}

/* Not as in Hartree/Bohr, which is a force, nor as one of i-PI's units, which are converted. */
static bool mentions_bohr(const char *comment)
{
    const char *word = strcasestr(comment, "bohr");
    return word && (word == comment || !strchr("/{", word[-1]));
}

bool xyz_read_comment(struct reading *reading, const char *comment, struct frame *frame, struct xyz_columns *columns)
{
    char value[XYZ_VALUE_SIZE];
    *columns = xyz_plain_columns();
    /* This is how LAMMPS's `dump xyz` starts its comment. */
    columns->labels_are_types = strstr(comment, "Atoms. Timestep:");
    if (xyz_find_value(comment, "Properties", value) && strchr(value, ':') && !read_properties(reading, value, columns))
        return false;
    if (columns->occupancy == NO_COLUMN && xyz_find_value(comment, "occupancy", value) && strstr(value, "_JSON"))
        builder_warn(&reading->builder, "The occupancies that ASE keeps in the comment line are not used, so every "
                                        "atom counts fully. Send the CIF, or add a column occupancy:R:1.");
    if (mentions_bohr(comment))
        builder_warn(&reading->builder, "A comment line speaks of bohr, but the positions are taken to be in Å.");
    ipi_read_cell(comment, frame);
    return ipi_read_units(reading, comment) && read_cell(reading, comment, frame) &&
           (read_periodicity(comment, frame) || !frame->has_cell ||
            fail_line(reading, "pbc must have a T or an F for each of the three vectors, as in pbc=\"T T F\"."));
}
