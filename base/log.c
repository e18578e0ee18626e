#include "base/log.h"

#include "base/clock.h"
#include "base/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 2048 };

static void write_line(int descriptor, const char *format, va_list values)
{
    char message[LONGEST_MESSAGE];
    vsnprintf(message, sizeof message, format, values);
    dprintf(descriptor, "%s %s\n", clock_format(clock_now()).text, message);
}

void log_line(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_line(STDERR_FILENO, format, values);
    va_end(values);
}

void log_to_file(const char *path, const char *format, ...)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return;
    va_list values;
    va_start(values, format);
    write_line(descriptor, format, values);
    va_end(values);
    close(descriptor);
}
