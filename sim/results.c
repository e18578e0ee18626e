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
    bool resumes;
    const struct result *last_published;
    bool ok;
};

struct results *results_open(struct arena *arena, const char *job_directory, bool resumes, struct error *error)
{
    const char *directory = arena_printf(arena, "%s/" JOB_RESULTS, job_directory);
    if ((!resumes && !tree_remove(directory, error)) || !directory_make(directory, error))
        return NULL;
    struct results *results = arena_alloc(arena, sizeof *results);
    *results = (struct results){
        .arena = arena, .error = error, .job_directory = job_directory, .resumes = resumes, .ok = true};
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

static int64_t doubles_in(const struct array_layout *layout)
{
    return array_elements(layout) * (int64_t)(dtype_size(layout->dtype) / sizeof(double));
}

struct result *results_add(struct results *results, const struct array *array)
{
    struct result *result = arena_alloc(results->arena, sizeof *result);
    *result = (struct result){results, .array = *array, .missing = doubles_in(&array->layout)};
    result->array.name = arena_copy(results->arena, array->name);
    *(results->last ? &results->last->next : &results->first) = result;
    results->last = result;

    struct buffer *header = buffer_new(results->arena, BUFFER_NO_CEILING);
    npy_add_header(header, &array->layout);
    const char *path = array_path(results->arena, results->job_directory, array->name);
    result->file = fopen(path, results->resumes && file_exists(path) ? "r+e" : "wxe");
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

/* `outcome` is NULL until the job is done. */
static bool write_manifest(const struct results *results, const cJSON *outcome, struct error *error)
{
    struct arena arena = {0};
    cJSON *manifest = json_new_object(&arena);
    json_set_number(manifest, "version", MANIFEST_VERSION);
    json_set_string(manifest, "program", "simqd " SIMQD_VERSION);
    for (const cJSON *member = outcome ? outcome->child : NULL; member; member = member->next)
        json_set_copy(manifest, member->string, member);
    cJSON *arrays = cJSON_AddArrayToObject(manifest, "arrays");
    for (const struct result *result = results->first; result; result = result->next)
        array_describe(&result->array, json_append_object(arrays));
    bool ok = file_replace(manifest_path(&arena, results->job_directory), json_text(&arena, manifest), error);
    arena_release(&arena);
    return ok;
}

static bool flush(struct results *results)
{
    for (struct result *result = results->first; result; result = result->next)
        check_written(result, result->file && fflush(result->file) == 0);
    return results->ok;
}

bool results_publish(struct results *results)
{
    struct error later; /* which must not hide the error that ended a run */
    flush(results);
    if (results->last_published != results->last &&
        !write_manifest(results, NULL, results->ok ? results->error : &later))
        results->ok = false;
    results->last_published = results->last;
    return results->ok;
}

bool results_sync(struct results *results)
{
    results->ok = results_publish(results) && tree_sync(results->job_directory, results->error);
    return results->ok;
}

bool results_commit(struct results *results, const cJSON *outcome)
{
    for (const struct result *result = results->first; result && results->ok; result = result->next)
        if (result->missing != 0)
            return fail(results->error, ERROR_SYSTEM, "The array %s was not filled. This is a fault in simqd.",
                        result->array.name);
    return flush(results) && write_manifest(results, outcome, results->error) &&
           tree_sync(results->job_directory, results->error);
}

cJSON *results_positions(const struct results *results)
{
    cJSON *positions = must_have(cJSON_CreateArray());
    for (const struct result *result = results->first; result; result = result->next) {
        cJSON *entry = json_append_object(positions);
        array_describe(&result->array, entry);
        json_set_number(entry, "written", (double)(doubles_in(&result->array.layout) - result->missing));
    }
    return positions;
}

static int64_t written_of(const cJSON *position)
{
    return (int64_t)json_get_number(position, "written", 0);
}

static int64_t offset_of(const cJSON *position)
{
    struct array array = array_described(position);
    return npy_header_size(&array.layout) + written_of(position) * (int64_t)sizeof(double);
}

bool results_reach(const char *job_directory, const cJSON *positions)
{
    struct arena arena = {0};
    const cJSON *position = positions ? positions->child : NULL;
    while (position &&
           file_size(array_path(&arena, job_directory, json_get_string(position, "name", ""))) >= offset_of(position))
        position = position->next;
    arena_release(&arena);
    return position == NULL;
}

/* Rows beyond a position are left where they are: the run is about to write the same ones again. */
bool results_restore(struct results *results, const cJSON *positions)
{
    for (const cJSON *position = positions->child; position && results->ok; position = position->next) {
        struct array array = array_described(position);
        struct result *result = results_find(results, array.name);
        result = result ? result : results_add(results, &array);
        result->missing = doubles_in(&result->array.layout) - written_of(position);
        check_written(result, result->file && fseeko(result->file, offset_of(position), SEEK_SET) == 0);
    }
    return results_publish(results);
}
