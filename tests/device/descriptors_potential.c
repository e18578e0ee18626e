/* Descriptors, energies and forces, against a sum over Legendre polynomials that knows no harmonics and no cells. */
#include "formats/geometry.h"
#include "sim/descriptors/potential.h"
#include "tests/device/harness.h"

#include <string.h>

static const struct basis usual = {
    8, 9, 5, 9, {0.0028, 0.004, 0.011, 0.028, 0.059}, {0.005, 0.015, 0.023, 0.038, 0.06, 0.09, 0.15, 0.26, 0.48}};
static const struct basis small = {4.5, 3, 2, 1, {0.02, 0.1}, {0.05}};
static const struct basis highest = {4,     MOST_L, 11, 2, {0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5},
                                     {0, 1}};
static const struct basis only_radial = {5, 2, 0, 3, {0}, {0.01, 0.1, 0.3}};
static const struct basis only_angular = {5, 0, 7, 0, {0.01, 0.02, 0.04, 0.08, 0.1, 0.2, 0.3}};
static const struct basis far_reaching = {17, 2, 1, 1, {0.001}, {0.002}};

struct body {
    const char *name;
    const struct basis *basis;
    struct frame frame;
    double spread; /* The atoms are at random in a cube so wide. */
    int images;    /* that the plain sum tries, each way along each periodic vector */
};

static const struct body bodies[] = {
    {"a cluster", &usual, {0, 45}, 8},
    {"the highest l, and two groups of widths", &highest, {0, 12}, 4},
    {"no angular widths", &only_radial, {0, 20}, 6},
    {"no radial widths", &only_angular, {0, 20}, 6},
    {"a cluster of many cells", &small, {0, 500}, 25},
    {"a gas with more cells than atoms", &small, {0, 500}, 70},
    {"a cell smaller than the cutoff",
     &usual,
     {0, 2, true, {1, 1, 1}, {{3.1, 0, 0}, {1.9, 3.3, 0}, {-1.2, 1.4, 3.6}}},
     9,
     8},
    {"a sheared cell", &small, {0, 3, true, {1, 1, 1}, {{3.1, 0, 0}, {8.1, 3.3, 0}, {-0.5, 8, 3.6}}}, 3, 17},
    {"a left-handed cell", &small, {0, 90, true, {1, 1, 1}, {{0, 15, 1}, {10, 2, 0}, {-3, 1, 19}}}, 25, 4},
    {"a box that is mostly empty", &small, {0, 40, true, {1, 1, 1}, {{90, 0, 0}, {0, 70, 0}, {9, 0, 200}}}, 16, 1},
    {"a slab", &small, {0, 400, true, {1, 0, 1}, {{14, 3, 2}, {0}, {-4, 2, 9.5}}}, 30, 4},
    {"a wire", &small, {0, 400, true, {0, 1, 0}, {{1, 0, 0}, {1, 2, 3.5}, {0, 0, 1}}}, 24, 12},
    {"a cell that does not repeat", &small, {0, 9, true, {0, 0, 0}, {{3, 0, 0}, {0, 3, 0}, {0, 0, 3}}}, 6},
    {"a thousand neighbours", &far_reaching, {0, 1, true, {1, 1, 1}, {{0, 2, 2}, {2, 0, 2}, {2, 2, 0}}}, 1, 8},
};

static struct position *scattered(const struct body *body)
{
    return (struct position *)random_values(3 * body->frame.count, -body->spread / 2, body->spread / 2);
}

static double radial(double width, double r, double cutoff)
{
    return exp(-width * r * r) * (cos(M_PI * r / cutoff) + 1) / 2;
}

static struct buffer *plain_neighbours(const struct body *body, const struct position *positions, int64_t atom)
{
    struct buffer *found = buffer_new(&scratch, BUFFER_NO_CEILING);
    const struct frame *frame = &body->frame;
    int reach[3];
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = frame->periodic[axis] ? body->images : 0;
    for (int64_t other = 0; other < frame->count; other++) {
        struct position direct = position_moved(positions[other], -1, positions[atom].at);
        for (int a = -reach[0]; a <= reach[0]; a++) {
            for (int b = -reach[1]; b <= reach[1]; b++) {
                struct position row = position_moved(position_moved(direct, a, frame->cell[0]), b, frame->cell[1]);
                for (int c = -reach[2]; c <= reach[2]; c++) {
                    struct position apart = position_moved(row, c, frame->cell[2]);
                    double squared = vector_dot(apart.at, apart.at);
                    if (squared > 0 && squared < body->basis->cutoff * body->basis->cutoff)
                        buffer_add(found, &apart, sizeof apart);
                }
            }
        }
    }
    return found;
}

