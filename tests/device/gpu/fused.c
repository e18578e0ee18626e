/* A GPU's fused wave kernels against cuFFT: each job is run both ways, and all of its arrays must agree. An argument
 * picks some tests by name, with * as a wildcard. */
#include "sim/wave/ops.h"
#include "tests/device/harness.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

enum { SHORTEST = 32, LONGEST = 4096, STEPS = 30, FILLS_CARD = 1 << 18 };

/* Noise, so that every harmonic counts, and terms that differ along each axis. */
static const char *const initial_states[] = {
    "sin(7e5*x^2 + 1) + i*cos(9e5*x^2 + x)",
    "sin(7e5*x^2 + 3e5*x*y + 5e5*y^2) + i*cos(9e5*x^2 + 2e5*y^2 + x)",
    "sin(7e5*x^2 + 3e5*x*y + 5e5*y^2 + 4e5*z^2) + i*cos(9e5*x^2 + 2e5*y^2 + 6e5*z*x + z)",
};
static const char *const potentials[] = {"3*sin(x)", "3*sin(x) + 2*cos(2*y + x)",
                                         "3*sin(x) + 2*cos(2*y + x) + sin(z - y)"};

static struct wave_solver *open_plain(const struct wave_solver *outline)
{
    struct wave_solver plain = *outline;
    plain.is_plain = true;
    return wave_ops.open(&plain);
}

static struct outcome run_plain(const cJSON *spec)
{
    struct wave_ops *ops = arena_alloc(&scratch, sizeof *ops);
    *ops = wave_ops;
    ops->open = open_plain;
    struct run *run = run_open(directory_with(spec), backend.model);
    run->ops = ops;
    assert_ok(run_start(run));
    return run_to_end(run);
}

/* A mean over noise is far smaller than the terms that it is summed from, whose errors it has. */
static double size_of_terms(const struct outcome *outcome, const char *name)
{
    double largest_momentum = 0.7 * M_PI / 0.2;
    if (strcmp(name, "angular_momentum") == 0)
        return largest_momentum * (array_of(outcome, "std_x").at[0] + array_of(outcome, "std_y").at[0]);
    if (strncmp(name, "mean_p", 6) == 0)
        return largest_momentum;
    return strncmp(name, "mean_", 5) == 0 ? array_of(outcome, arena_printf(&scratch, "std_%s", name + 5)).at[0] : 0;
}

/* Returns whether any bit differs. */
static bool assert_array_agrees(const struct outcome *fused, const struct outcome *plain, const char *name,
                                double tolerance)
{
    struct values found = array_of(fused, name);
    struct values expected = array_of(plain, name);
    assert_int_equal(found.count, expected.count);
    double scale = size_of_terms(plain, name);
    double difference = 0;
    for (int64_t i = 0; i < found.count; i++) {
        assert_that(isfinite(found.at[i]));
        scale = fmax(scale, fabs(expected.at[i]));
        difference = fmax(difference, fabs(found.at[i] - expected.at[i]));
    }
    if (difference > tolerance * scale)
        check_failed(__FILE__, __LINE__, "%s differs by %g of its scale", name, difference / scale);
    return difference > 0;
}

/* The spacing is 0.2 on every axis. The stretches have 1, 2 and 27 steps, which is two graphs and a few more. */
static cJSON *noise_on(const int points[3], const char *precision, const char *more_keys)
{
    int dimensions = 1 + (points[1] > 0) + (points[2] > 0);
    cJSON *spec =
        json_of("{'type': 'wave', 'precision': '%s', 'hbar': 0.7, 'mass': 1.3, 'normalize': false,"
                " 'initial': '%s', 'potential': '%s', 'grid': {'min': -2}, 'time': {'end': 0.295, 'step': 0.01},"
                " 'output': {'samples': [0.01, 0.028, 0.295], 'snapshots': 1, 'fields': ['momentum_density']}}",
                precision, initial_states[dimensions - 1], potentials[dimensions - 1]);
    double ends[3] = {0.2 * points[0] - 2, 0.2 * points[1] - 2, 0.2 * points[2] - 2};
    json_set(json_get(spec, "grid"), "points", cJSON_CreateIntArray(points, dimensions));
    json_set(json_get(spec, "grid"), "max", cJSON_CreateDoubleArray(ends, dimensions));
    for (const cJSON *key = json_of("{%s}", more_keys)->child; key; key = key->next)
        json_set_copy(spec, key->string, key);
    return spec;
}

