#include "sim/directory.h"

#include "base/text.h"
#include "sim/limits.h"

#include <ctype.h>
#include <string.h>

const char job_file_name_help[] =
    "Give its name alone, without folders or a leading dot, in at most 200 bytes of UTF-8.";

bool job_file_name_is_valid(const char *name)
{
    for (const char *c = name; *c; c++)
        if (*c == '/' || *c == '\\' || iscntrl((unsigned char)*c))
            return false;
    return name[0] != '\0' && name[0] != '.' && strlen(name) <= LONGEST_FILE_NAME && text_is_utf8(name);
}
