/* Ground states and excited ones, against spectra that are known. */
#include "tests/device/wave_checks.h"

#define GROUND "'mode': 'ground_state', "
#define LINE "'grid': {'points': 64, 'min': -8, 'max': 8}, "

static const char *const precisions[] = {"double", "single"};

/* In both precisions. `within` is for double, and single gets 1e-5 of the unit. */
static void assert_levels(const char *keys, double unit, int count, const double *levels, double within)
{
    for (int single = 0; single < 2; single++) {
        struct outcome outcome =
            run_wave(GROUND "%s, 'states': %d, 'precision': '%s'", keys, count, precisions[single]);
        struct values energies = array_of(&outcome, "energy");
        assert_int_equal(energies.count, count);
        for (int i = 0; i < count; i++)
            assert_near(energies.at[i] / unit, levels[i], single ? 1e-5 * (1 + fabs(levels[i])) : within);
    }
}

static void wave_states_have_the_energies_of_the_textbooks(void **state)
{
    /* Pöschl and Teller's well; a ring; a box of 1 by 1 by 2; and Fock and Darwin's n + 1 − mΩ. */
    assert_levels("'grid': {'points': 128, 'min': -3, 'max': 3}, 'potential': '-465*sech(x)^2'", -0.5, 4,
                  (double[]){900, 841, 784, 729}, 1e-8);
    assert_levels("'grid': {'points': 15, 'max': '2*pi'}", 0.5, 5, (double[]){0, 1, 1, 4, 4}, 1e-12);
    assert_levels("'grid': {'points': [2, 1, 5], 'max': [1, 1, 2]}, 'boundaries': 'walls'", M_PI * M_PI / 8, 5,
                  (double[]){9, 12, 17, 21, 24}, 1e-12);
    assert_levels("'grid': {'points': [32, 32], 'min': -6, 'max': 6}, 'potential': 'r^2/2', 'rotation': 0.3", 1, 4,
                  (double[]){1, 1.7, 2.3, 2.4}, 1e-9);
    assert_levels("'grid': {'points': 1, 'max': 1}, 'potential': 2", 1, 1, (double[]){2}, 0);
}

/* Mathieu's equation at q = 5 has the characteristic values a₀, b₁, a₁ and b₂, which pair up by tunnelling. */
static void wave_states_of_a_double_well_are_told_apart(void **state)
{
    assert_levels("'grid': {'points': 32, 'max': '2*pi'}, 'mass': 0.5, 'potential': '10*cos(2*x)'", 1, 4,
                  (double[]){-5.80004602, -5.79008060, 1.85818754, 2.09946045}, 1e-8);
}

static void wave_ground_state_is_in_the_deeper_of_two_far_wells(void **state)
{
    struct outcome outcome =
        run_wave(GROUND "'grid': {'points': 128, 'min': -8, 'max': 8}, 'potential': '(x^2 - 16)^2/8 + x/1000'");
    assert_near(number_in(outcome.summary, "mean_x"), -4, 0.1);
}

/* The residual is relative to ‖Hψ‖, which the first makes 0, and the second so large that any state would do. */
static void wave_states_do_not_depend_on_an_offset_of_the_potential(void **state)
{
    static const double offsets[] = {-0.5, 1e5};
    for (int i = 0; i < 4; i++) {
        struct outcome outcome = run_wave(GROUND "'grid': {'points': 256, 'min': -8, 'max': 8}, 'states': 2,"
                                                 " 'potential': 'x^2/2 + %g', 'precision': '%s'",
                                          offsets[i / 2], precisions[i % 2]);
        for (int n = 0; n < 2; n++)
            assert_near(array_of(&outcome, "std_x").at[n], sqrt(n + 0.5), i % 2 ? 2e-3 : 1e-6);
    }
}

static void wave_states_in_si_units_are_found_in_either_precision(void **state)
{
    static const struct {
        double mass, frequency;
    } oscillators[] = {{9.109e-31, 4e16}, {1.673e-27, 1.5e22}, {1.443e-25, 600}, {1, 1e-22}};
    for (size_t i = 0; i < COUNT_OF(oscillators); i++)
        assert_levels(arena_printf(&scratch,
                                   "'constants': {'m': %g, 'w': %g, 'a': 'sqrt(1.0546e-34/m/w)'}, 'hbar': 1.0546e-34,"
                                   " 'mass': 'm', 'grid': {'points': 64, 'min': '-8*a', 'max': '8*a'},"
                                   " 'potential': 'm*(w*x)^2/2'",
                                   oscillators[i].mass, oscillators[i].frequency),
                      1.0546e-34 * oscillators[i].frequency, 2, (double[]){0.5, 1.5}, 1e-10);
}

