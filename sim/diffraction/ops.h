/* What a diffraction job asks of a device. */
#pragma once

#include "sim/device.h"
#include "sim/diffraction/physics.h"

/* Up to this size, each thread of the CPU fills a histogram of its own. */
enum { MOST_PRIVATE_BINS = 1 << 21 };

struct diffraction_ops {
    /* Adds the pairs of `count` pairs of groups, from the `first`, to a histogram on the device. */
    bool (*count_pairs)(struct device *device, const struct pair_set *set, const struct binning *binning, int64_t first,
                        int64_t count, struct bin *histogram);

    /* A block of terms is a pair of tiles. This is the direct sum. */
    bool (*sum_pairs)(struct device *device, const struct pair_set *set, const struct pieces *pieces);

    /* A block of terms is PIECE_TERMS shells. */
    bool (*sum_shells)(struct device *device, const struct shell *shells, int64_t shell_count,
                       const struct pieces *pieces);
};
