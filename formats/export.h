/* An array written out as .npy, .json or .csv, a piece at a time and in bounded memory. */
#pragma once

#include "formats/array_view.h"

struct export_axis {
    const char *name;
    struct array_view *coordinates; /* NULL if the array is this axis's coordinates itself */
};

/* The caller fills in all but the last two members. */
struct exporter {
    const struct export_format *format;
    const char *name;
    const char *unit;
    struct array_view *view;
    struct export_axis axes[ARRAY_MOST_AXES];
    int64_t index[ARRAY_MOST_AXES]; /* of the next element */
    enum { EXPORT_AT_START, EXPORT_IN_DATA, EXPORT_AT_END } place;
};

struct export_format {
    const char *extension;
    const char *media_type;
    void (*header)(const struct exporter *exporter, struct buffer *out);
    bool (*element)(const struct exporter *exporter, const double *value, struct buffer *out);
    const char *footer;
};

/* Ends with an entry whose extension is NULL. */
extern const struct export_format export_formats[];

/* Adds to `out` until it holds at least `wanted` bytes or the array has ended. False if a file cannot be read. */
bool export_more(struct exporter *exporter, struct buffer *out, size_t wanted);
