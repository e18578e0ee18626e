/* Workers that crash, hang or run out of memory. Only a job that does it on its own may fail. */
#include "tests/support/faults.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* It may be frozen, and then takes the signal as it wakes. */
static void crash_worker(int signal)
{
    pid_t pid = worker_of("cpu");
    assert_int_equal(kill(pid, signal), 0);
    kill(pid, SIGCONT);
    await_new_worker("cpu", pid);
}

static void the_jobs_of_a_crashed_worker_run_alone_and_only_the_culprit_fails(void **state)
{
    daemon_start_also("--checkpoint-every", "0.05s");
    int neighbour = submit_and_freeze_midway(steady_job());
    int culprit = submit_dimer();
    /* It gets no further than opening this, and so is still there whenever its worker is struck. */
    assert_int_equal(mkfifo(job_file_path(culprit, "checkpoint"), 0600), 0);
    wait_until(job_is(culprit, "running"));
    crash_worker(SIGSEGV);

    /* The neighbour is the older of the two suspects, and goes first. Its next checkpoint clears it. */
    wait_until(job_is(culprit, "running"));
    assert_int_equal(cJSON_GetArraySize(member_of(device_status("cpu"), "running")), 1);
    int bystander = submit(tiny_job(""));
    assert_string_equal(string_of(get_json(job_path(bystander, "?wait=0.2")), "state"), "queued");
    crash_worker(SIGABRT);

    assert_contains(string_of(expect_end(culprit, "failed"), "error"), "signal 6");
    expect_tiny_result(bystander);
    expect_end(neighbour, "done");
    assert_contains(job_log(neighbour), "signal 11");
    assert_contains(job_log(neighbour), "Resumed");
    expect_same_arrays(submit_and_finish(steady_job()), neighbour);
    assert_int_equal(number_of(device_status("cpu"), "worker_deaths"), 2);

    assert_int_equal(unlink(job_file_path(culprit, "checkpoint")), 0);
    expect_status(200, http("POST", job_path(culprit, "/resume")));
    expect_dimer_result(culprit);
}

/* Only a job that is no longer a suspect gets company, so the tiny job's end shows that a checkpoint was recorded. */
static void a_job_that_gets_on_between_crashes_never_fails(void **state)
{
    daemon_start_also("--checkpoint-every", "0.05s");
    int id = submit(endless_job(""));
    for (int crashes = 0; crashes < 3; crashes++) {
        wait_until(job_is(id, "running"));
        expect_tiny_result(submit(tiny_job("")));
        crash_worker(SIGABRT);
    }
    wait_until(job_is(id, "running"));
}

static void a_worker_that_stops_answering_is_replaced(void **state)
{
    daemon_start_also("--checkpoint-every", "0.05s", "--hang-after", "2s");
    int id = submit_and_freeze_midway(steady_job());
    wait_until(strstr(job_log(id), "stopped answering"));
    expect_end(id, "done");
    assert_contains(job_log(id), "Resumed");
    expect_same_arrays(submit_and_finish(steady_job()), id);
}

static void a_job_that_is_stuck_in_a_live_worker_fails_and_its_neighbour_goes_on(void **state)
{
    daemon_start_also("--checkpoint-every", "0.05s", "--hang-after", "2s");
    expect_status(200, http("PUT", "/v1/drain"));
    int stuck = submit_dimer();
    assert_int_equal(mkfifo(job_file_path(stuck, "checkpoint"), 0600), 0);
    int neighbour = submit(endless_job(""));
    expect_status(200, http("DELETE", "/v1/drain"));

    assert_contains(string_of(expect_end(stuck, "failed"), "error"), "stopped answering");
    double progress = progress_of(neighbour);
    wait_until(job_is(neighbour, "running") && progress_of(neighbour) > progress);
    expect_tiny_result(submit(tiny_job("")));
}

/* Leaves the worker so much beyond what it has, or with RLIM_INFINITY all that it may have. */
static void limit_worker_memory(rlim_t headroom)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) /* which end the process when it cannot map memory \
                                                                   */
    skip();
#endif
    pid_t pid = worker_of("cpu");
    const char *used = strstr(read_file(text_of("/proc/%d/status", pid))->data, "VmData:");
    struct rlimit limit;
    assert_true(used && prlimit(pid, RLIMIT_DATA, NULL, &limit) == 0);
    limit.rlim_cur =
        headroom == RLIM_INFINITY ? limit.rlim_max : KIB * strtoul(used + strlen("VmData:"), NULL, 10) + headroom;
    assert_int_equal(prlimit(pid, RLIMIT_DATA, &limit, NULL), 0);
}

/* Each of its two fields is 128 MB. It warms by 1 K/s. */
static const char *large_job(void)
{
    return tiny_job("'grid': {'points': [4000, 4000], 'max': 1e4}, 'output': {'snapshots': 1, 'stride': 1000}");
}

static void a_job_that_cannot_get_memory_waits_for_it(void **state)
{
    limit_worker_memory(100 * MIB);
    int id = submit(large_job());
    wait_until(job_waits_for(id, "memory on cpu, which it ran out of"));
    expect_tiny_result(submit(tiny_job("")));

    limit_worker_memory(RLIM_INFINITY);
    assert_near(number_of(member_of(expect_end(id, "done"), "summary"), "mean_temperature"), 22, 1e-6);
    assert_int_equal(number_of(device_status("cpu"), "worker_deaths"), 0);
}

static bool others_use_much_memory(void)
{
    const cJSON *cpu = device_status("cpu");
    return number_of(cpu, "memory_available_bytes") < 0.9 * number_of(cpu, "memory_bytes");
}

static void a_job_that_can_never_get_its_memory_fails(void **state)
{
    limit_worker_memory(100 * MIB);
    int id = submit(large_job());
    wait_until(job_is(id, "failed") || others_use_much_memory());
    /* Then the job is right to go on waiting. */
    if (!job_is(id, "failed"))
        skip();
    assert_contains(string_of(get_job(id), "error"), "make it smaller");
    assert_true(count_of(job_log(id), "not enough memory") >= 4);
    expect_tiny_result(submit(tiny_job("")));
}

int main(void)
{
    /* The crashes are meant, and need neither a report nor a core. */
    add_sanitizer_option("handle_segv=0");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_DAEMON(the_jobs_of_a_crashed_worker_run_alone_and_only_the_culprit_fails),
        TEST_WITHOUT_DAEMON(a_job_that_gets_on_between_crashes_never_fails),
        TEST_WITHOUT_DAEMON(a_worker_that_stops_answering_is_replaced),
        TEST_WITHOUT_DAEMON(a_job_that_is_stuck_in_a_live_worker_fails_and_its_neighbour_goes_on),
        TEST_WITH_DAEMON(a_job_that_cannot_get_memory_waits_for_it),
        TEST_WITH_DAEMON(a_job_that_can_never_get_its_memory_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
