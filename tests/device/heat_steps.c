/* A back end's explicit heat steps, against the plain functions that they stand for and against the balance of energy.
 */
#include "sim/heat/steps/ops.h"
#include "tests/device/harness.h"

#include <float.h>
#include <string.h>

/* The first fit in one block of a GPU, the next in a few, and the last reach its other kernels. Those have tiles on
 * each face, between the faces and shifted back from one, and rows that do and do not allow wide loads. */
static const int64_t shapes[][3] = {
    {1, 1, 1},    {1, 1, 2},    {1, 1, 37},    {2, 1, 1},   {9, 1, 14},   {1, 2, 3},    {2, 2, 2},
    {7, 5, 1},    {5, 7, 3},    {1, 1, 2561},  {45, 1, 71}, {11, 13, 17}, {1, 40, 66},  {37, 32, 32},
    {13, 61, 63}, {2, 70, 124}, {301, 11, 12}, {68, 1, 60}, {18, 14, 10}, {36, 30, 12},
};
enum { SHAPES = COUNT_OF(shapes), LAWS = 4, VARIANTS = 6 };

static const double HOTTEST = 400;

static struct heat_mesh mesh_of(const int64_t cells[3], unsigned periodic_axes, bool is_single)
{
    struct heat_mesh mesh = {.size = 1, .per_spacing = {100, 77, 125}, .is_single = is_single};
    for (int axis = 0; axis < 3; axis++) {
        mesh.cells[axis] = cells[axis];
        mesh.size *= cells[axis];
        mesh.wraps[axis] = cells[axis] > 1 && (periodic_axes >> axis & 1);
    }
    return mesh;
}

static struct heat_mesh mesh_for_case(const int64_t cells[3], int variant, bool is_single)
{
    static const unsigned periodic_axes[VARIANTS] = {0, 0, 0, 0, 5, 2};
    in_case("%d x %d x %d cells, variant %d, %s precision", (int)cells[0], (int)cells[1], (int)cells[2], variant,
            is_single ? "single" : "double");
    return mesh_of(cells, periodic_axes[variant], is_single);
}

static double epsilon_of(const struct heat_mesh *mesh)
{
    return mesh->is_single ? FLT_EPSILON : DBL_EPSILON;
}

static void *random_field(const struct heat_mesh *mesh, double low, double high)
{
    void *field = arena_alloc(&scratch, mesh_array_bytes(mesh));
    for (int64_t i = 0; i < mesh->size; i++)
        real_store(field, i, mesh->is_single, random_between(low, high));
    return field;
}

static void *uploaded_field(struct device *device, const struct heat_mesh *mesh, const void *field)
{
    return field ? uploaded(device, field, mesh_array_bytes(mesh)) : NULL;
}

static void assert_fields_near(const struct heat_mesh *mesh, const void *actual, const void *expected, double tolerance)
{
    for (int64_t i = 0; i < mesh->size; i++)
        assert_near(real_load(actual, i, mesh->is_single), real_load(expected, i, mesh->is_single), tolerance);
}

/* Over the variants, each face is fixed, has a flux, convects and is insulated, and the source is of each sort. The
 * arrays are the host's. */
static struct heat_box box_of(struct heat_mesh mesh, int variant)
{
    static const struct box_face laws[LAWS] = {{2 * 300, 2}, {-3, 0}, {0.3 * 310, 0.3}, {0, 0}};
    struct heat_box box = {mesh, .rate = {0.11, 0.07, 0.13}, .heating = 0.01, .uniform_source = variant % 2 * 40};
    for (int side = 0; side < HEAT_SIDES; side++)
        if (!mesh.wraps[side / 2])
            box.faces[side] = laws[(side + variant) % LAWS];
    box_lay_out_accounts(&box);
    box.source = variant == 3 || variant == 4 ? random_field(&mesh, -50, 90) : NULL;
    return box;
}

struct stepped {
    void *temperature;
    struct heat_account *accounts;
};

static size_t account_bytes(const struct heat_box *box)
{
    return (size_t)box->account_count * sizeof(struct heat_account);
}

static struct heat_account total_of(const struct heat_box *box, const struct stepped *stepped)
{
    long double in = 0, out = 0;
    for (int64_t i = 0; i < box->account_count; i++) {
        in += stepped->accounts[i].in;
        out += stepped->accounts[i].out;
    }
    return (struct heat_account){(double)in, (double)out};
}

