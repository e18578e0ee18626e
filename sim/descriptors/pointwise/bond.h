/* What one neighbour gives to an atom's descriptors, and the gradient of that. */
#pragma once

#include "sim/descriptors/pointwise/harmonics.h"

/* From an atom to a neighbour. */
struct bond {
    lanes unit[3];
    lanes length, inverse, squared;
    lanes fade, fade_slope; /* f(r), and its derivative */
};

/* A lane that has no neighbour is given any vector but 0, and a `presence` of 0 instead of 1. */
LANEWISE void bond_of(struct bond *bond, const lanes apart[3], lanes presence, double cutoff)
{
    double half_turns = 0.5 / cutoff;
    lanes inverse = presence;
    lanes sine = presence;
    lanes cosine = presence;
    bond->squared = lanes_dot(apart, apart);
    for (int lane = 0; lane < LANES; lane++)
        LANE(inverse, lane) = INVERSE_ROOT(LANE(bond->squared, lane));
    bond->inverse = inverse;
    bond->length = bond->squared * inverse;
    for (int axis = 0; axis < 3; axis++)
        bond->unit[axis] = apart[axis] * inverse;

    /* (cos(πr/cutoff) + 1)/2 is the square of the half angle's cosine, which keeps its digits near the cutoff. */
    for (int lane = 0; lane < LANES; lane++) {
        double both[2];
        SINCOS_OF_HALF_TURNS(half_turns * LANE(bond->length, lane), &both[0], &both[1]);
        LANE(sine, lane) = both[0];
        LANE(cosine, lane) = both[1];
    }
    bond->fade = presence * cosine * cosine;
    bond->fade_slope = -2 * M_PI * half_turns * presence * cosine * sine;
}

/* g(r) = exp(−η r²) f(r), and its derivative. */
struct radial {
    lanes value, slope;
};

LANEWISE struct radial radial_of(const struct bond *bond, double width)
{
    lanes gaussian = lanes_exp(-width * bond->squared);
    struct radial g = {gaussian * bond->fade, gaussian * (bond->fade_slope - 2 * width * (bond->length * bond->fade))};
    return g;
}

/* How fast a bond's length and unit vector change. */
struct bond_motion {
    lanes stretch, turn[3];
};

LANEWISE void bond_motion_of(struct bond_motion *motion, const struct bond *bond, const lanes velocity[3])
{
    motion->stretch = lanes_dot(bond->unit, velocity);
    for (int axis = 0; axis < 3; axis++)
        motion->turn[axis] = (velocity[axis] - motion->stretch * bond->unit[axis]) * bond->inverse;
}

/* How an atom's energy depends on the sums over its neighbours, for one group of angular widths. */
struct pull {
    const struct basis *basis;
    const struct harmonic *harmonics;
    const double *widths;
    int count;
    const double *by_coefficient; /* ∂E/∂c_nlm: [harmonic][cosine, sine][count] */
    const double *by_radial;      /* ∂E/∂G of the radial descriptors, or NULL if they are another group's */
};

/* ∂E/∂r, and ∂E/∂(x, y, z) of the unit vector as if its three parts were free. */
struct bond_slopes {
    lanes along, unit[3];
};

/* Adds the harmonics of one m. */
LANEWISE void bond_pull_order(struct bond_slopes *slopes, const struct pull *pull, const struct radial *g,
                              const struct azimuth *azimuth, lanes z, int m)
{
    lanes plain[2] = {lanes_of(0), lanes_of(0)};
    lanes by_length[2] = {lanes_of(0), lanes_of(0)};
    lanes by_z[2] = {lanes_of(0), lanes_of(0)};
    struct polar polar = polar_first();
    int last = basis_harmonic(pull->basis, pull->basis->l_max, m);
    for (int k = basis_harmonic(pull->basis, m, m); k <= last; k++) {
        for (int part = 0; part < 2; part++) {
            const double *weights = &pull->by_coefficient[(ptrdiff_t)(2 * k + part) * pull->count];
            lanes value = weights[0] * g[0].value;
            lanes slope = weights[0] * g[0].slope;
            UNROLLED
            for (int n = 1; n < pull->count; n++) {
                value += weights[n] * g[n].value;
                slope += weights[n] * g[n].slope;
            }
            plain[part] += value * polar.value;
            by_length[part] += slope * polar.value;
            by_z[part] += value * polar.slope;
        }
        polar_step(&polar, z, pull->harmonics[k].recurrence);
    }
    slopes->along = slopes->along + by_length[0] * azimuth->cosine + by_length[1] * azimuth->sine;
    slopes->unit[0] = slopes->unit[0] + plain[0] * azimuth->cosine_slope + plain[1] * azimuth->sine_slope;
    slopes->unit[1] = slopes->unit[1] - plain[0] * azimuth->sine_slope + plain[1] * azimuth->cosine_slope;
    slopes->unit[2] = slopes->unit[2] + by_z[0] * azimuth->cosine + by_z[1] * azimuth->sine;
}

/* Of the atom's energy, by the neighbour's position. */
LANEWISE void bond_gradient(lanes gradient[3], const struct bond *bond, const struct pull *pull)
{
    struct bond_slopes slopes = {lanes_of(0), {lanes_of(0), lanes_of(0), lanes_of(0)}};
    for (int k = 0; pull->by_radial && k < pull->basis->radial_count; k++)
        slopes.along += pull->by_radial[k] * radial_of(bond, pull->basis->radial_widths[k]).slope;

    struct radial g[WIDTH_GROUP];
    UNROLLED
    for (int n = 0; n < WIDTH_GROUP; n++) {
        struct radial unused = {lanes_of(0), lanes_of(0)};
        g[n] = n < pull->count ? radial_of(bond, pull->widths[n]) : unused;
    }
    struct azimuth azimuth = azimuth_first();
    for (int m = 0; pull->count > 0 && m <= pull->basis->l_max; m++) {
        bond_pull_order(&slopes, pull, g, &azimuth, bond->unit[2], m);
        azimuth_step(&azimuth, bond->unit, m + 1);
    }

    /* Only a move across the bond turns the unit vector. */
    lanes outwards = slopes.along - lanes_dot(slopes.unit, bond->unit) * bond->inverse;
    for (int axis = 0; axis < 3; axis++)
        gradient[axis] = outwards * bond->unit[axis] + slopes.unit[axis] * bond->inverse;
}
