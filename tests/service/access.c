/* Who may do what. The table below is the contract's, and is held against the daemon's own table of routes, so a route
 * cannot be added without saying here who may use it. */
#include "api/routes.h"
#include "tests/support/jobs.h"
#include "tests/support/stream.h"

#include <string.h>

/* The reader is the other user again, asking about a job that is shared. */
enum role { NO_TOKEN, WRONG_TOKEN, OWNER, OTHER, READER, ADMIN, ROLES };

static const char *const role_names[ROLES] = {"no token",     "a wrong token", "the owner",
                                              "another user", "a reader",      "an admin"};
static const char *tokens[ROLES];

/* The admin's, and paused. A job that runs after it stays queued, so that only requests change anything. */
static int blocker;

static const char *held_job(bool shared)
{
    return tiny_job(text_of("'after': [%d], 'shared': %s", blocker, shared ? "true" : "false"));
}

/* Each of these sets the scene for one request, and returns the id of the owner's job that it is about. */

static int queued(bool shared)
{
    return submit(held_job(shared));
}

static int paused(bool shared)
{
    return id_of(expect_status(200, http("POST", job_path(queued(shared), "/pause"))).json);
}

static int done(bool shared)
{
    const struct part *parts =
        PARTS({"job", "job.json", dimer_job(shared ? "'shared': true" : "")}, {"file", "dimer.xyz", dimer_xyz});
    return id_of(expect_end(id_of(expect_status(201, http("POST", "/v1/jobs", .parts = parts)).json), "done"));
}

static int drained(bool shared)
{
    http_token = tokens[ADMIN];
    expect_status(200, http("PUT", "/v1/drain"));
    return 0;
}

static const struct rule {
    const char *method, *path;
    long statuses[ROLES];
    enum { READS, WRITES, WRITES_OWN_JOBS, WRITES_NO_JOB } effect; /* of a request that succeeds */
    int (*scene)(bool shared);
    const char *ending; /* a query, or what stands for {name} */
    const char *body;
} rules[] = {
    {"POST", "/v1/jobs", {401, 401, 201, 201, 201, 201}, WRITES},
    {"GET", "/v1/jobs", {401, 401, 200, 200, 200, 200}},
    {"DELETE", "/v1/jobs", {401, 401, 200, 200, 200, 200}, WRITES_OWN_JOBS, done, "?owner=owner"},
    {"POST", "/v1/jobs/cancel", {401, 401, 200, 200, 200, 200}, WRITES_OWN_JOBS, queued, "?owner=owner"},
    {"GET", "/v1/jobs/{id}", {401, 401, 200, 200, 200, 200}, READS, queued},
    {"PATCH", "/v1/jobs/{id}", {401, 401, 200, 403, 403, 200}, WRITES, queued, .body = "{\"name\": \"new\"}"},
    {"DELETE", "/v1/jobs/{id}", {401, 401, 204, 403, 403, 204}, WRITES, done},
    {"POST", "/v1/jobs/{id}/cancel", {401, 401, 200, 403, 403, 200}, WRITES, queued},
    {"POST", "/v1/jobs/{id}/pause", {401, 401, 200, 403, 403, 200}, WRITES, queued},
    {"POST", "/v1/jobs/{id}/resume", {401, 401, 200, 403, 403, 200}, WRITES, paused},
    {"GET", "/v1/jobs/{id}/log", {401, 401, 200, 403, 200, 200}, READS, done},
    {"GET", "/v1/jobs/{id}/files/{name}", {401, 401, 200, 403, 200, 200}, READS, done, "dimer.xyz"},
    {"GET", "/v1/jobs/{id}/results", {401, 401, 200, 403, 200, 200}, READS, done},
    {"GET", "/v1/jobs/{id}/results/{name}", {401, 401, 200, 403, 200, 200}, READS, done, "intensity.npy"},
    {"GET", "/v1/jobs/{id}/results.h5", {401, 401, 200, 403, 200, 200}, READS, done},
    {"GET", "/v1/events", {401, 401, 200, 200, 200, 200}},
    {"GET", "/v1/status", {401, 401, 200, 200, 200, 200}},
    {"GET", "/v1/examples", {401, 401, 200, 200, 200, 200}},
    {"GET", "/v1/examples/{type}/{name}", {401, 401, 200, 200, 200, 200}, .ending = "heat/rod"},
    {"POST", "/v1/login", {401, 401, 200, 200, 200, 200}, WRITES_NO_JOB},
    {"DELETE", "/v1/login", {401, 401, 204, 204, 204, 204}, WRITES_NO_JOB},
    {"GET", "/v1/me", {401, 401, 200, 200, 200, 200}},
    {"GET", "/v1/usage", {401, 401, 200, 200, 200, 200}},
    {"PUT", "/v1/drain", {401, 401, 403, 403, 403, 200}, WRITES},
    {"DELETE", "/v1/drain", {401, 401, 403, 403, 403, 200}, WRITES, drained},
    {"GET", "/metrics", {401, 401, 200, 200, 200, 200}},
    {"GET", "/healthz", {200, 200, 200, 200, 200, 200}},
    {"GET", "/openapi.json", {200, 200, 200, 200, 200, 200}},
    {"GET", "/", {200, 200, 200, 200, 200, 200}},
    {"GET", "/app/{name}", {200, 200, 200, 200, 200, 200}, .ending = "main.js"},
};