static struct stepped stepped_plainly(struct heat_box box, const void *start, int64_t steps)
{
    void *fields[2] = {random_field(&box.mesh, 0, 0), random_field(&box.mesh, 0, 0)};
    memcpy(fields[0], start, mesh_array_bytes(&box.mesh));
    box.accounts = arena_alloc(&scratch, account_bytes(&box));
    for (int64_t step = 0; step < steps; step++) {
        for (int64_t i = 0; i < box.mesh.size; i++) {
            struct heat_place place = mesh_place(&box.mesh, i);
            real_store(fields[1 - step % 2], i, box.mesh.is_single, box_stepped(&box, fields[step % 2], &place));
        }
    }
    return (struct stepped){fields[steps % 2], box.accounts};
}

/* Takes so many grains in each call, up to a 0, and then `rest` more steps. */
static struct stepped stepped_in_calls(struct device *device, struct heat_box box, const void *start, const int *grains,
                                       int64_t rest)
{
    const struct heat_mesh *mesh = &box.mesh;
    box.source = uploaded_field(device, mesh, box.source);
    box.accounts = device->ops->allocate(device, account_bytes(&box));
    void *fields[2] = {uploaded_field(device, mesh, start), uploaded_field(device, mesh, random_field(mesh, NAN, NAN))};
    int64_t grain = 0;
    struct box_stepper *stepper = heat_step_ops.open_box(device, &box, &grain);
    assert_ok(stepper && box.accounts && grain > 0);
    for (; grains[0] > 0; grains++)
        assert_ok(heat_step_ops.step_box(stepper, &box, fields, grains[0] * grain));
    assert_ok(heat_step_ops.step_box(stepper, &box, fields, rest));
    return (struct stepped){downloaded(device, fields[0], mesh_array_bytes(mesh)),
                            downloaded(device, box.accounts, account_bytes(&box))};
}

static struct stepped stepped_by(struct device *device, struct heat_box box, const void *start, int64_t steps)
{
    return stepped_in_calls(device, box, start, (int[]){0}, steps);
}

static void assert_energy_balances(const struct heat_box *box, const void *start, const struct stepped *end,
                                   int64_t steps)
{
    const struct heat_mesh *mesh = &box->mesh;
    struct heat_account total = total_of(box, end);
    long double unexplained = (long double)total.out - total.in;
    double moved = total.in + total.out;
    for (int64_t i = 0; i < mesh->size; i++) {
        double source = box->source ? real_load(box->source, i, mesh->is_single) : box->uniform_source;
        double made = (double)steps * box->heating * source;
        double stored = real_load(end->temperature, i, mesh->is_single) - real_load(start, i, mesh->is_single);
        unexplained += stored - made;
        moved += fabs(stored) + fabs(made);
    }
    /* Temperatures round independently, though one that has settled rounds the same way in every step. Changes may all
     * round the same way, as when one constant is added to each. */
    double scale = (double)steps * HOTTEST * sqrt((double)mesh->size) + moved;
    assert_near((double)unexplained, 0, epsilon_of(mesh) * scale);
}

static void check_box(struct device *device, struct heat_box box, int64_t steps)
{
    const void *start = random_field(&box.mesh, 200, HOTTEST);
    struct stepped actual = stepped_by(device, box, start, steps), expected = stepped_plainly(box, start, steps);
    double tolerance = (double)steps * epsilon_of(&box.mesh) * HOTTEST;
    assert_fields_near(&box.mesh, actual.temperature, expected.temperature, tolerance);
    assert_near(total_of(&box, &actual).in, total_of(&box, &expected).in, tolerance * (double)box.account_count);
    assert_near(total_of(&box, &actual).out, total_of(&box, &expected).out, tolerance * (double)box.account_count);
    assert_energy_balances(&box, start, &actual, steps);
}

static void heat_steps_of_a_box_equal_plain_ones_and_conserve_energy(void **state)
{
    struct device *device = open_device();
    for (int shape = 0; shape < SHAPES; shape++)
        for (int variant = 0; variant < VARIANTS; variant++)
            for (int is_single = 0; is_single < 2; is_single++)
                check_box(device, box_of(mesh_for_case(shapes[shape], variant, is_single), variant), 5 + variant);
}

