/* A path with all that lies below it: its size, getting it onto the disk, and removing it. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* Of all the files in a directory and below it. */
int64_t tree_size(const char *path);

/* Syncs one file, or the names in one directory. */
bool path_sync(const char *path, struct error *error);

/* Syncs the directory that a path is in, and so whether that name exists. */
bool path_sync_name(const char *path, struct error *error);

/* Sends the files' data on its way to the disk, to shorten a sync that is to come. It promises nothing. */
void tree_start_writing(const char *path);

/* Syncs a directory, all that is in it, and its own name in its parent. */
bool tree_sync(const char *path, struct error *error);

/* Syncs a directory and all that is in it, but neither its own name nor the entries in a list that ends with NULL. */
bool tree_sync_except(const char *path, const char *const *left_out, struct error *error);

/* Removes a file, or a directory and all that is in it. One that is not there counts as removed. */
bool tree_remove(const char *path, struct error *error);
