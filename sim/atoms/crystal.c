#include "sim/atoms/crystal.h"

#include "formats/geometry.h"

#include <string.h>

/* A cell whose volume is a smaller part of the product of its edges is flat. */
#define FLATTEST 1e-6

/* In Å. */
#define SHORTEST_EDGE 1e-4

/* A site this near to a cell's far face, in fractions, counts as lying on the near one. */
#define ON_A_FACE 1e-9

static const double cubic_sites[][3] = {{0, 0, 0}, {0.5, 0.5, 0.5}};
static const double hexagonal_sites[][3] = {{0, 0, 0}, {1.0 / 3, 2.0 / 3, 0.5}};
static const double face_centred_sites[][3] = {
    {0, 0, 0},          {0, 0.5, 0.5},      {0.5, 0, 0.5},      {0.5, 0.5, 0},
    {0.25, 0.25, 0.25}, {0.25, 0.75, 0.75}, {0.75, 0.25, 0.75}, {0.75, 0.75, 0.25},
};

static const struct {
    size_t count;
    const double (*fractions)[3];
} lattice_sites[] = {
    [LATTICE_SC] = {1, cubic_sites},         [LATTICE_BCC] = {2, cubic_sites},
    [LATTICE_FCC] = {4, face_centred_sites}, [LATTICE_DIAMOND] = {8, face_centred_sites},
    [LATTICE_HCP] = {2, hexagonal_sites},
};

bool lattice_build(struct builder *builder, enum lattice lattice, double a, double c, struct type_names elements)
{
    struct frame *frame = builder_begin_frame(builder);
    if (!frame)
        return false;
    *frame =
        (struct frame){.has_cell = true, .periodic = {true, true, true}, .cell = {{a, 0, 0}, {0, a, 0}, {0, 0, a}}};
    if (lattice == LATTICE_HCP) {
        frame->cell[1][0] = -a / 2;
        frame->cell[1][1] = a * sqrt(3) / 2;
        frame->cell[2][2] = c;
    }
    size_t count = lattice_sites[lattice].count;
    for (size_t site = 0; site < count; site++) {
        struct position position = {0};
        for (int n = 0; n < 3; n++)
            position = position_moved(position, lattice_sites[lattice].fractions[site][n], frame->cell[n]);
        int kind = builder_species_kind(builder, elements.species[site * elements.count / count]);
        if (kind < 0 || !builder_add(builder, kind, position))
            return false;
    }
    return true;
}

static double length_of(struct position vector)
{
    return sqrt(vector_dot(vector.at, vector.at));
}

/* 0 stays 0. */
static struct position unit(struct position vector)
{
    double length = length_of(vector);
    for (int axis = 0; length > 0 && axis < 3; axis++)
        vector.at[axis] /= length;
    return vector;
}

/* A unit vector at right angles to two others, one of which may be 0. */
static struct position normal_to(struct position u, struct position v)
{
    if (length_of(u) > 0 && length_of(v) > 0)
        return unit(vector_cross(u.at, v.at));
    struct position known = length_of(u) > 0 ? u : v;
    struct position level = vector_cross((double[]){0, 0, 1}, known.at);
    return length_of(level) > 0 ? unit(level) : (struct position){{1, 0, 0}};
}

/* Files of sheets and wires may give 0 for a vector that does not repeat. */
static void complete_cell(const struct frame *frame, struct position vectors[3])
{
    for (int n = 0; n < 3; n++)
        vectors[n] = (struct position){{frame->cell[n][0], frame->cell[n][1], frame->cell[n][2]}};
    for (int n = 0; n < 3; n++)
        if (!frame->periodic[n] && length_of(vectors[n]) == 0)
            vectors[n] = normal_to(vectors[(n + 1) % 3], vectors[(n + 2) % 3]);
}

static bool has_volume(const struct position vectors[3])
{
    for (int n = 0; n < 3; n++)
        if (length_of(vectors[n]) < SHORTEST_EDGE)
            return false;
    return fabs(vector_dot(vector_cross(unit(vectors[0]).at, unit(vectors[1]).at).at, unit(vectors[2]).at)) >= FLATTEST;
}

