/* A batch of waves as a device holds it. The members of a batch share a grid and a scheme, and lie one after another
 * in each array. A job with no sweep has one member.
 *
 * Energies are divided by ħ, and ψ by a power of two near its size, so that SI values fit in single precision. */
#pragma once

#include "sim/grid/geometry.h"

struct wave_member {
    double hbar, per_hbar;
    double amplitude;  /* the true ψ over the stored one */
    double norm;       /* Σ|ψ|² as stored, at the start */
    double dispersion; /* ħ/2m */
    double coupling;   /* g amplitude²/ħ */
    double rotation;
    double absorber_width;
    double absorber_curvature; /* its −Im V/ħ over the square of the depth */
    double potential_floor;    /* the least V/ħ at the start */
};

/* One step is `stages` pairs of a kick and a drift, and a last kick like the first. The numbers are fractions of it. */
enum { WAVE_MOST_STAGES = 6, WAVE_MOST_DRIFTS = WAVE_MOST_STAGES / 2 };

struct wave_scheme {
    int stages;
    double kick[WAVE_MOST_STAGES], time[WAVE_MOST_STAGES];
    double drift[WAVE_MOST_DRIFTS]; /* the second half of a step mirrors the first */
};

/* A stretch of equal steps. It is on the device, so that one recorded graph serves for every part of every stretch. */
struct wave_clock {
    double start, step;
    int64_t stages; /* in the whole stretch */
    int64_t base;   /* the stage that a task counts from */
};

struct wave_system {
    struct grid grid;
    int64_t members;
    struct wave_scheme scheme;
    bool is_single, has_walls, is_imaginary;
    /* Each holds if it does for any member. */
    bool interacts, rotates, has_absorber, potential_is_complex, potential_moves, coupling_moves;

    /* The rest is on the device. */
    struct wave_member *member;
    struct wave_clock *clock;
    const double *coordinates[3];
    void *psi;
    void *work;         /* for transforms. Between walls it is twice as large. */
    void *potential;    /* V/ħ */
    void *kick_factors; /* a whole step's, or NULL where they change or would cost more to read than to work out */
    struct complex128 *drift_factors[3]; /* [member][drift][harmonic] */
    double *shears;                      /* [member][drift][x or y], and then as many boosts */
    /* The programs of whichever moves, one for each member. */
    const struct expression *potentials, *interactions;
};

/* One point of one member. */
struct wave_place {
    int64_t member;
    int64_t index; /* in an array of all the members */
    int64_t j[3];
};

POINTWISE struct complex128 wave_load(const struct wave_system *system, const void *array, int64_t index)
{
    return complex_load(array, index, system->is_single);
}

POINTWISE void wave_store(const struct wave_system *system, void *array, int64_t index, struct complex128 value)
{
    complex_store(array, index, system->is_single, value);
}

POINTWISE struct store wave_potential_store(const struct wave_system *system)
{
    struct store store = {system->potential, system->potential_is_complex, system->is_single};
    return store;
}

POINTWISE struct complex128 wave_potential(const struct wave_system *system, int64_t index)
{
    return store_get(wave_potential_store(system), index);
}

/* How many different drifts a step has. */
POINTWISE int wave_drift_count(const struct wave_scheme *scheme)
{
    return (scheme->stages + 1) / 2;
}

/* These take a stage's number within its step too, which a tuned kernel has more cheaply than by dividing. */
POINTWISE int wave_drift_of(const struct wave_scheme *scheme, int in_step)
{
    return 2 * in_step < scheme->stages ? in_step : scheme->stages - 1 - in_step;
}

/* Within a stretch, the kick that ends one step and the one that begins the next are taken as one. */
POINTWISE double wave_kick_duration(const struct wave_scheme *scheme, const struct wave_clock *clock, int64_t stage,
                                    int in_step)
{
    bool joins_steps = in_step == 0 && stage > 0 && stage < clock->stages;
    return (joins_steps ? 2 : 1) * scheme->kick[in_step] * clock->step;
}

/* The ends of a stretch look a hair inwards, so that a quench at an output time falls on the right side of it. */
POINTWISE double wave_kick_time(const struct wave_scheme *scheme, const struct wave_clock *clock, int64_t stage,
                                int64_t steps, int in_step)
{
    double time = clock->start + ((double)steps + scheme->time[in_step]) * clock->step;
    double inwards = (stage == 0) - (stage == clock->stages);
    return time + inwards * 1e-14 * (fabs(time) + clock->step);
}

/* The time of the kick so many stages after the clock's base. */
POINTWISE double wave_time(const struct wave_system *system, int64_t offset)
{
    int64_t stage = system->clock->base + offset;
    int stages = system->scheme.stages;
    return wave_kick_time(&system->scheme, system->clock, stage, stage / stages, (int)(stage % stages));
}

POINTWISE double wave_coupling_of(const struct wave_member *member, double interaction)
{
    return interaction * member->amplitude * member->per_hbar * member->amplitude;
}
