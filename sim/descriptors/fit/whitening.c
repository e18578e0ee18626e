#include "sim/descriptors/fit/whitening.h"

#include <math.h>

/* A descriptor's scale is its standard deviation, but at least this share of its mean, or of what one close neighbour
 * adds, which is 1. One that is constant would otherwise have its rounding errors blown up to a signal. */
#define LEAST_SCALE 1e-4

/* Of a component of the scaled descriptors. A weaker one is raised only as much as one of this size. */
#define LEAST_DEVIATION 1e-4

/* One that is weaker than this is rounding, and is left out. */
#define NOISE 1e-10

enum { VECTORS = 4 };

static size_t doubles_of(int count)
{
    return (size_t)count * (size_t)(count + VECTORS);
}

double whitening_bytes(int count)
{
    return (double)sizeof(double) * ((double)doubles_of(count) + (count + 2) * (count + 1));
}

bool whitening_open(struct whitening *whitening, int count, struct arena *arena, struct error *error)
{
    double *memory = arena_array(arena, doubles_of(count), sizeof *memory, error);
    if (!memory)
        return false;
    ptrdiff_t n = count;
    *whitening =
        (struct whitening){count, {0}, memory, memory + n, memory + 2 * n, memory + 3 * n, memory + VECTORS * n};
    for (int i = 0; i < count; i++) {
        whitening->least[i] = HUGE_VAL;
        whitening->most[i] = -HUGE_VAL;
    }
    return triangle_open(&whitening->spread, count + 1, arena, error);
}

static void add_rows(struct whitening *whitening, double constant, double factor, const double *values, int64_t atoms,
                     double *work)
{
    double *next = work;
    for (int64_t atom = 0; atom < atoms; atom++) {
        *next++ = constant;
        for (int i = 0; i < whitening->count; i++)
            *next++ = factor * *values++;
    }
    triangle_add(&whitening->spread, work, atoms);
}

void whitening_add_atoms(struct whitening *whitening, const double *descriptors, int64_t atoms, double *work)
{
    for (int64_t atom = 0; atom < atoms; atom++) {
        for (int i = 0; i < whitening->count; i++) {
            double value = descriptors[atom * whitening->count + i];
            whitening->least[i] = LESSER(whitening->least[i], value);
            whitening->most[i] = GREATER(whitening->most[i], value);
        }
    }
    add_rows(whitening, 1, 1, descriptors, atoms, work);
}

void whitening_add_changes(struct whitening *whitening, const double *changes, int64_t atoms, double weight,
                           double *work)
{
    add_rows(whitening, 0, sqrt(weight), changes, atoms, work);
}

/* The triangle's first row is ±√atoms times [1 mean], and the others are the triangle of G − mean. */
static void standardise(struct whitening *whitening)
{
    const struct triangle *spread = &whitening->spread;
    double root = spread->values[0];
    for (int i = 0; i < whitening->count; i++) {
        double variance = 0;
        for (int row = 1; row < spread->size; row++)
            variance += pow(triangle_row(spread, row)[1 + i] / root, 2);
        whitening->mean[i] = spread->values[1 + i] / root;
        whitening->scale[i] = fmax(sqrt(variance), LEAST_SCALE * fmax(fabs(whitening->mean[i]), 1));
        for (int row = 1; row < spread->size; row++)
            triangle_row(spread, row)[1 + i] /= root * whitening->scale[i];
    }
}

void whitening_conclude(struct whitening *whitening)
{
    int count = whitening->count;
    standardise(whitening);
    triangle_orthogonalise(&whitening->spread, 1, count + 1);
    for (int component = 0; component < count; component++) {
        const double *axis = triangle_row(&whitening->spread, 1 + component) + 1;
        double deviation = sqrt(dot_product(axis, axis, count));
        double gain = deviation > NOISE ? 1 / (deviation * fmax(deviation, LEAST_DEVIATION)) : 0;
        for (int i = 0; i < count; i++)
            whitening->matrix[i * count + component] = gain * axis[i] / whitening->scale[i];
    }
}

void whitening_keep(struct whitening *whitening, struct checkpoint *checkpoint)
{
    checkpoint_bytes(checkpoint, "whitening", whitening->least, doubles_of(whitening->count) * sizeof(double));
    checkpoint_bytes(checkpoint, "spread", whitening->spread.values, triangle_bytes(&whitening->spread));
}
