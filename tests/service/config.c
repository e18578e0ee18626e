/* The config file, the values that settings take, and to whom /etc/simqd.conf applies. */
#include "tests/support/jobs.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define UNSHARE "/usr/bin/unshare"

static const char *config_path(void)
{
    struct error error;
    assert_true(directory_make(scratch_path("etc"), &error));
    return scratch_path("etc/simqd.conf");
}

static void start_with_config(const char *text)
{
    write_file(config_path(), text);
    daemon_start_also("--config", config_path());
}

static double quota(const char *name)
{
    return number_of(member_of(get_json("/v1/me"), "quota"), name);
}

/* A command reads the settings as the daemon does, and says where it looked for the database. */
static const char *complaint_about_config(void)
{
    struct process command = process_run("simqd", ARGUMENTS("user", "list", "--config", config_path()));
    assert_int_equal(command.status, 1);
    return process_errors(&command);
}

static void expect_data(const char *text, const char *directory)
{
    write_file(config_path(), text);
    assert_contains(complaint_about_config(), text_of("There is no database at %s/jobs.db.", directory));
}

static void expect_refusal(const char *text, int line, const char *phrase)
{
    write_file(config_path(), text);
    const char *complaint = complaint_about_config();
    assert_contains(complaint, text_of("%s, line %d: ", config_path(), line));
    assert_contains(complaint, phrase);
}

static void a_flag_overrides_the_file_and_that_the_default(void **state)
{
    write_file(config_path(), "max-queued = 5\nmax-stored = 1GB\n");
    daemon_start_also("--max-queued=7", "--config", config_path());
    assert_near(quota("queued_jobs"), 7, 0);
    assert_near(quota("stored_bytes"), 1e9, 0);
    assert_near(number_of(get_json("/v1/usage"), "half_life_seconds"), 12 * 3600, 0);
}

static void sizes_and_times_take_units(void **state)
{
    static const struct {
        const char *size, *time;
        double bytes, seconds;
    } cases[] = {
        {"4096", "250ms", 4096, 0.25},   {"500MB", "90 s", 5e8, 90},       {"1.5 GiB", "5m", 1610612736, 300},
        {"2T", "1.5 Hours", 2e12, 5400}, {"64kib", "90d", 65536, 7776000}, {"1e3 kB", "2w", 1e6, 1209600},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start_with_config(text_of("max-stored = %s\nshare-half-life = %s\n", cases[i].size, cases[i].time));
        assert_near(quota("stored_bytes"), cases[i].bytes, 0);
        assert_near(number_of(get_json("/v1/usage"), "half_life_seconds"), cases[i].seconds, 0);
        daemon_end(SIGTERM);
    }
}

static void a_limit_can_be_off(void **state)
{
    write_file(config_path(), "max-queued = Off\nmax-stored = 1GB\nclean-up-after = off\npreempt-after = off\n");
    daemon_start_also("--config", config_path(), "--max-stored", "off");
    assert_json(member_of(get_json("/v1/me"), "quota"), "{'queued_jobs': null, 'stored_bytes': null}");
}

static void a_flag_that_is_true_or_false_needs_no_value(void **state)
{
    daemon_start_also("--require-token", "--max-queued", "3");
    expect_status(401, http("GET", "/v1/status"));
    daemon_end(SIGTERM);

    start_with_config("require-token = yes\n");
    expect_status(401, http("GET", "/v1/status"));
    daemon_end(SIGTERM);

    daemon_start_also("--config", config_path(), "--require-token", "false");
    expect_status(200, http("GET", "/v1/status"));
    struct process list =
        process_run("simqd", ARGUMENTS("--require-token", "user", "list", "--data", scratch_path("data")));
    assert_int_equal(list.status, 0);
}

static void a_relative_path_starts_from_the_files_directory(void **state)
{
    expect_data("data = jobs/here", scratch_path("etc/jobs/here"));
    expect_data("data = /nowhere/here", "/nowhere/here");
}

static void comments_and_quotes_are_read_as_in_a_shell(void **state)
{
    expect_data("# data = /other\n\n  \t data=/nowhere \t # a comment = with signs\n", "/nowhere");
    expect_data("data = /nowhere/lab#2", "/nowhere/lab#2");
    expect_data("data = /nowhere/a b=c", "/nowhere/a b=c");
    expect_data("data = \"/nowhere/lab #2 \" # a comment", "/nowhere/lab #2 ");
    expect_data("data = '/nowhere/\"lab\"'", "/nowhere/\"lab\"");
    expect_data("", scratch_path("state/simqd"));
}

static void write_utf16(const char *latin1, bool big_endian)
{
    FILE *file = fopen(config_path(), "wbe");
    assert_non_null(file);
    fputs(big_endian ? "\xfe\xff" : "\xff\xfe", file);
    for (const char *c = latin1; *c; c++)
        fwrite(big_endian ? (char[]){0, *c} : (char[]){*c, 0}, 1, 2, file);
    assert_int_equal(fclose(file), 0);
}