/* Ten thousand atoms of rubidium. The virial theorem holds only at a stationary state. */
static void wave_condensate_in_si_units_obeys_the_virial_theorem(void **state)
{
    struct outcome outcome = run_wave(
        GROUND "'grid': {'points': [32, 32, 32], 'min': -7e-6, 'max': 7e-6}, 'hbar': 1.0546e-34, 'mass':"
               " 1.443e-25, 'potential': '1.443e-25*(2*pi*100*r)^2/2', 'normalize': 1e4, 'precision': 'single',"
               " 'interaction': '4*pi*1.0546e-34^2*5.3e-9/1.443e-25'");
    double trap = number_in(outcome.summary, "potential_energy");
    assert_near(number_in(outcome.summary, "kinetic_energy") + 1.5 * number_in(outcome.summary, "interaction_energy"),
                trap, 1e-3 * trap);
    assert_near(number_in(outcome.summary, "norm"), 1e4, 0.1);
    assert_no_warnings(&outcome);
}

/* The uniform state is stationary too, but a saddle. */
static void wave_attraction_finds_the_soliton_with_no_initial_state(void **state)
{
    struct outcome outcome = run_wave(GROUND "'grid': {'points': 256, 'min': -20, 'max': 20}, 'interaction': -2");
    assert_near(number_in(outcome.summary, "energy"), -1.0 / 6, 1e-9);
    assert_near(number_in(outcome.summary, "chemical_potential"), -0.5, 1e-7);
    assert_that(number_in(outcome.summary, "iterations") < 200);
}

static void wave_ground_state_has_the_residual_that_it_reports(void **state)
{
    enum { POINTS = 64 };
    struct outcome outcome = run_wave(GROUND LINE "'potential': 'x^2/2', 'interaction': 20, 'tolerance': 1e-5");
    const double complex *psi = psi_of(&outcome);
    const double *potential = array_of(&outcome, "potential").at;
    double mu = number_in(outcome.summary, "chemical_potential");
    double residual = 0;
    double size = 0;
    for (int j = 0; j < POINTS; j++) {
        double complex h_psi = (potential[j] + 20 * pow(cabs(psi[j]), 2)) * psi[j];
        for (int m = -POINTS / 2; m < POINTS / 2; m++)
            for (int l = 0; l < POINTS; l++)
                h_psi += pow(m * M_PI / 8, 2) / 2 * cos(2 * M_PI * m * (j - l) / POINTS) * psi[l] / POINTS;
        residual = hypot(residual, cabs(h_psi - mu * psi[j]));
        size = hypot(size, cabs(h_psi));
    }
    assert_that(residual / size <= 1e-5);
    assert_near(number_in(outcome.summary, "residual"), residual / size, 1e-9);
}

static void wave_lowest_states_are_found_from_a_start_that_has_none_of_them(void **state)
{
    assert_levels(LINE "'potential': 'x^2/2', 'initial': 'x*exp(-x^2/2)'", 1, 3, (double[]){0.5, 1.5, 2.5}, 1e-10);
}

static void wave_tolerance_that_rounding_forbids_fails_the_job(void **state)
{
    assert_contains(failure_of(wave_job(GROUND LINE "'potential': 'x^2/2', 'precision': 'single', 'tolerance': 1e-9")),
                    "use double precision");
}

int test_wave_ground_states(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wave_states_have_the_energies_of_the_textbooks),
        TEST(wave_states_of_a_double_well_are_told_apart),
        TEST(wave_ground_state_is_in_the_deeper_of_two_far_wells),
        TEST(wave_states_do_not_depend_on_an_offset_of_the_potential),
        TEST(wave_states_in_si_units_are_found_in_either_precision),
        TEST(wave_condensate_in_si_units_obeys_the_virial_theorem),
        TEST(wave_attraction_finds_the_soliton_with_no_initial_state),
        TEST(wave_ground_state_has_the_residual_that_it_reports),
        TEST(wave_lowest_states_are_found_from_a_start_that_has_none_of_them),
        TEST(wave_tolerance_that_rounding_forbids_fails_the_job),
    };
    return cmocka_run_group_tests_name("wave ground states", tests, NULL, NULL);
}
