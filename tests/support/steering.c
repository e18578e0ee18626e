#include "tests/support/steering.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

cJSON *steer(int id, const char *command)
{
    return expect_status(200, http("POST", job_path(id, text_of("/%s", command)))).json;
}

cJSON *amend(int id, const char *members)
{
    return expect_status(200, http("PATCH", job_path(id, ""), .body = requote(text_of("{%s}", members)))).json;
}

void pause_and_wait(int id)
{
    steer(id, "pause");
    wait_until(job_is(id, "paused"));
}

void set_drained(bool drained)
{
    expect_status(200, drained ? http("PUT", "/v1/drain?wait=100") : http("DELETE", "/v1/drain"));
}

int submit_copies(const char *job, int count)
{
    int first = submit(job);
    for (int i = 1; i < count; i++)
        submit(job);
    return first;
}

int count_in_state(const char *state)
{
    return (int)number_of(member_of(get_json("/v1/status"), "queue"), state);
}

/* The step and the interval are powers of two, so the times do not depend on how many there are. */
static const char *rod_job(int rows, const char *changes)
{
    return tiny_job(text_of("'grid': {'points': 512, 'max': 0.5}, 'initial': '20 + x',"
                            "'time': {'end': %.17g, 'step': %.17g},"
                            "'output': {'snapshots': %d, 'samples': %d, 'stride': 64}%s%s",
                            (rows - 1) * GROWING_INTERVAL, 0x1p-19, rows, rows, *changes ? ", " : "", changes));
}

const char *growing_job(const char *changes)
{
    return rod_job(262145, changes);
}

const char *grown_job(int rows)
{
    return rod_job(rows, "");
}

int rows_so_far(int id, const char *array)
{
    const cJSON *arrays = member_of(get_json(job_path(id, "/results")), "arrays");
    for (const cJSON *entry = arrays->child; entry; entry = entry->next)
        if (strcmp(string_of(entry, "name"), array) == 0)
            return member_of(entry, "shape")->child->valueint;
    return 0;
}

void await_growth(int id)
{
    int rows = rows_so_far(id, "temperature");
    wait_until(rows_so_far(id, "temperature") >= rows + 2);
}

void expect_undisturbed_rows(int id)
{
    expect_same_arrays(id, submit_and_finish(grown_job(rows_so_far(id, "temperature"))));
}

void daemon_start_with_mock_gpus(int gpus, const char *serve)
{
    const char *directory = scratch_path("workers");
    const char *cpu = text_of("%s/simq-worker-cpu", directory);
    if (mkdir(directory, 0700) == 0)
        assert_int_equal(symlink(program_path("simq-worker-cpu"), cpu), 0);
    const char *script = text_of("%s/simq-worker-cuda", directory);
    write_file(script,
               text_of("#!/bin/sh\ncpu='%s'\nif [ \"$1\" = count ]; then echo '{\"count\": %d}'; exit; fi\n%s\n", cpu,
                       gpus, serve));
    assert_int_equal(chmod(script, 0700), 0);
    daemon_start_with(ARGUMENTS("--workers", directory, "--threads", "2"));
}
