/* The initial state: its field or a guess, what is imprinted on it, and its norm. */
#include "sim/wave/wave.h"

/* A wave at the initial state's typical speed keeps exp(−2/3 of this), 1e-4, of its density through one layer. */
#define ABSORBER_DEPTH 14

/* How much noise breaks the symmetry of a guess. */
#define ROUGHNESS 0.1

static const struct field *initial_of(const struct wave_plan *plan, size_t number)
{
    return &plan->initial.field;
}

static const struct field *phase_of(const struct wave_plan *plan, size_t number)
{
    return &plan->phase;
}

static bool guess(struct wave_state *state, void *psi)
{
    return wave_sum(state->solver, WAVE_SUM_POTENTIAL, (struct wave_task){0}, wave_slot(state, 0)) &&
           wave_apply(state->solver, WAVE_GUESS, (struct wave_task){.to = psi, .given = wave_slot(state, 0)});
}

/* A smooth positive guess leads to the lowest state, unless that breaks a symmetry. And a given state may have none
 * of the lowest in it, which matters only to a job that asks for the lowest few. */
static bool needs_noise(const struct wave_plan *plan)
{
    if (plan->initial.given)
        return plan->states > 1;
    return plan->rotation != 0 || wave_interaction_at(plan, 0) < 0;
}

/* Seed 0 is for the first state, and any other leaves noise alone. */
static bool roughen(struct wave_state *state, void *psi, int64_t seed)
{
    for (int64_t m = 0; m < state->members; m++) {
        wave_tally(state, 0, m)[WAVE_OWN_SHARE] = seed == 0;
        wave_tally(state, 0, m)[WAVE_OTHER_SHARE] = seed > 0 ? 1 : ROUGHNESS * needs_noise(state->tracks[m].plan);
    }
    return wave_upload_slot(state, 0) &&
           wave_apply(state->solver, WAVE_ROUGHEN,
                      (struct wave_task){.to = psi, .given = wave_slot(state, 0), .count = seed});
}

bool wave_make_guess(struct wave_state *state, void *psi, int64_t seed)
{
    return guess(state, psi) && roughen(state, psi, seed);
}

static const void *upload_vortices(struct wave_state *state)
{
    size_t count = state->plan->vortices.count;
    struct arena arena = {0};
    struct wave_vortex *all = arena_array(&arena, (size_t)state->members * count, sizeof *all, state->run->error);
    for (size_t i = 0; all && i < (size_t)state->members * count; i++) {
        const struct wave_imprinted_vortex *vortices = state->tracks[i / count].plan->vortices.items;
        const struct wave_imprinted_vortex *vortex = &vortices[i % count];
        all[i] = (struct wave_vortex){vortex->at.value[0], vortex->at.value[1], (double)vortex->charge};
    }
    const void *copy =
        all ? device_copy_of(state->run->device, all, (size_t)state->members * count * sizeof *all) : NULL;
    arena_release(&arena);
    return copy;
}

static bool imprint(struct wave_state *state)
{
    const struct wave_system *system = &state->solver->system;
    struct wave_task task = {.to = system->psi, .count = (int64_t)state->plan->vortices.count};
    for (int64_t m = 0; m < state->members; m++) {
        double phase = 0;
        if (!field_is_uniform(&state->tracks[m].plan->phase, &phase) || phase != 0)
            task.from = system->work;
    }
    if (task.from && !wave_fill(state, phase_of, 0, (struct store){system->work}))
        return false;
    task.other = task.count > 0 ? upload_vortices(state) : NULL;
    if (task.count > 0 && !task.other)
        return false;
    return (!task.from && !task.other) || wave_apply(state->solver, WAVE_IMPRINT, task);
}

/* Returns the power of two that brings the member's mean density near 1. */
static double settle_amplitude(struct wave_state *state, int64_t m, double sum)
{
    struct wave_track *track = &state->tracks[m];
    const struct wave_plan *plan = track->plan;
    track->given_norm = sum * plan->grid.cell_volume;
    if (!isnormal(track->given_norm) || !isnormal(sum)) {
        wave_fail(state, m, "/initial",
                  "The initial state has a norm of %g on this grid. Check its place, width and size.",
                  track->given_norm);
        return 0;
    }
    double factor = ldexp(1, -ilogb(sum / (double)plan->grid.size) / 2);
    double norm = plan->norm.value != 0 ? plan->norm.value : plan->initial.given ? track->given_norm : 1;
    struct wave_member *member = &state->member[m];
    member->norm = sum * factor * factor;
    member->amplitude = sqrt(norm / track->given_norm) / factor;
    member->coupling = wave_coupling_of(member, wave_interaction_at(plan, plan->time.start));
    return factor;
}

static bool normalize(struct wave_state *state)
{
    void *psi = state->solver->system.psi;
    if (!wave_sum_norms(state) || !wave_download_slots(state, 1))
        return false;
    for (int64_t m = 0; m < state->members; m++) {
        double *tally = wave_tally(state, 0, m);
        tally[WAVE_OWN_SHARE] = settle_amplitude(state, m, tally[WAVE_OTHER_NORM]);
        tally[WAVE_OTHER_SHARE] = 0;
    }
    return wave_any_left(state) && wave_upload_members(state) && wave_upload_slot(state, 0) &&
           wave_apply(state->solver, WAVE_COMBINE,
                      (struct wave_task){.to = psi, .from = psi, .given = wave_slot(state, 0)});
}

static bool tune_absorbers(struct wave_state *state)
{
    for (int64_t m = 0; m < state->members; m++) {
        struct wave_member *member = &state->member[m];
        double strength = state->tracks[m].plan->absorber->strength;
        /* A state at rest still leaks at the speed of a wave as long as the layer. */
        double speed = 2 * fmax(sqrt(member->dispersion * state->tracks[m].health.kinetic_rate),
                                member->dispersion / member->absorber_width);
        double rate = strength > 0 ? strength / member->hbar : ABSORBER_DEPTH * speed / member->absorber_width;
        member->absorber_curvature = rate / pow(member->absorber_width, 2);
    }
    return wave_upload_members(state);
}

bool wave_make_initial(struct wave_state *state)
{
    const struct wave_plan *plan = state->plan;
    const struct wave_system *system = &state->solver->system;
    bool ok = plan->initial.given
                  ? wave_fill(state, initial_of, 0, (struct store){system->psi, true, system->is_single})
                  : guess(state, system->psi);
    return ok && (plan->mode != WAVE_GROUND_STATE || roughen(state, system->psi, 0)) && imprint(state) &&
           normalize(state) && wave_measure(state, system->psi, plan->time.start) &&
           (!plan->absorber || tune_absorbers(state));
}
