/* The wave job type. A run sets its batch up, and leaves the rest to its mode. */
#include "sim/wave/wave.h"

static const struct wave_mode_steps *mode_of(const struct wave_state *state)
{
    return state->plan->mode == WAVE_GROUND_STATE ? &wave_descent : &wave_evolution;
}

static bool start(struct run *run)
{
    struct wave_state *state = run->state = wave_set_up(run);
    if (!state || !wave_make_initial(state))
        return false;
    wave_store_coordinates(state);
    return mode_of(state)->start(state);
}

static bool advance(struct run *run, double work)
{
    return mode_of(run->state)->advance(run->state, work);
}

static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    return mode_of(run->state)->keep(run->state, checkpoint);
}

/* Each member was stored whole as its pass ended. */
static bool finish(struct run *run)
{
    return wave_results_ok(run->state);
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
    .help = "Evolves a wave packet or a condensate, or finds its lowest states. See [wave.md](wave.md).",
    .keys = wave_keys,
    .plan_size = sizeof(struct wave_plan),
    .main_arrays = (const char *const[]){"density", "wavefunction", "momentum_density", "phase", "psi", NULL},
    .stored_fields = stored_fields,
    .plan = wave_plan,
    .start = start,
    .advance = advance,
    .keep = keep,
    .finish = finish,
    .batching = &wave_batching,
};
