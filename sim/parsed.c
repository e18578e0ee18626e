#include "sim/parsed.h"

#include "base/files.h"
#include "base/trees.h"
#include "sim/directory.h"

#include <string.h>

/* NULL if the kernel does not tell one boot from another. */
static const char *folder_of_boot(struct arena *arena, const char *job_directory)
{
    struct buffer *id = buffer_new(arena, KIB);
    if (!file_read("/proc/sys/kernel/random/boot_id", id, &(struct error){0}) || id->length == 0)
        return NULL;
    return arena_printf(arena, "%s/" JOB_PARSED "/%.*s", job_directory, (int)strcspn(id->data, "\n"), id->data);
}

static const char *synced_folder(struct arena *arena, const char *job_directory)
{
    return arena_printf(arena, "%s/" JOB_PARSED "/synced", job_directory);
}

bool parsed_prepare(const char *job_directory, struct error *error)
{
    struct arena arena = {0};
    const char *folder = folder_of_boot(&arena, job_directory);
    bool ok = !folder || directory_make(folder, error);
    arena_release(&arena);
    return ok;
}

const char *parsed_folder(struct arena *arena, const char *job_directory)
{
    const char *folder = folder_of_boot(arena, job_directory);
    if (!folder || !file_exists(folder))
        folder = synced_folder(arena, job_directory);
    return file_exists(folder) ? folder : NULL;
}

bool parsed_share(const char *job_directory, struct error *error)
{
    struct arena arena = {0};
    const char *folder = folder_of_boot(&arena, job_directory);
    bool ok = !folder || !file_exists(folder) ||
              (tree_sync(folder, error) && path_rename(folder, synced_folder(&arena, job_directory), error));
    arena_release(&arena);
    return ok;
}
