/* /v1/jobs/{id}/results, and the arrays in it. */
#include "api/handlers.h"

#include "base/text.h"
#include "formats/export.h"
#include "sim/results.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STREAM_PIECE = 64 * KIB };

struct stored {
    enum job_state state;
    const char *directory;
    cJSON *arrays; /* the manifest's, or none until the job is done */
};

static bool find_results(struct request *request, struct stored *stored)
{
    struct job_view job;
    if (!queue_get(request->queue, &request->arena, request->id, false, &job, &request->error))
        return false;
    stored->state = job.record.state;
    stored->directory = queue_job_directory(request->queue, &request->arena, request->id);
    if (stored->state == JOB_DONE)
        stored->arrays = json_get(results_read_manifest(&request->arena, stored->directory, &request->error), "arrays");
    else
        stored->arrays = json_own(&request->arena, cJSON_CreateArray());
    return stored->arrays != NULL;
}

bool list_results(struct request *request)
{
    struct stored stored;
    if (!find_results(request, &stored))
        return false;
    for (cJSON *array = stored.arrays->child; array; array = array->next)
        json_set_string(array, "url",
                        arena_printf(&request->arena, "/v1/jobs/%" PRId64 "/results/%s.npy", request->id,
                                     json_get_string(array, "name", "")));
    cJSON *json = json_new_object(&request->arena);
    json_set_copy(json, "arrays", stored.arrays);
    cJSON_AddArrayToObject(json, "files");
    return reply_json(request, MHD_HTTP_OK, json);
}

static bool find_format(struct request *request, const char *extension, struct exporter *exporter)
{
    struct suggestion suggestion = suggestion_start(&request->arena, extension);
    for (exporter->format = export_formats; exporter->format->extension; exporter->format++) {
        if (strcmp(exporter->format->extension, extension) == 0)
            return true;
        suggestion_offer(&suggestion, exporter->format->extension);
    }
    return fail(&request->error, ERROR_NOT_FOUND, "\"%.80s\" does not end in a dot and a known format. %s",
                request->name, suggestion_text(&request->arena, &suggestion, "formats"));
}

static const cJSON *find_array(struct request *request, const struct stored *stored, const char *name)
{
    struct suggestion suggestion = suggestion_start(&request->arena, name);
    for (const cJSON *array = stored->arrays->child; array; array = array->next) {
        if (strcmp(json_get_string(array, "name", ""), name) == 0)
            return array;
        suggestion_offer(&suggestion, json_get_string(array, "name", ""));
    }
    if (stored->state != JOB_DONE)
        error_set(&request->error, ERROR_CONFLICT, NULL,
                  "Job %" PRId64 " is %s, and only a job that is done has results.", request->id,
                  job_state_names[stored->state]);
    else
        error_set(&request->error, ERROR_NOT_FOUND, NULL, "The job has no array \"%.80s\". %s", name,
                  suggestion_text(&request->arena, &suggestion, "arrays"));
    return NULL;
}

/* Picks along the axes that the query names, and opens the coordinates of the others. */
static bool slice(struct request *request, const char *directory, const char *const *axes, struct exporter *exporter)
{
    struct arena *arena = &request->arena;
    struct array_view *view = exporter->view;
    int kept = 0;
    for (const char *const *axis = axes; *axis && kept < view->layout.rank; axis++) {
        int64_t length = view->layout.shape[kept];
        int64_t index = 0;
        if (!query_integer(request, *axis, -length, length - 1, &index))
            return false;
        if (query_value(request, *axis)) {
            array_view_pick(view, kept, index < 0 ? index + length : index);
            continue;
        }
        struct export_axis *remaining = &exporter->axes[kept++];
        remaining->name = *axis;
        if (strcmp(*axis, exporter->name) == 0)
            continue;
        remaining->coordinates = array_view_open(arena, results_array_path(arena, directory, *axis), &request->error);
        if (!remaining->coordinates)
            return false;
    }
    return true;
}

/* It lives in the request's arena, which lasts until the response has been sent or dropped. */
struct stream {
    struct exporter exporter;
    struct buffer *unsent;
};

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
    struct stream *stream = context;
    if (!export_more(&stream->exporter, stream->unsent, room))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t count = LESSER(stream->unsent->length, room);
    memcpy(out, stream->unsent->data, count);
    buffer_drop_front(stream->unsent, count);
    return count > 0 ? (ssize_t)count : MHD_CONTENT_READER_END_OF_STREAM;
}

static bool reply_array(struct request *request, const char *directory, const cJSON *array, struct stream *stream)
{
    struct exporter *exporter = &stream->exporter;
    const char *axes[ARRAY_MOST_AXES + 1] = {0};
    const cJSON *names = json_get(array, "axes");
    for (int i = 0; i < ARRAY_MOST_AXES; i++)
        axes[i] = cJSON_GetStringValue(cJSON_GetArrayItem(names, i));
    if (!query_check_names(request, axes))
        return false;

    const char *path = results_array_path(&request->arena, directory, exporter->name);
    exporter->unit = json_get_string(array, "unit", "");
    exporter->view = array_view_open(&request->arena, path, &request->error);
    if (!exporter->view || !slice(request, directory, axes, exporter))
        return false;
    if (request->query.count == 0 && strcmp(exporter->format->extension, "npy") == 0)
        return reply_file(request, exporter->format->media_type, path);
    stream->unsent = buffer_new(&request->arena, BUFFER_NO_CEILING);
    return reply(request, MHD_HTTP_OK, exporter->format->media_type,
                 MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_PIECE, read_stream, stream, NULL));
}

bool get_array(struct request *request)
{
    struct stream *stream = arena_alloc(&request->arena, sizeof *stream);
    char *extension = arena_copy(&request->arena, request->name);
    stream->exporter.name = strsep(&extension, ".");
    struct stored stored;
    if (!find_results(request, &stored) || !find_format(request, extension ? extension : "", &stream->exporter))
        return false;
    const cJSON *array = find_array(request, &stored, stream->exporter.name);
    return array && reply_array(request, stored.directory, array, stream);
}
