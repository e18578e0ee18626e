/* How a frame is divided into cells. */
#pragma once

#include "formats/structures/structure.h"
#include "sim/descriptors/pointwise/cells.h"

/* A frame has at most a bucket for each atom, and so many more. */
enum { SPARE_BUCKETS = 64 };

/* `positions` are the frame's own. */
void cell_axes_choose(struct cell_axis axes[3], const struct frame *frame, const struct position *positions,
                      double cutoff);

/* The image of a position that lies in the periodic cell. */
struct position cell_axes_wrap(const struct cell_axis axes[3], struct position position);

int32_t cell_axes_bucket(const struct cell_axis axes[3], const struct position *wrapped);
