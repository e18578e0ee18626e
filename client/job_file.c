#include "client/job_file.h"

#include "base/files.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* Far above what the daemon takes, which says so itself. */
#define LARGEST_JOB_FILE (256 * MIB)

static bool read_text(const char *path, struct buffer *text, struct error *error)
{
    if (strcmp(path, "-") != 0)
        return file_read(path, text, error);
    char piece[BUFSIZ];
    for (size_t count; !text->overflowed && (count = fread(piece, 1, sizeof piece, stdin)) > 0;)
        buffer_add(text, piece, count);
    return (!ferror(stdin) && !text->overflowed) ||
           fail(error, ERROR_INVALID, "Cannot read a job from standard input.");
}

/* JSON if it is that, and otherwise text, so that an expression or a word needs no second pair of quotes. */
static const cJSON *value_of(struct arena *arena, const char *text, struct error *error)
{
    const cJSON *json = json_parse_text(arena, text, error);
    if (json)
        return json;
    return *text && strchr("[{\"", *text) ? NULL : json_own(arena, cJSON_CreateString(text));
}

/* Finds a member by its name, or in a list by its index. That of an object may be NULL. */
static bool find_member(const cJSON *parent, const char *name, cJSON **member, struct error *error)
{
    int64_t index = 0;
    int count = cJSON_GetArraySize(parent);
    if (!*name)
        return fail(error, ERROR_INVALID, "A part of the key is empty. Write it like time.end or grid.points.0.");
    if (!cJSON_IsArray(parent)) {
        *member = json_get(parent, name);
        return cJSON_IsObject(parent) ||
               fail(error, ERROR_INVALID, "What comes before \"%s\" is a single value. Set that as a whole.", name);
    }
    if (!text_to_integer(name, &index) || index < 0 || index >= count)
        return fail(error, ERROR_INVALID, "\"%s\" is no index of a list of %d, which counts from 0.", name, count);
    *member = cJSON_GetArrayItem(parent, (int)index);
    return true;
}

/* Without a value, it takes the key out. */
static bool change(cJSON *parent, char *key, const cJSON *value, struct error *error)
{
    const char *name = strsep(&key, ".");
    cJSON *member = NULL;
    if (!find_member(parent, name, &member, error))
        return false;
    if (!member && !value)
        return fail(error, ERROR_INVALID, "The job has no \"%s\" there.", name);
    if (key)
        return change(member ? member : must_have(cJSON_AddObjectToObject(parent, name)), key, value, error);

    if (!value)
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, member));
    else if (cJSON_IsObject(parent))
        json_set_copy(parent, name, value);
    else
        cJSON_ReplaceItemViaPointer(parent, member, must_have(cJSON_Duplicate(value, true)));
    return true;
}

static bool apply(struct arena *arena, cJSON *job, const struct setting *setting, struct error *error)
{
    char *text = arena_copy(arena, setting->value);
    if (setting->option == OPTION_UNSET)
        return change(job, text, NULL, error);
    char *key = strsep(&text, "=");
    if (!text)
        return fail(error, ERROR_INVALID, "Give a key and a value, as in time.end=5.");
    const cJSON *value = value_of(arena, text, error);
    return value && change(job, key, value, error);
}

bool job_apply_changes(struct simq *simq, cJSON *job)
{
    for (int i = 0; i < simq->line.setting_count; i++) {
        const struct setting *setting = &simq->line.settings[i];
        bool is_change = setting->option == OPTION_SET || setting->option == OPTION_UNSET;
        if (is_change && !apply(simq->arena, job, setting, &simq->error))
            return fail(&simq->error, ERROR_INVALID, "--%s %.100s: %s", option_rows[setting->option].name,
                        setting->value, simq->error.detail);
    }
    return true;
}

cJSON *job_file_read(struct simq *simq, const char *path)
{
    struct error *error = &simq->error;
    struct buffer *text = buffer_new(simq->arena, LARGEST_JOB_FILE);
    if (!read_text(path, text, error)) {
        error->kind = ERROR_INVALID;
        return NULL;
    }
    cJSON *job = json_parse(simq->arena, text, error);
    if (cJSON_IsObject(job))
        return job_apply_changes(simq, job) ? job : NULL;
    error_set(error, ERROR_INVALID, job ? NULL : error->field, "%s: %s", path,
              job ? "A job is a JSON object, in { and }." : error->detail);
    return NULL;
}
