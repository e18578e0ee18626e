/* The wave's fast steps against its plain ones, the plain ones against a naive transform, and whole jobs against
 * solutions in closed form. */
#include "sim/wave/ops.h"
#include "tests/device/harness.h"

#include <complex.h>
#include <inttypes.h>

#define HBAR 0.7
#define MASS 1.3
#define STEP 0.01

struct shape {
    int dimensions;
    int64_t points[3];
};

/* A random state and potential, on the host. */
struct problem {
    struct grid grid;
    double interaction;
    const double *potential;
    const double complex *psi;
};

/* The same on the device. */
struct wave {
    struct device *device;
    struct wave_system system;
    struct wave_solver *solver;
};

static struct problem random_problem(struct shape shape, double interaction)
{
    struct grid grid = {.dimensions = shape.dimensions, .points = {1, 1, 1}, .size = 1, .cell_volume = 1};
    for (int axis = 0; axis < shape.dimensions; axis++) {
        grid.points[axis] = shape.points[axis];
        grid.size *= shape.points[axis];
        grid.spacing[axis] = 0.1 + 0.03 * axis;
        grid.max[axis] = grid.spacing[axis] * (double)shape.points[axis];
        grid.cell_volume *= grid.spacing[axis];
    }
    in_case("%" PRId64 " × %" PRId64 " × %" PRId64 ", g = %g", grid.points[0], grid.points[1], grid.points[2],
            interaction);
    struct problem problem = {grid, interaction, random_values(grid.size, -20, 20)};
    problem.psi = (const void *)random_values(2 * grid.size, -1, 1);
    return problem;
}

static struct wave open_wave(const struct problem *problem)
{
    struct device *device = open_device();
    size_t size = (size_t)problem->grid.size;
    struct wave_system system = {problem->grid, HBAR, MASS, problem->interaction};
    system.potential = uploaded(device, problem->potential, size * sizeof(double));
    system.psi = uploaded(device, problem->psi, size * sizeof *system.psi);
    system.work = uploaded(device, problem->psi, size * sizeof *system.psi);
    for (int axis = 0; axis < 3; axis++) {
        system.drift_factors[axis] =
            device->ops->allocate(device, (size_t)problem->grid.points[axis] * sizeof *system.psi);
        assert_ok(system.drift_factors[axis]);
    }
    struct wave wave = {device, system, wave_ops.open(device, &system)};
    assert_ok(wave.solver);
    return wave;
}

static const double complex *psi_of(const struct wave *wave)
{
    return downloaded(wave->device, wave->system.psi, (size_t)wave->system.grid.size * sizeof(double complex));
}

static double greatest_difference(const double complex *a, const double complex *b, int64_t count)
{
    double greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        assert_that(isfinite(cabs(a[i] - b[i])));
        greatest = fmax(greatest, cabs(a[i] - b[i]));
    }
    return greatest;
}

/* 37 steps are two of a GPU's graphs and a few more. The step changes after the graph has been recorded. */
static void assert_leapfrog_is_drifts_and_kicks(struct shape shape)
{
    static const struct {
        double step;
        int64_t count;
    } stretches[] = {{STEP, 1}, {STEP, 0}, {STEP, 37}, {0.6 * STEP, 18}};

    for (int interaction = 0; interaction <= 2; interaction += 2) {
        struct problem problem = random_problem(shape, interaction);
        struct wave fast = open_wave(&problem);
        struct wave plain = open_wave(&problem);
        for (size_t i = 0; i < COUNT_OF(stretches); i++) {
            assert_ok(wave_ops.set_step(fast.solver, stretches[i].step));
            assert_ok(wave_ops.leapfrog(fast.solver, stretches[i].count));
            assert_ok(wave_ops.set_step(plain.solver, stretches[i].step));
            for (int64_t step = 0; step < stretches[i].count; step++)
                assert_ok(wave_ops.drift(plain.solver) && wave_ops.half_kick(plain.solver) &&
                          wave_ops.half_kick(plain.solver));
            assert_near(greatest_difference(psi_of(&fast), psi_of(&plain), problem.grid.size), 0, 1e-12);
        }
        arena_release(&scratch);
    }
}

static void wave_leapfrog_equals_plain_steps_at_every_power_of_two(void **state)
{
    for (int64_t points = 2; points <= 16384; points *= 2)
        assert_leapfrog_is_drifts_and_kicks((struct shape){1, {points}});
}

