/* Brief jobs that between them reach each kind of kernel, with few launches. A race would show as bits that do not
 * repeat, and they are short enough for compute-sanitizer, under which the other tests take hours. */
#include "tests/device/harness.h"

#define WAVE(points) \
    "{'type': 'wave', 'grid': {'points': " points ", 'min': -8, 'max': 8}, 'initial': '(x + 2*i)*exp(-r^2/2)', "
#define WAVE_OUTPUT "'output': {'snapshots': 1, 'samples': 2, 'fields': ['density', 'phase', 'momentum_density']}"
#define STEPS "'time': {'end': 0.003, 'step': 0.001}, " WAVE_OUTPUT "}"
#define TRAP "'potential': 'r^2/2', "
#define MOVING "'potential': 'r^2/2 + x*sin(t)', 'interaction': '1 + t', "

static const char *const waves[] = {
    WAVE("256") TRAP "'time': {'end': 0.03, 'step': 0.001}, " WAVE_OUTPUT "}",
    WAVE("4096") MOVING "'order': 4, 'absorber': {'width': 2}, " STEPS,
    WAVE("64") "'potential': 'a*x^2', 'sweep': {'a': [1, 2, 3]}, 'precision': 'single', 'boundaries': 'walls', " STEPS,
    WAVE("[64, 32]") TRAP "'interaction': 5, 'rotation': 0.3, 'time': {'end': 0.016, 'step': 0.001}, " WAVE_OUTPUT "}",
    WAVE("[32, 64]") TRAP "'boundaries': 'walls', 'rotation': 0.3, " STEPS,
    WAVE("[32, 64, 32]") MOVING STEPS,
    WAVE("[15, 12, 10]") MOVING "'boundaries': 'walls', " STEPS,
    WAVE("[30, 27]") TRAP "'mode': 'imaginary', " STEPS,
    WAVE("[32, 32]") TRAP "'mode': 'ground_state', 'states': 2, 'tolerance': 0.1}",
};

#define HEAT(points)                                                                    \
    "{'type': 'heat', 'grid': {'points': " points ", 'max': 1}, 'initial': '20 + 9*x'," \
    " 'boundaries': {'x_min': {'temperature': 30}, 'x_max': {'flux': 500}}, "
#define COPPER "'material': 'copper', "
#define PARTS                                                                                                       \
    "'regions': [{'where': 'x > 0.7', 'material': 'iron'}, {'where': 'r < 0.2', 'convection': {'h': 8, 'ambient': " \
    "5}}], "
#define BY(method)       \
    "'method': '" method \
    "', 'time': {'end': 0.09, 'step': 0.01}, 'output': {'snapshots': 1, 'samples': 2, 'stride': 3}}"

static const char *const bodies[] = {
    HEAT("301") "'material': 'iron', " BY("explicit"),
    HEAT("[48, 40, 36]") COPPER BY("explicit"),
    HEAT("[33, 47, 67]") COPPER "'precision': 'single', " BY("explicit"),
    HEAT("[17, 9, 36]") COPPER PARTS "'source': '1e5*x*t', " BY("explicit"),
    HEAT("[17, 19]") "'material': {'conductivity': '1 + T', 'density': 900, 'specific_heat': 900}, " BY("explicit"),
    HEAT("[18, 9, 35]") COPPER BY("spectral"),
    HEAT("[9, 7]") COPPER PARTS BY("implicit"),
    HEAT("[24, 17, 21]") COPPER PARTS "'mode': 'steady'}",
};

#define SPHERE(method, diameter)                                                                            \
    "{'type': 'diffraction', 'method': '" method "', 'q': {'from': 0, 'to': 12, 'count': 70}, 'structure':" \
    " {'lattice': 'fcc', 'a': 4.078, 'elements': ['Au'], 'shape': {'sphere': {'diameter': " diameter "}}}}"

static const char *const patterns[] = {SPHERE("direct", "18"), SPHERE("histogram", "30"), SPHERE("lattice", "40")};

static void assert_repeats(const cJSON *spec)
{
    in_case("%.600s", json_text(&scratch, spec));
    struct outcome first = run_whole(spec);
    struct outcome second = run_whole(spec);
    assert_same_results(&first, &second);
}

static void tour_of_waves_repeats(void **state)
{
    for (size_t i = 0; i < COUNT_OF(waves); i++)
        assert_repeats(json_of("%s", waves[i]));
}

static void tour_of_heat_repeats(void **state)
{
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_repeats(json_of("%s", bodies[i]));
    /* Too large for bricks, so a GPU sweeps it. */
    if (backend.machine.is_gpu)
        assert_repeats(json_of(HEAT("[130, 129, 131]") COPPER BY("explicit")));
}

static void tour_of_atoms_repeats(void **state)
{
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        assert_repeats(json_of("%s", patterns[i]));
    assert_repeats(small_descriptors_job("evaluate"));
}

int test_tour(void)
{
    const struct CMUnitTest tests[] = {TEST(tour_of_waves_repeats), TEST(tour_of_heat_repeats),
                                       TEST(tour_of_atoms_repeats)};
    return cmocka_run_group_tests_name("tour", tests, NULL, NULL);
}
