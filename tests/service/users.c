/* `simqd user`, and how having users changes the daemon. */
#include "tests/support/jobs.h"
#include "tests/support/stream.h"

#include <arpa/inet.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#define user_command(...) process_run("simqd", ARGUMENTS("--data", scratch_path("data"), "user", __VA_ARGS__))

static const char *expect_success(struct process command)
{
    assert_int_equal(command.status, 0);
    assert_contains(process_errors(&command), data_path("jobs.db"));
    return process_output(&command);
}

static void expect_refusal(const char *phrase, struct process command)
{
    assert_int_not_equal(command.status, 0);
    assert_contains(process_errors(&command), phrase);
    assert_string_equal(process_output(&command), "");
}

/* The output must be one word on one line, of at least the 32 digits that 128 random bits take. */
static const char *expect_token(struct process command)
{
    const char *output = expect_success(command);
    size_t length = strcspn(output, " \t\n");
    assert_true(length >= 32);
    assert_string_equal(output + length, "\n");
    const char *token = text_of("%.*s", (int)length, output);
    assert_null(strstr(process_errors(&command), token));
    return token;
}

static void expect_to_be(const char *token, const char *name, const char *role)
{
    http_token = token;
    const cJSON *me = get_json("/v1/me");
    assert_string_equal(string_of(me, "name"), name);
    assert_string_equal(string_of(me, "role"), role);
}

static void expect_shut_out(const char *token)
{
    http_token = token;
    expect_status(401, http("GET", "/v1/jobs"));
}

static void users_come_and_go_without_a_restart(void **state)
{
    expect_to_be(NULL, "local", "admin");
    const char *owner = expect_token(user_command("add", "owner"));
    expect_shut_out(NULL);
    expect_to_be(owner, "owner", "user");
    const char *admin = expect_token(user_command("add", "admin", "--admin"));
    expect_to_be(admin, "admin", "admin");

    assert_string_equal(expect_success(user_command("remove", "owner")), "");
    expect_shut_out(owner);
    expect_to_be(admin, "admin", "admin");
}

static void a_new_token_replaces_the_old_one_and_keeps_the_jobs(void **state)
{
    const char *old = http_token = add_user("owner");
    int id = submit(tiny_job(""));
    const char *renewed = expect_token(user_command("token", "owner"));
    expect_shut_out(old);
    expect_to_be(renewed, "owner", "user");
    expect_tiny_result(id);
}

/* The first two words of each line. */
static const char *listed_users(void)
{
    struct buffer *words = buffer_new(&test_arena, MIB);
    for (char *rest = arena_copy(&test_arena, expect_success(user_command("list"))); *rest;) {
        char *line = strsep(&rest, "\n");
        const char *name = strtok_r(line, " ", &line);
        buffer_printf(words, "%s:%s ", name, strtok_r(NULL, " ", &line));
    }
    return words->data;
}

static void the_list_has_those_who_can_get_in(void **state)
{
    assert_string_equal(listed_users(), "");
    add_user("owner");
    add_admin("admin");
    add_user("other");
    expect_success(user_command("remove", "other"));
    assert_string_equal(listed_users(), "admin:admin owner:user ");
}

static const char *sought;
static int files_searched;

static int holds_sought(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    if (kind != FTW_F)
        return 0;
    files_searched++;
    const struct buffer *content = read_file(path);
    return memmem(content->data, content->length, sought, strlen(sought)) != NULL;
}

static bool is_on_disk(const char *text)
{
    sought = text;
    files_searched = 0;
    int found = nftw(scratch_path("data"), holds_sought, 16, FTW_PHYS);
    assert_true(found >= 0 && files_searched > 0);
    return found || strstr(process_errors(&simqd.process), text);
}

/* Killed, so that the database's log is still there to be searched. */
static void no_token_is_written_down(void **state)
{
    const char *first = http_token = add_user("someone");
    submit_and_finish(tiny_job(""));
    http_token = expect_token(user_command("token", "someone"));
    expect_dimer_result(submit_dimer());
    daemon_end(SIGKILL);
    assert_true(is_on_disk("someone"));
    assert_false(is_on_disk(first + strlen(first) - 16));
    assert_false(is_on_disk(http_token + strlen(http_token) - 16));
}

