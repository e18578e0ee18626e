/* A disk with no room left. It is a small tmpfs, in a mount namespace that ends with this program. */
#include "tests/support/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool write_setting(const char *path, const char *text)
{
    int descriptor = file_own(&test_arena, open(path, O_WRONLY | O_CLOEXEC));
    return descriptor >= 0 && file_write_all(descriptor, text, strlen(text));
}

static bool enter_namespace(void)
{
    const char *user = text_of("0 %u 1", getuid());
    const char *group = text_of("0 %u 1", getgid());
    bool entered = unshare(CLONE_NEWNS) == 0 ||
                   (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/setgroups", "deny") &&
                    write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group));
    return entered && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

static int set_up_disk(void **state)
{
    int status = set_up_directory(state);
    assert_int_equal(mkdir(scratch_path("data"), 0700), 0);
    assert_int_equal(mount("tmpfs", scratch_path("data"), "tmpfs", 0, "size=96m,mode=0700"), 0);
    return status;
}

static int tear_down_disk(void **state)
{
    if (simqd.process.pid != 0)
        daemon_end(SIGTERM);
    umount2(scratch_path("data"), MNT_DETACH);
    return tear_down(state);
}

static int64_t free_bytes(void)
{
    struct statvfs disk;
    assert_int_equal(statvfs(scratch_path("data"), &disk), 0);
    return (int64_t)(disk.f_bavail * disk.f_frsize);
}

/* As another program would, which shares the disk. */
static void fill_disk_to(int64_t left)
{
    static const char zeros[64 * KIB];
    int descriptor = open(data_path("filler"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    assert_true(descriptor >= 0);
    while (free_bytes() > left)
        assert_true(file_write_all(descriptor, zeros, sizeof zeros) || errno == ENOSPC);
    close(descriptor);
}

static void make_room(void)
{
    assert_int_equal(unlink(data_path("filler")), 0);
}

static void a_submission_is_refused_with_507_and_leaves_nothing(void **state)
{
    daemon_start();
    const struct part *parts = PARTS({"job", "job.json", dimer_job("")}, {"file", "dimer.xyz", dimer_xyz});
    static const int64_t rooms[] = {10 * MIB, 0};
    for (size_t i = 0; i < COUNT_OF(rooms); i++) {
        fill_disk_to(rooms[i]);
        expect_problem(507, NULL, "", http("POST", "/v1/jobs", .body = tiny_job("")));
        expect_problem(507, NULL, "", http("POST", "/v1/jobs", .parts = parts));
        wait_until(count_entries(data_path("staging")) == 0);
    }
    assert_string_equal(listed_ids(""), "");
    make_room();
    expect_dimer_result(submit_dimer());
}

static void a_running_job_waits_for_room_and_ends_with_the_same_bits(void **state)
{
    daemon_start_also("--checkpoint-every", "0.05s");
    int id = submit_and_freeze_midway(steady_job());
    fill_disk_to(0);
    worker_signal(SIGCONT);
    /* What the daemon gives up of its reserve is taken too. */
    wait_until((fill_disk_to(0), job_waits_for(id, "room on the disk")));

    make_room();
    expect_end(id, "done");
    assert_contains(job_log(id), "Resumed");
    expect_same_arrays(submit_and_finish(steady_job()), id);
}

/* Its state is 8 bytes a cell, and it stores next to nothing else. */
static const char *plate_job(int side, const char *more)
{
    return endless_job(text_of("'grid': {'points': [%d, %d], 'max': 1}, 'time': {'end': 10},"
                               " 'output': {'snapshots': 1, 'samples': 2, 'stride': 100}%s",
                               side, side, more));
}

static int failed_saves(void)
{
    return count_of(process_errors(&simqd.process), "could not be saved");
}

static void await_failed_saves(int64_t room)
{
    int wanted = failed_saves() + 2;
    wait_until((fill_disk_to(room), failed_saves() >= wanted));
}

static void a_failed_checkpoint_keeps_the_old_one_and_the_job_running(void **state)
{
    daemon_start_also("--checkpoint-every", "0.05s", "--threads", "1");
    int id = submit(plate_job(512, ""));
    const char *path = job_file_path(id, "checkpoint");
    wait_until(file_exists(path));
    await_failed_saves(0);
    const struct buffer *before = read_file(path);
    double progress = progress_of(id);
    await_failed_saves(0);
    wait_until(progress_of(id) > progress);
    assert_true(job_is(id, "running"));
    assert_int_equal(count_of(job_log(id), "Started"), 1);
    assert_int_equal(file_size(path), before->length);
    assert_memory_equal(read_file(path)->data, before->data, before->length);

    daemon_end(SIGKILL);
    make_room();
    daemon_start();
    wait_until(strstr(job_log(id), "Resumed"));
}

/* 18 MiB is enough to start a job, and too little for a state of 23 MB. */
static void a_job_that_cannot_be_saved_does_not_give_way(void **state)
{
    daemon_start_also("--preempt-after", "0.1s", "--threads", "1");
    int holder = submit(plate_job(1700, ""));
    wait_until(progress_of(holder) > 0);
    fill_disk_to(18 * MIB);
    int urgent = submit(endless_job("'priority': 5"));
    wait_until(failed_saves() >= 2);
    assert_true(job_is(holder, "running") && job_is(urgent, "queued"));
    assert_int_equal(count_of(job_log(holder), "Started"), 1);

    make_room();
    wait_until(job_is(urgent, "running"));
    assert_true(job_is(holder, "queued") && progress_of(holder) > 0);
}

static void a_pause_waits_until_the_job_can_be_saved_and_says_so(void **state)
{
    daemon_start_also("--threads", "1");
    int id = submit(plate_job(1700, ""));
    wait_until(progress_of(id) > 0);
    fill_disk_to(18 * MIB);
    expect_status(200, http("POST", job_path(id, "/pause")));
    wait_until(strstr(get_body(job_path(id, ""))->data, "cannot be saved"));
    assert_true(job_is(id, "running"));
    assert_string_equal(string_of(get_job(id), "requested"), "pause");

    make_room();
    wait_until(job_is(id, "paused"));
    assert_true(progress_of(id) > 0);
    assert_json(member_of(get_job(id), "warnings"), "[]");
}

static void a_long_job_with_no_room_for_its_checkpoints_is_refused(void **state)
{
    daemon_start();
    expect_problem(507, NULL, "checkpoints", http("POST", "/v1/jobs", .body = plate_job(2400, "")));
    /* This one is over before its first. */
    submit(tiny_job("'grid': {'points': [2400, 2400], 'max': 1e4}, 'output': {'snapshots': 1, 'stride': 100}"));
}

static void jobs_can_be_cancelled_and_deleted_with_no_byte_free(void **state)
{
    daemon_start();
    int done = submit_and_finish(tiny_job(""));
    int running = submit_until_running(endless_job(""));
    int queued = submit(endless_job(""));
    const int ids[] = {queued, running, done};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        fill_disk_to(0);
        if (ids[i] != done)
            cancel(ids[i]);
        fill_disk_to(0);
        expect_status(204, http("DELETE", job_path(ids[i], "")));
    }
    assert_string_equal(listed_ids(""), "");
    assert_int_equal(count_entries(data_path("jobs")), 0);
}

static void the_daemon_starts_with_no_byte_free(void **state)
{
    daemon_start();
    int done = submit_and_finish(tiny_job(""));
    int id = submit(endless_job(""));
    wait_until(progress_of(id) > 0);
    static const int signals[] = {SIGKILL, SIGTERM, SIGTERM, SIGKILL};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        daemon_end(signals[i]);
        fill_disk_to(0);
        daemon_start();
        fill_disk_to(0);
        expect_tiny_result(done);
        assert_true(job_waits_for(id, "room on the disk"));
    }
    expect_status(204, http("DELETE", job_path(done, "")));
    make_room();
    wait_until(job_is(id, "running"));
}

