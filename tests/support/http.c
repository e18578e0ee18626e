#include "tests/support/http.h"

#include "tests/support/daemon.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>
#include <sys/socket.h>

const char *http_token;
const char *http_certificate;

const char *http_url(const char *path)
{
    return text_of("%s://127.0.0.1:%d%s", http_certificate ? "https" : "http", simqd.port, path);
}

static size_t collect(char *bytes, size_t size, size_t count, void *buffer)
{
    buffer_add(buffer, bytes, size * count);
    return size * count;
}

static curl_mime *attach_parts(CURL *curl, const struct part *parts)
{
    curl_mime *form = curl_mime_init(curl);
    for (const struct part *part = parts; part->name; part++) {
        curl_mimepart *field = curl_mime_addpart(form);
        curl_mime_name(field, part->name);
        curl_mime_filename(field, part->file_name);
        curl_mime_data(field, part->content, part->length ? part->length : CURL_ZERO_TERMINATED);
    }
    curl_easy_setopt(curl, CURLOPT_MIMEPOST, form);
    return form;
}

static CURLcode perform(const struct http_request *request, struct http_reply *reply)
{
    CURL *curl = must_have(curl_easy_init());
    curl_easy_setopt(curl, CURLOPT_URL, http_url(request->path));
    curl_easy_setopt(curl, CURLOPT_CAINFO, http_certificate);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply->body);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, reply->headers);

    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < COUNT_OF(request->headers) && request->headers[i]; i++)
        headers = curl_slist_append(headers, request->headers[i]);
    if (http_token)
        headers = curl_slist_append(headers, text_of("Authorization: Bearer %s", http_token));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_mime *form = request->parts ? attach_parts(curl, request->parts) : NULL;
    if (request->body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE,
                         (long)(request->length ? request->length : strlen(request->body)));
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    }

    CURLcode outcome = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_cleanup(curl);
    curl_mime_free(form);
    curl_slist_free_all(headers);
    return outcome;
}

struct http_reply http_send(struct http_request request)
{
    assert_int_not_equal(simqd.port, 0);
    struct http_reply reply = {.request = text_of("%s %s", request.method, request.path),
                               .headers = buffer_new(&test_arena, MIB),
                               .body = buffer_new(&test_arena, GIB)};
    CURLcode outcome = perform(&request, &reply);
    if (outcome != CURLE_OK && request.may_be_cut_off)
        return (struct http_reply){reply.request};
    if (outcome != CURLE_OK)
        fail_test("%s: %s", reply.request, curl_easy_strerror(outcome));
    if (strstr(header_of(reply, "Content-Type"), "json"))
        reply.json = parse_json(reply.body->data);
    return reply;
}

const char *header_of(struct http_reply reply, const char *name)
{
    const char *label = text_of("\r\n%s: ", name);
    const char *found = strcasestr(reply.headers->data, label);
    const char *value = found ? found + strlen(label) : "";
    return text_of("%.*s", (int)strcspn(value, "\r"), value);
}

struct http_reply expect_status(long status, struct http_reply reply)
{
    if (reply.status != status)
        fail_test("%s: expected %ld, got %ld: %.700s", reply.request, status, reply.status, reply.body->data);
    return reply;
}

void expect_problem(long status, const char *field, const char *phrase, struct http_reply reply)
{
    const char *found_field = json_get_string(reply.json, "field", "");
    const char *detail = json_get_string(reply.json, "detail", "");
    if (reply.status != status || strcmp(found_field, field ? field : "") != 0 || !*detail || !strstr(detail, phrase))
        fail_test("%s: expected %ld at \"%s\" with \"%s\", got %ld: %.700s", reply.request, status, field ? field : "",
                  phrase, reply.status, reply.body->data);
    assert_contains(header_of(reply, "Content-Type"), "application/problem+json");
    assert_int_equal(number_of(reply.json, "status"), status);
    assert_string_not_equal(string_of(reply.json, "title"), "");
}

struct buffer *get_body(const char *path)
{
    return expect_status(200, http("GET", path)).body;
}

cJSON *get_json(const char *path)
{
    struct http_reply reply = expect_status(200, http("GET", path));
    assert_non_null(reply.json);
    return reply.json;
}

int http_connect(void)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)simqd.port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (simqd.port == 0 || connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0)
        fail_test("Cannot connect to port %d", simqd.port);
    return connection;
}
