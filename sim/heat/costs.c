/* How long each method would take, and how much memory. The figures are rough, but they only have to rank methods that
 * usually lie far apart. */
#include "sim/grid/grid.h"
#include "sim/heat/plan.h"
#include "sim/heat/solver/solver.h"

/* The implicit steps that an error estimate leads to: for the start, for each mark, and where things move. */
enum { STARTING_STEPS = 200, STEPS_FOR_A_MARK = 60, MOVING_STEPS = 400 };

/* A formula is compiled if interpreting it would take longer than this, and then runs so many times as fast. */
#define COMPILING_SECONDS 0.5
enum { GAIN_BY_COMPILING = 20 };

/* For each value that goes to the disk. */
#define SNAPSHOT_SECONDS 8e-9

/* For each cell of a body with several kinds: its own, and at most so much of its block's mark. */
#define KIND_BYTES 1.1

/* The cost of a loop over so many places: seconds to start it, and for each place. */
struct rates {
    double gpu_start, gpu_each, cpu_start, cpu_each;
};

static const struct rates BOX_STEP = {2.2e-6, 2.6e-12, 5e-8, 1.3e-9};
static const struct rates LONE_BOX_STEP = {2.2e-6, 6.5e-12, 5e-8, 1.3e-9};
static const struct rates CONDUCTION = {4e-6, 6.5e-12, 3e-7, 6e-9};
static const struct rates VARYING_CONDUCTION = {4e-6, 1.9e-11, 3e-7, 8e-9};
static const struct rates SKIN = {1.2e-5, 1e-10, 6e-7, 4e-8};
static const struct rates LIGHT_TASK = {6e-6, 6e-12, 4e-7, 3e-9};
static const struct rates HEAVY_TASK = {6e-6, 1.5e-11, 4e-7, 1.5e-8};
static const struct rates DOWNLOAD = {1.5e-5, 0, 0, 0};

static double loop_seconds(struct rates rates, double size, struct machine machine)
{
    double cores = fmin(fmin(machine.threads, 8), 1 + size / 32768);
    return machine.is_gpu ? rates.gpu_start + rates.gpu_each * size : rates.cpu_start + rates.cpu_each * size / cores;
}

/* A GPU takes one step in each pass over a large box that it cannot sweep: see docs/heat-methods.md. */
static struct rates box_step_rates(const struct heat_plan *plan)
{
    enum { MOST_IN_BRICKS = 700000, THINNEST_SWEPT = 32 };
    const struct heat_mesh *mesh = &plan->mesh;
    bool is_swept = LESSER(mesh->cells[1], mesh->cells[2]) >= THINNEST_SWEPT && !plan->traits.source_varies &&
                    !mesh->wraps[0] && !mesh->wraps[1] && !mesh->wraps[2];
    return is_swept || mesh->size <= MOST_IN_BRICKS ? BOX_STEP : LONE_BOX_STEP;
}

/* A CPU takes as long to start a row as for so many of its cells. */
static double cells_to_step(const struct heat_mesh *mesh, struct machine machine)
{
    enum { ROW_START_CELLS = 16 };
    return (double)mesh->size + (machine.is_gpu ? 0 : ROW_START_CELLS * (double)(mesh->cells[0] * mesh->cells[1]));
}

/* A fluid's surface is taken to be as large as the body's. At worst it is in every other cell. */
static double skin_cells(const struct heat_plan *plan)
{
    double count = 0;
    for (int side = 0; side < HEAT_SIDES; side++) {
        int64_t across = plan->mesh.cells[side / 2];
        if (plan->laws[side].exchanges || (plan->traits.has_fluid && across > 1))
            count += (double)plan->mesh.size / (double)across;
    }
    return fmin(count, (double)plan->mesh.size);
}

static double steps_between_stops(const struct timeline *timeline, double step)
{
    double steps = 0;
    for (const struct stop *stop = timeline->stops + 1; stop < timeline->stops + timeline->stop_count; stop++)
        steps += timeline_steps_over(stop->time - stop[-1].time, step);
    return steps;
}

double heat_planned_steps(const struct heat_plan *plan, enum heat_method_name method)
{
    double marks = heat_has_fixed_step(plan) ? 0 : (double)plan->survey.marks;
    if (plan->mode == HEAT_STEADY || method == HEAT_SPECTRAL)
        return plan->mode == HEAT_STEADY;
    if (method == HEAT_EXPLICIT)
        return fmax(steps_between_stops(&plan->timeline, heat_explicit_step(plan, plan->survey.diffusivity)),
                    HEAT_STEPS_BETWEEN_MARKS * marks);
    double least = steps_between_stops(&plan->timeline, plan->time.step > 0 ? plan->time.step : HUGE_VAL);
    if (heat_has_fixed_step(plan))
        return least;
    return fmax(least, least / 2 + STARTING_STEPS + STEPS_FOR_A_MARK * marks + (plan->traits.mover ? MOVING_STEPS : 0));
}

