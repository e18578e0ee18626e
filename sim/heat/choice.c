/* Which methods suit a job, and which of them it gets. */
#include "sim/heat/plan.h"

/* The choice goes by this many, so that a job's bits do not depend on how many threads it has. */
enum { USUAL_THREADS = 4 };

/* The output's defaults allow for this many steps, where a method takes its own or none. */
enum { OUTPUT_STEPS = 100 };

static bool is_one_constant_material(const struct heat_plan *plan)
{
    return plan->kind_count == 1 && heat_varying_properties(plan) == 0;
}

bool heat_is_box(const struct heat_plan *plan)
{
    return is_one_constant_material(plan) && !plan->traits.source_moves && !plan->traits.laws_vary &&
           !plan->traits.radiates;
}

/* NULL if nothing is. */
static const char *obstacle_to_modes(const struct heat_plan *plan)
{
    if (plan->kind_count > 1)
        return "regions";
    if (!is_one_constant_material(plan))
        return "a property that varies";
    if (plan->traits.convects || plan->traits.radiates)
        return "convection or radiation";
    return plan->traits.mover ? "something that depends on t" : NULL;
}

struct modes_problem heat_modes_problem(const struct heat_plan *plan)
{
    struct modes_problem problem = {plan->mesh, plan->survey.diffusivity};
    for (int side = 0; side < HEAT_SIDES; side++)
        problem.is_fixed[side] = plan->laws[side].is_fixed;
    return problem;
}

/* Forward Euler has no estimate of its error, so `auto` takes it only where that is known beforehand. It is not where
 * things move, nor where properties follow T, which may also shorten the steps without bound. And in single precision,
 * thousands of small changes are each rounded as they are added. */
static bool explicit_is_accurate(const struct heat_plan *plan)
{
    return plan->survey.diffusivity > 0 && !plan->traits.mover && !heat_follows_temperature(plan) &&
           !plan->mesh.is_single;
}

static enum heat_method_name fastest_method(const struct heat_plan *plan, struct machine machine)
{
    const bool suits[HEAT_METHODS] = {
        [HEAT_EXPLICIT] = explicit_is_accurate(plan),
        [HEAT_SPECTRAL] = !obstacle_to_modes(plan),
    };
    machine.threads = USUAL_THREADS;
    enum heat_method_name best = HEAT_IMPLICIT;
    for (enum heat_method_name method = HEAT_EXPLICIT; method < HEAT_METHODS; method++)
        if (suits[method] && heat_estimate(plan, method, machine).seconds < heat_estimate(plan, best, machine).seconds)
            best = method;
    return best;
}

static void plan_one_stop(struct job *job, struct heat_plan *plan)
{
    struct range at_zero = range_even(job->arena, 0, 0, 1);
    struct stop *stop = arena_alloc(job->arena, sizeof *stop);
    *stop = (struct stop){.snapshot = true, .sample = true};
    int64_t stride =
        output_plan_stride(job, &plan->grid, plan->output.stride, 1, (double)mesh_value_bytes(&plan->mesh));
    plan->timeline = (struct timeline){at_zero, at_zero, stride, stop, 1};
}

static bool plan_stops(struct job *job, struct heat_plan *plan, struct error *error)
{
    struct time_span time = plan->time;
    if (plan->asked_method == HEAT_EXPLICIT && plan->survey.diffusivity > 0)
        time.step = heat_explicit_step(plan, plan->survey.diffusivity);
    else if (time.step == 0 || plan->asked_method == HEAT_SPECTRAL)
        time.step = heat_span(plan) / OUTPUT_STEPS;
    return timeline_plan(&plan->timeline, job, &plan->grid, time, plan->output, (double)mesh_value_bytes(&plan->mesh),
                         error);
}

bool heat_choose(struct job *job, struct error *error)
{
    struct heat_plan *plan = job->plan;
    if (plan->asked_method == HEAT_SPECTRAL && obstacle_to_modes(plan))
        return fail_at(error, "/method",
                       "The spectral method is for one uniform material with insulated, periodic, fixed or flux faces, "
                       "and nothing that depends on t. This job has %s. Leave the method out.",
                       obstacle_to_modes(plan));
    if (plan->mode == HEAT_STEADY)
        plan_one_stop(job, plan);
    else if (!heat_check_step(plan, plan->survey.diffusivity, error) || !plan_stops(job, plan, error))
        return false;

    plan->method = plan->mode == HEAT_STEADY ? HEAT_IMPLICIT : plan->asked_method;
    if (plan->method == HEAT_AUTO)
        plan->method = fastest_method(plan, job->machine);
    job->estimate = heat_estimate(plan, plan->method, job->machine);
    return true;
}
