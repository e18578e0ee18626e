/* Which job runs when, and where. Endless jobs hold the queue still, so that nothing here depends on timing. */
#include "tests/support/jobs.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static void jobs_start_by_priority_and_then_by_age(void **state)
{
    int running = submit_until_running(endless_job("'priority': -10"));
    int low = submit(endless_job("'priority': -1"));
    int older = submit(endless_job(""));
    int high = submit(endless_job("'priority': 5"));
    int newer = submit(endless_job(""));

    const int order[] = {high, older, newer, low};
    for (size_t i = 1; i < COUNT_OF(order); i++)
        assert_true(number_of(get_job(order[i - 1]), "queue_position") <
                    number_of(get_job(order[i]), "queue_position"));
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        cancel(running);
        wait_until(*listed_ids("?state=running"));
        running = order[i];
        assert_string_equal(listed_ids("?state=running"), text_of("%d", running));
    }
}

static void a_short_job_finishes_while_long_ones_run_and_wait(void **state)
{
    int running = submit_until_running(endless_job(""));
    int queued = submit(endless_job("'priority': 10"));
    expect_tiny_result(submit(tiny_job("")));
    expect_dimer_result(submit_dimer());
    assert_true(job_is(running, "running"));
    assert_true(job_is(queued, "queued"));
    assert_string_not_equal(string_of(get_job(queued), "waiting_for"), "");
}

static void every_job_of_a_burst_gets_its_own_result(void **state)
{
    enum { JOBS = 40 };
    worker_signal(SIGSTOP);
    for (int id = 1; id <= JOBS; id++)
        assert_int_equal(submit(tiny_job(text_of("'initial': %d", id))), id);
    worker_signal(SIGCONT);
    for (int id = 1; id <= JOBS; id++)
        assert_near(number_of(member_of(expect_end(id, "done"), "summary"), "mean_temperature"), id + 2, 1e-9);
}

static void the_status_shows_the_queue_and_what_each_device_runs(void **state)
{
    int running = submit_until_running(endless_job(""));
    int queued[] = {submit(endless_job("")), submit(endless_job(""))};
    const cJSON *status = get_json("/v1/status");
    assert_string_equal(string_of(status, "version"), SIMQD_VERSION);
    assert_true(cJSON_IsObject(member_of(status, "limits")));
    assert_int_equal(number_of(member_of(status, "queue"), "running"), 1);
    assert_int_equal(number_of(member_of(status, "queue"), "queued"), 2);
    assert_int_equal(cJSON_GetArraySize(member_of(status, "devices")), 1);

    const cJSON *cpu = device_status("cpu");
    assert_string_equal(string_of(cpu, "state"), "ready");
    assert_json(member_of(cpu, "running"), text_of("[%d]", running));
    assert_int_equal(number_of(cpu, "slots"), 2);
    assert_true(number_of(cpu, "load") > 0);
    assert_true(number_of(cpu, "memory_used_bytes") > 0);
    assert_true(number_of(cpu, "memory_used_bytes") < number_of(cpu, "memory_bytes"));

    cancel(queued[0]);
    cancel(queued[1]);
    cancel(running);
    assert_json(member_of(device_status("cpu"), "running"), "[]");
    assert_json(member_of(device_status("cpu"), "memory_used_bytes"), "0");
}

/* Starts a daemon whose GPU worker is a script. It answers `count` with this, and `serve` as a broken GPU would. */
static void start_with_gpu_worker(const char *count_answer)
{
    const char *directory = scratch_path("workers");
    if (mkdir(directory, 0700) == 0)
        assert_int_equal(symlink(program_path("simq-worker-cpu"), text_of("%s/simq-worker-cpu", directory)), 0);
    const char *script = text_of("%s/simq-worker-cuda", directory);
    write_file(script, text_of("#!/bin/sh\nif [ \"$1\" = count ]; then echo '%s'; else echo '%s' >&3; fi\n",
                               requote(count_answer), requote("{'is': 'broken', 'error': 'No context can be made.'}")));
    assert_int_equal(chmod(script, 0700), 0);
    daemon_start_with(ARGUMENTS("--workers", directory, "--threads", "2"));
}

/* Returns the job that waits. A later one has run on the CPU by then, so the scheduler has passed it over. */
static int expect_auto_job_waits_for_gpu(void)
{
    wait_until(device_is("gpu:0", "down"));
    assert_contains(string_of(device_status("gpu:0"), "problem"), "No context can be made.");
    int id = submit(tiny_job(""));
    expect_tiny_result(submit(tiny_job("'device': 'cpu'")));
    const cJSON *job = get_job(id);
    assert_string_equal(string_of(job, "state"), "queued");
    assert_string_not_equal(string_of(job, "waiting_for"), "");
    return id;
}

static void without_a_gpu_auto_jobs_run_on_the_cpu(void **state)
{
    start_with_gpu_worker("{'count': 0}");
    assert_null(device_status("gpu:0"));
    assert_string_equal(string_of(expect_end(submit(tiny_job("")), "done"), "device"), "cpu");
}

static void a_broken_driver_is_reported_and_auto_jobs_wait(void **state)
{
    start_with_gpu_worker("{'error': 'The driver is too old.'}");
    int id = expect_auto_job_waits_for_gpu();
    assert_contains(process_errors(&simqd.process), "The driver is too old.");
    cancel(id);
}

static void a_gpu_whose_worker_cannot_start_is_down(void **state)
{
    start_with_gpu_worker("{'count': 1}");
    expect_auto_job_waits_for_gpu();
}

static void a_gpu_that_has_gone_is_missed_until_gpus_are_turned_off(void **state)
{
    start_with_gpu_worker("{'count': 1}");
    daemon_end(SIGTERM);
    start_with_gpu_worker("{'count': 0}");
    int automatic = expect_auto_job_waits_for_gpu();
    int gpu_only = submit(tiny_job("'device': 'gpu'"));
    daemon_end(SIGTERM);

    daemon_start();
    expect_tiny_result(automatic);
    expect_tiny_result(submit(tiny_job("")));
    assert_json(member_of(get_job(gpu_only), "started"), "null");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(jobs_start_by_priority_and_then_by_age),
        TEST_WITH_DAEMON(a_short_job_finishes_while_long_ones_run_and_wait),
        TEST_WITH_DAEMON(every_job_of_a_burst_gets_its_own_result),
        TEST_WITH_DAEMON(the_status_shows_the_queue_and_what_each_device_runs),
        TEST_WITHOUT_DAEMON(without_a_gpu_auto_jobs_run_on_the_cpu),
        TEST_WITHOUT_DAEMON(a_broken_driver_is_reported_and_auto_jobs_wait),
        TEST_WITHOUT_DAEMON(a_gpu_whose_worker_cannot_start_is_down),
        TEST_WITHOUT_DAEMON(a_gpu_that_has_gone_is_missed_until_gpus_are_turned_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
