/* Heat jobs against a plain loop that is written in watts and joules, and against solutions in closed form. */
#include "tests/device/harness.h"

#define CONDUCTIVITY 3.0
#define HEAT_PER_KELVIN (50.0 * 20.0) /* ρc */
#define MATERIAL "'material': {'conductivity': 3, 'density': 50, 'specific_heat': 20}"

/* Odd, so that a back end that swaps two fields ends on the other one. */
enum { STEPS = 7 };

static const char *const face_names[] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max"};
static const double spacing[3] = {0.01, 0.013, 0.008};
static const double step = 0.004;

enum face_kind { FIXED, FLUX, INSULATED, FACE_KINDS };

struct body {
    int dimensions;
    int cells[3];
    int size;
    enum face_kind kinds[6];
    double face_values[6];
    double *temperature, *source;
};

static int stride_of(const struct body *body, int axis)
{
    int stride = 1;
    for (int later = axis + 1; later < body->dimensions; later++)
        stride *= body->cells[later];
    return stride;
}

static bool lies_on(const struct body *body, int cell, int face)
{
    int count = body->cells[face / 2];
    return cell / stride_of(body, face / 2) % count == (face % 2 ? count - 1 : 0);
}

/* W/m² into a cell through one of its sides. */
static double flux_into(const struct body *body, int cell, int face)
{
    double dx = spacing[face / 2];
    double T = body->temperature[cell];
    if (!lies_on(body, cell, face))
        return CONDUCTIVITY * (body->temperature[cell + (face % 2 ? 1 : -1) * stride_of(body, face / 2)] - T) / dx;
    if (body->kinds[face] == FIXED)
        return CONDUCTIVITY * (body->face_values[face] - T) / (dx / 2);
    return body->kinds[face] == FLUX ? body->face_values[face] : 0;
}

static void plain_step(struct body *body)
{
    double *next = arena_alloc(&scratch, (size_t)body->size * sizeof *next);
    for (int cell = 0; cell < body->size; cell++) {
        double power = body->source[cell];
        for (int face = 0; face < 2 * body->dimensions; face++)
            power += flux_into(body, cell, face) / spacing[face / 2];
        next[cell] = body->temperature[cell] + step * power / HEAT_PER_KELVIN;
    }
    body->temperature = next;
}

static double plain_heat_flow(const struct body *body, int face)
{
    double flow = 0;
    for (int cell = 0; cell < body->size; cell++)
        flow += lies_on(body, cell, face) ? flux_into(body, cell, face) : 0;
    for (int axis = 0; axis < body->dimensions; axis++)
        flow *= axis == face / 2 ? 1 : spacing[axis];
    return flow;
}

/* Over the variants, each face has each kind, and the source is a field, uniform, or absent. */
static struct body random_body(const int cells[3], int variant)
{
    struct body body = {.size = 1};
    for (; body.dimensions < 3 && cells[body.dimensions] > 0; body.dimensions++) {
        body.cells[body.dimensions] = cells[body.dimensions];
        body.size *= cells[body.dimensions];
    }
    for (int face = 0; face < 2 * body.dimensions; face++) {
        body.kinds[face] = (enum face_kind)((variant + face * (1 + face / 4)) % FACE_KINDS);
        body.face_values[face] = random_between(-100, 100) * (body.kinds[face] == FLUX ? 100 : 1);
    }
    body.temperature = random_values(body.size, -100, 100);
    double uniform = variant == 1 ? 2e5 : 0;
    body.source = variant == 0 ? random_values(body.size, -1e6, 1e6) : random_values(body.size, uniform, uniform);
    return body;
}

static cJSON *nested_list(const struct body *body, const double *values, int axis)
{
    if (axis + 1 >= LESSER(body->dimensions, 3))
        return cJSON_CreateDoubleArray(values, body->cells[axis]);
    cJSON *list = cJSON_CreateArray();
    for (ptrdiff_t j = 0; j < body->cells[axis]; j++)
        cJSON_AddItemToArray(list, nested_list(body, values + j * stride_of(body, axis), axis + 1));
    return list;
}

static cJSON *spec_of(const struct body *body, bool source_is_field)
{
    cJSON *spec = json_of("{'type': 'heat', 'grid': {}, 'boundaries': {}, " MATERIAL ", 'source': %.17g,"
                          " 'time': {'end': %.17g, 'step': %.17g}, 'output': {'snapshots': 1, 'samples': 2}}",
                          body->source[0], STEPS * step, step);
    double max[3];
    for (int axis = 0; axis < 3; axis++)
        max[axis] = body->cells[axis] * spacing[axis];
    json_set(json_get(spec, "grid"), "points", cJSON_CreateIntArray(body->cells, body->dimensions));
    json_set(json_get(spec, "grid"), "max", cJSON_CreateDoubleArray(max, body->dimensions));
    json_set(spec, "initial", nested_list(body, body->temperature, 0));
    if (source_is_field)
        json_set(spec, "source", nested_list(body, body->source, 0));
    for (int face = 0; face < 2 * body->dimensions; face++)
        if (body->kinds[face] != INSULATED)
            json_set_number(cJSON_AddObjectToObject(json_get(spec, "boundaries"), face_names[face]),
                            body->kinds[face] == FIXED ? "temperature" : "flux", body->face_values[face]);
    return spec;
}

