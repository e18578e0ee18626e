/* Making the first state. */
#pragma once

#include "sim/wave/pointwise/task.h"

struct wave_vortex {
    double x, y, charge;
};

/* `from` is the phase, in doubles, or NULL. `other` has `count` vortices for each member. */
WAVE_ACTION(wave_imprint)
{
    double angle = task->from ? ((const double *)task->from)[place->index] : 0;
    const struct wave_vortex *vortices = (const struct wave_vortex *)task->other + place->member * task->count;
    for (int64_t i = 0; i < task->count; i++)
        angle += vortices[i].charge * atan2(system->coordinates[1][place->j[1]] - vortices[i].y,
                                            system->coordinates[0][place->j[0]] - vortices[i].x);
    wave_multiply(system, task->to, place->index, complex_phase(angle));
}

enum { WAVE_POTENTIAL_SUM, WAVE_MINUS_FLOOR = TALLY_SUMS, WAVE_CEILING };

WAVE_SUM(wave_sum_potential)
{
    double rate = wave_potential(system, place->index).re;
    tally_add(tally, WAVE_POTENTIAL_SUM, rate);
    tally_add(tally, WAVE_MINUS_FLOOR, -rate);
    tally_add(tally, WAVE_CEILING, rate);
}

/* From −1 to 1, the same on every device. The constants are those of the SplitMix64 generator. */
POINTWISE double wave_noise(uint64_t number)
{
    uint64_t bits = (number + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (double)((bits ^ bits >> 31) >> 11) / 4503599627370496.0 - 1;
}

/* A first guess that lies where V is low, given the sum of V. */
WAVE_ACTION(wave_guess)
{
    double lowest = system->member[place->member].potential_floor;
    double height = wave_given(task, place, WAVE_POTENTIAL_SUM) / (double)system->grid.size - lowest;
    double above = height > 0 ? 8 * (wave_potential(system, place->index).re - lowest) / height : 0;
    double value = 1 / (1 + above * above);
    for (int axis = 0; axis < 3; axis++)
        if (system->has_walls)
            value *= sin(M_PI * ((double)place->j[axis] + 0.5) / (double)system->grid.points[axis]);
    wave_store(system, task->to, place->index, complex_of(value, 0));
}

/* Multiplies by a·1 + b·noise, with the shares given, and `count` for a seed. That breaks any symmetry, which could
 * hold a descent on a saddle. Only rotation needs states that are not real. */
WAVE_ACTION(wave_roughen)
{
    uint64_t number = 2 * (uint64_t)(task->count * system->grid.size + ravel(system->grid.points, place->j));
    bool rotates = system->member[place->member].rotation != 0;
    struct complex128 noise = complex_of(wave_noise(number), rotates ? wave_noise(number + 1) : 0);
    wave_multiply(system, task->to, place->index,
                  complex_add(complex_of(wave_given(task, place, WAVE_OWN_SHARE), 0),
                              complex_scale(noise, wave_given(task, place, WAVE_OTHER_SHARE))));
}
