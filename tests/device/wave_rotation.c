/* Waves in a rotating frame. */
#include "tests/device/wave_checks.h"

/* A free packet is the one at rest, seen from axes that have turned by Ωt. */
static void check_free_packet(const char *keys, double rotation, double within)
{
    struct outcome outcome =
        run_wave("%s, 'rotation': %g, 'hbar': 0.5, 'mass': 2, 'initial': 'exp(-(x - 1)^2/2 - y^2/2 + i*y)',"
                 " 'normalize': false, 'time': {'end': 1, 'step': 1}, 'output': {'snapshots': 1, 'samples': 2}",
                 keys, rotation);
    struct values x = array_of(&outcome, "x");
    struct values y = array_of(&outcome, "y");
    int64_t depth = array_of(&outcome, "potential").count / (x.count * y.count);
    const double complex *psi = psi_of(&outcome);
    const double tau = 0.25; /* ħt/m */
    for (int64_t i = 0; i < x.count * y.count * depth; i++) {
        double complex at_rest = (x.at[i / depth / y.count] + I * y.at[i / depth % y.count]) * cexp(I * rotation);
        double complex exponent = -pow(cabs(at_rest - 1 - I * tau), 2) / (2 * (1 + I * tau));
        assert_near(cabs(psi[i] - cexp(exponent + I * (cimag(at_rest) - tau / 2)) / (1 + I * tau)), 0, within);
    }
    assert_near(number_in(outcome.summary, "angular_momentum"), 0.5, within);
    assert_near(number_in(outcome.summary, "energy"), 0.125 - rotation * 0.5, within);
}

static void wave_rotation_is_exact_at_any_step_without_a_potential(void **state)
{
    check_free_packet("'grid': {'points': [64, 64], 'min': -9, 'max': 9}", 0.9, 1e-7);
    check_free_packet("'grid': {'points': [63, 60], 'min': -9, 'max': [9, 10]}, 'order': 4", -0.9, 1e-7);
    check_free_packet("'grid': {'points': [64, 60, 2], 'min': -9, 'max': 9}", 3.1, 1e-6);
    check_free_packet("'grid': {'points': [128, 128], 'min': -8, 'max': 8}, 'boundaries': 'walls'", 0.3, 1e-6);
}

static void wave_in_a_trap_that_turns_is_the_same_in_either_frame(void **state)
{
    const char *keys = "'grid': {'points': [32, 32], 'min': -6, 'max': 6}, 'initial': {'gaussian': {'width': 0.7,"
                       " 'center': [0.5, 0]}}, 'interaction': 2, 'order': 4, 'time': {'end': 1, 'step': 0.05},"
                       " 'output': {'samples': 2, 'snapshots': 1}";
    struct outcome turning = run_wave("%s, 'potential': 'r^2/2 + x^2/4', 'rotation': 0.6", keys);
    struct outcome fixed = run_wave("%s, 'potential': 'r^2/2 + (x*cos(0.6*t) + y*sin(0.6*t))^2/4'", keys);
    double complex centre = number_in(turning.summary, "mean_x") + I * number_in(turning.summary, "mean_y");
    assert_near(number_in(fixed.summary, "mean_x"), creal(centre * cexp(0.6 * I)), 1e-6);
    assert_near(number_in(fixed.summary, "mean_y"), cimag(centre * cexp(0.6 * I)), 1e-6);
    assert_near(number_in(fixed.summary, "energy") - 0.6 * number_in(fixed.summary, "angular_momentum"),
                number_in(turning.summary, "energy"), 1e-6);
}

static void wave_in_a_rotating_box_keeps_its_norm_and_its_energy(void **state)
{
    struct outcome outcome = run_wave(
        "'grid': {'points': [32, 32], 'min': -2, 'max': 2}, 'boundaries': 'walls', 'rotation': 0.5, 'initial':"
        " 'cos(pi*x/4)*cos(pi*y/4)', 'time': {'end': 2, 'step': 0.02}, 'output': {'samples': 2, 'snapshots': 1}");
    assert_near(number_in(outcome.summary, "norm"), 1, 1e-11);
    assert_near(number_in(outcome.summary, "energy"), M_PI * M_PI / 16, 1e-4);
    assert_no_warnings(&outcome);
}

/* The two take the rotation in unrelated ways. At rest the energy is π²/16, and Ω lowers it by about Ω²/70. */
static void wave_in_a_rotating_box_relaxes_to_the_state_that_the_descent_finds(void **state)
{
    const char *keys = "'grid': {'points': [20, 21], 'min': -2, 'max': 2}, 'boundaries': 'walls', 'rotation': 0.5";
    struct outcome descended = run_wave("%s, 'mode': 'ground_state'", keys);
    struct outcome relaxed = run_wave("%s, 'mode': 'imaginary', 'initial': 'cos(pi*x/4)*cos(pi*y/4)',"
                                      " 'time': {'end': 3, 'step': 0.01}, 'output': {'samples': 2}",
                                      keys);
    assert_that(number_in(descended.summary, "energy") < M_PI * M_PI / 16 - 3e-3);
    assert_near(number_in(relaxed.summary, "energy"), number_in(descended.summary, "energy"), 5e-5);
}

int test_wave_rotation(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wave_rotation_is_exact_at_any_step_without_a_potential),
        TEST(wave_in_a_trap_that_turns_is_the_same_in_either_frame),
        TEST(wave_in_a_rotating_box_keeps_its_norm_and_its_energy),
        TEST(wave_in_a_rotating_box_relaxes_to_the_state_that_the_descent_finds),
    };
    return cmocka_run_group_tests_name("wave rotation", tests, NULL, NULL);
}
