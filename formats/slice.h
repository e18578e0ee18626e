/* Part of an array together with its names, units and coordinates, which is what every format is made from. */
#pragma once

#include "formats/array_view.h"

struct slice_axis {
    const char *name, *unit;
    struct array_view coordinates; /* or indices if it has none, cut as the array is */
};

struct slice {
    const char *name, *unit, *description;
    struct array_view view;
    struct slice_axis axes[ARRAY_MOST_AXES]; /* one for each of the view's */

    /* The axes that have been dropped, each with the one coordinate that was kept. */
    int picked_count;
    struct slice_axis picked[ARRAY_MOST_AXES];
};

/* As array_view_pick() and array_view_cut(). */
void slice_pick(struct slice *slice, int axis, int64_t index);
void slice_cut(struct slice *slice, int axis, int64_t start, int64_t count, int64_t step);

/* Brings the last picked axis back, as the last axis, with a length of 1. */
void slice_restore_axis(struct slice *slice);

/* Of a slice with two axes. */
void slice_transpose(struct slice *slice);

/* An axis is known by its name alone. */
enum axis_kind { AXIS_TIME, AXIS_POSITION, AXIS_WAVENUMBER, AXIS_STATE, AXIS_SWEEP, AXIS_OTHER };

enum axis_kind axis_kind(const char *name);

/* The first axis of a kind, or -1. */
int slice_find_axis(const struct slice *slice, enum axis_kind kind);

/* NaN if it cannot be read. */
double slice_coordinate(const struct slice_axis *axis, int64_t index);

static inline bool slice_is_complex(const struct slice *slice)
{
    return dtype_parts(slice->view.layout.dtype) == 2;
}
