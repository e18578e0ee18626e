/* Finding a wave's lowest states, one after another, and storing them. */
#include "sim/wave/descent.h"

#include <stdio.h>

/* Two states are told apart if what couples them is under this part of the gap between them. */
#define WEAK_COUPLING 1e-3

struct ground_state {
    struct descent descent;
    double *energies;    /* [member][state], over ħ */
    double *residuals;   /* the worst of each member's states */
    int64_t *iterations; /* of all of each member's states */
    double iteration_work;
};

static bool start(struct wave_state *state)
{
    struct run *run = state->run;
    size_t count = (size_t)state->plan->states;
    size_t members = (size_t)state->members;
    struct ground_state *own = state->of_mode = arena_alloc(run->arena, sizeof *own);
    struct descent *descent = &own->descent;
    *own = (struct ground_state){
        {state, 0, arena_alloc(run->arena, members * sizeof(struct search)),
         arena_alloc(run->arena, count * sizeof(void *))},
        .energies = arena_alloc(run->arena, members * count * sizeof(double)),
        .residuals = arena_alloc(run->arena, members * sizeof(double)),
        .iterations = arena_alloc(run->arena, members * sizeof(int64_t)),
        .iteration_work = wave_costs_of(run->points->job, state->members).step,
    };
    run->work_total = WAVE_USUAL_ITERATIONS * (double)count * own->iteration_work;

    struct array numbers = {"state", "", "The states' numbers, by rising energy"};
    array_add_axis(&numbers, "state", state->plan->states);
    struct result *result = results_add(run->results, &numbers);
    for (size_t i = 0; i < count; i++) {
        result_append_one(result, (double)i);
        descent->states[i] = i == 0 ? state->solver->system.psi : wave_allocate_states(state, 1);
        if (!descent->states[i])
            return false;
    }
    wave_add_series(state, "state", state->plan->states);
    return (descent->residual = wave_allocate_states(state, 1)) &&
           (descent->preconditioned = wave_allocate_states(state, 1)) &&
           (descent->direction = wave_allocate_states(state, 1)) &&
           wave_store_beginning(state, "state", state->plan->states) && descent_begin(descent);
}

static double *energies_of(const struct wave_state *state, int64_t member)
{
    return ((struct ground_state *)state->of_mode)->energies + member * state->plan->states;
}

static void set_sine(struct wave_state *state, int64_t member, struct complex128 sine)
{
    double *tally = wave_tally(state, 0, member);
    tally[WAVE_SINE] = sine.re;
    tally[WAVE_SINE + 1] = sine.im;
    tally[WAVE_COSINE] = sqrt(1 - complex_abs_squared(sine));
}

static bool mix(struct wave_state *state, void *lower, void *upper)
{
    return wave_upload_slot(state, 0) &&
           wave_apply(state->solver, WAVE_MIX,
                      (struct wave_task){.to = lower, .partner = upper, .given = wave_slot(state, 0)});
}

/* A lower state has a trace of the new one in it, and the new one, kept orthogonal, as much of the lower. For a deep
 * lower state that would be most of the new one's residual. A slight turn of the pair takes both traces out. */
static bool uncouple(struct wave_state *state, const struct descent *descent)
{
    void *psi = descent->states[descent->number];
    bool ok = descent->number == 0 || wave_hamiltonian(state->solver, psi, psi, descent->residual);
    for (int64_t lower = 0; ok && lower < descent->number; lower++) {
        struct wave_task task = {.from = descent->states[lower], .other = descent->residual};
        ok = wave_sum(state->solver, WAVE_SUM_OVERLAP, task, wave_slot(state, 0)) && wave_download_slots(state, 1);
        for (int64_t m = 0; ok && m < state->members; m++) {
            const double *coupling = wave_tally(state, 0, m) + WAVE_OVERLAP;
            double gap =
                (energies_of(state, m)[descent->number] - energies_of(state, m)[lower]) * state->member[m].norm;
            bool is_weak = hypot(coupling[0], coupling[1]) < WEAK_COUPLING * fabs(gap);
            set_sine(state, m, is_weak ? complex_of(-coupling[0] / gap, coupling[1] / gap) : complex_of(0, 0));
        }
        ok = ok && mix(state, descent->states[lower], psi);
    }
    return ok;
}

/* Of two states that are nearly degenerate, the higher may be found first. */
static bool sort(struct wave_state *state, const struct descent *descent)
{
    for (int64_t upper = descent->number; upper > 0; upper--) {
        bool any = false;
        for (int64_t m = 0; m < state->members; m++) {
            double *pair = energies_of(state, m) + upper - 1;
            bool swaps = pair[1] < pair[0];
            double higher = fmax(pair[0], pair[1]);
            pair[0] = fmin(pair[0], pair[1]);
            pair[1] = higher;
            set_sine(state, m, complex_of(swaps, 0));
            any |= swaps;
        }
        if (!any)
            break;
        if (!mix(state, descent->states[upper - 1], descent->states[upper]))
            return false;
    }
    return true;
}

