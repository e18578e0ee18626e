/* Watching the daemon from outside: /v1/events and /metrics. */
#include "tests/support/jobs.h"
#include "tests/support/stream.h"

#include <regex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The data of the events of one kind about one job. */
static const cJSON *events_about(struct stream *stream, const char *kind, int id)
{
    cJSON *found = json_own(&test_arena, cJSON_CreateArray());
    for (const cJSON *event = stream_events(stream)->child; event; event = event->next)
        if (strcmp(string_of(event, "event"), kind) == 0 && id_of(member_of(event, "data")) == id)
            cJSON_AddItemToArray(found, cJSON_Duplicate(member_of(event, "data"), true));
    return found;
}

/* A job changes in more ways than its state, so a state that is repeated counts once. */
static const char *states_of(struct stream *stream, int id)
{
    struct buffer *states = buffer_new(&test_arena, MIB);
    const char *last = "";
    for (const cJSON *job = events_about(stream, "job", id)->child; job; job = job->next) {
        if (strcmp(string_of(job, "state"), last) != 0)
            buffer_printf(states, "%s%s", *last ? " " : "", string_of(job, "state"));
        last = string_of(job, "state");
    }
    return states->data;
}

static const cJSON *last_of(const cJSON *list)
{
    assert_non_null(list->child);
    return cJSON_GetArrayItem(list, cJSON_GetArraySize(list) - 1);
}

/* Deleting is the last that can happen to a job, so all its other events have come by then. */
static void delete_and_catch_up(struct stream *stream, int id)
{
    expect_status(204, http("DELETE", job_path(id, "")));
    wait_until(events_about(stream, "deleted", id)->child);
}

static void command_until(int id, const char *command, const char *state)
{
    expect_status(200, http("POST", job_path(id, command)));
    wait_until(job_is(id, state));
}

static void the_stream_shows_each_state_in_order_and_the_deletion(void **state)
{
    struct stream *stream = stream_start_events();
    assert_contains(stream_headers(stream), "Content-Type: text/event-stream");
    int id = submit_until_running(endless_job(""));
    command_until(id, "/pause", "paused");
    command_until(id, "/resume", "running");
    cancel(id);
    delete_and_catch_up(stream, id);
    assert_string_equal(states_of(stream, id), "queued running paused queued running cancelled");
    assert_json(events_about(stream, "deleted", id), text_of("[{'id': %d}]", id));
}

static void an_event_is_the_job_as_the_list_has_it(void **state)
{
    struct stream *stream = stream_start_events();
    int id = submit_and_finish(tiny_job("'name': 'two\\n\\nevent: lines'"));
    expect_status(200, http("PATCH", job_path(id, ""), .body = "{\"tags\": [\"new\"]}"));
    const cJSON *listed = member_of(get_json("/v1/jobs"), "jobs")->child;
    delete_and_catch_up(stream, id);
    assert_string_equal(states_of(stream, id), "queued running done");
    assert_json(last_of(events_about(stream, "job", id)), json_text(&test_arena, listed));
}

static void progress_comes_while_a_job_runs_and_only_grows(void **state)
{
    struct stream *stream = stream_start_events();
    int id = submit(endless_job(""));
    wait_until(cJSON_GetArraySize(events_about(stream, "progress", id)) >= 3);
    const cJSON *events = events_about(stream, "progress", id);
    for (const cJSON *event = events->child; event->next; event = event->next) {
        assert_true(number_of(event->next, "progress") >= number_of(event, "progress"));
        assert_true(number_of(event->next, "run_seconds") > number_of(event, "run_seconds"));
    }
    assert_true(number_of(last_of(events), "progress") <= number_of(get_job(id), "progress"));
    wait_until(number_of(last_of(events_about(stream, "progress", id)), "progress") > 0);
}

