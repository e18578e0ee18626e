/* A wave's Fourier transforms by FFTW, in either precision. */
#pragma once

#include "sim/wave/ops.h"

/* Each is planned when it is first needed. */
struct wave_transforms {
    void *plans[WAVE_WHOLE + 1][2];
};

void wave_transform_on_cpu(struct wave_transforms *transforms, const struct wave_solver *solver, void *array, int axis,
                           int sign);
