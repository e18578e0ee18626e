#include "sim/descriptors/fit/triangle.h"

#include <float.h>
#include <math.h>

/* So many rows stay in the cache while each column is worked on. Jacobi's method needs about ten sweeps. */
enum { BLOCK_ROWS = 48, MOST_SWEEPS = 50 };

/* A sum of squares below this is near underflow, and has lost digits. */
#define LEAST_SQUARES 1e-280

bool triangle_open(struct triangle *triangle, int size, struct arena *arena, struct error *error)
{
    *triangle = (struct triangle){size, arena_array(arena, (size_t)size * (size_t)size, sizeof(double), error),
                                  arena_alloc(arena, (size_t)size * sizeof(double))};
    return triangle->values != NULL;
}

static void add_multiple(double *restrict to, double factor, const double *restrict from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] += factor * from[i];
}

/* Householder's reflection, which moves all that the new rows have in a column onto the triangle's diagonal. */
static void reflect(const struct triangle *triangle, int column, double *rows, int count)
{
    int size = triangle->size;
    int later = size - column - 1;
    double *first = rows + column;
    double *end = first + (ptrdiff_t)(count - 1) * size + 1;
    double squares = 0;
    for (ptrdiff_t at = 0; at < end - first; at += size)
        squares += first[at] * first[at];
    if (squares < LEAST_SQUARES)
        return;

    double *top = triangle_row(triangle, column) + column;
    double diagonal = -copysign(sqrt(*top * *top + squares), *top);
    double head = *top - diagonal; /* of the mirror's normal, whose tail is the column of the new rows */
    double *sums = triangle->sums;
    for (int i = 0; i < later; i++)
        sums[i] = head * top[1 + i];
    for (ptrdiff_t at = 0; at < end - first; at += size)
        add_multiple(sums, first[at], first + at + 1, later);

    double factor = 1 / (diagonal * head);
    *top = diagonal;
    add_multiple(top + 1, factor * head, sums, later);
    for (ptrdiff_t at = 0; at < end - first; at += size)
        add_multiple(first + at + 1, factor * first[at], sums, later);
}

void triangle_add(const struct triangle *triangle, double *rows, int64_t count)
{
    for (int64_t first = 0; first < count; first += BLOCK_ROWS)
        for (int column = 0; column < triangle->size; column++)
            reflect(triangle, column, rows + first * triangle->size, (int)LESSER(count - first, BLOCK_ROWS));
}

/* Jacobi's rotation of two rows. False if they are orthogonal already, or one is mere rounding beside the other. */
static bool rotate(double *restrict a, double *restrict b, int size, int first, int end)
{
    double aa = 0;
    double bb = 0;
    double ab = 0;
    for (int i = first; i < end; i++) {
        aa += a[i] * a[i];
        bb += b[i] * b[i];
        ab += a[i] * b[i];
    }
    bool is_worth_it =
        fabs(ab) > size * DBL_EPSILON * sqrt(aa) * sqrt(bb) && fmin(aa, bb) > DBL_EPSILON * DBL_EPSILON * fmax(aa, bb);
    if (!is_worth_it)
        return false;
    double cotangent = (bb - aa) / (2 * ab); /* of twice the angle */
    double tangent = copysign(1, cotangent) / (fabs(cotangent) + hypot(1, cotangent));
    double cosine = 1 / hypot(1, tangent);
    double sine = cosine * tangent;
    for (int i = 0; i < size; i++) {
        double turned = cosine * a[i] - sine * b[i];
        b[i] = sine * a[i] + cosine * b[i];
        a[i] = turned;
    }
    return true;
}

void triangle_orthogonalise(const struct triangle *triangle, int first, int end)
{
    bool has_turned = true;
    for (int sweep = 0; has_turned && sweep < MOST_SWEEPS; sweep++) {
        has_turned = false;
        for (int i = first; i < end; i++)
            for (int j = i + 1; j < end; j++)
                has_turned |= rotate(triangle_row(triangle, i), triangle_row(triangle, j), triangle->size, first, end);
    }
}

void triangle_tether(const struct triangle *triangle, double stiffness, const double *x, double *work)
{
    int unknowns = triangle->size - 1;
    double squares = 0;
    for (int i = 0; i <= unknowns; i++)
        squares += pow(dot_product(triangle_row(triangle, i), x, unknowns) - triangle_row(triangle, i)[unknowns], 2);
    double factor = sqrt(stiffness * squares);
    for (int i = 0; i < unknowns; i++) {
        for (int j = 0; j < unknowns; j++)
            work[j] = i == j ? factor : 0;
        work[unknowns] = factor * x[i];
        triangle_add(triangle, work, 1);
    }
}

void triangle_solve(const struct triangle *triangle, double resolution, double *x)
{
    int unknowns = triangle->size - 1;
    double *squares = triangle->sums;
    double largest = 0;
    triangle_orthogonalise(triangle, 0, unknowns);
    for (int i = 0; i < unknowns; i++) {
        double *row = triangle_row(triangle, i);
        row[unknowns] -= dot_product(row, x, unknowns);
        squares[i] = dot_product(row, row, unknowns);
        largest = fmax(largest, squares[i]);
    }
    for (int i = 0; i < unknowns; i++) {
        const double *row = triangle_row(triangle, i);
        if (squares[i] > resolution * resolution * largest)
            add_multiple(x, row[unknowns] / squares[i], row, unknowns);
    }
}
