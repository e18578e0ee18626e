/* An upload is {"file": NAME} anywhere in a job, unless a "job" beside it says that the daemon has the file already. */
#include "client/job_file.h"

#include "base/files.h"
#include "base/text.h"
#include "client/terminal.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The daemon takes 200 bytes, and a number may have to go in front. */
enum { LONGEST_NAME = 190 };

struct search {
    struct arena *arena;
    struct error *error;
    const char *folder; /* of the job's file: empty, or with a slash at its end */
    const char **given;
    int given_count;
    struct buffer *pointer; /* to the value at hand */
    cJSON *uploads;
};

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* One that the daemon accepts, and that a form carries unchanged. A long one keeps its end, which tells its kind. */
static const char *plain_name(struct arena *arena, const char *path)
{
    const char *name = base_name(path);
    char *plain = arena_copy(arena, name + strlen(name) - LESSER(strlen(name), LONGEST_NAME));
    for (char *c = plain; *c; c += text_character_length(c))
        if (!text_character_length(c) || iscntrl((unsigned char)*c) || strchr(c == plain ? "\"\\." : "\"\\", *c))
            *c = '_';
    return plain;
}

/* NULL unless that file is being sent already, by whatever path. */
static const char *name_of_upload(const struct search *search, const char *path)
{
    FOR_EACH_MEMBER (upload, search->uploads)
        if (path_is_same_file(upload->valuestring, path))
            return upload->string;
    return NULL;
}

static bool check_file(const struct search *search, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        error_set_errno(search->error, "Cannot read %s", path);
        return fail_at(search->error, search->pointer->data, "%s%s", search->error->detail,
                       search->pointer->length ? " A path in a job starts from the job's own file." : "");
    }
    return S_ISREG(status.st_mode) ||
           fail_at(search->error, search->pointer->data, "%s is not a plain file, so it cannot be sent.", path);
}

/* Returns the name that it is sent under. */
static const char *add_upload(const struct search *search, const char *path)
{
    const char *name = name_of_upload(search, path);
    if (name || !check_file(search, path))
        return name;
    const char *plain = name = plain_name(search->arena, path);
    for (int number = 2; json_get(search->uploads, name); number++)
        name = arena_printf(search->arena, "%d-%s", number, plain);
    json_set_string(search->uploads, name, path);
    return name;
}

/* A file on the command line stands in for the one of its name. */
static const char *path_for(const struct search *search, const char *name)
{
    const char *found = NULL;
    for (int i = 0; i < search->given_count; i++) {
        const char *path = search->given[i];
        if (strcmp(path, name) != 0 && strcmp(base_name(path), name) != 0)
            continue;
        if (found && !path_is_same_file(found, path)) {
            error_set(search->error, ERROR_INVALID, search->pointer->data, "\"%s\" could be %s or %s. Give only one.",
                      name, found, path);
            return NULL;
        }
        found = path;
    }
    return found ? found : arena_printf(search->arena, "%s%s", *name == '/' ? "" : search->folder, name);
}

static bool take_reference(const struct search *search, cJSON *object)
{
    const char *written = json_get_string(object, "file", NULL);
    if (!written || json_get(object, "job"))
        return true;
    json_pointer_add(search->pointer, "file");
    if (!*written)
        return fail_at(search->error, search->pointer->data, "The file's name is empty.");
    const char *path = path_for(search, written);
    const char *name = path ? add_upload(search, path) : NULL;
    if (name)
        json_set_string(object, "file", name);
    return name != NULL;
}

static bool search_in(const struct search *search, cJSON *value)
{
    size_t length = search->pointer->length;
    if (!take_reference(search, value))
        return false;
    size_t index = 0;
    for (cJSON *member = value->child; member; member = member->next, index++) {
        if (!member->child)
            continue;
        buffer_truncate(search->pointer, length);
        if (member->string)
            json_pointer_add(search->pointer, member->string);
        else
            buffer_printf(search->pointer, "/%zu", index);
        if (!search_in(search, member))
            return false;
    }
    buffer_truncate(search->pointer, length);
    return true;
}

cJSON *uploads_gather(struct simq *simq, cJSON *job, const char *job_path, const char **given, int given_count)
{
    struct arena *arena = simq->arena;
    const struct search search = {
        .arena = arena,
        .error = &simq->error,
        .folder = arena_printf(arena, "%.*s", (int)(base_name(job_path) - job_path), job_path),
        .given = given,
        .given_count = given_count,
        .pointer = buffer_new(arena, BUFFER_NO_CEILING),
        .uploads = json_new_object(arena),
    };
    for (int i = 0; i < given_count; i++)
        if (!check_file(&search, given[i]))
            return NULL;
    if (!search_in(&search, job))
        return NULL;
    for (int i = 0; i < given_count; i++) {
        if (!name_of_upload(&search, given[i]))
            say("warning: The job does not name %s. It is sent along, but will not be read.", given[i]);
        if (!add_upload(&search, given[i]))
            return NULL;
    }
    return search.uploads;
}
