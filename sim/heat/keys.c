#include "sim/grid/grid.h"
#include "sim/heat/heat.h"

const char *const heat_face_names[HEAT_FACES] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max"};

static const char *const material_names[] = {"copper", NULL};
static const struct material named_materials[] = {{400, 8940, 385}};

static const struct key material_keys[] = {
    {"conductivity", &KEY_NUMBER, offsetof(struct material, conductivity), .required = true, .positive = true,
     .help = "k, in W/(m K)."},
    {"density", &KEY_NUMBER, offsetof(struct material, density), .required = true, .positive = true,
     .help = "ρ, in kg/m³."},
    {"specific_heat", &KEY_NUMBER, offsetof(struct material, specific_heat), .required = true, .positive = true,
     .help = "c, in J/(kg K)."},
    {0},
};

static bool read_material(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    if (cJSON_IsObject(value))
        return KEY_OBJECT.read(reader, key, value, target);
    int index = 0;
    if (!KEY_CHOICE.read(reader, key, value, &index))
        return key_fail(reader, "%s For any other, give {\"conductivity\", \"density\", \"specific_heat\"}.",
                        reader->error->detail);
    *(struct material *)target = named_materials[index];
    return true;
}

static const char *const boundary_names[] = {"insulated", NULL};

static const struct key boundary_keys[] = {
    {"temperature", &KEY_OPTIONAL_NUMBER, offsetof(struct boundary, temperature), .help = "The face is held at this."},
    {"flux", &KEY_OPTIONAL_NUMBER, offsetof(struct boundary, flux), .help = "Or this many W/m² go into the body."},
    {0},
};

static bool read_boundary(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct boundary *boundary = target;
    boundary->given = true;
    int index = 0;
    if (!cJSON_IsObject(value))
        return KEY_CHOICE.read(reader, key, value, &index) ||
               key_fail_kind(reader, value, "\"insulated\", {\"temperature\": ...} or {\"flux\": ...}");
    if (!KEY_OBJECT.read(reader, key, value, boundary))
        return false;
    if (boundary->temperature.given == boundary->flux.given)
        return key_fail(reader, "Give a face either a \"temperature\" or a \"flux\".");
    return true;
}

static const struct key_kind KEY_MATERIAL = {"an object, or a name", read_material, FORM_CHOICE | FORM_OBJECT};
static const struct key_kind KEY_BOUNDARY = {"an object, or a name", read_boundary, FORM_CHOICE | FORM_OBJECT};

#define FACE_KEY(name, number)                                                                                         \
    {                                                                                                                  \
        name, &KEY_BOUNDARY, offsetof(struct boundaries, faces[number]),                                               \
            .choices = boundary_names, .members = boundary_keys, .help = "That face, with the same keys as `default`." \
    }

static const struct key boundaries_keys[] = {
    {"default", &KEY_BOUNDARY, offsetof(struct boundaries, fallback), .fallback = "\"insulated\"",
     .choices = boundary_names, .members = boundary_keys, .help = "Every face that is not named."},
    FACE_KEY("x_min", 0),
    FACE_KEY("x_max", 1),
    FACE_KEY("y_min", 2),
    FACE_KEY("y_max", 3),
    FACE_KEY("z_min", 4),
    FACE_KEY("z_max", 5),
    {0},
};

static const struct key heat_time_keys[] = {
    {"step", &KEY_NUMBER_OR_AUTO, offsetof(struct time_span, step), .fallback = "\"auto\"", .positive = true,
     .help = "The longest step, in seconds. No step is longer than 0.9 of the stability limit."},
    {.members = time_keys},
};

static const char *const modes[] = {"evolve", NULL};
static const char *const methods[] = {"auto", "explicit", NULL};
static const char *const temperature_units[] = {"C", "K", NULL};
static const struct key probe_key = {.kind = &KEY_PER_AXIS};

const struct key heat_keys[] = {
    {"precision", &KEY_CHOICE, offsetof(struct heat_plan, precision), .fallback = "\"double\"",
     .choices = precision_names, .help = "How fields are computed and stored."},
    {"grid", &KEY_GRID, offsetof(struct heat_plan, grid), .required = true, .members = grid_keys,
     .help = "The body, in metres. `points` counts cells, and `min` and `max` are its faces."},
    {"material", &KEY_MATERIAL, offsetof(struct heat_plan, material), .required = true, .choices = material_names,
     .members = material_keys, .help = "What the whole body is made of."},
    {"temperature_unit", &KEY_CHOICE, offsetof(struct heat_plan, temperature_unit), .fallback = "\"C\"",
     .choices = temperature_units, .help = "The unit of every temperature, in the job and in its results."},
    {"initial", &KEY_FIELD, offsetof(struct heat_plan, initial), .required = true,
     .help = "The temperature at the start."},
    {"source", &KEY_FIELD, offsetof(struct heat_plan, source), .fallback = "0", .help = "Q, in W/m³."},
    {"boundaries", &KEY_OBJECT, offsetof(struct heat_plan, boundaries), .fallback = "{}", .members = boundaries_keys,
     .help = "What holds at each face."},
    {"mode", &KEY_CHOICE, offsetof(struct heat_plan, mode), .fallback = "\"evolve\"", .choices = modes,
     .help = "Follows the temperature through time."},
    {"method", &KEY_CHOICE, offsetof(struct heat_plan, method), .fallback = "\"auto\"", .choices = methods,
     .help = "`explicit` is forward Euler. The summary says what `auto` picked."},
    {"time", &KEY_OBJECT, offsetof(struct heat_plan, time), .required = true, .members = heat_time_keys,
     .help = "How far to go, in seconds."},
    {"probes", &KEY_NAMED, offsetof(struct heat_plan, probes), .fallback = "{}", .item = &probe_key,
     .size = sizeof(struct per_axis), .most = 200, .help = "A point for each name gives the series `probe_NAME`."},
    {"output", &KEY_OBJECT, offsetof(struct heat_plan, output), .fallback = "{}", .members = output_keys,
     .help = "What to store, and when."},
    {0},
};
