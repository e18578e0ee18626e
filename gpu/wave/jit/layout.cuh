/* How a fused kernel spreads a line over its threads, for the kernels and for the host that fills their tables.
 *
 * A line of `points` values is held in the registers of points/each threads. A transform is a series of stages. The
 * stage of span S works on runs of S points, where a thread holds every (S/each)-th point of one run; it does a
 * butterfly, turns the outputs, and swaps values with other threads through shared memory. The way back undoes the
 * same stages in reverse. So the spectrum is never put in order: the drift factors are permuted to match it instead. */
#pragma once

#include "sim/pointwise.h"

/* Where in the line a thread's j-th value is during a stage. */
__host__ __device__ constexpr int place_in_stage(int span, int each, int thread, int j)
{
    int gap = span > each ? span / each : 1;
    return thread / gap * gap * each + thread % gap + j * gap;
}

/* Each stage moves one digit of the harmonic, the lowest first, to the top of what is left of the place. */
__host__ __device__ constexpr int harmonic_at(int points, int each, int place)
{
    int harmonic = 0;
    for (int span = points, weight = 1; span > 1; weight *= each) {
        span /= span < each ? span : each;
        harmonic += place / span * weight;
        place %= span;
    }
    return harmonic;
}

/* A spare slot after each thread's worth of values keeps the threads on different banks of shared memory. */
__host__ __device__ constexpr int padded(int each, int place)
{
    return place + place / each;
}

/* A stretch is a series of moves: 2s is the kick of stage s, and 2s + 1 its drift. */
struct fused_arguments {
    void *values;
    const void *twiddles;   /* for each stage in turn, [j][place in the gap] */
    const void *factors;    /* [member][drift][j][thread] */
    int64_t from, to;       /* the moves to make, from the clock's base */
    const void *potentials; /* for each stage from the first, if they were worked out ahead */
    tally *parts;           /* a tally for each warp, or NULL to store the spectrum */
    int sign;
};
