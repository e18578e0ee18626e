/* SIGTERM is a request to save and stop, whichever process gets it. */
#include "tests/support/faults.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_STOPPED = 3 };

static double await_progress_beyond(int id, double progress)
{
    wait_until(progress_of(id) > progress);
    return progress_of(id);
}

/* No checkpoint is due for minutes, so the only ones are those that the signal brings. */
static void sigterm_to_the_daemon_loses_no_progress(void **state)
{
    int id = submit(sampling_job());
    double progress = 0;
    for (int stops = 1; stops <= 2; stops++) {
        progress = await_progress_beyond(id, progress);
        daemon_end(SIGTERM);
        assert_true(file_exists(job_file_path(id, "checkpoint")));
        daemon_start();
        assert_true(progress_of(id) >= progress);
        wait_until(count_of(job_log(id), "Resumed") == stops);
    }
}

static void sigterm_to_the_worker_loses_no_progress_and_is_not_held_against_the_job(void **state)
{
    int id = submit(sampling_job());
    double progress = 0;
    for (int stops = 1; stops <= 3; stops++) {
        progress = await_progress_beyond(id, progress);
        await_new_worker("cpu", worker_signal(SIGTERM));
        assert_true(progress_of(id) >= progress);
    }
    expect_tiny_result(submit(tiny_job("")));
    assert_true(job_is(id, "running"));
}

/* The daemon fills each slot that comes free, so a worker that took those jobs up might never be idle. */
static void a_worker_that_is_leaving_takes_up_no_more_jobs(void **state)
{
    expect_status(200, http("PUT", "/v1/drain"));
    int held = submit_dimer();
    assert_int_equal(mkfifo(job_file_path(held, "checkpoint"), 0600), 0);
    int id = submit(sampling_job());
    expect_status(200, http("DELETE", "/v1/drain"));
    await_progress_beyond(id, 0);
    wait_until(count_of(job_log(held), "Started") == 1);

    pid_t leaving = worker_signal(SIGTERM);
    wait_until(count_of(job_log(id), "back in line") > 0 && job_is(id, "running"));
    get_json(job_path(id, "?wait=0.3"));
    assert_int_equal(count_of(job_log(id), "Started"), 1);

    /* A writer that comes and goes lets the held job find an empty checkpoint. */
    struct process writer = process_run("/bin/sh", ARGUMENTS("-c", ": > \"$0\"", job_file_path(held, "checkpoint")));
    assert_int_equal(writer.status, 0);
    await_new_worker("cpu", leaving);
    expect_dimer_result(held);
    wait_until(count_of(job_log(id), "Resumed") == 1);
}

static void a_job_has_the_same_bits_after_sigterm_to_both(void **state)
{
    daemon_start_also("--checkpoint-every", "0.05s");
    int id = submit_and_freeze_midway(steady_job());
    pid_t worker = worker_pid();
    assert_int_equal(kill(worker, SIGTERM), 0);
    worker_signal(SIGCONT);
    daemon_end(SIGTERM);
    daemon_start();
    expect_end(id, "done");
    expect_same_arrays(submit_and_finish(steady_job()), id);
}

/* The per cent that the log's last resumption was at. */
static double last_resumed_at(const char *log)
{
    static const char phrase[] = "Resumed from its checkpoint, at ";
    double percent = 0;
    for (const char *found = strstr(log, phrase); found; found = strstr(found + 1, phrase))
        percent = strtod(found + strlen(phrase), NULL);
    return percent;
}

static void a_run_by_hand_stops_with_3_at_a_signal_and_resumes(void **state)
{
    const char *directory = scratch_path("job");
    assert_int_equal(mkdir(directory, 0700), 0);
    write_file(scratch_path("job/spec.json"), sampling_job());
    const char *series = scratch_path("job/results/mean_temperature.npy");
    static const int signals[] = {SIGINT, SIGTERM, SIGINT};
    double percent = -1;
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        int64_t stored = GREATER(file_size(series), 0);
        struct process worker = process_start("simq-worker-cpu", ARGUMENTS("run", directory));
        wait_until(file_size(series) > stored);
        process_end(&worker, signals[i]);
        assert_int_equal(worker.status, STATUS_STOPPED);
        assert_false(process_has_sanitizer_report(&worker));
        assert_contains(process_output(&worker), "stopped");
        double resumed_at = last_resumed_at(read_file(scratch_path("job/log"))->data);
        assert_true(resumed_at > percent);
        percent = resumed_at;
    }
}

static int send_upload(void)
{
    const char *body = text_of("--cut\r\nContent-Disposition: form-data; name=\"job\"\r\n\r\n%s\r\n--cut\r\n"
                               "Content-Disposition: form-data; name=\"file\"; filename=\"dimer.xyz\"\r\n\r\n%s\r\n"
                               "--cut--\r\n",
                               dimer_job(""), dimer_xyz);
    const char *request = text_of("POST /v1/jobs HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nContent-Length: %zu\r\n"
                                  "Content-Type: multipart/form-data; boundary=cut\r\n\r\n%s",
                                  simqd.port, strlen(body), body);
    int connection = file_own(&test_arena, http_connect());
    assert_int_equal(send(connection, request, strlen(request), MSG_NOSIGNAL), strlen(request));
    return connection;
}

static void sigterm_does_not_wait_for_a_slow_plan(void **state)
{
    const char *note = scratch_path("planner");
    const char *stall = text_of("[ \"$1\" != plan ] || { echo $$ > '%s'; exec sleep 600; }", note);
    daemon_start_also("--workers", workers_with_prelude("simq-worker-cpu", stall));
    int connection = send_upload();
    wait_until(file_size(note) > 0);
    daemon_end(SIGTERM);

    char answer[16] = "";
    assert_true(recv(connection, answer, sizeof answer - 1, MSG_WAITALL) <= 0 || strstr(answer, " 503"));
    assert_int_equal(process_parent((pid_t)strtol(read_file(note)->data, NULL, 10)), 0);
    assert_int_equal(count_entries(data_path("staging")), 0);
    daemon_start();
    assert_string_equal(listed_ids(""), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(sigterm_to_the_daemon_loses_no_progress),
        TEST_WITH_DAEMON(sigterm_to_the_worker_loses_no_progress_and_is_not_held_against_the_job),
        TEST_WITH_DAEMON(a_worker_that_is_leaving_takes_up_no_more_jobs),
        TEST_WITHOUT_DAEMON(a_job_has_the_same_bits_after_sigterm_to_both),
        TEST_WITHOUT_DAEMON(a_run_by_hand_stops_with_3_at_a_signal_and_resumes),
        TEST_WITHOUT_DAEMON(sigterm_does_not_wait_for_a_slow_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
