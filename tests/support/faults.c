#include "tests/support/faults.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *steady_job(void)
{
    return tiny_job(text_of("'grid': {'points': 1000, 'max': 1}, 'initial': '50*sin(9*x)', 'time': {'end': %g},"
                            " 'boundaries': {'x_min': {'temperature': 5}}, 'output': {'snapshots': 101}",
                            1.5 / SLOWNESS));
}

const char *sampling_job(void)
{
    return endless_job("'time': {'end': 1000}, 'output': {'samples': 50001}");
}

const char *job_file_path(int id, const char *name)
{
    return data_path(text_of("jobs/%d/%s", id, name));
}

const char *job_log(int id)
{
    return get_body(job_path(id, "/log"))->data;
}

int count_of(const char *text, const char *phrase)
{
    int count = 0;
    for (const char *found = strstr(text, phrase); found; found = strstr(found + 1, phrase))
        count++;
    return count;
}

double progress_of(int id)
{
    return number_of(get_job(id), "progress");
}

bool job_waits_for(int id, const char *phrase)
{
    return strstr(json_get_string(get_job(id), "waiting_for", ""), phrase) != NULL;
}

/* On a busy machine the job may get away, and then another is tried. */
int submit_and_freeze_midway(const char *job)
{
    for (double since = clock_seconds();; keep_waiting(since, "a job is caught half way")) {
        int id = submit(job);
        const char *checkpoint = job_file_path(id, "checkpoint");
        wait_until(file_exists(checkpoint) || job_is(id, "done"));
        worker_signal(SIGSTOP);
        const cJSON *last = member_of(get_json(job_path(id, "/results")), "arrays")->child;
        while (last && strcmp(string_of(last, "name"), "t") != 0)
            last = last->next;
        /* It has most of its snapshots still to write. */
        if (last && cJSON_GetNumberValue(member_of(last, "shape")->child) < 70)
            return id;
        worker_signal(SIGCONT);
        expect_end(id, "done");
    }
}

pid_t worker_of(const char *device)
{
    const cJSON *status = NULL;
    wait_until(strcmp(string_of(status = device_status(device), "state"), "ready") == 0);
    pid_t pid = (pid_t)number_of(status, "pid");
    assert_true(pid > 1 && process_parent(pid) == simqd.process.pid);
    return pid;
}

void await_new_worker(const char *device, pid_t old)
{
    wait_until((pid_t)json_get_number(device_status(device), "pid", 0) != old);
    wait_until(device_is(device, "ready"));
}

void add_sanitizer_option(const char *option)
{
    struct arena arena = {0};
    const char *before = getenv("ASAN_OPTIONS");
    setenv("ASAN_OPTIONS", arena_printf(&arena, "%s:%s", before ? before : "", option), true);
    arena_release(&arena);
}

const char *workers_with_prelude(const char *program, const char *line)
{
    static const char *const workers[] = {"simq-worker-cpu", "simq-worker-cuda"};
    const char *directory = scratch_path("workers");
    assert_int_equal(mkdir(directory, 0700), 0);
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        const char *path = text_of("%s/%s", directory, workers[i]);
        write_file(path, text_of("#!/bin/sh\n%s\nexec '%s' \"$@\"", strcmp(workers[i], program) == 0 ? line : "",
                                 program_path(workers[i])));
        assert_int_equal(chmod(path, 0700), 0);
    }
    return directory;
}

bool box_has_gpu(void)
{
    set_up_directory(NULL);
    daemon_start_with(ARGUMENTS("--gpus", "all"));
    bool found = device_status("gpu:0") != NULL;
    tear_down(NULL);
    return found;
}
