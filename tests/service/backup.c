/* Backing up a running box as docs/operations.md says, which is `simqd backup` and then a copy of jobs/. */
#include "tests/support/jobs.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct process back_up_to(const char *path)
{
    return process_run("simqd", ARGUMENTS("backup", path, "--data", scratch_path("data")));
}

/* Both are in the test's directory. */
static void copy(const char *from, const char *to)
{
    assert_int_equal(process_run("/bin/cp", ARGUMENTS("-aT", scratch_path(from), scratch_path(to))).status, 0);
}

static void back_up_database(void)
{
    assert_int_equal(mkdir(scratch_path("backup"), 0700), 0);
    assert_int_equal(back_up_to(scratch_path("backup/jobs.db")).status, 0);
}

static void start_from(const char *directory)
{
    daemon_end(SIGTERM);
    daemon_start_also("--data", scratch_path(directory));
}

static void expect_results_as_on_the_box(const char *directory, int id)
{
    expect_end(id, "done");
    const char *results = text_of("jobs/%d/results", id);
    const char *restored = scratch_path(text_of("%s/%s", directory, results));
    struct process diff = process_run("/usr/bin/diff", ARGUMENTS("-rq", data_path(results), restored));
    assert_string_equal(process_output(&diff), "");
    assert_int_equal(diff.status, 0);
}

static void a_restored_box_has_its_users_results_and_queue(void **state)
{
    const char *other = add_user("other");
    http_token = add_admin("admin");
    int done = submit_and_finish(wave_job(""));
    int running = submit_until_running(endless_job(""));
    worker_signal(SIGSTOP);
    int begun = submit_until_running(tiny_job(""));
    int waiting = submit_dimer();
    back_up_database();
    copy("data/jobs", "backup/jobs");
    worker_signal(SIGCONT);

    start_from("backup");
    expect_results_as_on_the_box("backup", done);
    expect_tiny_result(begun);
    expect_dimer_result(waiting);
    wait_until(job_is(running, "running"));
    http_token = other;
    assert_string_equal(string_of(get_json("/v1/me"), "name"), "other");
    expect_status(403, http("GET", job_path(done, "/results")));
    http_token = NULL;
    expect_status(401, http("GET", "/v1/jobs"));
}

/* Leaves the worker frozen in a job that has a checkpoint. If a job ends too soon for that, a longer one is tried. */
static int freeze_in_mid_run(void)
{
    for (int end = 8;; end *= 2) {
        int id = submit(wave_job(text_of("'time': {'end': %d, 'step': 0.0001}, 'potential': 'x^2'", end)));
        const char *checkpoint = data_path(text_of("jobs/%d/checkpoint", id));
        wait_until(file_exists(checkpoint) || job_is(id, "done"));
        worker_signal(SIGSTOP);
        if (file_exists(checkpoint) && !strstr(get_body(job_path(id, "/log"))->data, "Done after"))
            return id;
        worker_signal(SIGCONT);
    }
}

static void expect_finish(const char *directory, int id, const char *phrase_in_log)
{
    start_from(directory);
    expect_results_as_on_the_box(directory, id);
    assert_contains(get_body(job_path(id, "/log"))->data, phrase_in_log);
}

static void a_running_job_ends_with_the_same_bits_whenever_its_files_were_copied(void **state)
{
    daemon_start_also("--checkpoint-every", "1ms");
    int id = freeze_in_mid_run();
    back_up_database();
    copy("data/jobs", "backup/jobs");
    worker_signal(SIGCONT);
    expect_end(id, "done");
    wait_until(!file_exists(data_path(text_of("jobs/%d/checkpoint", id))));

    copy("backup", "late-results");
    copy("data/jobs", "late-results/jobs");
    /* Arrays only grow, so a shorter one is an earlier one. */
    copy("backup", "early-results");
    assert_int_equal(truncate(scratch_path(text_of("early-results/jobs/%d/results/density.npy", id)), 200), 0);
    copy("late-results", "after-its-end");
    assert_int_equal(unlink(scratch_path(text_of("after-its-end/jobs/%d/checkpoint", id))), 0);

    expect_finish("backup", id, "Resumed from its checkpoint");
    expect_finish("late-results", id, "Resumed from its checkpoint");
    expect_finish("early-results", id, "It starts from the beginning");
    expect_finish("after-its-end", id, "Interrupted");
}

static void jobs_deleted_or_added_between_the_two_steps_harm_no_other(void **state)
{
    int kept = submit_and_finish(tiny_job(""));
    int deleted = submit_and_finish(tiny_job(""));
    expect_status(200, http("PUT", "/v1/drain"));
    int withdrawn = submit_dimer();
    back_up_database();
    cancel(withdrawn);
    expect_status(204, http("DELETE", job_path(withdrawn, "")));
    expect_status(204, http("DELETE", job_path(deleted, "")));
    expect_status(200, http("DELETE", "/v1/drain"));
    int added = submit_and_finish(tiny_job(""));
    copy("data/jobs", "backup/jobs");

    start_from("backup");
    expect_status(200, http("DELETE", "/v1/drain"));
    expect_tiny_result(kept);
    assert_contains(string_of(expect_end(withdrawn, "failed"), "error"), "dimer.xyz");
    expect_problem(500, NULL, "cannot be read", http("GET", job_path(deleted, "/results")));
    expect_status(204, http("DELETE", job_path(deleted, "")));
    expect_status(404, http("GET", job_path(added, "")));
    assert_int_equal(submit_and_finish(tiny_job("")), added + 1);
}

static void a_backup_replaces_an_earlier_one_and_is_private(void **state)
{
    back_up_database();
    int id = submit_and_finish(tiny_job(""));
    assert_int_equal(back_up_to(scratch_path("backup/jobs.db")).status, 0);
    struct stat status;
    assert_int_equal(stat(scratch_path("backup/jobs.db"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_int_equal(count_entries(scratch_path("backup")), 1);
    start_from("backup");
    assert_true(job_is(id, "done"));
}

static void expect_refusal(const char *path, const char *phrase)
{
    struct process refused = back_up_to(path);
    assert_int_equal(refused.status, 1);
    assert_contains(process_errors(&refused), phrase);
}

static void a_backup_that_would_fail_or_do_harm_is_refused(void **state)
{
    back_up_database();
    expect_refusal(data_path("jobs.db"), "the database itself");
    expect_refusal(scratch_path("missing/jobs.db"), "missing/jobs.db");
    expect_refusal(scratch_path("backup"), "Cannot write");
    assert_false(file_exists(scratch_path("backup" DRAFT_SUFFIX)));
    start_from("backup");
    expect_refusal(scratch_path("backup/jobs.db"), "in use");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(a_restored_box_has_its_users_results_and_queue),
        TEST_WITHOUT_DAEMON(a_running_job_ends_with_the_same_bits_whenever_its_files_were_copied),
        TEST_WITH_DAEMON(jobs_deleted_or_added_between_the_two_steps_harm_no_other),
        TEST_WITH_DAEMON(a_backup_replaces_an_earlier_one_and_is_private),
        TEST_WITH_DAEMON(a_backup_that_would_fail_or_do_harm_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
