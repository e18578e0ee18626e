/* The run loop sizes its chunks by the clock, so a job repeats only if its bits do not depend on them. */
#include "tests/device/wave_checks.h"

enum { ATTEMPTS = 2 };

static void assert_chunks_do_not_matter(const cJSON *spec)
{
    in_case("%s", json_text(&scratch, spec));
    struct outcome whole = run_whole(spec);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct outcome chunked = run_in_random_chunks(spec);
        assert_that(chunked.chunks > whole.chunks);
        assert_same_results(&whole, &chunked);
    }
}

static void wave_has_the_same_bits_in_any_chunks(void **state)
{
    static const char *const grids[] = {"256", "243", "[24, 15]"};
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        for (int interaction = 0; interaction < 2; interaction++)
            assert_chunks_do_not_matter(
                json_of("{'type': 'wave', 'grid': {'points': %s, 'min': -8, 'max': 8}, 'interaction': %d,"
                        " 'initial': {'gaussian': {'center': 1, 'width': 0.8, 'momentum': 1}}, 'potential': 'r^2/2',"
                        " 'time': {'end': 1, 'step': 0.001}, 'output': {'snapshots': [0.123, 1], 'samples': 4,"
                        " 'fields': ['wavefunction', 'momentum_density'], 'observables': {'right': 'x > 0'}}}",
                        grids[i], interaction));
    for (const char *const *keys = wave_jobs_of_every_kind; *keys; keys++)
        assert_chunks_do_not_matter(wave_job("%s", *keys));
}

static void heat_has_the_same_bits_in_any_chunks(void **state)
{
    static const struct {
        const char *points, *probe;
        double end;
    } bodies[] = {{"301", "[0.3]", 20}, {"[33, 70]", "[0.3, 1]", 200}, {"[17, 9, 35]", "[0.3, 1, 0]", 500}};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_chunks_do_not_matter(
            json_of("{'type': 'heat', 'grid': {'points': %s, 'max': 1}, 'material': 'copper', 'initial': '50*sin(9*r)',"
                    " 'method': 'explicit',"
                    " 'source': '1e5*cos(5*x)', 'boundaries': {'default': {'temperature': 5}, 'x_max': {'flux': 1e4}},"
                    " 'time': {'end': %g}, 'probes': {'p': %s}, 'output': {'snapshots': 3, 'samples': 4, 'stride': 2}}",
                    bodies[i].points, bodies[i].end, bodies[i].probe));
}

static cJSON *gold_sphere(double diameter, const char *method)
{
    return json_of("{'type': 'diffraction', 'method': '%s', 'q': {'from': 0, 'to': 12, 'count': 70}, 'structure':"
                   " {'lattice': 'fcc', 'a': 4.078, 'elements': ['Au'], 'shape': {'sphere': {'diameter': %g}}}}",
                   method, diameter);
}

static void diffraction_by_the_direct_sum_has_the_same_bits_in_any_chunks(void **state)
{
    assert_chunks_do_not_matter(gold_sphere(24, "direct"));
}

static void diffraction_by_histogram_has_the_same_bits_in_any_chunks(void **state)
{
    assert_chunks_do_not_matter(gold_sphere(backend.machine.is_gpu ? 200 : 40, "histogram"));
}

static void diffraction_by_lattice_has_the_same_bits_in_any_chunks(void **state)
{
    assert_chunks_do_not_matter(gold_sphere(backend.machine.is_gpu ? 400 : 66, "lattice"));
}

static void descriptors_have_the_same_bits_in_any_chunks(void **state)
{
    assert_chunks_do_not_matter(small_descriptors_job("evaluate"));
    assert_chunks_do_not_matter(small_descriptors_job("relax"));
}

int test_chunks(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wave_has_the_same_bits_in_any_chunks),
        TEST(heat_has_the_same_bits_in_any_chunks),
        TEST(diffraction_by_the_direct_sum_has_the_same_bits_in_any_chunks),
        TEST(diffraction_by_histogram_has_the_same_bits_in_any_chunks),
        TEST(diffraction_by_lattice_has_the_same_bits_in_any_chunks),
        TEST(descriptors_have_the_same_bits_in_any_chunks),
    };
    return cmocka_run_group_tests_name("chunks", tests, NULL, NULL);
}
