/* Sending a job again with its Idempotency-Key. */
#include "tests/support/steering.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static struct http_reply send_with_key(const char *key, const char *job)
{
    return http("POST", "/v1/jobs", {text_of("Idempotency-Key: %s", key)}, .body = job);
}

/* libcurl makes up a new boundary for each request. */
static struct http_reply send_form(const struct part *parts)
{
    return http("POST", "/v1/jobs", {"Idempotency-Key: form"}, .parts = parts);
}

static void a_repeat_gets_the_first_job_also_after_a_restart(void **state)
{
    int id = id_of(expect_status(201, send_with_key("a", tiny_job(""))).json);
    daemon_end(SIGKILL);
    daemon_start();
    struct http_reply repeat = http("POST", "/v1/jobs?wait=100", {"Idempotency-Key: a"}, .body = tiny_job(""));
    assert_int_equal(id_of(expect_status(200, repeat).json), id);
    assert_string_equal(string_of(repeat.json, "state"), "done");
    assert_string_equal(header_of(repeat, "Location"), job_path(id, ""));
    expect_problem(422, NULL, "Idempotency-Key", send_with_key("a", tiny_job("'initial': 21")));
    assert_string_equal(listed_ids(""), "1");
    expect_status(201, send_with_key("A", tiny_job("")));
}

static void each_user_has_keys_of_their_own(void **state)
{
    const char *tokens[] = {add_user("owner"), add_user("other"), add_admin("admin")};
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(tokens); i++) {
            http_token = tokens[i];
            assert_int_equal(id_of(expect_status(round ? 200 : 201, send_with_key("a", tiny_job(""))).json), i + 1);
        }
    }
}

static void a_form_is_the_same_if_its_job_and_its_files_are(void **state)
{
    struct part job = {"job", "job.json", dimer_job("")};
    struct part dimer = {"file", "dimer.xyz", dimer_xyz};
    struct part notes = {"file", "notes", "ab"};
    int id = id_of(expect_status(201, send_form(PARTS(job, dimer, notes))).json);
    assert_int_equal(id_of(expect_status(200, send_form(PARTS(job, dimer, notes))).json), id);
    assert_int_equal(id_of(expect_status(200, send_form(PARTS(notes, dimer, job))).json), id);

    const struct part *others[] = {
        PARTS(job, dimer),
        PARTS(job, dimer, {"file", "notes", "ac"}),
        PARTS(job, dimer, {"file", "notesa", "b"}),
        PARTS(job, dimer, notes, {"file", "more", "c"}),
        PARTS(job, {"file", "notes", dimer_xyz}, {"file", "dimer.xyz", "ab"}),
        PARTS({"job", "job.json", dimer_job("'name': 'other'")}, dimer, notes),
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        expect_problem(422, NULL, "Idempotency-Key", send_form(others[i]));
    expect_dimer_result(id);
    wait_until(count_entries(data_path("staging")) == 0);
}

static const char *read_until_closed(int connection)
{
    struct buffer *reply = buffer_new(&test_arena, MIB);
    char bytes[4096];
    for (ssize_t count; (count = read(connection, bytes, sizeof bytes)) > 0;)
        buffer_add(reply, bytes, (size_t)count);
    close(connection);
    return reply->data;
}

/* The requests pile up while the daemon is frozen, so that its threads meet them all at once. */
static void repeats_that_arrive_together_make_one_job(void **state)
{
    const char *job = tiny_job("");
    int connections[24];
    process_freeze(simqd.process.pid);
    for (size_t i = 0; i < COUNT_OF(connections); i++) {
        const char *request = text_of("POST /v1/jobs HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nConnection: close\r\n"
                                      "Idempotency-Key: %zu\r\nContent-Length: %zu\r\n\r\n%s",
                                      simqd.port, i / 8, strlen(job), job);
        connections[i] = http_connect();
        assert_true(file_write_all(connections[i], request, strlen(request)));
    }
    kill(simqd.process.pid, SIGCONT);
    int created = 0;
    for (size_t i = 0; i < COUNT_OF(connections); i++) {
        const char *reply = read_until_closed(connections[i]);
        if (strstr(reply, "HTTP/1.1 201"))
            created++;
        else
            assert_contains(reply, "HTTP/1.1 200");
    }
    assert_int_equal(created, 3);
    assert_string_equal(listed_ids(""), "3 2 1");
}

static void a_repeat_is_answered_when_a_new_job_would_be_refused(void **state)
{
    daemon_start_also("--max-queued", "2");
    set_drained(true);
    int needed = submit(tiny_job(""));
    const char *job = tiny_job("'after': [1]");
    expect_status(201, send_with_key("a", job));
    expect_status(429, send_with_key("b", job));
    expect_status(200, send_with_key("a", job));
    cancel(needed);
    expect_status(422, send_with_key("b", job));
    expect_status(200, send_with_key("a", job));
}

static void a_key_is_taken_only_while_its_job_exists(void **state)
{
    expect_status(422, send_with_key("a", tiny_job("'priority': 11")));
    expect_status(200, http("POST", "/v1/jobs?dry_run=1", {"Idempotency-Key: a"}, .body = tiny_job("'name': 'dry'")));
    int id = id_of(expect_status(201, send_with_key("a", tiny_job(""))).json);
    expect_end(id, "done");
    expect_status(204, http("DELETE", job_path(id, "")));
    expect_status(201, send_with_key("a", tiny_job("")));
}

static void a_key_that_is_empty_or_too_long_is_refused(void **state)
{
    expect_problem(400, NULL, "Idempotency-Key", http("POST", "/v1/jobs", {"Idempotency-Key;"}, .body = tiny_job("")));
    expect_problem(400, NULL, "255", send_with_key(text_of("%0256d", 0), tiny_job("")));
    expect_status(201, send_with_key(text_of("%0255d", 0), tiny_job("")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(a_repeat_gets_the_first_job_also_after_a_restart),
        TEST_WITH_DAEMON(each_user_has_keys_of_their_own),
        TEST_WITH_DAEMON(a_form_is_the_same_if_its_job_and_its_files_are),
        TEST_WITH_DAEMON(repeats_that_arrive_together_make_one_job),
        TEST_WITHOUT_DAEMON(a_repeat_is_answered_when_a_new_job_would_be_refused),
        TEST_WITH_DAEMON(a_key_is_taken_only_while_its_job_exists),
        TEST_WITH_DAEMON(a_key_that_is_empty_or_too_long_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