static void assert_series_are_of(const struct body *body, const cJSON *summary)
{
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    double sum = 0;
    for (int cell = 0; cell < body->size; cell++) {
        lowest = fmin(lowest, body->temperature[cell]);
        highest = fmax(highest, body->temperature[cell]);
        sum += body->temperature[cell];
    }
    assert_near(number_in(summary, "min_temperature"), lowest, 1e-11);
    assert_near(number_in(summary, "max_temperature"), highest, 1e-11);
    assert_near(number_in(summary, "mean_temperature"), sum / body->size, 1e-11);
    assert_near(number_in(summary, "energy_error"), 0, 1e-10);
    for (int face = 0; face < 2 * body->dimensions; face++) {
        double flow = plain_heat_flow(body, face);
        assert_near(number_in(summary, arena_printf(&scratch, "heat_flow_%s", face_names[face])), flow,
                    1e-10 * (1 + fabs(flow)));
    }
}

static void assert_equals_the_plain_loop(const int cells[3])
{
    for (int variant = 0; variant < FACE_KINDS; variant++) {
        in_case("%d × %d × %d, variant %d", cells[0], cells[1], cells[2], variant);
        struct body body = random_body(cells, variant);
        struct outcome outcome = run_whole(spec_of(&body, variant == 0));
        assert_near(number_in(outcome.summary, "steps"), STEPS, 0);
        for (int taken = 0; taken < STEPS; taken++)
            plain_step(&body);

        struct values temperature = array_of(&outcome, "temperature");
        assert_int_equal(temperature.count, body.size);
        for (int cell = 0; cell < body.size; cell++)
            assert_near(temperature.at[cell], body.temperature[cell], 1e-11);
        assert_series_are_of(&body, outcome.summary);
        arena_release(&scratch);
    }
}

