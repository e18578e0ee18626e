/* A wave's norm, energies and moments at each sample, and the warnings that they give rise to. */
#include "sim/grid/grid.h"
#include "sim/wave/wave.h"

/* Of the peak density. More than this on the outermost points means that the grid cuts the wave off. */
#define EDGE_LIMIT 1e-6
#define ENERGY_DRIFT_LIMIT 0.01

/* One sample's tallies. The observables' follow these. */
enum { POSITION, MOMENTUM, X_TIMES_KY, Y_TIMES_KX, FIRST_OBSERVABLE };

struct energies {
    double kinetic, potential, interaction;
};

static bool tally(const struct wave_state *state, size_t place, struct wave_query query)
{
    return state->ops->tally(state->solver, query, &state->device_tallies[place]);
}

static bool download_tallies(struct run *run, size_t count)
{
    struct wave_state *state = run->state;
    return run->device->ops->download(run->device, state->tallies, state->device_tallies, count * sizeof(struct tally));
}

static bool normalize(struct run *run, struct wave_state *state)
{
    if (!tally(state, POSITION, (struct wave_query){WAVE_SUM_POSITION}) || !download_tallies(run, 1))
        return false;
    const double *total = state->tallies[POSITION].total;
    double norm = total[WAVE_TOTAL] * state->system.grid.cell_volume;
    if (!isnormal(norm))
        return fail_at(run->error, "/initial",
                       "The initial state has a norm of %g on this grid. Check its place, width and size.", norm);

    /* A state that is meant to be periodic, such as a plane wave, is right to reach the edges. */
    double mean = total[WAVE_TOTAL] / (double)state->system.grid.size;
    state->watch.fills_box = total[WAVE_EDGE] > total[WAVE_PEAK] / 10 || mean > total[WAVE_PEAK] / 4;
    return state->plan->norm == 0 || state->ops->scale(state->solver, sqrt(state->plan->norm / norm));
}

bool wave_series_start(struct run *run)
{
    struct wave_state *state = run->state;
    const struct list *observables = &state->plan->output.observables;
    state->weights = arena_alloc(run->arena, observables->count * sizeof *state->weights);
    for (size_t i = 0; i < observables->count; i++) {
        state->weights[i] = field_on_device((struct field *)observables->items + i, &state->system.grid, run->device);
        if (!state->weights[i])
            return false;
    }
    size_t bytes = (FIRST_OBSERVABLE + observables->count) * sizeof(struct tally);
    state->tallies = arena_alloc(run->arena, bytes);
    state->device_tallies = run->device->ops->allocate(run->device, bytes);
    return state->device_tallies && normalize(run, state);
}

static bool tally_all(struct run *run, const struct wave_state *state)
{
    const struct wave_ops *ops = state->ops;
    size_t observables = state->plan->output.observables.count;
    bool ok = tally(state, POSITION, (struct wave_query){WAVE_SUM_POSITION}) && ops->transform(state->solver) &&
              tally(state, MOMENTUM, (struct wave_query){WAVE_SUM_MOMENTUM});
    if (ok && state->system.grid.dimensions > 1)
        ok = ops->differentiate(state->solver, 1) && tally(state, X_TIMES_KY, (struct wave_query){WAVE_SUM_LEVER, 0}) &&
             ops->transform(state->solver) && ops->differentiate(state->solver, 0) &&
             tally(state, Y_TIMES_KX, (struct wave_query){WAVE_SUM_LEVER, 1});
    for (size_t i = 0; ok && i < observables; i++)
        ok = tally(state, FIRST_OBSERVABLE + i, (struct wave_query){WAVE_SUM_WEIGHTED, .weight = state->weights[i]});
    return ok && download_tallies(run, FIRST_OBSERVABLE + observables);
}

static double mean(const struct wave_state *state, int place, int entry)
{
    return state->tallies[place].total[entry] / state->tallies[place].total[WAVE_TOTAL];
}

static void record(struct run *run, const char *prefix, const char *name, const char *description, double value)
{
    const struct wave_state *state = run->state;
    timeline_record(&state->plan->timeline, run, (struct series){prefix, name, "", description}, value);
}

