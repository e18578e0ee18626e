/* A job after its submission: finding it, cancelling it, its failure, its log and its removal. */
#include "base/files.h"
#include "tests/support/jobs.h"

#include <signal.h>
#include <string.h>

static void the_list_is_newest_first_and_filters_combine(void **state)
{
    submit_and_finish(tiny_job("'name': 'copper rod', 'tags': ['metal', 'rod']"));
    submit_and_finish(wave_job("'name': 'packet', 'tags': ['metallic']"));
    cancel(submit(endless_job("'name': '100% rod', 'tags': ['metal']")));
    submit_until_running(endless_job(""));
    submit(endless_job(""));

    static const char *const answers[][2] = {
        {"", "5 4 3 2 1"},
        {"?state=done", "2 1"},
        {"?state=queued,cancelled", "5 3"},
        {"?state=running", "4"},
        {"?state=failed", ""},
        {"?type=wave", "2"},
        {"?owner=local", "5 4 3 2 1"},
        {"?owner=ada", ""},
        {"?tag=metal", "3 1"},
        {"?name=rod", "3 1"},
        {"?name=per%20r", "1"},
        {"?name=%25", "3"},
        {"?name=_", ""},
        {"?name=%27", ""},
        {"?tag=metal&state=done&type=heat", "1"},
        {"?before=4&limit=2", "3 2"},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (strcmp(listed_ids(answers[i][0]), answers[i][1]) != 0)
            fail_test("%s lists \"%s\", not \"%s\".", answers[i][0], listed_ids(answers[i][0]), answers[i][1]);
    assert_null(json_get(member_of(get_json("/v1/jobs"), "jobs")->child, "spec"));
}

static void pages_keep_their_filters_and_do_not_shift(void **state)
{
    for (int id = 1; id <= 8; id++)
        submit(tiny_job(id % 2 ? "'name': 'a&b c'" : "'name': 'a'"));
    const cJSON *page = get_json("/v1/jobs?name=a%26b%20c&limit=2");
    assert_string_equal(ids_in(page), "7 5");
    submit(tiny_job("'name': 'a&b c'"));
    page = get_json(string_of(page, "next"));
    assert_string_equal(ids_in(page), "3 1");
    assert_json(member_of(page, "next"), "null");
}

static void a_queued_job_is_cancelled_at_once_and_never_starts(void **state)
{
    int running = submit_until_running(endless_job(""));
    int queued = submit(endless_job(""));
    for (int repeat = 0; repeat < 2; repeat++) {
        const cJSON *job = expect_status(200, http("POST", job_path(queued, "/cancel"))).json;
        assert_string_equal(string_of(job, "state"), "cancelled");
    }
    cancel(running);
    submit_until_running(endless_job(""));
    assert_json(member_of(expect_end(queued, "cancelled"), "started"), "null");
}

static void a_running_job_shows_the_request_until_it_has_stopped(void **state)
{
    int id = submit_until_running(endless_job(""));
    wait_until(number_of(get_job(id), "progress") > 0);
    pid_t worker = worker_signal(SIGSTOP);
    const cJSON *job = expect_status(200, http("POST", job_path(id, "/cancel"))).json;
    worker_signal(SIGCONT);
    assert_string_equal(string_of(job, "state"), "running");
    assert_string_equal(string_of(job, "requested"), "cancel");

    job = expect_end(id, "cancelled");
    assert_null(json_get_string(job, "requested", NULL));
    assert_string_not_equal(string_of(job, "finished"), "");
    expect_tiny_result(submit(tiny_job("")));
    assert_int_equal(worker_pid(), worker);
}

static void a_cancelled_job_keeps_its_results_and_checkpoint_until_it_is_deleted(void **state)
{
    int id = submit_until_running(endless_job(""));
    wait_until(number_of(get_job(id), "progress") > 0);
    cancel(id);
    assert_json(member_of(get_json(job_path(id, "/results/temperature.json?t=0&x=0")), "data"), "20");
    assert_true(file_exists(data_path(text_of("jobs/%d/checkpoint", id))));
    expect_status(204, http("DELETE", job_path(id, "")));
    assert_int_equal(count_entries(data_path("jobs")), 0);
}

static void a_job_that_is_done_cannot_be_cancelled(void **state)
{
    int id = submit_and_finish(tiny_job(""));
    expect_problem(409, NULL, "done", http("POST", job_path(id, "/cancel")));
    expect_tiny_result(id);
}

static void a_result_that_is_not_finite_fails_the_job(void **state)
{
    /* Every input is finite, and the temperature passes the largest double half way through. */
    int id = submit(tiny_job("'initial': 0, 'source': 1e306, 'time': {'end': 2000}"));
    const cJSON *job = expect_end(id, "failed");
    assert_contains(string_of(job, "error"), "not finite");
    assert_json(member_of(job, "summary"), "null");
    assert_contains(get_body(job_path(id, "/log"))->data, "not finite");
    assert_json(member_of(get_json(job_path(id, "/results/temperature.json?t=0&x=0")), "data"), "0");
    expect_problem(409, NULL, "failed", http("POST", job_path(id, "/cancel")));
    expect_tiny_result(submit(tiny_job("")));
}

static void the_log_is_text_that_names_the_device(void **state)
{
    struct http_reply log = expect_status(200, http("GET", job_path(submit_and_finish(tiny_job("")), "/log")));
    assert_contains(header_of(log, "Content-Type"), "text/plain");
    assert_contains(log.body->data, "CPU");

    submit_until_running(endless_job(""));
    expect_status(200, http("GET", job_path(submit(endless_job("")), "/log")));
}

static void deleting_removes_the_job_and_its_files(void **state)
{
    int kept = submit_and_finish(tiny_job(""));
    int id = submit_dimer();
    expect_dimer_result(id);
    assert_int_equal(expect_status(204, http("DELETE", job_path(id, ""))).body->length, 0);

    static const char *const gone[] = {"", "/log", "/files/dimer.xyz", "/results", "/results/intensity.npy"};
    for (size_t i = 0; i < COUNT_OF(gone); i++)
        expect_status(404, http("GET", job_path(id, gone[i])));
    assert_false(file_exists(data_path(text_of("jobs/%d", id))));
    wait_until(count_entries(data_path("staging")) == 0);
    assert_string_equal(listed_ids(""), text_of("%d", kept));
    expect_tiny_result(kept);
}

static void a_job_must_end_before_it_is_deleted(void **state)
{
    int running = submit_until_running(endless_job(""));
    int queued = submit(endless_job(""));
    const int ids[] = {queued, running};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        expect_problem(409, NULL, "", http("DELETE", job_path(ids[i], "")));
        cancel(ids[i]);
        expect_status(204, http("DELETE", job_path(ids[i], "")));
    }
    assert_int_equal(count_entries(data_path("jobs")), 0);
}

