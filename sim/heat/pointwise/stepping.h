/* What the methods do to a body, apart from the tuned parts in steps/, solver/ and modes/. */
#pragma once

#include "sim/heat/pointwise/task.h"

/* The flows are for each side of the body, and then for the fluids. */
enum { SKIN_FLOWS = HEAT_OWN_SUMS, SKIN_CONDUCTANCE = SKIN_FLOWS + HEAT_SIDES + 1, SKIN_SEALED_FROM_FLUID };

/* What is added to `to`. */
enum { SKIN_ADDS_GAIN, SKIN_ADDS_WARMING, SKIN_ADDS_WARMING_TO_DOUBLES };

POINTWISE void heat_add_to(void *array, int64_t index, bool is_single, double value)
{
    if (array)
        real_store(array, index, is_single, real_load(array, index, is_single) + value);
}

/* What each cell of the skin gains through its surface at `time`. A warming is that over ρc, times `number`. `also`
 * gets the surface's conductance added. Either array may be NULL. */
HEAT_SUM(heat_sum_skin)
{
    const struct heat_solid *solid = &body->solid;
    struct heat_place cell = mesh_place(&solid->mesh, body->skin[place->index]);
    double T = heat_load(solid, task->temperature, cell.index);
    double gain = 0;
    double leak = 0;
    UNROLLED
    for (int side = 0; side < HEAT_SIDES; side++) {
        int law = heat_law_on(body, &cell, side);
        if (law == NO_LAW)
            continue;
        struct heat_exchange exchange = heat_exchange_on(body, &body->laws[law], &cell, side, T, task->time);
        double own = exchange.flux * solid->mesh.per_spacing[side / 2];
        gain += own;
        leak += exchange.conductance * solid->mesh.per_spacing[side / 2];
        tally_heat(tally, own);
        tally_add_among(tally, SKIN_FLOWS, HEAT_SIDES + 1, law < HEAT_SIDES ? law : HEAT_SIDES, own);
        tally_add(tally, SKIN_SEALED_FROM_FLUID, law >= HEAT_SIDES && exchange.conductance == 0);
        tally_fault_unless(tally, exchange.is_allowed, cell.index * HEAT_SIDES + side);
    }
    tally_add(tally, SKIN_CONDUCTANCE, leak);
    if (task->choice != SKIN_ADDS_GAIN)
        gain *= task->number / heat_capacity(solid, cell.index);
    heat_add_to(task->to, cell.index, solid->mesh.is_single && task->choice != SKIN_ADDS_WARMING_TO_DOUBLES, gain);
    heat_add_to(task->also, cell.index, solid->mesh.is_single, leak);
}

/* ∂T/∂t as if the surface were insulated. `choice` is as for the skin, which comes next. */
HEAT_ACTION(heat_warming)
{
    const struct heat_solid *solid = &body->solid;
    double rate = 0;
    if (!heat_is_fluid(solid, place->index))
        rate = heat_gain(solid, task->temperature, place) / heat_capacity(solid, place->index);
    real_store(task->to, place->index, solid->mesh.is_single && task->choice != SKIN_ADDS_WARMING_TO_DOUBLES, rate);
}

/* Explicit steps keep their books on the device, so that they need not wait for it. */
struct heat_ledger {
    struct heat_account account;
    bool has_fault;
    double fault_time, fault_of_skin, fault_of_source;
};

/* Books a step of length `number` in the ledger `to`, from the tallies of the skin and of the source. */
HEAT_ACTION(heat_book_step)
{
    struct heat_ledger *ledger = (struct heat_ledger *)task->to;
    const double *skin = ((const struct tally *)task->from[0])->total;
    const double *source = ((const struct tally *)task->from[1])->total;
    ledger->account.in += task->number * (skin[HEAT_IN] + source[HEAT_IN]);
    ledger->account.out += task->number * (skin[HEAT_OUT] + source[HEAT_OUT]);
    if (ledger->has_fault)
        return;
    ledger->has_fault = isfinite(skin[HEAT_FAULT]) || isfinite(source[HEAT_FAULT]);
    ledger->fault_time = task->time;
    ledger->fault_of_skin = skin[HEAT_FAULT];
    ledger->fault_of_source = source[HEAT_FAULT];
}