/* A GPU has wider tiles for millions of cells. The CPU needs only enough for several threads. */
static void heat_steps_of_a_large_box_equal_plain_ones(void **state)
{
    static const int64_t large[][3] = {{131, 61, 264}, {133, 83, 191}};
    struct device *device = open_device();
    for (int variant = 0; variant < 4; variant++) {
        int64_t cells[3] = {large[variant % 2][0], large[variant % 2][1], large[variant % 2][2]};
        if (!backend.machine.is_gpu)
            cells[0] = 3;
        check_box(device, box_of(mesh_for_case(cells, variant % 3, variant / 2), variant % 3), 9);
    }

    if (!backend.machine.is_gpu)
        return;
    /* More blocks along one axis than a launch can have, and then a pass that takes several launches. */
    check_box(device, box_of(mesh_for_case((int64_t[]){1, 262200, 17}, 5, true), 5), 1);
    check_box(device, box_of(mesh_for_case((int64_t[]){41, 650, 642}, 0, false), 0), 4);
}

static void assert_division_changes_no_bit(struct device *device, struct heat_box box)
{
    const void *start = random_field(&box.mesh, 200, HOTTEST);
    struct stepped whole = stepped_in_calls(device, box, start, (int[]){4, 0}, 3);
    struct stepped divided = stepped_in_calls(device, box, start, (int[]){1, 2, 1, 0}, 3);
    assert_that(memcmp(whole.temperature, divided.temperature, mesh_array_bytes(&box.mesh)) == 0);
    assert_that(memcmp(whole.accounts, divided.accounts, account_bytes(&box)) == 0);
}

/* A GPU takes larger patches for larger boxes. */
static void heat_steps_of_a_box_in_bricks_equal_plain_ones_however_they_are_divided(void **state)
{
    static const int64_t middling[][3] = {{128, 128, 32}, {64, 62, 66}, {32, 32, 32}};
    struct device *device = open_device();
    for (size_t shape = backend.machine.is_gpu ? 0 : 2; shape < COUNT_OF(middling); shape++) {
        for (int variant = 0; variant < VARIANTS; variant++) {
            struct heat_box box = box_of(mesh_for_case(middling[shape], variant, variant == 1), variant);
            check_box(device, box, 9);
            assert_division_changes_no_bit(device, box);
        }
    }
}

static void heat_steps_of_a_small_box_equal_plain_ones_for_long(void **state)
{
    static const int64_t small[][3] = {{1, 1, 50}, {1, 1, 2100}, {35, 1, 50}};
    struct device *device = open_device();
    for (size_t shape = 0; shape < COUNT_OF(small); shape++) {
        for (int variant = 0; variant < VARIANTS; variant += 4) {
            /* As for a grid, an axis that is lacking has no law, which would soon bring every cell to one value. */
            struct heat_box box = box_of(mesh_for_case(small[shape], variant, false), variant);
            for (int side = 0; side < HEAT_SIDES; side++)
                if (box.mesh.cells[side / 2] == 1)
                    box.faces[side] = (struct box_face){0};
            box_lay_out_accounts(&box);
            check_box(device, box, 301);
        }
    }
}

static void heat_steps_give_the_same_bits_however_the_grains_are_divided(void **state)
{
    struct device *device = open_device();
    for (int shape = 0; shape < SHAPES; shape++) {
        struct heat_box box = box_of(mesh_for_case(shapes[shape], shape % 3, shape % 2), shape % 3);
        assert_division_changes_no_bit(device, box);
    }
}

static void heat_steps_leave_a_box_at_the_temperature_outside_exactly_as_it_is(void **state)
{
    struct device *device = open_device();
    for (int shape = 0; shape < SHAPES; shape++) {
        struct heat_box box = box_of(mesh_for_case(shapes[shape], 0, shape % 2), 0);
        const void *start = random_field(&box.mesh, 293.15, 293.15);
        for (int side = 0; side < HEAT_SIDES; side++)
            box.faces[side].push = box.faces[side].pull * real_load(start, 0, box.mesh.is_single);
        box_lay_out_accounts(&box);
        struct stepped end = stepped_by(device, box, start, 9);
        assert_fields_near(&box.mesh, end.temperature, start, 0);
        assert_that(total_of(&box, &end).in == 0 && total_of(&box, &end).out == 0);
    }
}

