/* The files that were built into the program, so that it needs none beside it. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *name; /* its path in the repository */
    const char *text;
    size_t size;
    const char *etag;
};

/* In order of name. Ends with a row that has none. */
extern const struct embedded_file embedded_files[];

/* NULL if there is none. */
const struct embedded_file *embedded_file_named(const char *name);
