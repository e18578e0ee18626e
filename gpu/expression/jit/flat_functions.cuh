/* exp, sin and cos with no branch in them. The library's have one for rare arguments, which keeps the compiler from
 * interleaving a thread's points, and so leaves the arithmetic units waiting. These are as exact as their argument. */
#pragma once

#include "sim/expression/program.h"

/* Adding this to a number leaves the nearest whole one in the lowest bits. */
constexpr double ROUNDER = 0x1.8p52;
constexpr int UPPER_HALF_OF_INFINITY = 0x7ff00000;

constexpr double power_over_factorial(double base, int n)
{
    return n == 0 ? 1 : power_over_factorial(base, n - 1) * base / n;
}

/* The series of sin(πu/2) or cos(πu/2) from the power N on, divided by that power. */
template <int N>
static __forceinline__ double circular_series(double u_squared)
{
    constexpr double TERM = (N % 4 < 2 ? 1 : -1) * power_over_factorial(M_PI_2, N);
    if constexpr (N >= 15)
        return TERM;
    else
        return fma(circular_series<N + 2>(u_squared), u_squared, TERM);
}

template <int N>
static __forceinline__ double exponential_series(double u)
{
    constexpr double TERM = power_over_factorial(1, N);
    if constexpr (N == 12)
        return TERM;
    else
        return fma(exponential_series<N + 1>(u), u, TERM);
}

static __forceinline__ double negated_if(double x, int bit_1)
{
    return __hiloint2double(__double2hiint(x) ^ (bit_1 & 2) << 30, __double2loint(x));
}

/* An angle too large to round has no digits left in its fraction, but must still give a phase of size 1. So this makes
 * any finite u over 0.625 in size smaller. It works on the upper half, whose order as a float is that of the doubles.
 */
static __forceinline__ double tamed(double u)
{
    constexpr int UPPER_HALF_OF_LIMIT = 0x3fe40000;
    int upper = __double2hiint(u);
#if __CUDA_ARCH__ >= 860
    asm("min.NaN.xorsign.abs.f32 %0, %0, %1;" : "+r"(upper) : "r"(UPPER_HALF_OF_LIMIT));
#else
    int size = upper & 0x7fffffff;
    upper = size > UPPER_HALF_OF_LIMIT && size < UPPER_HALF_OF_INFINITY ? 0 : upper;
#endif
    return __hiloint2double(upper, __double2loint(u));
}

/* exp(iπ/2 · quarters) */
static __forceinline__ complex128 flat_phase(double quarters)
{
    double rounded = __dadd_rn(quarters, ROUNDER);
    int whole = __double2loint(rounded);
    double u = tamed(quarters - (rounded - ROUNDER));
    double sine = u * circular_series<1>(u * u);
    double cosine = circular_series<0>(u * u);
    return {negated_if(whole & 1 ? sine : cosine, whole + 1), negated_if(whole & 1 ? cosine : sine, whole)};
}

static __forceinline__ double flat_sin(double x)
{
    return flat_phase(x * (1 / M_PI_2)).im;
}

static __forceinline__ double flat_cos(double x)
{
    return flat_phase(x * (1 / M_PI_2)).re;
}

/* 0 below −707, infinite above 707, and NaN for NaN. That is told from the bits of x, by masks. */
static __forceinline__ double flat_exp(double x)
{
    constexpr double LN2_HIGH = 0x1.62e42fefa39efp-1;
    constexpr double LN2_LOW = 0x1.abc9e3b39803fp-56;
    constexpr int UPPER_HALF_OF_707 = 0x40861800;
    double rounded = fma(x, 1 / LN2_HIGH, ROUNDER);
    double whole = rounded - ROUNDER;
    double value = exponential_series<0>(fma(whole, -LN2_LOW, fma(whole, -LN2_HIGH, x)));
    int upper = __double2hiint(x);
    int size = upper & 0x7fffffff;
    int scaled = __double2hiint(value) + (__double2loint(rounded) << 20);
    int beyond = size > UPPER_HALF_OF_INFINITY ? size : ~upper >> 31 & UPPER_HALF_OF_INFINITY;
    int is_within = (size - UPPER_HALF_OF_707) >> 31;
    return __hiloint2double((scaled & is_within) | (beyond & ~is_within), __double2loint(value) & is_within);
}
