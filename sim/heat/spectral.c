/* A uniform body goes straight to each stop, by modes/modes.h. fields[1] keeps its initial temperature. */
#include "sim/heat/heat.h"

/* Of the heat that the first flows would have carried by now. The true heat is a small difference from that. */
#define CANCELLATION 1e-13

struct evolution {
    struct modes *modes;
    struct tally first_skin, source;
    double work_for_a_stop;
    struct {
        double elapsed, through[HEAT_SIDES];
    } booked;
};

static bool start(struct heat_state *state)
{
    const struct heat_plan *plan = state->plan;
    struct evolution *own = state->own = arena_alloc(state->run->arena, sizeof *own);
    own->work_for_a_stop = heat_modes_seconds(plan, state->run->job->machine) / (double)(plan->timeline.stop_count - 1);
    struct modes_problem problem = heat_modes_problem(plan);
    own->modes = modes_open(state->device, state->ops->modes, &problem);
    if (!own->modes)
        return false;
    struct heat_task task = {.to = modes_rate(own->modes),
                             .temperature = state->fields[0],
                             .number = 1,
                             .choice = SKIN_ADDS_WARMING_TO_DOUBLES};
    if (!heat_copy(state, state->fields[1], state->fields[0]) || !heat_apply(state, HEAT_WARMING, task) ||
        !heat_sum_over_skin(state, task) || !heat_read(state) || !heat_check_reading(state, state->now.time))
        return false;
    own->first_skin = state->reading->slots[SLOT_SKIN];
    own->source = state->reading->slots[SLOT_SOURCE];
    return modes_analyse(own->modes);
}

static bool advance(struct heat_state *state, double until, double work)
{
    struct evolution *own = state->own;
    state->now.time = until;
    state->run->work_done += own->work_for_a_stop;
    return modes_evolve(own->modes, state->fields[1], until - state->plan->time.start, state->fields[0],
                        &state->device_reading->slots[SLOT_METHOD]);
}

/* What has passed through a face is what the first flow would have carried, less what the warming of the cells behind
 * it has held back. It counts as in or out by its sign since the last audit. */
static bool audit(struct heat_state *state)
{
    const struct heat_plan *plan = state->plan;
    struct evolution *own = state->own;
    double elapsed = state->now.time - plan->time.start;
    double k = 0;
    field_is_uniform(&plan->material.properties[CONDUCTIVITY], &k);
    for (int side = 0; side < HEAT_SIDES; side++) {
        double through = elapsed * own->first_skin.total[SKIN_FLOWS + side];
        if (plan->laws[side].is_fixed)
            through -= 2 * k * pow(plan->mesh.per_spacing[side / 2], 2) * heat_totals(state, SLOT_METHOD)[side];
        double more = through - own->booked.through[side];
        *(more > 0 ? &state->now.books.in : &state->now.books.out) += fabs(more);
        own->booked.through[side] = through;
    }
    state->now.books.in += (elapsed - own->booked.elapsed) * own->source.total[HEAT_IN];
    state->now.books.out += (elapsed - own->booked.elapsed) * own->source.total[HEAT_OUT];
    own->booked.elapsed = elapsed;
    state->rounding = CANCELLATION * elapsed * (own->first_skin.total[HEAT_IN] + own->first_skin.total[HEAT_OUT]);
    return true;
}

static bool keep(struct heat_state *state, struct checkpoint *checkpoint)
{
    struct evolution *own = state->own;
    checkpoint_value(checkpoint, "booked", &own->booked);
    checkpoint_device_bytes(checkpoint, "lag", state->device, &state->device_reading->slots[SLOT_METHOD],
                            sizeof(struct tally));
    return true;
}

static double work_left(const struct heat_state *state)
{
    return (double)(state->plan->timeline.stop_count - state->now.stop) *
           ((const struct evolution *)state->own)->work_for_a_stop;
}

const struct heat_method heat_spectral = {start, advance, audit, keep, work_left};