/* P_nl = Σⱼ Σₖ gⱼ gₖ P_l(cos θⱼₖ) */
static double *plain_descriptors(const struct body *body, const struct position *positions, int64_t atom)
{
    const struct basis *basis = body->basis;
    struct buffer *found = plain_neighbours(body, positions, atom);
    const struct position *apart = (const struct position *)found->data;
    size_t count = found->length / sizeof *apart;
    double *descriptors = arena_alloc(&scratch, (size_t)basis_descriptors(basis) * sizeof(double));
    double *r = arena_alloc(&scratch, (count + 1) * sizeof *r);
    double *g = arena_alloc(&scratch, (count + 1) * sizeof *g);
    for (size_t j = 0; j < count; j++) {
        r[j] = sqrt(vector_dot(apart[j].at, apart[j].at));
        for (int k = 0; k < basis->radial_count; k++)
            descriptors[basis->angular_count * (basis->l_max + 1) + k] +=
                radial(basis->radial_widths[k], r[j], basis->cutoff);
    }
    for (int n = 0; n < basis->angular_count; n++) {
        for (size_t j = 0; j < count; j++)
            g[j] = radial(basis->angular_widths[n], r[j], basis->cutoff);
        for (size_t pair = 0; pair < count * count; pair++) {
            size_t j = pair / count;
            size_t k = pair % count;
            double cosine = vector_dot(apart[j].at, apart[k].at) / (r[j] * r[k]);
            double legendre = 1;
            double before = 0;
            for (int l = 0; l <= basis->l_max; l++) {
                descriptors[n * (basis->l_max + 1) + l] += g[j] * g[k] * legendre;
                double next = ((2 * l + 1) * cosine * legendre - l * before) / (l + 1);
                before = legendre;
                legendre = next;
            }
        }
    }
    return descriptors;
}

/* `hidden` ends with 0. */
static struct network *random_network(const struct basis *basis, enum activation activation, const int *hidden)
{
    struct network *network = arena_alloc(&scratch, sizeof *network);
    int inputs = basis_descriptors(basis);
    *network = (struct network){random_values(inputs, 0, 2), random_values(inputs, 5, 20), .activation = activation};
    do {
        int neurons = *hidden > 0 ? *hidden : 1;
        double size = 2 / sqrt(inputs);
        network->layers[network->layer_count++] = (struct layer){
            inputs, neurons, random_values((int64_t)inputs * neurons, -size, size), random_values(neurons, -0.5, 0.5)};
        inputs = neurons;
    } while (*hidden++ > 0);
    return network;
}

static double plain_energy(const struct network *network, const double *descriptors)
{
    double values[MOST_DESCRIPTORS] = {0};
    for (int i = 0; i < network->layers[0].inputs; i++)
        values[i] = (descriptors[i] - network->shift[i]) / network->scale[i];
    for (const struct layer *layer = network->layers;; layer++) {
        double sums[MOST_NEURONS] = {0};
        for (int i = 0; i < layer->inputs * layer->neurons; i++)
            sums[i % layer->neurons] += layer->weights[i] * values[i / layer->neurons];
        if (layer == &network->layers[network->layer_count - 1])
            return sums[0] + layer->bias[0];
        for (int j = 0; j < layer->neurons; j++) {
            double sum = sums[j] + layer->bias[j];
            values[j] = network->activation == ACTIVATION_TANH ? tanh(sum) : (1 + tanh(sum / 2)) / 2;
        }
    }
}

struct computed {
    struct potential potential;
    const double *descriptors; /* of the last slice */
    double *energies;
    struct position *forces;
};

