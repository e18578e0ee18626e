/* What the search for a ground state does at one point. `other` is the state ψ, whose density is in H. */
#pragma once

#include "sim/wave/pointwise/spectral.h"

POINTWISE double wave_mean_field(const struct wave_system *system, const struct wave_task *task,
                                 const struct wave_place *place)
{
    return system->member[place->member].coupling * complex_abs_squared(wave_load(system, task->other, place->index));
}

/* to += (V + g|ψ|²)/ħ · from */
WAVE_ACTION(wave_add_potential_term)
{
    double rate = wave_potential(system, place->index).re + wave_mean_field(system, task, place);
    wave_store(system, task->to, place->index,
               complex_add(wave_load(system, task->to, place->index),
                           complex_scale(wave_load(system, task->from, place->index), rate)));
}

/* Σ|ψ|² (V − floor)/ħ and Σ|ψ|² g|ψ|²/ħ */
enum { WAVE_TRAP_ENERGY, WAVE_MEAN_FIELD_ENERGY };

WAVE_SUM(wave_sum_energies)
{
    double density = complex_abs_squared(wave_load(system, task->other, place->index));
    double rate = wave_potential(system, place->index).re - system->member[place->member].potential_floor;
    tally_add(tally, WAVE_TRAP_ENERGY, density * rate);
    tally_add(tally, WAVE_MEAN_FIELD_ENERGY, density * wave_mean_field(system, task, place));
}

/* Takes out of `to` its part along the state `from`, given their overlap. */
WAVE_ACTION(wave_project_out)
{
    struct complex128 share =
        complex_scale(wave_given_complex(task, place, WAVE_OVERLAP), 1 / system->member[place->member].norm);
    wave_store(system, task->to, place->index,
               complex_subtract(wave_load(system, task->to, place->index),
                                complex_multiply(share, wave_load(system, task->from, place->index))));
}

/* The preconditioner damps what is far above a given energy in space, then in wavenumber, then in space again. */
enum { WAVE_TYPICAL_RATE };

WAVE_ACTION(wave_damp_in_space)
{
    double rate = wave_potential(system, place->index).re - system->member[place->member].potential_floor +
                  fabs(wave_mean_field(system, task, place));
    double factor = 1 / sqrt(1 + rate / wave_given(task, place, WAVE_TYPICAL_RATE));
    wave_store(system, task->to, place->index, complex_scale(wave_load(system, task->from, place->index), factor));
}

/* `number` is the gain of the transforms. */
WAVE_ACTION(wave_damp_in_wavenumber)
{
    double ratio = wave_kinetic_rate(system, place) / wave_given(task, place, WAVE_TYPICAL_RATE);
    wave_multiply(system, task->to, place->index, complex_of(1 / ((1 + ratio) * task->number), 0));
}

/* On the circle ψ cos θ + p sin θ the density changes by b sin 2θ + e sin² θ. These are Σb², Σbe and Σe². The
 * direction p is `from`, scaled to the norm of ψ; its own norm is given. */
enum { WAVE_CROSS_SQUARED, WAVE_CROSS_TIMES_EXCESS, WAVE_EXCESS_SQUARED };

WAVE_SUM(wave_sum_circle)
{
    double scale = sqrt(system->member[place->member].norm / wave_given(task, place, WAVE_OTHER_NORM));
    struct complex128 psi = wave_load(system, task->other, place->index);
    struct complex128 direction = complex_scale(wave_load(system, task->from, place->index), scale);
    double cross = complex_multiply(complex_conjugate(psi), direction).re;
    double excess = complex_abs_squared(direction) - complex_abs_squared(psi);
    tally_add(tally, WAVE_CROSS_SQUARED, cross * cross);
    tally_add(tally, WAVE_CROSS_TIMES_EXCESS, cross * excess);
    tally_add(tally, WAVE_EXCESS_SQUARED, excess * excess);
}

/* Turns the states `to` and `partner` into each other, by a given complex sine and real cosine. */
enum { WAVE_SINE, WAVE_COSINE = 2 };

WAVE_ACTION(wave_mix)
{
    struct complex128 sine = wave_given_complex(task, place, WAVE_SINE);
    double cosine = wave_given(task, place, WAVE_COSINE);
    struct complex128 u = wave_load(system, task->to, place->index);
    struct complex128 v = wave_load(system, task->partner, place->index);
    wave_store(system, task->to, place->index, complex_add(complex_scale(u, cosine), complex_multiply(sine, v)));
    wave_store(system, task->partner, place->index,
               complex_subtract(complex_scale(v, cosine), complex_multiply(complex_conjugate(sine), u)));
}
