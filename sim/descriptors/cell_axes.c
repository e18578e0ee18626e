#include "sim/descriptors/cell_axes.h"

#include "formats/geometry.h"
#include "sim/atoms/crystal.h"

#include <string.h>

/* Up to so many atoms, testing them all is quicker than visiting cells. */
enum { MOST_UNDIVIDED = 384 };

/* An atom visits up to three cells in a row, or four by rounding. They must lie in different buckets, or a neighbour
 * would be found twice. */
enum { LEAST_FOLDED = 4, MOST_CELLS = 1 << 29 };

/* Fills up so many periodic vectors to three, with others at right angles. */
static void complete(double vectors[3][3], int count)
{
    if (count == 0)
        vectors[0][0] = 1;
    if (count <= 1) {
        int least = 2;
        for (int i = 0; i < 2; i++)
            least = fabs(vectors[0][i]) < fabs(vectors[0][least]) ? i : least;
        memcpy(vectors[1], vector_cross((double[3]){least == 0, least == 1, least == 2}, vectors[0]).at,
               sizeof vectors[1]);
    }
    if (count <= 2)
        memcpy(vectors[2], vector_cross(vectors[0], vectors[1]).at, sizeof vectors[2]);
}

/* `thickness` is along the unit vector `normal`. */
static void divide(struct cell_axis *axis, const double normal[3], double low, double thickness, double cutoff)
{
    axis->buckets = axis->cells = (int32_t)fmin(fmax(thickness / cutoff, 1), MOST_CELLS);
    double per_length = axis->cells / thickness;
    for (int i = 0; i < 3; i++)
        axis->across[i] = normal[i] * per_length;
    axis->start = low * per_length;
    axis->reach = cutoff * per_length;
}

static void divide_open(struct cell_axis *axis, const double normal[3], const struct position *positions, int64_t count,
                        double cutoff)
{
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (int64_t i = 0; i < count; i++) {
        double along = vector_dot(normal, positions[i].at);
        low = LESSER(low, along);
        high = GREATER(high, along);
    }
    divide(axis, normal, low, fmax(high - low, cutoff), cutoff);
}

static void fold(struct cell_axis axes[3], int64_t atoms)
{
    while ((double)axes[0].buckets * axes[1].buckets * axes[2].buckets > (double)(atoms + SPARE_BUCKETS)) {
        struct cell_axis *longest = axes;
        for (int i = 1; i < 3; i++)
            longest = axes[i].buckets > longest->buckets ? &axes[i] : longest;
        longest->buckets = GREATER(longest->buckets / 2, LEAST_FOLDED);
    }
}

void cell_axes_choose(struct cell_axis axes[3], const struct frame *frame, const struct position *positions,
                      double cutoff)
{
    double vectors[3][3] = {0};
    int periodic = 0;
    for (int i = 0; i < 3; i++)
        if (frame->has_cell && frame->periodic[i])
            memcpy(vectors[periodic++], frame->cell[i], sizeof frame->cell[i]);
    lattice_reduce(vectors, periodic);
    complete(vectors, periodic);

    for (int i = 0; i < 3; i++) {
        struct position product = vector_cross(vectors[(i + 1) % 3], vectors[(i + 2) % 3]);
        double *normal = product.at;
        double length = copysign(sqrt(vector_dot(normal, normal)), vector_dot(normal, vectors[i]));
        for (int j = 0; j < 3; j++)
            normal[j] /= length;
        axes[i] = (struct cell_axis){.cells = 1, .buckets = 1, .is_periodic = i < periodic};
        if (axes[i].is_periodic) {
            memcpy(axes[i].period, vectors[i], sizeof vectors[i]);
            divide(&axes[i], normal, 0, vector_dot(normal, vectors[i]), cutoff);
        } else if (frame->count > MOST_UNDIVIDED) {
            divide_open(&axes[i], normal, positions, frame->count, cutoff);
        }
    }
    fold(axes, frame->count);
}

struct position cell_axes_wrap(const struct cell_axis axes[3], struct position position)
{
    for (const struct cell_axis *axis = axes; axis < axes + 3 && axis->is_periodic; axis++)
        position = position_moved(position, -floor(cells_along(axis, &position) / axis->cells), axis->period);
    return position;
}

int32_t cell_axes_bucket(const struct cell_axis axes[3], const struct position *wrapped)
{
    int32_t bucket = 0;
    for (const struct cell_axis *axis = axes; axis < axes + 3; axis++)
        if (axis->buckets > 1)
            bucket = bucket * axis->buckets + cell_at(axis, cells_along(axis, wrapped)) % axis->buckets;
    return bucket;
}
