/* Stepping a body's temperature, and storing its snapshots. */
#include "sim/grid/grid.h"
#include "sim/heat/heat.h"

static bool set_step(struct run *run, double step)
{
    struct heat_state *state = run->state;
    const struct grid *grid = &state->plan->grid;
    const struct material *material = &state->plan->material;
    for (int axis = 0; axis < grid->dimensions; axis++)
        state->stencil.rate[heat_stencil_axis(grid, axis)] =
            heat_diffusivity(material) * step / pow(grid->spacing[axis], 2);
    state->stencil.heating = step / (material->density * material->specific_heat);
    return true;
}

static bool step(struct run *run, int64_t count, bool opens_stretch, bool closes_stretch)
{
    struct heat_state *state = run->state;
    return state->ops->step(run->device, &state->stencil, state->fields, count);
}

static bool snapshot(struct run *run)
{
    struct heat_state *state = run->state;
    const struct grid *grid = &state->plan->grid;
    int64_t stride = state->plan->timeline.stride;
    if (stride > 1 && !run->device->ops->thin(run->device, grid, stride, state->fields[0], state->fields[1]))
        return false;
    result_append_from_device(state->snapshots, run->device, state->fields[stride > 1],
                              grid_thinned_size(grid, stride));
    return true;
}

static const struct stepper stepper = {set_step, step, heat_sample, snapshot};

static bool make_stencil(struct heat_stencil *stencil, const struct heat_plan *plan, struct device *device)
{
    const struct grid *grid = &plan->grid;
    *stencil = (struct heat_stencil){.cells = {1, 1, 1}};
    for (int number = 0; number < 2 * grid->dimensions; number++) {
        int axis = heat_stencil_axis(grid, number / 2);
        stencil->cells[axis] = grid->points[number / 2];
        struct heat_face *face = &stencil->faces[axis][number % 2];
        *face = heat_face_of(plan, number);
        face->first_account = stencil->account_count;
        face->accounts = face->pull != 0 ? grid->size / stencil->cells[axis] : 0;
        stencil->account_count += face->accounts;
    }
    stencil->accounts = device->ops->allocate(device, (size_t)stencil->account_count * sizeof *stencil->accounts);
    if (!stencil->accounts || field_is_uniform(&plan->source, &stencil->uniform_source))
        return stencil->accounts != NULL;
    stencil->source = field_on_device(&plan->source, grid, device);
    return stencil->source != NULL;
}

static bool start(struct run *run)
{
    const struct heat_plan *plan = run->job->plan;
    struct device *device = run->device;
    struct heat_state *state = run->state = arena_alloc(run->arena, sizeof *state);
    state->plan = plan;
    state->ops = run->ops;
    state->fields[0] = field_on_device(&plan->initial, &plan->grid, device);
    state->fields[1] =
        state->fields[0] ? device->ops->allocate(device, (size_t)plan->grid.size * sizeof(double)) : NULL;
    if (!state->fields[1] || !make_stencil(&state->stencil, plan, device) || !heat_series_start(run))
        return false;

    grid_store_coordinates(&plan->grid, plan->timeline.stride, axis_names, "m", run->results);
    state->cursor = timeline_start(&plan->timeline, &stepper, run, "s");
    struct array array = {"temperature", heat_unit(plan), "Temperature at the centres of the cells"};
    state->snapshots = timeline_add_snapshots(&plan->timeline, run, &plan->grid, array, axis_names);
    return true;
}

static bool advance(struct run *run, double work)
{
    struct heat_state *state = run->state;
    return timeline_advance(&state->cursor, run, work);
}

static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    struct heat_state *state = run->state;
    checkpoint_device_bytes(checkpoint, "temperature", run->device, state->fields[0],
                            (size_t)state->plan->grid.size * sizeof(double));
    checkpoint_device_bytes(checkpoint, "accounts", run->device, state->stencil.accounts,
                            (size_t)state->stencil.account_count * sizeof *state->stencil.accounts);
    checkpoint_value(checkpoint, "warned of balance", &state->warned_of_balance);
    return timeline_keep(&state->cursor, run, checkpoint);
}

static bool finish(struct run *run)
{
    const struct heat_state *state = run->state;
    json_set_string(run->summary, "method", "explicit");
    timeline_summarize(&state->plan->timeline, run->summary);
    return true;
}

const struct job_type heat_type = {
    .name = "heat",
    .help = "Conducts heat through a body. See [heat.md](heat.md).",
    .keys = heat_keys,
    .plan_size = sizeof(struct heat_plan),
    .main_arrays = (const char *const[]){"temperature", NULL},
    .stored_fields = (const struct stored_field[]){{"temperature", .is_thinned = true}, {0}},
    .plan = heat_plan,
    .start = start,
    .advance = advance,
    .keep = keep,
    .finish = finish,
};