static void removing_the_last_user_does_not_open_the_daemon(void **state)
{
    const char *token = add_admin("admin");
    expect_success(user_command("remove", "admin"));
    expect_shut_out(NULL);
    expect_shut_out(token);
    daemon_end(SIGTERM);
    daemon_start();
    expect_shut_out(NULL);
    expect_shut_out(token);
    expect_to_be(add_user("owner"), "owner", "user");
}

static void the_first_admin_inherits_the_jobs_of_local(void **state)
{
    int id = submit_and_finish(tiny_job(""));
    http_token = add_admin("admin");
    assert_string_equal(string_of(get_job(id), "owner"), "admin");
    http_token = add_admin("second");
    assert_string_equal(string_of(get_job(id), "owner"), "admin");
    assert_string_equal(listed_ids("?owner=local"), "");
}

static void an_ordinary_user_who_comes_first_inherits_nothing(void **state)
{
    int id = submit_and_finish(tiny_job(""));
    http_token = add_user("other");
    assert_string_equal(string_of(get_job(id), "owner"), "local");
    expect_status(403, http("GET", job_path(id, "/results")));

    http_token = add_admin("admin");
    assert_string_equal(string_of(get_job(id), "owner"), "admin");
    assert_json(http("DELETE", "/v1/jobs?state=done").json, "{'count': 1}");
}

/* Also when the name is the first admin's, whose row was once local's. */
static void a_name_that_is_added_again_is_a_new_user(void **state)
{
    const char *old = http_token = add_admin("owner");
    int id = submit_and_finish(tiny_job(""));
    expect_success(user_command("remove", "owner"));
    expect_to_be(add_user("owner"), "owner", "user");
    assert_int_equal(number_of(get_json("/v1/me"), "stored_bytes"), 0);
    assert_null(json_get(get_job(id), "spec"));
    expect_status(403, http("GET", job_path(id, "/results")));
    assert_json(http("DELETE", "/v1/jobs?owner=owner").json, "{'count': 0}");
    expect_shut_out(old);

    http_token = add_admin("admin");
    assert_string_equal(string_of(get_job(id), "owner"), "owner");
    expect_tiny_result(id);
}

