/* Particles cut from lattices, against counts made in whole numbers, and what is said of a structure. */
#include "sim/diffraction/diffraction.h"
#include "tests/unit/checks.h"

static cJSON *job_with(const char *structure)
{
    in_case("%s", structure);
    return json_of("{'type': 'diffraction', 'q': [1], 'structure': %s}", structure);
}

static const struct atoms *atoms_of(const char *keys)
{
    struct job *job = plan_of(job_with(keys));
    assert_ok(job);
    return &((struct diffraction_plan *)job->plan)->atoms;
}

/* The constant is no round number in binary, so atoms on a surface are there only within rounding. */
#define A 4.078

static const char *particle(const char *lattice, const char *shape)
{
    return arena_printf(&scratch, "{'lattice': '%s', 'a': %g, 'elements': ['Au'], 'shape': %s}", lattice, A, shape);
}

static int64_t count_of(const char *lattice, const char *shape)
{
    return atoms_of(particle(lattice, shape))->clusters->count;
}

enum { SC, BCC, FCC, DIAMOND, CUBIC_LATTICES };
static const char *const cubic_names[] = {"sc", "bcc", "fcc", "diamond"};

/* In quarters of the constant. */
static bool is_site(int lattice, int x, int y, int z)
{
    if (lattice == DIAMOND)
        return is_site(FCC, x, y, z) || is_site(FCC, x - 1, y - 1, z - 1);
    if (lattice == FCC)
        return x % 2 == 0 && y % 2 == 0 && (x + y + z) % 4 == 0;
    return (x % 4 == 0 && y % 4 == 0 && z % 4 == 0) || (lattice == BCC && is_site(SC, x - 2, y - 2, z - 2));
}

static void assert_cuts_as_whole_numbers_do(int lattice, int n)
{
    int64_t sphere = 0;
    int64_t cylinder = 0;
    int64_t box = 0;
    int64_t dome = 0;
    for (int x = -n; x <= n; x++) {
        for (int y = -n; y <= n; y++) {
            for (int z = -n; z <= n; z++) {
                bool site = is_site(lattice, x, y, z);
                sphere += site && x * x + y * y + z * z <= n * n;
                dome += site && x * x + y * y + z * z <= n * n && z >= 0;
                cylinder += site && x * x + y * y <= n * n && 4 * z * z <= n * n;
                box += site && 4 * y * y <= n * n && 16 * z * z <= n * n;
            }
        }
    }
    const char *name = cubic_names[lattice];
    const char *ball = arena_printf(&scratch, "'sphere': {'diameter': %.9g}", n * A / 2);
    assert_int_equal(count_of(name, arena_printf(&scratch, "{%s}", ball)), sphere);
    assert_int_equal(count_of(name, arena_printf(&scratch, "{%s, 'where': 'z >= 0'}", ball)), dome);
    assert_int_equal(count_of(name, arena_printf(&scratch, "{'cylinder': {'diameter': %.9g, 'height': %.9g}}",
                                                 n * A / 2, n * A / 4)),
                     cylinder);
    assert_int_equal(count_of(name, arena_printf(&scratch, "{'box': {'size': [%.9g, %.9g, %.9g]}}", n * A / 2,
                                                 n * A / 4, n * A / 8)),
                     box);
}

static void cubic_particles_hold_their_surfaces(void **state)
{
    for (int lattice = 0; lattice < CUBIC_LATTICES; lattice++)
        for (int quarters = 1; quarters <= 24; quarters++)
            assert_cuts_as_whole_numbers_do(lattice, quarters);
}

