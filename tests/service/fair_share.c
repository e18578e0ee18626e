/* Whose job runs next, judged by the order of events. The CPU has one slot for long jobs, and endless ones hold it. */
#include "tests/support/steering.h"

#include <signal.h>
#include <string.h>

static const char *admin, *owner, *other;

static void start_lab(const char *preempt_after)
{
    daemon_start_also("--preempt-after", preempt_after);
    admin = http_token = add_admin("admin");
    owner = add_user("owner");
    other = add_user("other");
}

/* All else is done as the admin. */
static int submit_as(const char *token, const char *job)
{
    http_token = token;
    int id = submit(job);
    http_token = admin;
    return id;
}

static int run_as(const char *token, const char *job)
{
    int id = submit_as(token, job);
    wait_until(job_is(id, "running"));
    return id;
}

static void await_run_seconds(int id, double seconds)
{
    wait_until(number_of(get_job(id), "run_seconds") > seconds);
}

static int position_of(int id)
{
    return (int)number_of(get_job(id), "queue_position");
}

static void expect_next(int running, int next)
{
    assert_int_equal(position_of(next), 1);
    cancel(running);
    wait_until(*listed_ids("?state=running"));
    assert_string_equal(listed_ids("?state=running"), text_of("%d", next));
}

static void a_short_job_ends_while_another_users_thousand_long_ones_wait(void **state)
{
    start_lab("10m");
    int running = run_as(owner, endless_job(""));
    http_token = owner;
    submit_copies(endless_job("'priority': 10"), 1000);
    expect_tiny_result(submit_as(other, tiny_job("")));
    assert_int_equal(count_in_state("queued"), 1000);
    expect_next(running, submit_as(other, endless_job("'priority': -10")));
}

static void a_short_job_goes_ahead_of_another_users_thousand_short_ones(void **state)
{
    start_lab("10m");
    run_as(owner, endless_job(""));
    worker_signal(SIGSTOP);
    http_token = owner;
    int first = submit_copies(tiny_job(""), 1000);
    wait_until(job_is(first, "running"));
    int id = submit_as(other, tiny_job(""));
    worker_signal(SIGCONT);
    const char *started = string_of(expect_end(id, "done"), "started");
    assert_true(strcmp(started, string_of(expect_end(first + 2, "done"), "finished")) <= 0);
}

static void the_user_with_less_recent_use_goes_first_also_after_a_restart(void **state)
{
    start_lab("off");
    int spent = run_as(owner, endless_job(""));
    await_run_seconds(spent, 0.05);
    cancel(spent);
    int running = run_as(admin, endless_job(""));
    int older = submit_as(owner, endless_job(""));
    int newer = submit_as(other, endless_job(""));
    set_drained(true);
    steer(running, "pause");
    daemon_end(SIGTERM);
    daemon_start();
    set_drained(false);
    wait_until(job_is(newer, "running"));
    expect_next(newer, older);
}

static void a_users_priority_orders_their_own_jobs_and_an_admins_counts_across_owners(void **state)
{
    start_lab("off");
    int running = run_as(owner, endless_job(""));
    int plain = submit_as(owner, endless_job(""));
    int urgent = submit_as(owner, endless_job("'priority': 10"));
    int humble = submit_as(other, endless_job("'priority': -10"));
    int demoted = submit(endless_job("'priority': -1"));
    int promoted = submit_as(owner, endless_job(""));
    assert_json(member_of(get_job(urgent), "admin_priority"), "0");
    amend(promoted, "'priority': 1");
    http_token = owner;
    assert_json(member_of(amend(promoted, "'priority': -5"), "admin_priority"), "1");
    http_token = admin;

    const int order[] = {running, promoted, humble, urgent, plain, demoted};
    for (size_t i = 1; i < COUNT_OF(order); i++)
        expect_next(order[i - 1], order[i]);
}

/* A place counts on the estimates of the jobs ahead, so users with equal jobs take turns. */
static void places_in_line_are_unique_and_users_take_turns(void **state)
{
    enum { EACH = 20, ALL = 3 * EACH };
    start_lab("off");
    set_drained(true);
    const char *tokens[] = {owner, other, admin};
    for (int i = 0; i < ALL; i++)
        submit_as(tokens[i / EACH], endless_job(""));
    for (const cJSON *job = member_of(get_json("/v1/jobs"), "jobs")->child; job; job = job->next)
        assert_int_equal(number_of(job, "queue_position"), 1 + (id_of(job) - 1) % EACH * 3 + (id_of(job) - 1) / EACH);
    set_drained(false);
    wait_until(job_is(1, "running"));
    expect_next(1, 1 + EACH);
    expect_next(1 + EACH, 1 + 2 * EACH);
}

