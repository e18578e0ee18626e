/* Reading a request's headers and query. */
#include "api/request.h"

#include "base/suggestion.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

int request_socket(const struct request *request)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return info ? info->connect_fd : -1;
}

const char *query_value(const struct request *request, const char *name)
{
    for (int i = 0; i < request->query.count; i++)
        if (strcmp(request->query.items[i].name, name) == 0)
            return request->query.items[i].value;
    return NULL;
}

static enum MHD_Result collect(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
    struct request *request = context;
    if (query_value(request, name) || request->query.count == COUNT_OF(request->query.items)) {
        error_set(&request->error, ERROR_MALFORMED, NULL,
                  "The query repeats \"%.64s\", or is too long. Give each parameter once.", name);
        request->failed = true;
        return MHD_NO;
    }
    if (*name)
        request->query.items[request->query.count++] = (struct parameter){name, value ? value : ""};
    return MHD_YES;
}

bool query_collect(struct request *request)
{
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, collect, request);
    return !request->failed;
}

bool query_check_names(struct request *request, const char *const *known)
{
    for (int i = 0; i < request->query.count; i++) {
        const char *name = request->query.items[i].name;
        struct suggestion suggestion = suggestion_start(&request->arena, name);
        const char *const *candidate = known;
        for (; *candidate && strcmp(*candidate, name) != 0; candidate++)
            suggestion_offer(&suggestion, *candidate);
        if (!*candidate)
            return fail(&request->error, ERROR_MALFORMED, "The query has \"%.64s\", which is not known. %s", name,
                        suggestion_text(&request->arena, &suggestion, "parameters here"));
    }
    return true;
}

bool query_integer(struct request *request, const char *name, int64_t least, int64_t most, int64_t *value)
{
    const char *text = query_value(request, name);
    if (text && (!text_to_integer(text, value) || *value < least || *value > most))
        return fail(&request->error, ERROR_MALFORMED,
                    "%s is \"%.40s\", but it must be a whole number from %lld to %lld.", name, text, (long long)least,
                    (long long)most);
    return true;
}

bool query_number(struct request *request, const char *name, double *number)
{
    const char *text = query_value(request, name);
    if (!text)
        return true;
    char *end = NULL;
    *number = strtod(text, &end);
    return (end != text && !*end && isfinite(*number)) ||
           fail(&request->error, ERROR_MALFORMED, "%s is \"%.40s\", but it must be a number.", name, text);
}

bool query_choice(struct request *request, const char *name, const char *const *choices, int *choice)
{
    const char *text = query_value(request, name);
    struct suggestion suggestion = suggestion_start(&request->arena, text ? text : "");
    for (*choice = 0; choices[*choice]; ++*choice) {
        if (!text || strcmp(text, choices[*choice]) == 0)
            return true;
        suggestion_offer(&suggestion, choices[*choice]);
    }
    return fail(&request->error, ERROR_MALFORMED, "%s is \"%.40s\". %s", name, text,
                suggestion_text(&request->arena, &suggestion, "choices"));
}

bool query_wait(struct request *request)
{
    const char *text = query_value(request, "wait");
    if (!text)
        return true;
    char *end = NULL;
    request->wait_seconds = strtod(text, &end);
    if (end == text || *end || !(request->wait_seconds >= 0 && request->wait_seconds <= LONGEST_WAIT))
        return fail(&request->error, ERROR_MALFORMED, "wait is \"%.40s\", but it must be from 0 to %d seconds.", text,
                    LONGEST_WAIT);
    if (request->wait_seconds == 0)
        return true;
    request->watcher = queue_watch(request->queue, &request->arena, request->user.id, NULL, NULL, &request->error);
    return request->watcher != NULL;
}

bool query_flag(struct request *request, const char *name, bool *flag)
{
    const char *text = query_value(request, name);
    if (!text)
        return true;
    *flag = strcmp(text, "1") == 0 || strcmp(text, "true") == 0 || *text == '\0';
    return *flag || strcmp(text, "0") == 0 || strcmp(text, "false") == 0 ||
           fail(&request->error, ERROR_MALFORMED, "%s is \"%.40s\", but it must be 1 or 0.", name, text);
}
