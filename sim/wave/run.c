/* Evolving a wave, and storing its snapshots. */
#include "sim/grid/grid.h"
#include "sim/wave/wave.h"

static const char *const wavenumber_names[3] = {"kx", "ky", "kz"};
static const char *const unthinned_names[3] = {"x_full", "y_full", "z_full"};

static const char *const field_descriptions[WAVE_FIELDS] = {
    [WAVE_DENSITY] = "|ψ|²",
    [WAVE_MOMENTUM_DENSITY] = "The density over wavenumber, whose integral is the norm",
    [WAVE_PHASE] = "The phase of ψ, from −π to π",
    [WAVE_WAVEFUNCTION] = "ψ",
};

static bool set_step(struct run *run, double step)
{
    struct wave_state *state = run->state;
    return state->ops->set_step(state->solver, step);
}

/* Within a stretch, the half kick that ends one step and the one that begins the next are taken as one. */
static bool step(struct run *run, int64_t count, bool opens_stretch, bool closes_stretch)
{
    struct wave_state *state = run->state;
    const struct wave_ops *ops = state->ops;
    if (opens_stretch && !ops->half_kick(state->solver))
        return false;
    if (!closes_stretch)
        return ops->leapfrog(state->solver, count);
    return ops->leapfrog(state->solver, count - 1) && ops->drift(state->solver) && ops->half_kick(state->solver);
}

static bool snapshot(struct run *run)
{
    struct wave_state *state = run->state;
    int64_t stride = state->plan->timeline.stride;
    int64_t size = grid_thinned_size(&state->system.grid, stride);
    if (state->snapshots[WAVE_MOMENTUM_DENSITY] && !state->ops->transform(state->solver))
        return false;
    for (enum wave_field field = 0; field < WAVE_FIELDS; field++) {
        if (!state->snapshots[field])
            continue;
        if (!state->ops->picture(state->solver, field, stride, state->picture))
            return false;
        result_append_from_device(state->snapshots[field], run->device, state->picture,
                                  field == WAVE_WAVEFUNCTION ? 2 * size : size);
    }
    return true;
}

static const struct stepper stepper = {set_step, step, wave_sample, snapshot};

static void *complex_field_on_device(struct field field, const struct grid *grid, struct device *device)
{
    struct arena arena = {0};
    bool is_narrow = field.values && !field.is_complex;
    struct complex128 *wide = is_narrow ? arena_array(&arena, (size_t)grid->size, sizeof *wide, device->error) : NULL;
    for (int64_t i = 0; wide && i < grid->size; i++)
        wide[i].re = field.values[i];
    field.values = is_narrow ? (const double *)wide : field.values;
    field.is_complex = true;
    void *values = is_narrow && !wide ? NULL : field_on_device(&field, grid, device);
    arena_release(&arena);
    return values;
}

static bool make_system(struct wave_system *system, const struct wave_plan *plan, struct device *device)
{
    const struct grid *grid = &plan->grid;
    *system =
        (struct wave_system){.grid = *grid, .hbar = plan->hbar, .mass = plan->mass, .interaction = plan->interaction};
    for (int axis = 0; axis < 3; axis++) {
        system->drift_factors[axis] = device->ops->allocate(device, (size_t)grid->points[axis] * sizeof *system->psi);
        if (!system->drift_factors[axis])
            return false;
    }
    system->psi = complex_field_on_device(plan->initial.field, grid, device);
    system->potential = system->psi ? field_on_device(&plan->potential, grid, device) : NULL;
    system->work = system->potential ? device->ops->allocate(device, (size_t)grid->size * sizeof *system->work) : NULL;
    return system->work != NULL;
}

static void store_wavenumbers(const struct grid *grid, int64_t stride, struct results *results)
{
    for (int axis = 0; axis < grid->dimensions; axis++) {
        struct array array = {wavenumber_names[axis], "", "Wavenumber along the axis"};
        array_add_axis(&array, array.name, grid_thinned_points(grid, axis, stride));
        struct result *result = results_add(results, &array);
        int64_t negative = grid->points[axis] / 2;
        for (int64_t j = 0; j < grid->points[axis]; j += stride)
            result_append_one(result, (double)(j - negative) * wave_lowest_wavenumber(grid, axis));
    }
}