/* systemd restarts a daemon as often as it fails, and the reserve must outlast that. */
static void many_restarts_on_a_full_disk_leave_enough_to_delete_a_job(void **state)
{
    daemon_start();
    int done = submit_and_finish(tiny_job(""));
    for (int restarts = 0; restarts < 20; restarts++) {
        daemon_end(SIGTERM);
        fill_disk_to(0);
        daemon_start();
    }
    expect_status(204, http("DELETE", job_path(done, "")));
}

#define TEST_WITH_DISK(test) cmocka_unit_test_setup_teardown(test, set_up_disk, tear_down_disk)

int main(void)
{
    bool entered = enter_namespace();
    arena_release(&test_arena);
    if (!entered) {
        puts("Skipped: this user may not make a mount namespace.");
        return STATUS_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        TEST_WITH_DISK(a_submission_is_refused_with_507_and_leaves_nothing),
        TEST_WITH_DISK(a_running_job_waits_for_room_and_ends_with_the_same_bits),
        TEST_WITH_DISK(a_failed_checkpoint_keeps_the_old_one_and_the_job_running),
        TEST_WITH_DISK(a_job_that_cannot_be_saved_does_not_give_way),
        TEST_WITH_DISK(a_pause_waits_until_the_job_can_be_saved_and_says_so),
        TEST_WITH_DISK(a_long_job_with_no_room_for_its_checkpoints_is_refused),
        TEST_WITH_DISK(jobs_can_be_cancelled_and_deleted_with_no_byte_free),
        TEST_WITH_DISK(the_daemon_starts_with_no_byte_free),
        TEST_WITH_DISK(many_restarts_on_a_full_disk_leave_enough_to_delete_a_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
