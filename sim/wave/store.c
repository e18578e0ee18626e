/* Storing a wave's coordinates and fields. */
#include "sim/grid/grid.h"
#include "sim/wave/wave.h"

/* Pictures pass through a buffer of this size, so that they need no room of their own on the device. */
enum { PICTURE_DOUBLES = 512 * KIB };

static const char *const wavenumber_names[3] = {"kx", "ky", "kz"};
static const char *const unthinned_names[3] = {"x_full", "y_full", "z_full"};

static const char *const field_descriptions[WAVE_FIELDS] = {
    [WAVE_DENSITY] = "|ψ|²",
    [WAVE_MOMENTUM_DENSITY] = "The density over wavenumber, whose integral is the norm",
    [WAVE_PHASE] = "The phase of ψ, from −π to π",
    [WAVE_WAVEFUNCTION] = "ψ",
};

/* One field of every member. */
struct pictures {
    enum wave_field field;
    const void *from;
    int64_t stride;
    struct result **results; /* NULL for a member that is left out */
};

static int64_t picture_doubles(const struct wave_state *state)
{
    return LESSER(PICTURE_DOUBLES, 2 * state->members * state->plan->grid.size);
}

static bool store_pictures(struct wave_state *state, struct pictures pictures)
{
    struct device *device = state->run->device;
    int64_t parts = wave_field_is_complex(&state->solver->system, pictures.field) ? 2 : 1;
    int64_t size = grid_thinned_size(&state->plan->grid, pictures.stride);
    for (int64_t first = 0, count = 0; first < state->members * size; first += count) {
        count = LESSER(picture_doubles(state) / parts, state->members * size - first);
        struct wave_task task = {{1, 1, count},
                                 1,
                                 state->device_picture,
                                 .from = pictures.from,
                                 .stage = first,
                                 .count = pictures.stride,
                                 .choice = (int)pictures.field};
        if (!state->solver->ops->apply(state->solver, WAVE_PICTURE, &task) ||
            !device->ops->download(device, state->picture, state->device_picture,
                                   (size_t)(parts * count) * sizeof(double)))
            return false;
        for (int64_t at = first, end = 0; at < first + count; at = end) {
            end = LESSER(first + count, (at / size + 1) * size);
            if (pictures.results[at / size])
                result_append(pictures.results[at / size], state->picture + parts * (at - first), parts * (end - at));
        }
    }
    return true;
}

static enum dtype dtype_of(const struct wave_state *state, enum wave_field field)
{
    const struct wave_system *system = &state->solver->system;
    if (wave_field_is_complex(system, field))
        return system->is_single ? DTYPE_COMPLEX64 : DTYPE_COMPLEX128;
    return system->is_single ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
}

/* Adds the array to each member that is stored. */
static struct result **add_to_each(struct wave_state *state, enum wave_field field, struct array array, int64_t stride,
                                   const char *const axes[3])
{
    array.layout.dtype = dtype_of(state, field);
    grid_add_axes(&state->plan->grid, stride, axes, &array);
    struct result **results = arena_alloc(state->run->arena, (size_t)state->members * sizeof(struct result *));
    for (int64_t m = 0; m < state->members; m++)
        results[m] = state->tracks[m].is_stored ? results_add(state->run->points[m].results, &array) : NULL;
    return results;
}

static void store_wavenumbers(const struct grid *grid, int64_t stride, struct results *results)
{
    for (int axis = 0; axis < grid->dimensions; axis++) {
        struct array array = {wavenumber_names[axis], "", "Wavenumber along the axis"};
        array_add_axis(&array, array.name, grid_thinned_points(grid, axis, stride));
        struct result *result = results_add(results, &array);
        int64_t negative = grid->points[axis] / 2;
        for (int64_t j = 0; j < grid->points[axis]; j += stride)
            result_append_one(result, (double)(j - negative) * (2 * M_PI / (grid->max[axis] - grid->min[axis])));
    }
}

