#include "sim/job.h"

#include "base/files.h"
#include "base/text.h"
#include "sim/directory.h"
#include "sim/job_types.h"
#include "sim/source.h"
#include "sim/sweep/sweep.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

#define DECLARE(name) extern const struct job_type name##_type;
#define ADDRESS(name) &name##_type,
#define NAME(name) #name,

JOB_TYPES(DECLARE)
const struct job_type *const job_types[] = {JOB_TYPES(ADDRESS) NULL};
static const char *const type_names[] = {JOB_TYPES(NAME) NULL};

const char *const precision_names[] = {"double", "single", NULL};

enum { MOST_GPUS = 64 };

const struct job_type *job_type_named(const char *name)
{
    const struct job_type *const *type = job_types;
    while (*type && strcmp((*type)->name, name) != 0)
        type++;
    return *type;
}

static bool read_type(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    int index = 0;
    if (!KEY_CHOICE.read(reader, key, value, &index))
        return false;
    *(const struct job_type **)target = job_types[index];
    return true;
}

static bool read_device(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    static const char numbered[] = "gpu:";
    struct device_request *request = target;
    int64_t index = -1;
    if (cJSON_IsString(value) && strncasecmp(value->valuestring, numbered, strlen(numbered)) == 0) {
        if (!text_to_integer(value->valuestring + strlen(numbered), &index) || index < 0 || index >= MOST_GPUS)
            return key_fail_kind(reader, value, "\"gpu:\" and a GPU's number, such as \"gpu:0\"");
        *request = (struct device_request){WANTS_GPU, (int)index};
        return true;
    }
    request->gpu_index = -1;
    return KEY_CHOICE.read(reader, key, value, &request->kind);
}

static const struct key_kind KEY_TYPE = {"a choice", read_type, FORM_CHOICE};
static const struct key_kind KEY_DEVICE = {"`gpu:N`, or a choice", read_device, FORM_CHOICE,
                                           "{\"type\": \"string\", \"pattern\": \"^gpu:[0-9]+$\"}"};

static const char *const device_names[] = {"auto", "gpu", "cpu", "slurm", NULL};
static const struct key tag_key = {.kind = &KEY_TEXT, .least = 1, .most = 100};
static const struct key range_key = {.kind = &KEY_RANGE};
static const struct key id_key = {.kind = &KEY_INTEGER, .positive = true};

const struct key job_changeable_keys[] = {
    {"name", &KEY_TEXT, offsetof(struct job, name), .fallback = "\"\"", .most = 500,
     .help = "Free text, for finding the job again."},
    {"tags", &KEY_LIST, offsetof(struct job, tags), .fallback = "[]", .item = &tag_key, .size = sizeof(char *),
     .most = 50, .help = "Short texts, for finding the job again."},
    {"priority", &KEY_INTEGER, offsetof(struct job, priority), .fallback = "0", .least = -10, .most = 10,
     .help = "Orders the owner's own jobs, highest first. An admin's value counts across owners."},
    {"time_limit", &KEY_NUMBER, offsetof(struct job, time_limit), .positive = true,
     .help = "Seconds of running, over all attempts, after which the job fails with its checkpoint kept."},
    {"shared", &KEY_FLAG, offsetof(struct job, shared), .fallback = "false",
     .help = "Lets every user read the job and its results."},
    {"keep", &KEY_FLAG, offsetof(struct job, keep), .fallback = "false",
     .help = "Spares the job when old ones are cleaned up."},
    {0},
};

const struct key job_keys[] = {
    {"type", &KEY_TYPE, offsetof(struct job, type), .required = true, .choices = type_names,
     .help = "What to compute, such as \"heat\"."},
    {"device", &KEY_DEVICE, offsetof(struct job, device), .fallback = "\"auto\"", .choices = device_names,
     .help = "Where to run. `auto` is a GPU if the box has one, and `slurm` a node of the cluster. A job that "
             "asks for a GPU never runs on the CPU."},
    {"after", &KEY_LIST, offsetof(struct job, after), .fallback = "[]", .item = &id_key, .size = sizeof(int64_t),
     .most = 1000, .help = "Ids of jobs that must be done first. If one ends otherwise, this job fails."},
    {"constants", &KEY_CONSTANTS, .fallback = "{}",
     .help = "Names for numbers, for use in expressions. Each may use those before it."},
    {"sweep", &KEY_NAMED, offsetof(struct job, swept), .item = &range_key, .size = sizeof(struct range),
     .most = SWEEP_MOST_NAMES,
     .help = "Constants with a range each. The job runs every combination, and its arrays get an axis for each name."},
    {.members = job_changeable_keys},
};

bool job_read_with(struct job *job, struct arena *arena, cJSON *spec, struct constants given, struct error *error)
{
    *job =
        (struct job){.arena = arena, .spec = spec, .point_count = 1, .warnings = json_own(arena, cJSON_CreateArray())};
    struct reader reader = {
        .arena = arena, .error = error, .pointer = buffer_new(arena, BUFFER_NO_CEILING), .constants = given};
    reader.inputs = job->inputs = inputs_new(arena);
    if (!cJSON_IsObject(spec))
        return key_fail_kind(&reader, spec, "one job: an object, such as {\"type\": \"heat\", ...}");

    /* The type comes first, because it says which other keys there are. */
    if (!key_read(&reader, &job_keys[0], spec, job))
        return false;
    if (!keys_check_names(&reader, spec, job_keys, job->type->keys))
        return strcmp(error->field, "/precision") == 0 &&
               fail_at(error, "/precision", "A %s job is always in double precision. Remove this.", job->type->name);
    job->plan = arena_alloc(arena, job->type->plan_size);
    return keys_read(&reader, job_keys, spec, job) && keys_read(&reader, job->type->keys, spec, job->plan);
}

