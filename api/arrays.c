/* /v1/jobs/{id}/results/{name}.{format} */
#include "api/handlers.h"
#include "base/suggestion.h"

#include "api/results.h"
#include "formats/export.h"
#include "sim/manifest.h"

#include <string.h>

enum { STREAM_PIECE = 64 * KIB };

struct format {
    const char *extension, *media_type, *disposition;
    const char *const *options; /* what the query may have beside the axes */
    bool (*send)(struct request *request, const struct format *format, const struct slice *slice);
    export_starter *start;                    /* if it is streamed */
    bool (*suits)(const struct array *array); /* NULL if it takes every array */
};

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
    struct exporter *exporter = context;
    if (!export_more(exporter, room))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t count = buffer_take_front(exporter->out, out, room);
    return count > 0 ? (ssize_t)count : MHD_CONTENT_READER_END_OF_STREAM;
}

/* The exporter lives in the request's arena, which lasts until the response has been sent or dropped. */
static bool send_stream(struct request *request, const struct format *format, const struct slice *slice)
{
    struct exporter *exporter = export_open(&request->arena, slice, format->start, &request->error);
    if (!exporter)
        return false;
    uint64_t size = exporter->size < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)exporter->size;
    return reply(request, MHD_HTTP_OK, format->media_type,
                 MHD_create_response_from_callback(size, STREAM_PIECE, read_stream, exporter, NULL));
}

/* The file of an unfinished array has the header of the whole, so it cannot be sent as it is. */
static bool send_npy(struct request *request, const struct format *format, const struct slice *slice)
{
    if (request->job.record.state != JOB_DONE || request->query.count > 0)
        return send_stream(request, format, slice);
    const char *directory = queue_job_directory(request->queue, &request->arena, request->id);
    return reply_resumable_path(request, format->media_type, array_path(&request->arena, directory, slice->name)) ||
           fail_unreadable(request);
}

static bool send_plot(struct request *request, const struct format *format, const struct slice *slice)
{
    return reply_plot(request, format->media_type, slice);
}

static bool has_an_axis(const struct array *array)
{
    return array->layout.rank > 0;
}

static bool is_real_curve(const struct array *array)
{
    return array->layout.rank == 1 && dtype_parts(array->layout.dtype) == 1 && strcmp(array->name, array->axes[0]) != 0;
}

static bool is_image(const struct array *array)
{
    return export_vti_suits(array->axes, array->layout.rank);
}

static const char *const no_options[] = {NULL};

static const struct format formats[] = {
    {"npy", "application/octet-stream", "attachment", no_options, send_npy, export_npy},
    {"json", "application/json", "inline", no_options, send_stream, export_json},
    {"csv", "text/csv; charset=utf-8", "attachment", no_options, send_stream, export_csv},
    {"xy", "text/plain; charset=utf-8", "attachment", no_options, send_stream, export_xy, is_real_curve},
    {"png", "image/png", "inline", plot_parameters, send_plot, NULL, has_an_axis},
    {"vti", "application/octet-stream", "attachment", no_options, send_stream, export_vti, is_image},
};

cJSON *formats_of_array(const cJSON *entry)
{
    struct array array = array_described(entry);
    cJSON *extensions = must_have(cJSON_CreateArray());
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (!format->suits || format->suits(&array))
            cJSON_AddItemToArray(extensions, cJSON_CreateString(format->extension));
    return extensions;
}

static const struct format *find_format(struct request *request, const char *extension)
{
    struct suggestion suggestion = suggestion_start(&request->arena, extension);
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (strcmp(format->extension, extension) == 0)
            return format;
        suggestion_offer(&suggestion, format->extension);
    }
    error_set(&request->error, ERROR_NOT_FOUND, NULL, "\"%.80s\" does not end in a dot and a known format. %s",
              request->name, suggestion_text(&request->arena, &suggestion, "formats"));
    return NULL;
}

bool get_array(struct request *request)
{
    const struct attachment *attachment = attachment_of_type(request->job.record.type, request->name);
    if (attachment)
        return reply_attachment(request, attachment);
    char *extension = arena_copy(&request->arena, request->name);
    const char *name = strsep(&extension, ".");
    const struct format *format = find_format(request, extension ? extension : "");
    struct buffer *file_name = start_file_name(request);
    buffer_printf(file_name, "-%s", name);
    struct slice slice;
    if (!format || !slice_by_query(request, name, format->options, &slice, file_name) ||
        !format->send(request, format, &slice))
        return false;
    buffer_printf(file_name, ".%s", format->extension);
    reply_file_name(request, format->disposition, file_name->data);
    return true;
}
