#include "sim/sweep/arrays.h"

#include "sim/range.h"
#include "sim/result_files.h"

#include <string.h>

enum { BLANK_VALUES = 4096 };

void sweep_arrays_open(struct sweep_arrays *arrays, struct results *results, const struct job *job)
{
    struct result_store *store = results->store;
    *arrays =
        (struct sweep_arrays){results, job, arena_alloc(store->arena, (size_t)job->point_count * sizeof(int64_t))};
    for (size_t i = 0; i < job->swept.count; i++) {
        const struct range *range = (const struct range *)job->swept.items + i;
        const char *axis = arena_printf(store->arena, "sweep_%s", job->swept.names[i]);
        const char *description = arena_printf(store->arena, "The swept values of %s", job->swept.names[i]);
        results_add_curve(results, (struct array){axis, "", description}, axis, range->values, range->count);
        array_add_axis(&store->sweep, axis, range->count);
    }
    store->so_far = json_new_object(store->arena);
    sweep_arrays_show(arrays, 0, 0, 0);
}

void sweep_arrays_resume(struct sweep_arrays *arrays, int64_t ended)
{
    int64_t whole = ended;
    for (int64_t i = 0; i < arrays->failed_count; i++)
        whole -= arrays->failed[i] < ended;
    arrays->results->store->has_whole_point = whole > 0;
}

void sweep_arrays_shut(struct results *writer)
{
    writer->ok = false;
    for (struct result *result = writer->first; result; result = result->next)
        store_flush_one(writer->store, result);
}

struct results *sweep_arrays_for_batch(struct sweep_arrays *arrays, struct arena *arena, struct error *error)
{
    struct results *writer = arena_alloc(arena, sizeof *writer);
    *writer = (struct results){arrays->results->store, arena, error, WRITER_BATCH, .ok = true};
    return writer;
}

struct results *sweep_arrays_for_point(struct sweep_arrays *arrays, int64_t point, struct arena *arena,
                                       struct error *error)
{
    struct results *writer = sweep_arrays_for_batch(arrays, arena, error);
    writer->writer = WRITER_POINT;
    writer->point = point;
    return writer;
}

cJSON *sweep_arrays_positions(const struct results *writer)
{
    cJSON *positions = must_have(cJSON_CreateObject());
    for (const struct result *result = writer->first; result; result = result->next) {
        cJSON *position = cJSON_AddObjectToObject(positions, result->file->array.name);
        json_set_number(position, "written", (double)result->written);
        json_set_number(position, "of", (double)result->values);
    }
    return positions;
}

void sweep_arrays_go_to(struct results *writer, const cJSON *positions)
{
    for (const cJSON *position = positions->child; position; position = position->next) {
        const struct result_file *file = store_find(writer->store, position->string);
        struct result *result = result_go_to(writer, &file->array, (int64_t)json_get_number(position, "written", 0));
        /* In an array that is left out, this point's part may be of another size than the file's. */
        result->values = (int64_t)json_get_number(position, "of", 0);
    }
}

static void blank(struct result_store *store, struct result_file *file, int64_t point, int64_t first)
{
    double blanks[BLANK_VALUES];
    int64_t most = LESSER(file->slot_values - first, BLANK_VALUES);
    for (int64_t i = 0; i < most; i++)
        blanks[i] = NAN;
    dtype_from_doubles(file->array.layout.dtype, blanks, most, store_scratch(store));
    for (int64_t at = first; at < file->slot_values; at += most)
        store_write(store, file, store->scratch, LESSER(file->slot_values - at, most) * file->value_bytes,
                    file->header_bytes + (point * file->slot_values + at) * file->value_bytes);
}

/* An array may be added long after a point has failed. */
static void blank_failed_points(const struct sweep_arrays *arrays)
{
    struct result_store *store = arrays->results->store;
    for (struct result_file *file = store->first; file; file = file->next)
        for (; file->is_swept && !file->is_left_out && file->blanked_failures < arrays->failed_count;
             file->blanked_failures++)
            blank(store, file, arrays->failed[file->blanked_failures], 0);
}

/* What the point has written stays until the end, since the last checkpoint may count on it. */
void sweep_arrays_fail(struct sweep_arrays *arrays, int64_t point, struct results *writer)
{
    struct result_store *store = arrays->results->store;
    blank_failed_points(arrays);
    arrays->failed[arrays->failed_count++] = point;
    if (!writer)
        return;
    sweep_arrays_shut(writer);
    for (struct result *result = writer->first; result; result = result->next) {
        if (result->file->is_swept && !result->file->is_left_out) {
            blank(store, result->file, point, result->written);
            result->file->blanked_failures = arrays->failed_count;
        }
    }
}

