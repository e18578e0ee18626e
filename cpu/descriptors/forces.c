/* The forces that come from each atom's energy. */
#include "cpu/descriptors/descriptors.h"
#include "cpu/descriptors/neighbours.h"
#include "sim/descriptors/pointwise/bond.h"
#include "sim/descriptors/pointwise/powers.h"

/* A locked addition takes ten times as long, so a thread that is alone does without. */
static void add_term(struct force_sums sums, int axis, int32_t atom, double term, bool has_company)
{
    double parts[2];
    force_split(term, &parts[0], &parts[1]);
    for (int part = 0; part < 2; part++) {
        double *sum = force_part(sums, part, axis, atom);
        if (has_company) {
#pragma omp atomic
            *sum += parts[part];
        } else {
            *sum += parts[part];
        }
    }
}

CPU_VECTORISED static void pull_neighbours(const struct centres *centres, int64_t row, const struct pull *pull,
                                           struct force_sums sums, bool has_company)
{
    double own[3] = {0};
    struct finder finder = finder_of(centres, row);
    for (struct neighbours found; finder_next(&finder, &found);) {
        struct bond bond;
        lanes gradient[3];
        bond_of(&bond, found.apart, found.presence, centres->basis.cutoff);
        bond_gradient(gradient, &bond, pull);
        for (int lane = 0; lane < found.count; lane++) {
            for (int axis = 0; axis < 3; axis++) {
                own[axis] += gradient[axis][lane];
                add_term(sums, axis, found.atoms[lane], -gradient[axis][lane], has_company);
            }
        }
    }
    for (int axis = 0; axis < 3; axis++)
        add_term(sums, axis, finder.search.atom, own[axis], has_company);
}

static void add_forces_of(const struct centres *centres, int64_t row, const double *coefficients, const double *slopes,
                          struct force_sums sums, bool has_company)
{
    const struct basis *basis = &centres->basis;
    double by_coefficient[MOST_GROUP_SUMS];
    for (int index = 0; index < basis_groups(basis); index++) {
        struct width_group group = basis_group(basis, index);
        for (int part = 0; part < 2 * basis_harmonics(basis); part++)
            for (int n = 0; n < group.count; n++)
                by_coefficient[part * group.count + n] =
                    coefficient_slope(basis, centres->harmonics, coefficients, slopes, part, group.first + n);
        struct pull pull = {basis,       centres->harmonics, basis->angular_widths + group.first,
                            group.count, by_coefficient,     index == 0 ? slopes + basis_powers(basis) : NULL};
        pull_neighbours(centres, row, &pull, sums, has_company);
    }
}

bool cpu_add_forces(struct device *device, const struct centres *centres, const double *coefficients,
                    const double *slopes, struct force_sums sums)
{
    int threads = cpu_threads_for(centres->count * ITEMS_OF_AN_ATOM);
    /* Each thread takes a long stretch of atoms, so that two seldom add to the same sums. */
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int64_t row = 0; row < centres->count; row++)
        add_forces_of(centres, row, coefficients + row * basis_coefficients(&centres->basis),
                      slopes + row * basis_descriptors(&centres->basis), sums, threads > 1);
    return true;
}