static struct computed computed_in_slices(struct frame_set set, const struct basis *basis,
                                          const struct network *network, int64_t slice)
{
    struct room room = {set.count, 0};
    for (int64_t i = 0; i < set.count; i++)
        room.atoms += set.frames[i].count;
    struct computed result = {.energies = arena_alloc(&scratch, (size_t)room.atoms * sizeof(double)),
                              .forces = arena_alloc(&scratch, (size_t)room.atoms * sizeof(struct position))};
    struct potential *potential = &result.potential;
    struct potential_request request = {basis, network, network != NULL, room};
    assert_ok(potential_open(potential, open_device(), &descriptors_ops, &request));
    cells_sort(potential->cells, set);
    assert_ok(potential_load(potential, room.atoms));
    for (int64_t first = 0; first < room.atoms; first += slice)
        assert_ok(potential_add(potential, first, LESSER(slice, room.atoms - first)));
    assert_ok(!network || potential_read(potential, result.energies, result.forces));
    size_t bytes = (size_t)(LESSER(slice, room.atoms) * basis_descriptors(basis)) * sizeof(double);
    result.descriptors = downloaded(potential->device, potential->descriptors, bytes);
    return result;
}

static struct computed computed_of(const struct body *body, const struct position *positions,
                                   const struct network *network)
{
    return computed_in_slices((struct frame_set){&body->frame, 1, positions}, body->basis, network, body->frame.count);
}

/* Rounding goes by the largest, since those of higher l are what is left of terms that cancel. */
static void assert_same_descriptors(const struct basis *basis, const double *found, const double *expected)
{
    double largest = 1;
    for (int i = 0; i < basis_descriptors(basis); i++)
        largest = fmax(largest, expected[i]);
    for (int i = 0; i < basis_descriptors(basis); i++)
        assert_near(found[i], expected[i], 2e-12 * largest);
}

static void assert_legendre_sums(const struct body *body, const struct position *positions)
{
    const double *found = computed_of(body, positions, NULL).descriptors;
    for (int64_t atom = 0; atom<body->frame.count; atom += body->images> 1 ? 1 + body->frame.count / 25 : 1) {
        in_case("%s, atom %lld", body->name, (long long)atom);
        assert_same_descriptors(body->basis, found + atom * basis_descriptors(body->basis),
                                plain_descriptors(body, positions, atom));
    }
}

static void descriptors_equal_the_sum_over_legendre_polynomials(void **state)
{
    for (const struct body *body = bodies; body < bodies + COUNT_OF(bodies); body++)
        assert_legendre_sums(body, scattered(body));
}

static void descriptors_hold_with_stray_atoms_and_atoms_on_the_faces_of_cells(void **state)
{
    struct body cluster = {"stray atoms", &small, {0, 450}, 20};
    struct position *positions = scattered(&cluster);
    positions[7] = (struct position){{9e8, -4e8, 1e3}};
    positions[8] = (struct position){{9e8, -4e8 + 2, 1e3}};
    assert_legendre_sums(&cluster, positions);

    struct body lattice = {
        "a lattice", &small, {0, 216, true, {1, 1, 1}, {{13.5, 0, 0}, {0, 13.5, 0}, {0, 0, 13.5}}}, 0, 1};
    for (int i = 0; i < lattice.frame.count; i++) {
        int steps[3] = {i / 36 - 1, i / 6 % 6 + 1, i % 6};
        positions[i] = (struct position){{2.25 * steps[0], 2.25 * steps[1], 2.25 * steps[2]}};
    }
    assert_legendre_sums(&lattice, positions);
}

/* About the axis (1, 2, 2)/3, by Rodrigues' formula. */
static struct position turned(struct position position)
{
    const double axis[3] = {1.0 / 3, 2.0 / 3, 2.0 / 3};
    const double angle = 1.1;
    const double *v = position.at;
    struct position result;
    for (int i = 0; i < 3; i++)
        result.at[i] = v[i] * cos(angle) + axis[i] * vector_dot(axis, v) * (1 - cos(angle)) +
                       (axis[(i + 1) % 3] * v[(i + 2) % 3] - axis[(i + 2) % 3] * v[(i + 1) % 3]) * sin(angle);
    return result;
}

static void descriptors_ignore_rotation_translation_and_permutation_and_forces_turn_along(void **state)
{
    for (const struct body *body = bodies; body < bodies + COUNT_OF(bodies); body++) {
        in_case("%s", body->name);
        int64_t count = body->frame.count;
        struct body other = *body;
        struct position *positions = scattered(body);
        struct position *moved = scattered(body);
        for (int64_t i = 0; i < count; i++)
            moved[count - 1 - i] = position_moved(turned(positions[i]), 1, (double[3]){3.3, -20.1, 7});
        for (int axis = 0; axis < 3; axis++)
            *(struct position *)other.frame.cell[axis] = turned(*(const struct position *)body->frame.cell[axis]);
        struct network *network = random_network(body->basis, ACTIVATION_TANH, (int[]){6, 0});
        struct computed before = computed_of(body, positions, network);
        struct computed after = computed_of(&other, moved, network);
        int width = basis_descriptors(body->basis);
        for (int64_t i = 0; i < count; i++) {
            assert_same_descriptors(body->basis, after.descriptors + (count - 1 - i) * width,
                                    before.descriptors + i * width);
            assert_near(sqrt(squared_distance(after.forces[count - 1 - i], turned(before.forces[i]))), 0, 1e-10);
        }
    }
}