void sweep_arrays_complete(struct sweep_arrays *arrays, struct results *writer)
{
    struct result_store *store = arrays->results->store;
    for (struct result_file *file = store->first; file; file = file->next)
        if (file->is_swept && !file->is_left_out && !results_find(writer, file->array.name))
            file->is_left_out = store->manifest_is_stale = true;
    store->has_whole_point = results_check_full(writer);
}

void sweep_arrays_end_batch(struct sweep_arrays *arrays)
{
    struct result_store *store = arrays->results->store;
    store_flush(store);
    for (struct result_file *file = store->first; file; file = file->next)
        if (file->is_shared)
            file->first_writer = file->last_writer = NULL;
}

bool sweep_arrays_ok(const struct sweep_arrays *arrays)
{
    struct result_store *store = arrays->results->store;
    if (!store->ok)
        *store->error = store->failure;
    return store->ok;
}

/* The largest block of the sweep's axes that lies within the first `count` points. */
static void show_points(struct result_store *store, int64_t count)
{
    const struct array_layout *layout = &store->sweep.layout;
    int64_t row = array_elements(layout);
    for (int axis = 0; axis < layout->rank; axis++) {
        row /= layout->shape[axis];
        int64_t length = LESSER(GREATER(count / row, count > 0), layout->shape[axis]);
        json_set_number(store->so_far, store->sweep.axes[axis], (double)length);
    }
}

/* Cuts an array's own first axis to what all live points have written. False if that is nothing. */
static bool show_rows(struct result_store *store, const struct result_file *file, int64_t live)
{
    int64_t written = file->slot_values;
    for (const struct result *result = file->first_writer; result; result = result->next_writer) {
        if (result->results->ok) {
            written = LESSER(written, result->written);
            live--;
        }
    }
    if (live > 0 || written == file->slot_values)
        return live <= 0;
    const struct array *array = &file->array;
    int64_t rows = array->layout.rank > 0 ? written / (file->slot_values / array->layout.shape[0]) : 0;
    if (rows > 0)
        json_set_number(store->so_far, array->axes[0],
                        fmin((double)rows, json_get_number(store->so_far, array->axes[0], HUGE_VAL)));
    return rows > 0;
}

/* The points that have ended, or until one has ended well, the times that the first batch has reached. */
void sweep_arrays_show(struct sweep_arrays *arrays, int64_t ended, int64_t begun, int64_t live)
{
    struct result_store *store = arrays->results->store;
    blank_failed_points(arrays);
    while (store->so_far->child)
        cJSON_DeleteItemFromArray(store->so_far, 0);
    show_points(store, store->has_whole_point ? ended : begun);
    for (struct result_file *file = store->first; file; file = file->next)
        file->is_hidden =
            file->is_swept && !file->is_left_out && !store->has_whole_point && !show_rows(store, file, live);
    store->manifest_is_stale = true;
}

static void store_ok(const struct sweep_arrays *arrays)
{
    const struct result_store *store = arrays->results->store;
    struct array array = store->sweep;
    array.name = "sweep_ok";
    array.unit = "";
    array.description = "1 where the point was computed, and 0 where it failed";
    array.layout.dtype = DTYPE_BOOL;
    double *ok = arena_alloc(store->arena, (size_t)arrays->job->point_count * sizeof *ok);
    for (int64_t point = 0; point < arrays->job->point_count; point++)
        ok[point] = 1;
    for (int64_t i = 0; i < arrays->failed_count; i++)
        ok[arrays->failed[i]] = 0;
    result_append(results_add(arrays->results, &array), ok, arrays->job->point_count);
}

void sweep_arrays_finish(struct sweep_arrays *arrays, struct job *job)
{
    struct buffer *left_out = buffer_new(job->arena, BUFFER_NO_CEILING);
    for (struct result_file *file = arrays->results->store->first; file; file = file->next) {
        file->blanked_failures = 0;
        if (file->is_left_out)
            buffer_printf(left_out, "%s%s", left_out->length ? ", " : "", file->array.name);
    }
    blank_failed_points(arrays);
    store_ok(arrays);
    if (left_out->length > 0)
        job_warn(job,
                 "Arrays whose shape differs from point to point are left out: %.600s. Run a point alone to get them.",
                 left_out->data);
}
