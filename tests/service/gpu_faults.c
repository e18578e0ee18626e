/* Real faults on a real GPU, made from outside the worker by the two programs in gpu/. */
#include "tests/support/faults.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define GPU "gpu:0"

/* Each takes about two seconds on a large card. */
static const char *cube_job(void)
{
    return tiny_job("'device': 'gpu:0', 'grid': {'points': [128, 128, 128], 'max': 1}, 'initial': '50*sin(9*r)',"
                    " 'boundaries': {'default': {'temperature': 5}}, 'time': {'end': 2, 'step': 1e-5},"
                    " 'output': {'stride': 4}");
}

static const char *plane_job(void)
{
    return wave_job("'device': 'gpu:0', 'grid': {'points': [250, 250], 'min': -12, 'max': 12}, 'potential': 'r^2/2',"
                    " 'interaction': 1, 'time': {'end': 1.2, 'step': 1e-5}");
}

static void start_with_saboteur(const char *hang_after)
{
    const char *preload = text_of("export LD_PRELOAD='%s'", program_path("libtest_gpu_saboteur.so"));
    daemon_start_with(ARGUMENTS("--workers", workers_with_prelude("simq-worker-cuda", preload), "--checkpoint-every",
                                "0.1s", "--hang-after", hang_after));
}

static void check_jobs_outlive(int trigger, const char *death)
{
    pid_t worker = worker_of(GPU);
    const char *const jobs[] = {plane_job(), cube_job()};
    int ids[COUNT_OF(jobs)];
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        ids[i] = submit(jobs[i]);
        wait_until(file_exists(job_file_path(ids[i], "checkpoint")));
    }
    assert_int_equal(kill(worker, trigger), 0);
    await_new_worker(GPU, worker);

    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        expect_end(ids[i], "done");
        assert_contains(job_log(ids[i]), death);
        assert_contains(job_log(ids[i]), "Resumed");
    }
    assert_int_equal(number_of(device_status(GPU), "worker_deaths"), 1);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        expect_same_arrays(submit_and_finish(jobs[i]), ids[i]);
}

static void jobs_outlive_a_sticky_fault_with_the_same_bits(void **state)
{
    start_with_saboteur("10m");
    check_jobs_outlive(SIGUSR1, "exited with status 1");
}

static void jobs_outlive_a_kernel_that_never_ends_with_the_same_bits(void **state)
{
    start_with_saboteur("3s");
    check_jobs_outlive(SIGUSR2, "stopped answering");
}

/* Whether the worker notices at once or with its next job, that job must not fail. */
static void a_fault_in_an_idle_worker_fails_no_job(void **state)
{
    start_with_saboteur("10m");
    expect_tiny_result(submit(tiny_job("'device': 'gpu:0'")));
    pid_t worker = worker_of(GPU);
    assert_int_equal(kill(worker, SIGUSR1), 0);
    wait_until(strstr(process_errors(&simqd.process), "saboteur launched") || process_parent(worker) == 0);
    expect_tiny_result(submit(tiny_job("'device': 'gpu:0'")));
    await_new_worker(GPU, worker);
    expect_tiny_result(submit(tiny_job("'device': 'gpu:0'")));
}

static struct process hog;

static void hog_all_but(const char *mebibytes)
{
    hog = process_start("test_gpu_hog", ARGUMENTS(mebibytes));
    wait_until(strstr(process_output(&hog), "holding") || process_has_ended(&hog));
    if (process_has_ended(&hog))
        fail_test("The hog got no memory: %s", process_errors(&hog));
}

static int tear_down_hog(void **state)
{
    process_end(&hog, SIGKILL);
    return tear_down(state);
}

/* It needs 2 GiB, and warms by 1 K/s. */
static int submit_large(void)
{
    return submit(tiny_job("'device': 'gpu:0', 'grid': {'points': [512, 512, 512], 'max': 1e4},"
                           " 'output': {'snapshots': 1, 'stride': 128}"));
}

static void expect_large_result(int id)
{
    assert_near(number_of(member_of(expect_end(id, "done"), "summary"), "mean_temperature"), 22, 1e-6);
    assert_int_equal(number_of(device_status(GPU), "worker_deaths"), 0);
}

static void a_job_waits_while_another_program_has_the_memory(void **state)
{
    daemon_start_with(ARGUMENTS("--gpus", "all"));
    int neighbour = submit(endless_job("'device': 'gpu:0'"));
    wait_until(progress_of(neighbour) > 0);
    hog_all_but("1024");
    wait_until(number_of(device_status(GPU), "memory_available_bytes") < 1.5 * GIB);
    int id = submit_large();
    wait_until(job_waits_for(id, "other programs are using"));
    double progress = progress_of(neighbour);
    wait_until(progress_of(neighbour) > progress);
    assert_true(job_is(id, "queued"));

    process_end(&hog, SIGKILL);
    expect_large_result(id);
    assert_true(job_is(neighbour, "running"));
    assert_int_equal(count_of(job_log(neighbour), "Started"), 1);
}

/* The memory goes after the job has been given to the worker, and before the worker can ask for it. */
static void a_job_whose_allocation_fails_on_the_card_tries_again(void **state)
{
    daemon_start_with(ARGUMENTS("--gpus", "all"));
    expect_tiny_result(submit(tiny_job("'device': 'gpu:0'")));
    pid_t worker = worker_of(GPU);
    process_freeze(worker);
    int id = submit_large();
    wait_until(job_is(id, "running"));
    hog_all_but("1024");
    assert_int_equal(kill(worker, SIGCONT), 0);
    wait_until(job_waits_for(id, "memory"));
    assert_contains(job_log(id), "ran out of memory");

    process_end(&hog, SIGKILL);
    expect_large_result(id);
}

int main(int count, char **arguments)
{
    if (!box_has_gpu()) {
        puts("Skipped: there is no GPU.");
        return STATUS_SKIPPED;
    }
    add_sanitizer_option("verify_asan_link_order=0");
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_DAEMON(jobs_outlive_a_sticky_fault_with_the_same_bits),
        TEST_WITHOUT_DAEMON(a_fault_in_an_idle_worker_fails_no_job),
        cmocka_unit_test_setup_teardown(a_job_waits_while_another_program_has_the_memory, set_up_directory,
                                        tear_down_hog),
        cmocka_unit_test_setup_teardown(a_job_whose_allocation_fails_on_the_card_tries_again, set_up_directory,
                                        tear_down_hog),
        TEST_WITHOUT_DAEMON(jobs_outlive_a_kernel_that_never_ends_with_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
