/* What a wave job asks of a device. */
#pragma once

#include "sim/device.h"
#include "sim/wave/observables.h"

/* A back end's transforms and tables for one system. */
struct wave_solver;

struct wave_ops {
    struct wave_solver *(*open)(struct device *device, const struct wave_system *system);

    bool (*set_step)(struct wave_solver *solver, double step);
    bool (*half_kick)(struct wave_solver *solver);
    bool (*drift)(struct wave_solver *solver);
    /* A drift and then a whole kick, `count` times. Nearly all of a job's time is spent here. */
    bool (*leapfrog)(struct wave_solver *solver, int64_t count);
    bool (*scale)(struct wave_solver *solver, double factor);

    /* Puts the transform of psi into `work`. */
    bool (*transform)(struct wave_solver *solver);
    /* Turns that transform into −i ∂ψ/∂axis, in space. */
    bool (*differentiate)(struct wave_solver *solver, int axis);

    /* Both write to memory on the device. */
    bool (*tally)(struct wave_solver *solver, struct wave_query query, struct tally *tally);
    bool (*picture)(struct wave_solver *solver, enum wave_field field, int64_t stride, double *picture);
};
