#include "sim/source.h"

#include "base/files.h"
#include "base/text.h"
#include "sim/attachments.h"
#include "sim/directory.h"
#include "sim/job.h"
#include "sim/manifest.h"
#include "sim/parsed.h"

#include <inttypes.h>
#include <string.h>

struct inputs *inputs_new(struct arena *arena)
{
    struct inputs *inputs = arena_alloc(arena, sizeof *inputs);
    *inputs = (struct inputs){arena, buffer_new(arena, BUFFER_NO_CEILING)};
    return inputs;
}

/* Not an expression, since which jobs to wait for cannot change from point to point of a sweep. */
static bool read_id(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    return cJSON_IsNumber(value) ? KEY_INTEGER.read(reader, key, value, target)
                                 : key_fail_kind(reader, value, "a job's id, as a plain number");
}

static bool read_pick(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct pick *pick = target;
    const char *text = cJSON_IsString(value) ? value->valuestring : "";
    if (!strchr(text, ':') || strchr(text, '?'))
        return KEY_INTEGER.read(reader, key, value, &pick->start);

    return pick_read_range(pick, reader->arena, text) ||
           key_fail_kind(reader, value, "an index, or START:STOP:STEP in whole numbers with a step of at least 1");
}

/* An axis may be named after a sweep, and so be longer than a name that a user gives. */
static bool read_picks(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct list *picks = target;
    if (!cJSON_IsObject(value) || cJSON_GetArraySize(value) > ARRAY_MOST_AXES)
        return key_fail_kind(reader, value, "an object with an index for some of the array's axes, as in {\"t\": 0}");
    struct pick *items = picks->items = arena_alloc(reader->arena, ARRAY_MOST_AXES * sizeof *items);
    picks->names = arena_alloc(reader->arena, ARRAY_MOST_AXES * sizeof *picks->names);
    for (cJSON *member = value->child; member; member = member->next, picks->count++) {
        picks->names[picks->count] = member->string;
        if (!key_read_item(reader, key->item, member, 0, &items[picks->count]))
            return false;
    }
    return true;
}

static bool fail_member(struct reader *reader, const char *name, const char *sentence)
{
    json_pointer_add(reader->pointer, name);
    return key_fail(reader, "%s", sentence);
}

static bool read_source(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct source *source = target;
    if (!KEY_OBJECT.read(reader, &(struct key){.kind = &KEY_OBJECT, .members = source_keys}, value, source))
        return false;
    if (!source->file == !source->array)
        return key_fail(reader,
                        "Give {\"file\": NAME}, {\"job\": ID, \"array\": NAME} or {\"job\": ID, \"file\": NAME}.");
    if (source->array && !source->job)
        return fail_member(reader, "job", "\"job\" is missing: \"array\" needs the id of the job that has it.");
    if (source->file && source->at.count > 0)
        return fail_member(reader, "at", "\"at\" goes with \"array\", whose axes have names, and not with \"file\".");
    source_note(reader, source);
    return true;
}

const struct key_kind KEY_JOB_ID = {"a job's id", read_id, FORM_WHOLE};
const struct key_kind KEY_SOURCE = {"a file or another job's array", read_source, FORM_SOURCE};
static const struct key_kind KEY_PICK = {"an index or a range", read_pick, FORM_WHOLE | FORM_EXPRESSION};
static const struct key_kind KEY_PICKS = {"an object of axes", read_picks, FORM_NAMED};
static const struct key pick_key = {.kind = &KEY_PICK};

const struct key source_keys[] = {
    {"file", &KEY_TEXT, offsetof(struct source, file), .help = "The name of a .npy file or a text table."},
    {"job", &KEY_JOB_ID, offsetof(struct source, job), .positive = true,
     .help = "The job that has the file or the array. This one waits until that is done."},
    {"array", &KEY_TEXT, offsetof(struct source, array), .least = 1, .most = 100,
     .help = "One of that job's result arrays, at its last time."},
    {"at", &KEY_PICKS, offsetof(struct source, at), .item = &pick_key,
     .help = "An index, or START:STOP:STEP, for axes of the array, as in a download."},
    {0},
};

