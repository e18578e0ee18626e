/* The estimate of memory, which the scheduler relies on, against what a job takes of its device. */
#include "sim/grid/fft_lengths.h"
#include "tests/device/harness.h"

/* Each takes a side of the grid, or a size in Å. */
#define WAVE "{'type': 'wave', 'grid': {'points': ['N', 'N', 'N'], 'min': -8, 'max': 8}, 'potential': 'r^2/2', "
#define PACKET WAVE "'initial': 'exp(-(x - 1)^2 - r^2)', 'time': {'end': 0.02, 'step': 0.001}, " LITTLE
#define HEAT "{'type': 'heat', 'grid': {'points': ['N', 'N', 'N'], 'max': 1}, 'material': 'copper', "
#define BLOCK HEAT "'initial': 'x', 'boundaries': {'x_min': {'temperature': 0}}, 'time': {'end': 0.1}, " LITTLE
#define LITTLE "'output': {'snapshots': 1, 'samples': 2, 'stride': 4}, "
#define BALL "'regions': [{'where': 'r < 0.5', 'material': 'iron'}], "
#define GOLD "'structure': {'lattice': 'fcc', 'a': 4.08, 'elements': ['Au'], 'shape': {'sphere': {'diameter': 'N'}}}, "

static const char *const jobs[] = {
    PACKET,
    PACKET "'precision': 'single', 'order': 4, 'interaction': 1, ",
    PACKET "'boundaries': 'walls', 'absorber': {'width': 3}, ",
    WAVE "'output': {'stride': 4}, 'mode': 'ground_state', 'states': 2, 'tolerance': 0.1, ",
    BLOCK "'method': 'explicit', ",
    BLOCK BALL "'method': 'explicit', 'source': 'x*t', ",
    BLOCK BALL "'method': 'implicit', ",
    BLOCK "'method': 'spectral', ",
    HEAT BALL "'mode': 'steady', 'boundaries': {'x_min': {'temperature': 0}}, 'source': 1, 'output': {'stride': 4}, ",
    "{'type': 'diffraction', 'method': 'histogram', " GOLD,
    "{'type': 'diffraction', 'method': 'lattice', " GOLD,
    "{'type': 'descriptors', 'output': {'fields': ['forces']}, " GOLD
    "'network': {'angular_widths': [0.1], 'radial_widths': [], 'l_max': 1, 'layers': [{'weights': [[1], [1]]}]}, ",
};

/* A job is big from here on. */
#define BIG_BYTES 1e8

static const struct device_ops *plain_ops;
static double held, most_held;

static void count_release(void *bytes)
{
    held -= *(double *)bytes;
}

static void *allocate_counted(struct device *device, size_t bytes)
{
    double *own = arena_alloc(device->arena, sizeof *own);
    held += *own = (double)bytes;
    most_held = fmax(most_held, held);
    arena_defer(device->arena, count_release, own);
    return plain_ops->allocate(device, bytes);
}

/* On the CPU the estimate has the host's other arrays too, so there it is only a bound. So it is at a side for which
 * planning cannot know whether cuFFT will ask for a work area. */
static void check_estimate(const char *job, int size)
{
    struct run *run = run_open(directory_with(json_of("%s'constants': {'N': %d}}", job, size)), backend.model);
    double estimate = run->job->estimate.memory_bytes;
    static struct device_ops counting;
    plain_ops = run->device->ops;
    counting = *plain_ops;
    counting.allocate = allocate_counted;
    run->device->ops = &counting;
    held = most_held = 0;
    assert_ok(run_start(run));
    run_to_end(run);
    in_case("%g bytes were estimated and %g taken, at a size of %d, by %s", estimate, most_held, size, job);
    assert_that(most_held > 0 && most_held <= estimate);
    assert_that(!backend.machine.is_gpu || estimate < BIG_BYTES || fft_copies_on_a_gpu(size, 3) > 0 ||
                estimate <= 1.25 * most_held);
}

static void memory_is_never_estimated_low_nor_for_a_big_job_a_quarter_high(void **state)
{
    static const int sizes[] = {12, 73, 127, 131, 200, 256};
    for (size_t job = 0; job < COUNT_OF(jobs); job++)
        for (size_t size = 0; size < (backend.machine.is_gpu ? COUNT_OF(sizes) : 1); size++)
            check_estimate(jobs[job], sizes[size]);
}

int test_memory(void)
{
    const struct CMUnitTest tests[] = {TEST(memory_is_never_estimated_low_nor_for_a_big_job_a_quarter_high)};
    return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
