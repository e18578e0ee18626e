/* Finding vortices in states whose zeros are known. */
#include "tests/device/wave_checks.h"

#define AT_ONCE "'time': {'end': 1e-9, 'step': 1}, 'output': {'snapshots': 1, 'fields': []}"

/* Rows of x, y and charge. */
static struct values vortices_in(int points, const char *keys)
{
    struct outcome outcome = run_wave("'grid': {'points': [%d, %d], 'min': -8, 'max': 8}, %s", points, points, keys);
    struct values found = array_of(&outcome, "vortices");
    assert_near(number_in(outcome.summary, "vortex_count") * 3, (double)found.count, 0);
    return found;
}

static void assert_has(struct values found, double x, double y, int charge, double within)
{
    int count = 0;
    for (const double *row = found.at; row < found.at + found.count; row += 3)
        count += hypot(remainder(row[0] - x, 16), remainder(row[1] - y, 16)) <= within && row[2] == charge;
    assert_int_equal(count, 1);
}

/* On a point of the grid, in the middle of a cell, on its edge, and anywhere. */
static void wave_vortex_of_any_charge_is_one_vortex_wherever_it_lies(void **state)
{
    static const double places[][2] = {{0, 0}, {0.25, 0.25}, {0.25, 0}, {0.16, 0.02}, {0.26, 0.14}};
    static const int charges[] = {1, -1, 2, 3, -4, 5};
    for (size_t i = 0; i < COUNT_OF(places) * COUNT_OF(charges) * 2; i++) {
        const double *at = places[i / 2 % COUNT_OF(places)];
        int charge = charges[i / 2 / COUNT_OF(places)];
        const char *core = arena_printf(&scratch, "((x - %g)^2 + (y - %g)^2)^%g", at[0], at[1], fabs(charge / 2.0));
        struct values found = vortices_in(
            32, arena_printf(&scratch,
                             "'initial': '%s*exp(-r^2/4)', 'vortices': [{'at': [%g, %g], 'charge': %d}], " AT_ONCE,
                             i % 2 ? core : "1", at[0], at[1], charge));
        assert_int_equal(found.count, 3);
        assert_has(found, at[0], at[1], charge, 0.5);
    }
}

/* The first has cores on the periodic edges and in the corner, and the second just inside them. */
static void wave_vortex_lattice_is_found_across_periodic_edges(void **state)
{
    for (int i = 0; i < 4; i++) {
        double shift = i % 2 * 0.03;
        struct values found = vortices_in(
            i < 2 ? 32 : 101,
            arena_printf(&scratch, "'initial': 'sin(pi*(x + %g)/4) + i*sin(pi*(y + %g)/4)', " AT_ONCE, shift, shift));
        assert_int_equal(found.count, 3 * 16);
        for (int x = 0; x < 4; x++)
            for (int y = 0; y < 4; y++)
                assert_has(found, 4 * x - shift, 4 * y - shift, (x + y) % 2 ? -1 : 1, 0.01);
        for (int64_t j = 0; j < found.count; j++)
            assert_that(found.at[j] >= -8 && found.at[j] < 8);
    }
}

static void wave_vortices_four_cells_apart_are_told_apart(void **state)
{
    for (int charge = -1; charge <= 1; charge += 2) {
        struct values found = vortices_in(
            64, arena_printf(&scratch,
                             "'initial': '(x - 0.51 + i*(y - 0.1))*(x + 0.5 + %d*i*(y - 0.1))*exp(-r^2/4)', " AT_ONCE,
                             charge));
        assert_int_equal(found.count, 6);
        assert_has(found, 0.51, 0.1, 1, 0.03);
        assert_has(found, -0.5, 0.1, charge, 0.03);
    }
}

/* Close ones may be listed as one, but then with both charges. */
static void wave_vortices_that_nearly_touch_keep_their_total_charge(void **state)
{
    for (int trial = 0; trial < 40; trial++) {
        double *at = random_values(4, -0.8, 0.8);
        struct values found = vortices_in(
            32, arena_printf(&scratch, "'initial': '(x - %g + i*(y - %g))*(x - %g + i*(y - %g))*exp(-r^2/4)', " AT_ONCE,
                             at[0], at[1], at[2], at[3]));
        assert_that(found.count == 3 ? found.at[2] == 2 : found.count == 6 && found.at[2] == 1 && found.at[5] == 1);
    }
}

/* Neighbours are two cells apart, and of opposite charges. */
static void wave_vortices_in_a_dense_tangle_are_all_counted(void **state)
{
    struct values found = vortices_in(16, "'initial': 'sin(pi*(x + 0.2)/2) + i*sin(pi*(y + 0.3)/2)', " AT_ONCE);
    assert_int_equal(found.count, 3 * 64);
    assert_has(found, -0.2, -0.3, 1, 0.1);
    assert_has(found, 1.8, -0.3, -1, 0.1);
}

static void wave_vortex_counts_beside_a_wall_but_not_outside_the_cloud(void **state)
{
    struct values found =
        vortices_in(64, "'boundaries': 'walls', 'initial': '(x - 7 + i*y)*cos(pi*x/16)*cos(pi*y/16)', " AT_ONCE);
    assert_int_equal(found.count, 3);
    assert_has(found, 7, 0, 1, 0.05);
    assert_int_equal(vortices_in(64, "'initial': '(x - 5 + i*y)*exp(-r^2/4)', " AT_ONCE).count, 0);
}

static void wave_nodes_fringes_and_tails_hold_no_vortices(void **state)
{
    static const char *const states[] = {
        "'initial': 'tanh(x + 0.3*y - 0.1)*exp(-r^2/4)'",
        "'initial': 'x*y*exp(-r^2/2)', 'potential': 'r^2/2'",
        "'initial': '(1 - r^2)*exp(-r^2/2)', 'potential': 'r^2/2'",
        "'initial': 'exp(-r^2/4)*cos(3*x + 2*y)'",
        "'initial': 'exp(-r^2/4 + 3*i*y)*cos(4*x)'",
        "'initial': 'sin(pi*x/2)*sin(pi*y/2)', 'boundaries': 'walls'",
        "'initial': 'exp(-(x - 1)^2 - y^2)', 'potential': 'r^2/2', 'interaction': 5",
    };
    for (size_t i = 0; i < 2 * COUNT_OF(states); i++) {
        struct outcome outcome =
            run_wave("'grid': {'points': [64, 64], 'min': -8, 'max': 8}, %s, 'precision': '%s',"
                     " 'time': {'end': 0.2, 'step': 0.02}, 'output': {'samples': 4, 'snapshots': 1, 'fields': []}",
                     states[i / 2], i % 2 ? "single" : "double");
        struct values counts = array_of(&outcome, "vortex_count");
        for (int64_t j = 0; j < counts.count; j++)
            assert_near(counts.at[j], 0, 0);
    }
}

int test_wave_vortices(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wave_vortex_of_any_charge_is_one_vortex_wherever_it_lies),
        TEST(wave_vortex_lattice_is_found_across_periodic_edges),
        TEST(wave_vortices_four_cells_apart_are_told_apart),
        TEST(wave_vortices_that_nearly_touch_keep_their_total_charge),
        TEST(wave_vortices_in_a_dense_tangle_are_all_counted),
        TEST(wave_vortex_counts_beside_a_wall_but_not_outside_the_cloud),
        TEST(wave_nodes_fringes_and_tails_hold_no_vortices),
    };
    return cmocka_run_group_tests_name("wave vortices", tests, NULL, NULL);
}
