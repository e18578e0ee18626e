#include "tests/device/harness.h"

#include "base/files.h"
#include "sim/directory.h"
#include "sim/job_types.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* CTest is told to take this status as "skipped". */
enum { NO_DEVICE = 77 };

struct backend backend;

void start_device_tests(int argc, char **argv)
{
    int count = 0;
    if (!backend_count(&count, &last_error) || (count > 0 && !backend_start(0, 0, &backend, &last_error))) {
        fprintf(stderr, "%s\n", last_error.detail);
        exit(EXIT_FAILURE);
    }
    if (count == 0) {
        puts("Skipped: this box has no such device.");
        exit(NO_DEVICE);
    }
    printf("On %s\n", backend.model);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
}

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

static double all_at_once(const struct run *run)
{
    return 1e9;
}

/* From the least that a type will do up to a tenth of the job. */
static double random_share(const struct run *run)
{
    return random_between(0, 1) < 0.3 ? 0 : run->work_total * pow(10, random_between(-3, -1));
}

const char *directory_with(const cJSON *spec)
{
    const char *directory = scratch_directory();
    assert_ok(file_replace(arena_printf(&scratch, "%s/" JOB_SPEC, directory), json_text(&scratch, spec), &last_error));
    return directory;
}

void add_file(const char *directory, const char *name, const char *text)
{
    const char *files = arena_printf(&scratch, "%s/" JOB_FILES, directory);
    assert_ok(directory_make(files, &last_error));
    assert_ok(file_replace(arena_printf(&scratch, "%s/%s", files, name), text, &last_error));
}

struct run *run_open(const char *directory, const char *platform)
{
    /* It holds open files and the device's memory, so it is released by the caller, or with the test if that fails. */
    struct arena *arena = arena_within(&scratch);

    struct job *job = arena_alloc(arena, sizeof *job);
    assert_ok(job_load(job, arena, directory, &last_error) && job_plan(job, backend.machine, &last_error));
    struct device *device = backend_open(arena, false, &last_error);
    assert_ok(device);
    struct run *run = arena_alloc(&scratch, sizeof *run);
    *run = run_new(job, device, ops_of(job->type), platform);
    return run;
}

void run_chunk(struct run *run, double work)
{
    assert_ok(run_advance(run, work));
}

static struct outcome run_with(struct run *run, double (*next_chunk)(const struct run *))
{
    struct outcome outcome = {.directory = run->job->directory};
    double announced = run->work_total;
    for (; !run->finished; outcome.chunks++)
        run_chunk(run, next_chunk(run));
    assert_ok(run_finish(run));
    outcome.started_over = run->work_total > announced;
    arena_release(run->arena);

    outcome.manifest = manifest_read(&scratch, outcome.directory, &last_error);
    assert_ok(outcome.manifest);
    outcome.summary = json_get(outcome.manifest, "summary");
    return outcome;
}

struct run *run_started(const char *directory)
{
    struct run *run = run_open(directory, backend.model);
    assert_ok(run_start(run));
    return run;
}

struct outcome run_to_end(struct run *run)
{
    return run_with(run, all_at_once);
}

struct outcome run_whole(const cJSON *spec)
{
    return run_to_end(run_started(directory_with(spec)));
}

struct outcome run_in_random_chunks(const cJSON *spec)
{
    return run_with(run_started(directory_with(spec)), random_share);
}

struct values array_of(const struct outcome *outcome, const char *name)
{
    struct arena *files = arena_within(&scratch);
    int descriptor = file_own(files, open(array_path(files, outcome->directory, name), O_RDONLY | O_CLOEXEC));
    if (descriptor < 0)
        check_failed(__FILE__, __LINE__, "there is no array %s", name);

    struct array_layout layout;
    int64_t offset = 0;
    assert_ok(npy_read_header(descriptor, ALL_ROWS, &layout, &offset, &last_error));
    size_t bytes = (size_t)array_elements(&layout) * dtype_size(layout.dtype);
    void *stored = arena_alloc(files, bytes);
    assert_that(file_read_at(descriptor, stored, bytes, offset));
    int64_t count = array_elements(&layout) * dtype_parts(layout.dtype);
    double *values = arena_alloc(&scratch, (size_t)count * sizeof *values);
    dtype_to_doubles(layout.dtype, stored, count, values);
    arena_release(files);
    return (struct values){count, values};
}

void assert_same_arrays(const struct outcome *a, const struct outcome *b)
{
    for (const cJSON *entry = json_get(a->manifest, "arrays")->child; entry; entry = entry->next) {
        const char *name = json_get_string(entry, "name", "");
        struct values first = array_of(a, name);
        struct values second = array_of(b, name);
        if (first.count != second.count || memcmp(first.at, second.at, (size_t)first.count * sizeof(double)) != 0 ||
            file_size(array_path(&scratch, a->directory, name)) != file_size(array_path(&scratch, b->directory, name)))
            check_failed(__FILE__, __LINE__, "the bits of %s differ", name);
    }
}

void assert_same_results(const struct outcome *a, const struct outcome *b)
{
    assert_same_arrays(a, b);
    assert_string_equal(json_text(&scratch, a->manifest), json_text(&scratch, b->manifest));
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
