/* /v1/jobs/{id}/results/{name}, for the results that are files and not arrays. */
#include "api/results.h"

#include "base/files.h"
#include "sim/manifest.h"

#include <inttypes.h>
#include <string.h>

enum { STREAM_PIECE = 256 * KIB };

/* It has the axes of a sweep and no other. Without a sweep there are none. */
static struct array sweep_axes(const struct stored *stored)
{
    return array_described(stored_array(stored, "sweep_ok"));
}

void list_attachments(struct request *request, const struct stored *stored, const char *url, cJSON *files)
{
    struct array sweep = sweep_axes(stored);
    for (const struct attachment *const *each = attachments_of_type(request->job.record.type); *each; each++) {
        int64_t bytes = attachment_most_bytes(*each, attachment_path(&request->arena, stored->directory, *each));
        if (bytes < 0)
            continue;
        cJSON *file = json_append_object(files);
        json_set_string(file, "name", (*each)->name);
        json_set_string(file, "description", (*each)->description);
        json_set_string(file, "url", arena_printf(&request->arena, "%s/%s", url, (*each)->name));
        json_set_number(file, "most_bytes", (double)bytes);
        json_set(file, "axes", cJSON_CreateStringArray(sweep.axes, sweep.layout.rank));
        json_set_flag(file, "needs_point", sweep.layout.rank > 0 && !(*each)->joins_points);
    }
}

static bool pick_points(struct request *request, const struct attachment *attachment, const struct array *sweep,
                        struct attachment_pick *pick, struct buffer *file_name)
{
    pick->point_count = array_elements(&sweep->layout);
    bool *has_point = arena_alloc(&request->arena, (size_t)pick->point_count * sizeof *has_point);
    pick->has_point = memset(has_point, true, (size_t)pick->point_count);
    int64_t stride = pick->point_count;
    for (int axis = 0; axis < sweep->layout.rank; axis++) {
        int64_t length = sweep->layout.shape[axis];
        int64_t index = 0;
        stride /= length;
        if (!query_value(request, sweep->axes[axis])) {
            if (attachment->joins_points)
                continue;
            return fail(&request->error, ERROR_MALFORMED,
                        "Each point of the sweep has its own %s. Pick one along each axis, as in ?%s=0.",
                        attachment->name, sweep->axes[axis]);
        }
        if (!query_integer(request, sweep->axes[axis], -length, length - 1, &index))
            return false;
        index += index < 0 ? length : 0;
        for (int64_t point = 0; point < pick->point_count; point++)
            has_point[point] &= point / stride % length == index;
        buffer_printf(file_name, "-%s%" PRId64, sweep->axes[axis], index);
    }
    return true;
}

static bool pick_by_query(struct request *request, const struct stored *stored, const struct attachment *attachment,
                          struct attachment_pick *pick, struct buffer *file_name)
{
    struct array sweep = sweep_axes(stored);
    const char *names[ARRAY_MOST_AXES + 2] = {"frame"};
    memcpy(names + 1, sweep.axes, sizeof sweep.axes);
    pick->has_frame = query_value(request, "frame") != NULL;
    /* A plain file is only bytes, and has no frames to pick from. */
    if (!query_check_names(request, attachment->form ? names : names + 1) ||
        !pick_points(request, attachment, &sweep, pick, file_name) ||
        !query_integer(request, "frame", -INT32_MAX, INT32_MAX, &pick->frame))
        return false;
    if (pick->has_frame)
        buffer_printf(file_name, "-frame%" PRId64, pick->frame);
    return true;
}

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
    struct attachment_stream *stream = context;
    while (!stream->has_ended && stream->out->length < room)
        if (!stream->add_more(stream) || stream->out->overflowed)
            return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t count = buffer_take_front(stream->out, out, room);
    return count > 0 ? (ssize_t)count : MHD_CONTENT_READER_END_OF_STREAM;
}

/* NULL with an error if the job does not have it. */
static const char *find_stored(struct request *request, const struct stored *stored,
                               const struct attachment *attachment)
{
    enum job_state state = request->job.record.state;
    const char *path = attachment_path(&request->arena, stored->directory, attachment);
    if (state != JOB_DONE)
        error_set(&request->error, ERROR_CONFLICT, NULL, "Job %" PRId64 " is %s, and has no %s until it is done.",
                  request->id, job_state_names[state], attachment->name);
    else if (!file_exists(path))
        error_set(&request->error, ERROR_NOT_FOUND, NULL,
                  "Job %" PRId64 " has no result file %s. /v1/jobs/%" PRId64 "/results lists what it has.", request->id,
                  attachment->name, request->id);
    else
        return path;
    return NULL;
}

static bool reply_stream(struct request *request, const struct attachment *attachment, const char *path,
                         struct attachment_pick pick)
{
    struct attachment_stream *stream = arena_alloc(&request->arena, sizeof *stream);
    stream->out = buffer_new(&request->arena, BUFFER_NO_CEILING);
    if (!attachment_open(attachment, stream, &request->arena, path, pick, &request->error))
        return fail_unreadable(request);
    return reply(request, MHD_HTTP_OK, attachment->media_type,
                 MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_PIECE, read_stream, stream, NULL));
}

static bool reply_picked(struct request *request, const struct attachment *attachment, const char *path,
                         struct attachment_pick pick)
{
    if (attachment->form || request->query.count > 0)
        return reply_stream(request, attachment, path, pick);
    return reply_resumable_path(request, attachment->media_type, path) || fail_unreadable(request);
}

bool reply_attachment(struct request *request, const struct attachment *attachment)
{
    struct stored stored;
    const char *path = stored_find(request, &stored) ? find_stored(request, &stored, attachment) : NULL;
    const char *extension = strrchr(attachment->name, '.');
    struct buffer *file_name = start_file_name(request);
    buffer_printf(file_name, "-%.*s", (int)(extension - attachment->name), attachment->name);
    struct attachment_pick pick = {0};
    if (!path || !pick_by_query(request, &stored, attachment, &pick, file_name) ||
        !reply_picked(request, attachment, path, pick))
        return false;
    buffer_add_text(file_name, extension);
    reply_file_name(request, "attachment", file_name->data);
    return true;
}
