/* What one user may take up, the account that is kept of it, and the clean-up of old jobs. */
#include "base/trees.h"
#include "tests/support/jobs.h"
#include "tests/support/stream.h"

#include <signal.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *admin, *owner, *other;

static void add_people(void)
{
    admin = add_admin("admin");
    other = add_user("other");
    http_token = owner = add_user("owner");
}

static void set_drain(const char *method)
{
    const char *token = http_token;
    http_token = admin;
    expect_status(200, http(method, "/v1/drain"));
    http_token = token;
}

static void expect_over_quota(const char *phrase, const char *job)
{
    expect_problem(429, NULL, phrase, http("POST", "/v1/jobs", .body = job));
}

static double mine(const char *member)
{
    return number_of(get_json("/v1/me"), member);
}

/* 100 snapshots of 1,250 doubles, and a little more for coordinates and series. */
static const char *megabyte_job(void)
{
    return tiny_job("'grid': {'points': 1250, 'max': 1e4}, 'output': {'snapshots': 100}");
}

static void max_queued_counts_a_users_own_queued_and_paused_jobs(void **state)
{
    daemon_start_also("--max-queued", "2");
    add_people();
    submit_and_finish(tiny_job(""));
    submit_until_running(endless_job(""));
    int paused = submit(endless_job(""));
    int queued = submit(endless_job(""));
    expect_status(200, http("POST", job_path(paused, "/pause")));
    expect_over_quota("2 jobs", endless_job(""));
    assert_string_equal(listed_ids(""), "4 3 2 1");
    expect_status(200, http("POST", job_path(paused, "/resume")));

    cancel(queued);
    submit(endless_job(""));
    expect_problem(429, NULL, "2 jobs", http("POST", job_path(queued, "/resume")));
    http_token = other;
    submit_and_finish(tiny_job(""));
}

static void a_repeated_submission_is_answered_even_at_the_limit(void **state)
{
    daemon_start_also("--max-queued", "1");
    add_people();
    set_drain("PUT");
    struct http_request request = {"POST", "/v1/jobs", {"Idempotency-Key: once"}, tiny_job("")};
    expect_status(201, http_send(request));
    expect_status(200, http_send(request));
}

static void max_stored_counts_what_is_stored_and_what_is_still_to_come(void **state)
{
    daemon_start_also("--max-stored", "2.5MB");
    add_people();
    int first = submit_and_finish(megabyte_job());
    assert_near(mine("stored_bytes"), 1.02e6, 0.02e6);
    set_drain("PUT");
    int second = submit(megabyte_job());
    expect_over_quota("Delete", megabyte_job());
    cancel(second);
    submit(megabyte_job());
    expect_problem(429, NULL, "Delete", http("POST", job_path(second, "/resume")));

    daemon_end(SIGKILL);
    daemon_start_also("--max-stored", "2.5MB");
    expect_over_quota("Delete", megabyte_job());
    http_token = other;
    submit(megabyte_job());
    http_token = owner;
    expect_status(204, http("DELETE", job_path(first, "")));
    submit(megabyte_job());
}

static void uploads_count_as_stored_and_a_refused_one_leaves_nothing(void **state)
{
    daemon_start_also("--max-stored", "1MB");
    const struct part *parts = PARTS({"job", "job.json", dimer_job("")}, {"file", "dimer.xyz", dimer_xyz},
                                     {"file", "notes.txt", text_of("%600000s", "")});
    expect_dimer_result(id_of(expect_status(201, http("POST", "/v1/jobs", .parts = parts)).json));
    expect_problem(429, NULL, "Delete", http("POST", "/v1/jobs", .parts = parts));
    wait_until(count_entries(data_path("staging")) == 0);
    assert_int_equal(count_entries(data_path("jobs")), 1);
}

static int send_bare(const char *method, const char *path, const char *body)
{
    int connection = http_connect();
    const char *request = text_of("%s %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
                                  "Content-Length: %zu\r\n\r\n%s",
                                  method, path, http_token, strlen(body), body);
    assert_true(file_write_all(connection, request, strlen(request)));
    return connection;
}

static bool is_answered_with(int connection, const char *status)
{
    char line[sizeof "HTTP/1.1 200"] = "";
    assert_true(descriptor_await(connection, PATIENCE_SECONDS));
    assert_int_equal(recv(connection, line, sizeof line - 1, MSG_WAITALL | MSG_PEEK), sizeof line - 1);
    return strcmp(line + strlen("HTTP/1.1 "), status) == 0;
}