static void descriptors_give_the_energies_of_a_plain_network_of_any_size(void **state)
{
    static const int hidden[][MOST_LAYERS] = {{0}, {30, 30}, {1}, {200, 3, 67}, {512, 512, 5, 512, 9, 512, 2, 512}};
    struct body body = {"", &usual, {0, 37}, 12};
    for (size_t i = 0; i < COUNT_OF(hidden); i++) {
        in_case("network %zu", i);
        struct network *network = random_network(&usual, i % 2 ? ACTIVATION_TANH : ACTIVATION_SIGMOID, hidden[i]);
        struct computed found = computed_of(&body, scattered(&body), network);
        for (int64_t atom = 0; atom < body.frame.count; atom += 4)
            assert_near(found.energies[atom],
                        plain_energy(network, found.descriptors + atom * basis_descriptors(&usual)), 1e-12);
    }
}

/* The weights of a derivative of fourth order, from these many steps away. */
static const double stencil[4][2] = {{-2, 1.0 / 12}, {-1, -8.0 / 12}, {1, 8.0 / 12}, {2, -1.0 / 12}};
#define STEP 1e-5

static struct computed computed_after(const struct body *body, const struct position *positions,
                                      const struct position *velocities, double time, const struct network *network)
{
    struct position *moved = scattered(body);
    for (int64_t i = 0; i < body->frame.count; i++)
        moved[i] = position_moved(positions[i], time, velocities[i].at);
    return computed_of(body, moved, network);
}

/* All atoms move at once, each at random, so that any wrong force shows. */
static void assert_forces_are_the_gradient(const struct body *body, const struct position *positions,
                                           const struct network *network)
{
    const struct position *velocities = (struct position *)random_values(3 * body->frame.count, -1, 1);
    const struct position *forces = computed_of(body, positions, network).forces;
    double power = 0;
    double change = 0;
    for (int64_t i = 0; i < body->frame.count; i++)
        power += vector_dot(forces[i].at, velocities[i].at);
    for (int k = 0; k < 4; k++) {
        const double *energies = computed_after(body, positions, velocities, stencil[k][0] * STEP, network).energies;
        for (int64_t i = 0; i < body->frame.count; i++)
            change += stencil[k][1] * energies[i] / STEP;
    }
    assert_that(body->frame.count == 1 || fabs(change) > 1e-4);
    assert_near(power, -change, 1e-7 * (1 + fabs(change)));
}

static void descriptors_give_forces_that_equal_finite_differences(void **state)
{
    static const int hidden[][4] = {{7, 5}, {0}, {130, 130, 3}};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        in_case("%s", bodies[i].name);
        enum activation activation = i % 2 ? ACTIVATION_SIGMOID : ACTIVATION_TANH;
        assert_forces_are_the_gradient(&bodies[i], scattered(&bodies[i]),
                                       random_network(bodies[i].basis, activation, hidden[i == 2 ? 2 : i % 3 == 1]));
    }
}

static void descriptors_and_forces_have_no_trouble_at_the_poles(void **state)
{
    const struct position positions[] = {{{0, 0, 0}}, {{0, 0, 2.5}}, {{0, 0, -2.2}}, {{1e-170, 0, 4.9}}, {{2, 1, 0}}};
    struct body body = {"on the z axis", &usual, {0, COUNT_OF(positions)}};
    assert_legendre_sums(&body, positions);
    assert_forces_are_the_gradient(&body, positions, random_network(&usual, ACTIVATION_TANH, (int[]){30, 30, 0}));
}