static void find_reciprocal(struct crystal *crystal)
{
    for (int n = 0; n < 3; n++) {
        struct position normal = vector_cross(crystal->cell[(n + 1) % 3], crystal->cell[(n + 2) % 3]);
        for (int axis = 0; axis < 3; axis++)
            crystal->reciprocal[n][axis] = normal.at[axis] / vector_dot(normal.at, crystal->cell[n]);
    }
}

bool crystal_of_frame(struct crystal *crystal, const struct frame *frame, struct error *error)
{
    if (!frame->has_cell)
        return fail(error, ERROR_INVALID, "has no cell");
    if (!frame->periodic[0] && !frame->periodic[1] && !frame->periodic[2])
        return fail(error, ERROR_INVALID, "is not periodic along any vector of its cell");
    struct position vectors[3];
    complete_cell(frame, vectors);
    if (!has_volume(vectors))
        return fail(error, ERROR_INVALID, "has a cell with no volume");

    struct position x = unit(vectors[0]);
    struct position z = unit(vector_cross(vectors[0].at, vectors[1].at));
    *crystal = (struct crystal){.axes = {x, vector_cross(z.at, x.at), z}, .origin = frame->cell_origin};
    for (int n = 0; n < 3; n++) {
        crystal->periodic[n] = frame->periodic[n];
        for (int axis = 0; axis <= n; axis++)
            crystal->cell[n][axis] = vector_dot(vectors[n].at, crystal->axes[axis].at);
    }
    find_reciprocal(crystal);
    return true;
}

/* Subtracts the whole multiple of `step` that leaves the vector shortest. False if that gains next to nothing. */
static bool shorten(double vector[3], const double step[3])
{
    double steps = round(vector_dot(vector, step) / vector_dot(step, step));
    struct position shorter = position_moved((struct position){{vector[0], vector[1], vector[2]}}, -steps, step);
    if (!(vector_dot(shorter.at, shorter.at) < 0.999 * vector_dot(vector, vector)))
        return false;
    memcpy(vector, shorter.at, sizeof shorter.at);
    return true;
}

void lattice_reduce(double vectors[3][3], int count)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int i = 0; i < count; i++) {
            const double *next = vectors[(i + 1) % count];
            const double *last = vectors[(i + count - 1) % count];
            has_changed |= count > 1 && shorten(vectors[i], next);
            for (int sign = -1; count == 3 && sign <= 1; sign++) {
                double step[3] = {last[0] + sign * next[0], last[1] + sign * next[1], last[2] + sign * next[2]};
                has_changed |= shorten(vectors[i], step);
            }
        }
    }
}

bool crystal_of_periods(struct crystal *crystal, const struct frame *frame)
{
    struct frame periods = {.has_cell = frame->has_cell};
    int count = 0;
    for (int n = 0; n < 3; n++) {
        if (frame->periodic[n]) {
            periods.periodic[count] = true;
            memcpy(periods.cell[count++], frame->cell[n], sizeof frame->cell[n]);
        }
    }
    struct error ignored;
    if (!crystal_of_frame(crystal, &periods, &ignored))
        return false;
    lattice_reduce(periods.cell, count);
    return crystal_of_frame(crystal, &periods, &ignored);
}

struct position crystal_turn(const struct crystal *crystal, struct position position)
{
    struct position offset = position_moved(position, -1, crystal->origin.at);
    for (int axis = 0; axis < 3; axis++)
        position.at[axis] = vector_dot(offset.at, crystal->axes[axis].at);
    return position;
}

struct position crystal_wrap(const struct crystal *crystal, struct position position)
{
    for (int n = 0; n < 3; n++) {
        double cells_out = floor(vector_dot(position.at, crystal->reciprocal[n]) + ON_A_FACE);
        if (crystal->periodic[n])
            position = position_moved(position, -cells_out, crystal->cell[n]);
    }
    return position;
}