static void close_packed_spheres_hold_the_known_shells(void **state)
{
    /* The squares of the shells' radii in thirds of the bond's square, and the atoms out to each. */
    static const int fcc[][2] = {{3, 13}, {6, 19}, {9, 43}, {12, 55}, {15, 79}, {18, 87}, {21, 135}};
    static const int hcp[][2] = {{3, 13}, {6, 19}, {8, 21}, {9, 39}, {11, 51}, {12, 57}, {15, 69}};
    for (size_t i = 0; i < COUNT_OF(fcc); i++) {
        assert_int_equal(
            count_of("fcc", arena_printf(&scratch, "{'sphere': {'diameter': '2*%g*sqrt(%d/6)'}}", A, fcc[i][0])),
            fcc[i][1]);
        assert_int_equal(
            count_of("hcp", arena_printf(&scratch, "{'sphere': {'diameter': '2*%g*sqrt(%d/3)'}}", A, hcp[i][0])),
            hcp[i][1]);
    }
}

/* Rows of atoms along x, in layers that alternate, with no use of the slanted cell. */
static int64_t count_hexagonal_prism(double radius, double half_height, double c, bool round)
{
    int64_t count = 0;
    for (int layer = -40; layer <= 40; layer++) {
        for (int row = -40; row <= 40; row++) {
            for (int i = -40; i <= 40; i++) {
                double x = A * (i + (row % 2 ? 0.5 : 0));
                double y = A * sqrt(3) * (row / 2.0 + (layer % 2 ? 1 / 3.0 : 0));
                count += (round ? hypot(x, y) : fmax(fabs(x), fabs(y))) <= radius && fabs(layer * c / 2) <= half_height;
            }
        }
    }
    return count;
}

static void a_slanted_cell_fills_the_corners_of_a_shape(void **state)
{
    for (int trial = 0; trial < 10; trial++) {
        double radius = random_between(3, 60);
        double half_height = random_between(1, 20);
        const char *hcp = "'lattice': 'hcp', 'a': 4.078, 'c': 5.1, 'elements': ['Ti']";
        const char *box = arena_printf(&scratch, "{%s, 'shape': {'box': {'size': [%.17g, %.17g, %.17g]}}}", hcp,
                                       2 * radius, 2 * radius, 2 * half_height);
        assert_int_equal(atoms_of(box)->clusters->count, count_hexagonal_prism(radius, half_height, 5.1, false));
        const char *rod = arena_printf(&scratch, "{%s, 'shape': {'cylinder': {'diameter': %.17g, 'height': %.17g}}}",
                                       hcp, 2 * radius, 2 * half_height);
        assert_int_equal(atoms_of(rod)->clusters->count, count_hexagonal_prism(radius, half_height, 5.1, true));
    }
}

