/* /v1/jobs/{id}/results */
#include "api/results.h"

#include "api/handlers.h"
#include "sim/job.h"
#include "sim/manifest.h"

#include <inttypes.h>
#include <string.h>

bool fail_unreadable(struct request *request)
{
    struct job_view job;
    struct error why;
    if (!queue_get(request->queue, &request->arena, request->id, false, &job, &why))
        request->error = why;
    else if (request->job.record.state != JOB_DONE)
        error_set(&request->error, ERROR_CONFLICT, NULL,
                  "The results of job %" PRId64 " are being written anew, or were cut short. Ask again once it runs.",
                  request->id);
    return false;
}

bool stored_find(struct request *request, struct stored *stored)
{
    struct arena *arena = &request->arena;
    stored->directory = queue_job_directory(request->queue, arena, request->id);
    const cJSON *manifest = request->job.record.state == JOB_DONE
                                ? manifest_read(arena, stored->directory, &request->error)
                                : manifest_read_so_far(arena, stored->directory);
    stored->program = json_get_string(manifest, "program", "");
    stored->platform = json_get_string(manifest, "platform", NULL);
    stored->arrays = json_get(manifest, "arrays");
    return stored->arrays || fail_unreadable(request);
}

const cJSON *stored_array(const struct stored *stored, const char *name)
{
    const cJSON *array = stored->arrays->child;
    while (array && strcmp(json_get_string(array, "name", ""), name) != 0)
        array = array->next;
    return array;
}

/* NULL if the job has none of those that its type names. */
static const char *main_array(const struct stored *stored, const char *type_name)
{
    const struct job_type *type = job_type_named(type_name);
    for (const char *const *name = type ? type->main_arrays : NULL; name && *name; name++)
        if (stored_array(stored, *name))
            return *name;
    return NULL;
}

bool list_results(struct request *request)
{
    struct arena *arena = &request->arena;
    struct stored stored;
    if (!stored_find(request, &stored))
        return false;
    const char *url = arena_printf(arena, "/v1/jobs/%" PRId64 "/results", request->id);
    for (cJSON *array = stored.arrays->child; array; array = array->next) {
        json_set_string(array, "url", arena_printf(arena, "%s/%s.npy", url, json_get_string(array, "name", "")));
        json_set(array, "formats", formats_of_array(array));
    }
    cJSON *json = json_new_object(arena);
    json_set_string(json, "main", main_array(&stored, request->job.record.type));
    json_set_copy(json, "arrays", stored.arrays);
    cJSON *files = cJSON_AddArrayToObject(json, "files");
    if (request->job.record.state == JOB_DONE) {
        cJSON *file = json_append_object(files);
        json_set_string(file, "name", "results.h5");
        json_set_string(file, "description", "Every array with its coordinates and units, and the spec, in HDF5");
        json_set_string(file, "url", arena_printf(arena, "%s.h5", url));
        list_attachments(request, &stored, url, files);
    }
    return reply_json(request, MHD_HTTP_OK, json);
}
