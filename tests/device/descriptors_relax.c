/* Relaxing and evaluating, with a network that is a plain pair potential, whose minima can be found here. */
#include "formats/structures/structure.h"
#include "sim/directory.h"
#include "tests/device/harness.h"

#define CUTOFF 5.0

/* Each atom has the energy Σⱼ (40 exp(−0.7 r²) − 2 exp(−0.1 r²)) f(r), and the bias. */
#define PAIRS(bias)                                                    \
    "{'cutoff': 5, 'angular_widths': [], 'radial_widths': [0.7, 0.1]," \
    " 'layers': [{'weights': [[40], [-2]], 'bias': [" #bias "]}]}"

static double pair_energy(double r)
{
    return r < CUTOFF ? (40 * exp(-0.7 * r * r) - 2 * exp(-0.1 * r * r)) * (cos(M_PI * r / CUTOFF) + 1) : 0;
}

static double pair_slope(double r)
{
    double radial = 40 * exp(-0.7 * r * r) - 2 * exp(-0.1 * r * r);
    double radial_slope = -56 * r * exp(-0.7 * r * r) + 0.4 * r * exp(-0.1 * r * r);
    double angle = M_PI * r / CUTOFF;
    return r < CUTOFF ? radial_slope * (cos(angle) + 1) - radial * sin(angle) * M_PI / CUTOFF : 0;
}

static double bond_length(void)
{
    double low = 2;
    double high = 4;
    for (int i = 0; i < 60; i++)
        *(pair_slope((low + high) / 2) < 0 ? &low : &high) = (low + high) / 2;
    return low;
}

static double distance(const double *positions, int64_t i, int64_t j)
{
    const double *a = positions + 3 * i;
    const double *b = positions + 3 * j;
    return sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
}

static const char *frame_of(const double *positions, int count, const char *comment)
{
    struct buffer *text = buffer_new(&scratch, BUFFER_NO_CEILING);
    buffer_printf(text, "%d\n%s\n", count, comment);
    for (const double *at = positions; at < positions + 3LL * count; at += 3)
        buffer_printf(text, "Au %.15g %.15g %.15g\n", at[0], at[1], at[2]);
    return text->data;
}

static const char *dimer(double length)
{
    return frame_of((double[]){1, 2, 3, 1 + 0.6 * length, 2, 3 - 0.8 * length}, 2, "");
}

/* So many sites of a simple cubic lattice, each moved at random. */
static double *shaken_grid(int count, int side, double spacing, double shake)
{
    double *positions = random_values(3LL * count, -shake, shake);
    for (int64_t i = 0; i < count; i++) {
        const int64_t site[3] = {i % side, i / side % side, i / side / side};
        for (int axis = 0; axis < 3; axis++)
            positions[3 * i + axis] += spacing * (double)site[axis];
    }
    return positions;
}

static const char *directory_of(const char *network, const char *relax, const char *frames)
{
    const char *directory = directory_with(json_of(
        "{'type': 'descriptors', 'mode': 'relax', 'structure': {'file': 'start.xyz'}, 'network': %s, 'relax': %s}",
        network, relax));
    add_file(directory, "start.xyz", frames);
    return directory;
}

static struct outcome relaxed(const char *network, const char *relax, const char *frames)
{
    return run_to_end(run_started(directory_of(network, relax, frames)));
}

static const char *failure_of(const char *network, const char *relax, const char *frames)
{
    struct run *run = run_started(directory_of(network, relax, frames));
    while (run_advance(run, 1e9))
        assert_that(!run->finished);
    assert_that(last_error.kind == ERROR_INVALID);
    return last_error.detail;
}

/* Beyond about 3.3 Å the energy curves downward. With the bias, a double resolves it to 1e-9 eV, and so loses sight of
 * forces under 1e-4 eV/Å. */
