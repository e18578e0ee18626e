/* Least squares on more rows than are worth holding. The rows of a matrix A are folded, as they come, into the upper
 * triangle R of A = QR. That keeps the condition of A, which the normal equations would square. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct triangle {
    int size;       /* the columns of A */
    double *values; /* [size][size] */
    double *sums;   /* [size], to work in */
};

/* With no rows yet. */
bool triangle_open(struct triangle *triangle, int size, struct arena *arena, struct error *error);

/* Adds rows [count][size], and spoils them. */
void triangle_add(const struct triangle *triangle, double *rows, int64_t count);

/* Turns the rows from `first` up to `end` among each other, until they are orthogonal in those same columns. There
 * each is then a right singular vector times its singular value. The other columns are turned along. */
void triangle_orthogonalise(const struct triangle *triangle, int first, int end);

/* With A = [X y], adds what draws a solution towards x: `stiffness` |change|² for each unit of |X x − y|² there. */
void triangle_tether(const struct triangle *triangle, double stiffness, const double *x, double *work);

/* With A = [X y], moves x [size − 1] the shortest way to a minimum of |X x − y|. Singular values below `resolution`
 * times the largest count as 0. This spoils the triangle. */
void triangle_solve(const struct triangle *triangle, double resolution, double *x);

static inline double *triangle_row(const struct triangle *triangle, int row)
{
    return triangle->values + (ptrdiff_t)row * triangle->size;
}

static inline size_t triangle_bytes(const struct triangle *triangle)
{
    return (size_t)triangle->size * (size_t)triangle->size * sizeof(double);
}

static inline double dot_product(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}
