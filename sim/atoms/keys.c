#include "sim/atoms/atoms.h"

#include "sim/atoms/frames_xyz.h"

static bool read_species(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    const char *label = cJSON_IsString(value) ? value->valuestring : json_text(reader->arena, value);
    return species_from_label(label, target) ||
           key_fail(reader, "\"%.20s\" is not an element. %s", label, species_label_help);
}

static bool read_position(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    static const struct key coordinate = {
        .kind = &KEY_NUMBER, .least = -STRUCTURE_FARTHEST, .most = STRUCTURE_FARTHEST};
    struct position *position = target;
    if (!cJSON_IsArray(value) || cJSON_GetArraySize(value) != 3)
        return key_fail_kind(reader, value, "[x, y, z]");
    size_t axis = 0;
    for (cJSON *item = value->child; item; item = item->next, axis++)
        if (!key_read_item(reader, &coordinate, item, axis, &position->at[axis]))
            return false;
    return true;
}

static const struct key_kind KEY_SPECIES = {"an element", read_species, FORM_TEXT | FORM_WHOLE};
static const struct key_kind KEY_POSITION = {
    "a position", read_position,
    .other_form =
        "{\"type\": \"array\", \"minItems\": 3, \"maxItems\": 3, \"items\": {\"type\": [\"number\", \"string\"]}}"};
static const struct key species_key = {.kind = &KEY_SPECIES};
static const struct key position_key = {.kind = &KEY_POSITION};

static const char *const lattices[] = {"sc", "bcc", "fcc", "diamond", "hcp", NULL};

const struct key atoms_keys[] = {
    {"file", &KEY_TEXT, offsetof(struct atoms, source.file),
     .help = "The name of an uploaded XYZ, PDB, mmCIF, CIF, POSCAR or LAMMPS file, which may be gzipped."},
    {"job", &KEY_JOB_ID, offsetof(struct atoms, source.job), .positive = true,
     .help = "The job that has that file, if it does not come with this one. With no `file`, its `structure.xyz`."},
    {"positions", &KEY_LIST, offsetof(struct atoms, positions), .item = &position_key, .size = sizeof(struct position),
     .least = 1, .most = STRUCTURE_MOST_ATOMS, .help = "Or [x, y, z] for each atom, in Å."},
    {"lattice", &KEY_CHOICE, offsetof(struct atoms, lattice), .choices = lattices,
     .help = "Or a crystal with an atom at the origin."},
    {"elements", &KEY_LIST, offsetof(struct atoms, elements), .item = &species_key, .size = sizeof(struct species),
     .least = 1, .most = STRUCTURE_MOST_ATOMS,
     .help = "One for each position, or one for all; a lattice's one or two; or a file's types, in order."},
    {"a", &KEY_NUMBER, offsetof(struct atoms, a), .least = 1e-3, .most = 1e6, .help = "The lattice's constant, in Å."},
    {"c", &KEY_NUMBER, offsetof(struct atoms, c), .least = 1e-3, .most = 1e7,
     .help = "The height of an `hcp` cell, in Å. Close packing, a·√(8/3), if it is left out."},
    {"shape", &KEY_SHAPE, offsetof(struct atoms, shape), .members = shape_keys,
     .help = "The particle to cut from the lattice or the file's crystal, surface included."},
    {0},
};

/* Each way to give atoms, the keys that it cannot do without, and those that it may have. */
static const struct form {
    const char *name;
    const char *needs[4], *takes[4];
} forms[] = {
    {"file", {NULL}, {"job", "elements", "shape", NULL}},
    {"positions", {"elements", NULL}, {NULL}},
    {"lattice", {"elements", "a", NULL}, {"c", "shape", NULL}},
};

static bool is_among(const cJSON *object, const cJSON *member, const char *const *names)
{
    while (*names && member != json_get(object, *names))
        names++;
    return *names != NULL;
}

static bool check_companions(struct reader *reader, const struct form *form, const cJSON *object)
{
    for (const char *const *need = form->needs; *need; need++) {
        if (!json_get(object, *need)) {
            json_pointer_add(reader->pointer, *need);
            return key_fail(reader, "\"%s\" is missing: \"%s\" needs it.", *need, form->name);
        }
    }
    for (const cJSON *member = object->child; member; member = member->next) {
        if (member != json_get(object, form->name) && !is_among(object, member, form->needs) &&
            !is_among(object, member, form->takes)) {
            json_pointer_add(reader->pointer, member->string);
            return key_fail(reader, "\"%s\" does not go with \"%s\". Remove one.", member->string, form->name);
        }
    }
    return true;
}

static bool check_positions(struct reader *reader, const struct atoms *atoms)
{
    if (atoms->elements.count == 1 || atoms->elements.count == atoms->positions.count)
        return true;
    json_pointer_add(reader->pointer, "elements");
    return key_fail(reader, "There are %zu elements. Give one for all atoms, or one for each of the %zu positions.",
                    atoms->elements.count, atoms->positions.count);
}

/* Two elements on fcc or hcp could mean any of several structures, such as rock salt or wurtzite. */
static bool complete_lattice(struct reader *reader, struct atoms *atoms, cJSON *object)
{
    if (!atoms->shape && !atoms->is_periodic) {
        json_pointer_add(reader->pointer, "shape");
        return key_fail(reader, "\"shape\" is missing: \"lattice\" needs it.");
    }
    bool may_be_binary = atoms->lattice == LATTICE_BCC || atoms->lattice == LATTICE_DIAMOND;
    if (atoms->elements.count > (may_be_binary ? 2 : 1)) {
        json_pointer_add(reader->pointer, "elements");
        return key_fail(reader, "A lattice takes one element, or two for \"bcc\" (as in CsCl) and \"diamond\" (as in "
                                "zinc blende). For any other compound or an alloy, give a CIF as the \"file\".");
    }
    if (atoms->lattice != LATTICE_HCP && atoms->c > 0) {
        json_pointer_add(reader->pointer, "c");
        return key_fail(reader, "\"c\" does not go with a cubic lattice. Remove it.");
    }
    if (atoms->lattice == LATTICE_HCP && atoms->c == 0) {
        atoms->c = atoms->a * sqrt(8.0 / 3);
        json_set_number(object, "c", atoms->c);
    }
    return true;
}

static bool read_atoms(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct atoms *atoms = target;
    if (!KEY_OBJECT.read(reader, key, value, atoms))
        return false;
    if (atoms->source.job && !atoms->source.file && !json_get(value, "positions") && !json_get(value, "lattice")) {
        atoms->source.file = STRUCTURE_FILE;
        json_set_string(value, "file", STRUCTURE_FILE);
    }
    const struct form *form = forms;
    while (!json_get(value, form->name))
        if (++form == forms + COUNT_OF(forms))
            return key_fail(reader, "Give the atoms as a \"file\", as \"positions\" or as a \"lattice\".");
    if (!check_companions(reader, form, value))
        return false;
    source_note(reader, &atoms->source);
    if (atoms->source.file)
        return true;
    return atoms->positions.count > 0 ? check_positions(reader, atoms) : complete_lattice(reader, atoms, value);
}

static bool read_periodic_atoms(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    ((struct atoms *)target)->is_periodic = true;
    return read_atoms(reader, key, value, target);
}

const struct key_kind KEY_ATOMS = {"an object", read_atoms, FORM_OBJECT};
const struct key_kind KEY_PERIODIC_ATOMS = {"an object", read_periodic_atoms, FORM_OBJECT};
