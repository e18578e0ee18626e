#include "sim/manifest.h"

#include "base/files.h"
#include "sim/directory.h"

#include <math.h>
#include <string.h>

void array_add_axis(struct array *array, const char *name, int64_t length)
{
    array->axes[array->layout.rank] = name;
    array->layout.shape[array->layout.rank++] = length;
}

void array_describe(const struct array *array, cJSON *entry)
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

struct array array_described(const cJSON *entry)
{
    struct array array = {json_get_string(entry, "name", ""), json_get_string(entry, "unit", ""),
                          json_get_string(entry, "description", "")};
    for (enum dtype dtype = 0; dtype < DTYPES; dtype++)
        if (strcmp(dtype_name(dtype), json_get_string(entry, "dtype", "")) == 0)
            array.layout.dtype = dtype;
    for (int i = 0; i < ARRAY_MOST_AXES; i++) {
        const char *axis = cJSON_GetStringValue(cJSON_GetArrayItem(json_get(entry, "axes"), i));
        const cJSON *length = cJSON_GetArrayItem(json_get(entry, "shape"), i);
        if (axis && length)
            array_add_axis(&array, axis, (int64_t)length->valuedouble);
    }
    return array;
}

const char *array_path(struct arena *arena, const char *job_directory, const char *name)
{
    return arena_printf(arena, "%s/" JOB_RESULTS "/%s.npy", job_directory, name);
}

const char *manifest_path(struct arena *arena, const char *job_directory)
{
    return arena_printf(arena, "%s/" JOB_RESULTS "/manifest.json", job_directory);
}

cJSON *manifest_read(struct arena *arena, const char *job_directory, struct error *error)
{
    cJSON *manifest = json_parse_file(arena, manifest_path(arena, job_directory), error);
    if (!manifest)
        error_set(error, ERROR_SYSTEM, NULL, "The job's list of results cannot be read. %s", error->detail);
    return manifest;
}

static int64_t rows_written(struct arena *arena, const char *job_directory, const struct array *array)
{
    const struct array_layout *layout = &array->layout;
    int64_t bytes = file_size(array_path(arena, job_directory, array->name)) - npy_header_size(layout);
    int64_t row_bytes = array_elements(layout) / GREATER(layout->shape[0], 1) * (int64_t)dtype_size(layout->dtype);
    return row_bytes > 0 ? LESSER(GREATER(bytes, 0) / row_bytes, layout->shape[0]) : layout->shape[0];
}

static cJSON *lengths_by_size(struct arena *arena, const char *job_directory, const cJSON *entries)
{
    cJSON *lengths = json_new_object(arena);
    for (const cJSON *entry = entries->child; entry; entry = entry->next) {
        struct array array = array_described(entry);
        if (array.layout.rank > 0)
            json_set_number(lengths, array.axes[0],
                            fmin((double)rows_written(arena, job_directory, &array),
                                 json_get_number(lengths, array.axes[0], HUGE_VAL)));
    }
    return lengths;
}

static void cut_axes(const cJSON *entry, const cJSON *lengths, int most_axes)
{
    struct array array = array_described(entry);
    for (int axis = 0; axis < LESSER(array.layout.rank, most_axes); axis++)
        cJSON_SetNumberHelper(cJSON_GetArrayItem(json_get(entry, "shape"), axis),
                              json_get_number(lengths, array.axes[axis], (double)array.layout.shape[axis]));
}

cJSON *manifest_read_so_far(struct arena *arena, const char *job_directory)
{
    struct error ignored;
    cJSON *manifest = manifest_read(arena, job_directory, &ignored);
    if (!cJSON_IsArray(json_get(manifest, "arrays"))) {
        manifest = json_new_object(arena);
        cJSON_AddArrayToObject(manifest, "arrays");
    }
    const cJSON *entries = json_get(manifest, "arrays");
    const cJSON *stated = json_get(manifest, MANIFEST_SO_FAR);
    const cJSON *lengths = stated ? stated : lengths_by_size(arena, job_directory, entries);
    for (const cJSON *entry = entries->child; entry; entry = entry->next)
        cut_axes(entry, lengths, stated ? ARRAY_MOST_AXES : 1);
    return manifest;
}
