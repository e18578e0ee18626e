/* `mode: evaluate`, which is one pass of the evaluator. */
#include "sim/descriptors/descriptors.h"

struct evaluator_request descriptors_request(const struct descriptors_plan *plan, const struct position *positions)
{
    return (struct evaluator_request){
        .basis = &plan->basis,
        .network = plan->network,
        .set = {plan->set.frames, plan->set.count, positions},
        .neighbours = plan->neighbours,
        .stores_descriptors = plan->stores[FIELD_DESCRIPTORS],
        .stores_atom_energy = plan->stores[FIELD_ATOM_ENERGY],
        .stores_forces = plan->stores[FIELD_FORCES],
    };
}

static bool plan(struct job *job, struct error *error)
{
    struct evaluator_request request = descriptors_request(job->plan, NULL);
    job->estimate = evaluator_estimate(&request, job->machine);
    return true;
}

static bool start(struct run *run)
{
    const struct descriptors_plan *plan = run->job->plan;
    struct evaluator_request request = descriptors_request(plan, plan->set.positions);
    run->work_total = run->job->estimate.seconds;
    run->state = evaluator_open(run, &request);
    return run->state != NULL;
}

static bool advance(struct run *run, double work)
{
    return evaluator_advance(run->state, work);
}

static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    return evaluator_keep(run->state, checkpoint);
}

static bool finish(struct run *run)
{
    return evaluator_finish(run->state);
}

const struct descriptors_mode evaluate_mode = {plan, start, advance, keep, finish};
