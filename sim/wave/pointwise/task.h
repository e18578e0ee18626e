/* A task is one loop over the points of every member. The headers beside this one say what each does at one point,
 * and each back end makes loops of them. */
#pragma once

#include "sim/wave/physics.h"

struct wave_task {
    int64_t box[3];  /* the shape of one member's loop */
    int64_t members; /* how many to loop over */
    void *to, *partner;
    const void *from, *other;
    const struct tally *given; /* on the device, one for each member: an earlier sum, or numbers from the host */
    int axis;
    int64_t stage; /* from the clock's base */
    double number;
    int64_t count;
    int choice;
};

#define WAVE_ACTION(name) \
    POINTWISE void name(const struct wave_system *system, const struct wave_task *task, const struct wave_place *place)
#define WAVE_SUM(name)                                                                  \
    POINTWISE void name(const struct wave_system *system, const struct wave_task *task, \
                        const struct wave_place *place, struct tally *tally)

POINTWISE double wave_given(const struct wave_task *task, const struct wave_place *place, int entry)
{
    return task->given[place->member].total[entry];
}

POINTWISE struct complex128 wave_given_complex(const struct wave_task *task, const struct wave_place *place, int entry)
{
    return complex_of(wave_given(task, place, entry), wave_given(task, place, entry + 1));
}

POINTWISE void wave_multiply(const struct wave_system *system, void *array, int64_t index, struct complex128 factor)
{
    wave_store(system, array, index, complex_multiply(wave_load(system, array, index), factor));
}

WAVE_ACTION(wave_copy)
{
    wave_store(system, task->to, place->index, wave_load(system, task->from, place->index));
}

/* to = a·to + b·from, with these given. */
enum { WAVE_OWN_SHARE, WAVE_OTHER_SHARE };

WAVE_ACTION(wave_combine)
{
    struct complex128 own = wave_load(system, task->to, place->index);
    struct complex128 other = wave_load(system, task->from, place->index);
    wave_store(system, task->to, place->index,
               complex_add(complex_scale(own, wave_given(task, place, WAVE_OWN_SHARE)),
                           complex_scale(other, wave_given(task, place, WAVE_OTHER_SHARE))));
}

/* Σ from* · other, as two entries, and Σ|other|². */
enum { WAVE_OVERLAP, WAVE_OTHER_NORM = 2 };

WAVE_SUM(wave_sum_overlap)
{
    struct complex128 other = wave_load(system, task->other, place->index);
    struct complex128 product = complex_multiply(complex_conjugate(wave_load(system, task->from, place->index)), other);
    tally_add(tally, WAVE_OVERLAP, product.re);
    tally_add(tally, WAVE_OVERLAP + 1, product.im);
    tally_add(tally, WAVE_OTHER_NORM, complex_abs_squared(other));
}