/* They all arrive while the daemon is frozen, so that as many as can share a commit. */
static void expect_a_rush_to_get(int places, const char *job)
{
    enum { RUSH = 40 };
    int connections[RUSH];
    int accepted[2] = {0};
    add_people();
    set_drain("PUT");
    process_freeze(simqd.process.pid);
    for (int i = 0; i < RUSH; i++) {
        http_token = i % 2 ? owner : other;
        connections[i] = file_own(&test_arena, send_bare("POST", "/v1/jobs", job));
    }
    kill(simqd.process.pid, SIGCONT);
    for (int i = 0; i < RUSH; i++) {
        accepted[i % 2] += is_answered_with(connections[i], "201");
        assert_true(is_answered_with(connections[i], "201") || is_answered_with(connections[i], "429"));
    }
    assert_int_equal(accepted[0], places);
    assert_int_equal(accepted[1], places);
    assert_int_equal(cJSON_GetArraySize(member_of(get_json("/v1/jobs"), "jobs")), 2 * places);
}

static void a_rush_of_submissions_fills_max_queued_exactly(void **state)
{
    daemon_start_also("--max-queued", "7");
    expect_a_rush_to_get(7, tiny_job(""));
}

static void a_rush_of_submissions_fills_max_stored_exactly(void **state)
{
    daemon_start_also("--max-stored", "7.5MB");
    expect_a_rush_to_get(7, megabyte_job());
}

static void me_tells_the_quota_and_how_much_of_it_is_taken(void **state)
{
    daemon_start_also("--max-queued", "off", "--max-stored", "3MiB");
    add_people();
    int id = submit_and_finish(megabyte_job());
    const cJSON *me = get_json("/v1/me");
    assert_json(member_of(me, "quota"), "{'queued_jobs': null, 'stored_bytes': 3145728}");
    assert_json(member_of(me, "jobs"),
                "{'queued': 0, 'running': 0, 'paused': 0, 'done': 1, 'failed': 0, 'cancelled': 0}");
    assert_near(mine("stored_bytes"), (double)tree_size(data_path(text_of("jobs/%d", id))), 4096);
    assert_int_equal(mine("promised_bytes"), 0);
    expect_status(204, http("DELETE", job_path(id, "")));
    assert_int_equal(mine("stored_bytes"), 0);
}

static const cJSON *usage_of(const char *name)
{
    for (const cJSON *user = member_of(get_json("/v1/usage"), "users")->child; user; user = user->next)
        if (strcmp(string_of(user, "name"), name) == 0)
            return user;
    return NULL;
}

static double cpu_seconds(const char *name, const char *kind)
{
    return number_of(member_of(usage_of(name), kind), "cpu");
}

/* A job that has its device to itself is charged all of its run time. With the first half-life, nothing fades. */
static void usage_is_charged_to_the_owner_and_survives_a_restart(void **state)
{
    daemon_start_also("--share-half-life", "1000w");
    add_people();
    int id = submit(endless_job(""));
    wait_until(number_of(get_job(id), "run_seconds") > 0.3);
    cancel(id);
    const cJSON *job = get_job(id);
    http_token = other;
    double seconds = cpu_seconds("owner", "total_seconds");
    assert_true(seconds >= 0.3);
    assert_int_equal(number_of(usage_of("owner"), "stored_bytes"), number_of(job, "stored_bytes"));
    assert_json(member_of(usage_of("other"), "total_seconds"), "{'cpu': 0, 'gpu': 0, 'slurm': 0}");

    daemon_end(SIGKILL);
    daemon_start_also("--share-half-life", "1000w");
    double saved = cpu_seconds("owner", "total_seconds");
    assert_true(saved >= 0.3 && saved <= seconds);
    assert_near(cpu_seconds("owner", "recent_seconds"), saved, 0.002);
    assert_int_equal(number_of(usage_of("owner"), "stored_bytes"), number_of(job, "stored_bytes"));

    daemon_end(SIGTERM);
    daemon_start_also("--share-half-life", "1ms");
    wait_until(cpu_seconds("owner", "recent_seconds") == 0);
    assert_near(cpu_seconds("owner", "total_seconds"), saved, 0);
}

static void a_removed_user_stays_in_the_usage_while_they_have_jobs(void **state)
{
    add_people();
    submit_and_finish(tiny_job(""));
    assert_int_equal(process_run("simqd", ARGUMENTS("user", "remove", "owner", "--data", data_path(""))).status, 0);
    http_token = admin;
    assert_json(member_of(usage_of("owner"), "removed"), "true");
    assert_json(http("DELETE", "/v1/jobs?owner=owner").json, "{'count': 1}");
    assert_null(usage_of("owner"));
    assert_null(usage_of("local"));
}

