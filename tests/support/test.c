#include "tests/support/test.h"

#include "base/trees.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 5000 };

struct arena test_arena;

static const char *scratch;

void fail_test(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vprint_error(format, values);
    va_end(values);
    print_error("\n");
    fail();
    abort();
}

const char *text_of(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    arena_defer(&test_arena, free, must_have(length < 0 ? NULL : text));
    return text;
}

const char *requote(const char *text)
{
    char *copy = arena_copy(&test_arena, text);
    for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return copy;
}

/* Not by json_parse(), which forgives what the daemon must never send. */
cJSON *parse_json(const char *text)
{
    cJSON *tree = cJSON_ParseWithOpts(text, NULL, true);
    if (!tree)
        fail_test("This is not JSON: %.500s", text);
    return json_own(&test_arena, tree);
}

static const cJSON *member_of_kind(const cJSON *object, const char *name, int kinds)
{
    const cJSON *member = json_get(object, name);
    if (!member || !(member->type & kinds))
        fail_test("\"%s\" is missing or of the wrong kind in %.1000s", name,
                  object ? json_text(&test_arena, object) : "an answer that is not JSON");
    return member;
}

const cJSON *member_of(const cJSON *object, const char *name)
{
    return member_of_kind(object, name, ~0);
}

const char *string_of(const cJSON *object, const char *name)
{
    return member_of_kind(object, name, cJSON_String)->valuestring;
}

double number_of(const cJSON *object, const char *name)
{
    return member_of_kind(object, name, cJSON_Number)->valuedouble;
}

void check_contains(const char *text, const char *phrase, const char *file, int line)
{
    if (!strstr(text, phrase))
        fail_test("%s:%d: \"%s\" is not in: %s", file, line, phrase, text);
}

void check_json(const cJSON *found, const char *expected, const char *file, int line)
{
    if (!cJSON_Compare(found, parse_json(requote(expected)), true))
        fail_test("%s:%d: found %s, expected %s", file, line, found ? json_text(&test_arena, found) : "nothing",
                  expected);
}

void check_near(double found, double expected, double bound, const char *file, int line)
{
    if (!(fabs(found - expected) <= bound))
        fail_test("%s:%d: found %.17g, expected %.17g within %g", file, line, found, expected, bound);
}

void keep_waiting(double since, const char *for_what)
{
    if (clock_seconds() - since > PATIENCE_SECONDS)
        fail_test("Waited in vain until %s", for_what);
    usleep(POLL_MICROSECONDS);
}

const char *scratch_path(const char *name)
{
    return text_of("%s/%s", scratch, name);
}

void scratch_make(void)
{
    const char *parent = getenv("TMPDIR");
    scratch = mkdtemp(arena_printf(&test_arena, "%s/simqd-test-XXXXXX", parent && *parent ? parent : "/tmp"));
    assert_non_null(scratch);
}

void scratch_remove(void)
{
    struct error error;
    if (scratch && !tree_remove(scratch, &error))
        print_error("%s\n", error.detail);
    scratch = NULL;
}

struct buffer *read_file(const char *path)
{
    struct error error;
    struct buffer *content = buffer_new(&test_arena, GIB);
    if (!file_read(path, content, &error))
        fail_test("%s", error.detail);
    return content;
}

void write_file(const char *path, const char *text)
{
    struct error error;
    if (!file_replace(path, text, &error))
        fail_test("%s", error.detail);
}

int count_entries(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        fail_test("Cannot list %s", directory);
    int count = 0;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(listing);
    return count;
}
