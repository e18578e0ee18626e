/* Sorts frames into cell lists on the host, and sends those to a device. pointwise/cells.h describes them. */
#pragma once

#include "formats/structures/structure.h"
#include "sim/descriptors/pointwise/cells.h"
#include "sim/device.h"

/* How much is held at once. */
struct room {
    int64_t frames, atoms;
};

struct cells;

struct cells *cells_open(struct device *device, double cutoff, struct room room);

/* On the device, and as much again on the host. */
double cells_bytes(struct room room);

/* The first call leaves the device alone, so it can be made while that works on the frames before. */
void cells_sort(struct cells *cells, struct frame_set set);
bool cells_send(struct cells *cells, struct cell_lists *lists);

/* About how many neighbours an atom of these frames has, for estimates. */
double cells_typical_neighbours(struct frame_set set, double cutoff);
