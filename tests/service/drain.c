/* Draining the box for maintenance, and opening it again. */
#include "tests/support/steering.h"

#include <signal.h>

static void draining_saves_what_runs_and_opening_resumes_it_to_the_same_bits(void **state)
{
    int id = submit(growing_job(""));
    wait_until(number_of(get_job(id), "progress") > 0);
    const cJSON *status = expect_status(200, http("PUT", "/v1/drain?wait=100")).json;
    assert_json(member_of(status, "draining"), "true");
    assert_json(member_of(member_of(status, "queue"), "running"), "0");
    assert_true(job_is(id, "queued"));
    assert_true(number_of(get_job(id), "progress") > 0);

    assert_json(member_of(expect_status(200, http("DELETE", "/v1/drain")).json, "draining"), "false");
    await_growth(id);
    pause_and_wait(id);
    const char *log = get_body(job_path(id, "/log"))->data;
    assert_contains(log, "drained");
    assert_contains(log, "Resumed from its checkpoint");
    expect_undisturbed_rows(id);
}

static void a_drained_box_accepts_jobs_and_starts_none_even_after_a_restart(void **state)
{
    set_drained(true);
    set_drained(true);
    int plain = submit(tiny_job(""));
    daemon_end(SIGKILL);
    daemon_start();
    int with_files = submit_dimer();
    const cJSON *job = get_json(job_path(plain, "?wait=0.2"));
    assert_json(member_of(job, "started"), "null");
    assert_contains(string_of(job, "waiting_for"), "drained");
    assert_json(member_of(job, "queue_position"), "1");
    assert_json(member_of(job, "eta_seconds"), "null");

    set_drained(false);
    set_drained(false);
    expect_tiny_result(plain);
    expect_dimer_result(with_files);
    daemon_end(SIGKILL);
    daemon_start();
    assert_json(member_of(get_json("/v1/status"), "draining"), "false");
}

static void a_wait_that_runs_out_shows_what_is_still_running(void **state)
{
    int id = submit_until_running(endless_job(""));
    worker_signal(SIGSTOP);
    static const char *const requests[] = {"/v1/drain", "/v1/drain?wait=0.05"};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_json(member_of(member_of(expect_status(200, http("PUT", requests[i])).json, "queue"), "running"), "1");
    worker_signal(SIGCONT);
    wait_until(job_is(id, "queued"));
}

static void a_bad_wait_drains_nothing(void **state)
{
    expect_problem(400, NULL, "wait", http("PUT", "/v1/drain?wait=soon"));
    assert_json(member_of(get_json("/v1/status"), "draining"), "false");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(draining_saves_what_runs_and_opening_resumes_it_to_the_same_bits),
        TEST_WITH_DAEMON(a_drained_box_accepts_jobs_and_starts_none_even_after_a_restart),
        TEST_WITH_DAEMON(a_wait_that_runs_out_shows_what_is_still_running),
        TEST_WITH_DAEMON(a_bad_wait_drains_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
