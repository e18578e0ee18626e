/* Fields as they are stored: thinned, and in the job's units. */
#pragma once

#include "sim/wave/pointwise/task.h"

/* The first WAVE_FIELDS are those that a job can ask for. */
enum wave_field {
    WAVE_DENSITY,
    WAVE_MOMENTUM_DENSITY,
    WAVE_PHASE,
    WAVE_WAVEFUNCTION,
    WAVE_FIELDS,
    WAVE_POTENTIAL_FIELD
};

POINTWISE bool wave_field_is_complex(const struct wave_system *system, enum wave_field field)
{
    return field == WAVE_WAVEFUNCTION || (field == WAVE_POTENTIAL_FIELD && system->potential_is_complex);
}

/* Momenta are stored from the most negative up, and scaled so that the integral over k is the norm. */
POINTWISE double wave_shift_to_wavenumbers(const struct grid *grid, int64_t j[3])
{
    double scale = 1;
    for (int axis = 0; axis < 3; axis++) {
        j[axis] = (j[axis] + (grid->points[axis] + 1) / 2) % grid->points[axis];
        scale *= axis < grid->dimensions ? grid->spacing[axis] / sqrt(2 * M_PI) : 1;
    }
    return scale;
}

/* Fills `to`, in doubles, with the field `choice` at every `count`-th point. The loop is over one piece of all the
 * members' pictures, which begins at `stage`. For the momentum density, `from` is the transform. */
WAVE_ACTION(wave_picture)
{
    enum wave_field field = (enum wave_field)task->choice;
    int64_t size = grid_thinned_size(&system->grid, task->count);
    int64_t member = (task->stage + place->index) / size;
    int64_t j[3];
    grid_unravel_thinned(&system->grid, task->count, task->stage + place->index - member * size, j);
    double scale = field == WAVE_MOMENTUM_DENSITY ? wave_shift_to_wavenumbers(&system->grid, j) : 1;
    int64_t index = member * system->grid.size + ravel(system->grid.points, j);

    struct complex128 value =
        field == WAVE_POTENTIAL_FIELD
            ? complex_scale(wave_potential(system, index), system->member[member].hbar)
            : complex_scale(wave_load(system, task->from, index), scale * system->member[member].amplitude);
    if (field == WAVE_DENSITY || field == WAVE_MOMENTUM_DENSITY)
        value.re = complex_abs_squared(value);
    if (field == WAVE_PHASE)
        value.re = atan2(value.im, value.re);
    struct store store = {task->to, wave_field_is_complex(system, field), false};
    store_set(store, place->index, value);
}