static void whole_cells_have_the_right_atoms_and_bonds(void **state)
{
    const struct {
        const char *lattice;
        int sites;
        double bond;
    } cases[] = {
        {"sc", 1, 1}, {"bcc", 2, sqrt(3) / 2}, {"fcc", 4, sqrt(0.5)}, {"diamond", 8, sqrt(3) / 4}, {"hcp", 2, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct atoms *block = atoms_of(particle(cases[i].lattice, "{'cells': [2, 3, 4]}"));
        struct position positions[24 * 8];
        assert_int_equal(block->clusters->count, 24 * cases[i].sites);
        atoms_list(block, 0, 1, positions);
        double shortest = HUGE_VAL;
        for (int64_t a = 0; a < block->clusters->count; a++)
            for (int64_t b = 0; b < a; b++)
                shortest = fmin(shortest, sqrt(squared_distance(positions[a], positions[b])));
        assert_near(shortest, cases[i].bond * A, 1e-13);
    }
}

static void a_hundred_million_atoms_are_counted_exactly_and_not_kept(void **state)
{
    /* In halves of the constant. Atoms lie on the surface too. */
    const int64_t radius = 366;
    int64_t expected = 0;
    for (int64_t x = -radius; x <= radius; x++) {
        for (int64_t y = -radius; y <= radius; y++) {
            int64_t room = radius * radius - x * x - y * y;
            int64_t top = room < 0 ? -1 : (int64_t)sqrt((double)room);
            expected += top < 0 ? 0 : top + ((x + y + top) % 2 == 0);
        }
    }
    const struct atoms *atoms = atoms_of(particle("fcc", "{'sphere': {'diameter': '366*4.078'}}"));
    assert_int_equal(atoms->clusters->count, expected);
    assert_that(expected > 100000000 && atoms->memory_bytes < 1e7 && atoms->result_bytes < 1e7);
    assert_near(atoms_radius_of_gyration(atoms), sqrt(0.6) * 183 * A, 0.01);
}

static void a_condition_takes_or_leaves_a_whole_plane(void **state)
{
    int64_t all = count_of("hcp", "{'sphere': {'diameter': 400}}");
    int64_t right = count_of("hcp", "{'sphere': {'diameter': 400}, 'where': 'x >= 0'}");
    int64_t beyond = count_of("hcp", "{'sphere': {'diameter': 400}, 'where': 'x > 1'}");
    assert_int_equal(right + beyond, all);
    assert_int_equal(count_of("sc", "{'cells': 9, 'where': 'y <= 12.234'}"), 4 * 81);
}

static void two_elements_make_caesium_chloride_and_zinc_blende(void **state)
{
    const char *salt = "{'lattice': 'bcc', 'a': 4, 'elements': ['Cs', 'Cl'], 'shape': {'sphere': {'diameter': 7}}}";
    assert_string_equal(atoms_formula(atoms_of(salt), &scratch), "Cl8Cs");
    const char *blende =
        "{'lattice': 'diamond', 'a': 4, 'elements': ['Zn', 'S'], 'shape': {'sphere': {'diameter': 6}}}";
    assert_string_equal(atoms_formula(atoms_of(blende), &scratch), "S4Zn13");
}

static void a_lattice_in_nanometres_and_a_repeated_position_get_a_warning(void **state)
{
    static const char *const cases[][2] = {
        {"{'lattice': 'sc', 'a': 0.4, 'elements': ['Po'], 'shape': {'cells': 2}}", "is 0.4 Å from itself"},
        {"{'elements': ['C'], 'positions': [[1, 2, 3], [0, 0, 0], [1, 2, 3]]}", "atom 3 (C at 1, 2, 3) is 0 Å"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(json_text(&scratch, plan_of(job_with(cases[i][0]))->warnings), cases[i][1]);
}

static void structures_that_make_no_sense_are_refused(void **state)
{
    static const char *const shapes[][3] = {
        {"{}", "/structure/shape", "exactly one"},
        {"{'cells': 2, 'sphere': {'diameter': 9}}", "/structure/shape", "exactly one"},
        {"{'box': {'size': [1, 2]}}", "/structure/shape", "three numbers"},
        {"{'sphere': {'radius': 9}}", "/structure/shape/sphere/radius", "diameter"},
        {"{'sphere': {'diameter': 1e300}}", "/structure/shape", "smaller"},
        {"{'sphere': {'diameter': 1e5}}", "/structure/shape", "rows of atoms"},
        {"{'cells': [1000000, 30, 30]}", "/structure/shape", "over 2000000000 atoms"},
        {"{'cells': [300000000, 1, 1]}", "/structure/shape", "from the origin"},
        {"{'cells': 2, 'where': 'x < 0'}", "/structure/shape", "holds 0 atoms"},
        {"{'cells': 2, 'where': 'x/r'}", "/structure/shape", "no value at (0, 0, 0)"},
        {"{'cells': 2, 'where': 'i*x'}", "/structure/shape/where", "real"},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_refused(job_with(particle("fcc", shapes[i][0])), shapes[i][1], shapes[i][2]);

    static const char *const structures[][3] = {
        {"{}", "/structure", "Give the atoms"},
        {"{'job': 1}", "/structure/file", "particle.xyz"},
        {"{'lattice': 'fcc', 'a': 4, 'elements': ['Au']}", "/structure/shape", "missing"},
        {"{'lattice': 'fcc', 'a': 4, 'c': 5, 'elements': ['Au'], 'shape': {'cells': 1}}", "/structure/c",
         "does not go"},
        {"{'lattice': 'fcc', 'a': 4, 'elements': ['Na', 'Cl'], 'shape': {'cells': 1}}", "/structure/elements",
         "A lattice"},
        {"{'elements': ['C', 'O'], 'positions': [[0, 0, 0]]}", "/structure/elements", "one for each"},
        {"{'elements': ['Qq'], 'positions': [[0, 0, 0]]}", "/structure/elements/0", "not an element"},
        {"{'elements': ['C'], 'positions': [[0, 0, 0], [1, 2]]}", "/structure/positions/1", "[x, y, z]"},
        {"{'elements': ['Og'], 'positions': [[0, 0, 0]]}", "/structure", "no X-ray form factor"},
        {"{'file': 'absent.xyz'}", "/structure/file", "came with the job"},
    };
    for (size_t i = 0; i < COUNT_OF(structures); i++)
        assert_refused(job_with(structures[i][0]), structures[i][1], structures[i][2]);
}

/* Planning tries the condition at every place, while the user waits for an answer. */
static void a_long_condition_on_a_huge_particle_is_refused(void **state)
{
    struct buffer *shape = buffer_of("{'cells': 250, 'where': 'x/r");
    for (int term = 0; term < 500; term++)
        buffer_add_text(shape, " + y");
    buffer_add_text(shape, "'}");
    assert_refused(job_with(particle("fcc", shape->data)), "/structure/shape", "Shorten it");
}

static void a_formula_is_in_hill_order(void **state)
{
    static const char *const cases[][2] = {
        {"'H', 'H', 'C', 'H', 'H'", "CH4"},           {"'Br', 'H', 'C', 'Ca', 'C'", "C2HBrCa"},
        {"'Na+', 'Cl-', 'Na', 'Cl', 'Cl'", "Cl3Na2"}, {"'H', 'O', 'B', 'Ba', 'H'", "BBaH2O"},
        {"'Fe2+', 'Fe3+', 26, 'O', 'O1'", "Fe3O2"},   {"'Au'", "Au5"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *keys = arena_printf(
            &scratch, "{'elements': [%s], 'positions': [[0, 0, 0], [1, 0, 0], [2, 0, 0], [3, 0, 0], [4, 0, 0]]}",
            cases[i][0]);
        assert_string_equal(atoms_formula(atoms_of(keys), &scratch), cases[i][1]);
    }
}

static void the_radius_of_gyration_does_not_depend_on_the_origin(void **state)
{
    /* Along each axis, n evenly spaced planes have a variance of (n² − 1)/12. */
    assert_near(atoms_radius_of_gyration(atoms_of(particle("sc", "{'cells': [2, 3, 7]}"))),
                A * sqrt((3 + 8 + 48) / 12.0), 1e-13);
    const char *far = "{'elements': ['C'], 'positions': [[900000000, 5, 0], [900000003, 9, 0]]}";
    assert_near(atoms_radius_of_gyration(atoms_of(far)), 2.5, 1e-13);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(cubic_particles_hold_their_surfaces),
        TEST(close_packed_spheres_hold_the_known_shells),
        TEST(a_slanted_cell_fills_the_corners_of_a_shape),
        TEST(whole_cells_have_the_right_atoms_and_bonds),
        TEST(a_hundred_million_atoms_are_counted_exactly_and_not_kept),
        TEST(a_condition_takes_or_leaves_a_whole_plane),
        TEST(two_elements_make_caesium_chloride_and_zinc_blende),
        TEST(a_lattice_in_nanometres_and_a_repeated_position_get_a_warning),
        TEST(structures_that_make_no_sense_are_refused),
        TEST(a_long_condition_on_a_huge_particle_is_refused),
        TEST(a_formula_is_in_hill_order),
        TEST(the_radius_of_gyration_does_not_depend_on_the_origin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
