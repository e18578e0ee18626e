#include "client/transfer.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "client/connection.h"
#include "client/interrupt.h"
#include "client/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* How long a connection may be silent before it counts as broken. */
enum { SILENT_SECONDS = 60, SLOW_SILENT_SECONDS = 1800 };

#define SECONDS_BETWEEN_DRAWINGS 0.2

struct transfer {
    struct simq *simq;
    struct arena *arena;
    struct request *request;
    struct curl_slist *headers;
    char tag[LONGEST_TAG + 1]; /* the answer's ETag */
    int64_t first_byte;        /* of its Content-Range */
    bool has_begun;            /* with its body */
    bool has_failed;           /* on this side, and simq->error says why */
    double start, last_drawn;
};

static void add_header(struct transfer *transfer, const char *name, const char *value)
{
    const char *line = arena_printf(transfer->arena, "%s: %s", name, value);
    transfer->headers = must_have(curl_slist_append(transfer->headers, line));
}

/* NULL if the line is another header. */
static const char *header_value(const char *line, const char *name)
{
    size_t length = strlen(name);
    return strncasecmp(line, name, length) == 0 ? line + length + strspn(line + length, " ") : NULL;
}

static size_t on_header(char *bytes, size_t one, size_t count, void *context)
{
    struct transfer *transfer = context;
    char *line = arena_printf(transfer->arena, "%.*s", (int)count, bytes);
    line[strcspn(line, "\r\n")] = '\0';
    const char *tag = header_value(line, "ETag:");
    const char *range = header_value(line, "Content-Range: bytes");
    /* A weak tag, which starts with W/, does not promise the same bytes. */
    if (tag && *tag == '"' && strlen(tag) <= LONGEST_TAG)
        snprintf(transfer->tag, sizeof transfer->tag, "%s", tag);
    if (range)
        transfer->first_byte = strtoll(range, NULL, 10);
    return count;
}

/* NULL where the body is no part of a file, as that of a refusal is not. */
static struct partial *destination(const struct transfer *transfer)
{
    struct request *request = transfer->request;
    curl_easy_getinfo(transfer->simq->connection->curl, CURLINFO_RESPONSE_CODE, &request->status);
    return request->status / 100 == 2 ? request->partial : NULL;
}

/* The answer either goes on where the file ends, or replaces it. */
static bool begin_body(struct transfer *transfer, struct partial *partial)
{
    struct error *error = &transfer->simq->error;
    transfer->has_begun = true;
    if (transfer->request->status == HTTP_PARTIAL) {
        if (transfer->first_byte == partial->size && strcmp(transfer->tag, partial->tag) == 0)
            return true;
        *partial->tag = '\0';
        return fail(error, ERROR_INVALID, "The daemon sent another part of %s than was asked for.", partial->path);
    }
    if (ftruncate(partial->descriptor, 0) != 0)
        return fail_errno(error, "Cannot write %s", partial->path);
    partial->size = 0;
    memcpy(partial->tag, transfer->tag, sizeof partial->tag);
    return true;
}

static bool take_bytes(struct transfer *transfer, const char *bytes, size_t count)
{
    struct error *error = &transfer->simq->error;
    struct partial *partial = destination(transfer);
    if (!partial) {
        buffer_add(transfer->request->body, bytes, count);
        return !transfer->request->body->overflowed || fail(error, ERROR_INVALID, "The answer is too large to hold.");
    }
    if (!transfer->has_begun && !begin_body(transfer, partial))
        return false;
    if (!file_write_all(partial->descriptor, bytes, count))
        return fail_errno(error, "Cannot write %s", partial->path);
    partial->size += (int64_t)count;
    return true;
}

static size_t on_body(char *bytes, size_t one, size_t count, void *context)
{
    struct transfer *transfer = context;
    transfer->has_failed = !take_bytes(transfer, bytes, count);
    return transfer->has_failed ? 0 : count;
}

/* `moved` and `expected` leave out what an earlier try has brought. `expected` is 0 if it is not known. */
static void draw_progress(const struct transfer *transfer, double moved, double expected)
{
    struct arena arena = {0};
    double earlier = transfer->request->status == HTTP_PARTIAL ? (double)transfer->first_byte : 0;
    const char *text = text_of_bytes(&arena, earlier + moved);
    if (moved > 0 && moved < expected) {
        double left = (transfer->last_drawn - transfer->start) * (expected - moved) / moved;
        text = arena_printf(&arena, "%s, %s left", text, text_of_seconds(&arena, ceil(left)));
    }
    double fraction = expected > 0 ? (earlier + moved) / (earlier + expected) : (double)NAN;
    terminal_progress(transfer->request->label, fraction, text);
    arena_release(&arena);
}

