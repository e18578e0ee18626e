#include "base/trees.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_DIRECTORIES = 8 };

int64_t tree_size(const char *path)
{
    int64_t bytes = 0;
    FTS *walk = must_have(fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    for (const FTSENT *entry; (entry = fts_read(walk));)
        bytes += entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0;
    fts_close(walk);
    return bytes;
}

static int with_open_path(const char *path, int (*action)(int descriptor))
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    int result = action(descriptor);
    int cause = errno;
    close(descriptor);
    errno = cause;
    return result;
}

bool path_sync(const char *path, struct error *error)
{
    return with_open_path(path, fsync) == 0 || fail_errno(error, "Cannot sync %s", path);
}

bool path_sync_name(const char *path, struct error *error)
{
    struct arena arena = {0};
    bool ok = path_sync(dirname(arena_copy(&arena, path)), error);
    arena_release(&arena);
    return ok;
}

static int start_writing(int descriptor)
{
#ifdef SYNC_FILE_RANGE_WRITE
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); /* only a hint: fsync reports what matters */
#endif
    return 0;
}

static bool is_among(const char *name, const char *const *names)
{
    while (names && *names && strcmp(*names, name) != 0)
        names++;
    return names && *names;
}

/* Acts on each file, and on each directory after what is in it. Returns false with errno set. */
static bool with_open_tree(const char *path, const char *const *left_out, int (*action)(int descriptor))
{
    FTS *walk = must_have(fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    int cause = 0;
    for (FTSENT *entry; cause == 0 && (entry = fts_read(walk));) {
        if (entry->fts_level == 1 && is_among(entry->fts_name, left_out))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_D && with_open_path(entry->fts_path, action) != 0)
            cause = errno;
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            cause = entry->fts_errno;
    }
    cause = cause ? cause : errno; /* which fts_read() clears at the end of a whole walk */
    fts_close(walk);
    errno = cause;
    return cause == 0;
}

void tree_start_writing(const char *path)
{
    with_open_tree(path, NULL, start_writing);
}

bool tree_sync_except(const char *path, const char *const *left_out, struct error *error)
{
    /* With every file's data already on its way, one commit of the journal serves all of them. */
    return (with_open_tree(path, left_out, start_writing) && with_open_tree(path, left_out, fsync)) ||
           fail_errno(error, "Cannot sync %s", path);
}

bool tree_sync(const char *path, struct error *error)
{
    return tree_sync_except(path, NULL, error) && path_sync_name(path, error);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

bool tree_remove(const char *path, struct error *error)
{
    if (nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_PHYS | FTW_DEPTH) == 0 || errno == ENOENT)
        return true;
    return fail_errno(error, "Cannot remove %s", path);
}
