/* /v1/events, as server-sent events. Whichever thread changes a job writes the event into each stream's backlog, and
 * the stream's own thread sends it on. */
#include "api/handlers.h"

#include "base/clock.h"

#include <pthread.h>
#include <string.h>

/* A client that falls this far behind is dropped, rather than silently miss events. It reconnects and lists the jobs.
 */
enum { MOST_BACKLOG_BYTES = 2 * MIB, STREAM_PIECE = 64 * KIB };

/* A comment this often keeps proxies from closing a quiet stream. */
#define KEEP_ALIVE_SECONDS 15.0
#define ACCESS_CHECK_SECONDS 1.0

struct stream {
    struct request *request;
    struct watcher *watcher;
    pthread_mutex_t lock;
    struct buffer *backlog;
};

/* True if the backlog was empty, and so the stream's thread may be asleep. */
static bool add_to_backlog(struct stream *stream, const char *text)
{
    pthread_mutex_lock(&stream->lock);
    bool was_empty = stream->backlog->length == 0;
    buffer_add_text(stream->backlog, text);
    pthread_mutex_unlock(&stream->lock);
    return was_empty;
}

static const char *print_event(const struct job_event *event, const struct user *viewer)
{
    static const char *const names[] = {
        [EVENT_CHANGED] = "job", [EVENT_PROGRESS] = "progress", [EVENT_DELETED] = "deleted"};
    cJSON *data = json_new_object(event->arena);
    if (event->kind == EVENT_CHANGED)
        describe_job(data, &event->job, viewer);
    else if (event->kind == EVENT_PROGRESS)
        describe_progress(data, &event->job);
    else
        json_set_number(data, "id", (double)event->job.record.id);
    return arena_printf(event->arena, "event: %s\ndata: %s\n\n", names[event->kind], json_text(event->arena, data));
}

/* An event has two texts: one for the job's readers, and one for everyone else. */
static bool take_event(void *context, struct job_event *event)
{
    struct stream *stream = context;
    const struct user *viewer = &stream->request->user;
    const char **text = &event->notes[queue_may_read(viewer, &event->job.record)];
    if (!*text)
        *text = print_event(event, viewer);
    return add_to_backlog(stream, *text);
}

/* 0 if there is nothing to send yet. */
static ssize_t take_from_backlog(struct stream *stream, char *out, size_t room)
{
    pthread_mutex_lock(&stream->lock);
    size_t count = buffer_take_front(stream->backlog, out, room);
    bool is_over = count == 0 && stream->backlog->overflowed;
    pthread_mutex_unlock(&stream->lock);
    return is_over ? MHD_CONTENT_READER_END_OF_STREAM : (ssize_t)count;
}

/* The token is checked after the events are taken, so none that came after its withdrawal is sent. */
static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
    struct stream *stream = context;
    for (double began = clock_seconds();;) {
        if (clock_seconds() - began >= KEEP_ALIVE_SECONDS)
            add_to_backlog(stream, ":\n\n");
        ssize_t count = take_from_backlog(stream, out, room);
        if (!access_still_holds(stream->request))
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (count != 0)
            return count;
        if (!watcher_sleep(stream->watcher, ACCESS_CHECK_SECONDS, request_socket(stream->request)))
            return MHD_CONTENT_READER_END_OF_STREAM;
    }
}

bool get_events(struct request *request)
{
    struct stream *stream = arena_alloc(&request->arena, sizeof *stream);
    *stream =
        (struct stream){request, NULL, PTHREAD_MUTEX_INITIALIZER, buffer_new(&request->arena, MOST_BACKLOG_BYTES)};
    /* This first line tells the client that it will miss nothing from here on. */
    add_to_backlog(stream, "retry: 1000\n\n");
    stream->watcher =
        queue_watch(request->queue, &request->arena, request->user.id, take_event, stream, &request->error);
    if (!stream->watcher)
        return false;
    reply(request, MHD_HTTP_OK, "text/event-stream",
          MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_PIECE, read_stream, stream, NULL));
    reply_header(request, "X-Accel-Buffering", "no"); /* for nginx */
    return true;
}
