#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* simq is also built where the C library is not GNU's. */
#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                 \
    __extension__({                              \
        long outcome;                            \
        do                                       \
            outcome = (call);                    \
        while (outcome == -1 && errno == EINTR); \
        outcome;                                 \
    })
#endif

enum { READ_PIECE = 64 * KIB };

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool path_is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

int64_t path_free_bytes(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : INT64_MAX;
}

static void close_owned(void *descriptor)
{
    close(*(int *)descriptor);
}

int file_own(struct arena *arena, int descriptor)
{
    if (descriptor >= 0) {
        int *owned = arena_alloc(arena, sizeof *owned);
        *owned = descriptor;
        arena_defer(arena, close_owned, owned);
    }
    return descriptor;
}

bool descriptor_await(int descriptor, double seconds)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){descriptor, POLLIN}, 1, (int)ceil(1000 * seconds))) > 0;
}

static bool read_to_end(int descriptor, struct buffer *content)
{
    struct stat status;
    if (fstat(descriptor, &status) == 0)
        buffer_reserve(content, (size_t)status.st_size);
    while (!content->overflowed) {
        /* What fits goes straight to its place. The buffer grows only once there proves to be more. */
        char piece[READ_PIECE];
        size_t room = LESSER(LESSER(content->capacity, content->ceiling) - content->length, GIB);
        ssize_t count = TEMP_FAILURE_RETRY(
            read(descriptor, room ? content->data + content->length : piece, room ? room : sizeof piece));
        if (count <= 0)
            return count == 0;
        if (room)
            buffer_truncate(content, content->length + (size_t)count);
        else
            buffer_add(content, piece, (size_t)count);
    }
    errno = EFBIG;
    return false;
}

bool file_read(const char *path, struct buffer *content, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && read_to_end(descriptor, content)) || fail_errno(error, "Cannot read %s", path);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool file_write_all(int descriptor, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, count - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool file_read_at(int descriptor, void *bytes, size_t count, int64_t offset)
{
    for (size_t done = 0; done < count;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(descriptor, (char *)bytes + done, count - done, offset + (off_t)done));
        if (got == 0)
            errno = EIO;
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

static void unmap(void *thing)
{
    const struct mapping *mapping = thing;
    munmap((void *)mapping->bytes, (size_t)mapping->size);
}

bool file_map(struct mapping *mapping, struct arena *arena, const char *path, struct error *error)
{
    int64_t size = file_size(path);
    *mapping = (struct mapping){(const unsigned char *)"", 0};
    if (size == 0)
        return true;
    struct arena opening = {0};
    int descriptor = file_own(&opening, open(path, O_RDONLY | O_CLOEXEC));
    void *bytes = descriptor < 0 ? MAP_FAILED : mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, descriptor, 0);
    bool ok = bytes != MAP_FAILED || fail_errno(error, "Cannot read %s", path);
    arena_release(&opening);
    *mapping = (struct mapping){bytes, size};
    if (ok)
        arena_defer(arena, unmap, memcpy(arena_alloc(arena, sizeof *mapping), mapping, sizeof *mapping));
    return ok;
}

bool file_replace(const char *path, const char *text, struct error *error)
{
    struct arena arena = {0};
    const char *draft = arena_printf(&arena, "%s" DRAFT_SUFFIX, path);
    int descriptor = file_own(&arena, open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    bool ok = descriptor >= 0 && file_write_all(descriptor, text, strlen(text)) && file_write_all(descriptor, "\n", 1);
    ok = ok ? path_rename(draft, path, error) : fail_errno(error, "Cannot write %s", path);
    arena_release(&arena);
    return ok;
}

bool directory_make(const char *path, struct error *error)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return true;
    if (errno != ENOENT || !strchr(path, '/'))
        return fail_errno(error, "Cannot make the directory %s", path);

    struct arena arena = {0};
    bool ok = directory_make(dirname(arena_copy(&arena, path)), error);
    arena_release(&arena);
    return ok && (mkdir(path, 0700) == 0 || errno == EEXIST || fail_errno(error, "Cannot make the directory %s", path));
}

bool path_rename(const char *from, const char *to, struct error *error)
{
    return rename(from, to) == 0 || fail_errno(error, "Cannot rename %s to %s", from, to);
}

static bool copy_content(int from, int to)
{
    for (;;) {
        char piece[READ_PIECE];
        ssize_t count = TEMP_FAILURE_RETRY(read(from, piece, sizeof piece));
        if (count <= 0 || !file_write_all(to, piece, (size_t)count))
            return count == 0;
    }
}

bool file_link_or_copy(const char *from, const char *to, struct error *error)
{
    if (linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0)
        return true;
    struct arena arena = {0};
    int original = file_own(&arena, open(from, O_RDONLY | O_CLOEXEC));
    int copy = original < 0 ? -1 : file_own(&arena, open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    bool ok = (copy >= 0 && copy_content(original, copy)) || fail_errno(error, "Cannot copy %s", from);
    arena_release(&arena);
    return ok;
}

const char *path_absolute(struct arena *arena, const char *path)
{
    char working[PATH_MAX];
    return *path != '/' && getcwd(working, sizeof working) ? arena_printf(arena, "%s/%s", working, path) : path;
}

const char *program_directory(struct arena *arena)
{
    char *path = arena_alloc(arena, PATH_MAX);
    return readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 ? dirname(path) : ".";
}