void source_note(struct reader *reader, struct source *source)
{
    source->pointer = arena_copy(reader->arena, reader->pointer->data);
    if (source->job && reader->inputs)
        buffer_add(reader->inputs->sources, source, sizeof *source);
}

const char *source_directory(struct arena *arena, const char *job_directory, int64_t id)
{
    return arena_printf(arena, "%s/" JOB_SOURCES "/%" PRId64, job_directory ? job_directory : ".", id);
}

bool source_is_pending(const struct job *job, const struct source *source)
{
    return source->job && job->inputs->is_early &&
           !file_exists(manifest_path(job->arena, source_directory(job->arena, job->directory, source->job)));
}

const char *directory_find_file(struct arena *arena, const char *directory, const char *name)
{
    if (!job_file_name_is_valid(name))
        return NULL;
    const struct attachment *attachment = attachment_named(name);
    const char *places[] = {
        attachment ? attachment_path(arena, directory, attachment) : NULL,
        arena_printf(arena, "%s/" JOB_FILES "/%s", directory, name),
        arena_printf(arena, "%s/" JOB_RESULTS "/%s", directory, name),
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i] && file_exists(places[i]))
            return places[i];
    return NULL;
}

const char *source_file(const struct job *job, const struct source *source, struct error *error)
{
    const char *pointer = source_pointer(job->arena, source, "file");
    if (!source->job)
        return job_file(job, source->file, pointer, error);
    const char *path =
        directory_find_file(job->arena, source_directory(job->arena, job->directory, source->job), source->file);
    if (!path)
        error_set(error, ERROR_INVALID, pointer,
                  "Job %" PRId64 " has no input file or result file named \"%.200s\". Check the name, or upload the "
                  "file and leave \"job\" out.",
                  source->job, source->file);
    return path;
}

static bool fail_swept(const struct job *job, const struct source *source, struct error *error)
{
    return fail_at(error, source_pointer(job->arena, source, "job"),
                   "Job %" PRId64 " is a sweep, with a %s for each point. Download one of them, and upload it.",
                   source->job, source->file);
}

static bool check_promised(const struct job *job, const struct source *source, const char *directory,
                           struct error *error)
{
    const cJSON *spec = json_parse_file(job->arena, arena_printf(job->arena, "%s/" JOB_SPEC, directory), error);
    const struct attachment *attachment = attachment_promised(spec, source->file);
    if (!attachment)
        return fail_at(error, source_pointer(job->arena, source, "file"),
                       "Job %" PRId64 " has no input file or result file named \"%.200s\", and will store none.",
                       source->job, source->file);
    return attachment->joins_points || cJSON_GetArraySize(json_get(spec, "sweep")) == 0 ||
           fail_swept(job, source, error);
}

static bool was_swept(struct arena *arena, const char *directory)
{
    const cJSON *manifest = manifest_read(arena, directory, &(struct error){0});
    const cJSON *array = NULL;
    cJSON_ArrayForEach(array, json_get(manifest, "arrays"))
    {
        if (strcmp(json_get_string(array, "name", ""), "sweep_ok") == 0)
            return true;
    }
    return false;
}

bool source_find_file(const struct job *job, const struct source *source, const char **path, struct error *error)
{
    const char *directory = source_directory(job->arena, job->directory, source->job);
    if (!(*path = source_file(job, source, error)))
        return source_is_pending(job, source) && check_promised(job, source, directory, error);
    const struct attachment *attachment = attachment_named(source->file);
    bool is_result = attachment && strcmp(*path, attachment_path(job->arena, directory, attachment)) == 0;
    return !is_result || attachment->joins_points || !was_swept(job->arena, directory) ||
           fail_swept(job, source, error);
}

const char *source_name(struct arena *arena, const struct source *source)
{
    const char *name = source->file ? source->file : source->array;
    return source->job ? arena_printf(arena, "%s of job %" PRId64, name, source->job) : name;
}

const char *source_parsed_path(const struct job *job, const struct source *source, const char *suffix)
{
    const char *folder = parsed_folder(job->arena, job->directory);
    return folder ? arena_printf(job->arena, "%s/%" PRId64 "-%s%s", folder, source->job, source->file, suffix) : NULL;
}

const char *source_pointer(struct arena *arena, const struct source *source, const char *key)
{
    return arena_printf(arena, "%s/%s", source->pointer, key);
}
