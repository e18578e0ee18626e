/* `mode: fit`: trains a network on the energies and forces of frames. docs/descriptors-fit.md has the method. */
#pragma once

#include "sim/atoms/atoms.h"
#include "sim/descriptors/pointwise/network.h"

struct validation {
    double fraction;
    struct atoms atoms; /* if source.file is not NULL */
};

struct fit_plan {
    /* the keys */
    struct list hidden; /* of int64_t */
    enum activation activation;
    const char *energy_key, *force_key; /* the second may be NULL */
    double force_weight;
    int64_t epochs, seed;
    struct validation validation;

    struct schedule *schedule; /* after planning */
};

/* They fill a struct fit_plan. */
extern const struct key fit_keys[];

extern const struct descriptors_mode fit_mode;
