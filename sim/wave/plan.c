/* Checking that a wave's keys suit one another. */
#include "sim/wave/plan.h"

#include "sim/grid/grid.h"

/* The shears that make up a turn grow without bound towards half a turn, so steps are kept to this angle. */
#define LARGEST_TURN 1.0

/* Until the run has tried, an automatic step is taken to be about this part of the whole time. */
#define GUESSED_STEPS 800

bool wave_interacts(const struct wave_plan *plan)
{
    return plan->interaction.variables || plan->interaction.code[0].number.re != 0;
}

bool wave_potential_moves(const struct wave_plan *plan)
{
    return plan->potential.expression.variables & USES_TIME;
}

size_t wave_value_bytes(const struct wave_plan *plan)
{
    return store_value_bytes((struct store){.is_complex = true, .is_single = plan->precision == WAVE_SINGLE});
}

double wave_interaction_at(const struct wave_plan *plan, double time)
{
    return expression_at(&plan->interaction, (double[3]){0}, time).re;
}

bool wave_has_kicks(const struct wave_plan *plan)
{
    double value = 0;
    return wave_interacts(plan) || plan->absorber || !field_is_uniform(&plan->potential, &value);
}

double wave_stable_step(const struct wave_plan *plan)
{
    double k_squared = 0;
    for (int axis = 0; axis < plan->grid.dimensions; axis++)
        k_squared += plan->grid.points[axis] > 1 ? pow(M_PI / plan->grid.spacing[axis], 2) : 0;
    return 2 * M_PI * plan->mass / (plan->hbar * k_squared);
}

double wave_bytes_per_point(const struct wave_plan *plan)
{
    double reals = 0;
    for (enum wave_field field = 0; field < WAVE_FIELDS; field++)
        reals += plan->stores[field] * (field == WAVE_WAVEFUNCTION ? 2 : 1);
    return reals * (double)wave_value_bytes(plan) / 2;
}

static bool check_keys_of_mode(const struct job *job, const struct wave_plan *plan, struct error *error)
{
    bool descends = plan->mode == WAVE_GROUND_STATE;
    const struct key_rule rules[] = {
        {!descends && !plan->initial.given, "/initial", "\"initial\" is missing. Add it: ψ at the start."},
        {!descends && !json_get(job->spec, "time"), "/time", "\"time\" is missing. Add it, such as {\"end\": 1}."},
        {!descends && plan->tolerance != 0, "/tolerance", "Only the mode \"ground_state\" has a tolerance."},
        {!descends && plan->states != 0, "/states", "Only the mode \"ground_state\" finds states."},
        {descends && json_get(job->spec, "time"), "/time", "A ground state has no time. Leave this out."},
        {descends && json_get(job->spec, "order"), "/order", "A ground state takes no steps. Leave this out."},
        {descends && plan->output.common.snapshots.count, "/output/snapshots",
         "A ground state has no time: each state is stored once. Leave this out."},
        {descends && plan->output.common.samples.count, "/output/samples",
         "A ground state has no time: each state is measured once. Leave this out."},
        {descends && wave_potential_moves(plan), "/potential",
         "A ground state has no time, so its potential cannot use t."},
        {descends && plan->interaction.variables, "/interaction",
         "A ground state has no time, so its interaction cannot use t."},
        {plan->states > 1 && wave_interacts(plan), "/states",
         "With interaction each state has a Hamiltonian of its own, so only the lowest is found. Ask for 1 state, or "
         "set the interaction to 0."},
        {plan->states > plan->grid.size, "/states", "The grid has fewer points than this, and so fewer states."},
        {json_get(job->spec, "order") && plan->order != 2 && plan->order != 4, "/order", "The order must be 2 or 4."},
        {plan->order == 4 && plan->mode == WAVE_IMAGINARY, "/order",
         "Order 4 takes part of each step backwards, which is unstable in imaginary time. Use 2."},
        {plan->absorber && plan->mode != WAVE_EVOLVE, "/absorber", "Only the mode \"evolve\" can have an absorber."},
        {plan->rotation != 0 && plan->grid.dimensions < 2, "/rotation", "Rotation needs a 2D or 3D grid."},
        {plan->vortices.count && plan->grid.dimensions < 2, "/vortices", "Vortices need a 2D or 3D grid."},
    };
    return keys_check_rules(rules, COUNT_OF(rules), error);
}

