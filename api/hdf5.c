/* /v1/jobs/{id}/results.h5 */
#include "api/handlers.h"

#include "api/results.h"
#include "formats/hdf5_file.h"
#include "queue/cache.h"
#include "sim/manifest.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

static cJSON *attributes_of(struct arena *arena, const struct job_view *view, const struct stored *stored)
{
    const struct job_record *job = &view->record;
    cJSON *attributes = json_new_object(arena);
    json_set_string(attributes, "title", job->name);
    json_set_number(attributes, "job_id", (double)job->id);
    json_set_string(attributes, "job_type", job->type);
    json_set_string(attributes, "program", stored->program);
    json_set_string(attributes, "device", job->device);
    json_set_string(attributes, "platform", stored->platform);
    json_set_string(attributes, "spec", view->spec);
    json_set_string(attributes, "summary", job->summary);
    json_set_string(attributes, "warnings", job->warnings);
    return attributes;
}

static bool is_listed(const struct hdf5_content *content, const char *name)
{
    for (size_t i = 0; i < content->count; i++)
        if (strcmp(content->arrays[i].name, name) == 0)
            return true;
    return false;
}

/* xarray needs a dimension scale on every axis, so one without coordinates gets its indices. */
static void list_arrays(struct arena *arena, const struct stored *stored, struct hdf5_content *content)
{
    size_t most = (size_t)cJSON_GetArraySize(stored->arrays) * (1 + ARRAY_MOST_AXES);
    struct hdf5_array *arrays = arena_alloc(arena, most * sizeof *arrays);
    content->arrays = arrays;
    for (const cJSON *entry = stored->arrays->child; entry; entry = entry->next) {
        struct array array = array_described(entry);
        for (int axis = 0; axis < array.layout.rank; axis++) {
            const char *name = array.axes[axis];
            struct array_layout indices = array_view_of_indices(array.layout.shape[axis]).layout;
            if (!stored_array(stored, name) && !is_listed(content, name))
                arrays[content->count++] = (struct hdf5_array){name, "", "", NULL, indices, {name}};
        }
        struct hdf5_array *listed = &arrays[content->count++];
        *listed = (struct hdf5_array){array.name, array.unit, array.description,
                                      array_path(arena, stored->directory, array.name), array.layout};
        memcpy(listed->axes, array.axes, sizeof listed->axes);
    }
}

static int64_t bytes_of_numbers(const struct hdf5_content *content)
{
    int64_t bytes = 0;
    for (const struct hdf5_array *array = content->arrays; array < content->arrays + content->count; array++)
        bytes += array_elements(&array->layout) * (int64_t)dtype_size(array->layout.dtype);
    return bytes;
}

static bool make_file(struct cached_file *file, const char *path, struct error *error)
{
    return hdf5_write(path, file->context, error);
}

bool get_hdf5(struct request *request)
{
    struct arena *arena = &request->arena;
    enum job_state state = request->job.record.state;
    if (state != JOB_DONE)
        return fail(&request->error, ERROR_CONFLICT,
                    "Job %" PRId64 " is %s, and only a job that is done has a results.h5. What it has stored so far is "
                    "listed at /v1/jobs/%" PRId64 "/results.",
                    request->id, job_state_names[state], request->id);
    struct job_view job;
    struct stored stored;
    if (!stored_find(request, &stored) || !queue_get(request->queue, arena, request->id, true, &job, &request->error))
        return false;

    struct cached_file file = {request->queue, request->id, .make = make_file};
    struct hdf5_content content = {
        .attributes = attributes_of(arena, &job, &stored), .may_go_on = cache_may_go_on, .context = &file};
    file.context = &content;
    /* The spec is all that can change once a job is done. */
    size_t spec_bytes = strlen(job.spec);
    file.name = arena_printf(arena, "results-%08lx.h5", crc32_z(0, (const Bytef *)job.spec, spec_bytes));
    list_arrays(arena, &stored, &content);
    file.bytes = bytes_of_numbers(&content) + (int64_t)spec_bytes;
    int descriptor = cache_open(&file, arena, &request->error);
    if (descriptor < 0 || !reply_resumable(request, "application/x-hdf5", descriptor))
        return false;
    reply_file_name(request, "attachment", arena_printf(arena, "%s.h5", start_file_name(request)->data));
    return true;
}
