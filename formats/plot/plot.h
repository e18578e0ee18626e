/* A slice as a finished picture: curves, or a colour map with its bar. */
#pragma once

#include "formats/slice.h"

enum { PLOT_LEAST_SIDE = 200, PLOT_GREATEST_SIDE = 3000 };

enum plot_kind { PLOT_AUTO, PLOT_CURVES, PLOT_MAP };
enum plot_part { PART_AUTO, PART_ABS, PART_REAL, PART_IMAG, PART_PHASE };

/* Both end with NULL. */
extern const char *const plot_kind_names[];
extern const char *const plot_part_names[];

struct plot_options {
    const char *title; /* any text */
    int64_t width, height;
    bool log;        /* of the values, not of the coordinates */
    double min, max; /* likewise; NaN to follow the data */
    enum plot_kind kind;
    enum plot_part part;
};

/* Of axes too many to draw it takes the last time, the lowest state, the first point of a sweep that has not failed,
 * and then the middle. Memory and time are bounded for any slice. */
bool plot_png(const struct slice *slice, const struct plot_options *options, struct buffer *png, struct error *error);
