/* A box with several GPUs, and what jobs say that they wait for. The GPUs' worker is a script: it hands over to the
 * CPU's worker, which takes "auto" jobs, or it only greets, and then its jobs run for ever. */
#include "tests/support/steering.h"

#include <signal.h>
#include <string.h>

#define WORKS "exec \"$cpu\" \"$@\""
#define FIRST_IS_BROKEN                                                                                      \
    "if [ \"$2\" = --index=0 ]; then echo '{\"is\": \"broken\", \"error\": \"It fell off the bus.\"}' >&3; " \
    "else " WORKS "; fi"

static const char *device_of(int id)
{
    return string_of(get_job(id), "device");
}

static void expect_waiting_for(int id, const char *phrase)
{
    assert_contains(string_of(get_job(id), "waiting_for"), phrase);
}

static void start_with_idle_gpus(int count, int64_t memory, int64_t available)
{
    daemon_start_with_mock_gpus(
        count, text_of("echo '{\"is\": \"ready\", \"memory\": %lld, \"available\": %lld}' >&3; exec cat <&3 >/dev/null",
                       (long long)memory, (long long)available));
}

static void jobs_spread_over_the_gpus_and_each_keeps_a_slot_for_short_ones(void **state)
{
    start_with_idle_gpus(2, 8 * GIB, 8 * GIB);
    for (int i = 0; i < 6; i++)
        assert_string_equal(device_of(submit_until_running(endless_job(""))), i % 2 ? "gpu:1" : "gpu:0");
    int seventh = submit(endless_job(""));
    int eighth = submit(endless_job(""));
    submit_until_running(tiny_job(""));
    submit_until_running(tiny_job(""));
    expect_waiting_for(seventh, "a free slot on gpu");
    expect_waiting_for(eighth, "the jobs ahead of it");
    expect_waiting_for(submit(tiny_job("")), "a free slot on gpu");
    assert_json(member_of(device_status("gpu:1"), "running"), "[2, 4, 6, 10]");
    expect_tiny_result(submit(tiny_job("'device': 'cpu'")));
    daemon_end(SIGKILL);
}

static void a_full_gpus_line_does_not_hold_up_the_other(void **state)
{
    start_with_idle_gpus(2, 8 * GIB, 8 * GIB);
    for (int i = 0; i < 3; i++)
        assert_string_equal(device_of(submit_until_running(endless_job("'device': 'gpu:1'"))), "gpu:1");
    int waiting = submit(endless_job("'device': 'gpu:1', 'priority': 10"));
    assert_string_equal(device_of(submit_until_running(endless_job("'device': 'GPU:0'"))), "gpu:0");
    assert_string_equal(device_of(submit_until_running(endless_job("'device': 'gpu'"))), "gpu:0");
    expect_waiting_for(waiting, "a free slot on gpu:1");
    expect_problem(422, "/device", "gpu:1", http("POST", "/v1/jobs", .body = tiny_job("'device': 'gpu:2'")));

    daemon_end(SIGKILL);
    daemon_start();
    expect_waiting_for(waiting, "gpu:1, which this daemon does not have");
}

static void one_gpu_that_is_down_leaves_the_other_working(void **state)
{
    daemon_start_with_mock_gpus(2, FIRST_IS_BROKEN);
    assert_true(device_is("gpu:0", "down"));
    int waiting = submit(tiny_job("'device': 'gpu:0', 'priority': 10"));
    int id = submit(tiny_job(""));
    expect_tiny_result(id);
    assert_string_equal(device_of(id), "gpu:1");
    expect_waiting_for(waiting, "gpu:0, which is not working. It fell off the bus.");
    assert_json(member_of(get_job(waiting), "eta_seconds"), "null");
}

static void a_job_resumes_on_another_gpu_to_the_same_bits(void **state)
{
    daemon_start_with_mock_gpus(2, WORKS);
    int id = submit(growing_job(""));
    await_growth(id);
    assert_string_equal(device_of(id), "gpu:0");
    pause_and_wait(id);
    int neighbour = submit_until_running(endless_job(""));
    steer(id, "resume");
    await_growth(id);
    assert_string_equal(device_of(id), "gpu:1");
    cancel(neighbour);
    pause_and_wait(id);
    assert_json(member_of(get_job(id), "warnings"), "[]");
    expect_undisturbed_rows(id);
}

