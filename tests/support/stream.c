#include "tests/support/stream.h"

#include <curl/curl.h>
#include <string.h>

struct stream {
    CURLM *multi;
    CURL *curl;
    struct curl_slist *sent_headers;
    struct buffer *headers, *body;
};

static size_t collect(char *bytes, size_t size, size_t count, void *buffer)
{
    buffer_add(buffer, bytes, size * count);
    return size * count;
}

static void close_stream(void *thing)
{
    struct stream *stream = thing;
    curl_multi_remove_handle(stream->multi, stream->curl);
    curl_easy_cleanup(stream->curl);
    curl_multi_cleanup(stream->multi);
    curl_slist_free_all(stream->sent_headers);
}

/* Sends and receives what it can without blocking. False once the request has ended, well or badly. */
static bool advance(struct stream *stream)
{
    int running = 0;
    assert_int_equal(curl_multi_perform(stream->multi, &running), CURLM_OK);
    return running > 0;
}

struct stream *stream_start(const char *method, const char *path)
{
    struct stream *stream = arena_alloc(&test_arena, sizeof *stream);
    *stream = (struct stream){must_have(curl_multi_init()), must_have(curl_easy_init()), NULL,
                              buffer_new(&test_arena, MIB), buffer_new(&test_arena, GIB)};
    arena_defer(&test_arena, close_stream, stream);
    if (http_token)
        stream->sent_headers = curl_slist_append(NULL, text_of("Authorization: Bearer %s", http_token));
    curl_easy_setopt(stream->curl, CURLOPT_URL, http_url(path));
    curl_easy_setopt(stream->curl, CURLOPT_CAINFO, http_certificate);
    curl_easy_setopt(stream->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(stream->curl, CURLOPT_NOBODY, (long)(strcmp(method, "HEAD") == 0));
    curl_easy_setopt(stream->curl, CURLOPT_HTTPHEADER, stream->sent_headers);
    curl_easy_setopt(stream->curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(stream->curl, CURLOPT_WRITEDATA, stream->body);
    curl_easy_setopt(stream->curl, CURLOPT_HEADERDATA, stream->headers);
    curl_multi_add_handle(stream->multi, stream->curl);
    advance(stream);
    return stream;
}

int count_waiting_requests(void)
{
    return (int)number_of(get_json("/v1/status"), "waiting_requests");
}

struct stream *stream_start_wait(const char *path)
{
    int before = count_waiting_requests();
    struct stream *stream = stream_start("GET", path);
    wait_until(!advance(stream) || count_waiting_requests() > before);
    if (stream->headers->length > 0)
        fail_test("GET %s did not wait: %s", path, stream->body->data);
    return stream;
}

struct stream *stream_start_events(void)
{
    struct stream *stream = stream_start("GET", "/v1/events");
    assert_int_equal(stream_status(stream), 200);
    stream_until(stream, "\n\n");
    return stream;
}

long stream_status(struct stream *stream)
{
    long status = 0;
    wait_until(!advance(stream) || strstr(stream->headers->data, "\r\n\r\n"));
    curl_easy_getinfo(stream->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

const char *stream_until(struct stream *stream, const char *phrase)
{
    wait_until(!advance(stream) || strstr(stream->body->data, phrase));
    assert_contains(stream->body->data, phrase);
    return text_of("%s", stream->body->data);
}

const char *stream_to_end(struct stream *stream)
{
    wait_until(!advance(stream));
    return stream->body->data;
}

const char *stream_headers(const struct stream *stream)
{
    return stream->headers->data;
}

/* As a browser reads it: a blank line ends an event, and a line of any other kind is passed over. */
const cJSON *stream_events(struct stream *stream)
{
    advance(stream);
    cJSON *events = json_own(&test_arena, cJSON_CreateArray());
    const char *name = NULL;
    const char *data = NULL;
    for (char *rest = arena_copy(&test_arena, stream->body->data); strchr(rest, '\n');) {
        const char *line = strsep(&rest, "\n");
        if (strncmp(line, "event: ", strlen("event: ")) == 0)
            name = line + strlen("event: ");
        if (strncmp(line, "data: ", strlen("data: ")) == 0)
            data = line + strlen("data: ");
        if (*line || !data)
            continue;
        cJSON *event = json_append_object(events);
        json_set_string(event, "event", name ? name : "message");
        json_set_copy(event, "data", parse_json(data));
        name = data = NULL;
    }
    return events;
}
