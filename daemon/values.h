/* The sorts of value that a setting can take. */
#pragma once

#include <stdbool.h>

struct value_kind {
    const char *placeholder;
    const char *description; /* completes "... takes" */
    bool (*read)(const char *text, void *target);
    bool may_be_off; /* "off" then leaves the target 0 */
};

/* Each kind, and the type of its target. */
extern const struct value_kind VALUE_FILE, VALUE_DIRECTORY, VALUE_ADDRESS; /* const char * */
extern const struct value_kind VALUE_NAME, VALUE_OPTIONS;                  /* const char * */
extern const struct value_kind VALUE_NAME_OR_NONE;                         /* const char *, or NULL */
extern const struct value_kind VALUE_CORES, VALUE_COUNT;                   /* int64_t */
extern const struct value_kind VALUE_FLAG, VALUE_ALL_OR_NONE;              /* bool */
extern const struct value_kind VALUE_THREADS, VALUE_COUNT_OR_OFF;          /* int64_t */
extern const struct value_kind VALUE_SIZE, VALUE_SIZE_OR_OFF;              /* int64_t, in bytes */
extern const struct value_kind VALUE_TIME, VALUE_TIME_OR_OFF;              /* double, in seconds */

bool value_read(const struct value_kind *kind, const char *text, void *target);