/* How many times a step sets up a linear solve. */
static double rounds_in_a_step(const struct heat_plan *plan)
{
    bool is_linear = heat_is_linear(plan);
    if (plan->mode == HEAT_STEADY)
        return is_linear ? 1 + 2 * plan->mesh.is_single : 10;
    return is_linear ? 2 : heat_has_fixed_step(plan) ? 10 : 4;
}

/* Of the iterations that a very long step takes. Measured, they grow with the logarithm of its length. */
static double share_of_iterations(const struct heat_plan *plan)
{
    double stable_steps = plan->time.step / heat_stability_limit(plan, plan->survey.diffusivity);
    return plan->survey.diffusivity > 0 ? fmin(0.3 + 0.2 * log10(stable_steps), 1) : 1;
}

/* A checked step is short and starts near its answer, so each iteration gains as much as several would otherwise. */
static double digits_in_a_step(const struct heat_plan *plan)
{
    double rounds = rounds_in_a_step(plan);
    if (plan->mode == HEAT_STEADY)
        return fmax(11, 3 * rounds);
    if (!heat_has_fixed_step(plan))
        return 1.2 * rounds;
    return rounds * (heat_is_linear(plan) ? 5 : 2.5) * share_of_iterations(plan);
}

bool heat_formula_is_hot(const struct heat_plan *plan, enum heat_method_name method, const struct field *field)
{
    double runs = heat_planned_steps(plan, method) * (method == HEAT_IMPLICIT ? rounds_in_a_step(plan) : 1);
    return runs * field_seconds(field, &plan->grid, (struct machine){.is_gpu = true}) > COMPILING_SECONDS;
}

/* Of working out each field once: those that stay as they are, or the formulas. */
static double fields_seconds(const struct heat_plan *plan, enum heat_method_name method, struct machine machine,
                             bool of_formulas)
{
    const struct field *fields[2 + HEAT_MOST_KINDS * (1 + HEAT_PROPERTIES)] = {&plan->initial, &plan->source};
    size_t count = 2;
    for (const struct kind *kind = plan->kinds; kind < plan->kinds + plan->kind_count; kind++) {
        fields[count++] = &kind->where;
        for (int which = 0; which < HEAT_PROPERTIES && heat_uses(plan, which); which++)
            fields[count++] = &kind->material.properties[which];
    }
    double seconds = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_formula = fields[i]->expression.variables & (USES_TIME | USES_TEMPERATURE);
        if (!fields[i]->pointer || field_is_uniform(fields[i], &(double){0}) || is_formula != of_formulas)
            continue;
        bool is_compiled = is_formula && machine.is_gpu && heat_formula_is_hot(plan, method, fields[i]);
        seconds += field_seconds(fields[i], &plan->grid, machine) / (is_compiled ? GAIN_BY_COMPILING : 1) +
                   loop_seconds(LIGHT_TASK, (double)plan->mesh.size, machine);
    }
    return seconds;
}

struct heat_costs heat_costs(const struct heat_plan *plan, enum heat_method_name method, struct machine machine)
{
    double size = (double)plan->mesh.size;
    double stepped = cells_to_step(&plan->mesh, machine);
    double light = loop_seconds(LIGHT_TASK, size, machine);
    double heavy = loop_seconds(HEAVY_TASK, size, machine);
    double skin = loop_seconds(SKIN, skin_cells(plan), machine);
    double download = loop_seconds(DOWNLOAD, 0, machine);
    double formulas = fields_seconds(plan, method, machine, true);
    struct heat_costs costs = {
        .start = fields_seconds(plan, method, machine, false) + 2 * heavy,
        .sample = light + skin + formulas + download + 2e-5,
        .snapshot = SNAPSHOT_SECONDS * (double)grid_thinned_size(&plan->grid, plan->timeline.stride) + 5e-5,
    };
    if (method == HEAT_SPECTRAL) {
        struct modes_problem problem = heat_modes_problem(plan);
        costs.start += heavy + modes_costs(&problem, machine).start_seconds;
    } else if (method == HEAT_IMPLICIT) {
        struct solver_costs solver = solver_costs(&plan->mesh, machine);
        costs.round = heavy + 2 * (skin + light + download) + formulas + solver.prepare_seconds / 2;
        costs.iteration = solver.iteration_seconds;
        double iterations = fmax(digits_in_a_step(plan) * solver.iterations_for_a_digit, rounds_in_a_step(plan));
        costs.step = rounds_in_a_step(plan) * costs.round + iterations * costs.iteration;
    } else if (heat_is_box(plan)) {
        costs.step = loop_seconds(box_step_rates(plan), stepped * (plan->traits.source_varies ? 1.5 : 1), machine);
    } else {
        costs.step = loop_seconds(heat_varying_properties(plan) ? VARYING_CONDUCTION : CONDUCTION, stepped, machine) +
                     skin + formulas + (heat_follows_temperature(plan) ? download : 0);
    }
    return costs;
}

