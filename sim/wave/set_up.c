/* Laying a batch of waves out on the device. */
#include "sim/wave/wave.h"

/* Strang's splitting, and the six-stage one of Blanes and Moan (J. Comput. Appl. Math. 142, 313, 2002). Unlike three
 * Strang steps in a row, theirs never looks at the potential outside the step, and its error is far smaller. */
static struct wave_scheme scheme_of_order(int64_t order)
{
    if (order != 4)
        return (struct wave_scheme){1, .kick = {0.5}, .drift = {1}};
    const double a1 = 0.245298957184271;
    const double a2 = 0.604872665711080;
    const double b1 = 0.0829844064174052;
    const double b2 = 0.396309801498368;
    const double b3 = -0.0390563049223486;
    return (struct wave_scheme){6, .kick = {b1, b2, b3, 1 - 2 * (b1 + b2 + b3), b3, b2},
                                .time = {0, a1, a1 + a2, 0.5, 1 - a1 - a2, 1 - a1}, .drift = {a1, a2, 0.5 - a1 - a2}};
}

static void *allocate(const struct wave_state *state, size_t bytes_per_member)
{
    return state->run->device->ops->allocate(state->run->device, (size_t)state->members * bytes_per_member);
}

static size_t member_bytes(const struct wave_plan *plan)
{
    return (size_t)plan->grid.size * wave_value_bytes(plan);
}

size_t wave_state_bytes(const struct wave_state *state)
{
    return (size_t)state->members * member_bytes(state->plan);
}

void *wave_allocate_states(struct wave_state *state, double count)
{
    return allocate(state, (size_t)(count * (double)member_bytes(state->plan)));
}

static struct wave_system outline_system(const struct wave_state *state)
{
    const struct wave_plan *plan = state->plan;
    struct wave_system system = {
        .grid = plan->grid,
        .members = state->members,
        .scheme = scheme_of_order(plan->order),
        .is_single = plan->precision == WAVE_SINGLE,
        .has_walls = plan->boundaries == WAVE_WALLS,
        .is_imaginary = plan->mode == WAVE_IMAGINARY,
        .has_absorber = plan->absorber != NULL,
        .potential_is_complex = plan->potential.is_complex,
        .potential_moves = wave_potential_moves(plan),
        .coupling_moves = plan->interaction.variables != 0,
    };
    for (int64_t m = 0; m < state->members; m++) {
        system.interacts |= wave_interacts(state->tracks[m].plan);
        system.rotates |= state->tracks[m].plan->rotation != 0;
    }
    return system;
}

static bool lay_out_axis(struct wave_state *state, struct wave_system *system, int axis)
{
    struct device *device = state->run->device;
    struct arena arena = {0};
    size_t points = (size_t)system->grid.points[axis];
    double *coordinates = arena_array(&arena, points, sizeof *coordinates, device->error);
    for (size_t j = 0; coordinates && j < points; j++)
        coordinates[j] = grid_coordinate(&system->grid, axis, (int64_t)j);
    system->coordinates[axis] = coordinates ? device_copy_of(device, coordinates, points * sizeof *coordinates) : NULL;
    arena_release(&arena);
    size_t factors = (size_t)(wave_drift_count(&system->scheme) * wave_line_length(system, axis));
    return system->coordinates[axis] &&
           (system->drift_factors[axis] = allocate(state, factors * sizeof(struct complex128)));
}

static const struct expression *upload_programs(struct wave_state *state, size_t offset)
{
    struct expression *programs = arena_alloc(state->run->arena, (size_t)state->members * sizeof *programs);
    for (int64_t m = 0; m < state->members; m++)
        programs[m] = *(const struct expression *)((const char *)state->tracks[m].plan + offset);
    return expressions_on_device(programs, state->members, state->run->device);
}

