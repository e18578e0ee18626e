/* A wave's norm, energies and moments. */
#include "sim/wave/wave.h"

/* One measurement's tallies. The observables' follow these. */
enum { POSITION, SPECTRUM, VORTICES = SPECTRUM + 3, CURRENT, FIRST_OBSERVABLE = CURRENT + 3 };
_Static_assert((int)FIRST_OBSERVABLE == WAVE_FIXED_SLOTS, "Every tally has a slot.");

static const struct {
    const char *name, *description;
    int least_dimensions, most_dimensions;
} known_series[SERIES_OBSERVABLES] = {
    {"norm", "∫|ψ|²", 1, 3},
    {"energy", "Total energy in the rotating frame, over the norm", 1, 3},
    {"kinetic_energy", "⟨p²⟩/2m", 1, 3},
    {"potential_energy", "⟨Re V⟩", 1, 3},
    {"interaction_energy", "g⟨|ψ|²⟩/2", 1, 3},
    {"chemical_potential", "⟨H⟩", 1, 3},
    {"mean_x", "Mean position", 1, 3},
    {"mean_y", "Mean position", 2, 3},
    {"mean_z", "Mean position", 3, 3},
    {"std_x", "Standard deviation of the position", 1, 3},
    {"std_y", "Standard deviation of the position", 2, 3},
    {"std_z", "Standard deviation of the position", 3, 3},
    {"mean_px", "Mean momentum", 1, 3},
    {"mean_py", "Mean momentum", 2, 3},
    {"mean_pz", "Mean momentum", 3, 3},
    {"angular_momentum", "⟨x p_y − y p_x⟩", 2, 3},
    {"vortex_count", "How many vortices there are, of any charge", 2, 2},
};

static bool take_tallies(struct wave_state *state, const void *psi)
{
    struct wave_solver *solver = state->solver;
    const struct wave_system *system = &solver->system;
    struct wave_task task = {.from = psi, .given = wave_slot(state, POSITION)};
    bool ok = wave_sum(solver, WAVE_SUM_POSITION, task, wave_slot(state, POSITION)) &&
              (system->grid.dimensions != 2 || wave_sum(solver, WAVE_SUM_VORTICES, task, wave_slot(state, VORTICES)));
    for (int axis = 0; ok && axis < system->grid.dimensions; axis++)
        ok = solver->ops->sum_spectrum(solver, psi, axis, wave_slot(state, SPECTRUM + axis)) &&
             (!system->has_walls || wave_sum_current_along(solver, psi, axis, wave_slot(state, CURRENT + axis)));
    for (int64_t slot = FIRST_OBSERVABLE; ok && slot < state->slots; slot++) {
        task.other = state->weights[slot - FIRST_OBSERVABLE];
        ok = wave_sum(solver, WAVE_SUM_WEIGHTED, task, wave_slot(state, slot));
    }
    bool uses_last_slots = system->has_walls || state->slots > FIRST_OBSERVABLE;
    int64_t others = system->grid.dimensions == 1 ? SPECTRUM + 1 : VORTICES + 1;
    return ok && wave_download_slots(state, uses_last_slots ? state->slots : others);
}

/* Once an absorber has left nothing at all, every mean is 0. */
static double mean(const double *tally, int entry)
{
    return tally[WAVE_TOTAL] == 0 ? 0 : tally[entry] / tally[WAVE_TOTAL];
}

static double deviation(const double *tally, int first_moment, int second_moment, double extra)
{
    double variance = mean(tally, second_moment) - pow(mean(tally, first_moment) + extra, 2);
    return variance < 0 ? 0 : sqrt(variance);
}

static void read_moments(struct wave_state *state, int64_t m)
{
    const struct wave_system *system = &state->solver->system;
    const struct wave_member *member = &state->member[m];
    struct wave_track *track = &state->tracks[m];
    const double *position = wave_tally(state, POSITION, m);
    double *series = track->series;
    series[SERIES_ANGULAR_MOMENTUM] = 0;
    for (int axis = 0; axis < system->grid.dimensions; axis++) {
        const double *spectrum = wave_tally(state, SPECTRUM + axis, m);
        const double *flow = system->has_walls ? wave_tally(state, CURRENT + axis, m) : spectrum;
        double k = wave_lowest_wavenumber(system, axis);
        series[SERIES_MEAN + axis] =
            (system->grid.min[axis] + system->grid.max[axis]) / 2 + mean(position, WAVE_FIRST_MOMENT + axis);
        series[SERIES_DEVIATION + axis] = deviation(position, WAVE_FIRST_MOMENT + axis, WAVE_SECOND_MOMENT + axis, 0);
        series[SERIES_MOMENTUM + axis] = member->hbar * k * mean(flow, WAVE_FIRST_MOMENT);
        series[SERIES_ANGULAR_MOMENTUM] += member->hbar * k * mean(flow, WAVE_TWIST);
        track->health.edge[axis] = position[WAVE_EDGE + axis];
        track->health.kinetic_rate += member->dispersion * k * k * mean(spectrum, WAVE_SECOND_MOMENT);
        track->health.at_largest_wavenumber =
            fmax(track->health.at_largest_wavenumber, spectrum[WAVE_EDGE] / spectrum[WAVE_PEAK]);
    }
}

