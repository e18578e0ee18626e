#include "sim/grid/grid.h"
#include "sim/wave/wave.h"

const char *const wave_field_names[] = {"density", "momentum_density", "phase", "wavefunction", NULL};

static const struct key gaussian_keys[] = {
    {"center", &KEY_PER_AXIS, offsetof(struct gaussian, center), .fallback = "0", .help = "Where the packet is."},
    {"width", &KEY_PER_AXIS, offsetof(struct gaussian, width), .required = true, .positive = true,
     .help = "The standard deviation of its density."},
    {"momentum", &KEY_PER_AXIS, offsetof(struct gaussian, momentum), .fallback = "0", .help = "Its mean momentum."},
    {0},
};

static const struct key initial_keys[] = {
    {"gaussian", &KEY_OPTIONAL_OBJECT, offsetof(struct wave_initial, gaussian), .required = true,
     .members = gaussian_keys, .size = sizeof(struct gaussian),
     .help = "exp(−(x − center)²/(4 width²) + i·momentum·x/ħ) on each axis."},
    {0},
};

static bool read_initial(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct wave_initial *initial = target;
    if (cJSON_IsObject(value) && !json_get(value, "file") && !json_get(value, "job"))
        return KEY_OBJECT.read(reader, key, value, initial);
    return KEY_COMPLEX_FIELD.read(reader, key, value, &initial->field);
}

static bool read_norm(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    if (!cJSON_IsBool(value))
        return KEY_NUMBER.read(reader, key, value, target);
    *(double *)target = cJSON_IsTrue(value);
    return true;
}

static const struct key_kind KEY_INITIAL = {"a complex field, or an object", read_initial,
                                            FORMS_OF_A_NUMBER | FORM_OBJECT | FORM_SOURCE, NESTED_LIST_FORM};
static const struct key_kind KEY_NORM = {"true, false or a number", read_norm, FORMS_OF_A_NUMBER | FORM_FLAG};

static const struct key wave_time_keys[] = {
    {"step", &KEY_NUMBER, offsetof(struct time_span, step), .required = true, .positive = true,
     .help = "The longest step. Halve it to see whether it is short enough."},
    {.members = time_keys},
};

static const struct key field_name_key = {.kind = &KEY_CHOICE, .choices = wave_field_names};
static const struct key observable_key = {.kind = &KEY_FIELD};

static const struct key wave_output_keys[] = {
    {"fields", &KEY_LIST, offsetof(struct wave_output, fields), .fallback = "[\"density\", \"momentum_density\"]",
     .item = &field_name_key, .size = sizeof(enum wave_field), .most = WAVE_FIELDS,
     .help = "What each snapshot stores."},
    {"observables", &KEY_NAMED, offsetof(struct wave_output, observables), .fallback = "{}", .item = &observable_key,
     .size = sizeof(struct field), .most = 64,
     .help = "A field f for each name gives the series `observable_NAME`, the integral of f times the density."},
    {.members = output_keys},
};

const struct key wave_keys[] = {
    {"precision", &KEY_CHOICE, offsetof(struct wave_plan, precision), .fallback = "\"double\"",
     .choices = precision_names, .help = "How fields are computed and stored."},
    {"grid", &KEY_GRID, offsetof(struct wave_plan, grid), .required = true, .members = grid_keys,
     .help = "A periodic box, whose point j is at min + j·(max − min)/points."},
    {"mass", &KEY_NUMBER, offsetof(struct wave_plan, mass), .fallback = "1", .positive = true, .help = "m."},
    {"hbar", &KEY_NUMBER, offsetof(struct wave_plan, hbar), .fallback = "1", .positive = true, .help = "ħ."},
    {"initial", &KEY_INITIAL, offsetof(struct wave_plan, initial), .required = true, .members = initial_keys,
     .help = "ψ at the start."},
    {"normalize", &KEY_NORM, offsetof(struct wave_plan, norm), .positive = true,
     .help = "Scales the initial state to this norm. `true` is 1, and `false` leaves it as it is. Left out, it is "
             "`true` unless the state comes from a job."},
    {"potential", &KEY_FIELD, offsetof(struct wave_plan, potential), .fallback = "0", .help = "V."},
    {"interaction", &KEY_NUMBER, offsetof(struct wave_plan, interaction), .fallback = "0", .help = "g."},
    {"time", &KEY_OBJECT, offsetof(struct wave_plan, time), .required = true, .members = wave_time_keys,
     .help = "How far to go, and in what steps."},
    {"output", &KEY_OBJECT, offsetof(struct wave_plan, output), .fallback = "{}", .members = wave_output_keys,
     .help = "What to store, and when."},
    {0},
};
