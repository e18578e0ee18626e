/* The Fourier transform of a periodic grid along one axis. It is either stored, or summed up with nothing written,
 * so that a sample costs one read of the state for each axis. The plain twin is wave_plain_sum_spectrum(). */
#pragma once

#include "gpu/wave/jit/line.cuh"
#include "sim/wave/pointwise/observables.h"

INLINE void sum_over_warp(const number (&v)[EACH], const wave_system &system, const seat &seat, tally *parts)
{
    double lever = wave_lever(&system, AXIS, seat.j[0], seat.j[1]);
    tally own = tally_empty();
    UNROLLED
    for (int j = 0; j < EACH; j++)
        wave_tally_harmonic(POINTS, harmonic_of(seat, j), lever, complex_abs_squared(complex_of(v[j].re, v[j].im)),
                            &own);

    const int used[] = {WAVE_TOTAL, WAVE_FIRST_MOMENT, WAVE_SECOND_MOMENT, WAVE_TWIST, WAVE_PEAK, WAVE_EDGE};
    UNROLLED
    for (int entry : used)
        UNROLLED
    for (int gap = (THREADS < WARP ? THREADS : WARP) / 2; gap > 0; gap /= 2)
        tally_add(&own, entry, __shfl_xor_sync(WARP_MASK, own.total[entry], gap));
    if (threadIdx.x % WARP == 0)
        parts[int64_t(blockIdx.x) * ((THREADS + WARP - 1) / WARP) + threadIdx.x / WARP] = own;
}

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const __grid_constant__ wave_system system, const __grid_constant__ fused_arguments arguments)
{
    seat seat = find_seat(system);
    stages<POINTS> transform(static_cast<const number *>(arguments.twiddles), seat);
    number *values = static_cast<number *>(arguments.values) + seat.index;
    number v[EACH];
    UNROLLED
    for (int j = 0; j < EACH; j++)
        v[j] = values[apart(j)];
    transform.forward(v, seat);
    if (arguments.parts) {
        sum_over_warp(v, system, seat, arguments.parts);
        return;
    }
    /* The transform back is the one forward, with the harmonics' signs changed. */
    UNROLLED
    for (int j = 0; j < EACH; j++)
        values[int64_t((-arguments.sign * harmonic_of(seat, j) & POINTS - 1) - seat.thread) * STRIDE] = v[j];
}