static void heat_equals_a_plain_loop_in_1d(void **state)
{
    static const int shapes[][3] = {{1}, {2}, {3}, {65}, {257}, {4097}, {40001}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_equals_the_plain_loop(shapes[i]);
}

static void heat_equals_a_plain_loop_in_2d(void **state)
{
    static const int shapes[][3] = {{1, 1}, {1, 70}, {70, 1}, {2, 2}, {2, 300}, {259, 2}, {37, 67}, {131, 258}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_equals_the_plain_loop(shapes[i]);
}

static void heat_equals_a_plain_loop_in_3d(void **state)
{
    static const int shapes[][3] = {{1, 1, 1},  {2, 2, 2},   {1, 5, 66},   {5, 1, 66},  {9, 70, 1},
                                    {67, 3, 2}, {3, 2, 259}, {16, 8, 128}, {35, 19, 67}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_equals_the_plain_loop(shapes[i]);
}

/* The slowest mode of a slab that is held at 0 on one side and insulated on the others, and a cosine across it. */
static double mode_at(double x, double y, double t)
{
    double decay = CONDUCTIVITY / HEAT_PER_KELVIN * (pow(M_PI / 2, 2) + pow(M_PI, 2));
    return exp(-decay * t) * sin(M_PI * x / 2) * cos(M_PI * y);
}

/* The step shrinks as dx², so that the error in time is of the same order. */
static struct outcome run_mode(int cells)
{
    return run_whole(json_of("{'type': 'heat', 'grid': {'points': [%d, %d], 'max': 1}, " MATERIAL ","
                             " 'initial': 'sin(pi*x/2)*cos(pi*y)', 'boundaries': {'x_min': {'temperature': 0}},"
                             " 'time': {'end': 20, 'step': %.17g}, 'output': {'snapshots': 1, 'samples': 2},"
                             " 'probes': {'inside': [0.5, 0.25], 'edge': [1, 0.25], 'corner': [1, 1]}}",
                             cells, cells, 10.0 / (cells * cells)));
}

static double field_error(const struct outcome *outcome, int cells)
{
    struct values temperature = array_of(outcome, "temperature");
    double greatest = 0;
    for (int i = 0; i < cells; i++)
        for (int j = 0; j < cells; j++)
            greatest =
                fmax(greatest, fabs(temperature.at[i * cells + j] - mode_at((i + 0.5) / cells, (j + 0.5) / cells, 20)));
    return greatest;
}

static void heat_error_falls_fourfold_when_the_cells_are_halved(void **state)
{
    struct outcome coarse = run_mode(16);
    struct outcome fine = run_mode(32);
    assert_near(field_error(&coarse, 16) / field_error(&fine, 32), 4, 0.1);

    static const struct {
        const char *name;
        double x, y;
    } probes[] = {{"probe_inside", 0.5, 0.25}, {"probe_edge", 1, 0.25}, {"probe_corner", 1, 1}};
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        in_case("%s", probes[i].name);
        double exact = mode_at(probes[i].x, probes[i].y, 20);
        assert_near((number_in(coarse.summary, probes[i].name) - exact) /
                        (number_in(fine.summary, probes[i].name) - exact),
                    4, 0.1);
    }
}

/* Probes at every corner, on every edge and face, just inside each, and in the body. */
static const double places[] = {0, 0.02, 0.43, 0.99, 1};
enum { PLACES = COUNT_OF(places), PROBES = PLACES * PLACES * PLACES };

static void assert_probes_follow_a_slope(const char *boundaries, const double slope[3])
{
    cJSON *spec = json_of("{'type': 'heat', 'grid': {'points': [5, 1, 8], 'max': 1}, " MATERIAL ", 'probes': {},"
                          " 'initial': '10 + %g*x + %g*y + %g*z', 'boundaries': %s, 'time': {'end': 10}}",
                          slope[0], slope[1], slope[2], boundaries);
    double expected[PROBES];
    for (int i = 0; i < PROBES; i++) {
        double at[3] = {places[i % PLACES], places[i / PLACES % PLACES], places[i / PLACES / PLACES]};
        json_set(json_get(spec, "probes"), arena_printf(&scratch, "p%d", i), cJSON_CreateDoubleArray(at, 3));
        expected[i] = 10 + slope[0] * at[0] + slope[1] * at[1] + slope[2] * at[2];
    }
    const cJSON *summary = run_whole(spec).summary;
    for (int i = 0; i < PROBES; i++) {
        in_case("probe %d with %s", i, boundaries);
        assert_near(number_in(summary, arena_printf(&scratch, "probe_p%d", i)), expected[i], 1e-12);
    }
}

static void heat_probes_are_exact_in_a_steady_slope(void **state)
{
    assert_probes_follow_a_slope("{'x_min': {'flux': -3}, 'x_max': {'flux': 3}, 'y_min': {'flux': 6},"
                                 " 'y_max': {'flux': -6}, 'z_min': {'flux': -12}, 'z_max': {'flux': 12}}",
                                 (double[]){1, -2, 4});
    assert_probes_follow_a_slope("{'x_min': {'temperature': 10}, 'x_max': {'temperature': 15}}", (double[]){5, 0, 0});
    assert_probes_follow_a_slope("{'y_min': {'flux': -15}, 'y_max': {'temperature': 15}}", (double[]){0, 5, 0});
}

static void heat_probes_on_the_rim_of_a_fixed_face_read_its_temperature(void **state)
{
    const cJSON *summary =
        run_whole(json_of("{'type': 'heat', 'grid': {'points': [4, 5, 6], 'max': 1}, " MATERIAL ", 'initial': '9*r',"
                          " 'boundaries': {'default': {'flux': 500}, 'y_max': {'temperature': 70}},"
                          " 'time': {'end': 5}, 'probes': {'face': [0.4, 1, 0.6], 'edge': [0, 1, 0.6],"
                          " 'corner': [1, 1, 0], 'rounded': [1, 1.0000000000000002, 1]}}"))
            .summary;
    assert_near(number_in(summary, "probe_face"), 70, 1e-12);
    assert_near(number_in(summary, "probe_edge"), 70, 1e-12);
    assert_near(number_in(summary, "probe_corner"), 70, 1e-12);
    assert_near(number_in(summary, "probe_rounded"), 70, 1e-12);
}

/* Next to nothing has reached the faces, so the imbalance, which is rounding, is vast beside the heat exchanged. */
static void heat_energy_error_is_not_rounding_divided_by_nothing(void **state)
{
    struct outcome outcome =
        run_whole(json_of("{'type': 'heat', 'grid': {'points': 400, 'min': -1, 'max': 1}, " MATERIAL ","
                          " 'initial': '100*exp(-600*x^2)', 'boundaries': {'default': {'temperature': 0}},"
                          " 'time': {'end': 0.3}}"));
    struct values error = array_of(&outcome, "energy_error");
    for (int64_t i = 0; i < error.count; i++)
        assert_near(error.at[i], 0, 1e-10);
}

int test_heat(void)
{
    const struct CMUnitTest tests[] = {
        TEST(heat_equals_a_plain_loop_in_1d),
        TEST(heat_equals_a_plain_loop_in_2d),
        TEST(heat_equals_a_plain_loop_in_3d),
        TEST(heat_error_falls_fourfold_when_the_cells_are_halved),
        TEST(heat_probes_are_exact_in_a_steady_slope),
        TEST(heat_probes_on_the_rim_of_a_fixed_face_read_its_temperature),
        TEST(heat_energy_error_is_not_rounding_divided_by_nothing),
    };
    return cmocka_run_group_tests_name("heat", tests, NULL, NULL);
}
