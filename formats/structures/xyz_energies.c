#include "formats/structures/xyz_energies.h"

#include "formats/structures/xyz_pairs.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED_BYTES = 300 };

struct xyz_energies xyz_energies_start(struct reading *reading)
{
    struct arena *arena = reading->builder.arena;
    return (struct xyz_energies){reading, buffer_new(arena, BUFFER_NO_CEILING), buffer_new(arena, BUFFER_NO_CEILING)};
}

static int64_t frame_number(const struct reading *reading)
{
    return reading->builder.structure->frame_count;
}

/* Returns how many pairs have that key, and gives the last of them. */
static int find_pairs(const char *comment, const char *key, int (*compare)(const char *, const char *, size_t),
                      struct xyz_pair *found)
{
    int count = 0;
    for (struct xyz_pair pair; xyz_next_pair(&comment, &pair);) {
        if (pair.key_length == strlen(key) && compare(pair.key, key, pair.key_length) == 0) {
            *found = pair;
            count++;
        }
    }
    return count;
}

static bool fail_no_energy(struct reading *reading, const char *comment)
{
    struct buffer *keys = buffer_new(reading->scratch, MOST_LISTED_BYTES);
    const char *rest = comment;
    for (struct xyz_pair pair; xyz_next_pair(&rest, &pair);)
        buffer_printf(keys, "%s%.*s", keys->length ? ", " : "", (int)pair.key_length, pair.key);
    const char *key = reading->energy_names.energy;
    if (keys->length == 0)
        return fail_line(reading,
                         "frame %" PRId64 " has no energy. Its comment line is \"%.80s\", and needs %s=NUMBER.",
                         frame_number(reading), comment, key);
    return fail_line(reading, "frame %" PRId64 " has no energy under the key \"%.80s\". Its keys are: %s%s.",
                     frame_number(reading), key, keys->data, keys->overflowed ? " and more" : "");
}

/* A word after the number is prose as a rule, but one of these would make every result wrong. */
static const char *foreign_unit(const char *after)
{
    static const char *const units[] = {"Ha",      "Hartree", "Hartrees", "Eh",  "au",     "a.u.",
                                        "Rydberg", "Ry",      "kcal/mol", "meV", "kJ/mol", "eV/atom"};
    after += strspn(after, XYZ_BLANKS "([");
    size_t length = strcspn(after, XYZ_BLANKS ",;)]=");
    bool is_a_key = after[length + strspn(after + length, XYZ_BLANKS)] == '=';
    for (size_t i = 0; i < COUNT_OF(units) && !is_a_key; i++)
        if (length == strlen(units[i]) && strncasecmp(after, units[i], length) == 0 && strncmp(after, "Au", 2) != 0)
            return units[i];
    return NULL;
}

/* Without quotes, brackets, and the mark that parts it from the next pair. */
static const char *bare(char *value)
{
    size_t length = strlen(value);
    while (length > 0 && strchr(XYZ_BLANKS "\"']},;", value[length - 1]))
        value[--length] = '\0';
    return value + strspn(value, XYZ_BLANKS XYZ_OPENERS);
}

/* A file may have both Energy and energy, so the letter case counts where it matches. */
static bool read_energy(struct reading *reading, const char *comment, double *energy)
{
    const char *key = reading->energy_names.energy;
    struct xyz_pair pair;
    int count = find_pairs(comment, key, strncmp, &pair);
    count = count > 0 ? count : find_pairs(comment, key, strncasecmp, &pair);
    if (count == 0)
        return fail_no_energy(reading, comment);
    if (count > 1)
        return fail_line(reading, "frame %" PRId64 " has the key \"%.80s\" %d times. Rename all but one.",
                         frame_number(reading), key, count);
    char value[XYZ_VALUE_SIZE];
    xyz_pair_value(&pair, value);
    const char *number = bare(value);
    if (!word_to_number(number, energy))
        return fail_line(reading, "the energy of frame %" PRId64 ", \"%.40s\", is not a number.", frame_number(reading),
                         number);
    const char *unit = foreign_unit(pair.value + pair.value_length);
    return !unit || fail_line(reading,
                              "the energy of frame %" PRId64 " is in %s. Give a frame's whole energy in eV, and "
                              "forces in eV/Å.",
                              frame_number(reading), unit);
}

static bool fail_no_forces(struct reading *reading, const char *comment)
{
    char value[XYZ_VALUE_SIZE];
    bool has_list = xyz_find_value(comment, "Properties", value);
    return fail_line(reading, "frame %" PRId64 " has no forces: Properties must list %.80s:R:3, and %s%.*s.",
                     frame_number(reading), reading->energy_names.forces, has_list ? "is " : "is missing",
                     MOST_LISTED_BYTES, has_list ? bare(value) : "");
}

bool xyz_energies_add_frame(struct xyz_energies *found, const char *comment, const struct xyz_columns *columns)
{
    struct reading *reading = found->reading;
    if (reading->energy_names.energy) {
        double energy = 0;
        if (!read_energy(reading, comment, &energy))
            return false;
        buffer_add(found->energies, &energy, sizeof energy);
    }
    return !reading->energy_names.forces || columns->force != NO_COLUMN || fail_no_forces(reading, comment);
}

bool xyz_energies_add_atom(struct xyz_energies *found, const struct row *row, const struct xyz_columns *columns)
{
    if (columns->force == NO_COLUMN)
        return true;
    if (columns->occupancy != NO_COLUMN && row->numbers[columns->occupancy] != 1)
        return fail_line(found->reading, "an atom that has a force must have an occupancy of 1.");
    for (int axis = 0; axis < 3; axis++)
        if (isnan(row->numbers[columns->force + axis]))
            return fail_line(found->reading, "the force's %c component \"%.40s\" is not a number.", "xyz"[axis],
                             row -> words[columns->force + axis]);
    buffer_add(found->forces, &row->numbers[columns->force], sizeof(struct position));
    return true;
}

bool xyz_energies_finish(struct xyz_energies *found)
{
    struct reading *reading = found->reading;
    struct structure *structure = reading->builder.structure;
    structure->energies = reading->energy_names.energy ? (void *)found->energies->data : NULL;
    structure->forces = reading->energy_names.forces ? (void *)found->forces->data : NULL;
    return (!found->energies->overflowed && !found->forces->overflowed) ||
           fail(reading->error, ERROR_NO_MEMORY, "There is not enough memory for the energies and forces.");
}
