/* What a heat job asks of a device. Every pointer but `stencil` and `fields` itself is to the device's memory. */
#pragma once

#include "sim/device.h"
#include "sim/heat/physics.h"

struct heat_ops {
    /* Takes `count` steps. fields[0] holds the temperature before and after, and fields[1] is scratch; they may swap.
     */
    bool (*step)(struct device *device, const struct heat_stencil *stencil, double *fields[2], int64_t count);

    bool (*tally_cells)(struct device *device, const double *field, int64_t size, struct tally *tally);
    bool (*tally_accounts)(struct device *device, const struct heat_stencil *stencil, const double *temperature,
                           struct tally *tally);

    /* values[i] = field[indices[i]] */
    bool (*gather)(struct device *device, const double *field, const int64_t *indices, int64_t count, double *values);
};