static void bad_names_are_refused_and_leave_the_daemon_open(void **state)
{
    static const char *const names[] = {"",     "two words", "a/b",      "a\"b",
                                        "a\nb", ".hidden",   "\xc3\xa9", "a23456789012345678901234567890123"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_refusal("cannot be a user's name", user_command("add", names[i]));
    expect_refusal("another name", user_command("add", "Local"));
    expect_refusal("no user \"local\"", user_command("token", "local"));
    expect_refusal("no user \"nobody\"", user_command("remove", "nobody"));
    expect_refusal("simqd user add NAME", user_command("add"));
    expect_to_be(NULL, "local", "admin");

    const char *longest = "a.b-c_78901234567890123456789012";
    const char *token = add_user(longest);
    expect_refusal("already", user_command("add", longest, "--admin"));
    expect_to_be(token, longest, "user");
}

static void a_removed_user_cannot_be_given_a_token(void **state)
{
    add_user("owner");
    expect_success(user_command("remove", "owner"));
    expect_refusal("no user \"owner\"", user_command("token", "owner"));
}

/* A config file of the test's own keeps /etc/simqd.conf out of it. */
static void a_database_is_created_only_under_an_explicit_data(void **state)
{
    const char *config = scratch_path("simqd.conf");
    write_file(config, "");
    expect_refusal(scratch_path("state/simqd/jobs.db"),
                   process_run("simqd", ARGUMENTS("user", "add", "owner", "--config", config)));
    assert_false(file_exists(scratch_path("state")));

    write_file(config, text_of("data = %s", scratch_path("data")));
    expect_refusal("--data", process_run("simqd", ARGUMENTS("user", "add", "owner", "--config", config)));
    expect_refusal("no database", user_command("list"));
    assert_false(file_exists(scratch_path("data")));

    const char *owner = expect_token(user_command("add", "owner"));
    const char *other = expect_token(process_run("simqd", ARGUMENTS("user", "add", "other", "--config", config)));
    daemon_start();
    expect_to_be(owner, "owner", "user");
    expect_to_be(other, "other", "user");
}

static void require_token_closes_a_daemon_that_has_no_users_yet(void **state)
{
    daemon_start_also("--require-token");
    expect_problem(401, NULL, "simqd user add", http("GET", "/v1/jobs"));
    expect_status(200, http("GET", "/healthz"));
    expect_shut_out("anything");
    expect_to_be(add_admin("admin"), "admin", "admin");
}

/* The test holds the port on loopback, so even a daemon that failed to refuse could not get onto the network. */
static struct process try_to_face_the_network(const char *option)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int holder = file_own(&test_arena, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (holder < 0 || bind(holder, (struct sockaddr *)&address, sizeof address) != 0 || listen(holder, 1) != 0 ||
        getsockname(holder, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        fail_test("Cannot take a port on loopback.");
    const char *everywhere = text_of("0.0.0.0:%d", ntohs(address.sin_port));
    return process_run("simqd",
                       ARGUMENTS("--data", scratch_path("data"), "--gpus=none", "--listen", everywhere, option));
}

static void listening_beyond_loopback_needs_users_and_then_tls(void **state)
{
    expect_refusal("simqd user add", try_to_face_the_network(NULL));
    expect_refusal("simqd user add", try_to_face_the_network("--insecure"));
    expect_refusal("simqd user add", try_to_face_the_network("--require-token"));
    add_admin("admin");
    expect_refusal("--tls-cert", try_to_face_the_network(NULL));
    expect_refusal("--insecure", try_to_face_the_network("--insecure=false"));
    expect_success(user_command("remove", "admin"));
    expect_refusal("simqd user add", try_to_face_the_network("--insecure"));
}

static void expect_wait_refused(struct stream *wait)
{
    assert_int_equal(stream_status(wait), 401);
    assert_null(strstr(stream_to_end(wait), "spec"));
}

static void a_wait_whose_token_is_withdrawn_tells_nothing(void **state)
{
    http_token = add_user("owner");
    int id = submit(endless_job(""));
    struct stream *wait = stream_start_wait(job_path(id, "?wait=3600"));
    http_token = expect_token(user_command("token", "owner"));
    cancel(id);
    expect_wait_refused(wait);
}

static void so_does_a_wait_from_before_there_were_users(void **state)
{
    int id = submit(endless_job(""));
    struct stream *wait = stream_start_wait(job_path(id, "?wait=3600"));
    http_token = add_admin("admin");
    cancel(id);
    expect_wait_refused(wait);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(users_come_and_go_without_a_restart),
        TEST_WITH_DAEMON(a_new_token_replaces_the_old_one_and_keeps_the_jobs),
        TEST_WITH_DAEMON(the_list_has_those_who_can_get_in),
        TEST_WITH_DAEMON(no_token_is_written_down),
        TEST_WITH_DAEMON(removing_the_last_user_does_not_open_the_daemon),
        TEST_WITH_DAEMON(the_first_admin_inherits_the_jobs_of_local),
        TEST_WITH_DAEMON(an_ordinary_user_who_comes_first_inherits_nothing),
        TEST_WITH_DAEMON(a_name_that_is_added_again_is_a_new_user),
        TEST_WITH_DAEMON(bad_names_are_refused_and_leave_the_daemon_open),
        TEST_WITHOUT_DAEMON(a_removed_user_cannot_be_given_a_token),
        TEST_WITHOUT_DAEMON(a_database_is_created_only_under_an_explicit_data),
        TEST_WITHOUT_DAEMON(require_token_closes_a_daemon_that_has_no_users_yet),
        TEST_WITHOUT_DAEMON(listening_beyond_loopback_needs_users_and_then_tls),
        TEST_WITH_DAEMON(a_wait_whose_token_is_withdrawn_tells_nothing),
        TEST_WITH_DAEMON(so_does_a_wait_from_before_there_were_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