static void wave_leapfrog_equals_plain_steps_at_awkward_sizes(void **state)
{
    static const struct shape shapes[] = {
        {1, {1}},     {1, {3}},      {1, {1009}},    {1, {4097}},     {2, {17, 30}},     {2, {1, 64}},
        {2, {64, 1}}, {2, {32, 32}}, {3, {5, 7, 9}}, {3, {2, 1, 33}}, {3, {33, 30, 35}},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_leapfrog_is_drifts_and_kicks(shapes[i]);
}

/* Splits each line along the axis into plane waves, turns each by its own energy, and adds them up again. */
static void naive_drift(const struct grid *grid, int axis, double complex *psi)
{
    int64_t n = grid->points[axis];
    int64_t stride = (axis < 1 ? grid->points[1] : 1) * (axis < 2 ? grid->points[2] : 1);
    double complex *roots = arena_alloc(&scratch, (size_t)n * sizeof *roots);
    double complex *amplitudes = arena_alloc(&scratch, (size_t)n * sizeof *amplitudes);
    for (int64_t j = 0; j < n; j++)
        roots[j] = cexp(2 * M_PI * I * (double)j / (double)n);

    for (int64_t line = 0; line < grid->size / n; line++) {
        double complex *values = psi + line / stride * stride * n + line % stride;
        for (int64_t m = 0; m < n; m++) {
            double k = 2 * M_PI * (double)LESSER(m, n - m) / grid->max[axis];
            amplitudes[m] = 0;
            for (int64_t j = 0; j < n; j++)
                amplitudes[m] += values[j * stride] * conj(roots[j * m % n]);
            amplitudes[m] *= cexp(-I * HBAR * k * k * STEP / (2 * MASS)) / (double)n;
        }
        for (int64_t j = 0; j < n; j++) {
            values[j * stride] = 0;
            for (int64_t m = 0; m < n; m++)
                values[j * stride] += amplitudes[m] * roots[j * m % n];
        }
    }
}

static const double complex *naive_step(const struct problem *problem)
{
    const struct grid *grid = &problem->grid;
    double complex *psi = arena_alloc(&scratch, (size_t)grid->size * sizeof *psi);
    for (int64_t i = 0; i < grid->size; i++)
        psi[i] = problem->psi[i];
    for (int axis = 0; axis < grid->dimensions; axis++)
        naive_drift(grid, axis, psi);
    for (int64_t i = 0; i < grid->size; i++)
        psi[i] *= cexp(-I * (problem->potential[i] + problem->interaction * pow(cabs(psi[i]), 2)) * STEP / HBAR);
    return psi;
}

static void wave_step_equals_a_naive_fourier_transform(void **state)
{
    static const struct shape shapes[] = {{1, {16}},    {1, {45}},    {1, {512}},    {1, {2048}},
                                          {2, {12, 7}}, {2, {1, 10}}, {3, {5, 6, 4}}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        for (int interaction = -3; interaction <= 0; interaction += 3) {
            struct problem problem = random_problem(shapes[i], interaction);
            struct wave wave = open_wave(&problem);
            assert_ok(wave_ops.set_step(wave.solver, STEP) && wave_ops.leapfrog(wave.solver, 1));
            assert_near(greatest_difference(psi_of(&wave), naive_step(&problem), problem.grid.size), 0, 1e-13);
        }
    }
}

/* The ground state of V = x²/2, let go at x = 2, keeps its shape. */
static double complex coherent_state(double x, double t)
{
    double centre = 2 * cos(t);
    double momentum = -2 * sin(t);
    return cexp(-pow(x - centre, 2) / 2 + I * (momentum * (x - centre / 2) - t / 2));
}

/* So does this, for g = −1. */
static double complex moving_soliton(double x, double t)
{
    return 2 / cosh(2 * (x - t)) * cexp(I * (x + 1.5 * t));
}

static double error_at_end(const char *keys, int points, double step, double complex (*exact)(double x, double t))
{
    struct outcome outcome =
        run_whole(json_of("{'type': 'wave', 'grid': {'points': %d, 'min': -16, 'max': 16}, 'normalize': false, %s,"
                          " 'time': {'end': 1, 'step': %g}, 'output': {'snapshots': 1, 'samples': 3}}",
                          points, keys, step));
    double complex *expected = arena_alloc(&scratch, (size_t)points * sizeof *expected);
    for (int j = 0; j < points; j++)
        expected[j] = exact(-16 + 32.0 * j / points, 1);
    return greatest_difference((const void *)array_of(&outcome, "psi").at, expected, points);
}

static void assert_second_order(const char *keys, double complex (*exact)(double x, double t))
{
    for (int points = 511; points <= 512; points++) {
        in_case("%s on %d points", keys, points);
        double coarse = error_at_end(keys, points, 0.002, exact);
        double fine = error_at_end(keys, points, 0.001, exact);
        assert_near(coarse / fine, 4, 0.02);
    }
}

static void wave_error_falls_fourfold_when_the_step_is_halved(void **state)
{
    assert_second_order("'initial': 'exp(-(x - 2)^2/2)', 'potential': 'x^2/2'", coherent_state);
    assert_second_order("'initial': '2*sech(2*x)*exp(i*x)', 'interaction': -1", moving_soliton);
}

static const double centre[3] = {-1, 0.5, 0.25};
static const double width[3] = {0.9, 1, 0.8};
static const double momentum[3] = {0.7, -0.4, 0.3};

/* A free packet, which the splitting follows exactly, at t = 1. */
static struct outcome run_free_packet(void)
{
    return run_whole(
        json_of("{'type': 'wave', 'grid': {'points': [45, 40, 48], 'min': [-10, -9, -8], 'max': 9}, 'hbar': %g,"
                " 'mass': %g, 'normalize': 3, 'potential': 2, 'time': {'end': 1, 'step': 0.25}, 'initial': {'gaussian':"
                " {'center': [-1, 0.5, 0.25], 'width': [0.9, 1, 0.8], 'momentum': [0.7, -0.4, 0.3]}}, 'output':"
                " {'snapshots': 1, 'samples': 2, 'stride': 2, 'observables': {'height': 'z'}}}",
                HBAR, MASS));
}

static double spread_width(int axis)
{
    return hypot(width[axis], HBAR / (2 * MASS * width[axis]));
}

static double moved_centre(int axis)
{
    return centre[axis] + momentum[axis] / MASS;
}

static void wave_series_of_a_free_packet_follow_the_formulas(void **state)
{
    const cJSON *summary = run_free_packet().summary;
    double kinetic = 0;
    for (int axis = 0; axis < 3; axis++) {
        char name = (char)('x' + axis);
        assert_near(number_in(summary, arena_printf(&scratch, "mean_%c", name)), moved_centre(axis), 1e-9);
        assert_near(number_in(summary, arena_printf(&scratch, "std_%c", name)), spread_width(axis), 1e-9);
        assert_near(number_in(summary, arena_printf(&scratch, "mean_p%c", name)), momentum[axis], 1e-9);
        kinetic += (pow(momentum[axis], 2) + pow(HBAR / (2 * width[axis]), 2)) / (2 * MASS);
    }
    assert_near(number_in(summary, "norm"), 3, 1e-12);
    assert_near(number_in(summary, "kinetic_energy"), kinetic, 1e-9);
    assert_near(number_in(summary, "energy"), kinetic + 2, 1e-9);
    assert_near(number_in(summary, "angular_momentum"), centre[0] * momentum[1] - centre[1] * momentum[0], 1e-9);
    assert_near(number_in(summary, "observable_height"), 3 * moved_centre(2), 1e-9);
}

/* Checks an array against three times a normal distribution, over the coordinates PREFIX + x, y and z. */
static void assert_normal(const struct outcome *outcome, const char *name, const char *prefix, const double mean[3],
                          const double deviation[3])
{
    struct values coordinates[3];
    for (int axis = 0; axis < 3; axis++)
        coordinates[axis] = array_of(outcome, arena_printf(&scratch, "%s%c", prefix, 'x' + axis));
    struct values density = array_of(outcome, name);
    assert_int_equal(density.count, 23 * 20 * 24);
    for (int64_t index = 0; index < density.count; index++) {
        double expected = 3;
        int64_t rest = index;
        for (int axis = 2; axis >= 0; axis--) {
            double u = (coordinates[axis].at[rest % coordinates[axis].count] - mean[axis]) / deviation[axis];
            expected *= exp(-u * u / 2) / (sqrt(2 * M_PI) * deviation[axis]);
            rest /= coordinates[axis].count;
        }
        assert_near(density.at[index], expected, 1e-7);
    }
}

static void wave_thinned_snapshots_of_a_free_packet_follow_the_formulas(void **state)
{
    struct outcome outcome = run_free_packet();
    double mean[2][3];
    double deviation[2][3];
    for (int axis = 0; axis < 3; axis++) {
        mean[0][axis] = moved_centre(axis);
        deviation[0][axis] = spread_width(axis);
        mean[1][axis] = momentum[axis] / HBAR;
        deviation[1][axis] = 1 / (2 * width[axis]);
    }
    assert_normal(&outcome, "density", "", mean[0], deviation[0]);
    assert_normal(&outcome, "momentum_density", "k", mean[1], deviation[1]);
}

int test_wave(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wave_leapfrog_equals_plain_steps_at_every_power_of_two),
        TEST(wave_leapfrog_equals_plain_steps_at_awkward_sizes),
        TEST(wave_step_equals_a_naive_fourier_transform),
        TEST(wave_error_falls_fourfold_when_the_step_is_halved),
        TEST(wave_series_of_a_free_packet_follow_the_formulas),
        TEST(wave_thinned_snapshots_of_a_free_packet_follow_the_formulas),
    };
    return cmocka_run_group_tests_name("wave", tests, NULL, NULL);
}
