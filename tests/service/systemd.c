/* The daemon as a service: what it tells systemd and the journal, and the files in systemd/. */
#include "tests/support/jobs.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define ANALYZE "/usr/bin/systemd-analyze"

/* Starts a daemon as systemd would, and returns the socket on which it reports. */
static int start_supervised(void)
{
    struct sockaddr_un address = {AF_UNIX};
    const char *path = scratch_path("notify");
    assert_true(snprintf(address.sun_path, sizeof address.sun_path, "%s", path) < (int)sizeof address.sun_path);
    int listener = file_own(&test_arena, socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    setenv("NOTIFY_SOCKET", path, true);
    setenv("WATCHDOG_USEC", "300000", true);
    daemon_start();
    unsetenv("NOTIFY_SOCKET");
    unsetenv("WATCHDOG_USEC");
    return listener;
}

static const char *next_notice(int listener)
{
    char notice[256] = "";
    assert_true(descriptor_await(listener, PATIENCE_SECONDS));
    assert_true(recv(listener, notice, sizeof notice - 1, 0) > 0);
    return arena_copy(&test_arena, notice);
}

static void systemd_hears_of_readiness_health_load_and_stopping(void **state)
{
    int listener = start_supervised();
    assert_string_equal(next_notice(listener), "READY=1\nSTATUS=0 running, 0 queued");
    assert_string_equal(next_notice(listener), "WATCHDOG=1\nSTATUS=0 running, 0 queued");

    submit_until_running(endless_job(""));
    wait_until(strcmp(next_notice(listener), "WATCHDOG=1\nSTATUS=1 running, 0 queued") == 0);
    expect_status(200, http("PUT", "/v1/drain"));
    wait_until(strcmp(next_notice(listener), "WATCHDOG=1\nSTATUS=0 running, 1 queued, drained") == 0);

    assert_int_equal(kill(simqd.process.pid, SIGTERM), 0);
    wait_until(strstr(next_notice(listener), "STOPPING=1\n"));
    daemon_end(0);
}

/* systemd names the journal by the device and inode of standard error. `stream` is the file that is named so. */
static struct process start_with_journal(const char *stream, const char *option)
{
    const char *script = "export JOURNAL_STREAM=$(stat -L -c %d:%i \"$0\"); exec \"$@\"";
    return process_start("/bin/sh", ARGUMENTS("-c", script, stream, program_path("simqd"), "--data",
                                              scratch_path("data"), "--listen=127.0.0.1:0", "--gpus=none", option));
}

/* Of a daemon that finds its box drained, which it warns of, and is then stopped. */
static const char *log_with_journal(const char *stream)
{
    simqd.process = start_with_journal(stream, "--threads=1");
    wait_until(process_has_ended(&simqd.process) || *process_output(&simqd.process));
    daemon_end(SIGTERM);
    return text_of("\n%s", process_errors(&simqd.process));
}

static void the_journal_gets_priorities_in_place_of_times(void **state)
{
    expect_status(200, http("PUT", "/v1/drain"));
    daemon_end(SIGTERM);
    const char *log = log_with_journal("/dev/stderr");
    assert_contains(log, "\n<4>The box is drained");
    assert_contains(log, "\n<6>Stopping.");

    struct process refused = start_with_journal("/dev/stderr", "--threads=many");
    process_end(&refused, 0);
    assert_contains(process_errors(&refused), "<3>simqd: --threads");

    log = log_with_journal("/dev/null");
    assert_contains(log, "Z Stopping.");
    assert_null(strstr(log, "\n<"));
}

static const char *replaced(const char *text, const char *old, const char *new)
{
    assert_contains(text, old);
    const char *at = strstr(text, old);
    return text_of("%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
}

/* It only warns of a line that it cannot read, so any word about these units counts as a failure. */
static bool verifies(const char *unit)
{
    const char *paths[] = {scratch_path("simqd.service"), scratch_path("simqd-gpu.service")};
    write_file(paths[0], replaced(unit, "ExecStart=simqd ", text_of("ExecStart=\"%s\" ", program_path("simqd"))));
    write_file(paths[1], read_file("systemd/simqd-gpu.service")->data);
    struct process verify = process_run(ANALYZE, ARGUMENTS("verify", "--man=no", paths[0], paths[1]));
    const char *said = text_of("%s%s", process_output(&verify), process_errors(&verify));
    print_message("%s", said);
    return verify.status == 0 && !strstr(said, "simqd");
}

static void the_units_pass_systemd_analyze_verify_and_bad_ones_do_not(void **state)
{
    if (!file_exists(ANALYZE))
        skip();
    const char *unit = read_file("systemd/simqd.service")->data;
    assert_true(verifies(unit));
    assert_false(verifies(replaced(unit, "\nWatchdogSec=", "\nWatchdogSeconds=")));
    assert_false(verifies(replaced(unit, "KillMode=mixed", "KillMode=gently")));
}

static int count_of(const char *text, const char *phrase)
{
    int count = 0;
    for (; (text = strstr(text, phrase)); text++)
        count++;
    return count;
}

static const char *between(const char *text, const char *start, const char *end)
{
    assert_contains(text, start);
    text = strstr(text, start) + strlen(start);
    assert_contains(text, end);
    return text_of("%.*s", (int)(strstr(text, end) - text), text);
}

/* `line` is one of --help. A default with a space or a path in it is a description, and not a value. */
static void expect_documented(const char *line, const char *config, const char *table)
{
    const char *name = between(line, "  --", " ");
    const char *fallback = strchr(line, '[') ? between(line, "[", "]") : "";
    bool is_value = *fallback && !strpbrk(fallback, " /");
    assert_contains(table, is_value ? text_of("\n| `%s` | `%s` |", name, fallback) : text_of("\n| `%s` |", name));
    if (is_value)
        assert_contains(config, text_of("\n#%s = %s\n", name, fallback));
    else if (strcmp(name, "config") != 0 && !strstr(config, text_of("\n%s = ", name)))
        assert_contains(config, text_of("\n#%s = ", name));
}

static void the_sample_config_and_the_manual_have_every_setting_with_its_default(void **state)
{
    const char *config = read_file("systemd/simqd.conf")->data;
    const char *table = between(read_file("docs/operations.md")->data, "\n## Settings\n", "\n## ");
    struct process help = process_run("simqd", ARGUMENTS("--help"));
    char *lines = arena_copy(&test_arena, between(process_output(&help), "Settings:\n", "\n  --help"));
    int count = 0;
    for (; lines; count++)
        expect_documented(strsep(&lines, "\n"), config, table);
    assert_int_equal(count_of(table, "\n| `"), count);
    /* All but `config` itself. */
    assert_int_equal(count_of(config, " = "), count - 1);
}

static void the_sample_config_starts_a_daemon_that_is_closed_until_it_has_users(void **state)
{
    daemon_start_also("--config", "systemd/simqd.conf");
    expect_status(401, http("GET", "/v1/status"));
    http_token = add_admin("admin");
    expect_tiny_result(submit(tiny_job("")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_DAEMON(systemd_hears_of_readiness_health_load_and_stopping),
        TEST_WITH_DAEMON(the_journal_gets_priorities_in_place_of_times),
        TEST_WITHOUT_DAEMON(the_units_pass_systemd_analyze_verify_and_bad_ones_do_not),
        TEST_WITHOUT_DAEMON(the_sample_config_and_the_manual_have_every_setting_with_its_default),
        TEST_WITHOUT_DAEMON(the_sample_config_starts_a_daemon_that_is_closed_until_it_has_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
