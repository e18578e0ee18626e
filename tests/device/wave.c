/* Whole wave jobs against solutions in closed form. */
#include "tests/device/wave_checks.h"

#define HBAR 0.7
#define MASS 1.3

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
    return greatest_difference(psi_of(&outcome), expected, points);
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
        TEST(wave_error_falls_fourfold_when_the_step_is_halved),
        TEST(wave_series_of_a_free_packet_follow_the_formulas),
        TEST(wave_thinned_snapshots_of_a_free_packet_follow_the_formulas),
    };
    return cmocka_run_group_tests_name("wave", tests, NULL, NULL);
}
