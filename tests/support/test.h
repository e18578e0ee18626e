/* What every test of the daemon has: cmocka, an arena and a directory that last as long as the test, and a few more
 * assertions. Helpers fail the test themselves, so none returns an error. */
#pragma once

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"

/* cmocka has a fail() of its own, and needs these headers first. */
#undef fail
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

extern struct arena test_arena;

/* Fails the test with a sentence. Unlike fail_msg, it is known not to return. */
_Noreturn void fail_test(const char *format, ...) PRINTF_LIKE(1);

const char *text_of(const char *format, ...) PRINTF_LIKE(1);

/* Turns single quotes into double ones, so that JSON can be written in C without backslashes. */
const char *requote(const char *text);
cJSON *parse_json(const char *text);

/* A member that must be there, and of that kind. */
const cJSON *member_of(const cJSON *object, const char *name);
const char *string_of(const cJSON *object, const char *name);
double number_of(const cJSON *object, const char *name);

void check_contains(const char *text, const char *phrase, const char *file, int line);
void check_json(const cJSON *found, const char *expected, const char *file, int line);
void check_near(double found, double expected, double bound, const char *file, int line);

#define assert_contains(text, phrase) check_contains(text, phrase, __FILE__, __LINE__)
/* `expected` is JSON with single quotes. */
#define assert_json(found, expected) check_json(found, expected, __FILE__, __LINE__)
#define assert_near(found, expected, bound) check_near(found, expected, bound, __FILE__, __LINE__)

/* Long enough that only a hang uses it up, even under the sanitizers on a busy machine. */
enum { PATIENCE_SECONDS = 120 };

/* Sleeps a moment. Fails the test if the wait that began at `since` has used up the patience. */
void keep_waiting(double since, const char *for_what);

#define wait_until(condition)                                   \
    for (double waiting_since = clock_seconds(); !(condition);) \
    keep_waiting(waiting_since, #condition)

/* A path in the test's own temporary directory. */
const char *scratch_path(const char *name);
void scratch_make(void);
void scratch_remove(void);

struct buffer *read_file(const char *path);
void write_file(const char *path, const char *text);
int count_entries(const char *directory);
