/* Lines with the time in front. Each is one write, so lines from several threads and processes do not mix.
 * A line that cannot be written is dropped: no work should fail for the sake of its log. */
#pragma once

#include "base/macros.h"

/* To standard error, for the admin. If that is systemd's journal, which has its own times, a priority goes in front. */
void log_line(const char *format, ...) PRINTF_LIKE(1);
void log_warning(const char *format, ...) PRINTF_LIKE(1);

/* Why the program is about to exit. It has the program's name in front, in place of the time. */
void log_failure(const char *detail);

/* To the end of a file, such as a job's log. */
void log_to_file(const char *path, const char *format, ...) PRINTF_LIKE(2);
