/* Which descriptors an atom has, and the order in which they and their coefficients are stored. */
#pragma once

#include "sim/pointwise.h"

enum { MOST_L = 20, MOST_ANGULAR_WIDTHS = 32, MOST_RADIAL_WIDTHS = 64 };

/* Angular widths are worked on in groups, which bounds what an atom holds at once. */
enum { WIDTH_GROUP = 8 };

enum {
    MOST_DESCRIPTORS = MOST_ANGULAR_WIDTHS * (MOST_L + 1) + MOST_RADIAL_WIDTHS,
    MOST_HARMONICS = (MOST_L + 1) * (MOST_L + 2) / 2,
    MOST_GROUP_SUMS = 2 * MOST_HARMONICS * WIDTH_GROUP,
};

struct basis {
    double cutoff; /* Å */
    int l_max, angular_count, radial_count;
    double angular_widths[MOST_ANGULAR_WIDTHS], radial_widths[MOST_RADIAL_WIDTHS]; /* 1/Å² */
};

/* Which descriptor P_nl is. The radial ones follow them all. */
POINTWISE int basis_power(const struct basis *basis, int n, int l)
{
    return n * (basis->l_max + 1) + l;
}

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

/* The constants of one, for the polynomials of harmonics.h. */
struct harmonic {
    double recurrence; /* q_l+1,m = z q_lm − recurrence q_l−1,m */
    double weight;     /* of its squared sums in P_nl */
    int l;
};

/* An atom's coefficients are ∂P_nl/∂c_nlm, as [harmonic][cosine, sine][n]. */
POINTWISE int basis_coefficients(const struct basis *basis)
{
    return 2 * basis_harmonics(basis) * basis->angular_count;
}

struct width_group {
    int first, count;
};

/* The first also takes the radial widths, so there is always one. */
POINTWISE int basis_groups(const struct basis *basis)
{
    return basis->angular_count > 0 ? (basis->angular_count + WIDTH_GROUP - 1) / WIDTH_GROUP : 1;
}

POINTWISE struct width_group basis_group(const struct basis *basis, int index)
{
    int left = basis->angular_count - index * WIDTH_GROUP;
    struct width_group group = {index * WIDTH_GROUP, left < WIDTH_GROUP ? left : WIDTH_GROUP};
    return group;
}
