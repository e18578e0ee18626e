#include "tests/unit/checks.h"

#include "base/trees.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct arena scratch;
struct error last_error;

static char current_case[256];
static uint64_t random_state;

int checks_begin(void **state)
{
    last_error = (struct error){0};
    current_case[0] = '\0';
    random_state = 0;
    return 0;
}

int checks_end(void **state)
{
    arena_release(&scratch);
    return 0;
}

void in_case(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(current_case, sizeof current_case, format, values);
    va_end(values);
}

void check_failed(const char *file, int line, const char *format, ...)
{
    char sentence[2 * ERROR_DETAIL_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(sentence, sizeof sentence, format, values);
    va_end(values);
    fprintf(stderr, "%s%s%s\n", current_case, current_case[0] ? ": " : "", sentence);
    _fail(file, line);
    abort();
}

void check_near(const char *file, int line, const char *what, double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        check_failed(file, line, "%s is %.17g, not %.17g: off by %.3g, of %.3g allowed", what, actual, expected,
                     actual - expected, tolerance);
}

void check_contains(const char *file, int line, const char *text, const char *part)
{
    if (!strstr(text, part))
        check_failed(file, line, "«%s» is not in «%s»", part, text);
}

/* SplitMix64, so that the numbers are the same with any C library. */
double random_between(double low, double high)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return low + (high - low) * ldexp((double)((bits ^ bits >> 31) >> 11), -53);
}

double *random_values(int64_t count, double low, double high)
{
    double *values = arena_alloc(&scratch, (size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = random_between(low, high);
    return values;
}

struct buffer *buffer_of(const char *text)
{
    struct buffer *buffer = buffer_new(&scratch, BUFFER_NO_CEILING);
    buffer_add_text(buffer, text);
    return buffer;
}

cJSON *json_of(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    assert_that(length >= 0);
    arena_defer(&scratch, free, text);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    cJSON *value = json_parse_text(&scratch, text, &last_error);
    assert_ok(value);
    return value;
}

double number_in(const cJSON *object, const char *name)
{
    if (!cJSON_IsNumber(json_get(object, name)))
        check_failed(__FILE__, __LINE__, "no number \"%s\" in %s", name, json_text(&scratch, object));
    return json_get(object, name)->valuedouble;
}

struct job *plan_of(cJSON *spec)
{
    struct job *job = arena_alloc(&scratch, sizeof *job);
    bool ok = job_read(job, &scratch, spec, &last_error) && job_plan(job, (struct machine){.threads = 1}, &last_error);
    return ok ? job : NULL;
}

struct job *planned(cJSON *spec)
{
    struct job *job = plan_of(spec);
    assert_ok(job);
    return job;
}

const char *planning_warnings(cJSON *spec)
{
    return json_text(&scratch, planned(spec)->warnings);
}

static void remove_directory(void *path)
{
    struct error ignored;
    (void)tree_remove(path, &ignored);
}

const char *scratch_directory(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = arena_printf(&scratch, "%s/simqd-test-XXXXXX", parent ? parent : "/tmp");
    assert_that(mkdtemp(path));
    arena_defer(&scratch, remove_directory, path);
    return path;
}

void check_refused(const char *file, int line, cJSON *spec, const char *pointer, const char *words)
{
    in_case("%s", json_text(&scratch, spec));
    if (plan_of(spec))
        check_failed(file, line, "it was accepted");
    if (last_error.kind != ERROR_INVALID || strcmp(last_error.field, pointer) != 0)
        check_failed(file, line, "it was refused at «%s», not «%s»: %s", last_error.field, pointer, last_error.detail);
    check_contains(file, line, last_error.detail, words);
}