static void ids_are_never_reused_even_after_a_restart(void **state)
{
    int first = submit_and_finish(tiny_job(""));
    expect_status(204, http("DELETE", job_path(first, "")));
    int second = submit_and_finish(tiny_job(""));
    assert_true(second > first);
    expect_status(204, http("DELETE", job_path(second, "")));
    daemon_end(SIGKILL);
    daemon_start();
    assert_true(submit(tiny_job("")) > second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(the_list_is_newest_first_and_filters_combine),
        TEST_WITH_DAEMON(pages_keep_their_filters_and_do_not_shift),
        TEST_WITH_DAEMON(a_queued_job_is_cancelled_at_once_and_never_starts),
        TEST_WITH_DAEMON(a_running_job_shows_the_request_until_it_has_stopped),
        TEST_WITH_DAEMON(a_cancelled_job_keeps_its_results_and_checkpoint_until_it_is_deleted),
        TEST_WITH_DAEMON(a_job_that_is_done_cannot_be_cancelled),
        TEST_WITH_DAEMON(a_result_that_is_not_finite_fails_the_job),
        TEST_WITH_DAEMON(the_log_is_text_that_names_the_device),
        TEST_WITH_DAEMON(deleting_removes_the_job_and_its_files),
        TEST_WITH_DAEMON(a_job_must_end_before_it_is_deleted),
        TEST_WITH_DAEMON(ids_are_never_reused_even_after_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
