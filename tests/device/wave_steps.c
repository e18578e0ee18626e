/* One step against sums over the harmonics written out, and the order of many by halving them. */
#include "tests/device/wave_checks.h"

#define HBAR 0.7
#define MASS 1.3
#define LENGTH 4.0
#define STEP 0.05

/* Mode m of n at point j, with unit norm. */
static double complex mode_at(bool has_walls, int n, int m, int j)
{
    if (has_walls)
        return sin(M_PI * (m + 1) * (j + 0.5) / n) * sqrt((m == n - 1 ? 1.0 : 2.0) / n);
    return cexp(2 * M_PI * I * m * j / n) / sqrt(n);
}

static void drift_line(double complex *line, int n, int64_t stride, bool has_walls)
{
    double complex *shares = arena_alloc(&scratch, (size_t)n * sizeof *shares);
    for (int m = 0; m < n; m++) {
        double k = (has_walls ? m + 1 : 2 * LESSER(m, n - m)) * M_PI / LENGTH;
        for (int j = 0; j < n; j++)
            shares[m] += conj(mode_at(has_walls, n, m, j)) * line[j * stride];
        shares[m] *= cexp(-I * HBAR * k * k / (2 * MASS) * STEP);
    }
    for (int j = 0; j < n; j++) {
        line[j * stride] = 0;
        for (int m = 0; m < n; m++)
            line[j * stride] += shares[m] * mode_at(has_walls, n, m, j);
    }
}

static void half_kick(double complex *psi, struct values potential, double interaction)
{
    for (int64_t i = 0; i < potential.count; i++)
        psi[i] *= cexp(-I * (potential.at[i] + interaction * pow(cabs(psi[i]), 2)) * STEP / (2 * HBAR));
}

/* The state is rough, so that every harmonic counts. */
static void check_one_step(const int points[3], bool has_walls, double interaction, bool is_single)
{
    struct buffer *shape = buffer_new(&scratch, BUFFER_NO_CEILING);
    for (int axis = 0; axis < 3 && points[axis]; axis++)
        buffer_printf(shape, "%s%d", axis ? ", " : "", points[axis]);
    struct outcome outcome = run_wave(
        "'grid': {'points': [%s], 'min': -1, 'max': 3}, 'hbar': %g, 'mass': %g, 'boundaries': '%s',"
        " 'initial': 'sin(99*r^2 + x) + i*cos(77*r)', 'normalize': false, 'potential': '3*cos(r) + x',"
        " 'interaction': %g, 'precision': '%s', 'time': {'end': %g, 'step': 1},"
        " 'output': {'snapshots': [0], 'fields': ['wavefunction']}",
        shape->data, HBAR, MASS, has_walls ? "walls" : "periodic", interaction, is_single ? "single" : "double", STEP);
    struct values potential = array_of(&outcome, "potential");
    double complex *psi = (void *)array_of(&outcome, "wavefunction").at;
    half_kick(psi, potential, interaction);
    int64_t stride = potential.count;
    for (int axis = 0; axis < 3 && points[axis]; axis++) {
        stride /= points[axis];
        for (int64_t first = 0; first < potential.count; first++)
            if (first / stride % points[axis] == 0)
                drift_line(psi + first, points[axis], stride, has_walls);
    }
    half_kick(psi, potential, interaction);
    assert_near(greatest_difference(psi_of(&outcome), psi, potential.count), 0, is_single ? 5e-6 : 1e-12);
}

static void wave_step_equals_one_by_naive_transforms(void **state)
{
    static const int grids[][3] = {{1}, {2}, {17}, {64}, {1, 7}, {6, 2}, {32, 32}, {5, 1, 4}, {3, 4, 5}};
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        for (int variant = 0; variant < 4; variant++)
            check_one_step(grids[i], variant & 1, variant & 2, variant == (int)i % 4);
}

/* Each halving should change the result 2^order times less than the one before. The fourth-order term is
 * tuned to be so small that the next one still shows when rounding takes over. */
static void assert_order(int order, double step, const char *keys)
{
    struct outcome runs[3];
    for (int i = 0; i < 3; i++)
        runs[i] = run_wave("%s, 'order': %d, 'time': {'start': 0.2, 'end': 0.6, 'step': %g},"
                           " 'output': {'snapshots': 1, 'samples': 2}",
                           keys, order, ldexp(step, -i));
    assert_near(log2(difference_in_psi(&runs[0], &runs[1]) / difference_in_psi(&runs[1], &runs[2])), order,
                order == 2 ? 0.1 : 0.25);
}

