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

/* Returns the bytes that their numbers take. */
static int64_t list_arrays(struct arena *arena, const struct stored *stored, struct hdf5_content *content)
{
    struct hdf5_array *arrays = arena_alloc(arena, (size_t)cJSON_GetArraySize(stored->arrays) * sizeof *arrays);
    int64_t bytes = 0;
    for (const cJSON *entry = stored->arrays->child; entry; entry = entry->next) {
        struct array array = array_described(entry);
        struct hdf5_array *listed = &arrays[content->count++];
        *listed = (struct hdf5_array){array.name, array.unit, array.description,
                                      array_path(arena, stored->directory, array.name), array.layout};
        memcpy(listed->axes, array.axes, sizeof listed->axes);
        bytes += array_elements(&array.layout) * (int64_t)dtype_size(array.layout.dtype);
    }
    content->arrays = arrays;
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
    file.bytes = list_arrays(arena, &stored, &content) + (int64_t)spec_bytes;
    int descriptor = cache_open(&file, arena, &request->error);
    if (descriptor < 0 || !reply_resumable(request, "application/x-hdf5", descriptor))
        return false;
    reply_file_name(request, "attachment", arena_printf(arena, "%s.h5", start_file_name(request)->data));
    return true;
}