static bool check_absorber(const struct wave_plan *plan, struct error *error)
{
    for (int axis = 0; plan->absorber && axis < plan->grid.dimensions; axis++) {
        double length = plan->grid.max[axis] - plan->grid.min[axis];
        if (2 * plan->absorber->width >= length)
            return fail_at(error, "/absorber/width", "Two layers of %g would fill the box, which is %g long in %s.",
                           plan->absorber->width, length, axis_names[axis]);
        if (plan->absorber->width < plan->grid.spacing[axis])
            return fail_at(error, "/absorber/width",
                           "A layer of %g is thinner than the spacing along %s, %g. Make it a few wavelengths.",
                           plan->absorber->width, axis_names[axis], plan->grid.spacing[axis]);
    }
    return true;
}

static bool check_fields(struct wave_plan *plan, struct job *job, struct error *error)
{
    struct field *observables = plan->output.observables.items;
    for (size_t i = 0; i < plan->output.observables.count; i++)
        if (!field_check(&observables[i], &plan->grid, job, error))
            return false;
    plan->potential.time = plan->time.start;
    if (!field_check(&plan->potential, &plan->grid, job, error))
        return false;
    if (plan->potential.is_complex && plan->mode != WAVE_EVOLVE)
        return fail_at(error, "/potential", "Only the mode \"evolve\" can have a complex potential.");
    if (!isfinite(wave_interaction_at(plan, plan->time.start)))
        return fail_at(error, "/interaction", "The interaction is not finite at the start, t = %g.", plan->time.start);
    return true;
}

static void plan_descent(struct wave_plan *plan, struct job *job)
{
    if (plan->states == 0)
        json_set_number(job->spec, "states", (double)(plan->states = 1));
    if (plan->tolerance == 0)
        json_set_number(job->spec, "tolerance", plan->tolerance = plan->precision == WAVE_SINGLE ? 1e-4 : 1e-8);
    double *states = arena_alloc(job->arena, sizeof *states);
    *states = (double)plan->states;
    job_fix_coordinates(job, "/states", states, 1);
    plan->stride =
        output_plan_stride(job, &plan->grid, plan->output.common.stride, plan->states, wave_bytes_per_point(plan));
}

static void warn_of_resonance(struct job *job, const struct wave_plan *plan)
{
    double step = plan->timeline.longest_step;
    if (plan->mode == WAVE_EVOLVE && wave_interacts(plan) && step > wave_stable_step(plan))
        job_warn(job,
                 "With interaction, a step of %.3g can go unstable on this grid. Keep it under %.3g, or use "
                 "fewer points.",
                 step, wave_stable_step(plan));
}

static bool plan_steps(struct wave_plan *plan, struct job *job, struct error *error)
{
    if (plan->order == 0)
        json_set_number(job->spec, "order", (double)(plan->order = 2));
    if (fabs(plan->rotation) * plan->time.step > LARGEST_TURN)
        plan->time.step = LARGEST_TURN / fabs(plan->rotation);
    struct time_span time = plan->time;
    if (time.step == 0) {
        bool can_resonate = plan->mode == WAVE_EVOLVE && wave_interacts(plan);
        time.step = fmin((time.end - time.start) / GUESSED_STEPS, can_resonate ? wave_stable_step(plan) : HUGE_VAL);
    }
    if (!timeline_plan(&plan->timeline, job, &plan->grid, time, plan->output.common, wave_bytes_per_point(plan), error))
        return false;
    plan->stride = plan->timeline.stride;
    if (plan->time.step != 0)
        warn_of_resonance(job, plan);
    return true;
}

bool wave_plan(struct job *job, struct error *error)
{
    struct wave_plan *plan = job->plan;
    plan->grid.offset = plan->boundaries == WAVE_WALLS ? 0.5 : 0;
    const enum wave_field *fields = plan->output.fields.items;
    for (size_t i = 0; i < plan->output.fields.count; i++)
        plan->stores[fields[i]] = true;

    if (!check_keys_of_mode(job, plan, error) || !check_absorber(plan, error) || !wave_plan_initial(plan, job, error))
        return false;
    if (plan->mode != WAVE_GROUND_STATE)
        timeline_settle_start(&plan->time, job, plan->initial.field.end_of_job);
    if (!wave_plan_imprints(plan, job, error) || !check_fields(plan, job, error))
        return false;
    if (plan->mode == WAVE_GROUND_STATE)
        plan_descent(plan, job);
    else if (!plan_steps(plan, job, error))
        return false;
    job->estimate = wave_estimate(job, 1);
    return true;
}
