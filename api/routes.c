#include "api/handlers.h"

#include "base/text.h"

#include <string.h>

static const char *const none[] = {NULL};
static const char *const of_submit[] = {"wait", "dry_run", NULL};
static const char *const filters[] = {"state", "type", "owner", "tag", "name", "limit", "before", NULL};
static const char *const only_wait[] = {"wait", NULL};

const struct route routes[] = {
    {"POST", "/v1/jobs", FOR_USERS, submit_job, of_submit, BODY_JOB},
    {"GET", "/v1/jobs", FOR_USERS, list_jobs, filters},
    {"DELETE", "/v1/jobs", FOR_USERS, delete_jobs, filters},
    {"POST", "/v1/jobs/cancel", FOR_USERS, cancel_jobs, filters},
    {"GET", "/v1/jobs/{id}", FOR_USERS, get_job, only_wait},
    {"PATCH", "/v1/jobs/{id}", FOR_OWNER, patch_job, none, BODY_JSON},
    {"DELETE", "/v1/jobs/{id}", FOR_OWNER, delete_job, none},
    {"POST", "/v1/jobs/{id}/cancel", FOR_OWNER, cancel_job, none},
    {"POST", "/v1/jobs/{id}/pause", FOR_OWNER, pause_job, none},
    {"POST", "/v1/jobs/{id}/resume", FOR_OWNER, resume_job, none},
    {"GET", "/v1/jobs/{id}/log", FOR_READERS, get_log, none},
    {"GET", "/v1/jobs/{id}/files/{name}", FOR_READERS, get_file, none},
    {"GET", "/v1/jobs/{id}/results", FOR_READERS, list_results, none},
    {"GET", "/v1/jobs/{id}/results/{name}", FOR_READERS, get_array, NULL},
    {"GET", "/v1/events", FOR_USERS, get_events, none},
    {"GET", "/v1/status", FOR_USERS, get_status, none},
    {"GET", "/v1/me", FOR_USERS, get_me, none},
    {"GET", "/v1/usage", FOR_USERS, get_usage, none},
    {"PUT", "/v1/drain", FOR_ADMINS, drain, only_wait},
    {"DELETE", "/v1/drain", FOR_ADMINS, open_up, none},
    {"GET", "/metrics", FOR_USERS, get_metrics, none},
    {"GET", "/healthz", FOR_ANYONE, get_health, none},
    {0},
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
    for (const struct route *route = routes; route->path; route++)
        if (matches(route->path, path, &id, &name))
            buffer_printf(methods, "%s%s", methods->length ? ", " : "", route->method);
    return methods->data;
}

static bool fail_no_route(struct request *request, const char *method, const char *path)
{
    const char *methods = route_methods(&request->arena, path);
    if (*methods)
        return fail(&request->error, ERROR_WRONG_METHOD, "%.80s takes %s, not %.20s.", path, methods, method);
    struct suggestion suggestion = suggestion_start(&request->arena, path);
    for (const struct route *route = routes; route->path; route++)
        if (route == routes || strcmp(route->path, route[-1].path) != 0)
            suggestion_offer(&suggestion, route->path);
    return fail(&request->error, ERROR_NOT_FOUND, "There is nothing at %.80s. %s", path,
                suggestion_text(&request->arena, &suggestion, "routes"));
}

bool route_request(struct request *request, const char *method, const char *path)
{
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (const struct route *route = routes; route->path && !request->route; route++)
        if (strcmp(route->method, wanted) == 0 && matches(route->path, path, &request->id, &request->name))
            request->route = route;
    if (!access_identify(request))
        return false;
    if (!request->route)
        return fail_no_route(request, method, path);
    return query_collect(request) &&
           (!request->route->parameters || query_check_names(request, request->route->parameters)) &&
           access_authorize(request);
}
