/* Results in each format and slice. Every axis has a size of its own and every element a value of its own, known from
 * a formula, so a swapped axis or a wrong stride cannot go unseen. */
#include "tests/support/jobs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { AXES = 4, WHOLE = 99 };

static const char *const axis_names[AXES] = {"t", "x", "y", "z"};
static const int sizes[AXES] = {2, 5, 4, 3};

/* An index on each axis, or WHOLE. */
static const int slices[][AXES] = {
    {WHOLE, WHOLE, WHOLE, WHOLE}, {-1, WHOLE, WHOLE, WHOLE}, {WHOLE, 3, WHOLE, WHOLE}, {WHOLE, WHOLE, -4, WHOLE},
    {WHOLE, WHOLE, WHOLE, 2},     {1, WHOLE, 2, WHOLE},      {0, -2, WHOLE, 1},        {1, 4, 3, -1},
};

/* Its value is x + 10y + 100z + 1000t at t = 0 and 1: conduction is too slow to matter. */
static const char *heat_job(void)
{
    return tiny_job("'grid': {'points': [5, 4, 3], 'min': -0.5, 'max': [4.5, 3.5, 2.5]}, 'source': 1000,"
                    "'material': {'conductivity': 1e-20, 'density': 1, 'specific_heat': 1}, 'time': {'end': 1},"
                    "'initial': 'x + 10*y + 100*z', 'output': {'snapshots': 2}");
}

static void heat_value(const int *at, double *value)
{
    value[0] = at[1] + 10 * at[2] + 100 * at[3] + 1000 * at[0];
}

/* Too heavy to move, so it only turns, by exp(−iVt). */
static const char *complex_job(void)
{
    return wave_job("'grid': {'points': [5, 4, 3], 'max': [5, 4, 3]}, 'mass': 1e20, 'potential': 0.5,"
                    "'initial': '1 + x + 10*y + 100*i*z', 'normalize': false, 'time': {'end': 1, 'step': 1},"
                    "'output': {'snapshots': 2, 'fields': ['wavefunction']}");
}

static void complex_value(const int *at, double *value)
{
    double re = 1 + at[1] + 10 * at[2];
    double im = 100 * at[3];
    double angle = 0.5 * at[0];
    value[0] = re * cos(angle) + im * sin(angle);
    value[1] = im * cos(angle) - re * sin(angle);
}

struct download {
    int id;
    const char *name;
    int parts; /* of a number: 2 if it is complex */
    void (*value_at)(const int *at, double *value);
    const int *slice;
};

/* The query names the axes from last to first, since their order must not matter. */
static const char *path_of(const struct download *download, const char *format)
{
    struct buffer *query = buffer_new(&test_arena, KIB);
    for (int axis = AXES - 1; axis >= 0; axis--)
        if (download->slice[axis] != WHOLE)
            buffer_printf(query, "%c%s=%d", query->length ? '&' : '?', axis_names[axis], download->slice[axis]);
    return job_path(download->id, text_of("/results/%s.%s%s", download->name, format, query->data));
}

/* The full index of the slice's element number `element`. False if there are not so many. */
static bool locate(const int *slice, int element, int *at)
{
    for (int axis = AXES - 1; axis >= 0; axis--) {
        at[axis] = (slice[axis] == WHOLE ? element : slice[axis] + sizes[axis]) % sizes[axis];
        element /= slice[axis] == WHOLE ? sizes[axis] : 1;
    }
    return element == 0;
}

static const char *expected_npy_shape(const int *slice)
{
    struct buffer *shape = buffer_new(&test_arena, KIB);
    int rank = 0;
    for (int axis = 0; axis < AXES; axis++)
        if (slice[axis] == WHOLE)
            buffer_printf(shape, "%s%d", rank++ ? ", " : "", sizes[axis]);
    return text_of("'shape': (%s%s)", shape->data, rank == 1 ? "," : "");
}

