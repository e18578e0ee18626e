/* Spherical harmonics as polynomials in the unit vector (x, y, z), which have no trouble at the poles.
 *
 * Up to a constant, Y_lm is q_lm(z) (x + iy)^m, where q_lm is the m-th derivative of the Legendre polynomial P_l,
 * scaled so that its highest power has the factor 1. The constants come in once, in the weights of P_nl. */
#pragma once

#include "sim/descriptors/pointwise/basis.h"
#include "sim/descriptors/pointwise/lanes.h"

/* q_lm and its derivative, for this l and the one before. */
struct polar {
    lanes value, slope;
    lanes value_before, slope_before;
};

/* The two parts of (x + iy)^m, and those of its derivative by x. */
struct azimuth {
    lanes cosine, sine;
    lanes cosine_slope, sine_slope;
};

/* At l = m. */
LANEWISE struct polar polar_first(void)
{
    struct polar polar = {lanes_of(1), lanes_of(0), lanes_of(0), lanes_of(0)};
    return polar;
}

LANEWISE void polar_step(struct polar *polar, lanes z, double recurrence)
{
    lanes value = z * polar->value - recurrence * polar->value_before;
    lanes slope = polar->value + z * polar->slope - recurrence * polar->slope_before;
    polar->value_before = polar->value;
    polar->slope_before = polar->slope;
    polar->value = value;
    polar->slope = slope;
}

/* At m = 0. */
LANEWISE struct azimuth azimuth_first(void)
{
    struct azimuth azimuth = {lanes_of(1), lanes_of(0), lanes_of(0), lanes_of(0)};
    return azimuth;
}

/* From m − 1 to m. */
LANEWISE void azimuth_step(struct azimuth *azimuth, const lanes unit[3], int m)
{
    lanes cosine = azimuth->cosine;
    lanes sine = azimuth->sine;
    azimuth->cosine_slope = (double)m * cosine;
    azimuth->sine_slope = (double)m * sine;
    azimuth->cosine = cosine * unit[0] - sine * unit[1];
    azimuth->sine = sine * unit[0] + cosine * unit[1];
}

/* Goes through the harmonics in their order. */
struct walk {
    int l, m;
    struct polar polar;
    struct azimuth azimuth;
};

LANEWISE struct walk walk_first(void)
{
    struct walk walk = {0, 0, polar_first(), azimuth_first()};
    return walk;
}

/* From `harmonic` to the next. */
LANEWISE void walk_step(struct walk *walk, const struct harmonic *harmonic, int l_max, const lanes unit[3])
{
    if (walk->l < l_max) {
        walk->l++;
        polar_step(&walk->polar, unit[2], harmonic->recurrence);
    } else {
        walk->l = ++walk->m;
        walk->polar = polar_first();
        azimuth_step(&walk->azimuth, unit, walk->m);
    }
}

/* The harmonic's two parts. With a `turn`, which is how fast the unit vector changes, how fast they do. */
LANEWISE void walk_values(const struct walk *walk, const lanes *turn, lanes values[2])
{
    const struct azimuth *azimuth = &walk->azimuth;
    lanes factor = turn ? walk->polar.slope * turn[2] : walk->polar.value;
    values[0] = factor * azimuth->cosine;
    values[1] = factor * azimuth->sine;
    if (turn) {
        values[0] += walk->polar.value * (azimuth->cosine_slope * turn[0] - azimuth->sine_slope * turn[1]);
        values[1] += walk->polar.value * (azimuth->sine_slope * turn[0] + azimuth->cosine_slope * turn[1]);
    }
}