static bool is_about(const struct rule *rule, const struct route *route)
{
    return strcmp(rule->method, route->method) == 0 && strcmp(rule->path, route->path) == 0;
}

static const struct rule *rule_for(const struct route *route)
{
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (is_about(rule, route))
            return rule;
    fail_test("No rule says who may %s %s.", route->method, route->path);
}

static void each_route_has_a_rule_and_each_rule_a_route(void **state)
{
    for (const struct route *route = routes; route->path; route++)
        rule_for(route);
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        const struct route *route = routes;
        while (route->path && !is_about(rule, route))
            route++;
        if (!route->path || rule_for(route) != rule)
            fail_test("The rule for %s %s has no route, or is there twice.", rule->method, rule->path);
    }
}

static void add_people(void)
{
    tokens[ADMIN] = add_admin("admin");
    tokens[OWNER] = add_user("owner");
    tokens[OTHER] = tokens[READER] = add_user("other");
    tokens[WRONG_TOKEN] = text_of("%.*sx", (int)strlen(tokens[ADMIN]) - 1, tokens[ADMIN]);
    http_token = tokens[ADMIN];
    expect_status(200, http("PUT", "/v1/drain"));
    blocker = submit(tiny_job(""));
    expect_status(200, http("POST", job_path(blocker, "/pause")));
    expect_status(200, http("DELETE", "/v1/drain"));
}

static const char *path_for(const struct rule *rule, int id)
{
    const char *path = rule->path;
    const char *hole = strstr(path, "{id}");
    if (hole)
        path = text_of("%.*s%d%s", (int)(hole - path), path, id, hole + strlen("{id}"));
    return text_of("%.*s%s", (int)strcspn(path, "{"), path, rule->ending ? rule->ending : "");
}

/* All that a request could change, as the admin sees it. */
static const char *state_of_box(void)
{
    http_token = tokens[ADMIN];
    return text_of("%s draining: %d", get_body("/v1/jobs?limit=1000")->data,
                   cJSON_IsTrue(member_of(get_json("/v1/status"), "draining")));
}

static void expect_answer(const struct rule *rule, enum role role, const char *method, long status)
{
    if (status != rule->statuses[role])
        fail_test("%s %s by %s: expected %ld, got %ld.", method, rule->path, role_names[role], rule->statuses[role],
                  status);
}

/* As a stream, since one of them never ends. */
static void try_reading(const struct rule *rule, enum role role, const char *path)
{
    http_token = tokens[role];
    expect_answer(rule, role, "GET", stream_status(stream_start("GET", path)));
    expect_answer(rule, role, "HEAD", stream_status(stream_start("HEAD", path)));
}

static void try_writing(const struct rule *rule, enum role role, const char *path)
{
    const char *before = state_of_box();
    http_token = tokens[role];
    const char *body = strcmp(path, "/v1/jobs") == 0 ? held_job(false) : rule->body;
    long status = http(rule->method, path, .body = body).status;
    expect_answer(rule, role, rule->method, status);

    bool should_change =
        status < 300 && rule->effect != WRITES_NO_JOB && (rule->effect == WRITES || role == OWNER || role == ADMIN);
    bool has_changed = strcmp(before, state_of_box()) != 0;
    if (has_changed != should_change)
        fail_test("%s %s by %s changed %s.", rule->method, rule->path, role_names[role],
                  has_changed ? "something" : "nothing");
    expect_status(200, http("DELETE", "/v1/drain"));
}