static void each_stream_has_what_its_user_may_see(void **state)
{
    static const char *const private[] = {"tags", "warnings", "error", "summary"};
    http_token = add_user("other");
    struct stream *others = stream_start_events();
    http_token = add_admin("admin");
    struct stream *admins = stream_start_events();
    http_token = add_user("owner");
    struct stream *owners = stream_start_events();
    int own = submit_and_finish(tiny_job(""));
    int shared = submit_and_finish(tiny_job("'shared': true"));
    expect_status(204, http("DELETE", job_path(own, "")));
    stream_until(others, "event: deleted");
    stream_until(admins, "event: deleted");
    stream_until(owners, "event: deleted");

    assert_string_equal(states_of(others, own), "queued running done");
    for (size_t i = 0; i < COUNT_OF(private); i++) {
        for (const cJSON *job = events_about(others, "job", own)->child; job; job = job->next)
            assert_null(json_get(job, private[i]));
        member_of(last_of(events_about(others, "job", shared)), private[i]);
        member_of(last_of(events_about(admins, "job", own)), private[i]);
        member_of(last_of(events_about(owners, "job", own)), private[i]);
    }
}

static void a_stream_ends_when_its_token_is_withdrawn_and_sends_nothing_later(void **state)
{
    struct stream *locals = stream_start_events();
    http_token = add_admin("admin");
    struct stream *admins = stream_start_events();
    http_token = add_user("owner");
    struct stream *owners = stream_start_events();
    assert_int_equal(process_run("simqd", ARGUMENTS("user", "remove", "admin", "--data", data_path(""))).status, 0);
    submit(tiny_job("'name': 'later'"));
    assert_null(strstr(stream_to_end(locals), "later"));
    assert_null(strstr(stream_to_end(admins), "later"));
    stream_until(owners, "\"done\"");

    /* With no event to wake it, too. */
    assert_int_equal(process_run("simqd", ARGUMENTS("user", "token", "owner", "--data", data_path(""))).status, 0);
    stream_to_end(owners);
}

static void an_open_stream_does_not_hold_up_the_daemons_end(void **state)
{
    struct stream *stream = stream_start_events();
    submit_until_running(endless_job(""));
    daemon_end(SIGTERM);
    stream_to_end(stream);
}

/* Its tags make each event 30 kB, so that the unread events are twice what the sockets and the backlog hold. */
static void a_client_that_falls_far_behind_is_dropped_and_misses_nothing_before_that(void **state)
{
    enum { CHANGES = 400 };
    struct buffer *tags = buffer_new(&test_arena, MIB);
    for (int i = 0; i < 50 * 100; i++)
        buffer_printf(tags, "%s\\u0001", i > 0 && i % 100 == 0 ? "', '" : "");
    int id = submit_and_finish(tiny_job(text_of("'tags': ['%s']", tags->data)));
    struct stream *stream = stream_start_events();
    for (int i = 0; i < CHANGES; i++)
        expect_status(200, http("PATCH", job_path(id, ""), .body = text_of("{\"name\": \"%d\"}", i)));
    stream_to_end(stream);
    int count = 0;
    for (const cJSON *job = events_about(stream, "job", id)->child; job; job = job->next)
        assert_string_equal(string_of(job, "name"), text_of("%d", count++));
    assert_in_range(count, 1, CHANGES - 1);
}