static void assert_fused_is_plain(const int points[3], const char *precision, const char *more_keys)
{
    in_case("%d × %d × %d, %s, %s", points[0], points[1], points[2], precision, more_keys);
    const cJSON *spec = noise_on(points, precision, more_keys);
    struct outcome fused = run_whole(spec);
    struct outcome plain = run_plain(spec);
    /* The same rounded factors act at every stage, so their errors add up in step, along each axis. */
    double epsilon = strcmp(precision, "single") == 0 ? FLT_EPSILON : DBL_EPSILON;
    double tolerance = 30 * epsilon * STEPS * (json_get(spec, "order") ? WAVE_MOST_STAGES : 1);
    bool took_another_way = false;
    for (const cJSON *entry = json_get(plain.manifest, "arrays")->child; entry; entry = entry->next) {
        const char *name = json_get_string(entry, "name", "");
        if (strncmp(name, "vort", 4) != 0) /* noise has them wherever rounding puts them */
            took_another_way |= assert_array_agrees(&fused, &plain, name, tolerance);
    }
    assert_that(took_another_way);
    struct outcome chunked = run_in_random_chunks(spec);
    assert_same_results(&fused, &chunked);
    arena_release(&scratch);
}

#define INTERACTING "'interaction': 1.5"

/* A sweep that fills the card has kernels of another shape. Its odd count leaves the last block part empty. */
static void check_lines(const char *precision)
{
    for (int n = SHORTEST; n <= LONGEST; n *= 2) {
        char sweep[128];
        snprintf(sweep, sizeof sweep, "'interaction': 'g', 'sweep': {'g': {'from': 0, 'to': 2, 'count': %d}}",
                 FILLS_CARD / n + 3);
        assert_fused_is_plain((int[3]){n}, precision, "");
        assert_fused_is_plain((int[3]){n}, precision, sweep);
    }
}

/* The kernels' shapes depend on how full the card is, too. */
static void check_planes(const char *precision)
{
    for (int size = FILLS_CARD / 8; size <= 8 * FILLS_CARD; size *= 8)
        for (int n = GREATER(SHORTEST, size / LONGEST); n <= LESSER(LONGEST, size / SHORTEST); n *= 2)
            assert_fused_is_plain((int[3]){n, size / n}, precision, INTERACTING);
}

static void check_boxes(const char *precision, int axis)
{
    for (int n = SHORTEST; n <= LONGEST; n *= 2) {
        int points[3] = {SHORTEST, SHORTEST, SHORTEST};
        points[(axis + 1) % 3] = n <= 256 ? 2 * FILLS_CARD / SHORTEST / n : SHORTEST;
        points[axis] = n;
        assert_fused_is_plain(points, precision, INTERACTING);
    }
}

static void check_terms(const char *precision, const int points[3])
{
    static const char *const in_any_grid[] = {
        "'order': 4, 'interaction': 1.5",
        "'potential': '2*sin(x - 3*t) + x^3*t/500 - i*exp(-r^2/(1 + t))', 'interaction': '1 + sin(9*t)', 'order': 4",
        "'potential': 'cos(2*x + t) + 3*exp(-400*(x - t)^2)'",
        "'potential': 'x > 2*t ? 1 : t', 'sweep': {'m': [1, 2, 3]}, 'mass': 'm', 'absorber': {'width': 2}",
        "'potential': 'sin(x) - i*cos(x)^2', 'absorber': {'width': 1.5, 'strength': 3}, 'interaction': 1.5",
        "'boundaries': 'walls', 'interaction': 1.5",
        "'mode': 'imaginary', 'interaction': '1 + t'",
    };
    static const char *const with_rotation[] = {
        "'rotation': 'W', 'sweep': {'W': [0, -0.8]}, 'order': 4, 'interaction': 1.5",
        "'rotation': 0.6, 'boundaries': 'walls'",
        "'rotation': 0.3, 'mode': 'imaginary'",
        "'rotation': 0.3, 'mode': 'imaginary', 'boundaries': 'walls'",
    };
    for (size_t i = 0; i < COUNT_OF(in_any_grid); i++)
        assert_fused_is_plain(points, precision, in_any_grid[i]);
    for (size_t i = 0; i < COUNT_OF(with_rotation) && points[1] > 0; i++)
        assert_fused_is_plain(points, precision, with_rotation[i]);
}