static bool lay_out_system(struct wave_state *state, struct wave_system *system)
{
    struct device *device = state->run->device;
    bool tabulates = wave_tabulates_kicks(state->run->points->job) && !system->interacts;
    return lay_out_axis(state, system, 0) && lay_out_axis(state, system, 1) && lay_out_axis(state, system, 2) &&
           (system->member = allocate(state, sizeof *system->member)) &&
           (system->clock = device->ops->allocate(device, sizeof *system->clock)) &&
           (system->shears = allocate(state, sizeof(double[2][WAVE_MOST_DRIFTS][2]))) &&
           (system->psi = wave_allocate_states(state, 1)) &&
           (system->work = wave_allocate_states(state, system->has_walls ? 2 : 1)) &&
           (system->potential = wave_allocate_states(state, system->potential_is_complex ? 1 : 0.5)) &&
           (!tabulates || (system->kick_factors = wave_allocate_states(state, 1))) &&
           (!system->potential_moves ||
            (system->potentials = upload_programs(state, offsetof(struct wave_plan, potential.expression)))) &&
           (!system->coupling_moves ||
            (system->interactions = upload_programs(state, offsetof(struct wave_plan, interaction))));
}

static const struct field *potential_of(const struct wave_plan *plan, size_t number)
{
    return &plan->potential;
}

static const struct field *observable_of(const struct wave_plan *plan, size_t number)
{
    return (const struct field *)plan->output.observables.items + number;
}

static bool fill_weights(struct wave_state *state)
{
    size_t count = state->plan->output.observables.count;
    state->weights = arena_alloc(state->run->arena, count * sizeof *state->weights);
    for (size_t i = 0; i < count; i++) {
        state->weights[i] = allocate(state, (size_t)state->plan->grid.size * sizeof(double));
        if (!state->weights[i] || !wave_fill(state, observable_of, i, (struct store){state->weights[i]}))
            return false;
    }
    return true;
}

static bool describe_members(struct wave_state *state)
{
    if (!wave_sum(state->solver, WAVE_SUM_POTENTIAL, (struct wave_task){0}, wave_slot(state, 0)) ||
        !wave_download_slots(state, 1))
        return false;
    for (int64_t m = 0; m < state->members; m++) {
        const struct wave_plan *plan = state->tracks[m].plan;
        const double *potential = wave_tally(state, 0, m);
        state->tracks[m].potential_range = potential[WAVE_CEILING] + potential[WAVE_MINUS_FLOOR];
        state->member[m] = (struct wave_member){
            .hbar = plan->hbar,
            .per_hbar = 1 / plan->hbar,
            .dispersion = plan->hbar / (2 * plan->mass),
            .rotation = plan->rotation,
            .absorber_width = plan->absorber ? plan->absorber->width : 0,
            .potential_floor = -potential[WAVE_MINUS_FLOOR],
        };
    }
    return wave_upload_members(state);
}

static struct wave_state *new_state(struct run *run)
{
    struct wave_state *state = arena_alloc(run->arena, sizeof *state);
    const struct wave_plan *plan = run->points->job->plan;
    size_t observables = plan->output.observables.count;
    size_t members = (size_t)run->point_count;
    *state = (struct wave_state){run, plan, .members = run->point_count,
                                 .series_count = SERIES_OBSERVABLES + (int64_t)observables,
                                 .slots = WAVE_FIXED_SLOTS + (int64_t)observables};
    state->member = arena_alloc(run->arena, members * sizeof *state->member);
    state->tracks = arena_alloc(run->arena, members * sizeof *state->tracks);
    state->tallies = arena_alloc(run->arena, members * (size_t)state->slots * sizeof *state->tallies);
    for (size_t m = 0; m < members; m++)
        state->tracks[m] = (struct wave_track){
            .plan = run->points[m].job->plan,
            .series = arena_alloc(run->arena, (size_t)state->series_count * sizeof(double)),
            .sizes = arena_alloc(run->arena, observables * sizeof(double)),
        };
    return state;
}

struct wave_state *wave_set_up(struct run *run)
{
    struct wave_state *state = new_state(run);
    const struct wave_plan *plan = state->plan;
    struct wave_solver outline = {run->ops,
                                  run->device,
                                  outline_system(state),
                                  &plan->potential.expression,
                                  &plan->interaction,
                                  .is_plain = plan->mode == WAVE_GROUND_STATE};
    bool ok = lay_out_system(state, &outline.system) &&
              (state->device_tallies = allocate(state, (size_t)state->slots * sizeof(struct tally))) &&
              wave_fill(state, potential_of, 0, wave_potential_store(&outline.system)) && fill_weights(state) &&
              (state->solver = outline.ops->open(&outline)) && describe_members(state);
    return ok ? state : NULL;
}
