/* Taking a batch of waves through real or imaginary time.
 *
 * With a given step that is one pass along the timeline. With an automatic one there are rehearsals first, and then a
 * pass for each step that was chosen, which stores the members that chose it. */
#include "sim/wave/rehearsal.h"

#include <stdio.h>

struct evolution {
    int64_t rung;
    bool rehearses;
    struct rehearsals rehearsals;
    struct timeline timeline; /* of this pass */
    struct stop *stops;
    int64_t last_sample; /* the number of its stop */
    struct timeline_cursor cursor;
    void *density; /* on the device, for imaginary time with interaction */
};

static struct evolution *evolution_of(const struct run *run)
{
    return ((const struct wave_state *)run->state)->of_mode;
}

static bool is_automatic(const struct wave_state *state)
{
    return state->plan->time.step == 0;
}

static bool set_step(struct run *run, double step)
{
    struct wave_solver *solver = ((struct wave_state *)run->state)->solver;
    const struct evolution *evolution = evolution_of(run);
    const struct stop *stop = &evolution->timeline.stops[evolution->cursor.stop];
    solver->clock = (struct wave_clock){stop[-1].time, step, stop->steps * solver->system.scheme.stages};
    return step == solver->step || solver->ops->set_step(solver, step);
}

/* One step of imaginary time. pointwise/kicks.h explains it. */
static bool relax(struct wave_state *state, int64_t stage)
{
    struct wave_solver *solver = state->solver;
    struct wave_task task = {.to = evolution_of(state->run)->density, .given = wave_slot(state, 0)};
    return wave_move(solver, stage) && wave_sum_norms(state) && wave_apply(solver, WAVE_OPEN_RELAXATION, task) &&
           solver->ops->drift(solver, stage) && wave_move(solver, stage + 1) &&
           (!task.to || wave_sum(solver, WAVE_SUM_PREDICTION, task, wave_slot(state, 0))) &&
           wave_apply(solver, WAVE_CLOSE_RELAXATION, task);
}

static bool step(struct run *run, int64_t count, bool opens_stretch, bool closes_stretch)
{
    struct wave_state *state = run->state;
    struct wave_solver *solver = state->solver;
    int64_t end = evolution_of(run)->cursor.step;
    int stages = solver->system.scheme.stages;
    if (!solver->system.is_imaginary)
        return solver->ops->leapfrog(solver, (end - count) * stages, end * stages);

    bool ok = wave_rebase(solver, end - count);
    for (int64_t stage = 0; ok && stage < count; stage++)
        ok = relax(state, stage);
    struct wave_task task = {.to = solver->system.psi, .given = wave_slot(state, 0)};
    return ok && (!closes_stretch || (wave_sum_norms(state) && wave_apply(solver, WAVE_RENORMALIZE, task)));
}

static void check_finite(struct wave_state *state, int64_t member, double time)
{
    const struct wave_plan *plan = state->tracks[member].plan;
    const char *cause = "Look for an input that is far too large.";
    if (plan->mode == WAVE_IMAGINARY)
        cause = "Use a shorter step.";
    if (plan->potential.is_complex)
        cause = "A positive imaginary part of the potential makes it grow.";
    if (plan->interaction.variables || wave_potential_moves(plan))
        cause = "Look for a time up to then at which the potential or the interaction is not finite, or is huge.";
    if (!isfinite(state->tracks[member].series[SERIES_ENERGY] + state->tracks[member].series[SERIES_NORM]))
        wave_fail(state, member, NULL, "By t = %g the wave is not finite. %s", time, cause);
}

static bool sample(struct run *run, double time)
{
    struct wave_state *state = run->state;
    struct evolution *evolution = state->of_mode;
    if (!wave_measure(state, state->solver->system.psi, time))
        return false;
    if (evolution->rehearses && !rehearsals_note(&evolution->rehearsals, state, evolution->cursor.stop - 1))
        return false;

    char when[64];
    snprintf(when, sizeof when, "At t = %g", time);
    for (int64_t m = 0; m < state->members; m++) {
        if (state->tracks[m].is_stored)
            check_finite(state, m, time);
        if (!state->tracks[m].is_stored)
            continue;
        wave_record_series(state, m);
        wave_watch(state, m, when, is_automatic(state) ? 0 : evolution->timeline.longest_step);
        if (evolution->cursor.stop == evolution->last_sample)
            wave_summarize_series(state, m);
    }
    return wave_results_ok(state);
}

static bool snapshot(struct run *run)
{
    struct wave_state *state = run->state;
    return wave_store_snapshots(state, state->solver->system.psi);
}

static const struct stepper stepper = {set_step, step, sample, snapshot};

static void lay_out_pass(struct wave_state *state)
{
    struct evolution *evolution = state->of_mode;
    struct timeline *timeline = &evolution->timeline;
    const struct wave_plan *plan = state->plan;
    *timeline = plan->timeline;
    if (evolution->rehearses)
        rehearsal_lay_out(timeline, evolution->stops, plan, evolution->rung);
    else if (is_automatic(state))
        timeline_change_step(timeline, evolution->stops, rehearsal_step(plan, evolution->rung));

    struct wave_costs costs = wave_costs_of(state->run->points->job, state->members);
    timeline->step_work = costs.step;
    timeline->sample_work = costs.sample;
    timeline->snapshot_work = costs.snapshot;
    evolution->cursor = (struct timeline_cursor){timeline, &stepper};
    for (evolution->last_sample = timeline->stop_count - 1; !timeline->stops[evolution->last_sample].sample;)
        evolution->last_sample--;
    for (int64_t m = 0; m < state->members; m++)
        state->tracks[m].is_stored =
            wave_is_alive(state, m) && !evolution->rehearses && evolution->rehearsals.chosen_rung[m] == evolution->rung;

    /* After a rehearsal there is likely one more, and then the run. */
    state->run->work_total = state->run->work_done + timeline_work(timeline) * (evolution->rehearses ? 5 : 1);
}