static bool store_state(struct wave_state *state, const void *psi, int64_t number)
{
    char when[64] = "In the ground state";
    if (number > 0)
        snprintf(when, sizeof when, "In state %d", (int)number);
    if (!wave_measure(state, psi, 0))
        return false;
    for (int64_t m = 0; m < state->members; m++) {
        if (!state->tracks[m].is_stored)
            continue;
        if (number == 0)
            wave_watch_from_here(&state->tracks[m]);
        wave_record_series(state, m);
        wave_watch(state, m, when, 0);
    }
    return wave_store_snapshots(state, psi);
}

static bool store_all(struct wave_state *state, const struct ground_state *own)
{
    void *const *states = own->descent.states;
    if (!wave_results_ok(state) || !store_state(state, states[0], 0))
        return false;
    for (int64_t m = 0; m < state->members; m++) {
        if (!state->tracks[m].is_stored)
            continue;
        wave_summarize_series(state, m);
        json_set_number(state->run->points[m].summary, "iterations", (double)own->iterations[m]);
        json_set_number(state->run->points[m].summary, "residual", own->residuals[m]);
    }
    bool ok = wave_store_ending(state, states[0]);
    for (int64_t number = 1; ok && number < state->plan->states; number++)
        ok = store_state(state, states[number], number);
    return ok;
}

static bool go_to_next_state(struct wave_state *state, struct ground_state *own)
{
    struct descent *descent = &own->descent;
    for (int64_t m = 0; m < state->members; m++) {
        energies_of(state, m)[descent->number] = descent->searches[m].chemical_potential;
        own->residuals[m] = fmax(own->residuals[m], descent->searches[m].residual);
        own->iterations[m] += descent->searches[m].iterations;
    }
    if (!uncouple(state, descent) || !sort(state, descent))
        return false;
    state->run->finished = descent->number + 1 == state->plan->states;
    if (state->run->finished)
        return store_all(state, own);
    descent->number++;
    return wave_make_guess(state, descent->states[descent->number], descent->number) && descent_begin(descent);
}

/* The residual falls about evenly in its logarithm. */
static double share_done(const struct wave_state *state, const struct descent *descent)
{
    double least = 1;
    for (int64_t m = 0; m < state->members; m++) {
        const struct search *search = &descent->searches[m];
        if (!search->is_over)
            least = fmin(least, search->iterations == 0
                                    ? 0
                                    : log(search->first_residual / search->best_residual) /
                                          log(search->first_residual / state->tracks[m].plan->tolerance));
    }
    return fmin(fmax(((double)descent->number + least) / (double)state->plan->states, 0.01), 0.99);
}

static bool advance(struct wave_state *state, double work)
{
    struct run *run = state->run;
    struct ground_state *own = state->of_mode;
    for (int64_t count = run_units(work, own->iteration_work, INT32_MAX); count > 0 && !run->finished; count--) {
        if (!descent_iterate(&own->descent) || (descent_is_over(&own->descent) && !go_to_next_state(state, own)))
            return false;
        run->work_done += own->iteration_work;
    }
    run->work_total = run->work_done / share_done(state, &own->descent);
    return true;
}

static bool keep(struct wave_state *state, struct checkpoint *checkpoint)
{
    struct ground_state *own = state->of_mode;
    struct descent *descent = &own->descent;
    struct device *device = state->run->device;
    size_t members = (size_t)state->members;
    checkpoint_value(checkpoint, "state", &descent->number);
    checkpoint_value(checkpoint, "work", &state->run->work_total);
    checkpoint_bytes(checkpoint, "searches", descent->searches, members * sizeof(struct search));
    checkpoint_bytes(checkpoint, "energies", own->energies, members * (size_t)state->plan->states * sizeof(double));
    checkpoint_bytes(checkpoint, "residuals", own->residuals, members * sizeof(double));
    checkpoint_bytes(checkpoint, "iterations", own->iterations, members * sizeof(int64_t));
    checkpoint_device_bytes(checkpoint, "preconditioned", device, descent->preconditioned, wave_state_bytes(state));
    checkpoint_device_bytes(checkpoint, "direction", device, descent->direction, wave_state_bytes(state));
    for (int64_t i = 0; i <= descent->number && i < state->plan->states; i++)
        checkpoint_device_bytes(checkpoint, "psi", device, descent->states[i], wave_state_bytes(state));
    return true;
}

const struct wave_mode_steps wave_descent = {start, advance, keep};
