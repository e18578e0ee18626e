#include "client/choice.h"

#include "base/suggestion.h"
#include "base/text.h"
#include "client/request.h"
#include "client/terminal.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* It has every array again, and the daemon has to build it, so it comes only on request. */
#define HDF5_FILE "results.h5"

/* A file that may be larger comes only by name. A particle of 1e8 atoms is gigabytes, for a curve of kilobytes. */
#define MOST_UNASKED_BYTES (100.0 * MIB)

static const char *const known_formats[] = {"npy", "csv", "json", "xy", "png", "vti", "h5"};

struct choice {
    struct simq *simq;
    const cJSON *results;
    const cJSON *formats;
    struct buffer *query;  /* of the slice */
    struct buffer *suffix; /* which tells a slice's file from the whole array's */
    cJSON *files;
};

static const cJSON *formats_wanted(struct simq *simq)
{
    const char *given = option_value(&simq->line, OPTION_FORMAT);
    cJSON *formats = json_own(simq->arena, cJSON_CreateArray());
    for (char *rest = arena_copy(simq->arena, given ? given : "npy"); rest;)
        cJSON_AddItemToArray(formats, must_have(cJSON_CreateString(strsep(&rest, ","))));
    return formats;
}

static bool check_format(struct simq *simq, const char *format)
{
    struct suggestion suggestion = suggestion_start(simq->arena, format);
    for (size_t i = 0; i < COUNT_OF(known_formats); i++) {
        if (strcmp(format, known_formats[i]) == 0)
            return true;
        suggestion_offer(&suggestion, known_formats[i]);
    }
    return fail(&simq->error, ERROR_INVALID, "\"%.40s\" is not a format. %s", format,
                suggestion_text(simq->arena, &suggestion, "formats"));
}

bool choice_check_options(struct simq *simq, int name_count)
{
    FOR_EACH_MEMBER (format, formats_wanted(simq))
        if (!check_format(simq, format->valuestring))
            return false;
    return name_count > 0 || !option_given(&simq->line, OPTION_SLICE) ||
           fail(&simq->error, ERROR_INVALID, "Name the arrays to slice, as in: simq get 7 density.csv --slice t=-1");
}

static bool add_slice(const struct choice *choice, const char *slice)
{
    struct arena *arena = choice->simq->arena;
    char *index = arena_copy(arena, slice);
    const char *axis = strsep(&index, "=");
    if (!index)
        return fail(&choice->simq->error, ERROR_INVALID, "--slice takes an axis and an index, as in t=-1.");
    query_add(arena, choice->query, axis, index);
    buffer_add_char(choice->suffix, '_');
    for (const char *c = slice; *c; c++)
        buffer_add(choice->suffix, isalnum((unsigned char)*c) || strchr("=-.", *c) ? c : "_", 1);
    return true;
}

static const cJSON *find(const struct choice *choice, const char *list, const char *name)
{
    FOR_EACH_MEMBER (entry, json_get(choice->results, list))
        if (strcmp(json_get_string(entry, "name", ""), name) == 0)
            return entry;
    return NULL;
}

static bool has_text(const cJSON *list, const char *text)
{
    FOR_EACH_MEMBER (member, list)
        if (cJSON_IsString(member) && strcmp(member->valuestring, text) == 0)
            return true;
    return false;
}

static void add_array(const struct choice *choice, const char *name, const char *format)
{
    struct arena *arena = choice->simq->arena;
    const char *route = arena_printf(arena, "/results/%s.%s%s", url_escape(arena, name), url_escape(arena, format),
                                     choice->query->data);
    json_set_string(choice->files, arena_printf(arena, "%s%s.%s", name, choice->suffix->data, format),
                    job_path(arena, choice->simq->job, route));
}

static void add_file(const struct choice *choice, const cJSON *file)
{
    struct arena *arena = choice->simq->arena;
    const char *name = json_get_string(file, "name", "");
    const char *extension = strrchr(name, '.') ? strrchr(name, '.') : name + strlen(name);
    json_set_string(choice->files,
                    arena_printf(arena, "%.*s%s%s", (int)(extension - name), name, choice->suffix->data, extension),
                    arena_printf(arena, "%s%s", json_get_string(file, "url", ""), choice->query->data));
}

static const char *first_point(struct arena *arena, const cJSON *file)
{
    struct buffer *options = buffer_new(arena, BUFFER_NO_CEILING);
    FOR_EACH_MEMBER (axis, json_get(file, "axes"))
        if (cJSON_IsString(axis))
            buffer_printf(options, " --slice %s=0", shell_word(arena, axis->valuestring));
    return options->data;
}

