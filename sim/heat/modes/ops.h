/* What the modes need of a device. */
#pragma once

#include "sim/device.h"
#include "sim/heat/modes/lines.h"
#include "sim/heat/modes/response.h"

/* Adds up the slowest modes of one axis, with no FFT:
 *
 *     to[o][j][i] = initial[o][j][i] + (base[o][j][i] + Σ over k of basis[k][j] · from[o][k][i])
 *
 * The arrays are on the device, and `to` is none of the others, except that it may be `base`. */
struct modes_expansion {
    struct modes_axis axis;
    int64_t outer, terms, inner; /* the ranges of o, k and i */
    const double *from;
    const double *base;  /* or NULL */
    const void *initial; /* or NULL */
    void *to;
    bool is_single; /* of `initial` and `to` */
};

/* The back end's FFT plans, and room for them to work in. */
struct modes_transforms;

struct modes_ops {
    bool (*tabulate)(struct device *device, const struct modes_axis *axis);

    /* `axes` must outlive the result. An axis of one cell is its own transform, and is left out of both. */
    struct modes_transforms *(*plan)(struct device *device, const struct modes_axis axes[3]);
    bool (*transform)(struct modes_transforms *transforms, int axis, enum modes_direction direction, double *array);

    bool (*weigh)(struct device *device, const struct modes_weighing *weighing, struct tally *lag);
    bool (*expand)(struct device *device, const struct modes_expansion *expansion);
};

extern const struct modes_ops heat_modes_ops;
