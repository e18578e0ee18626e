/* The results of a job that is not done, as far as they go. */
#include "tests/support/steering.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COLUMNS = 8, NPY_PREAMBLE = 10 }; /* of a growing job's snapshot; the bytes before a header's text */

static const cJSON *data_of(int id, const char *download)
{
    return member_of(get_json(job_path(id, text_of("/results/%s", download))), "data");
}

static int count_lines(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

/* The rows that a .npy file's header promises, which must be all that follow it. */
static int rows_in_npy(const struct buffer *file, int columns)
{
    static const char label[] = "'shape': (";
    assert_true(file->length > NPY_PREAMBLE);
    const unsigned char *bytes = (const unsigned char *)file->data;
    size_t header = NPY_PREAMBLE + bytes[8] + (size_t)256 * bytes[9];
    const char *shape = strstr(file->data + NPY_PREAMBLE, label);
    assert_non_null(shape);
    int rows = (int)strtol(shape + strlen(label), NULL, 10);
    assert_int_equal(file->length, header + sizeof(double) * (size_t)rows * (size_t)columns);
    return rows;
}

/* The insulated rod's mean is that of 20 + x on [0, 0.5], and rises by 1 K/s. */
static void expect_series_agrees_with_its_times(int id)
{
    char *line = strchr(get_body(job_path(id, "/results/mean_temperature.csv"))->data, '\n');
    for (int row = 0; line[1]; row++) {
        double t = strtod(line + 1, &line);
        assert_near(t, row * GROWING_INTERVAL, 0);
        assert_near(strtod(line + 1, &line), 20.25 + t, 1e-8);
        assert_int_equal(*line, '\n');
    }
}

/* Each download must be whole, and none may have fewer rows than the one before. */
static int read_every_format(int id, int least)
{
    int npy = rows_in_npy(get_body(job_path(id, "/results/temperature.npy")), COLUMNS);
    const cJSON *json = get_json(job_path(id, "/results/temperature.json"));
    int rows = cJSON_GetArraySize(member_of(json, "data"));
    assert_json(member_of(json, "shape"), text_of("[%d, %d]", rows, COLUMNS));
    int lines = count_lines(get_body(job_path(id, "/results/temperature.csv"))->data) - 1;
    assert_int_equal(lines % COLUMNS, 0);
    int times = rows_in_npy(get_body(job_path(id, "/results/t.npy")), 1);
    assert_true(least <= npy && npy <= rows && rows <= lines / COLUMNS && lines / COLUMNS <= times);
    expect_series_agrees_with_its_times(id);
    return times;
}

static void expect_stopped_results(int id)
{
    int rows = rows_so_far(id, "temperature");
    assert_int_equal(read_every_format(id, rows), rows);
    assert_int_equal(rows_so_far(id, "x"), COLUMNS);
    assert_int_equal(rows_so_far(id, "sample_t"), rows_so_far(id, "mean_temperature"));
    assert_near(data_of(id, "t.json?t=-1")->valuedouble, (rows - 1) * GROWING_INTERVAL, 0);
    const cJSON *last = cJSON_GetArrayItem(data_of(id, "temperature.json"), rows - 1);
    assert_true(cJSON_Compare(data_of(id, "temperature.json?t=-1"), last, true));
    assert_int_equal(rows_in_npy(get_body(job_path(id, "/results/temperature.npy?x=-1")), 1), rows);
    expect_problem(400, NULL, text_of("%d", rows - 1),
                   http("GET", job_path(id, text_of("/results/temperature.json?t=%d", rows))));
}

static void a_stopped_job_has_the_first_rows_of_the_finished_one(void **state)
{
    int id = submit(growing_job(""));
    await_growth(id);
    pause_and_wait(id);
    expect_stopped_results(id);
    steer(id, "resume");
    await_growth(id);
    amend(id, "'time_limit': 0.001");
    expect_end(id, "failed");
    expect_stopped_results(id);
    expect_undisturbed_rows(id);
}

static void reading_while_a_job_runs_is_interrupted_and_ends_gives_whole_files(void **state)
{
    /* A trial shows how many rows make a job last for a while on this machine. */
    int trial = submit(growing_job(""));
    await_growth(trial);
    int all = 3 * rows_so_far(trial, "temperature");
    cancel(trial);
    int id = submit(grown_job(all));
    wait_until(rows_so_far(id, "temperature") > 1);
    int rows = 0;
    for (int round = 0; !job_is(id, "done"); round++) {
        if (round == 2 || round == 4)
            expect_status(200, http(round == 2 ? "PUT" : "DELETE", "/v1/drain"));
        assert_false(job_is(id, "failed"));
        rows = read_every_format(id, rows);
    }
    assert_int_equal(read_every_format(id, rows), all);
}

static void a_job_that_has_not_started_has_no_arrays(void **state)
{
    set_drained(true);
    int id = submit(tiny_job(""));
    assert_json(get_json(job_path(id, "/results")), "{'main': null, 'arrays': [], 'files': []}");
    expect_problem(409, NULL, "queued", http("GET", job_path(id, "/results/temperature.npy")));
}

static void an_array_with_no_rows_yet_is_empty_in_every_format(void **state)
{
    int id = submit(endless_job("'output': {'snapshots': 1}"));
    wait_until(rows_so_far(id, "x") > 0);
    assert_int_equal(rows_in_npy(get_body(job_path(id, "/results/temperature.npy")), 1000), 0);
    assert_json(data_of(id, "temperature.json"), "[]");
    assert_json(data_of(id, "temperature.json?x=1"), "[]");
    assert_json(data_of(id, "t.json"), "[]");
    assert_string_equal(get_body(job_path(id, "/results/temperature.csv"))->data, "t,x,temperature\n");
    expect_problem(409, NULL, "so far", http("GET", job_path(id, "/results/temperature.json?t=-1")));
}

static void a_wave_has_its_start_but_no_final_state_until_it_is_done(void **state)
{
    int id = submit(wave_job("'potential': 'x^2/8', 'time': {'end': 1e8, 'step': 0.01}"));
    wait_until(rows_so_far(id, "density") > 0);
    cancel(id);
    assert_int_equal(rows_so_far(id, "t"), 1);
    assert_near(data_of(id, "norm.json?sample_t=-1")->valuedouble, 1, 1e-12);
    assert_near(data_of(id, "potential.json?x=0")->valuedouble, 18, 1e-12);
    assert_int_equal(count_lines(get_body(job_path(id, "/results/momentum_density.csv"))->data), 1 + 64);
    expect_problem(409, NULL, "psi", http("GET", job_path(id, "/results/psi.npy")));
}

/* Its results jump by 2e307 from one snapshot to the next, and the largest double is 1.8e308. */
static void a_job_that_blew_up_shows_what_led_to_that(void **state)
{
    int id = submit(tiny_job("'initial': 0, 'source': 6e305, 'time': {'end': 2000}, 'output': {'samples': 1}"));
    expect_end(id, "failed");
    int rows = rows_so_far(id, "temperature");
    assert_in_range(rows, 2, 9);
    assert_int_equal(rows_in_npy(get_body(job_path(id, "/results/temperature.npy")), 8), rows);
    double t = data_of(id, "t.json?t=-1")->valuedouble;
    assert_near(data_of(id, "temperature.json?t=-1&x=0")->valuedouble / 1e305, t, 1e-6);
}

/* A power cut can leave files like this, and so does a job that is just starting again from the beginning. */
static void files_that_are_cut_short_or_gone_are_no_fault_of_the_daemon(void **state)
{
    int id = submit(growing_job(""));
    await_growth(id);
    pause_and_wait(id);
    int rows = rows_so_far(id, "temperature");
    const char *field = data_path(text_of("jobs/%d/results/temperature.npy", id));
    const char *x = data_path(text_of("jobs/%d/results/x.npy", id));
    assert_int_equal(truncate(field, file_size(field) - 1), 0);
    assert_int_equal(read_every_format(id, 0), rows - 1);
    assert_int_equal(truncate(x, file_size(x) - 20), 0);
    expect_problem(409, NULL, "", http("GET", job_path(id, "/results/temperature.csv")));
    assert_int_equal(unlink(field), 0);
    expect_problem(409, NULL, "", http("GET", job_path(id, "/results/temperature.npy")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(a_stopped_job_has_the_first_rows_of_the_finished_one),
        TEST_WITH_DAEMON(reading_while_a_job_runs_is_interrupted_and_ends_gives_whole_files),
        TEST_WITH_DAEMON(a_job_that_has_not_started_has_no_arrays),
        TEST_WITH_DAEMON(an_array_with_no_rows_yet_is_empty_in_every_format),
        TEST_WITH_DAEMON(a_wave_has_its_start_but_no_final_state_until_it_is_done),
        TEST_WITH_DAEMON(a_job_that_blew_up_shows_what_led_to_that),
        TEST_WITH_DAEMON(files_that_are_cut_short_or_gone_are_no_fault_of_the_daemon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