static void every_route_answers_every_role_as_the_contract_says(void **state)
{
    add_people();
    for (const struct route *route = routes; route->path; route++) {
        const struct rule *rule = rule_for(route);
        for (enum role role = 0; role < ROLES; role++) {
            http_token = tokens[OWNER];
            /* Strangers get a shared job too: it is shared with users, and not with the world. */
            bool shared = role == READER || role == NO_TOKEN || role == WRONG_TOKEN;
            const char *path = path_for(rule, rule->scene ? rule->scene(shared) : 0);
            (rule->effect == READS ? try_reading : try_writing)(rule, role, path);
        }
    }
}

static void a_stranger_is_told_what_to_send_and_nothing_else(void **state)
{
    add_people();
    http_token = NULL;
    struct http_reply reply = http("GET", "/v1/jobs");
    expect_problem(401, NULL, "Authorization: Bearer", reply);
    assert_contains(header_of(reply, "WWW-Authenticate"), "Bearer");
    expect_status(401, http("GET", "/v1/jobs/999"));
    expect_status(401, http("GET", "/v1/jobs?colour=red"));
    expect_status(401, http("GET", "/v1/me", .headers = {"Authorization: Bearer "}));
    expect_status(401, http("GET", "/v1/me", .headers = {text_of("Authorization: Basic %s", tokens[OWNER])}));
    expect_status(401, http("GET", "/v1/me", .headers = {text_of("Authorization: Bearer %s0", tokens[OWNER])}));
    expect_status(401, http("GET", "/v1/me", .headers = {text_of("Authorization: Bearer %.20s", tokens[OWNER])}));
    expect_status(200, http("GET", "/v1/me", .headers = {text_of("authorization: bearer  %s", tokens[OWNER])}));
}

static void with_a_token_the_daemon_answers_under_any_name(void **state)
{
    add_people();
    expect_status(200, http("GET", "/v1/me", .headers = {"Host: box.example:8470"}));
}

static void an_admins_bulk_request_keeps_to_their_own_jobs_unless_it_names_an_owner(void **state)
{
    add_people();
    http_token = tokens[OWNER];
    int id = queued(true);
    http_token = tokens[ADMIN];
    assert_json(http("POST", "/v1/jobs/cancel?state=queued").json, "{'count': 0}");
    assert_json(http("POST", "/v1/jobs/cancel?state=queued&owner=owner").json, "{'count': 1}");
    assert_json(http("DELETE", "/v1/jobs?state=cancelled").json, "{'count': 0}");
    assert_true(job_is(id, "cancelled"));
}

enum { SECRETS = 5 };

/* Two jobs of the owner's, one done with a warning and one failed, and a private text from each part of them. */
struct private_work {
    int done, failed;
    const char *secrets[SECRETS];
};

static struct private_work do_private_work(void)
{
    http_token = tokens[OWNER];
    /* The packet runs into the grid's edge, which earns a warning. */
    const cJSON *warned = expect_end(
        submit(wave_job("'tags': ['secret_tag'], 'constants': {'secret_constant': 1},"
                        "'output': {'observables': {'secret': 'x'}},"
                        "'initial': {'gaussian': {'width': 1, 'momentum': 4}}, 'time': {'end': 3, 'step': 0.01}")),
        "done");
    const cJSON *failed = expect_end(submit(endless_job("'time_limit': 0.001")), "failed");
    const char *warning = cJSON_GetStringValue(member_of(warned, "warnings")->child);
    assert_non_null(warning);
    return (struct private_work){id_of(warned),
                                 id_of(failed),
                                 {"secret_tag", "secret_constant", "observable_secret", text_of("%.30s", warning),
                                  text_of("%.30s", string_of(failed, "error"))}};
}

