/* A body's probes, extremes, heat flows and energy balance at each sample. */
#include "sim/heat/heat.h"

#define BALANCE_LIMIT 1e-3

/* Of the body's whole heat content. An imbalance below this is rounding, however little heat has moved. */
#define BALANCE_ROUNDING 1e-12

static const char *const flow_units[] = {[1] = "W/m²", [2] = "W/m", [3] = "W"};

static double face_area(const struct grid *grid, int face)
{
    return grid->cell_volume * (double)grid->size / (grid->max[face / 2] - grid->min[face / 2]);
}

static double sum_of(const struct tally *cells)
{
    return cells->total[HEAT_POSITIVE_SUM] + cells->total[HEAT_NEGATIVE_SUM];
}

static bool tally_field(struct run *run, const double *field, struct tally *tally)
{
    struct heat_state *state = run->state;
    struct tally *on_device = &state->device_reading->cells;
    return state->ops->tally_cells(run->device, field, state->plan->grid.size, on_device) &&
           run->device->ops->download(run->device, tally, on_device, sizeof *tally);
}

static void add_power(struct heat_state *state, double power)
{
    *(power > 0 ? &state->heating_power : &state->cooling_power) += fabs(power);
}

static bool add_steady_powers(struct run *run, struct heat_state *state)
{
    const struct grid *grid = &state->plan->grid;
    for (int face = 0; face < 2 * grid->dimensions; face++)
        add_power(state, state->plan->boundaries.faces[face].flux.value * face_area(grid, face));
    add_power(state, state->stencil.uniform_source * grid->cell_volume * (double)grid->size);
    if (!state->stencil.source)
        return true;

    struct tally source;
    if (!tally_field(run, state->stencil.source, &source))
        return false;
    add_power(state, source.total[HEAT_POSITIVE_SUM] * grid->cell_volume);
    add_power(state, source.total[HEAT_NEGATIVE_SUM] * grid->cell_volume);
    return true;
}

bool heat_series_start(struct run *run)
{
    struct heat_state *state = run->state;
    const struct list *probes = &state->plan->probes;
    size_t cells = probes->count * PROBE_CELLS;
    int64_t *indices = arena_alloc(run->arena, cells * sizeof *indices);
    for (size_t i = 0; i < probes->count; i++)
        probe_cells(state->plan, (struct per_axis *)probes->items + i, &indices[i * PROBE_CELLS]);
    state->probe_indices = device_copy_of(run->device, indices, cells * sizeof *indices);

    state->reading_bytes = sizeof(struct heat_reading) + cells * sizeof(double);
    state->reading = arena_alloc(run->arena, state->reading_bytes);
    state->device_reading = run->device->ops->allocate(run->device, state->reading_bytes);
    struct tally initial;
    if (!state->probe_indices || !state->device_reading || !tally_field(run, state->fields[0], &initial))
        return false;
    state->initial_sum = sum_of(&initial);
    return add_steady_powers(run, state);
}

static bool take_reading(struct device *device, struct heat_state *state)
{
    const double *temperature = state->fields[0];
    struct heat_reading *reading = state->device_reading;
    int64_t cells = (int64_t)state->plan->probes.count * PROBE_CELLS;
    return state->ops->tally_cells(device, temperature, state->plan->grid.size, &reading->cells) &&
           state->ops->tally_accounts(device, &state->stencil, temperature, &reading->accounts) &&
           state->ops->gather(device, temperature, state->probe_indices, cells, reading->probe_cells) &&
           device->ops->download(device, state->reading, reading, state->reading_bytes);
}

static double heat_flow(const struct heat_state *state, int face)
{
    const struct heat_plan *plan = state->plan;
    if (!plan->boundaries.faces[face].temperature.given)
        return plan->boundaries.faces[face].flux.value * face_area(&plan->grid, face);
    int number = 2 * heat_stencil_axis(&plan->grid, face / 2) + face % 2;
    double conductance = plan->material.conductivity * plan->grid.cell_volume / pow(plan->grid.spacing[face / 2], 2);
    return conductance * state->reading->accounts.total[HEAT_FACE_EXCESS + number];
}

static double energy_error(struct run *run, struct heat_state *state, double time)
{
    const struct heat_plan *plan = state->plan;
    const struct heat_reading *reading = state->reading;
    double capacity = plan->material.density * plan->material.specific_heat * plan->grid.cell_volume;
    double elapsed = time - plan->time.start;
    double in = capacity * reading->accounts.total[HEAT_BOOKED_IN] + state->heating_power * elapsed;
    double out = capacity * reading->accounts.total[HEAT_BOOKED_OUT] + state->cooling_power * elapsed;
    double imbalance = capacity * (sum_of(&reading->cells) - state->initial_sum) - (in - out);

    double content = capacity * (reading->cells.total[HEAT_POSITIVE_SUM] - reading->cells.total[HEAT_NEGATIVE_SUM]);
    double rounding = BALANCE_ROUNDING * content;
    if ((in == 0 && out == 0) || fabs(imbalance) <= rounding)
        return 0;

    double error = imbalance / fmax(fmax(in, out), rounding);
    if (fabs(error) > BALANCE_LIMIT && !state->warned_of_balance) {
        job_warn(run->job,
                 "At t = %g s the energy balance is off by %.2g of the heat exchanged. The change in each "
                 "step may be lost in rounding: use longer steps, or temperatures nearer to 0.",
                 time, error);
        state->warned_of_balance = true;
    }
    return error;
}

bool heat_sample(struct run *run, double time)
{
    struct heat_state *state = run->state;
    if (!take_reading(run->device, state))
        return false;

    const struct heat_plan *plan = state->plan;
    const struct timeline *timeline = &plan->timeline;
    const struct tally *cells = &state->reading->cells;
    const char *unit = heat_unit(plan);
    for (size_t i = 0; i < plan->probes.count; i++) {
        const struct per_axis *point = (struct per_axis *)plan->probes.items + i;
        timeline_record(timeline, run,
                        (struct series){"probe_", plan->probes.names[i], unit, "Temperature at the probe"},
                        probe_temperature(plan, point, &state->reading->probe_cells[i * PROBE_CELLS]));
    }
    timeline_record(timeline, run, (struct series){"", "min_temperature", unit, "The coldest cell"},
                    -cells->total[HEAT_MINUS_LOWEST]);
    timeline_record(timeline, run, (struct series){"", "max_temperature", unit, "The hottest cell"},
                    cells->total[HEAT_HIGHEST]);
    timeline_record(timeline, run, (struct series){"", "mean_temperature", unit, "The mean over the cells"},
                    sum_of(cells) / (double)plan->grid.size);
    for (int face = 0; face < 2 * plan->grid.dimensions; face++) {
        struct series flow = {"heat_flow_", heat_face_names[face], flow_units[plan->grid.dimensions],
                              "Heat into the body through the face"};
        timeline_record(timeline, run, flow, heat_flow(state, face));
    }
    struct series balance = {"", "energy_error", "", "Heat stored less heat received, over the heat exchanged"};
    timeline_record(timeline, run, balance, energy_error(run, state, time));
    return true;
}
