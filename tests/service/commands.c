/* Cancel, pause and resume, and the time limit. */
#include "tests/support/steering.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A new job in this state. Only a running one leaves the slot for long jobs taken. */
static int job_in_state(const char *state)
{
    if (strcmp(state, "done") == 0)
        return submit_and_finish(tiny_job(""));
    if (strcmp(state, "failed") == 0)
        return id_of(expect_end(submit(tiny_job("'source': 1e306, 'time': {'end': 2000}")), "failed"));
    if (strcmp(state, "running") == 0)
        return submit_until_running(endless_job(""));
    set_drained(true);
    int id = submit(endless_job(""));
    if (strcmp(state, "queued") != 0)
        steer(id, strcmp(state, "paused") == 0 ? "pause" : "cancel");
    return id;
}

static void each_command_from_each_state_does_what_the_contract_says(void **state)
{
    static const char *const commands[] = {"cancel", "pause", "resume"};
    static const struct {
        const char *from, *to[COUNT_OF(commands)]; /* NULL for 409 */
    } table[] = {
        {"queued", {"cancelled", "paused", "queued"}},
        {"running", {"cancelled", "paused", "running"}},
        {"paused", {"cancelled", "paused", "queued"}},
        {"done", {NULL, NULL, NULL}},
        {"failed", {NULL, NULL, "queued"}},
        {"cancelled", {"cancelled", NULL, "queued"}},
    };
    for (size_t row = 0; row < COUNT_OF(table); row++) {
        for (size_t column = 0; column < COUNT_OF(commands); column++) {
            const char *from = table[row].from;
            const char *to = table[row].to[column];
            int id = job_in_state(from);
            set_drained(strcmp(from, "running") != 0);
            struct http_reply reply = http("POST", job_path(id, text_of("/%s", commands[column])));
            if (to)
                assert_int_equal(id_of(expect_status(200, reply).json), id);
            else
                expect_problem(409, NULL, from, reply);
            wait_until(job_is(id, to ? to : from));

            expect_status(200, http("POST", "/v1/jobs/cancel?owner=local"));
            wait_until(count_in_state("running") == 0);
            set_drained(false);
        }
    }
}

static void a_running_job_shows_the_latest_request_and_a_cancel_outranks_a_pause(void **state)
{
    int id = submit_until_running(endless_job(""));
    worker_signal(SIGSTOP);
    assert_json(member_of(steer(id, "pause"), "requested"), "'pause'");
    assert_json(member_of(steer(id, "pause"), "state"), "'running'");
    assert_json(member_of(steer(id, "cancel"), "requested"), "'cancel'");
    expect_problem(409, NULL, "being cancelled", http("POST", job_path(id, "/pause")));
    worker_signal(SIGCONT);
    assert_json(member_of(expect_end(id, "cancelled"), "requested"), "null");
}

static void resuming_a_job_that_has_yet_to_stop_withdraws_the_request(void **state)
{
    int id = submit(growing_job(""));
    await_growth(id);
    worker_signal(SIGSTOP);
    steer(id, "cancel");
    assert_json(member_of(steer(id, "resume"), "requested"), "null");
    worker_signal(SIGCONT);
    await_growth(id);
    await_growth(id);
    wait_until(job_is(id, "running"));
}

static void a_request_holds_when_the_daemon_dies_before_the_job_stops(void **state)
{
    static const char *const outcomes[][2] = {{"pause", "paused"}, {"cancel", "cancelled"}};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        int id = submit_until_running(endless_job(""));
        worker_signal(SIGSTOP);
        steer(id, outcomes[i][0]);
        daemon_end(SIGKILL);
        daemon_start();
        assert_string_equal(string_of(get_job(id), "state"), outcomes[i][1]);
        assert_json(member_of(get_job(id), "requested"), "null");
    }
}

static void a_paused_job_gives_up_its_slot_and_keeps_its_progress(void **state)
{
    int id = submit(growing_job(""));
    int next = submit(endless_job(""));
    await_growth(id);
    pause_and_wait(id);
    wait_until(job_is(next, "running"));
    const cJSON *job = get_job(id);
    assert_true(number_of(job, "progress") > 0 && number_of(job, "run_seconds") > 0);
    static const char *const unset[] = {"requested", "queue_position", "waiting_for", "eta_seconds", "finished"};
    for (size_t i = 0; i < COUNT_OF(unset); i++)
        assert_json(member_of(job, unset[i]), "null");

    daemon_end(SIGTERM);
    daemon_start();
    assert_true(cJSON_Compare(get_job(id), job, true));
    assert_true(number_of(steer(id, "resume"), "progress") >= number_of(job, "progress"));
}

