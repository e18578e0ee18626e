/* What a heat job stores: its series at each sample, and its snapshots. */
#include "sim/grid/grid.h"
#include "sim/heat/heat.h"

#include <string.h>

static const char *const flow_units[] = {[1] = "W/m²", [2] = "W/m", [3] = "W"};

bool heat_outputs_start(struct heat_state *state)
{
    const struct heat_plan *plan = state->plan;
    const struct timeline *timeline = &plan->timeline;
    struct run *run = state->run;
    grid_store_coordinates(&plan->grid, timeline->stride, axis_names, "m", run->results);
    timeline_store_times(timeline, run, "s");
    struct array array = {"temperature", heat_unit(plan), "Temperature at the centres of the cells"};
    array.layout.dtype = plan->mesh.is_single ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
    state->snapshots = timeline_add_snapshots(timeline, run, &plan->grid, array, axis_names);
    if (plan->traits.has_fluid)
        result_allow_gaps(state->snapshots);

    int64_t values = LESSER(grid_thinned_size(&plan->grid, timeline->stride), HEAT_PICTURE_VALUES);
    state->picture = state->device->ops->allocate(state->device, (size_t)values * sizeof(double));
    state->probes = state->picture
                        ? device_copy_of(state->device, plan->probes, plan->probe_points.count * sizeof *plan->probes)
                        : NULL;
    return state->probes != NULL;
}

bool heat_snapshot(struct heat_state *state)
{
    int64_t stride = state->plan->timeline.stride;
    int64_t size = grid_thinned_size(&state->plan->grid, stride);
    for (int64_t first = 0; first < size && results_ok(state->run->results); first += HEAT_PICTURE_VALUES) {
        int64_t count = LESSER(size - first, HEAT_PICTURE_VALUES);
        struct heat_task task = {
            {1, 1, count}, state->picture, .temperature = state->fields[0], .first = first, .count = stride};
        if (!heat_apply(state, HEAT_PICTURE, task))
            return false;
        result_append_from_device(state->snapshots, state->device, state->picture, count);
    }
    return true;
}

static bool sum_across_periodic_faces(struct heat_state *state)
{
    for (int axis = 0; axis < 3; axis++) {
        struct heat_task task = {.temperature = state->fields[0], .choice = axis};
        memcpy(task.box, state->plan->mesh.cells, sizeof task.box);
        task.box[axis] = 1;
        if (state->plan->mesh.wraps[axis] && !heat_sum(state, HEAT_SUM_ACROSS, task, SLOT_ACROSS + axis))
            return false;
    }
    return true;
}

static bool take_reading(struct heat_state *state)
{
    double time = state->now.time;
    struct heat_task task = {.temperature = state->fields[0], .time = time};
    int64_t corners = (int64_t)state->plan->probe_points.count * PROBE_CORNERS;
    struct heat_task probing = {{1, 1, corners},
                                state->device_reading->probe_corners,
                                .temperature = state->fields[0],
                                .from = {state->probes},
                                .time = time};
    bool is_sound = true;
    if (heat_follows_temperature(state->plan) &&
        !(heat_try_temperature(state, state->fields[0], &is_sound, &(double){0}) && is_sound))
        return false;
    return heat_set_time(state, time) && heat_sum(state, HEAT_SUM_CELLS, task, SLOT_CELLS) &&
           heat_sum_over_skin(state, task) && sum_across_periodic_faces(state) &&
           heat_apply(state, HEAT_READ_PROBE, probing) &&
           state->device->ops->download(state->device, state->reading, state->device_reading,
                                        sizeof *state->reading + (size_t)corners * sizeof(double)) &&
           heat_check_reading(state, time);
}

static void record(struct heat_state *state, struct series series, double value)
{
    timeline_record(&state->plan->timeline, state->run, series, value);
}

static void record_temperatures(struct heat_state *state)
{
    const struct list *probes = &state->plan->probe_points;
    const char *unit = heat_unit(state->plan);
    for (size_t i = 0; i < probes->count; i++) {
        double T = 0;
        for (size_t corner = 0; corner < PROBE_CORNERS; corner++)
            T += state->reading->probe_corners[i * PROBE_CORNERS + corner];
        record(state, (struct series){"probe_", probes->names[i], unit, "Temperature at the probe"}, T);
    }
    const double *cells = heat_totals(state, SLOT_CELLS);
    record(state, (struct series){"", "min_temperature", unit, "The coldest cell"}, -cells[HEAT_MINUS_LOWEST]);
    record(state, (struct series){"", "max_temperature", unit, "The hottest cell"}, cells[HEAT_HIGHEST]);
    record(state, (struct series){"", "mean_temperature", unit, "The mean over the cells"},
           cells[CELLS_TEMPERATURE] / (double)state->solid_cells);
}

static double flow_through(const struct heat_state *state, int side)
{
    const double *across = heat_totals(state, SLOT_ACROSS + side / 2);
    if (!state->plan->mesh.wraps[side / 2])
        return heat_totals(state, SLOT_SKIN)[SKIN_FLOWS + side];
    return side % 2 ? across[HEAT_OUT] - across[HEAT_IN] : across[HEAT_IN] - across[HEAT_OUT];
}

static void record_flows(struct heat_state *state)
{
    const struct grid *grid = &state->plan->grid;
    const char *unit = flow_units[grid->dimensions];
    for (int face = 0; face < 2 * grid->dimensions; face++)
        record(state, (struct series){"heat_flow_", heat_face_names[face], unit, "Heat into the body through the face"},
               grid->cell_volume * flow_through(state, heat_side_of(grid, face)));
    if (state->plan->traits.has_fluid)
        record(state, (struct series){"heat_flow_", "fluid", unit, "Heat into the body from its fluids"},
               grid->cell_volume * heat_totals(state, SLOT_SKIN)[SKIN_FLOWS + HEAT_SIDES]);
}

bool heat_sample(struct heat_state *state)
{
    if (!take_reading(state) || (state->method->audit && !state->method->audit(state)))
        return false;
    heat_see_extremes(&state->now, heat_totals(state, SLOT_CELLS));
    if (!heat_track_storage(state))
        return false;
    record_temperatures(state);
    record_flows(state);
    record(state, (struct series){"", "energy_error", "", "Heat stored less heat received, over the heat exchanged"},
           heat_energy_error(state));
    return true;
}
