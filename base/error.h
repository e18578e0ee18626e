/* The one way to report errors. A function that can fail returns false or NULL and fills in a struct error, whose
 * sentence travels unchanged up to the user. It says what was found, what is allowed and what to do. */
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stdbool.h>

enum error_kind {
    ERROR_INVALID,   /* a job that cannot run */
    ERROR_MALFORMED, /* a request that cannot be understood */
    ERROR_UNKNOWN_USER,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_WRONG_METHOD,
    ERROR_CONFLICT, /* the job's state forbids it */
    ERROR_TOO_LARGE,
    ERROR_BEYOND_END, /* a range of bytes is */
    ERROR_OVER_QUOTA,
    ERROR_NO_SPACE,
    ERROR_NO_MEMORY,
    ERROR_CLOSING, /* the daemon is, or the job was told to stop */
    ERROR_SYSTEM,  /* not the user's doing */
    ERROR_KINDS,
};

enum { ERROR_FIELD_SIZE = 256, ERROR_DETAIL_SIZE = 768 };

struct error {
    enum error_kind kind;
    char field[ERROR_FIELD_SIZE]; /* a JSON pointer, or empty */
    char detail[ERROR_DETAIL_SIZE];
};

/* `field` may be NULL. The arguments may point into `error` itself, so a caller can add context to a sentence. */
void error_set(struct error *error, enum error_kind kind, const char *field, const char *format, ...) PRINTF_LIKE(4);
void error_set_list(struct error *error, enum error_kind kind, const char *field, const char *format, va_list values)
    VPRINTF_LIKE(4);

/* Appends errno's meaning to the sentence, and knows a full disk by it. */
void error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* For `return fail(...)`. They are macros so that compilers and analysers see the false. */
#define fail(error, kind, ...) (error_set(error, kind, NULL, __VA_ARGS__), false)
#define fail_at(error, field, ...) (error_set(error, ERROR_INVALID, field, __VA_ARGS__), false)
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), false)