/* Over the list of accounts at from[0]. */
HEAT_SUM(heat_sum_accounts)
{
    const struct heat_account *account = (const struct heat_account *)task->from[0] + place->index;
    tally_add(tally, HEAT_IN, account->in);
    tally_add(tally, HEAT_OUT, account->out);
}

/* The link to the next cell along the axis `choice`. */
HEAT_ACTION(heat_store_link)
{
    const struct heat_solid *solid = &body->solid;
    UNROLLED
    for (int side = 1; side < HEAT_SIDES; side += 2) {
        if (side / 2 != task->choice)
            continue;
        int64_t other = mesh_neighbour(&solid->mesh, place, side);
        heat_store(solid, task->to, place->index,
                   other == place->index ? 0 : heat_link(solid, place->index, other, side));
    }
}

/* By how much gain = number · ρc · (T − the mixture) fails to hold, before the skin. `also` gets number · ρc, unless it
 * is NULL. */
HEAT_ACTION(heat_imbalance)
{
    const struct heat_solid *solid = &body->solid;
    bool is_fluid = heat_is_fluid(solid, place->index);
    double inertia = is_fluid ? 0 : task->number * heat_capacity(solid, place->index);
    double change = heat_load(solid, task->temperature, place->index) - heat_mixture(body, task, place->index);
    heat_store(solid, task->to, place->index,
               is_fluid ? 0 : heat_gain(solid, task->temperature, place) - inertia * change);
    if (task->also)
        heat_store(solid, task->also, place->index, inertia);
}

/* to = number · (T − the mixture) */
HEAT_ACTION(heat_rate_of_stage)
{
    double change = heat_load(&body->solid, task->temperature, place->index) - heat_mixture(body, task, place->index);
    heat_store(&body->solid, task->to, place->index, task->number * change);
}

/* Of the correction from[0] to a temperature: its greatest size, and the extremes that it would lead to. With d its
 * difference from the correction before, in `also`, the sums are of before · d and of d². It then takes that place. */
enum { CORRECTION_OVERLAP, CORRECTION_SQUARE };

HEAT_SUM(heat_sum_correction)
{
    const struct heat_solid *solid = &body->solid;
    if (heat_is_fluid(solid, place->index))
        return;
    double correction = heat_load(solid, task->from[0], place->index);
    tally_add(tally, HEAT_GREATEST, fabs(correction));
    tally_extremes(tally, heat_load(solid, task->temperature, place->index) + correction);
    if (!task->also)
        return;
    double before = heat_load(solid, task->also, place->index);
    tally_add(tally, CORRECTION_OVERLAP, before * (correction - before));
    tally_add(tally, CORRECTION_SQUARE, (correction - before) * (correction - before));
    heat_store(solid, task->also, place->index, correction);
}

/* The greatest size of the mixture, and the extremes of a temperature. */
HEAT_SUM(heat_sum_mixture)
{
    if (heat_is_fluid(&body->solid, place->index))
        return;
    tally_add(tally, HEAT_GREATEST, fabs(heat_mixture(body, task, place->index)));
    tally_extremes(tally, heat_load(&body->solid, task->temperature, place->index));
}

/* An implicit step of length `number` has led from from[0] to `temperature`. Its rate of warming was from[1] at the
 * start and from[2] at the first stage, which is the share weights[0] of the way. How far the rates differ measures its
 * error. The assured change is one that both stages agree on, so no brief pulse can have inflated it. */
enum { STEP_ERROR = HEAT_GREATEST, STEP_ASSURED_CHANGE = HEAT_FAULT };

HEAT_SUM(heat_sum_step)
{
    const struct heat_solid *solid = &body->solid;
    if (heat_is_fluid(solid, place->index))
        return;
    double share = task->weights[0];
    double T = heat_load(solid, task->temperature, place->index);
    double at_start = task->number * heat_load(solid, task->from[1], place->index);
    double at_stage = task->number * heat_load(solid, task->from[2], place->index);
    double at_end = (T - heat_load(solid, task->from[0], place->index) - (1 - share) * at_stage) / share;
    tally_add(tally, STEP_ERROR, fmax(share * fabs(at_end - at_stage), (1 - share) * fabs(at_stage - at_start)));
    tally_add(tally, STEP_ASSURED_CHANGE, share * fmin(fabs(at_stage), fabs(at_end)));
    tally_extremes(tally, T);
}