static void the_eta_is_the_work_ahead_plus_the_jobs_own(void **state)
{
    start_lab("off");
    const char *job = growing_job("");
    const cJSON *report = expect_status(200, http("POST", "/v1/jobs?dry_run=1", .body = job)).json;
    double estimate = number_of(member_of(report, "estimate"), "seconds");
    int id = run_as(owner, job);
    submit_as(owner, job);
    submit_as(other, job);
    await_run_seconds(id, 1);
    wait_until(number_of(get_job(id), "progress") > 2e-5);

    /* A list shows one progress, but the clock moves on while it is made. The margin is for the rounded progress. */
    double earliest = 0.97 * number_of(get_job(id), "run_seconds");
    const cJSON *first = member_of(get_json("/v1/jobs"), "jobs")->child;
    double latest = 1.03 * number_of(get_job(id), "run_seconds");
    const cJSON *line[] = {first->next->next, first, first->next};
    double progress = number_of(line[0], "progress");
    for (int ahead = 0; ahead < 3; ahead++) {
        double left = number_of(line[ahead], "eta_seconds") - ahead * estimate;
        assert_near(left * progress / (1 - progress), (earliest + latest) / 2, (latest - earliest) / 2);
    }
}

static void a_job_gives_way_to_a_user_who_is_behind_and_resumes_to_the_same_bits(void **state)
{
    start_lab("0.2s");
    int id = run_as(owner, growing_job(""));
    await_growth(id);
    int rival = run_as(other, endless_job(""));
    /* The rival in its turn gets ahead, and gives way too. */
    wait_until(strstr(get_body(job_path(rival, "/log"))->data, "makes way"));
    cancel(rival);
    await_growth(id);
    pause_and_wait(id);
    const char *log = get_body(job_path(id, "/log"))->data;
    assert_contains(log, "makes way");
    assert_contains(log, "Resumed from its checkpoint");
    expect_undisturbed_rows(id);
}

/* A short job that comes and goes shows that the scheduler has looked, well after the turn was over. */
static void expect_undisturbed(int running, int waiting)
{
    await_run_seconds(running, number_of(get_job(running), "run_seconds") + 0.3);
    submit_and_finish(tiny_job(""));
    assert_json(member_of(get_job(waiting), "started"), "null");
    assert_null(strstr(get_body(job_path(running, "/log"))->data, "Stopped"));
}

static void an_owners_job_gives_way_to_their_next_only_by_an_admins_priority(void **state)
{
    start_lab("0.05s");
    int running = run_as(owner, endless_job(""));
    submit_as(owner, endless_job(""));
    int waiting = submit_as(owner, endless_job("'priority': 10"));
    expect_undisturbed(running, waiting);
    amend(waiting, "'priority': 1");
    wait_until(job_is(waiting, "running"));
    assert_true(job_is(running, "queued"));
    expect_undisturbed(waiting, submit_as(other, endless_job("")));
}

static void with_preemption_off_no_job_gives_way(void **state)
{
    start_lab("off");
    int running = run_as(owner, endless_job(""));
    submit_as(other, endless_job(""));
    expect_undisturbed(running, submit(endless_job("'priority': 10")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_DAEMON(a_short_job_ends_while_another_users_thousand_long_ones_wait),
        TEST_WITHOUT_DAEMON(a_short_job_goes_ahead_of_another_users_thousand_short_ones),
        TEST_WITHOUT_DAEMON(the_user_with_less_recent_use_goes_first_also_after_a_restart),
        TEST_WITHOUT_DAEMON(a_users_priority_orders_their_own_jobs_and_an_admins_counts_across_owners),
        TEST_WITHOUT_DAEMON(places_in_line_are_unique_and_users_take_turns),
        TEST_WITHOUT_DAEMON(the_eta_is_the_work_ahead_plus_the_jobs_own),
        TEST_WITHOUT_DAEMON(a_job_gives_way_to_a_user_who_is_behind_and_resumes_to_the_same_bits),
        TEST_WITHOUT_DAEMON(an_owners_job_gives_way_to_their_next_only_by_an_admins_priority),
        TEST_WITHOUT_DAEMON(with_preemption_off_no_job_gives_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
