/* What is done to all the members of a batch at once, and failing one of them. */
#include "sim/wave/wave.h"

void wave_fail(struct wave_state *state, int64_t member, const char *pointer, const char *format, ...)
{
    struct point *point = &state->run->points[member];
    va_list values;
    va_start(values, format);
    if (!point->failed)
        error_set_list(point->error, ERROR_INVALID, pointer, format, values);
    va_end(values);
    point->failed = true;
    state->tracks[member].is_stored = false;
}

bool wave_any_left(struct wave_state *state)
{
    for (int64_t member = 0; member < state->members; member++)
        if (wave_is_alive(state, member))
            return true;
    *state->run->error = *state->run->points->error;
    return false;
}

bool wave_upload_members(struct wave_state *state)
{
    struct device *device = state->run->device;
    return device->ops->upload(device, state->solver->system.member, state->member,
                               (size_t)state->members * sizeof *state->member);
}

bool wave_download_slots(struct wave_state *state, int64_t count)
{
    struct device *device = state->run->device;
    return device->ops->download(device, state->tallies, state->device_tallies,
                                 (size_t)(count * state->members) * sizeof(struct tally));
}

bool wave_upload_slot(struct wave_state *state, int64_t slot)
{
    struct device *device = state->run->device;
    return device->ops->upload(device, wave_slot(state, slot), wave_tally(state, slot, 0),
                               (size_t)state->members * sizeof(struct tally));
}

bool wave_sum_norms(struct wave_state *state)
{
    void *psi = state->solver->system.psi;
    return wave_sum(state->solver, WAVE_SUM_OVERLAP, (struct wave_task){.from = psi, .other = psi},
                    wave_slot(state, 0));
}

bool wave_fill(struct wave_state *state, wave_field_finder *find, size_t number, struct store store)
{
    struct arena arena = {0};
    struct field_request *requests = arena_alloc(&arena, (size_t)state->members * sizeof *requests);
    struct error ignored;
    for (int64_t m = 0; m < state->members; m++) {
        const struct wave_plan *plan = state->tracks[m].plan;
        const struct field *field = find(plan, number);
        requests[m] = (struct field_request){field, field == &plan->potential ? 1 / plan->hbar : 1,
                                             wave_is_alive(state, m) ? state->run->points[m].error : &ignored};
    }
    bool ok = fields_fill(requests, state->members, &state->plan->grid, store, state->run->device);
    for (int64_t m = 0; m < state->members; m++)
        state->run->points[m].failed |= requests[m].failed;
    arena_release(&arena);
    return ok && wave_any_left(state);
}
