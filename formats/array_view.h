/* A slice of a .npy file, read through a small window so that its size does not matter. */
#pragma once

#include "formats/npy.h"

struct array_view {
    struct array_layout layout;       /* of the slice */
    int64_t strides[ARRAY_MOST_AXES]; /* in bytes */
    int64_t origin;                   /* where in the file the slice's first element is */
    int64_t file_end;
    int descriptor;
    char *window;
    int64_t window_start, window_end;
};

/* A view of the first `rows` of an array, or of ALL_ROWS. It lives as long as the arena. */
struct array_view *array_view_open(struct arena *arena, const char *path, int64_t rows, struct error *error);

/* Keeps one index, which must be in range, along an axis. The later axes move up. */
void array_view_pick(struct array_view *view, int axis, int64_t index);

/* Reads the element at `index`, which has an entry for each axis, into one double or, if it is complex, two. */
bool array_view_read(struct array_view *view, const int64_t *index, double *value);