/* Blocks that overlap, so that there are cells deep in one kind as well as where several meet, and a few lone cells. */
static uint8_t *random_kinds(const struct heat_mesh *mesh, int kind_count)
{
    uint8_t *kinds = arena_alloc(&scratch, (size_t)mesh->size);
    for (int64_t i = 0; i < mesh->size; i++) {
        const struct heat_place place = mesh_place(mesh, i);
        int block = (3 * place.j[0] > mesh->cells[0]) + 2 * (2 * place.j[1] > mesh->cells[1]) +
                    (4 * place.j[2] > 3 * mesh->cells[2]);
        kinds[i] = (uint8_t)(random_between(0, 1) < 0.003 ? (int)random_between(0, kind_count) : block % kind_count);
    }
    return kinds;
}

enum { FLUID = 2 };

static struct heat_property random_property(const struct heat_solid *solid, int which, bool varies)
{
    double *of_kind = varies ? random_values(solid->kind_count, 1, 1) : random_values(solid->kind_count, 1, 3);
    void *of_cell = varies ? random_field(&solid->mesh, 1, 3) : NULL;
    if (solid->kind_count > FLUID)
        of_kind[FLUID] = which != CONDUCTIVITY;
    for (int64_t i = 0; of_cell && i < solid->mesh.size; i++)
        if (heat_kind(solid, i) == FLUID)
            heat_store(solid, of_cell, i, of_kind[FLUID]);
    return (struct heat_property){of_kind, of_cell};
}

/* The arrays are the host's. */
static struct heat_solid solid_of(struct heat_mesh mesh, int variant)
{
    static const struct {
        int kind_count;
        bool has_source, varies[HEAT_PROPERTIES];
    } variants[VARIANTS] = {
        {1}, {HEAT_MOST_KINDS}, {1, true, {true}}, {4, false, {false, true}}, {4, true}, {3, true, {true, false, true}},
    };
    struct heat_solid solid = {mesh, variants[variant].kind_count, .uniform_source = 3e4};
    solid.kinds = solid.kind_count > 1 ? random_kinds(&mesh, solid.kind_count) : NULL;
    for (int which = 0; which < HEAT_PROPERTIES; which++)
        solid.properties[which] = random_property(&solid, which, variants[variant].varies[which]);
    solid.source = variants[variant].has_source ? random_field(&mesh, -1e5, 1e5) : NULL;
    for (int64_t i = 0; solid.source && i < mesh.size; i++)
        if (heat_is_fluid(&solid, i))
            heat_store(&solid, solid.source, i, NAN);
    return solid;
}

static void *solid_field(const struct heat_solid *solid, double low, double high)
{
    void *field = random_field(&solid->mesh, low, high);
    for (int64_t i = 0; i < solid->mesh.size; i++)
        if (heat_is_fluid(solid, i))
            heat_store(solid, field, i, 0);
    return field;
}

static const double STEP = 4e-6;

static void *conducted_by(struct device *device, struct heat_solid solid, const void *start)
{
    const struct heat_mesh *mesh = &solid.mesh;
    solid.kinds = solid.kinds ? uploaded(device, solid.kinds, (size_t)mesh->size) : NULL;
    solid.source = uploaded_field(device, mesh, solid.source);
    for (struct heat_property *each = solid.properties; each < solid.properties + HEAT_PROPERTIES; each++) {
        each->of_kind = uploaded(device, each->of_kind, (size_t)solid.kind_count * sizeof(double));
        each->of_cell = uploaded_field(device, mesh, each->of_cell);
    }
    void *end = uploaded_field(device, mesh, random_field(mesh, NAN, NAN));
    struct conductor *conductor = heat_step_ops.open_conductor(device, &solid);
    assert_ok(conductor && heat_step_ops.conduct(conductor, &solid, uploaded_field(device, mesh, start), end, STEP));
    return downloaded(device, end, mesh_array_bytes(mesh));
}