/* Every reply about those jobs that a user can get, refusals included. */
static const char *all_that_is_told(enum role role, const struct private_work *work)
{
    static const char *const paths[] = {"/v1/jobs",
                                        "/v1/jobs?owner=owner",
                                        "/v1/jobs?state=done,failed",
                                        "/v1/jobs?limit=1",
                                        "/v1/jobs?type=wave",
                                        "/v1/status",
                                        "/v1/me",
                                        "/v1/usage",
                                        "/metrics"};
    static const char *const endings[] = {"", "?wait=1", "/log", "/results", "/results/nothing.json"};
    struct buffer *told = buffer_new(&test_arena, GIB);
    http_token = tokens[role];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        buffer_add_text(told, get_body(paths[i])->data);
    for (size_t i = 0; i < 2 * COUNT_OF(endings); i++)
        buffer_add_text(told, http("GET", job_path(i % 2 ? work->failed : work->done, endings[i / 2])).body->data);
    const char *follower = tiny_job(text_of("'after': [%d]", work->failed));
    buffer_add_text(told, expect_status(422, http("POST", "/v1/jobs", .body = follower)).body->data);
    return told->data;
}

static void expect_secrets(bool are_told, const struct private_work *work, const char *told)
{
    for (int i = 0; i < SECRETS; i++)
        if ((strstr(told, work->secrets[i]) != NULL) != are_told)
            fail_test("\"%s\" was %s.", work->secrets[i], are_told ? "withheld" : "given away");
}

static void share(const struct private_work *work, const char *shared)
{
    http_token = tokens[OWNER];
    expect_status(200, http("PATCH", job_path(work->done, ""), .body = text_of("{\"shared\": %s}", shared)));
    expect_status(200, http("PATCH", job_path(work->failed, ""), .body = text_of("{\"shared\": %s}", shared)));
}

static void private_text_reaches_another_user_only_while_the_job_is_shared(void **state)
{
    add_people();
    struct private_work work = do_private_work();
    expect_secrets(true, &work, all_that_is_told(OWNER, &work));
    expect_secrets(true, &work, all_that_is_told(ADMIN, &work));
    expect_secrets(false, &work, all_that_is_told(OTHER, &work));
    assert_string_equal(listed_ids("?tag=secret_tag"), "");

    share(&work, "true");
    expect_secrets(true, &work, all_that_is_told(OTHER, &work));
    assert_string_equal(listed_ids("?tag=secret_tag"), text_of("%d", work.done));

    share(&work, "false");
    expect_secrets(false, &work, all_that_is_told(OTHER, &work));
}

static void private_text_stays_out_of_another_users_events_and_waits(void **state)
{
    add_people();
    http_token = tokens[OWNER];
    int id = submit(tiny_job(text_of("'after': [%d], 'shared': true, 'tags': ['secret_tag']", blocker)));
    http_token = tokens[OTHER];
    struct stream *wait = stream_start_wait(job_path(id, "?wait=3600"));
    struct stream *events = stream_start_events();

    struct private_work work = do_private_work();
    expect_status(200, http("PATCH", job_path(id, ""), .body = "{\"shared\": false}"));
    cancel(id);
    expect_status(204, http("DELETE", job_path(work.done, "")));
    expect_secrets(false, &work, stream_until(events, "event: deleted"));
    expect_secrets(false, &work, stream_to_end(wait));
    assert_contains(stream_to_end(wait), "cancelled");
}

static void everyone_sees_the_queue(void **state)
{
    add_people();
    http_token = tokens[OWNER];
    int id = submit_and_finish(tiny_job("'name': 'rod'"));
    http_token = tokens[OTHER];
    const cJSON *views[] = {get_job(id), member_of(get_json("/v1/jobs?name=ro"), "jobs")->child};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        assert_int_equal(id_of(views[i]), id);
        assert_string_equal(string_of(views[i], "name"), "rod");
        assert_string_equal(string_of(views[i], "type"), "heat");
        assert_string_equal(string_of(views[i], "owner"), "owner");
        assert_string_equal(string_of(views[i], "state"), "done");
        assert_near(number_of(views[i], "progress"), 1, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_route_has_a_rule_and_each_rule_a_route),
        TEST_WITH_DAEMON(every_route_answers_every_role_as_the_contract_says),
        TEST_WITH_DAEMON(a_stranger_is_told_what_to_send_and_nothing_else),
        TEST_WITH_DAEMON(with_a_token_the_daemon_answers_under_any_name),
        TEST_WITH_DAEMON(an_admins_bulk_request_keeps_to_their_own_jobs_unless_it_names_an_owner),
        TEST_WITH_DAEMON(private_text_reaches_another_user_only_while_the_job_is_shared),
        TEST_WITH_DAEMON(private_text_stays_out_of_another_users_events_and_waits),
        TEST_WITH_DAEMON(everyone_sees_the_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
