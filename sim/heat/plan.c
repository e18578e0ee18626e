/* Planning a heat job: the rules that tie its keys together. */
#include "sim/heat/plan.h"

static bool asks_for_times(const struct schedule *schedule)
{
    return schedule->count > 1 || schedule->times.values;
}

static bool check_keys_of_mode(const struct job *job, const struct heat_plan *plan, struct error *error)
{
    bool is_steady = plan->mode == HEAT_STEADY;
    const struct key_rule rules[] = {
        {!is_steady && !plan->initial.pointer, "/initial",
         "\"initial\" is missing. Add it: the temperature at the start."},
        {!is_steady && !json_get(job->spec, "time"), "/time", "\"time\" is missing. Add it, such as {\"end\": 60}."},
        {is_steady && json_get(job->spec, "time"), "/time", "A steady state has no time. Leave this out."},
        {is_steady && asks_for_times(&plan->output.snapshots), "/output/snapshots",
         "A steady state has no time: it is stored once. Leave this out."},
        {is_steady && asks_for_times(&plan->output.samples), "/output/samples",
         "A steady state has no time: it is measured once. Leave this out."},
        {is_steady && (plan->asked_method == HEAT_EXPLICIT || plan->asked_method == HEAT_SPECTRAL), "/method",
         "This method follows a body through time. A steady state is solved for directly: leave this out."},
    };
    return keys_check_rules(rules, COUNT_OF(rules), error);
}

static bool may_hold(const struct heat_law *law, int which)
{
    return law->formulas[which].variables || law->numbers[which] > 0;
}

/* Whether some law ties the body to a temperature outside. The run checks that this reaches every part of it. */
static bool may_be_anchored(const struct heat_plan *plan)
{
    for (const struct heat_law *law = plan->laws; law < plan->laws + HEAT_SIDES + plan->kind_count; law++)
        if (law->is_fixed || may_hold(law, LAW_H) || may_hold(law, LAW_EMISSIVITY))
            return true;
    return false;
}

static bool check_steady(const struct heat_plan *plan, struct error *error)
{
    if (plan->traits.mover)
        return fail_at(error, plan->traits.mover, "A steady state has no time, so this cannot use t.");
    return may_be_anchored(plan) ||
           fail_at(error, "/boundaries",
                   "There is no one steady state, because nothing ties the body to a temperature. Give a face a "
                   "\"temperature\", \"convection\" or \"radiation\".");
}

bool heat_plan(struct job *job, struct error *error)
{
    struct heat_plan *plan = job->plan;
    plan->grid.offset = 0.5;
    return check_keys_of_mode(job, plan, error) && heat_plan_body(job, error) &&
           (plan->mode != HEAT_STEADY || check_steady(plan, error)) && heat_plan_probes(plan, job->arena, error) &&
           heat_survey(job, error) && heat_choose(job, error);
}
