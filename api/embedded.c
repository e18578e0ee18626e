#include "api/embedded.h"

#include <string.h>

#include "embedded.inc"

const struct embedded_file *embedded_file_named(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}
