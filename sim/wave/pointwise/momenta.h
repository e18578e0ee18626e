/* Sums over the lines in `work`, which give the momenta. */
#pragma once

#include "sim/wave/pointwise/observables.h"
#include "sim/wave/pointwise/spectral.h"

WAVE_SUM(wave_sum_spectrum)
{
    wave_tally_harmonic(task->box[2], place->j[2], wave_lever_of_line(system, task, place),
                        complex_abs_squared(wave_load(system, system->work, place->index)), tally);
}

/* A sine series has as much of each −k as of k, so its momentum is found in space, from its derivative in `work`. */
WAVE_SUM(wave_sum_current)
{
    if (place->j[2] >= system->grid.points[task->axis])
        return;
    struct complex128 psi = wave_load(system, task->from, wave_on_line(system, task, place, place->j[2]));
    double current = complex_multiply(complex_conjugate(psi), wave_load(system, system->work, place->index)).re /
                     wave_lowest_wavenumber(system, task->axis);
    tally_add(tally, WAVE_TOTAL, complex_abs_squared(psi));
    tally_add(tally, WAVE_FIRST_MOMENT, current);
    tally_add(tally, WAVE_TWIST, wave_lever_of_line(system, task, place) * current);
}