static void read_energies(struct wave_state *state, int64_t m, double time)
{
    const struct wave_member *member = &state->member[m];
    struct wave_track *track = &state->tracks[m];
    const double *position = wave_tally(state, POSITION, m);
    double coupling = wave_coupling_of(member, wave_interaction_at(track->plan, time));
    double mean_field = coupling == 0 ? 0 : coupling * mean(position, WAVE_SQUARE);
    double *series = track->series;
    series[SERIES_KINETIC] = member->hbar * track->health.kinetic_rate;
    series[SERIES_POTENTIAL] = member->hbar * mean(position, WAVE_POTENTIAL);
    series[SERIES_INTERACTION] = member->hbar * mean_field / 2;
    series[SERIES_ENERGY] = series[SERIES_KINETIC] + series[SERIES_POTENTIAL] + series[SERIES_INTERACTION] -
                            member->rotation * series[SERIES_ANGULAR_MOMENTUM];
    series[SERIES_CHEMICAL_POTENTIAL] = series[SERIES_ENERGY] + series[SERIES_INTERACTION];
    track->health.kick_spread =
        deviation(position, WAVE_POTENTIAL, WAVE_KICK_SQUARE, mean_field - member->potential_floor);
    track->health.peak_mean_field = fabs(coupling) * position[WAVE_PEAK];
}

static void read_member(struct wave_state *state, int64_t m, double time)
{
    const struct wave_system *system = &state->solver->system;
    struct wave_track *track = &state->tracks[m];
    const double *position = wave_tally(state, POSITION, m);
    double unit = state->member[m].amplitude * system->grid.cell_volume * state->member[m].amplitude;
    track->health = (struct wave_health){position[WAVE_PEAK], position[WAVE_TOTAL] / (double)system->grid.size};
    track->series[SERIES_NORM] = unit * position[WAVE_TOTAL];
    track->series[SERIES_VORTEX_COUNT] = system->grid.dimensions == 2 ? wave_tally(state, VORTICES, m)[WAVE_TOTAL] : 0;
    read_moments(state, m);
    read_energies(state, m, time);

    double noise = system->is_single ? 1e-5 : 1e-12;
    for (int64_t i = 0; i < state->series_count - SERIES_OBSERVABLES; i++) {
        const double *tally = wave_tally(state, FIRST_OBSERVABLE + i, m);
        track->series[SERIES_OBSERVABLES + i] = unit * tally[WAVE_WEIGHTED];
        track->sizes[i] =
            unit * (tally[WAVE_WEIGHTED_SIZE] + noise * tally[WAVE_GREATEST_WEIGHT] * position[WAVE_TOTAL]);
    }
}

bool wave_measure(struct wave_state *state, const void *psi, double time)
{
    if (!wave_move_to(state->solver, time) || !take_tallies(state, psi))
        return false;
    for (int64_t m = 0; m < state->members; m++)
        read_member(state, m, time);
    return true;
}

/* NULL for one that this grid does not have. */
static const char *name_of(const struct wave_state *state, int64_t series)
{
    int dimensions = state->plan->grid.dimensions;
    if (series >= SERIES_OBSERVABLES)
        return arena_printf(state->run->arena, "observable_%s",
                            state->plan->output.observables.names[series - SERIES_OBSERVABLES]);
    bool exists =
        dimensions >= known_series[series].least_dimensions && dimensions <= known_series[series].most_dimensions;
    return exists ? known_series[series].name : NULL;
}

void wave_add_series(struct wave_state *state, const char *axis, int64_t length)
{
    struct run *run = state->run;
    for (int64_t m = 0; m < state->members; m++)
        state->tracks[m].series_results =
            arena_alloc(run->arena, (size_t)state->series_count * sizeof(struct result *));
    for (int64_t i = 0; i < state->series_count; i++) {
        struct array array = {name_of(state, i), "", i < SERIES_OBSERVABLES ? known_series[i].description : "∫ f |ψ|²"};
        array_add_axis(&array, axis, length);
        for (int64_t m = 0; array.name && m < state->members; m++)
            if (wave_is_alive(state, m))
                state->tracks[m].series_results[i] = results_add(run->points[m].results, &array);
    }
}

void wave_record_series(struct wave_state *state, int64_t member)
{
    const struct wave_track *track = &state->tracks[member];
    for (int64_t i = 0; i < state->series_count; i++)
        if (track->series_results[i])
            result_append_one(track->series_results[i], track->series[i]);
}

void wave_summarize_series(const struct wave_state *state, int64_t member)
{
    for (int64_t i = 0; i < state->series_count; i++)
        if (state->tracks[member].series_results[i])
            json_set_number(state->run->points[member].summary, name_of(state, i), state->tracks[member].series[i]);
}
