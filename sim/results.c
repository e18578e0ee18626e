#include "sim/results.h"

#include "base/files.h"
#include "sim/directory.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TRANSFER_DOUBLES = 512 * KIB };

struct result {
    struct results *results;
    struct result *next;
    struct array array;
    FILE *file;
    int64_t missing; /* doubles */
};

struct results {
    struct arena *arena;
    struct error *error;
    const char *job_directory;
    struct result *first, *last;
    struct result *last_found;
    double *transfer;
    bool ok;
};

void array_add_axis(struct array *array, const char *name, int64_t length)
{
    array->axes[array->layout.rank] = name;
    array->layout.shape[array->layout.rank++] = length;
}

const char *results_array_path(struct arena *arena, const char *job_directory, const char *name)
{
    return arena_printf(arena, "%s/" JOB_RESULTS "/%s.npy", job_directory, name);
}

static const char *manifest_path(struct arena *arena, const char *job_directory)
{
    return arena_printf(arena, "%s/" JOB_RESULTS "/manifest.json", job_directory);
}

cJSON *results_read_manifest(struct arena *arena, const char *job_directory, struct error *error)
{
    cJSON *manifest = json_parse_file(arena, manifest_path(arena, job_directory), error);
    if (!manifest)
        error_set(error, ERROR_SYSTEM, NULL, "The job's list of results cannot be read. %s", error->detail);
    return manifest;
}

struct results *results_open(struct arena *arena, const char *job_directory, struct error *error)
{
    const char *directory = arena_printf(arena, "%s/" JOB_RESULTS, job_directory);
    if (!tree_remove(directory, error) || !directory_make(directory, error))
        return NULL;
    struct results *results = arena_alloc(arena, sizeof *results);
    *results = (struct results){.arena = arena, .error = error, .job_directory = job_directory, .ok = true};
    return results;
}

bool results_ok(const struct results *results)
{
    return results->ok;
}

static void check_written(struct result *result, bool written)
{
    if (!written && result->results->ok)
        result->results->ok = fail_errno(result->results->error, "Cannot write the array %s", result->array.name);
}

static void close_file(void *thing)
{
    struct result *result = thing;
    if (result->file)
        fclose(result->file);
}

struct result *results_add(struct results *results, const struct array *array)
{
    struct result *result = arena_alloc(results->arena, sizeof *result);
    int64_t doubles_each = (int64_t)(dtype_size(array->layout.dtype) / sizeof(double));
    *result = (struct result){results, .array = *array, .missing = array_elements(&array->layout) * doubles_each};
    result->array.name = arena_copy(results->arena, array->name);
    *(results->last ? &results->last->next : &results->first) = result;
    results->last = result;

    struct buffer *header = buffer_new(results->arena, BUFFER_NO_CEILING);
    npy_add_header(header, &array->layout);
    result->file = fopen(results_array_path(results->arena, results->job_directory, array->name), "wxe");
    arena_defer(results->arena, close_file, result);
    check_written(result, result->file && fwrite(header->data, header->length, 1, result->file) == 1);
    return result;
}

struct result *results_find(struct results *results, const char *name)
{
    /* Series are filled in the same order at every sample. */
    struct result *result = results->last_found ? results->last_found->next : NULL;
    if (!result || strcmp(result->array.name, name) != 0)
        result = results->first;
    while (result && strcmp(result->array.name, name) != 0)
        result = result->next;
    results->last_found = result;
    return result;
}

void result_append(struct result *result, const double *doubles, int64_t count)
{
    struct results *results = result->results;
    for (int64_t i = 0; i < count && results->ok; i++)
        if (!isfinite(doubles[i]))
            results->ok = fail(results->error, ERROR_INVALID,
                               "The result %s is not finite. Look for an input that is far too large or too small.",
                               result->array.name);
    if (results->ok)
        check_written(result, fwrite(doubles, sizeof *doubles, (size_t)count, result->file) == (size_t)count);
    result->missing -= count;
}

void result_append_one(struct result *result, double value)
{
    result_append(result, &value, 1);
}

void result_append_from_device(struct result *result, struct device *device, const void *doubles, int64_t count)
{
    struct results *results = result->results;
    if (!results->transfer)
        results->transfer = arena_alloc(results->arena, TRANSFER_DOUBLES * sizeof(double));
    for (int64_t done = 0; done < count && results->ok; done += TRANSFER_DOUBLES) {
        int64_t piece = LESSER(count - done, TRANSFER_DOUBLES);
        results->ok = device->ops->download(device, results->transfer, (const double *)doubles + done,
                                            (size_t)piece * sizeof(double));
        result_append(result, results->transfer, piece);
    }
    /* The disk can work on a large array while the device goes on, which shortens the sync at the end. */
    if (results->ok && count >= TRANSFER_DOUBLES)
        sync_file_range(fileno(result->file), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void results_add_curve(struct results *results, struct array array, const char *axis, const double *values,
                       int64_t count)
{
    array_add_axis(&array, axis, count);
    result_append(results_add(results, &array), values, count);
}

static void describe(cJSON *entry, const struct array *array)
{
    json_set_string(entry, "name", array->name);
    json_set_string(entry, "dtype", dtype_name(array->layout.dtype));
    cJSON *shape = cJSON_AddArrayToObject(entry, "shape");
    for (int axis = 0; axis < array->layout.rank; axis++)
        cJSON_AddItemToArray(shape, cJSON_CreateNumber((double)array->layout.shape[axis]));
    json_set(entry, "axes", cJSON_CreateStringArray(array->axes, array->layout.rank));
    json_set_string(entry, "unit", array->unit);
    json_set_string(entry, "description", array->description);
}

bool results_commit(struct results *results, const cJSON *summary, const cJSON *warnings)
{
    cJSON *manifest = json_new_object(results->arena);
    json_set_number(manifest, "version", MANIFEST_VERSION);
    json_set_string(manifest, "program", "simqd " SIMQD_VERSION);
    json_set_copy(manifest, "summary", summary);
    json_set_copy(manifest, "warnings", warnings);
    cJSON *arrays = cJSON_AddArrayToObject(manifest, "arrays");
    for (struct result *result = results->first; result && results->ok; result = result->next) {
        if (result->missing != 0)
            return fail(results->error, ERROR_SYSTEM, "The array %s was not filled. This is a fault in simqd.",
                        result->array.name);
        check_written(result, fflush(result->file) == 0);
        describe(json_append_object(arrays), &result->array);
    }
    const char *path = manifest_path(results->arena, results->job_directory);
    return results->ok && file_replace(path, json_text(results->arena, manifest), results->error) &&
           tree_sync(results->job_directory, results->error);
}
