#include "api/handlers.h"

#include "base/text.h"

#include <string.h>

static const char *const none[] = {NULL};
static const char *const of_submit[] = {"wait", "dry_run", NULL};
static const char *const of_list[] = {"state", "type", "owner", "tag", "name", "limit", "before", NULL};
static const char *const of_get[] = {"wait", NULL};

static const struct route routes[] = {
    {"POST", "/v1/jobs", submit_job, of_submit, .takes_job = true},
    {"GET", "/v1/jobs", list_jobs, of_list},
    {"GET", "/v1/jobs/{id}", get_job, of_get},
    {"DELETE", "/v1/jobs/{id}", delete_job, none},
    {"POST", "/v1/jobs/{id}/cancel", cancel_job, none},
    {"GET", "/v1/jobs/{id}/log", get_log, none},
    {"GET", "/v1/jobs/{id}/files/{name}", get_file, none},
    {"GET", "/v1/jobs/{id}/results", list_results, none},
    {"GET", "/v1/jobs/{id}/results/{name}", get_array, NULL},
    {"GET", "/v1/status", get_status, none},
    {"GET", "/healthz", get_health, none},
};

/* The path comes decoded but not normalised. A name never holds a slash, so it cannot lead to another directory. */
static bool matches(const char *pattern, const char *path, int64_t *id, const char **name)
{
    enum { LONGEST_ID = 15 };
    while (*pattern) {
        if (strcmp(pattern, "{name}") == 0) {
            *name = path;
            return *path && !strchr(path, '/');
        }
        if (strncmp(pattern, "{id}", strlen("{id}")) == 0) {
            size_t digits = strspn(path, "0123456789");
            if (digits == 0 || digits > LONGEST_ID)
                return false;
            for (*id = 0; digits > 0; digits--)
                *id = 10 * *id + (*path++ - '0');
            pattern += strlen("{id}");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

const char *route_methods(struct arena *arena, const char *path)
{
    struct buffer *methods = buffer_new(arena, BUFFER_NO_CEILING);
    int64_t id = 0;
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (matches(routes[i].path, path, &id, &name))
            buffer_printf(methods, "%s%s", methods->length ? ", " : "", routes[i].method);
    return methods->data;
}

bool route_request(struct request *request, const char *method, const char *path)
{
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    struct suggestion suggestion = suggestion_start(&request->arena, path);
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        const struct route *route = &routes[i];
        if (strcmp(route->method, wanted) == 0 && matches(route->path, path, &request->id, &request->name)) {
            request->route = route;
            return query_collect(request) && (!route->parameters || query_check_names(request, route->parameters));
        }
    }
    const char *methods = route_methods(&request->arena, path);
    if (*methods)
        return fail(&request->error, ERROR_WRONG_METHOD, "%.80s takes %s, not %.20s.", path, methods, method);
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (i == 0 || strcmp(routes[i].path, routes[i - 1].path) != 0)
            suggestion_offer(&suggestion, routes[i].path);
    return fail(&request->error, ERROR_NOT_FOUND, "There is nothing at %.80s. %s", path,
                suggestion_text(&request->arena, &suggestion, "routes"));
}