static bool start(struct wave_state *state)
{
    struct run *run = state->run;
    const struct timeline *planned = &state->plan->timeline;
    const struct wave_system *system = &state->solver->system;
    struct evolution *evolution = state->of_mode = arena_alloc(run->arena, sizeof *evolution);
    if (system->is_imaginary && system->interacts && !(evolution->density = wave_allocate_states(state, 0.5)))
        return false;
    evolution->rehearsals.chosen_rung = arena_alloc(run->arena, (size_t)state->members * sizeof(int64_t));
    if (is_automatic(state)) {
        evolution->rehearses = true;
        evolution->rung = rehearsals_start(&evolution->rehearsals, state);
        evolution->stops =
            arena_alloc(run->arena, (size_t)(planned->stop_count + REHEARSAL_SAMPLES) * sizeof(struct stop));
    }
    for (int64_t m = 0; m < state->members; m++) {
        wave_watch_from_here(&state->tracks[m]);
        if (wave_is_alive(state, m))
            wave_warn_at_start(state, m);
    }
    timeline_start(planned, &stepper, run, "");
    wave_add_series(state, "sample_t", planned->sample_times.count);
    if (!wave_store_beginning(state, "t", planned->snapshot_times.count))
        return false;
    lay_out_pass(state);
    return true;
}

/* The last sample may have come before the end, and the list of vortices goes by a measurement. */
static bool store_ending(struct wave_state *state)
{
    const struct evolution *evolution = state->of_mode;
    const void *psi = state->solver->system.psi;
    if (evolution->last_sample < evolution->timeline.stop_count - 1 && !wave_measure(state, psi, state->plan->time.end))
        return false;
    for (int64_t m = 0; m < state->members; m++) {
        if (state->tracks[m].is_stored)
            check_finite(state, m, state->plan->time.end);
        if (!state->tracks[m].is_stored)
            continue;
        cJSON *summary = state->run->points[m].summary;
        timeline_summarize(&evolution->timeline, summary);
        if (state->plan->absorber)
            json_set_number(summary, "absorber_strength",
                            wave_absorption(&state->member[m], state->member[m].absorber_width) *
                                state->member[m].hbar);
    }
    return wave_any_left(state) && wave_store_ending(state, psi);
}

/* The lowest that a member has chosen above this one, or RUNG_UNDECIDED. */
static int64_t next_chosen_rung(const struct wave_state *state, int64_t above)
{
    const struct evolution *evolution = state->of_mode;
    int64_t next = RUNG_UNDECIDED;
    for (int64_t m = 0; m < state->members; m++) {
        int64_t rung = evolution->rehearsals.chosen_rung[m];
        if (wave_is_alive(state, m) && rung > above && (next == RUNG_UNDECIDED || rung < next))
            next = rung;
    }
    return next;
}

static bool end_pass(struct wave_state *state)
{
    struct evolution *evolution = state->of_mode;
    if (!evolution->rehearses) {
        if (!store_ending(state))
            return false;
        evolution->rung = next_chosen_rung(state, evolution->rung);
    } else if (rehearsals_judge(&evolution->rehearsals, state, evolution->rung)) {
        evolution->rehearses = false;
        evolution->rung = next_chosen_rung(state, RUNG_UNDECIDED);
    } else {
        evolution->rung++;
    }
    state->run->finished = evolution->rung == RUNG_UNDECIDED;
    if (state->run->finished)
        return true;
    lay_out_pass(state);
    return wave_make_initial(state);
}

static bool advance(struct wave_state *state, double work)
{
    struct evolution *evolution = state->of_mode;
    return timeline_advance(&evolution->cursor, state->run, work) && (!state->run->finished || end_pass(state));
}

/* Within a stretch, psi is saved as it is after a drift. Taking the half kick that is due would change its last bits.
 */
static bool keep(struct wave_state *state, struct checkpoint *checkpoint)
{
    struct run *run = state->run;
    struct evolution *evolution = state->of_mode;
    checkpoint_device_bytes(checkpoint, "psi", run->device, state->solver->system.psi, wave_state_bytes(state));
    for (int64_t m = 0; m < state->members; m++)
        checkpoint_value(checkpoint, "watch", &state->tracks[m].watch);
    if (is_automatic(state)) {
        checkpoint_value(checkpoint, "rung", &evolution->rung);
        checkpoint_value(checkpoint, "rehearses", &evolution->rehearses);
        rehearsals_keep(&evolution->rehearsals, state, checkpoint);
    }
    if (checkpoint_is_loading(checkpoint))
        lay_out_pass(state);
    checkpoint_value(checkpoint, "work", &run->work_total);
    return timeline_keep(&evolution->cursor, run, checkpoint);
}

const struct wave_mode_steps wave_evolution = {start, advance, keep};