static void dimers_find_their_bond_from_any_side_however_coarse_the_energy(void **state)
{
    static const char *const networks[] = {PAIRS(0), PAIRS(-5e6)};
    static const double lengths[] = {1.2, 2, 2.7, 3.6, 4.5, 4.99};
    const char *frames = "";
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        frames = arena_printf(&scratch, "%s%s", frames, dimer(lengths[i]));
    for (size_t i = 0; i < COUNT_OF(networks); i++) {
        struct outcome outcome = relaxed(networks[i], "{'max_force': 1e-11, 'steps': 40}", frames);
        for (int64_t frame = 0; frame < (int64_t)COUNT_OF(lengths); frame++) {
            in_case("from %g Å, with network %zu", lengths[frame], i);
            assert_near(distance(array_of(&outcome, "positions").at, 2 * frame, 2 * frame + 1), bond_length(), 1e-10);
        }
    }
}

static double energy_of(const double *positions, int count)
{
    double energy = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            energy += pair_energy(distance(positions, i, j));
    return energy;
}

static double force_on(const double *positions, int count, int atom)
{
    double force[3] = {0};
    for (int other = 0; other < count; other++) {
        double r = distance(positions, atom, other);
        for (int axis = 0; other != atom && axis < 3; axis++)
            force[axis] += pair_slope(r) * (positions[3 * other + axis] - positions[3 * atom + axis]) / r;
    }
    return distance((double[]){0, 0, 0, force[0], force[1], force[2]}, 0, 1);
}

/* A simple cubic cluster is unstable, so it has far to go, and through saddles. */
static void a_cluster_comes_to_rest_and_the_results_are_of_where_it_rests(void **state)
{
    enum { ATOMS = 27 };
    const double *start = shaken_grid(ATOMS, 3, 3.2, 0.4);
    struct outcome outcome = relaxed(PAIRS(0), "{'max_force': 1e-8, 'steps': 400}", frame_of(start, ATOMS, ""));
    const double *positions = array_of(&outcome, "positions").at;
    double force = 0;
    double squares = 0;
    for (int atom = 0; atom < ATOMS; atom++) {
        force = fmax(force, force_on(positions, ATOMS, atom));
        for (int other = 0; other < atom; other++)
            squares += pow(distance(positions, atom, other), 2);
    }
    assert_that(force <= 1e-8);
    assert_near(number_in(outcome.summary, "max_force"), force, 1e-13);
    assert_near(array_of(&outcome, "energy").at[0], energy_of(positions, ATOMS), 1e-11);
    assert_that(energy_of(positions, ATOMS) < energy_of(start, ATOMS));
    assert_near(number_in(outcome.summary, "radius_of_gyration"), sqrt(squares) / ATOMS, 1e-12);
    assert_that(number_in(outcome.summary, "steps") == array_of(&outcome, "steps").at[0]);
}

/* Each bond of the chain is stretched to 2.8 Å by the cell, and one of them crosses its face. */
static void a_periodic_chain_evens_out_and_its_file_keeps_the_cell(void **state)
{
    const char *chain = frame_of((double[]){0.2, 0, 0, 2.6, 0.3, 0, 5.9 + 8.4, 0, -0.2}, 3,
                                 "Lattice=\"8.4 0 0 0 3 0 0 0 3\" pbc=\"T F F\"");
    struct outcome outcome = relaxed(PAIRS(0), "{'max_force': 1e-9}", chain);
    const double *positions = array_of(&outcome, "positions").at;
    assert_near(distance(positions, 0, 1), 2.8, 1e-7);
    assert_near(distance(positions, 1, 2), 2.8 + 8.4, 1e-7);
    assert_near(array_of(&outcome, "energy").at[0], 3 * pair_energy(2.8), 1e-12);

    struct structure file;
    const char *path = arena_printf(&scratch, "%s/" JOB_RESULTS "/structure.xyz", outcome.directory);
    assert_ok(structure_read(&file, &scratch, path, (struct type_names){0}, (struct energy_names){"energy", "forces"},
                             &last_error));
    assert_that(file.count == 3 && file.frames->cell[0][0] == 8.4);
    assert_that(file.frames->periodic[0] && !file.frames->periodic[1] && !file.frames->periodic[2]);
    assert_memory_equal(file.positions, positions, 3 * sizeof *file.positions);
    assert_memory_equal(file.forces, array_of(&outcome, "forces").at, 3 * sizeof *file.forces);
    assert_that(file.energies[0] == array_of(&outcome, "energy").at[0]);
}

