/* Whole files, descriptors and paths. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* Added to a file's name while it is being written. */
#define DRAFT_SUFFIX ".draft"

bool file_exists(const char *path);
bool path_is_same_file(const char *a, const char *b);

/* -1 if it is not there. */
int64_t file_size(const char *path);

/* On the file system that a path is in. INT64_MAX if that is not known. */
int64_t path_free_bytes(const char *path);

/* Adds the file's content to `content`, within that buffer's ceiling. */
bool file_read(const char *path, struct buffer *content, struct error *error);

struct mapping {
    const unsigned char *bytes;
    int64_t size;
};

/* Maps a file for reading, until the arena is released. */
bool file_map(struct mapping *mapping, struct arena *arena, const char *path, struct error *error);

/* Writes under another name and renames, so that nobody sees half a file. It does not sync. */
bool file_replace(const char *path, const char *text, struct error *error);

/* These go on after a short transfer or a signal. They return false with errno set; a file that ends early is EIO. */
bool file_write_all(int descriptor, const void *bytes, size_t count);
bool file_read_at(int descriptor, void *bytes, size_t count, int64_t offset);

/* Has the arena close a descriptor. Passes it on, also if it is -1. */
int file_own(struct arena *arena, int descriptor);

/* True as soon as there is something to read, and false once the time is up. */
bool descriptor_await(int descriptor, double seconds);

/* Makes a directory and any missing parents, for the owner alone. */
bool directory_make(const char *path, struct error *error);

bool path_rename(const char *from, const char *to, struct error *error);

/* Gives a file a second name, or copies it where the file system will not. `to` must not exist. It does not sync. */
bool file_link_or_copy(const char *from, const char *to, struct error *error);

/* Puts the working directory in front of a relative path. Links are left as they are. */
const char *path_absolute(struct arena *arena, const char *path);

/* The directory that holds the running program. */
const char *program_directory(struct arena *arena);
