/* /openapi.json. The paths come from the route table and a job's schema from the key tables. What those cannot know,
 * the parameters and the answers, is in schemas.json, which the tests hold against real replies. */
#include "api/handlers.h"

#include "api/embedded.h"
#include "sim/keys/schema.h"

#include <ctype.h>
#include <string.h>

static const char *const audiences[] = {
    [FOR_ANYONE] = "Needs no token.",
    [FOR_USERS] = "For every user.",
    [FOR_READERS] = "For the job's owner and admins, and for every user if the job is shared.",
    [FOR_OWNER] = "For the job's owner and admins.",
    [FOR_ADMINS] = "For admins.",
};

static void add_parameter(struct arena *arena, cJSON *parameters, const char *name)
{
    json_set_string(json_append_object(parameters), "$ref", arena_printf(arena, "#/components/parameters/%s", name));
}

static void add_parameters(struct arena *arena, cJSON *parameters, const struct route *route)
{
    for (const char *brace = route->path; (brace = strchr(brace, '{')); brace++)
        add_parameter(arena, parameters, arena_printf(arena, "path_%.*s", (int)strcspn(brace + 1, "}"), brace + 1));
    for (const char *const *name = route->parameters; name && *name; name++)
        add_parameter(arena, parameters, *name);
    if (!route->parameters && route->audience == FOR_READERS)
        add_parameter(arena, parameters, "slice");
    if (route->body == BODY_JOB)
        add_parameter(arena, parameters, "idempotency_key");
}

static void describe_route(struct arena *arena, cJSON *operation, const struct route *route, const cJSON *answers)
{
    json_set_string(operation, "operationId", route->operation);
    json_set_string(operation, "summary", route->summary);
    json_set_string(operation, "description", audiences[route->audience]);
    if (route->audience == FOR_ANYONE)
        cJSON_AddArrayToObject(operation, "security");
    add_parameters(arena, cJSON_AddArrayToObject(operation, "parameters"), route);
    if (route->body != BODY_NONE)
        json_set_string(cJSON_AddObjectToObject(operation, "requestBody"), "$ref",
                        route->body == BODY_JOB ? "#/components/requestBodies/job"
                                                : "#/components/requestBodies/changes");
    json_set_copy(operation, "responses", json_get(answers, route->answer));
    json_set_string(cJSON_AddObjectToObject(json_get(operation, "responses"), "default"), "$ref",
                    "#/components/responses/problem");
}

bool get_openapi(struct request *request)
{
    struct arena *arena = &request->arena;
    cJSON *document = json_parse_text(arena, embedded_file_named("api/schemas.json")->text, &request->error);
    if (!document)
        return false;
    const cJSON *answers = json_own(arena, cJSON_DetachItemFromObjectCaseSensitive(document, "answers"));
    json_set_string(json_get(document, "info"), "version", SIMQD_VERSION);
    schema_add_jobs(arena, json_get(json_get(document, "components"), "schemas"), "#/components/schemas/");

    cJSON *paths = cJSON_AddObjectToObject(document, "paths");
    for (const struct route *route = routes; route->path; route++) {
        cJSON *path = json_get(paths, route->path);
        char *method = arena_copy(arena, route->method);
        for (char *letter = method; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        describe_route(arena,
                       cJSON_AddObjectToObject(path ? path : cJSON_AddObjectToObject(paths, route->path), method),
                       route, answers);
    }
    return reply_json(request, MHD_HTTP_OK, document);
}
