/* Many frames: across batches, and with one that needs finer bins. Each is held against Debye's sum as it is written.
 */
#include "base/files.h"
#include "base/trees.h"
#include "sim/diffraction/form_factors.h"
#include "sim/directory.h"
#include "tests/device/harness.h"

#include <stdio.h>

static const int elements[] = {1, 8, 22, 29};

/* Atoms at random in a cube, of the first so many elements in turn. */
struct gas {
    int count, element_count;
    double side;
    const double *at;
};

static const char *directory_of_gases(struct gas *gases, size_t count, const char *method, int values)
{
    const char *directory =
        directory_with(json_of("{'type': 'diffraction', 'method': '%s', 'radiation': 'neutron',"
                               " 'structure': {'file': 'gas.xyz'}, 'q': {'from': 1, 'to': 12, 'count': %d}}",
                               method, values));
    const char *files = arena_printf(&scratch, "%s/" JOB_FILES, directory);
    assert_ok(directory_make(files, &last_error));
    FILE *file = fopen(arena_printf(&scratch, "%s/gas.xyz", files), "w");
    assert_that(file);
    for (struct gas *gas = gases; gas < gases + count; gas++) {
        gas->at = gas->at ? gas->at : random_values(3LL * gas->count, 0, gas->side);
        fprintf(file, "%d\n\n", gas->count);
        for (int64_t i = 0; i < gas->count; i++)
            fprintf(file, "%s %.17g %.17g %.17g\n", element_symbol(elements[i % gas->element_count]), gas->at[3 * i],
                    gas->at[3 * i + 1], gas->at[3 * i + 2]);
    }
    assert_that(fclose(file) == 0);
    return directory;
}

static void assert_frame_keeps(const struct gas *gas, double q, double found)
{
    double lengths[COUNT_OF(elements)];
    for (size_t i = 0; i < COUNT_OF(elements); i++)
        lengths[i] = neutron_length_of((struct species){elements[i]})->coherent;
    double intensity = 0;
    double self = 0;
    for (int64_t i = 0; i < gas->count; i++) {
        self += pow(lengths[i % gas->element_count], 2);
        for (int64_t j = 0; j < gas->count; j++) {
            const double *a = gas->at + 3 * i;
            const double *b = gas->at + 3 * j;
            double x = q * sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
            intensity += lengths[i % gas->element_count] * lengths[j % gas->element_count] * (i == j ? 1 : sin(x) / x);
        }
    }
    assert_near(found, intensity, 1e-4 * fmax(intensity, self));
}

/* Also when it is saved and resumed after every chunk. */
static struct outcome assert_frames_keep(struct gas *gases, size_t count, const char *method, int values)
{
    in_case("%zu frames by %s", count, method);
    struct outcome whole = run_to_end(run_started(directory_of_gases(gases, count, method, values)));
    const double *q = array_of(&whole, "q").at;
    const double *intensities = array_of(&whole, "frame_intensity").at;
    for (size_t frame = 0; frame < count; frame++)
        for (int i = values - 1; i >= 0; i -= values / 4)
            assert_frame_keeps(&gases[frame], q[i], intensities[frame * (size_t)values + (size_t)i]);

    const char *directory = directory_of_gases(gases, count, method, values);
    struct run *run = run_started(directory);
    for (run_chunk(run, 0); !run->finished; run_chunk(run, run->work_total / 3)) {
        assert_ok(run_save(run, &last_error));
        double total = run->work_total;
        arena_release(run->arena);
        run = run_started(directory);
        assert_near(run->work_total, total, 1e-12 * total);
    }
    struct outcome resumed = run_to_end(run);
    assert_same_results(&whole, &resumed);
    return whole;
}

/* With so many values of q a batch holds 8 sets: the first three frames, and then a part of the fourth. */
static void frames_share_batches_and_span_them(void **state)
{
    struct gas gases[] = {{1, 1, 1}, {3, 2, 2}, {2, 1, 2}, {6, 4, 2}, {2, 2, 2}};
    assert_frames_keep(gases, COUNT_OF(gases), "direct", 60000);
    assert_frames_keep(gases, COUNT_OF(gases), "histogram", 60000);
}

/* The bins are chosen by the first frame and the last. */
static void a_frame_that_needs_finer_bins_starts_over(void **state)
{
    struct gas gases[] = {{200, 2, 60}, {130, 3, 60}, {200, 2, 9}, {200, 1, 60}};
    assert_that(assert_frames_keep(gases, COUNT_OF(gases), "histogram", 9).started_over);
}

/* Over the last frame's width, the second one's bins would be too many. */
static void finer_bins_need_reach_only_across_their_frame(void **state)
{
    const double *far_apart = (const double[]){0, 0, 0, 0, 0, 1e6};
    struct gas gases[] = {{2, 1, 1, far_apart}, {400, 1, 9}, {2, 1, 1, far_apart}};
    const char *directory = directory_of_gases(gases, COUNT_OF(gases), "histogram", 2);
    struct outcome outcome = run_to_end(run_started(directory));
    const double *intensities = array_of(&outcome, "frame_intensity").at;
    for (size_t frame = 0; frame < COUNT_OF(gases); frame++)
        assert_frame_keeps(&gases[frame], 12, intensities[2 * frame + 1]);
}

/* Its bins would fill a batch, and its checkpoint need not hold the empty ones. */
static void a_frame_with_a_stray_atom_costs_the_others_nothing(void **state)
{
    struct gas gases[] = {{150, 1, 9}, {150, 1, 9}, {2, 1, 1, (const double[]){0, 0, 0, 0, 0, 4000}}, {150, 1, 9}};
    assert_frames_keep(gases, COUNT_OF(gases), "histogram", 9);

    const char *directory = directory_of_gases(gases, COUNT_OF(gases), "histogram", 9);
    struct run *run = run_started(directory);
    for (; !run->finished; run_chunk(run, HUGE_VAL)) {
        assert_ok(run_save(run, &last_error));
        assert_that(tree_size(directory) < 4 * MIB);
    }
    arena_release(run->arena);
}

int test_frames(void)
{
    const struct CMUnitTest tests[] = {
        TEST(frames_share_batches_and_span_them),
        TEST(a_frame_that_needs_finer_bins_starts_over),
        TEST(finer_bins_need_reach_only_across_their_frame),
        TEST(a_frame_with_a_stray_atom_costs_the_others_nothing),
    };
    return cmocka_run_group_tests_name("frames", tests, NULL, NULL);
}
