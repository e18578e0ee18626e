/* The sums over an atom's neighbours, and how fast they change. Each lane has sums of its own until the end. */
#include "cpu/descriptors/descriptors.h"
#include "cpu/descriptors/neighbours.h"
#include "sim/descriptors/pointwise/bond.h"
#include "sim/descriptors/pointwise/powers.h"

#include <string.h>

struct gathering {
    const struct centres *centres;
    const struct position *velocities; /* NULL for the sums themselves */
    struct width_group group;
    lanes radial[MOST_RADIAL_WIDTHS];
    lanes angular[MOST_GROUP_SUMS];
};

LANEWISE void add_harmonics(struct gathering *gathering, const struct bond *bond, const lanes *turn,
                            const lanes weights[WIDTH_GROUP])
{
    const struct centres *centres = gathering->centres;
    int count = gathering->group.count;
    lanes *sums = gathering->angular;
    struct walk walk = walk_first();
    for (int k = 0; k < basis_harmonics(&centres->basis); k++, sums += (ptrdiff_t)2 * count) {
        lanes values[2];
        walk_values(&walk, turn, values);
        for (int n = 0; n < count; n++) {
            sums[n] += weights[n] * values[0];
            sums[count + n] += weights[n] * values[1];
        }
        walk_step(&walk, &centres->harmonics[k], centres->basis.l_max, bond->unit);
    }
}

/* With a motion, it adds rates of change. */
LANEWISE void add_bond(struct gathering *gathering, const struct bond *bond, const struct bond_motion *motion)
{
    const struct basis *basis = &gathering->centres->basis;
    for (int k = 0; gathering->group.first == 0 && k < basis->radial_count; k++) {
        struct radial g = radial_of(bond, basis->radial_widths[k]);
        gathering->radial[k] += motion ? g.slope * motion->stretch : g.value;
    }
    lanes values[WIDTH_GROUP] = {0};
    lanes changes[WIDTH_GROUP] = {0};
    for (int n = 0; n < gathering->group.count; n++) {
        struct radial g = radial_of(bond, basis->angular_widths[gathering->group.first + n]);
        values[n] = g.value;
        changes[n] = motion ? g.slope * motion->stretch : lanes_of(0);
    }
    add_harmonics(gathering, bond, NULL, motion ? changes : values);
    if (motion)
        add_harmonics(gathering, bond, motion->turn, values);
}

CPU_VECTORISED static void gather(struct gathering *gathering, int64_t row)
{
    const struct position *velocities = gathering->velocities;
    struct finder finder = finder_of(gathering->centres, row);
    for (struct neighbours found; finder_next(&finder, &found);) {
        struct bond bond;
        bond_of(&bond, found.apart, found.presence, gathering->centres->basis.cutoff);
        if (!velocities) {
            add_bond(gathering, &bond, NULL);
            continue;
        }
        lanes velocity[3];
        for (int axis = 0; axis < 3; axis++)
            for (int lane = 0; lane < LANES; lane++)
                velocity[axis][lane] = velocities[found.atoms[lane]].at[axis] - velocities[finder.search.atom].at[axis];
        struct bond_motion motion;
        bond_motion_of(&motion, &bond, velocity);
        add_bond(gathering, &bond, &motion);
    }
}

static void add_up_lanes(const lanes *sums, int count, double *totals)
{
    for (int i = 0; i < count; i++)
        totals[i] = (sums[i][0] + sums[i][1]) + (sums[i][2] + sums[i][3]);
}

/* It reads the coefficients if there are velocities, and otherwise stores them. */
static void describe_atom(const struct centres *centres, const struct position *velocities, int64_t row,
                          double *coefficients, double *descriptors)
{
    const struct basis *basis = &centres->basis;
    struct gathering gathering;
    double sums[MOST_GROUP_SUMS];
    gathering.centres = centres;
    gathering.velocities = velocities;
    memset(gathering.radial, 0, (size_t)basis->radial_count * sizeof(lanes));
    for (int index = 0; index < basis_groups(basis); index++) {
        struct width_group group = gathering.group = basis_group(basis, index);
        int count = 2 * basis_harmonics(basis) * group.count;
        memset(gathering.angular, 0, (size_t)count * sizeof(lanes));
        gather(&gathering, row);
        add_up_lanes(gathering.angular, count, sums);
        struct group_sums of = {basis, centres->harmonics, group, sums};
        for (int n = 0; n < group.count; n++)
            for (int l = 0; l <= basis->l_max; l++)
                descriptors[basis_power(basis, group.first + n, l)] =
                    velocities ? power_change(&of, n, l, coefficients) : power_of(&of, n, l, coefficients);
    }
    add_up_lanes(gathering.radial, basis->radial_count, descriptors + basis_powers(basis));
}

static bool describe_all(const struct centres *centres, const struct position *velocities, double *coefficients,
                         double *descriptors)
{
#pragma omp parallel for schedule(dynamic, 4) num_threads(cpu_threads_for(centres->count *ITEMS_OF_AN_ATOM))
    for (int64_t row = 0; row < centres->count; row++)
        describe_atom(centres, velocities, row, coefficients + row * basis_coefficients(&centres->basis),
                      descriptors + row * basis_descriptors(&centres->basis));
    return true;
}

bool cpu_describe(struct device *device, const struct centres *centres, double *coefficients, double *descriptors)
{
    return describe_all(centres, NULL, coefficients, descriptors);
}

bool cpu_vary(struct device *device, const struct centres *centres, const double *coefficients,
              const struct position *velocities, double *changes)
{
    return describe_all(centres, velocities, (double *)coefficients, changes);
}
