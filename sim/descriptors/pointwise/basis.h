/* Which descriptors an atom has, and the order in which they and their coefficients are stored. */
#pragma once

#include "sim/pointwise.h"

enum { MOST_L = 20, MOST_ANGULAR_WIDTHS = 32, MOST_RADIAL_WIDTHS = 64 };

struct basis {
    double cutoff; /* Å */
    int l_max, angular_count, radial_count;
    double angular_widths[MOST_ANGULAR_WIDTHS], radial_widths[MOST_RADIAL_WIDTHS]; /* 1/Å² */
};

/* P_nl is descriptor n (l_max + 1) + l. The radial ones follow. */
POINTWISE int basis_powers(const struct basis *basis)
{
    return basis->angular_count * (basis->l_max + 1);
}

POINTWISE int basis_descriptors(const struct basis *basis)
{
    return basis_powers(basis) + basis->radial_count;
}

/* A harmonic is a pair (l, m) with 0 ≤ m ≤ l. They are numbered by m, and then by l. */
POINTWISE int basis_harmonics(const struct basis *basis)
{
    return (basis->l_max + 1) * (basis->l_max + 2) / 2;
}

POINTWISE int basis_harmonic(const struct basis *basis, int l, int m)
{
    return m * basis->l_max - m * (m - 1) / 2 + l;
}

/* An atom's coefficients c_nlm are [harmonic][cosine, sine][n]. */
POINTWISE int basis_coefficients(const struct basis *basis)
{
    return 2 * basis_harmonics(basis) * basis->angular_count;
}
