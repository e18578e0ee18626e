/* Jobs that run after others. A paused job holds them back for as long as a test likes. */
#include "tests/support/steering.h"

#include <signal.h>
#include <string.h>

static int submit_paused(void)
{
    set_drained(true);
    int id = submit(tiny_job(""));
    steer(id, "pause");
    set_drained(false);
    return id;
}

static int submit_after(int needed)
{
    return submit(tiny_job(text_of("'after': [%d]", needed)));
}

static int submit_after_both(int first, int second)
{
    return submit(tiny_job(text_of("'after': [%d, %d]", first, second)));
}

static void expect_waits_for(int id, int needed)
{
    const cJSON *job = get_job(id);
    assert_string_equal(string_of(job, "state"), "queued");
    assert_contains(string_of(job, "waiting_for"), text_of("job %d ", needed));
    assert_json(member_of(job, "queue_position"), "null");
    assert_json(member_of(job, "error"), "null");
}

static void expect_failed_for(int id, int needed, const char *fate)
{
    assert_contains(string_of(expect_end(id, "failed"), "error"), text_of("job %d, which %s", needed, fate));
}

static void expect_ran_after(int id, int needed)
{
    const char *started = string_of(expect_end(id, "done"), "started");
    assert_true(strcmp(string_of(get_job(needed), "finished"), started) <= 0);
}

static void a_diamond_runs_in_order_also_after_a_restart(void **state)
{
    int top = submit_paused();
    int left = submit_after(top);
    int right = submit_after_both(top, top);
    int bottom = submit_after_both(right, left);
    steer(right, "pause");
    daemon_end(SIGKILL);
    daemon_start();
    expect_tiny_result(submit(tiny_job("")));
    expect_waits_for(left, top);

    steer(top, "resume");
    expect_ran_after(left, top);
    expect_waits_for(bottom, right);
    assert_true(job_is(right, "paused"));
    steer(right, "resume");
    expect_ran_after(bottom, right);
    expect_tiny_result(bottom);
}

static void a_job_after_one_that_is_done_runs_at_once_and_outlives_it(void **state)
{
    int done = submit_and_finish(tiny_job(""));
    expect_tiny_result(submit_after(done));
    int paused = submit_paused();
    int id = submit_after_both(done, paused);
    expect_status(204, http("DELETE", job_path(done, "")));
    steer(paused, "resume");
    expect_tiny_result(id);
}

static void a_failure_passes_down_and_says_where_it_came_from(void **state)
{
    set_drained(true);
    int top = submit(tiny_job("'source': 1e306, 'time': {'end': 2000}"));
    int middle = submit_after(top);
    int bottom = submit_after(middle);
    set_drained(false);
    expect_failed_for(middle, top, "failed");
    expect_failed_for(bottom, middle, "failed");
    assert_json(member_of(get_job(bottom), "started"), "null");
    expect_problem(409, NULL, text_of("job %d", top), http("POST", job_path(middle, "/resume")));
}

static void resuming_takes_up_the_jobs_that_failed_for_want_of_it_and_no_others(void **state)
{
    int top = submit_paused();
    int near = submit_after(top);
    int far = submit_after(near);
    int bottom = submit_after_both(top, far);
    int unwanted = submit_after(top);
    cancel(unwanted);
    cancel(top);
    expect_failed_for(bottom, top, "was cancelled");
    daemon_end(SIGKILL);
    daemon_start();
    steer(top, "resume");
    expect_ran_after(bottom, far);
    assert_true(job_is(unwanted, "cancelled"));
    steer(unwanted, "resume");
    expect_tiny_result(unwanted);
}

static void a_job_that_lost_two_names_the_one_that_it_still_lacks(void **state)
{
    int first = submit_paused();
    int second = submit_paused();
    int id = submit_after_both(first, second);
    cancel(first);
    cancel(second);
    expect_failed_for(id, first, "was cancelled");
    steer(first, "resume");
    expect_end(first, "done");
    expect_failed_for(id, second, "was cancelled");
    steer(second, "resume");
    expect_tiny_result(id);
}

static void a_chain_of_thousands_fails_and_is_resumed_as_one(void **state)
{
    enum { LENGTH = 2000 };
    set_drained(true);
    int first = submit(tiny_job(""));
    int last = first;
    while (last < LENGTH)
        last = submit_after(last);
    cancel(first);
    assert_int_equal(count_in_state("failed"), LENGTH - 1);
    expect_failed_for(last, last - 1, "failed");
    steer(first, "resume");
    assert_int_equal(count_in_state("queued"), LENGTH);
    expect_waits_for(last, last - 1);

    steer(first + 5, "pause");
    set_drained(false);
    expect_tiny_result(first + 4);
    assert_int_equal(count_in_state("done"), 5);
}

static void a_job_whose_need_was_deleted_cannot_be_resumed(void **state)
{
    int needed = submit_paused();
    int id = submit_after(needed);
    expect_status(409, http("DELETE", job_path(needed, "")));
    cancel(needed);
    expect_status(204, http("DELETE", job_path(needed, "")));
    expect_problem(409, NULL, "deleted", http("POST", job_path(id, "/resume")));
    expect_status(204, http("DELETE", job_path(id, "")));
}

static void what_could_never_run_is_refused_and_a_dry_run_says_so_too(void **state)
{
    int done = submit_and_finish(tiny_job(""));
    int cancelled = submit_paused();
    int failed = submit_after(cancelled);
    cancel(cancelled);
    int paused = submit_paused();
    const struct {
        int id;
        const char *phrase;
    } refusals[] = {{cancelled, "was cancelled"}, {failed, "failed"}, {paused + 1, "no job"}, {0, ""}};
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        const char *job = tiny_job(text_of("'after': [%d, %d]", done, refusals[i].id));
        expect_problem(422, "/after/1", refusals[i].phrase, http("POST", "/v1/jobs", .body = job));
        expect_problem(422, "/after/1", refusals[i].phrase, http("POST", "/v1/jobs?dry_run=1", .body = job));
    }
    expect_status(200, http("POST", "/v1/jobs?dry_run=1", .body = tiny_job(text_of("'after': [%d]", paused))));
    assert_string_equal(listed_ids(""), "4 3 2 1");
}

static void a_job_may_run_after_another_users(void **state)
{
    int needed = submit_paused();
    const char *admin = add_admin("admin");
    const char *other = http_token = add_user("other");
    int id = submit_after(needed);
    http_token = admin;
    cancel(needed);
    http_token = other;
    expect_failed_for(id, needed, "was cancelled");
    expect_status(409, http("POST", job_path(id, "/resume")));
    http_token = admin;
    steer(needed, "resume");
    http_token = other;
    expect_tiny_result(id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(a_diamond_runs_in_order_also_after_a_restart),
        TEST_WITH_DAEMON(a_job_after_one_that_is_done_runs_at_once_and_outlives_it),
        TEST_WITH_DAEMON(a_failure_passes_down_and_says_where_it_came_from),
        TEST_WITH_DAEMON(resuming_takes_up_the_jobs_that_failed_for_want_of_it_and_no_others),
        TEST_WITH_DAEMON(a_job_that_lost_two_names_the_one_that_it_still_lacks),
        TEST_WITH_DAEMON(a_chain_of_thousands_fails_and_is_resumed_as_one),
        TEST_WITH_DAEMON(a_job_whose_need_was_deleted_cannot_be_resumed),
        TEST_WITH_DAEMON(what_could_never_run_is_refused_and_a_dry_run_says_so_too),
        TEST_WITH_DAEMON(a_job_may_run_after_another_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
