#include "client/request.h"

#include "base/clock.h"
#include "client/connection.h"
#include "client/interrupt.h"
#include "client/terminal.h"
#include "client/transfer.h"

#include <inttypes.h>
#include <math.h>

#define FIRST_PAUSE 0.05
#define LONGEST_PAUSE 2.0

/* The daemon says 503 while it stops, and a proxy in front of it 502 or 504 while it is away. */
static bool means_try_again(long status)
{
    return status >= 502 && status <= 504;
}

static bool fail_stranger(struct simq *simq, const struct request *request)
{
    return fail(&simq->error, ERROR_NO_CONNECTION,
                "The answer from %s (HTTP %ld) is not one of simqd's. Check SIMQ_URL or --url.", simq->connection->url,
                request->status);
}

static bool fail_refused(struct simq *simq, struct arena *arena, const struct request *request)
{
    struct error *error = &simq->error;
    const cJSON *problem = json_parse(arena, request->body, error);
    const char *detail = json_get_string(problem, "detail", NULL);
    if (means_try_again(request->status))
        return fail(error, ERROR_NO_CONNECTION, "%s is not serving (HTTP %ld). %s", simq->connection->url,
                    request->status, detail ? detail : "");
    if (request->status == HTTP_UNAUTHORIZED && simq->connection->token)
        return fail(error, ERROR_UNKNOWN_USER, "%s does not know your token. Ask its admin for a new one.",
                    simq->connection->url);
    if (request->status == HTTP_UNAUTHORIZED)
        return fail(error, ERROR_UNKNOWN_USER, "%s needs a token. Give yours in SIMQ_TOKEN or with --token-file.",
                    simq->connection->url);
    if (detail)
        return fail_at(error, json_get_string(problem, "field", NULL), "%s", detail);
    if (!simq->connection->has_answered)
        return fail_stranger(simq, request);
    return fail(error, ERROR_INVALID, "The request was refused with HTTP %ld, and no reason.", request->status);
}

static enum transfer_end try_once(struct simq *simq, struct arena *arena, struct request *request)
{
    enum transfer_end end = transfer_run(simq, request);
    if (end != TRANSFER_ANSWERED)
        return end;
    if (request->status / 100 == 2) {
        simq->connection->has_answered = true;
        return TRANSFER_ANSWERED;
    }
    fail_refused(simq, arena, request);
    return means_try_again(request->status) ? TRANSFER_BROKEN : TRANSFER_FAILED;
}

struct outage {
    double start; /* 0 until a try fails */
    double pause;
    bool is_told;
};

/* False once it has lasted too long. */
static bool sit_out(struct simq *simq, struct arena *arena, struct outage *outage)
{
    const struct connection *connection = simq->connection;
    double patience = connection->has_answered ? connection->retry_seconds : connection->first_retry_seconds;
    if (outage->start == 0)
        *outage = (struct outage){clock_seconds(), FIRST_PAUSE, outage->is_told};
    double left = outage->start + patience - clock_seconds();
    if (left <= 0)
        return false;
    if (!outage->is_told && patience == connection->retry_seconds) {
        note("%s does not answer. Trying again%s%s.", connection->url, isinf(patience) ? "" : " for up to ",
             isinf(patience) ? "" : text_of_seconds(arena, patience));
        outage->is_told = true;
    }
    interrupt_sleep(fmin(outage->pause, left));
    outage->pause = fmin(1.5 * outage->pause, LONGEST_PAUSE);
    return true;
}

bool request_send(struct simq *simq, struct arena *arena, struct request *request)
{
    if (!connection_open(simq))
        return false;
    const struct partial *partial = request->partial;
    int64_t furthest = partial ? partial->size : 0;
    struct outage outage = {0};
    while (!interrupt_signal()) {
        request->body = buffer_new(arena, GIB);
        enum transfer_end end = try_once(simq, arena, request);
        if (end == TRANSFER_ANSWERED && outage.is_told)
            note("Connected again.");
        if (end != TRANSFER_BROKEN)
            return end == TRANSFER_ANSWERED;
        request->was_unanswered |= means_try_again(request->status);
        /* A download that gains ground is not given up, however often it breaks. */
        if (partial && *partial->tag && partial->size > furthest) {
            furthest = partial->size;
            outage.start = 0;
        }
        if (!sit_out(simq, arena, &outage))
            return false;
    }
    return fail(&simq->error, ERROR_NO_CONNECTION, "Interrupted.");
}

cJSON *request_json(struct simq *simq, struct arena *arena, struct request *request)
{
    if (!request_send(simq, arena, request))
        return NULL;
    cJSON *answer = json_parse(arena, request->body, &simq->error);
    return cJSON_IsObject(answer) || fail_stranger(simq, request) ? answer : NULL;
}

cJSON *request_get(struct simq *simq, struct arena *arena, const char *path)
{
    return request_json(simq, arena, &(struct request){.path = path});
}

const char *job_path(struct arena *arena, int64_t id, const char *rest)
{
    return arena_printf(arena, "/v1/jobs/%" PRId64 "%s", id, rest);
}

const char *url_escape(struct arena *arena, const char *text)
{
    char *escaped = must_have(curl_easy_escape(NULL, text, 0));
    arena_defer(arena, curl_free, escaped);
    return escaped;
}

void query_add(struct arena *arena, struct buffer *query, const char *name, const char *value)
{
    buffer_printf(query, "%c%s=%s", query->length ? '&' : '?', url_escape(arena, name), url_escape(arena, value));
}