static bool store_potential(struct run *run, const struct wave_state *state)
{
    const struct grid *grid = &state->system.grid;
    int64_t stride = state->plan->timeline.stride;
    struct array array = {"potential", "", "V"};
    grid_add_axes(grid, stride, axis_names, &array);
    if (!run->device->ops->thin(run->device, grid, stride, state->system.potential, state->picture))
        return false;
    result_append_from_device(results_add(run->results, &array), run->device, state->picture,
                              grid_thinned_size(grid, stride));
    return true;
}

static void add_snapshots(struct run *run, struct wave_state *state)
{
    for (enum wave_field field = 0; field < WAVE_FIELDS; field++) {
        if (!state->plan->stores[field])
            continue;
        struct array array = {wave_field_names[field], "", field_descriptions[field]};
        array.layout.dtype = field == WAVE_WAVEFUNCTION ? DTYPE_COMPLEX128 : DTYPE_FLOAT64;
        state->snapshots[field] =
            timeline_add_snapshots(&state->plan->timeline, run, &state->system.grid, array,
                                   field == WAVE_MOMENTUM_DENSITY ? wavenumber_names : axis_names);
    }
}

static bool start(struct run *run)
{
    const struct wave_plan *plan = run->job->plan;
    struct wave_state *state = run->state = arena_alloc(run->arena, sizeof *state);
    state->plan = plan;
    state->ops = run->ops;
    state->picture = run->device->ops->allocate(run->device, (size_t)plan->picture_bytes);
    if (!state->picture || !make_system(&state->system, plan, run->device))
        return false;
    state->solver = state->ops->open(run->device, &state->system);
    if (!state->solver || !wave_series_start(run))
        return false;

    grid_store_coordinates(&plan->grid, plan->timeline.stride, axis_names, "", run->results);
    store_wavenumbers(&plan->grid, plan->timeline.stride, run->results);
    state->cursor = timeline_start(&plan->timeline, &stepper, run, "");
    add_snapshots(run, state);
    return store_potential(run, state);
}

static bool advance(struct run *run, double work)
{
    struct wave_state *state = run->state;
    return timeline_advance(&state->cursor, run, work);
}

/* Within a stretch psi is half a kick ahead, and is saved so. Undoing that kick would change the last bits. */
static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    struct wave_state *state = run->state;
    struct wave_watch *watch = &state->watch;
    checkpoint_device_bytes(checkpoint, "psi", run->device, state->system.psi,
                            (size_t)state->system.grid.size * sizeof *state->system.psi);
    checkpoint_value(checkpoint, "warned of edge", &watch->warned_edge);
    checkpoint_value(checkpoint, "warned of wavenumber", &watch->warned_wavenumber);
    checkpoint_value(checkpoint, "warned of energy", &watch->warned_energy);
    checkpoint_value(checkpoint, "has first energy", &watch->first_energy.given);
    checkpoint_value(checkpoint, "first energy", &watch->first_energy.value);
    return timeline_keep(&state->cursor, run, checkpoint);
}

/* psi is never thinned, so where the snapshots are, it needs coordinates of its own. */
static bool finish(struct run *run)
{
    const struct wave_state *state = run->state;
    const struct grid *grid = &state->system.grid;
    bool thinned = state->plan->timeline.stride > 1;
    if (thinned)
        grid_store_coordinates(grid, 1, unthinned_names, "", run->results);
    struct array array = {"psi", "", "ψ at the end", .layout.dtype = DTYPE_COMPLEX128};
    grid_add_axes(grid, 1, thinned ? unthinned_names : axis_names, &array);
    result_append_from_device(results_add(run->results, &array), run->device, state->system.psi, 2 * grid->size);
    timeline_finish(&state->plan->timeline, run);
    return true;
}

static const struct stored_field stored_fields[] = {
    {"psi"},
    {"potential", .is_thinned = true},
    {"density", .is_thinned = true, .is_on_request = true},
    {"phase", .is_thinned = true, .is_on_request = true},
    {"wavefunction", .is_thinned = true, .is_on_request = true},
    {0},
};

const struct job_type wave_type = {
    .name = "wave",
    .help = "Evolves a wave packet or a condensate. See [wave.md](wave.md).",
    .keys = wave_keys,
    .plan_size = sizeof(struct wave_plan),
    .main_arrays = (const char *const[]){"density", "wavefunction", "momentum_density", "phase", "psi", NULL},
    .stored_fields = stored_fields,
    .plan = wave_plan,
    .start = start,
    .advance = advance,
    .keep = keep,
    .finish = finish,
};