static void a_file_is_read_however_an_editor_saved_it(void **state)
{
    expect_data("\xef\xbb\xbf"
                "data = /nowhere/café\r\nthreads = 2\r\n",
                "/nowhere/café");
    expect_data("# old Mac\rdata = /nowhere\rthreads = 2\r", "/nowhere");
    expect_data("data\u00a0=\u00a0/nowhere/a\u00a0b\u00a0# pasted", "/nowhere/a b");
    expect_refusal("# one\r\n\r\nthreads = many\r\n", 3, "not \"many\".");
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        write_utf16("threads = 2\r\ndata = /nowhere/caf\xe9\r\n", big_endian);
        assert_contains(complaint_about_config(), "/nowhere/café/jobs.db");
    }
}

static void a_mistake_is_refused_with_its_file_and_line(void **state)
{
    expect_refusal("\n# comment\nmax_queued = 5\n", 3, "Did you mean \"max-queued\"?");
    expect_refusal("[simqd]\n", 1, "`name = value`");
    expect_refusal("require-token\n", 1, "`name = value`");
    expect_refusal("threads = 1\n\nthreads = 2\n", 3, "line 1 too");
    expect_refusal("data = \"/nowhere\n", 1, "quotes");
    expect_refusal("data = \"/no\"where\n", 1, "quotes");
    expect_refusal("data =\n", 1, "a directory");
    expect_refusal("config = other.conf\n", 1, "cannot name another");
    expect_refusal("require-token = maybe\n", 1, "true or false");
    expect_refusal("listen = 8470\n", 1, "127.0.0.1:8470");
    expect_refusal("max-upload = off\n", 1, "a size");
    expect_refusal("max-queued = 0\n", 1, "or off");

    assert_int_equal(remove(config_path()), 0);
    assert_contains(complaint_about_config(), config_path());
}

static void a_value_that_could_be_meant_two_ways_is_refused(void **state)
{
    expect_refusal("clean-up-after = 30\n", 1, "with its unit");
    expect_refusal("clean-up-after = 6M\n", 1, "with its unit");
    expect_refusal("clean-up-after = 1h30m\n", 1, "with its unit");
    expect_refusal("max-stored = 1,500GB\n", 1, "a size");
    expect_refusal("data = ~/simqd\n", 1, "no ~");
}

/* In a mount namespace of its own, where the test's etc/ is /etc, and without root's right to write anywhere. */
static struct process run_with_own_etc(const char *command)
{
    const char *script = "mount --bind \"$0\" /etc && exec setpriv --bounding-set=-all --inh-caps=-all \"$1\" $2";
    return process_run(UNSHARE, ARGUMENTS("--map-root-user", "--mount", "sh", "-c", script, scratch_path("etc"),
                                          program_path("simqd"), command));
}

static void expect_with_own_etc(const char *command, const char *phrase)
{
    struct process process = run_with_own_etc(command);
    assert_contains(process_errors(&process), phrase);
}

static void the_systems_file_is_for_those_who_may_write_its_data(void **state)
{
    const char *service = scratch_path("service");
    write_file(config_path(), text_of("data = %s\n", service));
    if (!file_exists(UNSHARE) || run_with_own_etc("--version").status != 0)
        skip();
    assert_int_equal(mkdir(service, 0700), 0);
    expect_with_own_etc("user list", text_of("no database at %s/jobs.db", service));
    expect_with_own_etc("user add admin", "`simqd user add NAME --data DIR` creates one");

    /* A line that is refused shows whether the rest of the file was applied. */
    write_file(config_path(), text_of("data = %s\nthreads = many\n", service));
    expect_with_own_etc("user list", "/etc/simqd.conf, line 2");
    expect_with_own_etc(text_of("user list --data %s/.", service), "/etc/simqd.conf, line 2");
    expect_with_own_etc("user list --data /nowhere", "no database at /nowhere/jobs.db");
    expect_with_own_etc("user list --config /dev/null", scratch_path("state/simqd/jobs.db"));
    assert_int_equal(chmod(service, 0500), 0);
    expect_with_own_etc("user list", scratch_path("state/simqd/jobs.db"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_DAEMON(a_flag_overrides_the_file_and_that_the_default),
        TEST_WITHOUT_DAEMON(sizes_and_times_take_units),
        TEST_WITHOUT_DAEMON(a_limit_can_be_off),
        TEST_WITHOUT_DAEMON(a_flag_that_is_true_or_false_needs_no_value),
        TEST_WITHOUT_DAEMON(a_relative_path_starts_from_the_files_directory),
        TEST_WITHOUT_DAEMON(comments_and_quotes_are_read_as_in_a_shell),
        TEST_WITHOUT_DAEMON(a_file_is_read_however_an_editor_saved_it),
        TEST_WITHOUT_DAEMON(a_mistake_is_refused_with_its_file_and_line),
        TEST_WITHOUT_DAEMON(a_value_that_could_be_meant_two_ways_is_refused),
        TEST_WITHOUT_DAEMON(the_systems_file_is_for_those_who_may_write_its_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
