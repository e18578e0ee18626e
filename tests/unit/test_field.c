/* Fields from .npy files and from results, in directories that are made up here. */
#include "base/files.h"
#include "formats/npy_input.h"
#include "sim/grid/field.h"
#include "sim/heat/heat.h"
#include "sim/manifest.h"
#include "sim/sweep/sweep.h"
#include "tests/unit/checks.h"

#include <fcntl.h>
#include <string.h>

static void write_bytes(const char *path, const void *bytes, size_t count)
{
    int file = file_own(&scratch, open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));
    assert_that(file_write_all(file, bytes, count));
}

static struct buffer *npy_of(const char *type, const char *shape, const void *data, size_t bytes)
{
    struct buffer *file = buffer_of("\x93NUMPY");
    buffer_add(file, (char[]){1, 0, 118, 0}, 4);
    buffer_printf(file, "%-117s\n",
                  arena_printf(&scratch, "{'descr': '%s', 'fortran_order': False, 'shape': %s, }", type, shape));
    buffer_add(file, data, bytes);
    return file;
}

static bool read_npy(const struct buffer *file, size_t length, struct numbers *numbers)
{
    const char *path = arena_printf(&scratch, "%s/a.npy", scratch_directory());
    write_bytes(path, file->data, length);
    struct npy_input input;
    return npy_input_open(&input, &scratch, path, &last_error) &&
           npy_input_numbers(&input, &scratch, 0, numbers, &last_error);
}

