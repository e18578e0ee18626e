/* /v1/examples: the jobs under examples/, and the files that they read. */
#include "api/handlers.h"
#include "base/suggestion.h"

#include "api/embedded.h"

#include <string.h>

#define FOLDER "examples/"
#define JOB_EXTENSION ".json"

/* The examples have comments, which a strict parser would choke on. So they come without, except under this name. */
#define SOURCE_EXTENSION ".jsonc"

/* A copy of the text without that ending, or NULL if it ends otherwise. */
static char *without_ending(struct arena *arena, const char *text, const char *ending)
{
    size_t length = strlen(text) - strlen(ending);
    bool has_it = strlen(text) > strlen(ending) && strcmp(text + length, ending) == 0;
    return has_it ? arena_printf(arena, "%.*s", (int)length, text) : NULL;
}

/* "TYPE/NAME", or NULL if the file is not an example job. */
static char *example_in(struct arena *arena, const struct embedded_file *file)
{
    bool is_inside = strncmp(file->name, FOLDER, strlen(FOLDER)) == 0;
    return is_inside ? without_ending(arena, file->name + strlen(FOLDER), JOB_EXTENSION) : NULL;
}

static void list_files(struct arena *arena, const char *type, const cJSON *spec, cJSON *files)
{
    for (const cJSON *member = spec->child; member; member = member->next) {
        list_files(arena, type, member, files);
        if (!member->string || strcmp(member->string, "file") != 0 || !cJSON_IsString(member))
            continue;
        cJSON *file = json_append_object(files);
        json_set_string(file, "name", member->valuestring);
        json_set_string(file, "url", arena_printf(arena, "/v1/examples/%s/%s", type, member->valuestring));
    }
}

bool list_examples(struct request *request)
{
    struct arena *arena = &request->arena;
    cJSON *json = json_new_object(arena);
    cJSON *list = cJSON_AddArrayToObject(json, "examples");
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        char *name = example_in(arena, file);
        if (!name)
            continue;
        const cJSON *spec = json_parse_text(arena, file->text, &request->error);
        if (!spec)
            return false;
        const char *url = arena_printf(arena, "/v1/examples/%s", name);
        const char *type = strsep(&name, "/");
        cJSON *example = json_append_object(list);
        json_set_string(example, "type", type);
        json_set_string(example, "name", name);
        json_set_string(example, "title", json_get_string(spec, "name", name));
        json_set_string(example, "url", url);
        json_set_string(example, "source_url", arena_printf(arena, "%s" SOURCE_EXTENSION, url));
        list_files(arena, type, spec, cJSON_AddArrayToObject(example, "files"));
    }
    return reply_json(request, MHD_HTTP_OK, json);
}

static bool fail_no_example(struct request *request, const char *wanted)
{
    struct suggestion suggestion = suggestion_start(&request->arena, wanted);
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (example_in(&request->arena, file))
            suggestion_offer(&suggestion, example_in(&request->arena, file));
    return fail(&request->error, ERROR_NOT_FOUND, "There is no example \"%.80s\". %s", wanted,
                suggestion_text(&request->arena, &suggestion, "examples"));
}

bool get_example(struct request *request)
{
    struct arena *arena = &request->arena;
    const char *wanted = arena_printf(arena, "%s/%s", request->type, request->name);
    const char *of_source = without_ending(arena, wanted, SOURCE_EXTENSION);
    const struct embedded_file *file = embedded_file_named(arena_printf(arena, FOLDER "%s", wanted));
    if (!file)
        file = embedded_file_named(arena_printf(arena, FOLDER "%s" JOB_EXTENSION, of_source ? of_source : wanted));
    if (!file)
        return fail_no_example(request, wanted);
    if (of_source || !example_in(arena, file))
        return reply(request, MHD_HTTP_OK, of_source ? "text/plain; charset=utf-8" : "application/octet-stream",
                     MHD_create_response_from_buffer(file->size, (void *)file->text, MHD_RESPMEM_PERSISTENT));
    const cJSON *spec = json_parse_text(arena, file->text, &request->error);
    return spec && reply_json(request, MHD_HTTP_OK, spec);
}