/* Long jobs may have all of a GPU's memory but for 128 MiB a slot. */
static void a_job_says_what_keeps_the_memory_from_it(void **state)
{
    const char *job = endless_job("'grid': {'points': [256, 256, 64], 'max': 1}, 'output': {'stride': 64}");
    start_with_idle_gpus(1, 8 * GIB, 8 * GIB);
    const cJSON *report = expect_status(200, http("POST", "/v1/jobs?dry_run=1", .body = job)).json;
    int64_t needed = (int64_t)number_of(member_of(report, "estimate"), "memory_bytes");
    int64_t kept = 512 * MIB;
    daemon_end(SIGKILL);

    start_with_idle_gpus(1, 8 * GIB, kept + needed * 3 / 2);
    int first = submit_until_running(job);
    int second = submit(job);
    assert_string_equal(string_of(get_job(second), "waiting_for"), "memory on gpu");
    daemon_end(SIGKILL);
    start_with_idle_gpus(1, 8 * GIB, kept + needed / 2);
    expect_waiting_for(first, "memory on gpu, which other programs are using");
    daemon_end(SIGKILL);
    start_with_idle_gpus(1, kept + needed / 2, kept + needed / 2);
    expect_waiting_for(first, "more memory than gpu has");
}

/* The answer to a submission may come before the start, and must not blame memory for that. */
static void a_job_that_is_about_to_start_says_so(void **state)
{
    start_with_idle_gpus(8, 8 * GIB, 8 * GIB);
    for (int i = 0; i < 20; i++) {
        const cJSON *job = expect_status(201, http("POST", "/v1/jobs", .body = endless_job(""))).json;
        if (strcmp(string_of(job, "state"), "queued") == 0)
            assert_string_equal(string_of(job, "waiting_for"), "gpu to start it");
        wait_until(job_is(id_of(job), "running"));
    }
    daemon_end(SIGKILL);
}

static void a_job_that_ran_out_of_memory_or_disk_says_so_while_it_waits(void **state)
{
    static const struct {
        enum error_kind kind;
        const char *phrase;
    } lacks[] = {{ERROR_NO_MEMORY, "memory on gpu, which it ran out of"},
                 {ERROR_NO_SPACE, "room on the disk, which it ran out of"}};
    for (int id = 1; id <= (int)COUNT_OF(lacks); id++) {
        const char *ready = requote("{'is': 'ready', 'memory': 8e9, 'available': 4e9}");
        const char *failed = requote(text_of("{'is': 'failed', 'id': %d, 'kind': %d}", id, lacks[id - 1].kind));
        daemon_start_with_mock_gpus(
            1, text_of("echo '%s' >&3; while read order; do echo '%s'; done <&3 >&3", ready, failed));
        assert_int_equal(submit(tiny_job("")), id);
        wait_until(strstr(json_get_string(get_job(id), "waiting_for", ""), lacks[id - 1].phrase));
        cancel(id);
        daemon_end(SIGTERM);
    }
}

static void after_a_crash_each_job_waits_to_have_the_gpu_to_itself(void **state)
{
    start_with_idle_gpus(1, 8 * GIB, 8 * GIB);
    int first = submit_until_running(endless_job(""));
    int second = submit_until_running(endless_job(""));
    pid_t worker = (pid_t)number_of(device_status("gpu:0"), "pid");
    assert_int_equal(process_parent(worker), simqd.process.pid);
    kill(worker, SIGUSR1);
    wait_until(job_is(second, "queued") && job_is(first, "running"));
    expect_waiting_for(second, "gpu to itself");
    expect_waiting_for(submit(tiny_job("")), "a free slot");
    daemon_end(SIGKILL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_DAEMON(jobs_spread_over_the_gpus_and_each_keeps_a_slot_for_short_ones),
        TEST_WITHOUT_DAEMON(a_full_gpus_line_does_not_hold_up_the_other),
        TEST_WITHOUT_DAEMON(one_gpu_that_is_down_leaves_the_other_working),
        TEST_WITHOUT_DAEMON(a_job_resumes_on_another_gpu_to_the_same_bits),
        TEST_WITHOUT_DAEMON(a_job_says_what_keeps_the_memory_from_it),
        TEST_WITHOUT_DAEMON(a_job_that_is_about_to_start_says_so),
        TEST_WITHOUT_DAEMON(a_job_that_ran_out_of_memory_or_disk_says_so_while_it_waits),
        TEST_WITHOUT_DAEMON(after_a_crash_each_job_waits_to_have_the_gpu_to_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