static void doubles_are_used_where_they_lie_and_the_extremes_of_other_types_are_kept(void **state)
{
    const struct {
        const char *type;
        const void *data;
        size_t bytes;
        double expected[2];
    } cases[] = {
        {"<f8", (double[]){-0.1, 1e300}, 16, {-0.1, 1e300}},
        {"<f2", (uint16_t[]){0x0001, 0xfbff}, 4, {0x1p-24, -65504}},
        {"<i8", (int64_t[]){INT64_MIN, -1}, 16, {-0x1p63, -1}},
        {"<u8", (uint64_t[]){UINT64_MAX, 1}, 16, {0x1p64, 1}},
        {">i2", (uint8_t[]){0x80, 0, 1, 2}, 4, {-32768, 258}},
        {"|u1", (uint8_t[]){255, 128}, 2, {255, 128}},
        {"<c16", (double[]){1, 0, 2, -0.0}, 32, {1, 2}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        in_case("%s", cases[i].type);
        struct buffer *file = npy_of(cases[i].type, "(2L,)", cases[i].data, cases[i].bytes);
        struct numbers numbers;
        assert_ok(read_npy(file, file->length, &numbers));
        assert_that(numbers.count == 2 && !numbers.is_complex && numbers.is_copy == (i > 0));
        assert_near(numbers.values[0], cases[i].expected[0], 0);
        assert_near(numbers.values[1], cases[i].expected[1], 0);
    }
}

static void a_file_that_is_cut_short_or_claims_too_much_is_refused(void **state)
{
    struct numbers numbers;
    struct buffer *file = npy_of("<f8", "(2,)", (double[]){1, 2}, 16);
    for (size_t length = 6; length < file->length; length++) {
        assert_that(!read_npy(file, length, &numbers));
        assert_contains(last_error.detail, "cut short");
    }
    static const char *const shapes[] = {"(4294967296, 4294967296)", "(-2,)", "(99999999999999999999,)", "2", "(2"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        file = npy_of("<f8", shapes[i], (double[]){1, 2}, 16);
        assert_that(!read_npy(file, file->length, &numbers));
        assert_contains(last_error.detail, "damaged");
    }
}

static void write_array(const char *directory, const char *name, const struct buffer *file)
{
    write_bytes(array_path(&scratch, directory, name), file->data, file->length);
}

#define BLOCK "'type': 'heat', 'material': 'copper'"

/* Job 7 ended at 3, and has `u` [state, t, x_full, y] in single precision, whose digits are its indices. */
static const char *directory_with_a_source(void)
{
    const char *directory = scratch_directory();
    const char *source = source_directory(&scratch, directory, 7);
    assert_ok(directory_make(arena_printf(&scratch, "%s/results", source), &last_error));
    const cJSON *spec = json_of("{" BLOCK ", 'grid': {'points': [3, 2], 'max': 1}, 'initial': 0, "
                                "'constants': {'last': 1.5}, 'time': {'end': '2*last'}}");
    const cJSON *manifest = json_of("{'arrays': [{'name': 'u', 'dtype': 'float32', 'shape': [2, 2, 3, 2], "
                                    "'axes': ['state', 't', 'x_full', 'y']}]}");
    assert_ok(file_replace(arena_printf(&scratch, "%s/spec.json", source), json_text(&scratch, spec), &last_error));
    assert_ok(file_replace(manifest_path(&scratch, source), json_text(&scratch, manifest), &last_error));
    float u[24];
    for (int i = 0; i < 24; i++) {
        int digits = 1000 * (i / 12) + 100 * (i / 6 % 2) + 10 * (i / 2 % 3) + i % 2;
        u[i] = (float)digits;
    }
    write_array(source, "u", npy_of("<f4", "(2, 2, 3, 2)", u, sizeof u));
    write_array(source, "t", npy_of("<f8", "(2,)", (double[]){1, 3}, 16));
    write_array(source, "x_full", npy_of("<f4", "(3,)", (float[]){0.1F, 0.3F, 0.5F}, 12));
    write_array(source, "y", npy_of("<f8", "(2,)", (double[]){0.25, 0.75}, 16));
    return directory;
}

static struct job *plan_reader(const char *grid, const char *at, const char *more)
{
    struct job *job = arena_alloc(&scratch, sizeof *job);
    cJSON *spec = json_of(
        "{" BLOCK ", 'grid': %s, 'time': {'end': 9}, 'initial': {'job': 7, 'array': 'u', 'at': %s}%s}", grid, at, more);
    in_case("%s", json_text(&scratch, spec));
    if (!job_read(job, &scratch, spec, &last_error))
        return NULL;
    job->directory = directory_with_a_source();
    return job_plan(job, (struct machine){.threads = 1}, &last_error) ? job : NULL;
}

static const struct field *initial_of(const struct job *job)
{
    assert_ok(job);
    return &((const struct heat_plan *)job->plan)->initial;
}

#define SAME_GRID "{'points': [3, 2], 'max': [0.6, 1]}"

static void at_picks_states_times_planes_and_ranges(void **state)
{
    const struct job *job = plan_reader(SAME_GRID, "{'state': -1}", "");
    assert_memory_equal(initial_of(job)->values, ((double[]){1100, 1101, 1110, 1111, 1120, 1121}), 6 * sizeof(double));
    assert_that(initial_of(job)->is_from_job && !job->warnings->child);
    assert_near(number_in(json_get(job->spec, "time"), "start"), 3, 0);

    job = plan_reader("{'points': 2, 'max': 1}", "{'state': 0, 't': 0, 'x_full': 2}", "");
    assert_memory_equal(initial_of(job)->values, ((double[]){20, 21}), 2 * sizeof(double));
    assert_contains(json_text(&scratch, job->warnings), "at t = 1, but this run starts at that job's end, 3");

    job = plan_reader("{'points': 2, 'min': -0.1, 'max': 0.7}", "{'state': 1, 'y': 1, 'x_full': '::2'}", "");
    assert_memory_equal(initial_of(job)->values, ((double[]){1101, 1121}), 2 * sizeof(double));
}

static void axes_that_are_left_over_or_lie_elsewhere_are_refused(void **state)
{
    static const char *const cases[][4] = {
        {SAME_GRID, "{}", "/initial/at", "has the axis state"},
        {"{'points': 3, 'max': 0.6}", "{'state': 0}", "/initial/at", "has the axis y"},
        {SAME_GRID, "{'state': 2}", "/initial/at/state", "the indices 0 to 1"},
        {SAME_GRID, "{'state': -3}", "/initial/at/state", "picks nothing"},
        {SAME_GRID, "{'state': '0:1:0'}", "/initial/at/state", "a step of at least 1"},
        {SAME_GRID, "{'stat': 0}", "/initial/at/stat", "Did you mean \"state\"?"},
        {SAME_GRID, "{'state': 0, 'y': 0}", "/initial", "is 1D here"},
        {"{'points': [3, 2], 'max': [0.601, 1]}", "{'state': 0}", "/initial", "not interpolated"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_that(!plan_reader(cases[i][0], cases[i][1], ""));
        assert_string_equal(last_error.field, cases[i][2]);
        assert_contains(last_error.detail, cases[i][3]);
    }
}

static void the_points_of_a_sweep_share_what_they_read_alike(void **state)
{
    const struct job *job = plan_reader(SAME_GRID, "{'state': 'n'}", ", 'sweep': {'n': [0, 1, 0]}");
    struct job points[3];
    assert_ok(job);
    for (int i = 0; i < 3; i++)
        assert_ok(sweep_plan_point(job, i, &points[i], &scratch, &last_error));
    assert_ptr_equal(initial_of(&points[0])->values, initial_of(&points[2])->values);
    assert_near(initial_of(&points[0])->values[0], 100, 0);
    assert_near(initial_of(&points[1])->values[0], 1100, 0);
}

static void keys_that_do_not_go_together_are_refused(void **state)
{
    static const char *const cases[][3] = {
        {"{'job': 7}", "/initial", "Give {\"file\": NAME}"},
        {"{'file': 'a', 'job': 7, 'array': 'u'}", "/initial", "Give {\"file\": NAME}"},
        {"{'array': 'u'}", "/initial/job", "is missing"},
        {"{'job': '7', 'array': 'u'}", "/initial/job", "plain number"},
        {"{'file': 'a', 'at': {'t': 0}}", "/initial/at", "goes with \"array\""},
        {"{'file': 'a.npy'}", "/initial/file", "No file named \"a.npy\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(json_of("{" BLOCK ", 'grid': " SAME_GRID ", 'time': {'end': 9}, 'initial': %s}", cases[i][0]),
                       cases[i][1], cases[i][2]);
}

/* No link can be made from another file system. */
static void a_file_that_cannot_be_linked_is_copied(void **state)
{
    const char *path = arena_printf(&scratch, "%s/copy", scratch_directory());
    struct buffer *original = buffer_of("");
    struct buffer *copy = buffer_of("");
    assert_ok(file_link_or_copy("/proc/version", path, &last_error));
    assert_ok(file_read("/proc/version", original, &last_error) && file_read(path, copy, &last_error));
    assert_string_equal(copy->data, original->data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(doubles_are_used_where_they_lie_and_the_extremes_of_other_types_are_kept),
        TEST(a_file_that_is_cut_short_or_claims_too_much_is_refused),
        TEST(at_picks_states_times_planes_and_ranges),
        TEST(axes_that_are_left_over_or_lie_elsewhere_are_refused),
        TEST(the_points_of_a_sweep_share_what_they_read_alike),
        TEST(keys_that_do_not_go_together_are_refused),
        TEST(a_file_that_cannot_be_linked_is_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