bool job_read(struct job *job, struct arena *arena, cJSON *spec, struct error *error)
{
    const cJSON *sweep = json_get(spec, "sweep");
    if (!cJSON_IsObject(sweep) || !sweep->child)
        return job_read_with(job, arena, spec, (struct constants){0}, error);
    *job = (struct job){.arena = arena, .spec = spec};
    return sweep_read(job, error);
}

/* Most of the common keys only steer the queue, and may change while a job is stopped. */
static bool bears_on_results(const char *name)
{
    for (const struct key *key = key_from(job_keys); key; key = key_from(key + 1))
        if (strcmp(key->name, name) == 0)
            return key->kind == &KEY_TYPE || key->kind == &KEY_CONSTANTS || key->item == &range_key;
    return true;
}

static uint32_t fingerprint_of(struct arena *arena, const cJSON *spec)
{
    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    for (const cJSON *member = spec->child; member; member = member->next) {
        if (member->string && bears_on_results(member->string)) {
            json_print_string(text, member->string);
            json_print(text, member);
        }
    }
    return (uint32_t)crc32_z(0, (const Bytef *)text->data, text->length);
}

bool job_load(struct job *job, struct arena *arena, const char *directory, struct error *error)
{
    cJSON *spec = json_parse_file(arena, arena_printf(arena, "%s/" JOB_SPEC, directory), error);
    /* Taken before defaults are filled in, since a later version may have more of them. */
    uint32_t fingerprint = spec ? fingerprint_of(arena, spec) : 0;
    if (!spec || !job_read(job, arena, spec, error))
        return false;
    job->fingerprint = fingerprint;
    job->directory = directory;
    return true;
}

bool job_read_changes(struct job *job, struct arena *arena, cJSON *changes, struct error *error)
{
    *job = (struct job){.arena = arena};
    struct reader reader = {.arena = arena, .error = error, .pointer = buffer_new(arena, BUFFER_NO_CEILING)};
    if (!cJSON_IsObject(changes))
        return key_fail_kind(&reader, changes, "an object, such as {\"priority\": 5}");
    if (!keys_check_names(&reader, changes, job_changeable_keys, NULL))
        return fail_at(error, error->field, "%s To change any other, submit the job again.", error->detail);
    for (const struct key *key = job_changeable_keys; key->name; key++) {
        if (!json_get(changes, key->name))
            continue;
        if (!key_read(&reader, key, changes, job))
            return false;
        if (!json_get(changes, key->name))
            json_set(changes, key->name, cJSON_CreateNull());
    }
    return true;
}

bool job_plan(struct job *job, struct machine machine, struct error *error)
{
    job->machine = machine;
    if (!(job->sweep ? sweep_plan(job, error) : job->type->plan(job, error)))
        return false;
    job->estimate.memory_bytes += machine.is_gpu ? 0 : job->inputs->held_bytes;
    return true;
}

cJSON *job_report(const struct job *job)
{
    cJSON *report = json_new_object(job->arena);
    cJSON_AddItemReferenceToObject(report, "spec", job->spec);
    cJSON_AddItemReferenceToObject(report, "warnings", job->warnings);
    cJSON *estimate = cJSON_AddObjectToObject(report, "estimate");
    json_set_number(estimate, "seconds", job->estimate.seconds);
    json_set_number(estimate, "memory_bytes", ceil(job->estimate.memory_bytes));
    json_set_number(estimate, "result_bytes", ceil(job->estimate.result_bytes));
    json_set_number(estimate, "checkpoint_bytes", ceil(job->estimate.checkpoint_bytes));
    json_set_string(report, "size_pointer", job->estimate.size_pointer);
    return report;
}

const char *job_file(const struct job *job, const char *name, const char *pointer, struct error *error)
{
    if (!job_file_name_is_valid(name)) {
        error_set(error, ERROR_INVALID, pointer, "\"%.80s\" cannot name an uploaded file. %s", name,
                  job_file_name_help);
        return NULL;
    }
    const char *path = job->directory ? arena_printf(job->arena, "%s/" JOB_FILES "/%s", job->directory, name) : NULL;
    if (!path || !file_exists(path)) {
        error_set(error, ERROR_INVALID, pointer,
                  "No file named \"%s\" came with the job. Send both: curl -F job=@job.json -F file=@%s", name, name);
        return NULL;
    }
    return path;
}

void job_fix_coordinates(struct job *job, const char *pointer, const double *values, int64_t count)
{
    struct list *list = &job->coordinates;
    struct fixed_coordinates *longer = arena_alloc(job->arena, (list->count + 1) * sizeof *longer);
    if (list->count > 0)
        memcpy(longer, list->items, list->count * sizeof *longer);
    longer[list->count++] = (struct fixed_coordinates){pointer, count, values};
    list->items = longer;
}

void job_warn(struct job *job, const char *format, ...)
{
    char sentence[ERROR_DETAIL_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(sentence, sizeof sentence, format, values);
    va_end(values);
    cJSON_AddItemToArray(job->warnings, cJSON_CreateString(sentence));
}