static void assert_holds_frame(const struct outcome *all, int64_t frame, const struct outcome *alone)
{
    int64_t first = (int64_t)array_of(all, "frame_start").at[frame];
    size_t bytes = (size_t)array_of(alone, "positions").count * sizeof(double);
    assert_memory_equal(array_of(all, "positions").at + 3 * first, array_of(alone, "positions").at, bytes);
    assert_memory_equal(array_of(all, "forces").at + 3 * first, array_of(alone, "forces").at, bytes);
    assert_that(array_of(all, "steps").at[frame] == array_of(alone, "steps").at[0]);
}

/* The gas has no forces, and fills a batch. The job is saved and resumed at the end of each. */
static void a_frame_has_the_same_bits_in_any_company_and_any_batch(void **state)
{
    enum { GAS_ATOMS = 1 << 17 };
    const char *cluster = frame_of(shaken_grid(8, 2, 2.8, 0.3), 8, "");
    const char *gas = frame_of(shaken_grid(GAS_ATOMS, 51, 11, 0), GAS_ATOMS, "");
    struct outcome alone = relaxed(PAIRS(0), "{}", cluster);
    const char *directory =
        directory_of(PAIRS(0), "{}", arena_printf(&scratch, "%s%s%s%s%s", dimer(2), cluster, dimer(4.5), gas, cluster));
    struct run *run = run_started(directory);
    for (int batch = 0; batch < 2; batch++)
        run_chunk(run, 1e9);
    assert_ok(run_save(run, &last_error));
    arena_release(run->arena);
    struct outcome all = run_to_end(run_started(directory));
    assert_holds_frame(&all, 1, &alone);
    assert_holds_frame(&all, 4, &alone);
    assert_that(array_of(&all, "steps").at[3] == 0);
}

/* They go to the device in three loads, and the job stops within each. */
static void many_frames_keep_their_order_through_stops(void **state)
{
    enum { FRAMES = 20000 };
    const double *lengths = random_values(FRAMES, 2, 4);
    struct buffer *frames = buffer_new(&scratch, BUFFER_NO_CEILING);
    for (int frame = 0; frame < FRAMES; frame++)
        buffer_printf(frames, "2\n\nAu 0 0 0\nAu 0 0 %.17g\n", lengths[frame]);
    const char *directory =
        directory_with(json_of("{'type': 'descriptors', 'structure': {'file': 'a.xyz'}, 'network': %s}", PAIRS(0)));
    add_file(directory, "a.xyz", frames->data);
    for (int stop = 0; stop < 3; stop++) {
        struct run *run = run_started(directory);
        run_chunk(run, 0.3 * run->work_total);
        assert_ok(run_save(run, &last_error));
        arena_release(run->arena);
    }
    struct outcome outcome = run_to_end(run_started(directory));
    const double *energies = array_of(&outcome, "energy").at;
    const double *forces = array_of(&outcome, "forces").at;
    for (int frame = 0; frame < FRAMES; frame++) {
        assert_near(energies[frame], pair_energy(lengths[frame]), 1e-12);
        assert_near(forces[6 * frame + 2], pair_slope(lengths[frame]), 1e-12);
    }
}