static void waiting_requests_are_limited_for_each_user_and_freed_by_a_hang_up(void **state)
{
    enum { LIMIT = 250 };
    int connections[LIMIT];
    add_people();
    set_drain("PUT");
    int id = submit(tiny_job(""));
    for (int i = 0; i < LIMIT; i++)
        connections[i] = send_bare("GET", i % 10 ? job_path(id, "?wait=3600") : "/v1/events", "");
    wait_until(count_waiting_requests() == LIMIT);

    expect_problem(429, NULL, "250", http("GET", job_path(id, "?wait=1")));
    assert_int_equal(stream_status(stream_start("GET", "/v1/events")), 429);
    expect_status(429, http("POST", "/v1/jobs?wait=1", .body = tiny_job("")));
    assert_string_equal(listed_ids(""), "1");
    http_token = other;
    expect_status(200, http("GET", job_path(id, "?wait=0.001")));

    for (int i = 0; i < LIMIT; i++)
        close(connections[i]);
    wait_until(count_waiting_requests() == 0);
    http_token = owner;
    expect_status(200, http("GET", job_path(id, "?wait=0.001")));
}

static void await_removal(int id)
{
    wait_until(http("GET", job_path(id, "")).status == 404);
    wait_until(!file_exists(data_path(text_of("jobs/%d", id))));
}

/* Once a job that ended later has gone, clean-up has seen all the earlier ones. */
static void clean_up_takes_ended_jobs_and_spares_kept_and_unfinished_ones(void **state)
{
    daemon_start_also("--clean-up-after", "50ms");
    int kept = submit_and_finish(tiny_job("'keep': true"));
    int running = submit_until_running(endless_job(""));
    int queued = submit(endless_job(""));
    int paused = submit(endless_job(""));
    int cancelled = submit(endless_job(""));
    expect_status(200, http("POST", job_path(paused, "/pause")));
    http("POST", job_path(cancelled, "/cancel"));
    await_removal(cancelled);
    await_removal(submit(tiny_job("")));
    assert_string_equal(listed_ids(""), text_of("%d %d %d %d", paused, queued, running, kept));
    expect_tiny_result(kept);

    http("PATCH", job_path(kept, ""), .body = "{\"keep\": false}");
    await_removal(kept);
}

/* The jobs are made decades old in the database, and a daemon makes its first round as it starts. */
static void clean_up_is_off_by_default_and_goes_by_when_a_job_ended(void **state)
{
    int old = submit_and_finish(tiny_job(""));
    int recent = submit_and_finish(tiny_job(""));
    daemon_end(SIGTERM);
    sqlite3 *database = NULL;
    const char *sql =
        text_of("UPDATE jobs SET submitted = 1, started = 1; UPDATE jobs SET finished = 2 WHERE id = %d", old);
    assert_int_equal(sqlite3_open(data_path("jobs.db"), &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_close(database), SQLITE_OK);

    daemon_start();
    submit_and_finish(tiny_job(""));
    expect_tiny_result(old);
    daemon_end(SIGTERM);
    daemon_start_also("--clean-up-after", "30d");
    await_removal(old);
    expect_tiny_result(recent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_DAEMON(max_queued_counts_a_users_own_queued_and_paused_jobs),
        TEST_WITHOUT_DAEMON(a_repeated_submission_is_answered_even_at_the_limit),
        TEST_WITHOUT_DAEMON(max_stored_counts_what_is_stored_and_what_is_still_to_come),
        TEST_WITHOUT_DAEMON(uploads_count_as_stored_and_a_refused_one_leaves_nothing),
        TEST_WITHOUT_DAEMON(a_rush_of_submissions_fills_max_queued_exactly),
        TEST_WITHOUT_DAEMON(a_rush_of_submissions_fills_max_stored_exactly),
        TEST_WITHOUT_DAEMON(me_tells_the_quota_and_how_much_of_it_is_taken),
        TEST_WITHOUT_DAEMON(usage_is_charged_to_the_owner_and_survives_a_restart),
        TEST_WITH_DAEMON(a_removed_user_stays_in_the_usage_while_they_have_jobs),
        TEST_WITH_DAEMON(waiting_requests_are_limited_for_each_user_and_freed_by_a_hang_up),
        TEST_WITHOUT_DAEMON(clean_up_takes_ended_jobs_and_spares_kept_and_unfinished_ones),
        TEST_WITH_DAEMON(clean_up_is_off_by_default_and_goes_by_when_a_job_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
