/* Descriptors, energies and forces of some whole frames on a device, a slice of their atoms at a time. */
#pragma once

#include "sim/checkpoint.h"
#include "sim/descriptors/cells.h"
#include "sim/descriptors/ops.h"

struct potential {
    struct device *device;
    const struct descriptors_ops *ops;
    struct cells *cells;
    struct centres centres;
    int64_t atom_count;  /* of the frames that are loaded */
    int64_t slice_atoms; /* the most that potential_add() takes */
    bool has_network, wants_forces;

    /* on the device */
    struct network network;
    double *coefficients, *descriptors, *slopes; /* of the last slice */
    double *energies;                            /* [atom] */
    struct force_sums sums;
    struct position *forces;
    struct excursions *excursions; /* of every slice so far */
};

struct potential_request {
    const struct basis *basis;
    const struct network *network; /* on the host, or NULL for descriptors alone */
    bool wants_forces;
    struct room room;
};

/* For struct centres. NULL on failure. */
const struct harmonic *harmonics_on_device(struct device *device, const struct basis *basis);

/* Replaces the network's arrays, which are the host's, by copies on the device. */
bool network_to_device(struct device *device, struct network *network);

bool potential_open(struct potential *potential, struct device *device, const struct descriptors_ops *ops,
                    const struct potential_request *request);

/* Of the device's memory. */
double potential_bytes(const struct potential_request *request, struct machine machine);

/* For one atom with so many neighbours. */
double potential_seconds(const struct potential_request *request, struct machine machine, double neighbours);

/* Takes up the frames that were last given to cells_sort(potential->cells), which have so many atoms. */
bool potential_load(struct potential *potential, int64_t atom_count);

/* Works on these of their atoms. The results do not depend on how the atoms are sliced. */
bool potential_add(struct potential *potential, int64_t first, int64_t count);

/* Once every atom has been added. Both are for each atom, on the host, and `forces` may be NULL. */
bool potential_read(struct potential *potential, double *energies, struct position *forces);

/* The same, but they are there only after the device's collect(). Other frames may be loaded meanwhile. */
bool potential_read_later(struct potential *potential, double *energies, struct position *forces);

/* Saves or loads what the first `added` atoms have given. Their frames must be loaded. */
void potential_keep(struct potential *potential, struct checkpoint *checkpoint, int64_t added);
