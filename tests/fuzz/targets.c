#include "tests/fuzz/targets.h"

#include "base/files.h"
#include "base/trees.h"
#include "sim/directory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file's content says which format it is in, so those targets differ only in their seeds. */
static const struct target targets[] = {
    {"xyz", take_structure},
    {"pdb", take_structure},
    {"cif", take_structure},
    {"poscar", take_structure},
    {"lammps_dump", take_structure},
    {"lammps_data", take_structure},
    {"npy", take_npy},
    {"table", take_table},
    {"expression", take_expression},
    {"job", take_job},
    {"run", take_run},
    {"query", take_query},
    {"range", take_range},
    {"multipart", take_multipart},
};

const struct target *target_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    fprintf(stderr, "There is no target \"%s\". Each folder in tests/fuzz/inputs is one.\n", name);
    exit(EXIT_FAILURE);
}

void target_take(const struct target *target, const void *bytes, size_t count)
{
    struct arena arena = {0};
    struct buffer *input = buffer_new(&arena, BUFFER_NO_CEILING);
    buffer_add(input, bytes, count);
    target->take(&arena, input);
    arena_release(&arena);
}

void promise_broken(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: a promise is broken: %s\n", file, line, condition);
    abort();
}

bool is_accepted(bool ok, const struct error *error)
{
    if (ok)
        return true;
    bool blames_input =
        error->kind == ERROR_INVALID || error->kind == ERROR_MALFORMED || error->kind == ERROR_TOO_LARGE;
    if (!blames_input || !*error->detail)
        promise_broken(__FILE__, __LINE__, error->detail);
    return false;
}

struct buffer *requoted(struct arena *arena, const char *text)
{
    struct buffer *json = buffer_new(arena, BUFFER_NO_CEILING);
    for (const char *c = text; *c; c++)
        buffer_add_char(json, (char)(*c == '\'' ? '"' : *c));
    return json;
}

static char directory[4096];

static void remove_directory(void)
{
    tree_remove(directory, &(struct error){0});
}

const char *work_directory(void)
{
    if (!*directory) {
        snprintf(directory, sizeof directory, "%s/simq-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        promise(mkdtemp(directory) && atexit(remove_directory) == 0);
        struct arena arena = {0};
        promise(directory_make(arena_printf(&arena, "%s/" JOB_FILES, directory), &(struct error){0}));
        arena_release(&arena);
    }
    return directory;
}

const char *work_file(struct arena *arena, const char *name, const struct buffer *content)
{
    const char *path = arena_printf(arena, "%s/%s", work_directory(), name);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    promise(file >= 0 && file_write_all(file, content->data, content->length) && close(file) == 0);
    return path;
}