static void a_paused_or_cancelled_job_goes_on_from_its_checkpoint_to_the_same_bits(void **state)
{
    int id = submit(growing_job(""));
    await_growth(id);
    const char *started = string_of(get_job(id), "started");
    pause_and_wait(id);
    steer(id, "resume");
    await_growth(id);
    cancel(id);
    assert_json(member_of(steer(id, "resume"), "finished"), "null");
    await_growth(id);
    pause_and_wait(id);

    const char *resumed = strstr(get_body(job_path(id, "/log"))->data, "Resumed from its checkpoint");
    assert_non_null(resumed);
    assert_contains(resumed + 1, "Resumed from its checkpoint");
    assert_string_equal(string_of(get_job(id), "started"), started);
    expect_undisturbed_rows(id);
}

static void a_job_cancelled_before_it_started_is_resumed_with_its_files(void **state)
{
    set_drained(true);
    int id = submit_dimer();
    cancel(id);
    set_drained(false);
    steer(id, "resume");
    expect_dimer_result(id);
}

/* A directory in the place of its checkpoint cannot be read. */
static void a_failed_job_with_files_is_resumed_once_the_cause_is_gone(void **state)
{
    set_drained(true);
    int id = submit_dimer();
    const char *obstacle = data_path(text_of("jobs/%d/checkpoint", id));
    assert_int_equal(mkdir(obstacle, 0700), 0);
    set_drained(false);
    expect_end(id, "failed");
    assert_int_equal(rmdir(obstacle), 0);
    steer(id, "resume");
    expect_dimer_result(id);
}

static void a_job_at_its_time_limit_fails_and_goes_on_once_that_is_raised(void **state)
{
    int id = submit(growing_job(""));
    await_growth(id);
    amend(id, "'time_limit': 0.01");
    const cJSON *job = expect_end(id, "failed");
    assert_contains(string_of(job, "error"), "time_limit");
    assert_true(number_of(job, "progress") > 0);
    expect_problem(409, NULL, "time_limit", http("POST", job_path(id, "/resume")));

    amend(id, "'time_limit': 1000");
    assert_json(member_of(steer(id, "resume"), "error"), "null");
    await_growth(id);
    pause_and_wait(id);
    assert_contains(get_body(job_path(id, "/log"))->data, "Resumed from its checkpoint");
    expect_undisturbed_rows(id);
}

/* Each attempt is stopped long before it would reach the limit by itself. */
static void the_time_limit_counts_over_all_attempts(void **state)
{
    int id = submit(endless_job("'time_limit': 0.5"));
    for (double spent = 0; spent < 0.5;) {
        set_drained(false);
        wait_until(number_of(get_job(id), "run_seconds") > spent + 0.1 || job_is(id, "failed"));
        set_drained(true);
        spent = number_of(get_job(id), "run_seconds");
        assert_true(job_is(id, spent < 0.5 ? "queued" : "failed"));
    }
    assert_contains(string_of(get_job(id), "error"), "time_limit of 0.5 s");
}

static void resuming_counts_against_the_limit_on_queued_jobs(void **state)
{
    daemon_start_also("--max-queued", "1");
    set_drained(true);
    int cancelled = submit(tiny_job(""));
    cancel(cancelled);
    int paused = submit(tiny_job(""));
    steer(paused, "pause");
    expect_problem(429, NULL, "queued", http("POST", job_path(cancelled, "/resume")));
    steer(paused, "resume");
    cancel(paused);
    steer(cancelled, "resume");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(each_command_from_each_state_does_what_the_contract_says),
        TEST_WITH_DAEMON(a_running_job_shows_the_latest_request_and_a_cancel_outranks_a_pause),
        TEST_WITH_DAEMON(resuming_a_job_that_has_yet_to_stop_withdraws_the_request),
        TEST_WITH_DAEMON(a_request_holds_when_the_daemon_dies_before_the_job_stops),
        TEST_WITH_DAEMON(a_paused_job_gives_up_its_slot_and_keeps_its_progress),
        TEST_WITH_DAEMON(a_paused_or_cancelled_job_goes_on_from_its_checkpoint_to_the_same_bits),
        TEST_WITH_DAEMON(a_job_cancelled_before_it_started_is_resumed_with_its_files),
        TEST_WITH_DAEMON(a_failed_job_with_files_is_resumed_once_the_cause_is_gone),
        TEST_WITH_DAEMON(a_job_at_its_time_limit_fails_and_goes_on_once_that_is_raised),
        TEST_WITH_DAEMON(the_time_limit_counts_over_all_attempts),
        TEST_WITHOUT_DAEMON(resuming_counts_against_the_limit_on_queued_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
