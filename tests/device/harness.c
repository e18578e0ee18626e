#include "tests/device/harness.h"

#include "base/files.h"
#include "sim/job_types.h"
#include "sim/run.h"

#include <fcntl.h>
#include <stdlib.h>

struct backend backend;

/* In the order of job_types. */
#define OPS(name) &name##_ops,
static const void *const all_ops[] = {JOB_TYPES(OPS)};

static const void *ops_of(const struct job_type *type)
{
    size_t index = 0;
    while (index + 1 < COUNT_OF(all_ops) && job_types[index] != type)
        index++;
    return all_ops[index];
}

static void release_arena(void *arena)
{
    arena_release(arena);
}

static double all_at_once(const struct run *run)
{
    return 1e9;
}

/* From the least that a type will do up to a tenth of the job. */
static double random_share(const struct run *run)
{
    return random_between(0, 1) < 0.3 ? 0 : run->work_total * pow(10, random_between(-3, -1));
}

static struct outcome run_with(const cJSON *spec, double (*next_chunk)(const struct run *))
{
    struct outcome outcome = {.directory = scratch_directory()};
    /* Released at the end, since it holds open files and the device's memory, or with the test if that fails. */
    struct arena *arena = arena_alloc(&scratch, sizeof *arena);
    arena_defer(&scratch, release_arena, arena);

    struct job job;
    assert_ok(job_read(&job, arena, json_own(arena, cJSON_Duplicate(spec, true)), &last_error));
    job.directory = outcome.directory;
    assert_ok(job_plan(&job, backend.machine, &last_error));
    struct device *device = backend_open(arena, false, &last_error);
    assert_ok(device);

    struct run run = run_new(&job, device, ops_of(job.type), backend.model);
    assert_ok(run_start(&run));
    double announced = run.work_total;
    for (; !run.finished; outcome.chunks++)
        assert_ok(job.type->advance(&run, next_chunk(&run)) && results_ok(run.results) && device->ops->wait(device));
    assert_ok(run_finish(&run));
    outcome.started_over = run.work_total > announced;
    arena_release(arena);

    outcome.manifest = manifest_read(&scratch, outcome.directory, &last_error);
    assert_ok(outcome.manifest);
    outcome.summary = json_get(outcome.manifest, "summary");
    return outcome;
}

struct outcome run_whole(const cJSON *spec)
{
    return run_with(spec, all_at_once);
}

struct outcome run_in_random_chunks(const cJSON *spec)
{
    return run_with(spec, random_share);
}

struct values array_of(const struct outcome *outcome, const char *name)
{
    struct arena *files = arena_alloc(&scratch, sizeof *files);
    arena_defer(&scratch, release_arena, files);
    int descriptor = file_own(files, open(array_path(files, outcome->directory, name), O_RDONLY | O_CLOEXEC));
    if (descriptor < 0)
        check_failed(__FILE__, __LINE__, "there is no array %s", name);

    struct array_layout layout;
    int64_t offset = 0;
    assert_ok(npy_read_header(descriptor, ALL_ROWS, &layout, &offset, &last_error));
    size_t bytes = (size_t)array_elements(&layout) * dtype_size(layout.dtype);
    double *values = arena_alloc(&scratch, bytes);
    assert_that(file_read_at(descriptor, values, bytes, offset));
    arena_release(files);
    return (struct values){(int64_t)(bytes / sizeof *values), values};
}

struct device *open_device(void)
{
    struct device *device = backend_open(&scratch, false, &last_error);
    assert_ok(device);
    return device;
}

void *uploaded(struct device *device, const void *from, size_t bytes)
{
    void *memory = device_copy_of(device, from, bytes);
    assert_ok(memory);
    return memory;
}

void *downloaded(struct device *device, const void *from, size_t bytes)
{
    void *copy = arena_alloc(&scratch, bytes);
    assert_ok(device->ops->download(device, copy, from, bytes));
    return copy;
}
