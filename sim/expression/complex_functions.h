/* The elementary functions of a complex argument, on their principal branches. <complex.h> is of no use on a GPU. */
#pragma once

#include "sim/pointwise.h"

POINTWISE struct complex128 times_i(struct complex128 z)
{
    return complex_of(-z.im, z.re);
}

POINTWISE struct complex128 times_minus_i(struct complex128 z)
{
    return complex_of(z.im, -z.re);
}

/* Scaled first, because the square of a number in SI units can leave a double's range. */
POINTWISE struct complex128 complex_divide(struct complex128 a, struct complex128 b)
{
    double size = fmax(fabs(b.re), fabs(b.im));
    struct complex128 unit = complex_of(b.re / size, b.im / size);
    struct complex128 product = complex_multiply(a, complex_conjugate(unit));
    double divisor = complex_abs_squared(unit) * size;
    return complex_of(product.re / divisor, product.im / divisor);
}

POINTWISE struct complex128 complex_exp(struct complex128 z)
{
    return complex_scale(complex_phase(z.im), exp(z.re));
}

POINTWISE struct complex128 complex_log(struct complex128 z)
{
    return complex_of(log(hypot(z.re, z.im)), atan2(z.im, z.re));
}

POINTWISE struct complex128 complex_sqrt(struct complex128 z)
{
    double larger = sqrt((hypot(z.re, z.im) + fabs(z.re)) / 2);
    double smaller = larger == 0 ? 0 : fabs(z.im) / (2 * larger);
    return z.re >= 0 ? complex_of(larger, copysign(smaller, z.im)) : complex_of(smaller, copysign(larger, z.im));
}

/* A vortex, (x + i y)^n, has its core at a base of zero, where there is no logarithm. */
POINTWISE struct complex128 complex_power(struct complex128 base, struct complex128 exponent)
{
    if (base.re == 0 && base.im == 0)
        return complex_of(pow(0.0, exponent.re), 0);
    return complex_exp(complex_multiply(exponent, complex_log(base)));
}

POINTWISE struct complex128 complex_sinh(struct complex128 z)
{
    return complex_of(sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im));
}

POINTWISE struct complex128 complex_cosh(struct complex128 z)
{
    return complex_of(cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im));
}

/* This and the next divide through by cosh(re), which overflows in a soliton's tails. */
POINTWISE struct complex128 complex_tanh(struct complex128 z)
{
    double t = tanh(z.re);
    return complex_divide(complex_of(t * cos(z.im), sin(z.im)), complex_of(cos(z.im), t * sin(z.im)));
}

POINTWISE struct complex128 complex_sech(struct complex128 z)
{
    return complex_divide(complex_of(1 / cosh(z.re), 0), complex_of(cos(z.im), tanh(z.re) * sin(z.im)));
}

/* Kahan's form, which does not cancel. */
POINTWISE struct complex128 complex_asin(struct complex128 z)
{
    struct complex128 below = complex_sqrt(complex_of(1 - z.re, -z.im));
    struct complex128 above = complex_sqrt(complex_of(1 + z.re, z.im));
    return complex_of(atan2(z.re, below.re * above.re - below.im * above.im),
                      asinh(below.re * above.im - below.im * above.re));
}

POINTWISE struct complex128 complex_atan(struct complex128 z)
{
    double angle = atan2(2 * z.re, 1 - complex_abs_squared(z));
    return complex_of(angle / 2, log1p(4 * z.im / (z.re * z.re + (1 - z.im) * (1 - z.im))) / 4);
}