void wave_store_coordinates(struct wave_state *state)
{
    const struct wave_plan *plan = state->plan;
    grid_store_coordinates(&plan->grid, plan->stride, axis_names, "", state->run->results);
    store_wavenumbers(&plan->grid, plan->stride, state->run->results);
    /* psi is never thinned, so where the snapshots are, it needs coordinates of its own. */
    if (plan->stride > 1)
        grid_store_coordinates(&plan->grid, 1, unthinned_names, "", state->run->results);
}

bool wave_results_ok(struct wave_state *state)
{
    for (int64_t m = 0; m < state->members; m++) {
        struct point *point = &state->run->points[m];
        point->failed |= !results_ok(point->results);
        state->tracks[m].is_stored &= !point->failed;
    }
    return wave_any_left(state) && results_ok(state->run->results);
}

bool wave_store_beginning(struct wave_state *state, const char *axis, int64_t length)
{
    struct run *run = state->run;
    size_t bytes = (size_t)picture_doubles(state) * sizeof(double);
    state->picture = arena_alloc(run->arena, bytes);
    state->device_picture = run->device->ops->allocate(run->device, bytes);
    for (int64_t m = 0; m < state->members; m++)
        state->tracks[m].is_stored = wave_is_alive(state, m);

    int64_t stride = state->plan->stride;
    for (enum wave_field field = 0; field < WAVE_FIELDS; field++) {
        struct array array = {wave_field_names[field], "", field_descriptions[field]};
        array_add_axis(&array, axis, length);
        if (state->plan->stores[field])
            state->snapshots[field] = add_to_each(state, field, array, stride,
                                                  field == WAVE_MOMENTUM_DENSITY ? wavenumber_names : axis_names);
    }
    struct result **potentials =
        add_to_each(state, WAVE_POTENTIAL_FIELD, (struct array){"potential", "", "V at the start"}, stride, axis_names);
    return state->device_picture &&
           store_pictures(state, (struct pictures){WAVE_POTENTIAL_FIELD, NULL, stride, potentials}) &&
           wave_results_ok(state);
}

bool wave_store_snapshots(struct wave_state *state, const void *psi)
{
    struct wave_solver *solver = state->solver;
    void *work = solver->system.work;
    bool ok = !state->plan->stores[WAVE_MOMENTUM_DENSITY] ||
              (wave_apply(solver, WAVE_COPY, (struct wave_task){.to = work, .from = psi}) &&
               solver->ops->transform(solver, work, WAVE_WHOLE, WAVE_FORWARD));
    struct arena arena = {0};
    struct result **results = arena_alloc(&arena, (size_t)state->members * sizeof(struct result *));
    for (enum wave_field field = 0; ok && field < WAVE_FIELDS; field++) {
        if (!state->plan->stores[field])
            continue;
        for (int64_t m = 0; m < state->members; m++)
            results[m] = state->tracks[m].is_stored ? state->snapshots[field][m] : NULL;
        ok = store_pictures(
            state, (struct pictures){field, field == WAVE_MOMENTUM_DENSITY ? work : psi, state->plan->stride, results});
    }
    arena_release(&arena);
    return ok && wave_results_ok(state);
}

bool wave_store_ending(struct wave_state *state, const void *psi)
{
    const struct wave_plan *plan = state->plan;
    struct array array = {"psi", "", plan->mode == WAVE_GROUND_STATE ? "ψ of the lowest state" : "ψ at the end"};
    struct result **results =
        add_to_each(state, WAVE_WAVEFUNCTION, array, 1, plan->stride > 1 ? unthinned_names : axis_names);
    bool ok = store_pictures(state, (struct pictures){WAVE_WAVEFUNCTION, psi, 1, results}) && wave_results_ok(state);
    for (int64_t m = 0; ok && m < state->members && plan->grid.dimensions == 2; m++)
        ok = !state->tracks[m].is_stored || wave_store_vortices(state, psi, m);
    return ok && wave_results_ok(state);
}
