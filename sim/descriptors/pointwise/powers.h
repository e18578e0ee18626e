/* From an atom's sums over its neighbours to its power spectrum, and back. */
#pragma once

#include "sim/descriptors/pointwise/basis.h"

/* The c_nlm of one group of widths, or how fast they change: [harmonic][cosine, sine][group.count]. */
struct group_sums {
    const struct basis *basis;
    const struct harmonic *harmonics;
    struct width_group group;
    const double *sums;
};

/* P_nl, where n is counted within the group. It also stores its share of the atom's `coefficients`. */
POINTWISE double power_of(const struct group_sums *of, int n, int l, double *coefficients)
{
    double power = 0;
    for (int m = 0; m <= l; m++) {
        int k = basis_harmonic(of->basis, l, m);
        for (int row = 2 * k; row < 2 * k + 2; row++) {
            double sum = of->sums[row * of->group.count + n];
            double weighted = of->harmonics[k].weight * sum;
            coefficients[row * of->basis->angular_count + of->group.first + n] = 2 * weighted;
            power += weighted * sum;
        }
    }
    return power;
}

/* How fast it changes, when the sums are rates of change. */
POINTWISE double power_change(const struct group_sums *of, int n, int l, const double *coefficients)
{
    double change = 0;
    for (int m = 0; m <= l; m++) {
        int k = basis_harmonic(of->basis, l, m);
        for (int row = 2 * k; row < 2 * k + 2; row++)
            change += coefficients[row * of->basis->angular_count + of->group.first + n] *
                      of->sums[row * of->group.count + n];
    }
    return change;
}

/* ∂E/∂c_nlm, from the atom's coefficients and ∂E/∂G. `row` is [harmonic][cosine, sine]. */
POINTWISE double coefficient_slope(const struct basis *basis, const struct harmonic *harmonics,
                                   const double *coefficients, const double *slopes, int row, int n)
{
    return coefficients[row * basis->angular_count + n] * slopes[basis_power(basis, n, harmonics[row / 2].l)];
}