#define LINE "'grid': {'points': 64, 'min': -8, 'max': 8}, 'initial': {'gaussian': {'width': 0.7, 'center': 0.5}}, "
#define PLANE(points)                                                                                              \
    "'grid': {'points': " points ", 'min': -6, 'max': 6}, 'initial': {'gaussian': {'width': 0.7, 'center': [0.5, " \
    "0]}}, "

static void wave_orders_2_and_4_hold_whatever_is_in_the_equation(void **state)
{
    static const char *const jobs[] = {
        LINE "'potential': 'x^2/2 + 4*sin(2*x)'",
        LINE "'potential': 'x^2/2 + 2*x*sin(5*t)', 'interaction': '3*cos(4*t)'",
        LINE "'potential': 'x^2/2 - i*(1 + t)*exp(-x^2)', 'interaction': 3",
        LINE "'potential': 'x^2/2 + 9*x*sin(30*t)', 'boundaries': 'walls', 'interaction': 2",
        LINE "'absorber': {'width': 3, 'strength': 2}, 'interaction': 6",
        PLANE("[32, 32]") "'potential': 'x^2 + y^2/2 + 9*y*sin(30*t)', 'rotation': 0.8, 'interaction': 2",
        PLANE("[33, 36]") "'potential': 'x^2 + 9*y*sin(30*t)', 'rotation': -0.4, 'boundaries': 'walls'",
    };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        assert_order(2, 0.025, jobs[i]);
        assert_order(4, 0.0125, jobs[i]);
    }
}

static void wave_imaginary_time_is_of_second_order_on_the_way(void **state)
{
    assert_order(2, 0.02, LINE "'mode': 'imaginary', 'potential': 'x^2/2 + x*t', 'interaction': '10*t'");
    assert_order(2, 0.02,
                 PLANE("[32, 32]") "'mode': 'imaginary', 'potential': 'r^2', 'rotation': 0.8, 'interaction': 9");
}

/* A soliton of norm 2 has μ = −1/2. With the density of the moment in each half kick, the error would be of first
 * order. */
static void wave_imaginary_time_is_of_second_order_at_rest(void **state)
{
    double errors[2];
    for (int i = 0; i < 2; i++) {
        struct outcome outcome =
            run_wave("'mode': 'imaginary', 'grid': {'points': 128, 'min': -16, 'max': 16}, 'initial': 'exp(-x^2)',"
                     " 'normalize': 2, 'interaction': -1, 'time': {'end': 50, 'step': %g}, 'output': {'samples': 2}",
                     0.1 / (1 + i));
        errors[i] = number_in(outcome.summary, "chemical_potential") + 0.5;
        assert_near(number_in(outcome.summary, "norm"), 2, 1e-12);
    }
    assert_near(errors[0] / errors[1], 4, 0.1);
}

/* The frequency doubles at t = 1, a quarter of the new period before the end, so the width is then halved. */
static void wave_quench_at_an_output_time_costs_no_accuracy(void **state)
{
    static const char *const conditions[] = {"t < 1", "t <= 1"};
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        struct outcome outcome =
            run_wave("'grid': {'points': 64, 'min': -7, 'max': 7}, 'initial': 'exp(-x^2/2)', 'order': 4, 'potential':"
                     " 'x^2/2*(%s ? 1 : 4)', 'time': {'end': '1 + pi/4', 'step': 0.05},"
                     " 'output': {'snapshots': [1], 'samples': 2}",
                     conditions[i]);
        assert_near(number_in(outcome.summary, "std_x"), sqrt(0.5) / 2, 1e-8);
    }
}

/* A uniform state with V = −iγ has n = exp(−2γt), and its phase turns by −∫ g n dt. */
static void wave_interaction_that_moves_acts_on_a_density_that_decays(void **state)
{
    struct outcome outcome =
        run_wave("'grid': {'points': 32, 'max': 1}, 'initial': 1, 'potential': '-i/2', 'order': 4,"
                 " 'interaction': '3*t', 'time': {'end': 2, 'step': 0.02}, 'output': {'samples': 2}");
    assert_near(cabs(psi_of(&outcome)[5] - cexp(-1 - 3 * I * (1 - 3 * exp(-2)))), 0, 1e-9);
    assert_near(number_in(outcome.summary, "interaction_energy"), 3 * exp(-2), 1e-12);
}

int test_wave_steps(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wave_step_equals_one_by_naive_transforms),
        TEST(wave_orders_2_and_4_hold_whatever_is_in_the_equation),
        TEST(wave_imaginary_time_is_of_second_order_on_the_way),
        TEST(wave_imaginary_time_is_of_second_order_at_rest),
        TEST(wave_quench_at_an_output_time_costs_no_accuracy),
        TEST(wave_interaction_that_moves_acts_on_a_density_that_decays),
    };
    return cmocka_run_group_tests_name("wave steps", tests, NULL, NULL);
}