static void check_solid(struct device *device, const struct heat_solid *solid)
{
    const struct heat_mesh *mesh = &solid->mesh;
    const void *start = solid_field(solid, 200, HOTTEST), *end = conducted_by(device, *solid, start);
    double tolerance = 2 * epsilon_of(mesh) * HOTTEST;
    long double unexplained = 0;
    for (int64_t i = 0; i < mesh->size; i++) {
        struct heat_place place = mesh_place(mesh, i);
        double T = heat_load(solid, end, i);
        assert_near(T, heat_conducted(solid, start, &place, STEP), heat_is_fluid(solid, i) ? 0 : tolerance);
        if (!heat_is_fluid(solid, i))
            unexplained += heat_capacity(solid, i) * (T - heat_load(solid, start, i)) - STEP * heat_source(solid, i);
    }
    const double largest_capacity = 9;
    assert_near((double)unexplained, 0, largest_capacity * tolerance * sqrt((double)mesh->size));
}

static void heat_steps_of_a_solid_equal_plain_ones_and_conserve_energy(void **state)
{
    struct device *device = open_device();
    for (int shape = 0; shape < SHAPES; shape++) {
        for (int variant = 0; variant < VARIANTS; variant++) {
            for (int is_single = 0; is_single < 2; is_single++) {
                struct heat_solid solid = solid_of(mesh_for_case(shapes[shape], variant, is_single), variant);
                check_solid(device, &solid);
            }
        }
    }
}

/* Each kind fills many blocks of a GPU, but for a few lone cells, which may each be the only one in or beside a block.
 */
static uint8_t *wide_kinds(const struct heat_mesh *mesh, int kind_count)
{
    uint8_t *kinds = arena_alloc(&scratch, (size_t)mesh->size);
    for (int64_t i = 0; i < mesh->size; i++) {
        bool is_lone = random_between(0, 1) < 3e-4;
        kinds[i] = (uint8_t)(is_lone ? (int)random_between(0, kind_count) : i * kind_count / mesh->size);
    }
    return kinds;
}

static void heat_steps_of_a_solid_with_wide_regions_equal_plain_ones(void **state)
{
    /* The last has more blocks along y than one launch holds. */
    static const int64_t wide_shapes[][3] = {{46, 22, 200}, {47, 21, 67}, {1, 1, 20001}, {9001, 1, 1}, {1, 270000, 17}};
    static const int kind_counts[] = {4, 15, 16};
    struct device *device = open_device();
    for (size_t shape = 0; shape < COUNT_OF(wide_shapes); shape++) {
        bool is_last = shape + 1 == COUNT_OF(wide_shapes);
        for (int variant = 0; variant < (is_last ? backend.machine.is_gpu : VARIANTS); variant++) {
            struct heat_solid solid = {mesh_for_case(wide_shapes[shape], variant, variant % 2),
                                       kind_counts[variant / 2], .uniform_source = 3e4};
            solid.kinds = wide_kinds(&solid.mesh, solid.kind_count);
            for (int which = 0; which < HEAT_PROPERTIES; which++)
                solid.properties[which] = random_property(&solid, which, false);
            check_solid(device, &solid);
        }
    }
}

static void heat_steps_leave_a_uniform_solid_exactly_as_it_is(void **state)
{
    struct device *device = open_device();
    for (int shape = 0; shape < SHAPES; shape++) {
        for (int variant = 0; variant < VARIANTS; variant++) {
            struct heat_solid solid = solid_of(mesh_for_case(shapes[shape], variant, shape % 2), variant);
            solid.source = NULL;
            solid.uniform_source = 0;
            const void *start = solid_field(&solid, 293.15, 293.15);
            assert_fields_near(&solid.mesh, conducted_by(device, solid, start), start, 0);
        }
    }
}

int test_heat_steps(void)
{
    const struct CMUnitTest tests[] = {
        TEST(heat_steps_of_a_box_equal_plain_ones_and_conserve_energy),
        TEST(heat_steps_of_a_large_box_equal_plain_ones),
        TEST(heat_steps_of_a_box_in_bricks_equal_plain_ones_however_they_are_divided),
        TEST(heat_steps_of_a_small_box_equal_plain_ones_for_long),
        TEST(heat_steps_give_the_same_bits_however_the_grains_are_divided),
        TEST(heat_steps_leave_a_box_at_the_temperature_outside_exactly_as_it_is),
        TEST(heat_steps_of_a_solid_equal_plain_ones_and_conserve_energy),
        TEST(heat_steps_of_a_solid_with_wide_regions_equal_plain_ones),
        TEST(heat_steps_leave_a_uniform_solid_exactly_as_it_is),
    };
    return cmocka_run_group_tests_name("heat steps", tests, NULL, NULL);
}
