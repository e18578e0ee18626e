/* Adding arrays and appending to them. What reaches the disk, and when, is in result_files.c. */
#include "base/trees.h"
#include "sim/result_files.h"

#include "base/files.h"
#include "sim/directory.h"

#include <float.h>
#include <string.h>

enum { TRANSFER_DOUBLES = 512 * KIB, MOST_PENDING_VALUES = 512 };

struct results *results_open(struct arena *arena, const char *job_directory, bool resumes, struct error *error)
{
    const char *directory = arena_printf(arena, "%s/" JOB_RESULTS, job_directory);
    if ((!resumes && !tree_remove(directory, error)) || !directory_make(directory, error))
        return NULL;
    struct result_store *store = arena_alloc(arena, sizeof *store);
    *store = (struct result_store){arena, job_directory, resumes, .ok = true, .error = error};
    struct results *results = arena_alloc(arena, sizeof *results);
    *results = (struct results){store, arena, error, WRITER_JOB, .ok = true};
    return results;
}

bool results_ok(const struct results *results)
{
    return results->ok && results->store->ok;
}

static void fail_by_fault(struct results *results, const char *name, const char *what)
{
    struct error error;
    error_set(&error, ERROR_SYSTEM, NULL, "The array %s %s. This is a fault in simqd.", name, what);
    store_fail(results->store, &error);
}

static bool is_coordinate(const struct array *array)
{
    return array->layout.rank == 1 && strcmp(array->name, array->axes[0]) == 0;
}

