/* NumPy's .npy format, version 1.0: little-endian, in C order. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

enum dtype { DTYPE_FLOAT64, DTYPE_COMPLEX128, DTYPE_FLOAT32, DTYPE_COMPLEX64, DTYPE_INT64, DTYPE_BOOL, DTYPES };

enum { ARRAY_MOST_AXES = 12 };
enum { DTYPE_GREATEST_SIZE = 16 };

struct array_layout {
    enum dtype dtype;
    int rank;
    int64_t shape[ARRAY_MOST_AXES];
};

const char *dtype_name(enum dtype dtype); /* NumPy's */
size_t dtype_size(enum dtype dtype);
int dtype_parts(enum dtype dtype);          /* the numbers in an element: 2 if it is complex, else 1 */
enum dtype dtype_of_part(enum dtype dtype); /* of one such number */

/* Convert `count` numbers, so a complex element counts twice. The two runs must not overlap, and `stored` may have any
 * alignment. A double that an integer or a bool cannot hold, such as NaN, becomes 0. */
void dtype_from_doubles(enum dtype dtype, const double *doubles, int64_t count, void *stored);
void dtype_to_doubles(enum dtype dtype, const void *stored, int64_t count, double *doubles);

int64_t array_elements(const struct array_layout *layout);

void npy_add_header(struct buffer *out, const struct array_layout *layout);
int64_t npy_header_size(const struct array_layout *layout);

#define ALL_ROWS INT64_MAX

/* Reads a header that npy_add_header() made, cuts the first axis to at most `rows`, and checks that the file holds
 * that much data. */
bool npy_read_header(int descriptor, int64_t rows, struct array_layout *layout, int64_t *data_offset,
                     struct error *error);
