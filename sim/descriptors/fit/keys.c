#include "sim/descriptors/fit/fit.h"
#include "sim/descriptors/network_file.h"

#define AT(member) offsetof(struct fit_plan, member)

static bool read_text_or_null(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    return cJSON_IsNull(value) || KEY_TEXT.read(reader, key, value, target);
}

static const struct key validation_keys[] = {
    {"file", &KEY_TEXT, offsetof(struct validation, atoms.source.file), .required = true,
     .help = "The name of an extended XYZ file, with the same keys as the frames to train on."},
    {"job", &KEY_JOB_ID, offsetof(struct validation, atoms.source.job), .positive = true,
     .help = "The job that has that file, if it does not come with this one."},
    {0},
};

static bool read_validation(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct validation *validation = target;
    if (cJSON_IsObject(value)) {
        if (!KEY_OBJECT.read(reader, key, value, validation))
            return false;
        source_note(reader, &validation->atoms.source);
        return true;
    }
    if (!cJSON_IsNumber(value) && !cJSON_IsString(value))
        return key_fail_kind(reader, value, "a fraction of the frames, or {\"file\": NAME}");
    if (!KEY_NUMBER.read(reader, key, value, &validation->fraction))
        return key_fail(reader, "%s For a file, write {\"file\": NAME}.", reader->error->detail);
    return (validation->fraction >= 0 && validation->fraction < 1) ||
           key_fail(reader, "This is %g, but the fraction that is held out must be at least 0, and below 1.",
                    validation->fraction);
}

static const struct key_kind KEY_TEXT_OR_NULL = {"text or null", read_text_or_null, FORM_TEXT | FORM_NULL};
static const struct key_kind KEY_VALIDATION = {"a fraction or a file", read_validation,
                                               FORMS_OF_A_NUMBER | FORM_OBJECT};

static const struct key width_key = {.kind = &KEY_INTEGER, .least = 1, .most = MOST_NEURONS};

const struct key fit_keys[] = {
    {"hidden", &KEY_LIST, AT(hidden), .fallback = "[30, 30]", .item = &width_key, .size = sizeof(int64_t),
     .most = MOST_LAYERS - 1,
     .help = "How many neurons each hidden layer has. With none, the result is the linear fit."},
    {"activation", &KEY_CHOICE, AT(activation), .fallback = "\"tanh\"", .choices = activation_names,
     .help = "Of the hidden layers."},
    {"energy_key", &KEY_TEXT, AT(energy_key), .fallback = "\"energy\"", .least = 1, .most = 64,
     .help = "What the file's comment lines call a frame's energy, in eV."},
    {"force_key", &KEY_TEXT_OR_NULL, AT(force_key), .fallback = "\"forces\"", .least = 1, .most = 64,
     .help = "What the file's `Properties` call the forces, in eV/Å. `null` fits the energies alone."},
    {"force_weight", &KEY_NUMBER, AT(force_weight), .fallback = "0.1", .most = 1e6,
     .help = "The loss is mean (ΔE/atoms)² + force_weight · mean (ΔF component)²."},
    {"epochs", &KEY_INTEGER, AT(epochs), .fallback = "200", .least = 1, .most = 1e6,
     .help = "How many times the training goes through its frames."},
    {"validation", &KEY_VALIDATION, AT(validation), .fallback = "0.1", .members = validation_keys,
     .help = "The frames that are held out: a fraction of the structure's, drawn by `seed`, or those of a file."},
    {"seed", &KEY_INTEGER, AT(seed), .fallback = "0",
     .help = "Picks the held-out frames, the first weights and the order of the frames."},
    {0},
};