static void descriptors_of_listed_atoms_vary_as_finite_differences_do(void **state)
{
    for (const struct body *body = bodies; body < bodies + COUNT_OF(bodies); body++) {
        in_case("%s", body->name);
        int width = basis_descriptors(body->basis);
        const struct position *positions = scattered(body);
        const struct position *velocities = (struct position *)random_values(3 * body->frame.count, -1, 1);
        const int32_t list[] = {0, (int32_t)body->frame.count - 1, (int32_t)body->frame.count / 3};
        struct potential potential = computed_of(body, positions, NULL).potential;
        struct device *device = potential.device;
        struct centres centres = potential.centres;
        centres.list = uploaded(device, list, sizeof list);
        centres.first = 1;
        centres.count = LESSER(body->frame.count, 2);
        const struct position *sent = uploaded(device, velocities, (size_t)body->frame.count * sizeof *sent);
        assert_ok(descriptors_ops.describe(device, &centres, potential.coefficients, potential.descriptors));
        assert_ok(descriptors_ops.vary(device, &centres, potential.coefficients, sent, potential.slopes));
        double *misses = downloaded(device, potential.slopes, (size_t)(centres.count * width) * sizeof(double));
        for (int k = 0; k < 4; k++) {
            const double *later = computed_after(body, positions, velocities, stencil[k][0] * STEP, NULL).descriptors;
            for (int64_t i = 0; i < centres.count * width; i++)
                misses[i] -= stencil[k][1] * later[(int64_t)list[1 + i / width] * width + i % width] / STEP;
        }
        for (int64_t i = 0; i < centres.count * width; i++)
            assert_near(misses[i], 0, 1e-5);
    }
}

static void descriptors_give_the_same_bits_in_any_slices_and_any_company(void **state)
{
    const struct body *body = &bodies[8];
    struct frame frames[] = {bodies[4].frame, body->frame, bodies[10].frame};
    frames[0].first = body->frame.count + frames[2].count;
    frames[2].first = body->frame.count;
    const struct position *positions = (struct position *)random_values(3 * (frames[0].first + frames[0].count), -9, 9);
    struct network *network = random_network(&small, ACTIVATION_TANH, (int[]){5, 0});
    struct computed alone = computed_of(body, positions, network);
    struct computed among = computed_in_slices((struct frame_set){frames, 3, positions}, &small, network, 37);
    assert_memory_equal(among.energies + frames[0].count, alone.energies, (size_t)body->frame.count * sizeof(double));
    assert_memory_equal(among.forces + frames[0].count, alone.forces, (size_t)body->frame.count * sizeof *alone.forces);
}

static void descriptors_outside_the_range_of_training_are_counted_by_atom(void **state)
{
    static const struct basis basis = {6, 0, 1, 1, {0}, {0}};
    /* Dimers, of which the descriptors are f² and f: f is 1/2 at 3 Å, 3/4 at 2 Å, and 1/4 at 4 Å. */
    const struct position positions[] = {{{0, 0, 0}},  {{3, 0, 0}},  {{0, 20, 0}},
                                         {{2, 20, 0}}, {{0, 40, 0}}, {{4, 40, 0}}};
    struct network *network = random_network(&basis, ACTIVATION_TANH, (int[]){0});
    network->least = (double[]){0.25, 0.5};
    network->most = (double[]){0.5, 0.7};
    struct potential potential = computed_of(&(struct body){"", &basis, {0, 6}}, positions, network).potential;
    const struct excursions *outside = downloaded(potential.device, potential.excursions, sizeof *outside);
    assert_int_equal(outside->atoms, 4);
    assert_near(outside->worst, (0.5 - 0.25) / (0.7 - 0.5), 1e-12);
}

int test_descriptors_potential(void)
{
    const struct CMUnitTest tests[] = {
        TEST(descriptors_equal_the_sum_over_legendre_polynomials),
        TEST(descriptors_hold_with_stray_atoms_and_atoms_on_the_faces_of_cells),
        TEST(descriptors_ignore_rotation_translation_and_permutation_and_forces_turn_along),
        TEST(descriptors_give_the_energies_of_a_plain_network_of_any_size),
        TEST(descriptors_give_forces_that_equal_finite_differences),
        TEST(descriptors_and_forces_have_no_trouble_at_the_poles),
        TEST(descriptors_of_listed_atoms_vary_as_finite_differences_do),
        TEST(descriptors_give_the_same_bits_in_any_slices_and_any_company),
        TEST(descriptors_outside_the_range_of_training_are_counted_by_atom),
    };
    return cmocka_run_group_tests_name("descriptors", tests, NULL, NULL);
}
