/* The part of a step that acts in space. */
#pragma once

#include "sim/wave/pointwise/task.h"

/* For a step of `number`. */
WAVE_ACTION(wave_tabulate_kick)
{
    wave_store(system, system->kick_factors, place->index, wave_kick_factor(wave_rate(system, place), 0, task->number));
}

WAVE_ACTION(wave_kick)
{
    const struct wave_clock *clock = system->clock;
    int64_t stage = clock->base + task->stage;
    if (system->kick_factors && stage > 0 && stage < clock->stages) {
        wave_multiply(system, system->psi, place->index, wave_load(system, system->kick_factors, place->index));
        return;
    }
    int in_step = system->scheme.stages == 1 ? 0 : (int)(stage % WAVE_MOST_STAGES);
    double duration = wave_kick_duration(&system->scheme, clock, stage, in_step);
    struct complex128 psi = wave_load(system, system->psi, place->index);
    double mean_field = system->member[place->member].coupling * complex_abs_squared(psi);
    wave_store(system, system->psi, place->index,
               complex_multiply(psi, wave_kick_factor(wave_rate(system, place), mean_field, duration)));
}

/* Imaginary time. The density in each half kick is that of a state with the right norm: the present one as a step
 * opens, and as it closes the one that would come of using that density twice. The resting state is then that of
 * a frozen density, and the way there is of second order too. `to` holds the first density, if there is interaction. */

/* Counted from the floor, so that no offset of V can overflow. */
POINTWISE double wave_half_decay(const struct wave_system *system, const struct wave_place *place, double density)
{
    const struct wave_member *member = &system->member[place->member];
    double rate = wave_potential(system, place->index).re - member->potential_floor + member->coupling * density;
    return exp(-rate * system->clock->step / 2);
}

POINTWISE double wave_renormalizer(const struct wave_system *system, const struct wave_task *task,
                                   const struct wave_place *place)
{
    return system->member[place->member].norm / wave_given(task, place, WAVE_OTHER_NORM);
}

WAVE_ACTION(wave_renormalize)
{
    wave_multiply(system, task->to, place->index, complex_of(sqrt(wave_renormalizer(system, task, place)), 0));
}

WAVE_ACTION(wave_open_relaxation)
{
    struct complex128 psi =
        complex_scale(wave_load(system, system->psi, place->index), sqrt(wave_renormalizer(system, task, place)));
    double density = complex_abs_squared(psi);
    if (task->to)
        real_store(task->to, place->index, system->is_single, density);
    wave_store(system, system->psi, place->index, complex_scale(psi, wave_half_decay(system, place, density)));
}

POINTWISE double wave_predicted_density(const struct wave_system *system, const struct wave_task *task,
                                        const struct wave_place *place)
{
    double decay = wave_half_decay(system, place, real_load(task->to, place->index, system->is_single));
    return complex_abs_squared(wave_load(system, system->psi, place->index)) * decay * decay;
}

WAVE_SUM(wave_sum_prediction)
{
    tally_add(tally, WAVE_OTHER_NORM, wave_predicted_density(system, task, place));
}

WAVE_ACTION(wave_close_relaxation)
{
    double density =
        task->to ? wave_predicted_density(system, task, place) * wave_renormalizer(system, task, place) : 0;
    wave_multiply(system, system->psi, place->index, complex_of(wave_half_decay(system, place, density), 0));
}
