/* The four keys that choose the descriptors, which both a job and a network have. */
#pragma once

#include "sim/descriptors/pointwise/basis.h"
#include "sim/keys/keys.h"

struct basis_keys {
    double cutoff;
    int64_t l_max;
    struct list angular_widths, radial_widths; /* of double */
};

/* They fill a struct that begins with a struct basis_keys. They have no fallback, since a job's come from its network
 * if it has one. */
extern const struct key basis_keys[];

extern const struct basis default_basis;

/* Makes the basis of an object whose keys have been read. Those that it lacks are filled in from `defaults`. */
bool basis_complete(struct basis *basis, struct reader *reader, struct basis_keys *keys, cJSON *object,
                    const struct basis *defaults);

/* An object with the four keys. */
cJSON *basis_json(struct arena *arena, const struct basis *basis);
