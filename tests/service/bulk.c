/* Cancelling and deleting many jobs at once. */
#include "tests/support/steering.h"

#include <signal.h>

static int cancel_all(const char *query)
{
    return (int)number_of(expect_status(200, http("POST", text_of("/v1/jobs/cancel?%s", query))).json, "count");
}

static int delete_all(const char *query)
{
    return (int)number_of(expect_status(200, http("DELETE", text_of("/v1/jobs?%s", query))).json, "count");
}

/* The daemon takes 200 at a time. */
static void hundreds_of_jobs_go_at_once_and_a_limit_takes_the_newest(void **state)
{
    set_drained(true);
    submit_copies(tiny_job("'tags': ['sweep']"), 300);
    int spared = submit(tiny_job(""));
    submit_copies(tiny_job("'tags': ['sweep']"), 310);
    assert_int_equal(cancel_all("tag=sweep&limit=210"), 210);
    assert_string_equal(listed_ids("?state=queued&limit=1"), "401");
    assert_int_equal(cancel_all("tag=sweep"), 400);
    assert_int_equal(cancel_all("tag=sweep"), 0);
    assert_int_equal(count_in_state("cancelled"), 610);

    assert_int_equal(delete_all("owner=local&limit=201"), 201);
    assert_string_equal(listed_ids("?limit=1"), "410");
    assert_int_equal(delete_all("owner=local"), 409);
    assert_string_equal(listed_ids(""), text_of("%d", spared));
    assert_int_equal(count_in_state("cancelled"), 0);
}

static void each_filter_picks_what_the_list_would(void **state)
{
    set_drained(true);
    submit(tiny_job(""));
    submit(tiny_job("'name': 'Copper rod'"));
    submit(wave_job(""));
    steer(submit(tiny_job("")), "pause");
    submit(tiny_job("'tags': ['a']"));
    submit(wave_job("'tags': ['a']"));
    static const char *const picks[][2] = {
        {"tag=a&type=wave", "6"},        {"name=copper", "2"}, {"type=wave", "3"},
        {"state=paused,cancelled", "4"}, {"before=5", "1"},    {"tag=a", "5"},
    };
    for (size_t i = 0; i < COUNT_OF(picks); i++) {
        assert_int_equal(delete_all(picks[i][0]), 0);
        assert_int_equal(cancel_all(picks[i][0]), 1);
        assert_string_equal(listed_ids("?state=cancelled"), picks[i][1]);
        assert_int_equal(delete_all(picks[i][0]), 1);
    }
}

static void a_request_that_does_not_say_which_jobs_is_refused(void **state)
{
    submit_and_finish(tiny_job(""));
    int running = submit_until_running(endless_job(""));
    static const char *const queries[] = {"",
                                          "?limit=5",
                                          "?name=",
                                          "?name",
                                          "?state=done&tag=",
                                          "?tags=a",
                                          "?state=ended",
                                          "?type=heet",
                                          "?owner=local&limit=0"};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        expect_problem(400, NULL, "", http("POST", text_of("/v1/jobs/cancel%s", queries[i])));
        expect_problem(400, NULL, "", http("DELETE", text_of("/v1/jobs%s", queries[i])));
    }
    assert_string_equal(listed_ids(""), "2 1");
    assert_json(member_of(get_job(running), "requested"), "null");
}

static void a_running_job_is_counted_once_and_deleted_only_when_it_has_ended(void **state)
{
    expect_dimer_result(submit_dimer());
    int running = submit_until_running(endless_job(""));
    int dependent = submit(tiny_job(text_of("'after': [%d]", running)));
    worker_signal(SIGSTOP);
    assert_int_equal(cancel_all("owner=local"), 2);
    assert_int_equal(cancel_all("owner=local"), 0);
    assert_true(job_is(dependent, "cancelled"));
    assert_int_equal(delete_all("owner=local"), 2);
    worker_signal(SIGCONT);
    expect_end(running, "cancelled");
    assert_int_equal(delete_all("owner=local"), 1);
    assert_int_equal(count_entries(data_path("jobs")), 0);
}

static void only_an_admin_who_names_the_owner_reaches_anothers_jobs(void **state)
{
    set_drained(true);
    const char *admin = add_admin("admin");
    const char *other = add_user("other");
    const char *tokens[] = {admin, other, add_user("owner")};
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        http_token = tokens[i];
        submit(tiny_job("'shared': true"));
    }
    int (*const actions[])(const char *) = {cancel_all, delete_all};
    static const char *const left[] = {"?state=queued", ""};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        http_token = other;
        assert_int_equal(actions[i]("owner=owner"), 0);
        assert_int_equal(actions[i]("type=heat"), 1);
        assert_string_equal(listed_ids(left[i]), "3 1");
        http_token = admin;
        assert_int_equal(actions[i]("type=heat"), 1);
        assert_string_equal(listed_ids(left[i]), "3");
        assert_int_equal(actions[i]("owner=nobody"), 0);
        assert_int_equal(actions[i]("owner=owner"), 1);
        assert_string_equal(listed_ids(left[i]), "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(hundreds_of_jobs_go_at_once_and_a_limit_takes_the_newest),
        TEST_WITH_DAEMON(each_filter_picks_what_the_list_would),
        TEST_WITH_DAEMON(a_request_that_does_not_say_which_jobs_is_refused),
        TEST_WITH_DAEMON(a_running_job_is_counted_once_and_deleted_only_when_it_has_ended),
        TEST_WITH_DAEMON(only_an_admin_who_names_the_owner_reaches_anothers_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