static struct energies record_energies(struct run *run, const struct wave_state *state)
{
    const struct wave_system *system = &state->system;
    double k_squared = 0;
    for (int axis = 0; axis < 3; axis++)
        k_squared += mean(state, MOMENTUM, WAVE_SECOND_MOMENT + axis);
    struct energies e = {
        .kinetic = system->hbar * system->hbar / (2 * system->mass) * k_squared,
        .potential = mean(state, POSITION, WAVE_POTENTIAL),
        .interaction = system->interaction == 0 ? 0 : system->interaction / 2 * mean(state, POSITION, WAVE_SQUARE),
    };
    record(run, "", "energy", "Total energy, over the norm", e.kinetic + e.potential + e.interaction);
    record(run, "", "kinetic_energy", "⟨p²⟩/2m", e.kinetic);
    record(run, "", "potential_energy", "⟨V⟩", e.potential);
    record(run, "", "interaction_energy", "g⟨|ψ|²⟩/2", e.interaction);
    record(run, "", "chemical_potential", "⟨H⟩", e.kinetic + e.potential + 2 * e.interaction);
    return e;
}

static void record_moments(struct run *run, const struct wave_state *state)
{
    const struct grid *grid = &state->system.grid;
    double hbar = state->system.hbar;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        double offset = mean(state, POSITION, WAVE_FIRST_MOMENT + axis);
        double variance = mean(state, POSITION, WAVE_SECOND_MOMENT + axis) - offset * offset;
        record(run, "mean_", axis_names[axis], "Mean position", (grid->min[axis] + grid->max[axis]) / 2 + offset);
        record(run, "std_", axis_names[axis], "Standard deviation of the position", variance < 0 ? 0 : sqrt(variance));
        record(run, "mean_p", axis_names[axis], "Mean momentum",
               hbar * mean(state, MOMENTUM, WAVE_FIRST_MOMENT + axis));
    }
    if (grid->dimensions > 1) {
        double twist = state->tallies[X_TIMES_KY].total[WAVE_TOTAL] - state->tallies[Y_TIMES_KX].total[WAVE_TOTAL];
        record(run, "", "angular_momentum", "⟨x p_y − y p_x⟩",
               hbar * twist / state->tallies[POSITION].total[WAVE_TOTAL]);
    }
}

static bool first_time(bool happens, bool *happened)
{
    bool first = happens && !*happened;
    *happened |= happens;
    return first;
}

static void watch(struct job *job, struct wave_state *state, struct energies e, double time)
{
    struct wave_watch *seen = &state->watch;
    double edge = state->tallies[POSITION].total[WAVE_EDGE] / state->tallies[POSITION].total[WAVE_PEAK];
    if (first_time(edge > EDGE_LIMIT && !seen->fills_box, &seen->warned_edge))
        job_warn(job,
                 "At t = %g the density at the grid's edge is %.1e of its peak. The box is periodic, so what "
                 "leaves comes back in on the other side. Use a larger box.",
                 time, edge);

    edge = state->tallies[MOMENTUM].total[WAVE_EDGE] / state->tallies[MOMENTUM].total[WAVE_PEAK];
    if (first_time(edge > EDGE_LIMIT, &seen->warned_wavenumber))
        job_warn(job,
                 "At t = %g the momentum density at the grid's largest wavenumber is %.1e of its peak, so the "
                 "grid does not resolve the wave. Use more points.",
                 time, edge);

    double energy = e.kinetic + e.potential + e.interaction;
    if (!seen->first_energy.given)
        seen->first_energy = (struct optional_number){true, energy};
    /* A uniform state has no energy to compare with, so the least kinetic energy of the box is added. */
    double least =
        pow(state->system.hbar * wave_lowest_wavenumber(&state->system.grid, 0), 2) / (2 * state->system.mass);
    double scale = least + e.kinetic + fabs(e.potential) + fabs(e.interaction);
    if (first_time(fabs(energy - seen->first_energy.value) > ENERGY_DRIFT_LIMIT * scale, &seen->warned_energy))
        job_warn(job,
                 "The energy should be conserved, but by t = %g it has gone from %.6g to %.6g. Use a shorter step.",
                 time, seen->first_energy.value, energy);
}

bool wave_sample(struct run *run, double time)
{
    struct wave_state *state = run->state;
    if (!tally_all(run, state))
        return false;

    double volume = state->system.grid.cell_volume;
    const struct list *observables = &state->plan->output.observables;
    record(run, "", "norm", "∫|ψ|²", volume * state->tallies[POSITION].total[WAVE_TOTAL]);
    for (size_t i = 0; i < observables->count; i++)
        record(run, "observable_", observables->names[i], "∫ f |ψ|²",
               volume * state->tallies[FIRST_OBSERVABLE + i].total[WAVE_TOTAL]);
    struct energies energies = record_energies(run, state);
    record_moments(run, state);
    watch(run->job, state, energies, time);
    return true;
}
