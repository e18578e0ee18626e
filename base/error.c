#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void error_set_list(struct error *error, enum error_kind kind, const char *field, const char *format, va_list values)
{
    struct error fresh = {.kind = kind};
    snprintf(fresh.field, sizeof fresh.field, "%s", field ? field : "");
    vsnprintf(fresh.detail, sizeof fresh.detail, format, values);
    *error = fresh;
}

void error_set(struct error *error, enum error_kind kind, const char *field, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    error_set_list(error, kind, field, format, values);
    va_end(values);
}

void error_set_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list values;
    va_start(values, format);
    error_set_list(error, ERROR_SYSTEM, NULL, format, values);
    va_end(values);

    enum error_kind kind = cause == ENOSPC || cause == EDQUOT ? ERROR_NO_SPACE : ERROR_SYSTEM;
    error_set(error, kind, NULL, "%s: %s.", error->detail, strerror(cause));
    errno = cause;
}
