#include "api/handlers.h"
#include "base/suggestion.h"

#include <string.h>

static const char *const none[] = {NULL};
static const char *const of_submit[] = {"wait", "dry_run", NULL};
static const char *const filters[] = {"state", "type", "owner", "owner_id", "tag", "name", "limit", "before", NULL};
static const char *const of_list[] = {"state", "type",  "owner",  "owner_id", "tag",
                                      "name",  "limit", "before", "order",    NULL};
static const char *const only_wait[] = {"wait", NULL};

#define BY(handler) handler, #handler

const struct route routes[] = {
    {"POST", "/v1/jobs", FOR_USERS, BY(submit_job), of_submit, "submitted", "Submit a job", BODY_JOB},
    {"GET", "/v1/jobs", FOR_USERS, BY(list_jobs), of_list, "page", "List jobs"},
    {"DELETE", "/v1/jobs", FOR_USERS, BY(delete_jobs), filters, "count", "Delete your ended jobs that match"},
    {"POST", "/v1/jobs/cancel", FOR_USERS, BY(cancel_jobs), filters, "count", "Cancel your jobs that match"},
    {"GET", "/v1/jobs/{id}", FOR_USERS, BY(show_job), only_wait, "job", "Get a job"},
    {"PATCH", "/v1/jobs/{id}", FOR_OWNER, BY(patch_job), none, "job", "Change a job", BODY_JSON},
    {"DELETE", "/v1/jobs/{id}", FOR_OWNER, BY(delete_job), none, "nothing", "Delete an ended job and its files"},
    {"POST", "/v1/jobs/{id}/cancel", FOR_OWNER, BY(cancel_job), none, "job", "Cancel a job"},
    {"POST", "/v1/jobs/{id}/pause", FOR_OWNER, BY(pause_job), none, "job", "Save a job and hold it"},
    {"POST", "/v1/jobs/{id}/resume", FOR_OWNER, BY(resume_job), none, "job", "Queue a stopped job again"},
    {"GET", "/v1/jobs/{id}/log", FOR_READERS, BY(get_log), none, "log", "Get a job's log"},
    {"GET", "/v1/jobs/{id}/files/{name}", FOR_READERS, BY(get_file), none, "file", "Get an input file"},
    {"GET", "/v1/jobs/{id}/results", FOR_READERS, BY(list_results), none, "results", "List a job's results so far"},
    {"GET", "/v1/jobs/{id}/results.h5", FOR_READERS, BY(get_hdf5), none, "hdf5", "Get every array in one HDF5 file"},
    {"GET", "/v1/jobs/{id}/results/{name}", FOR_READERS, BY(get_array), NULL, "array", "Get an array or a file"},
    {"GET", "/v1/events", FOR_USERS, BY(get_events), none, "events", "Follow every job"},
    {"GET", "/v1/status", FOR_USERS, BY(get_status), none, "status", "Get the limits, the queue and the devices"},
    {"GET", "/v1/examples", FOR_USERS, BY(list_examples), none, "examples", "List the example jobs"},
    {"GET", "/v1/examples/{type}/{name}", FOR_USERS, BY(get_example), none, "example", "Get an example"},
    {"GET", "/v1/me", FOR_USERS, BY(get_me), none, "me", "Get your name, role and quota"},
    {"GET", "/v1/usage", FOR_USERS, BY(get_usage), none, "usage", "Get each user's device time and stored bytes"},
    {"POST", "/v1/login", FOR_USERS, BY(sign_in), none, "me", "Trade a token for the dashboard's cookie"},
    {"DELETE", "/v1/login", FOR_USERS, BY(sign_out), none, "nothing", "Sign out"},
    {"PUT", "/v1/drain", FOR_ADMINS, BY(drain), only_wait, "status", "Save what runs, and start nothing"},
    {"DELETE", "/v1/drain", FOR_ADMINS, BY(open_up), none, "status", "Start jobs again"},
    {"GET", "/metrics", FOR_USERS, BY(get_metrics), none, "text", "Get metrics for Prometheus"},
    {"GET", "/healthz", FOR_ANYONE, BY(get_health), none, "health", "Check that the daemon answers"},
    {"GET", "/openapi.json", FOR_ANYONE, BY(get_openapi), none, "openapi", "Get this description"},
    {"GET", "/", FOR_ANYONE, BY(get_dashboard), NULL, "web", "Open the dashboard"},
    {"GET", "/app/{name}", FOR_ANYONE, BY(get_dashboard_file), NULL, "web", "Get a file of the dashboard"},
    {0},
};

struct path_values {
    int64_t id;
    const char *type; /* up to a slash */
    const char *name;
};

/* The path comes decoded but not normalised. A name never holds a slash, so it cannot lead to another directory. */
static bool matches(const char *pattern, const char *path, struct path_values *values)
{
    enum { LONGEST_ID = 15 };
    while (*pattern) {
        if (strcmp(pattern, "{name}") == 0) {
            values->name = path;
            return *path && !strchr(path, '/');
        }
        if (strncmp(pattern, "{id}", strlen("{id}")) == 0) {
            size_t digits = strspn(path, "0123456789");
            if (digits == 0 || digits > LONGEST_ID)
                return false;
            for (values->id = 0; digits > 0; digits--)
                values->id = 10 * values->id + (*path++ - '0');
            pattern += strlen("{id}");
        } else if (strncmp(pattern, "{type}", strlen("{type}")) == 0) {
            values->type = path;
            path += strcspn(path, "/");
            pattern += strlen("{type}");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

const char *route_methods(struct arena *arena, const char *path)
{
    struct buffer *methods = buffer_new(arena, BUFFER_NO_CEILING);
    for (const struct route *route = routes; route->path; route++)
        if (matches(route->path, path, &(struct path_values){0}))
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

static void find_route(struct request *request, const char *method, const char *path)
{
    for (const struct route *route = routes; route->path && !request->route; route++) {
        struct path_values values = {.type = ""};
        if (strcmp(route->method, method) != 0 || !matches(route->path, path, &values))
            continue;
        request->route = route;
        request->id = values.id;
        request->type = arena_printf(&request->arena, "%.*s", (int)strcspn(values.type, "/"), values.type);
        request->name = values.name;
    }
}

bool route_request(struct request *request, const char *method, const char *path)
{
    find_route(request, strcmp(method, "HEAD") == 0 ? "GET" : method, path);
    if (!access_identify(request))
        return false;
    if (!request->route)
        return fail_no_route(request, method, path);
    return query_collect(request) &&
           (!request->route->parameters || query_check_names(request, request->route->parameters)) &&
           access_authorize(request);
}
