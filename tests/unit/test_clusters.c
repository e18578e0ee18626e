/* Measuring and listing frames of unlike sizes, on any number of threads. */
#include "sim/atoms/clusters.h"
#include "sim/atoms/overlaps.h"
#include "sim/diffraction/diffraction.h"
#include "tests/unit/checks.h"

#include <omp.h>

enum { KINDS = 3, FRAMES = 8, ROW = 100 };
static const int thread_counts[] = {1, 3, 16};

/* Some are worth threads of their own, and some only together. */
static const int64_t sizes[FRAMES] = {180000, 1, 30000, 30000, 30000, 90001, 7, 2};

/* On a grid of 1 Å, but that the second atom of each frame lies on the first. */
static struct position position_of(int64_t frame, int64_t site)
{
    const int64_t steps[] = {site == 1 ? 0 : site % ROW, site / ROW % ROW, site / ROW / ROW};
    return (struct position){{(double)steps[0], (double)steps[1], (double)steps[2] + 0.1 * (double)frame}};
}

static int kind_of(int64_t frame, int64_t site)
{
    return (int)((site * site + frame) % 7 % KINDS);
}

static struct atoms trajectory(void)
{
    struct atoms atoms = {0};
    struct builder builder = builder_start(&atoms.structure, &scratch, &last_error);
    for (int kind = 0; kind < KINDS; kind++)
        builder_species_kind(&builder, (struct species){kind + 1});
    for (int64_t frame = 0; frame < FRAMES; frame++) {
        assert_ok(builder_begin_frame(&builder));
        for (int64_t site = 0; site < sizes[frame]; site++)
            assert_ok(builder_add(&builder, kind_of(frame, site), position_of(frame, site)));
    }
    return atoms;
}

static void assert_frame(const struct cluster *cluster, int64_t frame, const struct position *listed)
{
    struct bounds bounds = bounds_of(listed, sizes[frame]);
    assert_memory_equal(&cluster->bounds, &bounds, sizeof bounds);
    for (int kind = 0; kind < KINDS; kind++) {
        const struct position *first = listed;
        for (int64_t site = 0; site < sizes[frame]; site++)
            assert_that(kind_of(frame, site) != kind || squared_distance(*listed++, position_of(frame, site)) == 0);
        assert_int_equal(cluster->kind_counts[kind], listed - first);
    }
}

static void frames_are_measured_and_listed_alike_by_any_number_of_threads(void **state)
{
    const struct atoms original = trajectory();
    double radii[COUNT_OF(thread_counts)];
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        omp_set_num_threads(thread_counts[i]);
        struct atoms atoms = original;
        assert_ok(clusters_of_listed(&atoms, &scratch, &last_error));
        struct position *positions = arena_alloc(&scratch, (size_t)atoms.structure.count * sizeof *positions);
        atoms_list(&atoms, 0, 1, positions);
        atoms_list(&atoms, 1, FRAMES, positions + sizes[0]);
        for (int64_t frame = 0; frame < FRAMES; positions += sizes[frame++])
            assert_frame(&atoms.clusters[frame], frame, positions);

        assert_near(atoms_extent(&atoms), sqrt(2 * (ROW - 1) * (ROW - 1) + 17 * 17), 1e-12);
        radii[i] = atoms_radius_of_gyration(&atoms);
        assert_near(radii[i], sqrt((2 * (ROW * ROW - 1) + 18 * 18 - 1) / 12.0), 1e-5);
        assert_that(radii[i] == radii[0]);
        assert_ok(overlaps_check(&atoms, &scratch, &last_error));
        assert_contains(atoms.structure.warnings[0], "7 are within 0.5 Å of another, over all frames. In frame 1,");
    }
}

static void a_particle_is_listed_alike_by_any_number_of_threads(void **state)
{
    struct job *job = plan_of(json_of("{'type': 'diffraction', 'q': [1], 'structure': {'lattice': 'bcc', 'a': 4.1, "
                                      "'elements': ['Cs', 'Cl'], 'shape': {'sphere': {'diameter': 190}}}}"));
    assert_ok(job);
    const struct atoms *atoms = &((struct diffraction_plan *)job->plan)->atoms;
    size_t bytes = (size_t)atoms->clusters->count * sizeof(struct position);
    struct position *lists[COUNT_OF(thread_counts)];
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        omp_set_num_threads(thread_counts[i]);
        atoms_list(atoms, 0, 1, lists[i] = arena_alloc(&scratch, bytes));
        assert_memory_equal(lists[i], lists[0], bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(frames_are_measured_and_listed_alike_by_any_number_of_threads),
        TEST(a_particle_is_listed_alike_by_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
