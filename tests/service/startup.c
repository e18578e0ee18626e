/* Starting and stopping the daemon, and the reasons for which it will not start. */
#include "tests/support/jobs.h"

#include <signal.h>
#include <string.h>

/* `option` comes last, so it overrides the others. */
static void expect_refusal(const char *option, const char *phrase)
{
    struct process refused =
        process_run("simqd", ARGUMENTS("--data", scratch_path("data"), "--listen=127.0.0.1:0", "--gpus=none", option));
    assert_int_not_equal(refused.status, 0);
    assert_contains(process_errors(&refused), phrase);
    assert_string_equal(process_output(&refused), "");
}

static void it_names_its_address_and_devices_once_it_is_alive(void **state)
{
    assert_string_equal(process_output(&simqd.process),
                        text_of("listening on http://127.0.0.1:%d, devices: cpu (2 threads)\n", simqd.port));
    expect_status(200, http("GET", "/healthz"));
}

static void help_and_version_start_nothing(void **state)
{
    struct process help = process_run("simqd", ARGUMENTS("--listen=127.0.0.1:0", "--help"));
    assert_int_equal(help.status, 0);
    assert_contains(process_output(&help), "--max-upload");
    struct process version = process_run("simqd", ARGUMENTS("--listen=127.0.0.1:0", "--version"));
    assert_int_equal(version.status, 0);
    assert_contains(process_output(&version), SIMQD_VERSION);
    assert_false(file_exists(scratch_path("state")));
}

static void data_goes_to_the_state_directory_by_default(void **state)
{
    simqd.process = process_start("simqd", ARGUMENTS("--listen=127.0.0.1:0", "--gpus=none"));
    wait_until(process_has_ended(&simqd.process) || *process_output(&simqd.process));
    assert_true(file_exists(scratch_path("state/simqd/jobs.db")));
}

static void a_bad_option_is_refused_by_name(void **state)
{
    expect_refusal("--thread=2", "thread");
    expect_refusal("--threads=many", "threads");
    expect_refusal("--threads", "threads");
    expect_refusal("--gpus=some", "gpus");
    expect_refusal("--max-upload=-1", "max-upload");
    expect_refusal("--listen=127.0.0.1:65536", "65536");
}

static void listening_beyond_loopback_is_refused(void **state)
{
    expect_refusal("--listen=0.0.0.0:0", "loopback");
    expect_refusal("--listen=[::]:0", "loopback");
}

static void a_second_daemon_on_the_same_data_is_refused_and_disturbs_nothing(void **state)
{
    int id = submit_until_running(endless_job(""));
    write_file(data_path("staging/upload"), "in flight");
    expect_refusal("--threads=1", "Another simqd is using");
    assert_true(file_exists(data_path("staging/upload")));
    assert_true(job_is(id, "running"));
    expect_tiny_result(submit(tiny_job("")));
}

static void a_port_that_is_taken_is_refused(void **state)
{
    const char *address = text_of("127.0.0.1:%d", simqd.port);
    struct process second =
        process_run("simqd", ARGUMENTS("--data", scratch_path("other"), "--listen", address, "--gpus=none"));
    assert_int_not_equal(second.status, 0);
    assert_contains(process_errors(&second), address);
}

static void a_terminal_that_closes_has_the_jobs_saved_unless_under_nohup(void **state)
{
    signal(SIGHUP, SIG_IGN);
    daemon_start();
    signal(SIGHUP, SIG_DFL);
    assert_int_equal(kill(simqd.process.pid, SIGHUP), 0);
    expect_tiny_result(submit(tiny_job("")));
    daemon_end(SIGTERM);

    daemon_start();
    int id = submit_until_running(endless_job(""));
    wait_until(number_of(get_job(id), "progress") > 0);
    daemon_end(SIGHUP);
    assert_true(file_exists(data_path(text_of("jobs/%d/checkpoint", id))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(it_names_its_address_and_devices_once_it_is_alive),
        TEST_WITHOUT_DAEMON(help_and_version_start_nothing),
        TEST_WITHOUT_DAEMON(data_goes_to_the_state_directory_by_default),
        TEST_WITHOUT_DAEMON(a_bad_option_is_refused_by_name),
        TEST_WITHOUT_DAEMON(listening_beyond_loopback_is_refused),
        TEST_WITH_DAEMON(a_second_daemon_on_the_same_data_is_refused_and_disturbs_nothing),
        TEST_WITH_DAEMON(a_port_that_is_taken_is_refused),
        TEST_WITHOUT_DAEMON(a_terminal_that_closes_has_the_jobs_saved_unless_under_nohup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
