/* What a descriptors job asks of a device. All pointers but those to the structs themselves are the device's. */
#pragma once

#include "sim/descriptors/pointwise/basis.h"
#include "sim/descriptors/pointwise/cells.h"
#include "sim/descriptors/pointwise/force_sum.h"
#include "sim/descriptors/pointwise/network.h"
#include "sim/device.h"

/* The atoms whose surroundings are worked on. Row i of each array below belongs to the atom `first` + i, or to
 * list[first + i] if there is a list. */
struct centres {
    struct basis basis;
    struct cell_lists cells;
    const int32_t *list;
    int64_t first, count;
    const struct harmonic *harmonics; /* from harmonics_on_device() */
};

POINTWISE int32_t centre_atom(const struct centres *centres, int64_t row)
{
    return centres->list ? centres->list[centres->first + row] : (int32_t)(centres->first + row);
}

/* How far atoms have left the range that a network was trained on. It starts zeroed. */
struct excursions {
    int64_t atoms;
    double worst; /* beyond either end, over the width of the range */
};

struct network_rows {
    int64_t count;
    const double *descriptors; /* [row][descriptor] */
    double *energies;          /* [row] */
    double *slopes;            /* [row][descriptor]: ∂E/∂G */
    struct excursions *excursions;
};

struct fit_ops;

struct descriptors_ops {
    /* Fills coefficients [row][basis_coefficients()], which only the next two read, and descriptors. */
    bool (*describe)(struct device *device, const struct centres *centres, double *coefficients, double *descriptors);

    /* Adds minus the gradient of Σ slopes · G, over the rows, to the sums of all the atoms that it moves. */
    bool (*add_forces)(struct device *device, const struct centres *centres, const double *coefficients,
                       const double *slopes, struct force_sums sums);

    /* The transpose of that gradient: how fast G [row][descriptor] changes while the atoms move at `velocities`
     * [atom]. */
    bool (*vary)(struct device *device, const struct centres *centres, const double *coefficients,
                 const struct position *velocities, double *changes);

    bool (*apply_network)(struct device *device, const struct network *network, const struct network_rows *rows);

    /* For the first `count` atoms. */
    bool (*total_forces)(struct device *device, struct force_sums sums, int64_t count, struct position *forces);

    const struct fit_ops *fit; /* fit/ops.h */
};
