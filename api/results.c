/* /v1/jobs/{id}/results, and the arrays in it. */
#include "api/handlers.h"

#include "base/text.h"
#include "formats/export.h"
#include "sim/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STREAM_PIECE = 64 * KIB };

struct stored {
    enum job_state state;
    const char *directory;
    cJSON *arrays; /* the manifest's, with the shapes that they have so far */
};

/* Files go when a job is deleted, or starts again from the beginning. Neither is a fault of the daemon's. */
static bool fail_unreadable(struct request *request, const struct stored *stored)
{
    struct job_view job;
    struct error why;
    if (!queue_get(request->queue, &request->arena, request->id, false, &job, &why))
        request->error = why;
    else if (stored->state != JOB_DONE)
        error_set(&request->error, ERROR_CONFLICT, NULL,
                  "The results of job %" PRId64 " are being written anew, or were cut short. Ask again once it runs.",
                  request->id);
    return false;
}

static bool find_results(struct request *request, struct stored *stored)
{
    struct arena *arena = &request->arena;
    stored->state = request->job.record.state;
    stored->directory = queue_job_directory(request->queue, arena, request->id);
    stored->arrays = json_get(stored->state == JOB_DONE ? manifest_read(arena, stored->directory, &request->error)
                                                        : manifest_read_so_far(arena, stored->directory),
                              "arrays");
    return stored->arrays || fail_unreadable(request, stored);
}

static const cJSON *array_named(const struct stored *stored, const char *name)
{
    const cJSON *array = stored->arrays->child;
    while (array && strcmp(json_get_string(array, "name", ""), name) != 0)
        array = array->next;
    return array;
}

static struct array_view *open_array(struct request *request, const struct stored *stored, const char *name)
{
    struct array array = array_described(array_named(stored, name));
    struct array_view *view =
        array_view_open(&request->arena, array_path(&request->arena, stored->directory, name),
                        array.layout.rank > 0 ? array.layout.shape[0] : ALL_ROWS, &request->error);
    if (!view)
        fail_unreadable(request, stored);
    return view;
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

static bool fail_no_array(struct request *request, const struct stored *stored, const char *name)
{
    struct suggestion suggestion = suggestion_start(&request->arena, name);
    for (const cJSON *array = stored->arrays->child; array; array = array->next)
        suggestion_offer(&suggestion, json_get_string(array, "name", ""));
    const char *hint = stored->arrays->child ? suggestion_text(&request->arena, &suggestion, "arrays") : "It has none.";
    if (stored->state == JOB_DONE)
        return fail(&request->error, ERROR_NOT_FOUND, "The job has no array \"%.80s\". %s", name, hint);
    return fail(&request->error, ERROR_CONFLICT, "Job %" PRId64 " is %s, and has no array \"%.80s\" so far. %s",
                request->id, job_state_names[stored->state], name, hint);
}

/* Picks along the axes that the query names, and opens the coordinates of the others. */
static bool slice(struct request *request, const struct stored *stored, const char *const *axes,
                  struct exporter *exporter)
{
    struct array_view *view = exporter->view;
    int kept = 0;
    for (const char *const *axis = axes; *axis && kept < view->layout.rank; axis++) {
        int64_t length = view->layout.shape[kept];
        int64_t index = 0;
        if (length == 0 && query_value(request, *axis))
            return fail(&request->error, ERROR_CONFLICT, "Nothing has been stored along %s so far.", *axis);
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
        remaining->coordinates = open_array(request, stored, *axis);
        if (!remaining->coordinates)
            return false;
        if (remaining->coordinates->layout.shape[0] < length)
            return fail(&request->error, ERROR_CONFLICT, "The coordinates %s have not all been stored so far.", *axis);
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

static bool reply_array(struct request *request, const struct stored *stored, const cJSON *array, struct stream *stream)
{
    struct exporter *exporter = &stream->exporter;
    const char *axes[ARRAY_MOST_AXES + 1] = {0};
    const cJSON *names = json_get(array, "axes");
    for (int i = 0; i < ARRAY_MOST_AXES; i++)
        axes[i] = cJSON_GetStringValue(cJSON_GetArrayItem(names, i));
    if (!query_check_names(request, axes))
        return false;

    exporter->unit = json_get_string(array, "unit", "");
    exporter->view = open_array(request, stored, exporter->name);
    if (!exporter->view || !slice(request, stored, axes, exporter))
        return false;
    /* The file of an unfinished array has the header of the whole. */
    if (stored->state == JOB_DONE && request->query.count == 0 && strcmp(exporter->format->extension, "npy") == 0)
        return reply_file(request, exporter->format->media_type,
                          array_path(&request->arena, stored->directory, exporter->name)) ||
               fail_unreadable(request, stored);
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
    const cJSON *array = array_named(&stored, stream->exporter.name);
    return array ? reply_array(request, &stored, array, stream)
                 : fail_no_array(request, &stored, stream->exporter.name);
}