static void a_large_frame_is_summed_in_parts(void **state)
{
    enum { ATOMS = 8202 };
    double *positions = shaken_grid(ATOMS, 22, 11, 0);
    for (int64_t atom = 1; atom < ATOMS; atom += 2)
        positions[3 * atom] -= 11 - random_between(2.5, 2.9);
    struct outcome outcome = relaxed(PAIRS(0), "{'max_force': 1e-4, 'steps': 20}", frame_of(positions, ATOMS, ""));
    const double *ends = array_of(&outcome, "positions").at;
    for (int64_t atom = 0; atom < ATOMS; atom += 2)
        assert_that(fabs(pair_slope(distance(ends, atom, atom + 1))) <= 1e-4 && distance(ends, atom, atom + 1) < 3);
}

static void the_steps_that_are_allowed_are_all_that_are_taken(void **state)
{
    const char *frames = arena_printf(&scratch, "%s%s", dimer(bond_length()), dimer(4));
    struct outcome outcome = relaxed(PAIRS(0), "{}", frames);
    int steps = (int)number_in(outcome.summary, "steps");
    relaxed(PAIRS(0), arena_printf(&scratch, "{'steps': %d}", steps), frames);
    const char *failure = failure_of(PAIRS(0), arena_printf(&scratch, "{'steps': %d}", steps - 1), frames);
    assert_contains(failure, "Frame 2 of start.xyz still has a force of 0.");
    assert_contains(failure, arena_printf(&scratch, "eV/Å after %d steps", steps - 1));
}

static void atoms_that_fall_onto_each_other_fail_the_job(void **state)
{
    const char *attraction =
        "{'cutoff': 5, 'angular_widths': [], 'radial_widths': [0.1], 'layers': [{'weights': [[-1]]}]}";
    const char *across_a_face = frame_of((double[]){1, 0, 0, 19, 0, 0}, 2, "Lattice=\"20 0 0 0 20 0 0 0 20\"");
    assert_contains(failure_of(attraction, "{}", dimer(3)), "start.xyz has collapsed");
    assert_contains(failure_of(attraction, "{}", across_a_face), "start.xyz has collapsed");
}

static void an_energy_that_overflows_fails_the_job(void **state)
{
    const char *frames = arena_printf(&scratch, "%s%s", dimer(6), dimer(2));
    const char *network = "{'cutoff': 5, 'angular_widths': [], 'radial_widths': [0.1], 'scale': 1e-200,"
                          " 'layers': [{'weights': [[1e200]]}]}";
    assert_contains(failure_of(network, "{}", frames), "both must be finite");
}

cJSON *small_descriptors_job(const char *mode)
{
    return json_of(
        "{'type': 'descriptors', 'mode': '%s', 'output': {'fields': ['descriptors', 'atom_energy', 'forces']},"
        " 'structure': {'lattice': 'fcc', 'a': 4.1, 'elements': ['Au'],"
        " 'shape': {'sphere': {'diameter': 8.4}, 'where': 'x + 0.3*y + 0.1*z < 3.5'}},"
        " 'network': {'cutoff': 5, 'l_max': 1, 'angular_widths': [0.1], 'radial_widths': [0.7, 0.1],"
        " 'activation': 'tanh', 'training_range': {'least': 0, 'most': 3},"
        " 'layers': [{'weights': [[0, 0.01], [0, 0.1], [4, 0], [-0.2, 0]]}, {'weights': [[10], [1]]}]}}",
        mode);
}

int test_descriptors_relax(void)
{
    const struct CMUnitTest tests[] = {
        TEST(dimers_find_their_bond_from_any_side_however_coarse_the_energy),
        TEST(a_cluster_comes_to_rest_and_the_results_are_of_where_it_rests),
        TEST(a_periodic_chain_evens_out_and_its_file_keeps_the_cell),
        TEST(a_frame_has_the_same_bits_in_any_company_and_any_batch),
        TEST(many_frames_keep_their_order_through_stops),
        TEST(a_large_frame_is_summed_in_parts),
        TEST(the_steps_that_are_allowed_are_all_that_are_taken),
        TEST(atoms_that_fall_onto_each_other_fail_the_job),
        TEST(an_energy_that_overflows_fails_the_job),
    };
    return cmocka_run_group_tests_name("descriptors: relax", tests, NULL, NULL);
}