static void add_file_unasked(const struct choice *choice, const cJSON *file)
{
    struct simq *simq = choice->simq;
    const char *name = json_get_string(file, "name", "");
    double bytes = json_get_number(file, "most_bytes", 0);
    if (cJSON_IsTrue(json_get(file, "needs_point")))
        say("%s is left out, since each point of the sweep has its own. To get one:  %s %" PRId64 " %s%s", name,
            simq_command(simq, "get"), simq->job, shell_word(simq->arena, name), first_point(simq->arena, file));
    else if (bytes > MOST_UNASKED_BYTES)
        say("%s is left out, since it may take %s. To get it:  %s %" PRId64 " %s", name,
            text_of_bytes(simq->arena, bytes), simq_command(simq, "get"), simq->job, shell_word(simq->arena, name));
    else if (strcmp(name, HDF5_FILE) != 0 || has_text(choice->formats, "h5"))
        add_file(choice, file);
}

/* A sweep's coordinates can be had as .vti but its fields cannot, which would otherwise pass for a whole download. */
static void warn_if_left_out(const struct choice *choice, const char *name)
{
    const cJSON *array = find(choice, "arrays", name);
    FOR_EACH_MEMBER (format, choice->formats)
        if (array && strcmp(format->valuestring, "h5") != 0 &&
            !has_text(json_get(array, "formats"), format->valuestring))
            say("warning: The whole of %s cannot be had as .%s, so it is left out. Name it, and give a --slice.", name,
                format->valuestring);
}

static bool add_everything(const struct choice *choice)
{
    FOR_EACH_MEMBER (entry, json_get(choice->results, "arrays"))
        FOR_EACH_MEMBER (format, choice->formats)
            if (has_text(json_get(entry, "formats"), format->valuestring))
                add_array(choice, json_get_string(entry, "name", ""), format->valuestring);

    const char *main_array = json_get_string(choice->results, "main", "");
    warn_if_left_out(choice, main_array);
    if (!option_given(&choice->simq->line, OPTION_FORMAT) &&
        has_text(json_get(find(choice, "arrays", main_array), "formats"), "png"))
        add_array(choice, main_array, "png");

    FOR_EACH_MEMBER (entry, json_get(choice->results, "files"))
        add_file_unasked(choice, entry);
    return choice->files->child ||
           fail(&choice->simq->error, ERROR_NOT_FOUND, "Job %" PRId64 " has no results%s so far.", choice->simq->job,
                option_given(&choice->simq->line, OPTION_FORMAT) ? " in that format" : "");
}

static bool fail_unknown(const struct choice *choice, const char *name)
{
    static const char *const lists[] = {"arrays", "files"};
    struct simq *simq = choice->simq;
    struct suggestion suggestion = suggestion_start(simq->arena, name);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH_MEMBER (entry, json_get(choice->results, lists[i]))
            suggestion_offer(&suggestion, json_get_string(entry, "name", ""));
    return fail(&simq->error, ERROR_NOT_FOUND, "Job %" PRId64 " has no \"%.80s\". %s", simq->job, name,
                suggestion_text(simq->arena, &suggestion, "results"));
}

/* A file, an array, or an array with a format. The daemon judges whether an array can have that format. */
static bool add_named(const struct choice *choice, const char *name)
{
    const cJSON *file = find(choice, "files", name);
    if (file) {
        add_file(choice, file);
        return choice->query->length == 0 || json_get(file, "axes") ||
               fail(&choice->simq->error, ERROR_INVALID, "%s is one whole file, and cannot be sliced.", name);
    }
    char *extension = arena_copy(choice->simq->arena, name);
    const char *array = strsep(&extension, ".");
    if (!find(choice, "arrays", array))
        return fail_unknown(choice, name);
    if (extension)
        add_array(choice, array, extension);
    for (const cJSON *format = choice->formats->child; format && !extension; format = format->next)
        add_array(choice, array, format->valuestring);
    return true;
}

cJSON *choice_make(struct simq *simq, const cJSON *results, const char **names, int name_count)
{
    const struct choice choice = {
        .simq = simq,
        .results = results,
        .formats = formats_wanted(simq),
        .query = buffer_new(simq->arena, BUFFER_NO_CEILING),
        .suffix = buffer_new(simq->arena, BUFFER_NO_CEILING),
        .files = json_new_object(simq->arena),
    };
    bool ok = true;
    for (int i = 0; ok && i < simq->line.setting_count; i++)
        ok = simq->line.settings[i].option != OPTION_SLICE || add_slice(&choice, simq->line.settings[i].value);
    for (int i = 0; ok && i < name_count; i++)
        ok = add_named(&choice, names[i]);
    return ok && (name_count > 0 || add_everything(&choice)) ? choice.files : NULL;
}