static int on_progress(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send, curl_off_t sent)
{
    struct transfer *transfer = context;
    bool sends = transfer->request->json != NULL;
    if (transfer->request->label && clock_seconds() > transfer->last_drawn + SECONDS_BETWEEN_DRAWINGS) {
        transfer->last_drawn = clock_seconds();
        draw_progress(transfer, (double)(sends ? sent : received), (double)(sends ? to_send : to_receive));
    }
    return interrupt_signal() != 0;
}

static void free_form(void *form)
{
    curl_mime_free(form);
}

static curl_mime *form_of(const struct transfer *transfer, CURL *curl)
{
    curl_mime *form = must_have(curl_mime_init(curl));
    arena_defer(transfer->arena, free_form, form);
    curl_mimepart *part = must_have(curl_mime_addpart(form));
    curl_mime_name(part, "job");
    curl_mime_data(part, transfer->request->json, CURL_ZERO_TERMINATED);
    FOR_EACH_MEMBER (upload, transfer->request->uploads) {
        part = must_have(curl_mime_addpart(form));
        curl_mime_name(part, "file");
        curl_mime_filedata(part, upload->valuestring); /* a file that has gone fails the transfer */
        curl_mime_filename(part, upload->string);
    }
    return form;
}

static void set_content(struct transfer *transfer, CURL *curl)
{
    const struct request *request = transfer->request;
    if (request->uploads && request->uploads->child) {
        curl_easy_setopt(curl, CURLOPT_MIMEPOST, form_of(transfer, curl));
    } else if (request->method) {
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->json ? request->json : "");
        add_header(transfer, "Content-Type", "application/json");
    }
    /* If a used connection breaks, libcurl sends the request again unasked, and `was_unanswered` would not show it. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)(request->method != NULL));
}

static void set_headers(struct transfer *transfer, CURL *curl)
{
    const struct request *request = transfer->request;
    const char *token = transfer->simq->connection->token;
    if (token)
        add_header(transfer, "Authorization", arena_printf(transfer->arena, "Bearer %s", token));
    if (request->key)
        add_header(transfer, "Idempotency-Key", request->key);
    if (request->partial && *request->partial->tag) {
        add_header(transfer, "Range", arena_printf(transfer->arena, "bytes=%" PRId64 "-", request->partial->size));
        add_header(transfer, "If-Range", request->partial->tag);
    }
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
}

static void set_callbacks(struct transfer *transfer, CURL *curl)
{
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                     (long)(transfer->request->is_slow ? SLOW_SILENT_SECONDS : SILENT_SECONDS));
}

static bool may_pass(CURLcode code)
{
    static const CURLcode passing[] = {
        CURLE_COULDNT_RESOLVE_PROXY, CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_SSL_CONNECT_ERROR,
        CURLE_OPERATION_TIMEDOUT,    CURLE_SEND_ERROR,           CURLE_RECV_ERROR,      CURLE_GOT_NOTHING,
        CURLE_PARTIAL_FILE,          CURLE_SEND_FAIL_REWIND,     CURLE_HTTP2,           CURLE_HTTP2_STREAM,
    };
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        if (code == passing[i])
            return true;
    return false;
}

static enum transfer_end conclude(struct transfer *transfer, CURLcode code, const char *details)
{
    struct simq *simq = transfer->simq;
    struct partial *partial = destination(transfer);
    if (transfer->has_failed)
        return TRANSFER_FAILED;
    if (code == CURLE_OK)
        return !partial || transfer->has_begun || begin_body(transfer, partial) ? TRANSFER_ANSWERED : TRANSFER_FAILED;

    long sent = 0;
    curl_easy_getinfo(simq->connection->curl, CURLINFO_REQUEST_SIZE, &sent);
    transfer->request->was_unanswered |= sent > 0;
    if (code == CURLE_READ_ERROR)
        error_set(&simq->error, ERROR_INVALID, NULL, "One of the job's files changed or went while it was being sent.");
    else
        connection_explain(simq, code, details);
    return may_pass(code) ? TRANSFER_BROKEN : TRANSFER_FAILED;
}

enum transfer_end transfer_run(struct simq *simq, struct request *request)
{
    struct arena arena = {0};
    double now = clock_seconds();
    struct transfer transfer = {simq, &arena, request, .first_byte = -1, .start = now, .last_drawn = now};
    CURL *curl = simq->connection->curl;
    char details[CURL_ERROR_SIZE] = "";
    request->status = 0;
    connection_prepare(simq, &arena, request->path);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, details);
    set_content(&transfer, curl);
    set_headers(&transfer, curl);
    set_callbacks(&transfer, curl);

    enum transfer_end end = conclude(&transfer, curl_easy_perform(curl), details);
    curl_easy_reset(curl); /* it points into this frame */
    curl_slist_free_all(transfer.headers);
    arena_release(&arena);
    return end;
}