/* Checks the .npy file against the formula, and returns its numbers, which the other formats must give exactly. */
static const double *check_npy(const struct download *download)
{
    const struct buffer *file = get_body(path_of(download, "npy"));
    assert_memory_equal(file->data, "\x93NUMPY\1\0", 8);
    size_t start = 10 + (size_t)(unsigned char)file->data[8] + 256 * (size_t)(unsigned char)file->data[9];
    assert_true(start % 64 == 0 && start < file->length);
    const char *header = text_of("%.*s", (int)start - 10, file->data + 10);
    assert_contains(header, download->parts == 2 ? "'descr': '<c16'" : "'descr': '<f8'");
    assert_contains(header, "'fortran_order': False");
    assert_contains(header, expected_npy_shape(download->slice));

    size_t bytes = file->length - start;
    double *numbers = memcpy(arena_alloc(&test_arena, bytes), file->data + start, bytes);
    size_t count = 0;
    int at[AXES];
    for (int element = 0; locate(download->slice, element, at); element++) {
        double value[2];
        download->value_at(at, value);
        for (int part = 0; part < download->parts; part++, count++) {
            assert_true((count + 1) * sizeof(double) <= bytes);
            assert_near(numbers[count], value[part], 1e-9);
        }
    }
    assert_int_equal(count * sizeof(double), bytes);
    return numbers;
}

/* Checks the lists from `axis` inwards, and returns the numbers that are left. */
static const double *check_nested(const struct download *download, const cJSON *data, int axis, const double *numbers)
{
    while (axis < AXES && download->slice[axis] != WHOLE)
        axis++;
    if (axis > AXES || (axis == AXES && download->parts == 1)) {
        assert_near(cJSON_GetNumberValue(data), *numbers, 0);
        return numbers + 1;
    }
    assert_int_equal(cJSON_GetArraySize(data), axis == AXES ? 2 : sizes[axis]);
    for (const cJSON *item = data->child; item; item = item->next)
        numbers = check_nested(download, item, axis + 1, numbers);
    return numbers;
}

static void check_json_format(const struct download *download, const double *numbers)
{
    const cJSON *array = get_json(path_of(download, "json"));
    assert_string_equal(string_of(array, "name"), download->name);
    int rank = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (download->slice[axis] != WHOLE)
            continue;
        assert_json(cJSON_GetArrayItem(member_of(array, "shape"), rank), text_of("%d", sizes[axis]));
        assert_json(cJSON_GetArrayItem(member_of(array, "axes"), rank++), text_of("'%s'", axis_names[axis]));
    }
    assert_int_equal(cJSON_GetArraySize(member_of(array, "shape")), rank);
    assert_int_equal(cJSON_GetArraySize(member_of(array, "axes")), rank);
    check_nested(download, member_of(array, "data"), 0, numbers);
}

static double next_cell(char **text, char separator)
{
    double number = strtod(*text, text);
    assert_int_equal(*(*text)++, separator);
    return number;
}

/* In both jobs, a coordinate equals its index. */
static void check_csv(const struct download *download, const double *numbers)
{
    struct buffer *header = buffer_new(&test_arena, KIB);
    for (int axis = 0; axis < AXES; axis++)
        if (download->slice[axis] == WHOLE)
            buffer_printf(header, "%s,", axis_names[axis]);
    buffer_add_text(header,
                    download->parts == 2 ? text_of("%s_re,%s_im", download->name, download->name) : download->name);
    char *text = get_body(path_of(download, "csv"))->data;
    assert_string_equal(strsep(&text, "\n"), header->data);
    assert_non_null(text);

    int at[AXES];
    for (int element = 0; locate(download->slice, element, at); element++) {
        for (int axis = 0; axis < AXES; axis++)
            if (download->slice[axis] == WHOLE)
                assert_near(next_cell(&text, ','), at[axis], 1e-12);
        for (int part = 1; part <= download->parts; part++)
            assert_near(next_cell(&text, part == download->parts ? '\n' : ','), *numbers++, 0);
    }
    assert_string_equal(text, "");
}

static void check_every_slice(struct download download)
{
    for (size_t i = 0; i < COUNT_OF(slices); i++) {
        download.slice = slices[i];
        const double *numbers = check_npy(&download);
        check_json_format(&download, numbers);
        check_csv(&download, numbers);
    }
}

