/* Opening the job that a field comes from. A sweep does that once, whatever indices its points pick. */
#include "base/files.h"
#include "base/suggestion.h"
#include "sim/directory.h"
#include "sim/grid/field_data.h"

#include <inttypes.h>
#include <string.h>

bool field_read_other_job(const struct field_loading *loading, struct job *other)
{
    const struct source *source = &loading->field->source;
    const char *pointer = source_pointer(loading->arena, source, "job");
    const char *directory = source_directory(loading->arena, loading->job->directory, source->job);
    if (!file_exists(arena_printf(loading->arena, "%s/" JOB_SPEC, directory)))
        return fail_at(loading->error, pointer,
                       "Job %" PRId64 " is not in this job's directory. Copy or link its directory to " JOB_SOURCES
                       "/%" PRId64 " there.",
                       source->job, source->job);
    return job_load(other, loading->arena, directory, loading->error) ||
           fail_at(loading->error, pointer, "The spec of job %" PRId64 " cannot be read. %s", source->job,
                   loading->error->detail);
}

static bool find_array(const struct field_loading *loading, struct mapped_array *mapped, const cJSON *manifest)
{
    const struct source *source = &loading->field->source;
    struct suggestion suggestion = suggestion_start(loading->arena, source->array);
    const cJSON *entry = NULL;
    cJSON_ArrayForEach(entry, json_get(manifest, "arrays"))
    {
        mapped->array = array_described(entry);
        if (strcmp(mapped->array.name, source->array) == 0)
            return true;
        suggestion_offer(&suggestion, mapped->array.name);
    }
    return fail_at(loading->error, source_pointer(loading->arena, source, "array"),
                   "Job %" PRId64 " has no array \"%s\". %s", source->job, source->array,
                   suggestion_text(loading->arena, &suggestion, "arrays"));
}

static bool map_array(const struct field_loading *loading, struct mapped_array *mapped, const char *directory)
{
    struct arena *arena = loading->arena;
    struct error *error = loading->error;
    const struct array *array = &mapped->array;
    bool ok = npy_input_open(&mapped->values, arena, array_path(arena, directory, array->name), error) &&
              (mapped->values.rank == array->layout.rank || fail(error, ERROR_SYSTEM, "Its rank is wrong."));
    for (int axis = 0; ok && axis < array->layout.rank; axis++) {
        struct npy_input *coordinates = &mapped->coordinates[axis];
        if (field_axis_named(array->axes[axis]) < 0 && strcmp(array->axes[axis], "t") != 0)
            continue;
        ok = npy_input_open(coordinates, arena, array_path(arena, directory, array->axes[axis]), error) &&
             ((coordinates->rank == 1 && coordinates->shape[0] == mapped->values.shape[axis]) ||
              fail(error, ERROR_SYSTEM, "It does not match its axis %s.", array->axes[axis]));
    }
    return ok || fail_at(error, loading->field->source.pointer, "%s cannot be read. %s",
                         source_name(arena, &loading->field->source), error->detail);
}

bool field_open_origin(const struct field_loading *loading, struct field_origin *origin)
{
    const struct source *source = &loading->field->source;
    if (!field_read_other_job(loading, &origin->job))
        return false;
    origin->is_pending = source_is_pending(loading->job, source);
    if (origin->is_pending)
        return true;
    const char *directory = origin->job.directory;
    if (!file_exists(manifest_path(loading->arena, directory)))
        return fail_at(loading->error, source_pointer(loading->arena, source, "job"),
                       "The results of job %" PRId64 " are not to be had: it is not done, or is deleted.", source->job);
    const cJSON *manifest = manifest_read(loading->arena, directory, loading->error);
    return manifest && find_array(loading, &origin->mapped, manifest) && map_array(loading, &origin->mapped, directory);
}
