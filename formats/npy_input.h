/* Any .npy file of numbers that NumPy can write: versions 1 to 3, either byte order, C or Fortran order. The file is
 * mapped and not read, so a slice of a large one costs only its own size. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

enum { NPY_MOST_AXES = 32 };

/* A file's array, or a slice of it. */
struct npy_input {
    char kind; /* NumPy's letter: b, i, u, f or c */
    int64_t element_size;
    bool is_big_endian;
    int rank;
    int64_t shape[NPY_MOST_AXES];
    int64_t strides[NPY_MOST_AXES]; /* in bytes */
    const unsigned char *first;
};

bool file_is_npy(const char *path);

/* The mapping lives as long as the arena. A fault of the file is ERROR_INVALID, in a sentence that calls it "it". */
bool npy_input_open(struct npy_input *input, struct arena *arena, const char *path, struct error *error);

/* Keeps `count` indices along an axis, `step` apart, all of which must be in range. */
void npy_input_cut(struct npy_input *input, int axis, int64_t start, int64_t count, int64_t step);

/* Doubles in C order. A complex number counts as two. */
struct numbers {
    const double *values;
    int64_t count;
    bool is_complex; /* only if an imaginary part is not zero */
    bool is_copy;    /* and not the mapping itself */
};

/* Copies only what does not lie in the file in that form already. Adds `shift` to each real part. */
bool npy_input_numbers(const struct npy_input *input, struct arena *arena, double shift, struct numbers *numbers,
                       struct error *error);