static bool matches(const char *pattern, const char *text)
{
    regex_t compiled;
    assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

#define NAME "[a-z_][a-z0-9_]*"
#define LABEL NAME "=\"[^\"\\\\]*\""

/* Prometheus's text format: each metric has its HELP, its TYPE and then all its samples, and no series comes twice. */
static void expect_well_formed(const char *text)
{
    const char *metric = "";
    for (char *rest = arena_copy(&test_arena, text); *rest;) {
        const char *line = strsep(&rest, "\n");
        assert_non_null(rest);
        const char *pattern = text_of("^%s(\\{" LABEL "(," LABEL ")*\\})? [0-9][0-9.e+-]*$", metric);
        const char *unique = text_of("\n%.*s", (int)strcspn(line, " ") + 1, line);
        if (matches("^# HELP " NAME " .", line)) {
            metric = text_of("%.*s", (int)strcspn(line + strlen("# HELP "), " "), line + strlen("# HELP "));
            line = strsep(&rest, "\n");
            pattern = text_of("^# TYPE %s %s$", metric, matches("_total$", metric) ? "counter" : "gauge");
            unique = text_of("\n# TYPE %s ", metric);
        }
        if (!matches(pattern, line) || strstr(text_of("\n%s", rest), unique))
            fail_test("This line is out of place, repeated or malformed: %s", line);
    }
}

static double sample(const char *series)
{
    const char *text = get_body("/metrics")->data;
    const char *label = text_of("\nsimqd_%s ", requote(series));
    assert_contains(text, label);
    return strtod(strstr(text, label) + strlen(label), NULL);
}

static void metrics_are_well_formed_even_with_namesakes(void **state)
{
    struct http_reply reply = expect_status(200, http("GET", "/metrics"));
    assert_contains(header_of(reply, "Content-Type"), "text/plain; version=0.0.4");
    expect_well_formed(reply.body->data);

    http_token = add_user("owner");
    submit_and_finish(tiny_job(""));
    assert_int_equal(process_run("simqd", ARGUMENTS("user", "remove", "owner", "--data", data_path(""))).status, 0);
    http_token = add_user("owner");
    submit_until_running(endless_job(""));
    expect_well_formed(get_body("/metrics")->data);
}

static void metrics_agree_with_what_was_done(void **state)
{
    http_token = add_admin("admin");
    submit_and_finish(tiny_job(""));
    submit_and_finish(tiny_job(""));
    worker_signal(SIGKILL);
    wait_until(sample("worker_deaths_total{device='cpu'}") == 1);
    submit_until_running(endless_job(""));
    submit(endless_job(""));
    for (int i = 0; i < 3; i++)
        expect_status(404, http("GET", "/v1/jobs/999"));

    assert_int_equal(sample("jobs{state='done'}"), 2);
    assert_int_equal(sample("jobs{state='running'}"), 1);
    assert_int_equal(sample("jobs{state='queued'}"), 1);
    assert_int_equal(sample("jobs{state='failed'}"), 0);
    assert_int_equal(sample("user_jobs{user='admin',id='1',state='done'}"), 2);
    assert_true(sample("user_device_seconds_total{user='admin',id='1',kind='cpu'}") > 0);
    assert_true(sample("user_stored_bytes{user='admin',id='1'}") > 0);
    assert_int_equal(sample("device_up{device='cpu'}"), 1);
    assert_int_equal(sample("device_running_jobs{device='cpu'}"), 1);
    assert_int_equal(sample("responses_total{status='4xx'}"), 3);
    assert_int_equal(sample("responses_total{status='5xx'}"), 0);
    stream_start_events();
    wait_until(sample("waiting_requests") == 1);
    assert_int_equal(sample("draining"), 0);
    expect_status(200, http("PUT", "/v1/drain"));
    assert_int_equal(sample("draining"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(the_stream_shows_each_state_in_order_and_the_deletion),
        TEST_WITH_DAEMON(an_event_is_the_job_as_the_list_has_it),
        TEST_WITH_DAEMON(progress_comes_while_a_job_runs_and_only_grows),
        TEST_WITH_DAEMON(each_stream_has_what_its_user_may_see),
        TEST_WITH_DAEMON(a_stream_ends_when_its_token_is_withdrawn_and_sends_nothing_later),
        TEST_WITH_DAEMON(an_open_stream_does_not_hold_up_the_daemons_end),
        TEST_WITH_DAEMON(a_client_that_falls_far_behind_is_dropped_and_misses_nothing_before_that),
        TEST_WITH_DAEMON(metrics_are_well_formed_even_with_namesakes),
        TEST_WITH_DAEMON(metrics_agree_with_what_was_done),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