static bool same_layout(const struct array_layout *a, const struct array_layout *b)
{
    return a->dtype == b->dtype && a->rank == b->rank &&
           memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

static struct result_file *file_for(struct results *results, const struct array *array)
{
    struct result_store *store = results->store;
    struct result_file *file = results->writer == WRITER_JOB ? NULL : store_find(store, array->name);
    if (!file) {
        bool is_swept = results->writer == WRITER_POINT && !is_coordinate(array);
        file = store_add(store, array, results->writer != WRITER_JOB, is_swept);
        file->is_left_out = is_swept && store->has_whole_point;
    } else if (!same_layout(&file->array.layout, &array->layout)) {
        file->is_left_out = store->manifest_is_stale = true;
        if (!file->is_swept)
            fail_by_fault(results, array->name, "is a coordinate, yet differs from point to point");
    }
    return file;
}

struct result *results_add(struct results *results, const struct array *array)
{
    struct result_file *file = file_for(results, array);
    struct result *result = arena_alloc(results->arena, sizeof *result);
    *result = (struct result){
        .results = results,
        .file = file,
        .origin = file->header_bytes + (file->is_swept ? results->point * file->slot_values * file->value_bytes : 0),
        .values = array_elements(&array->layout) * dtype_parts(array->layout.dtype),
    };
    *(results->last ? &results->last->next : &results->first) = result;
    *(file->last_writer ? &file->last_writer->next_writer : &file->first_writer) = result;
    return results->last = file->last_writer = result;
}

struct result *results_find(struct results *results, const char *name)
{
    /* Series are filled in the same order at every sample. */
    struct result *result = results->last_found ? results->last_found->next : NULL;
    if (!result || strcmp(result->file->array.name, name) != 0)
        result = results->first;
    while (result && strcmp(result->file->array.name, name) != 0)
        result = result->next;
    return results->last_found = result;
}

struct result *result_go_to(struct results *results, const struct array *array, int64_t written)
{
    struct result *result = results_find(results, array->name);
    result = result ? result : results_add(results, array);
    store_flush_one(results->store, result);
    result->written = written;
    return result;
}

/* A difference that is negative or NaN shows in the sum, which has no branch to keep it from being vectorised. */
static bool all_within(const double *doubles, int64_t count, double limit)
{
    double excess = 0;
#pragma omp simd reduction(+ : excess)
    for (int64_t i = 0; i < count; i++) {
        double margin = limit - fabs(doubles[i]);
        excess += fabs(margin) - margin;
    }
    return excess == 0;
}

static bool none_beyond(const double *doubles, int64_t count, double limit)
{
    bool is_beyond = false;
    for (int64_t i = 0; i < count; i++)
        is_beyond |= fabs(doubles[i]) > limit;
    return !is_beyond;
}

void result_allow_gaps(struct result *result)
{
    result->may_have_gaps = true;
}

static bool may_append(struct result *result, const double *doubles, int64_t count)
{
    struct results *results = result->results;
    const struct array *array = &result->file->array;
    bool is_single = dtype_of_part(array->layout.dtype) == DTYPE_FLOAT32;
    if (results_ok(results) && count > result->values - result->written)
        fail_by_fault(results, array->name, "was overfilled");
    if (results_ok(results) &&
        !(result->may_have_gaps ? none_beyond : all_within)(doubles, count, is_single ? FLT_MAX : DBL_MAX))
        results->ok = fail(results->error, ERROR_INVALID,
                           "The result %s is not finite%s. Look for an input that is far too large or too small.",
                           array->name, is_single ? " in single precision" : "");
    return results_ok(results);
}

static void write_through(struct result *result, const double *doubles, int64_t count)
{
    struct result_store *store = result->results->store;
    struct result_file *file = result->file;
    enum dtype dtype = file->array.layout.dtype;
    bool converts = dtype_of_part(dtype) != DTYPE_FLOAT64;
    int64_t most = converts ? SCRATCH_BYTES / file->value_bytes : count;
    for (int64_t done = 0; done < count; done += most) {
        int64_t piece = LESSER(count - done, most);
        if (converts)
            dtype_from_doubles(dtype, doubles + done, piece, store_scratch(store));
        store_write(store, file, converts ? (const void *)store->scratch : doubles, piece * file->value_bytes,
                    result->origin + (result->written + done) * file->value_bytes);
    }
}

void result_append(struct result *result, const double *doubles, int64_t count)
{
    const struct result_file *file = result->file;
    if (count == 0 || !may_append(result, doubles, count))
        return;
    int64_t room = LESSER(result->values, MOST_PENDING_VALUES);
    if (result->pending_values + count > room)
        store_flush_one(result->results->store, result);
    if (count > room) {
        write_through(result, doubles, count);
    } else {
        if (!result->pending)
            result->pending = arena_alloc(result->results->arena, (size_t)(room * file->value_bytes));
        dtype_from_doubles(file->array.layout.dtype, doubles, count,
                           result->pending + result->pending_values * file->value_bytes);
        result->pending_values += count;
    }
    result->written += count;
}

void result_append_one(struct result *result, double value)
{
    result_append(result, &value, 1);
}

void result_append_from_device(struct result *result, struct device *device, const void *doubles, int64_t count)
{
    struct result_store *store = result->results->store;
    if (!store->transfer)
        store->transfer = arena_alloc(store->arena, TRANSFER_DOUBLES * sizeof(double));
    for (int64_t done = 0; done < count && results_ok(result->results); done += TRANSFER_DOUBLES) {
        int64_t piece = LESSER(count - done, TRANSFER_DOUBLES);
        if (!device->ops->download(device, store->transfer, (const double *)doubles + done,
                                   (size_t)piece * sizeof(double)))
            store_fail(store, device->error);
        result_append(result, store->transfer, piece);
    }
}

void results_add_curve(struct results *results, struct array array, const char *axis, const double *values,
                       int64_t count)
{
    array_add_axis(&array, axis, count);
    result_append(results_add(results, &array), values, count);
}

bool results_check_full(struct results *results)
{
    for (const struct result *result = results->first; result && results_ok(results); result = result->next)
        if (result->written != result->values && !result->file->is_left_out)
            fail_by_fault(results, result->file->array.name, "was not filled");
    return results_ok(results);
}
