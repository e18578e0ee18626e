/* A config file: lines of `name = value`, and comments from # on. What the names mean is settings.c's business. */
#pragma once

#include "base/arena.h"

struct assignment {
    struct assignment *next;
    const char *name, *value;
    const char *file; /* NULL for a flag */
    int line;
};

/* Sets `first`, which is NULL if the file sets nothing. */
bool config_file_read(struct arena *arena, const char *path, struct assignment **first, struct error *error);
