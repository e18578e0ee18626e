#include "sim/descriptors/descriptors.h"

#define AT(member) offsetof(struct descriptors_plan, member)

const char *const descriptors_mode_names[] = {"evaluate", "fit", "relax", NULL};
const char *const descriptors_field_names[] = {"descriptors", "atom_energy", "forces", NULL};

static const struct key network_source_keys[] = {
    {"file", &KEY_TEXT, offsetof(struct source, file)},
    {"job", &KEY_JOB_ID, offsetof(struct source, job), .positive = true},
    {0},
};

static bool read_network(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    static const struct key source_key = {.kind = &KEY_OBJECT, .members = network_source_keys};
    struct network_key *network = target;
    if (!cJSON_IsObject(value))
        return key_fail_kind(reader, value, "{\"file\": NAME}, {\"job\": ID} of a fit, or the network as an object");
    if (!json_get(value, "file") && !json_get(value, "job"))
        return KEY_NETWORK_OBJECT.read(reader, key, value, &network->file);
    if (!KEY_OBJECT.read(reader, &source_key, value, &network->source))
        return false;
    if (!network->source.file && !network->source.job)
        return key_fail(reader, "Give the name of a \"file\", or the id of a fit as \"job\".");
    if (!network->source.file)
        network->source.file = NETWORK_FILE;
    source_note(reader, &network->source);
    return true;
}

static const struct key_kind KEY_NETWORK = {
    "a file, a fit or an object", read_network, FORM_OBJECT,
    "{\"type\": \"object\", \"title\": \"A file, or a fit's network\", \"minProperties\": 1, \"properties\": "
    "{\"file\": {\"type\": \"string\"}, \"job\": {\"type\": \"integer\"}}, \"additionalProperties\": false}"};

static const struct key relax_keys[] = {
    {"max_force", &KEY_NUMBER, offsetof(struct relax_plan, max_force), .fallback = "0.01", .least = 1e-12, .most = 1000,
     .help = "A frame is relaxed when no atom's force is longer than this, in eV/Å."},
    {"steps", &KEY_INTEGER, offsetof(struct relax_plan, steps), .fallback = "1000", .least = 1, .most = 1e6,
     .help = "The job fails if a frame is not relaxed after so many moves."},
    {0},
};

static const struct key field_key = {.kind = &KEY_CHOICE, .choices = descriptors_field_names};

static const struct key output_keys[] = {
    {"fields", &KEY_LIST, AT(fields), .item = &field_key, .size = sizeof(enum descriptors_field),
     .help = "What to store for each atom. Without a network the first, and with one the other two."},
    {0},
};

const struct key descriptors_keys[] = {
    {"structure", &KEY_PERIODIC_ATOMS, AT(atoms), .required = true, .members = atoms_keys,
     .help = "The atoms, all of one element. Without a `shape`, a lattice or a frame's cell is periodic."},
    {"network", &KEY_NETWORK, AT(given_network), .members = network_keys,
     .help = "What turns descriptors into energy: `{\"file\": NAME}`, `{\"job\": ID}` of a fit, or the keys below, "
             "which are also those of the file."},
    {"mode", &KEY_CHOICE, AT(mode), .fallback = "\"evaluate\"", .choices = descriptors_mode_names,
     .help = "`fit` trains a network on the frames' energies and forces. `relax` moves each frame's atoms to a "
             "minimum."},
    {"fit", &KEY_OBJECT, AT(fit), .members = fit_keys, .help = "For that mode."},
    {"relax", &KEY_OBJECT, AT(relax), .members = relax_keys, .help = "For that mode."},
    {"output", &KEY_OBJECT, 0, .members = output_keys, .help = "For `evaluate` and `relax`."},
    {.members = basis_keys},
};