static void the_formats_agree_on_every_slice_of_a_real_array(void **state)
{
    check_every_slice((struct download){submit_and_finish(heat_job()), "temperature", 1, heat_value});
}

static void the_formats_agree_on_every_slice_of_a_complex_array(void **state)
{
    check_every_slice((struct download){submit_and_finish(complex_job()), "wavefunction", 2, complex_value});
}

static const cJSON *find_array(const cJSON *arrays, const char *name)
{
    for (const cJSON *array = arrays->child; array; array = array->next)
        if (strcmp(string_of(array, "name"), name) == 0)
            return array;
    fail_test("The manifest has no array %s.", name);
}

static const cJSON *check_manifest(int id)
{
    const cJSON *manifest = get_json(job_path(id, "/results"));
    const cJSON *file = member_of(manifest, "files")->child;
    assert_string_equal(string_of(file, "name"), "results.h5");
    assert_memory_equal(get_body(string_of(file, "url"))->data, "\x89HDF", 4);
    const cJSON *arrays = member_of(manifest, "arrays");
    for (const cJSON *array = arrays->child; array; array = array->next) {
        assert_string_not_equal(string_of(array, "description"), "");
        assert_memory_equal(get_body(string_of(array, "url"))->data, "\x93NUMPY", 6);
        const cJSON *length = member_of(array, "shape")->child;
        for (const cJSON *axis = member_of(array, "axes")->child; axis; axis = axis->next, length = length->next)
            assert_json(member_of(find_array(arrays, axis->valuestring), "shape"), text_of("[%d]", length->valueint));
    }
    return arrays;
}

static void the_manifest_describes_each_array_and_each_axis_has_coordinates(void **state)
{
    const cJSON *temperature = find_array(check_manifest(submit_and_finish(heat_job())), "temperature");
    assert_string_equal(string_of(temperature, "dtype"), "float64");
    assert_contains(string_of(temperature, "unit"), "C");
    assert_json(member_of(temperature, "shape"), "[2, 5, 4, 3]");
    assert_json(member_of(temperature, "axes"), "['t', 'x', 'y', 'z']");

    const cJSON *psi = find_array(check_manifest(submit_and_finish(complex_job())), "psi");
    assert_string_equal(string_of(psi, "dtype"), "complex128");
    check_manifest(submit_and_finish(wave_job("'output': {'stride': 3}")));
}

static void a_large_array_arrives_whole(void **state)
{
    enum { POINTS = 200003 };
    int id = submit_and_finish(tiny_job(text_of("'grid': {'points': %d, 'max': %d}, 'initial': '2*x', "
                                                "'output': {'snapshots': 2}",
                                                POINTS, POINTS)));
    const struct buffer *stored = read_file(data_path(text_of("jobs/%d/results/temperature.npy", id)));
    const struct buffer *sent = get_body(job_path(id, "/results/temperature.npy"));
    assert_int_equal(sent->length, stored->length);
    assert_memory_equal(sent->data, stored->data, stored->length);

    const cJSON *data = member_of(get_json(job_path(id, "/results/temperature.json?t=0")), "data");
    int cell = 0;
    for (const cJSON *value = data->child; value; value = value->next, cell++)
        assert_near(value->valuedouble, 2 * cell + 1, 1e-9);
    assert_int_equal(cell, POINTS);
}

static void a_job_that_has_not_started_has_no_results(void **state)
{
    submit_until_running(endless_job(""));
    int id = submit(endless_job(""));
    assert_json(get_json(job_path(id, "/results")), "{'main': null, 'arrays': [], 'files': []}");
    expect_problem(409, NULL, "queued", http("GET", job_path(id, "/results/temperature.npy")));
    expect_problem(409, NULL, "queued", http("GET", job_path(id, "/results.h5")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(the_formats_agree_on_every_slice_of_a_real_array),
        TEST_WITH_DAEMON(the_formats_agree_on_every_slice_of_a_complex_array),
        TEST_WITH_DAEMON(the_manifest_describes_each_array_and_each_axis_has_coordinates),
        TEST_WITH_DAEMON(a_large_array_arrives_whole),
        TEST_WITH_DAEMON(a_job_that_has_not_started_has_no_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