static double seconds_of(const struct heat_plan *plan, enum heat_method_name method, struct machine machine)
{
    const struct timeline *timeline = &plan->timeline;
    struct heat_costs costs = heat_costs(plan, method, machine);
    double seconds = costs.start + heat_planned_steps(plan, method) * costs.step +
                     (double)timeline->sample_times.count * costs.sample +
                     (double)timeline->snapshot_times.count * costs.snapshot;
    return method == HEAT_SPECTRAL ? seconds + heat_modes_seconds(plan, machine) : seconds;
}

double heat_modes_seconds(const struct heat_plan *plan, struct machine machine)
{
    enum { MOST_LOOKED_AT = 16 };
    const struct timeline *timeline = &plan->timeline;
    struct modes_problem problem = heat_modes_problem(plan);
    int64_t stops = timeline->stop_count - 1;
    int64_t looked_at = LESSER(stops, MOST_LOOKED_AT);
    double seconds = 0;
    for (int64_t i = 0; i < looked_at; i++)
        seconds += modes_evolve_seconds(
            &problem, machine, timeline->stops[1 + (2 * i + 1) * stops / (2 * looked_at)].time - plan->time.start);
    return seconds * (double)stops / (double)looked_at;
}

/* Beyond the temperature. */
static void add_bytes_of_method(const struct heat_plan *plan, enum heat_method_name method, struct machine machine,
                                struct estimate *estimate)
{
    double array = (double)mesh_array_bytes(&plan->mesh);
    double kept = heat_stores_unevenly(plan) ? array : 0;
    double memory = 0;
    if (method == HEAT_SPECTRAL) {
        struct modes_problem problem = heat_modes_problem(plan);
        memory = modes_costs(&problem, machine).memory_bytes;
    } else if (method == HEAT_IMPLICIT) {
        struct solver_costs solver = solver_costs(&plan->mesh, machine);
        kept += array * (2 * (plan->mode == HEAT_EVOLVES) + plan->traits.follows_temperature[CONDUCTIVITY] +
                         heat_stores_unevenly(plan));
        memory = solver.memory_bytes;
        estimate->checkpoint_bytes += array + solver.checkpoint_bytes;
    } else if (heat_is_box(plan)) {
        kept += 2 * sizeof(struct heat_account) * skin_cells(plan);
    }
    estimate->memory_bytes += memory + kept;
    estimate->checkpoint_bytes += kept;
}

struct estimate heat_estimate(const struct heat_plan *plan, enum heat_method_name method, struct machine machine)
{
    const struct timeline *timeline = &plan->timeline;
    double size = (double)plan->mesh.size;
    double array = (double)mesh_array_bytes(&plan->mesh);
    double thinned = (double)grid_thinned_size(&plan->grid, timeline->stride);
    double series = 5 + 2 * plan->grid.dimensions + plan->traits.has_fluid + (double)plan->probe_points.count;
    struct estimate estimate = {
        .seconds = seconds_of(plan, method, machine),
        .memory_bytes =
            array * (2 + heat_varying_properties(plan) + plan->traits.source_varies) +
            KIND_BYTES * size * (plan->kind_count > 1) +
            sizeof(int64_t) * (plan->traits.has_fluid ? fmax(size / 2, skin_cells(plan)) : skin_cells(plan)) +
            sizeof(double) * fmin(thinned, HEAT_PICTURE_VALUES) + 4 * MIB,
        .result_bytes = (thinned * array / size + 8) * (double)timeline->snapshot_times.count +
                        grid_coordinate_bytes(&plan->grid, timeline->stride) +
                        8 * series * (double)timeline->sample_times.count,
        .checkpoint_bytes = array,
        .size_pointer = "/grid/points",
    };
    add_bytes_of_method(plan, method, machine, &estimate);
    return estimate;
}
