/* simq get */
#include "client/get.h"

#include "base/files.h"
#include "base/text.h"
#include "client/choice.h"
#include "client/commands.h"
#include "client/download.h"
#include "client/job.h"
#include "client/request.h"
#include "client/selection.h"
#include "client/table.h"
#include "client/terminal.h"

#include <inttypes.h>
#include <string.h>

static const char *folder_of(struct simq *simq)
{
    const char *given = option_value(&simq->line, OPTION_OUTPUT);
    char *folder = given ? arena_copy(simq->arena, given) : arena_printf(simq->arena, "job%" PRId64, simq->job);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/'; length--)
        folder[length - 1] = '\0';
    return folder;
}

static bool goes_to_output(const struct simq *simq)
{
    const char *given = option_value(&simq->line, OPTION_OUTPUT);
    return given && strcmp(given, "-") == 0;
}

static bool is_input(struct simq *simq, const struct wish *wish, const char *name)
{
    const char *path = arena_printf(simq->arena, "%s/%s", folder_of(simq), name);
    FOR_EACH_MEMBER (input, wish->inputs)
        if (path_is_same_file(input->valuestring, path))
            return true;
    return false;
}

/* With "-o .", the result potential.npy would replace the potential.npy that the job was given. */
static const char *name_that_is_safe(struct simq *simq, const struct wish *wish, const char *name)
{
    const char *safe = name;
    while (is_input(simq, wish, safe))
        safe = arena_printf(simq->arena, "result-%s", safe);
    if (safe != name)
        say("warning: %s is one of the job's inputs, so the result of that name is saved as %s.", name, safe);
    return safe;
}

static bool folder_has_an_upload(struct simq *simq, const struct wish *wish)
{
    FOR_EACH_MEMBER (input, wish->inputs)
        if (*input->string && is_input(simq, wish, input->string))
            return true;
    return false;
}

/* The simq get that does what is left. It does not know the inputs, so it is kept out of their folder. */
static const char *command_to_go_on(struct simq *simq, const struct wish *wish)
{
    struct buffer *text = buffer_new(simq->arena, BUFFER_NO_CEILING);
    buffer_printf(text, "%s %" PRId64, simq_command(simq, "get"), simq->job);
    for (int i = 0; i < wish->name_count; i++)
        buffer_printf(text, " %s", shell_word(simq->arena, wish->names[i]));
    for (int i = 0; i < simq->line.setting_count; i++) {
        const struct setting *setting = &simq->line.settings[i];
        if (JUST(setting->option) & FROM_TO(OPTION_OUTPUT, OPTION_SLICE) &&
            !(setting->option == OPTION_OUTPUT && folder_has_an_upload(simq, wish)))
            buffer_printf(text, " --%s %s", option_rows[setting->option].name, shell_word(simq->arena, setting->value));
    }
    return text->data;
}

/* Adds the path of each file that it saves to `saved`. The job's record comes last, so it marks a whole folder. */
static bool save_files(struct simq *simq, const struct wish *wish, const cJSON *files, const cJSON *job, cJSON *saved)
{
    const char *folder = folder_of(simq);
    if (!download_make_folder(simq, folder))
        return false;
    FOR_EACH_MEMBER (file, files) {
        const char *name = name_that_is_safe(simq, wish, file->string);
        if (download_file(simq, file->valuestring, folder, name))
            cJSON_AddItemToArray(saved, cJSON_CreateString(arena_printf(simq->arena, "%s/%s", folder, name)));
        else if (!simq_report_and_go_on(simq))
            return false;
    }
    if (wish->name_count > 0 || cJSON_GetArraySize(saved) < cJSON_GetArraySize(files))
        return true;
    const char *name = name_that_is_safe(simq, wish, arena_printf(simq->arena, "job%" PRId64 ".json", simq->job));
    cJSON_AddItemToArray(saved, cJSON_CreateString(arena_printf(simq->arena, "%s/%s", folder, name)));
    return download_save_text(simq, json_text(simq->arena, job), folder, name);
}

static void tell_saved(struct simq *simq, cJSON *job, const cJSON *saved)
{
    double bytes = 0;
    FOR_EACH_MEMBER (path, saved)
        bytes += (double)file_size(path->valuestring);
    const char *size = text_of_bytes(simq->arena, bytes);
    int count = cJSON_GetArraySize(saved);
    json_set_copy(job, "saved", saved);
    if (simq->json)
        print_json(job);
    else if (count == 1)
        print("Saved %s (%s).", saved->child->valuestring, size);
    else if (count > 1)
        print("Saved %d files (%s) in %s.", count, size, folder_of(simq));
}

