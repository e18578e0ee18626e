/* Physics at one point is written once, in headers of POINTWISE functions that both the C compiler and nvcc build.
 * This header has what they all need: the marker, and complex numbers that mean the same in both languages. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define POINTWISE static inline __host__ __device__
#else
#define POINTWISE static inline
#endif

/* A product that is rounded before anything is added to it. nvcc would fuse the two, and then `x > 0` or `r < 1`
 * could pick other points on a GPU than on the CPU. */
POINTWISE double rounded_product(double a, double b)
{
#ifdef __CUDA_ARCH__
    return __dmul_rn(a, b);
#else
    return a * b;
#endif
}

/* Laid out like NumPy's, FFTW's and cuFFT's. */
struct __attribute__((aligned(16))) complex128 {
    double re, im;
};

POINTWISE struct complex128 complex_of(double re, double im)
{
    struct complex128 z = {re, im};
    return z;
}

POINTWISE struct complex128 complex_add(struct complex128 a, struct complex128 b)
{
    return complex_of(a.re + b.re, a.im + b.im);
}

POINTWISE struct complex128 complex_subtract(struct complex128 a, struct complex128 b)
{
    return complex_of(a.re - b.re, a.im - b.im);
}

POINTWISE struct complex128 complex_multiply(struct complex128 a, struct complex128 b)
{
    return complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

POINTWISE struct complex128 complex_scale(struct complex128 z, double factor)
{
    return complex_of(z.re * factor, z.im * factor);
}

POINTWISE struct complex128 complex_conjugate(struct complex128 z)
{
    return complex_of(z.re, -z.im);
}

POINTWISE double complex_abs_squared(struct complex128 z)
{
    return z.re * z.re + z.im * z.im;
}

/* exp(i angle) */
POINTWISE struct complex128 complex_phase(double angle)
{
    struct complex128 z;
    sincos(angle, &z.im, &z.re);
    return z;
}

/* A tally is a short array of totals over a grid: first its sums, then its maxima. Each back end gathers one in a
 * fixed order, so that its bits repeat. */
enum { TALLY_SIZE = 16, TALLY_SUMS = 12 };

struct tally {
    double total[TALLY_SIZE];
};

POINTWISE struct tally tally_empty(void)
{
    struct tally tally;
    for (int i = 0; i < TALLY_SIZE; i++)
        tally.total[i] = i < TALLY_SUMS ? 0 : -HUGE_VAL;
    return tally;
}

POINTWISE double tally_combine(int entry, double total, double value)
{
    if (entry < TALLY_SUMS)
        return total + value;
    return value > total ? value : total;
}

POINTWISE void tally_add(struct tally *tally, int entry, double value)
{
    tally->total[entry] = tally_combine(entry, tally->total[entry], value);
}
