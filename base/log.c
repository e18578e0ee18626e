#include "base/log.h"

#include "base/clock.h"
#include "base/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 2048 };

static void write_line(int descriptor, const char *prefix, const char *format, va_list values)
{
    char message[LONGEST_MESSAGE];
    vsnprintf(message, sizeof message, format, values);
    /* A message may quote a user's text, which must not pass for a line of its own. */
    for (char *c = message; *c; c++)
        *c = iscntrl((unsigned char)*c) ? ' ' : *c;
    if (prefix)
        dprintf(descriptor, "%s%s\n", prefix, message);
    else
        dprintf(descriptor, "%s %s\n", clock_format(clock_now()).text, message);
}

/* The variable alone is no proof, since it is inherited by programs whose output goes elsewhere. */
static bool goes_to_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char own[64];
    if (!stream || fstat(STDERR_FILENO, &status) != 0)
        return false;
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(stream, own) == 0;
}

void log_line(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_line(STDERR_FILENO, goes_to_journal() ? "<6>" : NULL, format, values);
    va_end(values);
}

void log_warning(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_line(STDERR_FILENO, goes_to_journal() ? "<4>" : NULL, format, values);
    va_end(values);
}

void log_failure(const char *detail)
{
    dprintf(STDERR_FILENO, "%s%s: %s\n", goes_to_journal() ? "<3>" : "", program_invocation_short_name, detail);
}

void log_to_file(const char *path, const char *format, ...)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return;
    va_list values;
    va_start(values, format);
    write_line(descriptor, NULL, format, values);
    va_end(values);
    close(descriptor);
}