static bool download_results(struct simq *simq, const struct wish *wish, cJSON *job, const cJSON *results)
{
    const cJSON *files = choice_make(simq, results, wish->names, wish->name_count);
    if (!files)
        return false;
    if (goes_to_output(simq) && files->child->next)
        return fail(&simq->error, ERROR_INVALID, "Only one file can go to standard output.");
    if (goes_to_output(simq))
        return download_to_output(simq, files->child->valuestring, files->child->string);

    cJSON *saved = json_own(simq->arena, cJSON_CreateArray());
    if (!save_files(simq, wish, files, job, saved))
        return false;
    tell_saved(simq, job, saved);
    return true;
}

static void print_results(struct arena *arena, const cJSON *results)
{
    struct table *table = table_new(arena, "");
    table_add(table, "NAME", "TYPE", "SHAPE", "AXES", "UNIT", "DESCRIPTION");
    FOR_EACH_MEMBER (entry, json_get(results, "arrays"))
        table_add(table, cell_of_member(arena, entry, "name"), cell_of_member(arena, entry, "dtype"),
                  cell_of_list(arena, json_get(entry, "shape"), "x"), cell_of_list(arena, json_get(entry, "axes"), ","),
                  json_get_string(entry, "unit", ""), json_get_string(entry, "description", ""));
    FOR_EACH_MEMBER (entry, json_get(results, "files"))
        table_add(table, cell_of_member(arena, entry, "name"), "file", "", "", "",
                  json_get_string(entry, "description", ""));
    table_print(table);
}

static bool get_results(struct simq *simq, const struct wish *wish, cJSON *job)
{
    simq->advice = arena_printf(simq->arena, "The daemon still has the results.\n  To get them:  %s\n",
                                command_to_go_on(simq, wish));
    const cJSON *results = request_get(simq, simq->arena, job_path(simq->arena, simq->job, "/results"));
    if (!results)
        return false;
    if (!option_given(&simq->line, OPTION_LIST))
        return download_results(simq, wish, job, results);
    if (simq->json)
        print_json(results);
    else
        print_results(simq->arena, results);
    return true;
}

bool get_when_done(struct simq *simq, const struct wish *wish, const cJSON *submitted)
{
    struct arena *arena = simq->arena;
    const char *label = arena_printf(arena, "Job %" PRId64, simq->job);
    simq->advice =
        arena_printf(arena, "%s is not cancelled.\n  To pick it up:  %s --wait\n  To cancel it:   %s %" PRId64 "\n",
                     label, command_to_go_on(simq, wish), simq_command(simq, "cancel"), simq->job);
    cJSON *job = job_follow(simq, arena, simq->job, label);
    if (!job)
        return false;
    job_say_warnings(job, submitted, "warning");
    if (!job_is(job, "done")) {
        say("%s", job_ending(arena, job));
        if (simq->json)
            print_json(job);
        return true;
    }
    if (!simq->json && !goes_to_output(simq)) {
        print("%s", job_ending(arena, job));
        job_print_summary(arena, job);
    }
    return get_results(simq, wish, job);
}

bool command_get(struct simq *simq)
{
    const struct command_line *line = &simq->line;
    const struct wish wish = {.names = line->words + 1, .name_count = line->word_count - 1};
    if (!id_read(line->words[0], &simq->job, &simq->error) || !choice_check_options(simq, wish.name_count) ||
        !option_excludes(line, OPTION_LIST, FROM_TO(OPTION_OUTPUT, OPTION_SLICE), &simq->error))
        return false;
    if (option_given(line, OPTION_LIST) && wish.name_count > 0)
        return fail(&simq->error, ERROR_INVALID, "--list shows every result, so it takes no names.");
    if (goes_to_output(simq) && !option_excludes(line, OPTION_OUTPUT, JUST(OPTION_JSON), &simq->error))
        return false;
    if (option_given(line, OPTION_WAIT))
        return get_when_done(simq, &wish, NULL);

    cJSON *job = request_get(simq, simq->arena, job_path(simq->arena, simq->job, ""));
    if (job && !job_is(job, "done"))
        say("warning: Job %" PRId64 " is not done but %s, so it has only what it has written so far.", simq->job,
            cell_of_member(simq->arena, job, "state"));
    return job && get_results(simq, &wish, job);
}
