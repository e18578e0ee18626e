#include "client/download.h"

#include "base/files.h"
#include "client/connection.h"
#include "client/request.h"
#include "client/terminal.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NOTE = 8 * KIB, COPIED_AT_ONCE = 64 * KIB };

struct draft {
    const char *final_path;
    const char *part_path;
    const char *note_path; /* holds the address that the part came from, and its ETag */
    struct partial partial;
};

bool download_make_folder(struct simq *simq, const char *folder)
{
    const char *parent = arena_copy(simq->arena, dirname(arena_copy(simq->arena, folder)));
    if (!file_exists(parent) && strcmp(parent, folder) != 0 && !download_make_folder(simq, parent))
        return false;
    struct stat status;
    return mkdir(folder, 0777) == 0 || (errno == EEXIST && stat(folder, &status) == 0 && S_ISDIR(status.st_mode)) ||
           fail_errno(&simq->error, "Cannot make the folder %s", folder);
}

/* Barring a leading dot bars "..", a shell's start-up files and the drafts' own names. */
static bool check_name(const char *name, struct error *error)
{
    bool is_plain = *name && *name != '.';
    for (const char *c = name; *c; c++)
        is_plain &= *c != '/' && *c != '\\' && !iscntrl((unsigned char)*c);
    return is_plain || fail(error, ERROR_SYSTEM,
                            "The daemon calls a result \"%.100s\", which is no plain name. It is not saved.", name);
}

/* Whoever held the lock before may have renamed the file since it was opened. Some file systems have no locks. */
static bool lock(const struct draft *draft, const struct stat *opened)
{
    struct stat named;
    return (flock(draft->partial.descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           lstat(draft->part_path, &named) == 0 && named.st_ino == opened->st_ino;
}

static bool draft_open(struct arena *arena, struct draft *draft, const char *folder, const char *name,
                       struct error *error)
{
    if (!check_name(name, error))
        return false;
    *draft = (struct draft){
        .final_path = arena_printf(arena, "%s/%s", folder, name),
        .part_path = arena_printf(arena, "%s/.%s.part", folder, name),
        .note_path = arena_printf(arena, "%s/.%s.tag", folder, name),
    };
    struct stat status;
    int descriptor = file_own(arena, open(draft->part_path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0666));
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return fail_errno(error, "Cannot write %s", draft->final_path);
    draft->partial = (struct partial){.descriptor = descriptor, .path = draft->final_path};
    if (!lock(draft, &status))
        return fail(error, ERROR_SYSTEM, "Another simq is downloading %s.", draft->final_path);
    draft->partial.size = lseek(descriptor, 0, SEEK_END);
    return true;
}

/* The note goes before the part is touched, so that a simq that is killed leaves none that is wrong. */
static void take_note(struct arena *arena, struct draft *draft, const char *address)
{
    struct error ignored;
    struct buffer *text = buffer_new(arena, LONGEST_NOTE);
    const cJSON *note = file_read(draft->note_path, text, &ignored) ? json_parse(arena, text, &ignored) : NULL;
    const char *tag = json_get_string(note, "etag", "");
    if (strcmp(json_get_string(note, "url", ""), address) == 0 && !strpbrk(tag, "\r\n"))
        snprintf(draft->partial.tag, sizeof draft->partial.tag, "%s", tag);
    unlink(draft->note_path);
}

static bool leave_note(struct arena *arena, const struct draft *draft, const char *address)
{
    cJSON *note = json_new_object(arena);
    json_set_string(note, "url", address);
    json_set_string(note, "etag", draft->partial.tag);
    const char *text = json_text(arena, note);
    if (!*draft->partial.tag || draft->partial.size == 0 || fsync(draft->partial.descriptor) != 0)
        return false;
    int descriptor = file_own(arena, open(draft->note_path, O_WRONLY | O_CREAT | O_EXCL, 0666));
    return descriptor >= 0 && file_write_all(descriptor, text, strlen(text));
}

static void draft_discard(const struct draft *draft)
{
    unlink(draft->note_path);
    unlink(draft->part_path);
}

static bool draft_finish(const struct draft *draft, struct error *error)
{
    bool ok = (fsync(draft->partial.descriptor) == 0 && rename(draft->part_path, draft->final_path) == 0) ||
              fail_errno(error, "Cannot write %s", draft->final_path);
    if (!ok)
        draft_discard(draft);
    return ok;
}

static bool fetch(struct simq *simq, struct arena *arena, const char *route, const char *name, struct partial *partial)
{
    struct request request = {.path = route, .partial = partial, .label = name, .is_slow = true};
    if (request_send(simq, arena, &request))
        return true;
    if (request.status != HTTP_BEYOND_END)
        return false;
    /* The part is no shorter than the file. That is too rare to be worth proving that it is the same. */
    *partial->tag = '\0';
    return request_send(simq, arena, &request);
}

static bool fill_draft(struct simq *simq, struct arena *arena, struct draft *draft, const char *route, const char *name)
{
    const char *address = arena_printf(arena, "%s%s", simq->connection->url, route);
    take_note(arena, draft, address);
    if (fetch(simq, arena, route, name, &draft->partial))
        return draft_finish(draft, &simq->error);
    if (simq->error.kind != ERROR_NO_CONNECTION || !leave_note(arena, draft, address))
        draft_discard(draft);
    return false;
}

bool download_file(struct simq *simq, const char *route, const char *folder, const char *name)
{
    struct arena arena = {0};
    struct draft draft;
    bool ok = connection_open(simq) && draft_open(&arena, &draft, folder, name, &simq->error) &&
              fill_draft(simq, &arena, &draft, route, name);
    arena_release(&arena);
    return ok;
}

static bool copy_to_output(const struct partial *partial, struct error *error)
{
    char piece[COPIED_AT_ONCE];
    terminal_clear();
    for (int64_t done = 0; done < partial->size; done += COPIED_AT_ONCE) {
        size_t count = (size_t)LESSER(partial->size - done, COPIED_AT_ONCE);
        if (!file_read_at(partial->descriptor, piece, count, done) || !file_write_all(STDOUT_FILENO, piece, count))
            return fail_errno(error, "Cannot write to standard output");
    }
    return true;
}

bool download_to_output(struct simq *simq, const char *route, const char *name)
{
    FILE *file = tmpfile();
    if (!file)
        return fail_errno(&simq->error, "Cannot make a temporary file");
    struct partial partial = {.descriptor = fileno(file), .path = "a temporary file"};
    fcntl(partial.descriptor, F_SETFL, O_APPEND);
    bool ok = fetch(simq, simq->arena, route, name, &partial) && copy_to_output(&partial, &simq->error);
    fclose(file);
    return ok;
}

static bool write_line(const struct draft *draft, const char *text, struct error *error)
{
    int descriptor = draft->partial.descriptor;
    if (ftruncate(descriptor, 0) == 0 && file_write_all(descriptor, text, strlen(text)) &&
        file_write_all(descriptor, "\n", 1))
        return draft_finish(draft, error);
    error_set_errno(error, "Cannot write %s", draft->final_path);
    draft_discard(draft);
    return false;
}

bool download_save_text(struct simq *simq, const char *text, const char *folder, const char *name)
{
    struct arena arena = {0};
    struct draft draft;
    bool ok = draft_open(&arena, &draft, folder, name, &simq->error) && write_line(&draft, text, &simq->error);
    arena_release(&arena);
    return ok;
}
