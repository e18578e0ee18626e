/* Sweeps of the real types. What a batch does is in batches.c. */
#include "tests/device/harness.h"

#include <string.h>

/* Each depends on the constants A and B. */
static const char *const jobs[] = {
    "'type': 'heat', 'grid': {'points': [20, 9], 'max': 1}, 'initial': 'A*sin(9*r)', 'time': {'end': 300},"
    " 'material': {'conductivity': '100*B', 'density': 8940, 'specific_heat': 385}, 'probes': {'p': [0.3, 'A/4']},"
    " 'boundaries': {'default': {'temperature': 5}}, 'output': {'snapshots': 3, 'samples': 4}, 'method': 'explicit'",
    "'type': 'diffraction', 'q': {'from': 0, 'to': 6, 'count': 20}, 'structure': {'lattice': 'hcp', 'a': '2 + B/4',"
    " 'elements': ['Ti'], 'shape': {'sphere': {'diameter': '6*A'}}}",
    "'type': 'wave', 'grid': {'points': 128, 'min': -9, 'max': 9}, 'potential': 'A*x^2/2', 'interaction': 'B',"
    " 'initial': {'gaussian': {'center': 'B/2', 'width': 0.8}}, 'time': {'end': 0.2, 'step': 0.005},"
    " 'output': {'snapshots': 2, 'samples': 3}",
    "'type': 'descriptors', 'structure': {'lattice': 'hcp', 'a': '2 + B/4', 'elements': ['Ti']}, 'cutoff': '3 + A',"
    " 'l_max': 3, 'radial_widths': ['B/10', 0.5]",
    "'type': 'descriptors', 'mode': 'relax', 'structure': {'elements': ['Au'], 'positions': [[0, 0, 0], [0, 2, 'B']]},"
    " 'network': {'cutoff': '5 + A/4', 'angular_widths': [], 'radial_widths': [0.7, 0.1],"
    " 'layers': [{'weights': [['20*A'], [-2]]}]}",
};

static cJSON *swept(const char *job)
{
    in_case("%s", job);
    return json_of("{%s, 'sweep': {'A': [3, 1], 'half': [0.5, 1, 1.5]}, 'constants': {'B': '2*half'}}", job);
}

static void assert_holds_point(const struct outcome *sweep, int64_t point, const struct outcome *alone)
{
    for (const cJSON *entry = json_get(alone->manifest, "arrays")->child; entry; entry = entry->next) {
        struct array array = array_described(entry);
        in_case("%s of point %d", array.name, (int)point);
        bool is_coordinate = array.layout.rank == 1 && strcmp(array.name, array.axes[0]) == 0;
        struct values own = array_of(alone, array.name);
        struct values all = array_of(sweep, array.name);
        assert_that(all.count == (is_coordinate ? 1 : 6) * own.count);
        for (int64_t i = 0; i < own.count; i++)
            assert_near(all.at[(is_coordinate ? 0 : point) * own.count + i], own.at[i], 1e-11 * (1 + fabs(own.at[i])));
    }
}

/* The sweep runs from its filled-in spec, as under the daemon, so no point's default may have got into that. */
static void each_point_agrees_with_the_job_run_alone(void **state)
{
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        const struct job *job = plan_of(swept(jobs[i]));
        assert_ok(job);
        struct outcome sweep = run_whole(job->spec);
        for (int point = 0; point < 6; point++) {
            struct outcome alone =
                run_whole(json_of("{%s, 'constants': {'A': %d, 'B': %d}}", jobs[i], point < 3 ? 3 : 1, 1 + point % 3));
            assert_holds_point(&sweep, point, &alone);
        }
    }
}

static void a_sweep_has_the_same_bits_in_any_chunks_and_after_any_stops(void **state)
{
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct outcome whole = run_whole(swept(jobs[i]));
        const char *directory = directory_with(swept(jobs[i]));
        struct run *run = run_started(directory);
        int saves = 0;
        for (run_chunk(run, 0); !run->finished;
             run_chunk(run, saves++ % 2 * run->work_total * random_between(0, 0.4))) {
            assert_ok(run_save(run, &last_error));
            run_chunk(run, run->work_total * random_between(0, 0.3));
            arena_release(run->arena);
            run = run_started(directory);
        }
        assert_that(saves >= 2);
        struct outcome resumed = run_to_end(run);
        assert_same_results(&whole, &resumed);
    }
}

static void texts_in_the_summary_are_listed(void **state)
{
    struct outcome outcome = run_whole(json_of(
        "{'type': 'diffraction', 'sweep': {'n': [1, 2, 1]}, 'q': [1], 'method': 'direct', 'structure': {'lattice':"
        " 'sc', 'a': 3, 'elements': ['Po'], 'shape': {'cells': ['n', 1, 1]}}}"));
    assert_string_equal(json_get_string(outcome.summary, "formula", ""), "Po, Po2");
    assert_string_equal(json_get_string(outcome.summary, "method", ""), "direct");
}

int test_sweeps(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_point_agrees_with_the_job_run_alone),
        TEST(a_sweep_has_the_same_bits_in_any_chunks_and_after_any_stops),
        TEST(texts_in_the_summary_are_listed),
    };
    return cmocka_run_group_tests_name("sweeps", tests, NULL, NULL);
}
