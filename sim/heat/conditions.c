/* Keeping the source and the properties up to date, and refusing the values that a run finds at fault. */
#include "sim/heat/heat.h"

bool heat_set_time(struct heat_state *state, double time)
{
    if (!state->moving_source || time == state->source_time)
        return true;
    state->source_time = time;
    return state->ops->run_formula(state->moving_source, time, NULL) &&
           heat_sum(state, HEAT_SUM_SOURCE, (struct heat_task){0}, SLOT_SOURCE);
}

bool heat_set_temperature(struct heat_state *state, const void *temperature)
{
    for (int i = 0; i < state->moving_property_count; i++)
        if (!state->ops->run_formula(state->moving_properties[i], 0, temperature))
            return false;
    return true;
}

static bool value_in(struct heat_state *state, const void *array, int64_t index, double *value)
{
    union {
        double as_double;
        float as_float;
    } copy = {0};
    bool is_single = state->plan->mesh.is_single;
    size_t bytes = mesh_value_bytes(&state->plan->mesh);
    bool ok = state->device->ops->download(state->device, &copy, (const char *)array + (size_t)index * bytes, bytes);
    *value = is_single ? copy.as_float : copy.as_double;
    return ok;
}

/* False is for the device's failures. */
static bool explain_property(struct heat_state *state, const void *temperature, int64_t index)
{
    const struct heat_plan *plan = state->plan;
    const struct material *material = &plan->kinds[heat_kind_at(plan, index)].material;
    double T = 0;
    if (!value_in(state, temperature, index, &T))
        return false;
    error_set(state->run->error, ERROR_INVALID, material->pointer, "A property is not positive and finite.");
    for (int which = 0; which < HEAT_PROPERTIES && material->pointer; which++) {
        const void *of_cell = state->body.solid.properties[which].of_cell;
        double value = 1;
        if (of_cell && !value_in(state, of_cell, index, &value))
            return false;
        if (!heat_check_property(plan, &material->properties[which], index, T, value, state->run->error))
            break;
    }
    return true;
}

bool heat_try_temperature(struct heat_state *state, const void *temperature, bool *is_sound, double *diffusivity)
{
    const double *totals = heat_set_temperature(state, temperature)
                               ? heat_measure(state, HEAT_SUM_PROPERTIES, (struct heat_task){0})
                               : NULL;
    if (!totals)
        return false;
    *diffusivity = totals[HEAT_GREATEST];
    *is_sound = !isfinite(totals[HEAT_FAULT]);
    return *is_sound || explain_property(state, temperature, (int64_t)-totals[HEAT_FAULT]);
}

static bool fail_skin(struct heat_state *state, int64_t fault, double time)
{
    const struct heat_plan *plan = state->plan;
    int side = (int)(fault % HEAT_SIDES);
    struct heat_place place = mesh_place(&plan->mesh, fault / HEAT_SIDES);
    int64_t other = mesh_neighbour(&plan->mesh, &place, side);
    int law = other == place.index ? side : HEAT_SIDES + heat_kind_at(plan, other);
    /* The host's last bit may differ from the device's, and so allow the value. */
    return heat_check_law(plan, law, &place, side, time, state->run->error) &&
           fail_at(state->run->error, law < HEAT_SIDES ? plan->law_origins[law]->pointer : "/regions",
                   "When t = %g, rounding takes one of these values just beyond what is allowed. Keep it clear of its "
                   "bounds.",
                   time);
}

bool heat_check_faults(struct heat_state *state, double of_skin, double of_source, double time)
{
    if (isfinite(of_source))
        return heat_fail_not_finite(state->plan, &state->plan->source, (int64_t)-of_source, time, state->run->error);
    return !isfinite(of_skin) || fail_skin(state, (int64_t)-of_skin, time);
}

bool heat_check_reading(struct heat_state *state, double time)
{
    return heat_check_faults(state, heat_totals(state, SLOT_SKIN)[HEAT_FAULT],
                             heat_totals(state, SLOT_SOURCE)[HEAT_FAULT], time);
}
