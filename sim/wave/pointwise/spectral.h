/* What acts on harmonics: of the whole grid, or of the lines along one axis.
 *
 * Lines are copied into `work` one after another. A loop over them has the box {axes before, axes after, length}. */
#pragma once

#include "sim/wave/pointwise/task.h"

/* Where in a state the line's point j is. */
POINTWISE int64_t wave_on_line(const struct wave_system *system, const struct wave_task *task,
                               const struct wave_place *place, int64_t j)
{
    return place->member * system->grid.size + (place->j[0] * system->grid.points[task->axis] + j) * task->box[1] +
           place->j[1];
}

POINTWISE double wave_lever_of_line(const struct wave_system *system, const struct wave_task *task,
                                    const struct wave_place *place)
{
    int64_t along_y = task->axis == 0 ? place->j[1] / system->grid.points[2] : 0;
    return wave_lever(system, task->axis, place->j[0], along_y);
}

/* `number` multiplies the mirror image: −1 for a sine series, 1 for a cosine series. */
WAVE_ACTION(wave_gather)
{
    int64_t points = system->grid.points[task->axis];
    bool is_image = place->j[2] >= points;
    int64_t j = is_image ? 2 * points - 1 - place->j[2] : place->j[2];
    struct complex128 value = wave_load(system, task->from, wave_on_line(system, task, place, j));
    wave_store(system, system->work, place->index, complex_scale(value, is_image ? task->number : 1));
}

/* `choice` adds to what is there. */
WAVE_ACTION(wave_scatter)
{
    if (place->j[2] >= system->grid.points[task->axis])
        return;
    int64_t index = wave_on_line(system, task, place, place->j[2]);
    struct complex128 value = wave_load(system, system->work, place->index);
    wave_store(system, task->to, index, task->choice ? complex_add(wave_load(system, task->to, index), value) : value);
}

/* A mirrored line's harmonics 1 to `points` say all about it. These three keep just those, and go back. */
WAVE_ACTION(wave_scatter_sines)
{
    if (place->j[2] >= 1 && place->j[2] <= system->grid.points[task->axis])
        wave_store(system, task->to, wave_on_line(system, task, place, place->j[2] - 1),
                   wave_load(system, system->work, place->index));
}

WAVE_ACTION(wave_gather_sines)
{
    int64_t points = system->grid.points[task->axis];
    struct complex128 value = complex_of(0, 0);
    if (place->j[2] >= 1 && place->j[2] <= points)
        value = wave_load(system, task->from, wave_on_line(system, task, place, place->j[2] - 1));
    wave_store(system, system->work, place->index,
               complex_scale(value, (place->j[2] == points ? 0.25 : 0.5) / (double)points));
}

WAVE_ACTION(wave_scatter_odd_part)
{
    int64_t points = system->grid.points[task->axis];
    if (place->j[2] >= points)
        return;
    int64_t image = place->index + 2 * (points - place->j[2]) - 1;
    wave_store(system, task->to, wave_on_line(system, task, place, place->j[2]),
               complex_subtract(wave_load(system, system->work, place->index), wave_load(system, system->work, image)));
}

/* For a step of `number`, over the box {1, drifts, length}. Each factor also undoes the gain of its two transforms. */
WAVE_ACTION(wave_tabulate_drift)
{
    const struct wave_member *member = &system->member[place->member];
    int drift = (int)place->j[1];
    struct wave_shear part =
        wave_shear_of(system, task->axis, member->rotation, system->scheme.drift[drift] * task->number);
    double k = wave_wavenumber(system, task->axis, place->j[2]);
    wave_drift_factors(system, place->member, drift, task->axis)[place->j[2]] =
        complex_scale(wave_propagator(system, member->dispersion * k * k * part.duration), 1 / (double)task->box[2]);
    if (place->j[2] == 0 && task->axis < 2) {
        *wave_shear_at(system, place->member, drift, task->axis) = part.shear;
        *wave_boost_at(system, place->member, drift, task->axis) =
            part.shear / (2 * member->dispersion * part.duration);
    }
}

POINTWISE int wave_drift_of_task(const struct wave_system *system, const struct wave_task *task)
{
    if (system->scheme.stages == 1)
        return 0;
    return wave_drift_of(&system->scheme, (int)((system->clock->base + task->stage) % WAVE_MOST_STAGES));
}

WAVE_ACTION(wave_drift_whole)
{
    int drift = wave_drift_of_task(system, task);
    struct complex128 factor = wave_drift_factors(system, place->member, drift, 0)[place->j[0]];
    for (int axis = 1; axis < 3; axis++)
        if (axis < system->grid.dimensions)
            factor = complex_multiply(factor, wave_drift_factors(system, place->member, drift, axis)[place->j[axis]]);
    wave_multiply(system, task->to, place->index, factor);
}

WAVE_ACTION(wave_drift_lines)
{
    int drift = wave_drift_of_task(system, task);
    struct complex128 factor = wave_drift_factors(system, place->member, drift, task->axis)[place->j[2]];
    if (system->rotates && !system->has_walls && task->axis < 2) {
        double shift =
            *wave_shear_at(system, place->member, drift, task->axis) * wave_lever_of_line(system, task, place);
        factor = complex_multiply(
            factor, wave_propagator(system, -shift * wave_signed_wavenumber(system, task->axis, place->j[2])));
    }
    wave_multiply(system, system->work, place->index, factor);
}

/* Over the grid, with the sign in `number`. */
WAVE_ACTION(wave_boost)
{
    double lever = wave_lever(system, task->axis, place->j[0], place->j[1]);
    double x = system->coordinates[task->axis][task->axis == 0 ? place->j[0] : place->j[1]];
    wave_multiply(system, system->psi, place->index,
                  wave_boost_factor(system, place->member, wave_drift_of_task(system, task), task->axis, lever,
                                    task->number * x));
}

/* −i ∂/∂axis */
WAVE_ACTION(wave_differentiate_lines)
{
    double k = wave_signed_wavenumber(system, task->axis, place->j[2]);
    wave_multiply(system, system->work, place->index, complex_of(k / (double)task->box[2], 0));
}

/* This axis's part of (p²/2m − Ω L_z)/ħ. Between walls the derivative of a sine series is not quite Hermitian, so half
 * of L_z is taken with its adjoint, the derivative of a cosine series. `number` says which series this is. */
WAVE_ACTION(wave_energy_of_lines)
{
    const struct wave_member *member = &system->member[place->member];
    double k = wave_wavenumber(system, task->axis, place->j[2]);
    double kinetic = task->number < 0 ? member->dispersion * k * k : 0;
    double rotational = member->rotation * wave_lever_of_line(system, task, place) *
                        wave_signed_wavenumber(system, task->axis, place->j[2]) * (system->has_walls ? 0.5 : 1);
    wave_multiply(system, system->work, place->index, complex_of((kinetic - rotational) / (double)task->box[2], 0));
}

/* p²/2mħ at an entry of the whole grid's Fourier or sine transform. */
POINTWISE double wave_kinetic_rate(const struct wave_system *system, const struct wave_place *place)
{
    double k_squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        double k =
            axis < system->grid.dimensions ? wave_wavenumber(system, axis, place->j[axis] + system->has_walls) : 0;
        k_squared += k * k;
    }
    return system->member[place->member].dispersion * k_squared;
}

WAVE_ACTION(wave_kinetic_whole)
{
    wave_multiply(system, task->to, place->index,
                  complex_of(wave_kinetic_rate(system, place) / (double)system->grid.size, 0));
}
