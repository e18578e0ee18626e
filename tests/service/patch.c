/* PATCH /v1/jobs/{id} */
#include "tests/support/steering.h"

#include <signal.h>

static const struct {
    const char *key, *value, *fallback;
} keys[] = {
    {"name", "'rod é'", "''"},   {"tags", "['a', 'b']", "[]"}, {"priority", "-7", "0"},
    {"shared", "true", "false"}, {"keep", "true", "false"},    {"time_limit", "1234.5", "null"},
};

/* The first `changed` keys have their new values, in the job and in its spec, and the others their defaults. */
static void expect_changed(const cJSON *job, size_t changed)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *expected = i < changed ? keys[i].value : keys[i].fallback;
        const cJSON *in_spec = json_get(member_of(job, "spec"), keys[i].key);
        assert_json(member_of(job, keys[i].key), expected);
        assert_json(in_spec ? in_spec : parse_json("null"), expected);
    }
}

static void each_key_changes_alone_and_null_restores_its_default(void **state)
{
    int id = submit_and_finish(tiny_job(""));
    const cJSON *before = get_job(id);
    expect_changed(amend(id, ""), 0);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        expect_changed(amend(id, text_of("'%s': %s", keys[i].key, keys[i].value)), i + 1);

    daemon_end(SIGKILL);
    daemon_start();
    expect_changed(get_job(id), COUNT_OF(keys));
    assert_string_equal(listed_ids("?tag=b&name=rod"), "1");
    expect_changed(get_job(submit(json_text(&test_arena, member_of(get_job(id), "spec")))), COUNT_OF(keys));

    for (size_t i = COUNT_OF(keys); i-- > 0;)
        expect_changed(amend(id, text_of("'%s': null", keys[i].key)), i);
    assert_true(cJSON_Compare(get_job(id), before, true));
}

static void a_refused_patch_changes_nothing(void **state)
{
    static const struct {
        int status;
        const char *body, *field, *phrase;
    } refusals[] = {
        {422, "{'name': 'new', 'priority': 11}", "/priority", "10"},
        {422, "{'priority': 1.5}", "/priority", ""},
        {422, "{'priority': 'high'}", "/priority", ""},
        {422, "{'time_limit': 0}", "/time_limit", ""},
        {422, "{'time_limit': 'unknown * 2'}", "/time_limit", ""},
        {422, "{'tags': 'a'}", "/tags", ""},
        {422, "{'tags': ['a', '']}", "/tags/1", ""},
        {422, "{'tags': [null]}", "/tags/0", ""},
        {422, "{'name': {'a': 1}}", "/name", ""},
        {422, "{'keep': 1}", "/keep", ""},
        {422, "{'priorty': 1}", "/priorty", "priority"},
        {422, "{'keep': true, 'device': 'cpu'}", "/device", "submit the job again"},
        {422, "{'initial': null}", "/initial", "submit the job again"},
        {422, "[]", NULL, "object"},
        {400, "{'keep': ", NULL, ""},
        {400, "", NULL, "empty"},
    };
    int id = submit_and_finish(tiny_job(""));
    const cJSON *before = get_job(id);
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        expect_problem(refusals[i].status, refusals[i].field, refusals[i].phrase,
                       http("PATCH", job_path(id, ""), .body = requote(refusals[i].body)));
    assert_true(cJSON_Compare(get_job(id), before, true));
    expect_status(404, http("PATCH", job_path(id + 1, ""), .body = "{}"));
}

static void a_new_priority_moves_a_job_in_line(void **state)
{
    int running = submit_until_running(endless_job(""));
    int older = submit(endless_job(""));
    int newer = submit(endless_job(""));
    assert_json(member_of(amend(newer, "'priority': 1"), "queue_position"), "1");
    assert_json(member_of(get_job(older), "queue_position"), "2");
    cancel(running);
    wait_until(job_is(newer, "running"));
    assert_json(member_of(get_job(older), "queue_position"), "1");
}

static void a_patched_job_still_resumes_from_its_checkpoint(void **state)
{
    int id = submit(growing_job("'constants': {'third': 0.33333333333333331, 'tiny': 1e-300}"));
    await_growth(id);
    pause_and_wait(id);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        amend(id, text_of("'%s': %s", keys[i].key, keys[i].value));
    steer(id, "resume");
    await_growth(id);
    assert_contains(get_body(job_path(id, "/log"))->data, "Resumed from its checkpoint");
    cancel(id);
    expect_changed(get_job(id), COUNT_OF(keys));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(each_key_changes_alone_and_null_restores_its_default),
        TEST_WITH_DAEMON(a_refused_patch_changes_nothing),
        TEST_WITH_DAEMON(a_new_priority_moves_a_job_in_line),
        TEST_WITH_DAEMON(a_patched_job_still_resumes_from_its_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