static void check_walls(const char *precision)
{
    for (int n = SHORTEST; n <= LONGEST; n *= 2) {
        assert_fused_is_plain((int[3]){n}, precision, "'boundaries': 'walls'");
        assert_fused_is_plain((int[3]){n, SHORTEST * LONGEST / n}, precision, "'boundaries': 'walls'");
    }
}

static void every_length_agrees_in_1d(void **precision)
{
    check_lines(*precision);
}

static void every_length_agrees_in_2d(void **precision)
{
    check_planes(*precision);
}

static void every_length_agrees_along_x_in_3d(void **precision)
{
    check_boxes(*precision, 0);
}

static void every_length_agrees_along_y_in_3d(void **precision)
{
    check_boxes(*precision, 1);
}

static void every_length_agrees_along_z_in_3d(void **precision)
{
    check_boxes(*precision, 2);
}

static void every_length_agrees_between_walls(void **precision)
{
    check_walls(*precision);
}

static void every_term_agrees_in_1d_and_2d(void **precision)
{
    check_terms(*precision, (int[3]){512});
    check_terms(*precision, (int[3]){64, 128});
    /* A moving potential is worked out ahead in several runs for the first of these, and in the kernel for the other.
     */
    assert_fused_is_plain((int[3]){4096}, *precision,
                          "'potential': 'sin(x - w*t) - i*t', 'order': 4, 'sweep': {'w': [1, 2, 3, 4, 5]}");
    assert_fused_is_plain((int[3]){512}, *precision,
                          "'potential': 'sin(x - w*t) - i*t', 'sweep': {'w': {'from': 1, 'to': 2, 'count': 99}}");
}

static void every_term_agrees_in_3d(void **precision)
{
    check_terms(*precision, (int[3]){128, 32, 64});
    assert_fused_is_plain((int[3]){32, 32, 32}, *precision, INTERACTING);
    assert_fused_is_plain((int[3]){1024, 512}, *precision, "'rotation': 0.05, 'potential': 'sin(x*t)', " INTERACTING);
}

/* The phases in such a wall mean nothing, and the job says so, but they are still only phases. */
static void a_huge_potential_keeps_the_norm(void **precision)
{
    struct outcome outcome =
        run_whole(noise_on((int[3]){64, 64}, *precision, "'potential': '10^(3*x)', 'normalize': 1"));
    assert_near(number_in(outcome.summary, "norm"), 1, 1e-4);
}

static void a_potential_that_turns_to_nan_fails_the_job(void **precision)
{
    struct run *run =
        run_started(directory_with(noise_on((int[3]){64, 64}, *precision, "'potential': 'sqrt((t - 0.1)*(t - 0.2))'")));
    while (run_advance(run, 1))
        assert_that(!run->finished);
    assert_contains(last_error.detail, "not finite");
}

#define IN_PRECISION(test, precision)                                     \
    {                                                                     \
#test "_in_" precision, test, checks_begin, checks_end, precision \
    }
#define IN_BOTH_PRECISIONS(test) IN_PRECISION(test, "double"), IN_PRECISION(test, "single")

int main(int argc, char **argv)
{
    start_device_tests(argc, argv);
    const struct CMUnitTest tests[] = {
        IN_BOTH_PRECISIONS(every_length_agrees_in_1d),
        IN_BOTH_PRECISIONS(every_length_agrees_in_2d),
        IN_BOTH_PRECISIONS(every_length_agrees_along_x_in_3d),
        IN_BOTH_PRECISIONS(every_length_agrees_along_y_in_3d),
        IN_BOTH_PRECISIONS(every_length_agrees_along_z_in_3d),
        IN_BOTH_PRECISIONS(every_length_agrees_between_walls),
        IN_BOTH_PRECISIONS(every_term_agrees_in_1d_and_2d),
        IN_BOTH_PRECISIONS(every_term_agrees_in_3d),
        IN_BOTH_PRECISIONS(a_huge_potential_keeps_the_norm),
        IN_BOTH_PRECISIONS(a_potential_that_turns_to_nan_fails_the_job),
    };
    return cmocka_run_group_tests_name("fused", tests, NULL, NULL);
}
