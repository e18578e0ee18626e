/* Making responses. */
#include "api/request.h"

#include "base/log.h"

#include <ctype.h>
#include <string.h>

static const struct {
    unsigned status;
    const char *title;
} problems[ERROR_KINDS] = {
    [ERROR_MALFORMED] = {400, "Bad request"},
    [ERROR_UNKNOWN_USER] = {401, "Token needed"},
    [ERROR_FORBIDDEN] = {403, "Forbidden"},
    [ERROR_NOT_FOUND] = {404, "Not found"},
    [ERROR_WRONG_METHOD] = {405, "Method not allowed"},
    [ERROR_CONFLICT] = {409, "Not in this state"},
    [ERROR_TOO_LARGE] = {413, "Too large"},
    [ERROR_BEYOND_END] = {416, "Range not in the file"},
    [ERROR_INVALID] = {422, "Invalid job"},
    [ERROR_OVER_QUOTA] = {429, "Over the quota"},
    [ERROR_SYSTEM] = {500, "Internal error"},
    [ERROR_NO_MEMORY] = {503, "Out of memory"},
    [ERROR_CLOSING] = {503, "Stopping"},
    [ERROR_NO_SPACE] = {507, "No room on the disk"},
};

void reply_header(struct request *request, const char *name, const char *value)
{
    MHD_add_response_header(request->response, name, value);
}

bool reply(struct request *request, unsigned status, const char *media_type, struct MHD_Response *response)
{
    request->status = status;
    request->response = must_have(response);
    if (media_type)
        reply_header(request, "Content-Type", media_type);
    reply_header(request, "X-Content-Type-Options", "nosniff");
    /* With a cookie, a shared cache could otherwise hand one user's answer to another, and another page embed it. */
    reply_header(request, "Cache-Control", "private, no-cache");
    reply_header(request, "Cross-Origin-Resource-Policy", "same-origin");
    return true;
}

bool reply_text(struct request *request, unsigned status, const char *media_type, const char *text)
{
    return reply(request, status, media_type,
                 MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY));
}

static const char *json_line(struct arena *arena, const cJSON *json)
{
    return arena_printf(arena, "%s\n", json_text(arena, json));
}

bool reply_json(struct request *request, unsigned status, const cJSON *json)
{
    return reply_text(request, status, "application/json", json_line(&request->arena, json));
}

void reply_problem(struct request *request)
{
    const struct error *error = &request->error;
    if (problems[error->kind].status >= MHD_HTTP_INTERNAL_SERVER_ERROR)
        log_warning("A request failed. %s", error->detail);
    cJSON *problem = json_new_object(&request->arena);
    json_set_string(problem, "title", problems[error->kind].title);
    json_set_number(problem, "status", problems[error->kind].status);
    if (error->field[0])
        json_set_string(problem, "field", error->field);
    json_set_string(problem, "detail", error->detail);
    reply_text(request, problems[error->kind].status, "application/problem+json", json_line(&request->arena, problem));
    if (error->kind == ERROR_UNKNOWN_USER)
        reply_header(request, "WWW-Authenticate", "Bearer realm=\"simqd\"");
}

const char *url_escape(struct arena *arena, const char *text)
{
    struct buffer *escaped = buffer_new(arena, BUFFER_NO_CEILING);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (isalnum(*c) || strchr("-._~", *c))
            buffer_add_char(escaped, (char)*c);
        else
            buffer_printf(escaped, "%%%02X", *c);
    }
    return escaped->data;
}
