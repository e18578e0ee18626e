/* A slice of a .npy file, read through a small window so that its size does not matter. */
#pragma once

#include "formats/npy.h"

/* A copy of the struct is a view of its own, which shares the file and the window. */
struct array_view {
    struct array_layout layout;       /* of the slice */
    int64_t strides[ARRAY_MOST_AXES]; /* in bytes */
    int64_t origin;                   /* where in the file the slice's first element is */
    struct array_file *file;          /* NULL in a view of indices */
};

/* A view of the first `rows` of an array, or of ALL_ROWS. It lives as long as the arena. */
bool array_view_open(struct array_view *view, struct arena *arena, const char *path, int64_t rows, struct error *error);

/* 0, 1, 2 and so on, as if they were an array of int64. */
struct array_view array_view_of_indices(int64_t length);

/* Keeps one index, which must be in range, along an axis. The later axes move up. */
void array_view_pick(struct array_view *view, int axis, int64_t index);

/* Keeps `count` indices along an axis, `step` apart, all of which must be in range. */
void array_view_cut(struct array_view *view, int axis, int64_t start, int64_t count, int64_t step);

/* Reads `count` elements in C order, from number `first` on, as they are stored. False with errno set. */
bool array_view_read(const struct array_view *view, int64_t first, int64_t count, void *values);

/* The same as doubles, of which a complex element takes two. */
bool array_view_read_doubles(const struct array_view *view, int64_t first, int64_t count, double *values);
