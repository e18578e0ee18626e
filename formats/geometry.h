/* Vectors and bounding boxes. */
#pragma once

#include "base/macros.h"
#include "formats/position.h"

#include <math.h>
#include <stdint.h>

static inline double vector_dot(const double u[3], const double v[3])
{
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
}

static inline struct position vector_cross(const double u[3], const double v[3])
{
    return (struct position){{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]}};
}

static inline struct position position_moved(struct position position, double steps, const double step[3])
{
    for (int axis = 0; axis < 3; axis++)
        position.at[axis] += steps * step[axis];
    return position;
}

static inline double squared_distance(struct position a, struct position b)
{
    struct position apart = position_moved(a, -1, b.at);
    return vector_dot(apart.at, apart.at);
}

struct bounds {
    double low[3], high[3];
};

static inline void bounds_extend(struct bounds *bounds, struct position position)
{
    for (int axis = 0; axis < 3; axis++) {
        bounds->low[axis] = LESSER(bounds->low[axis], position.at[axis]);
        bounds->high[axis] = GREATER(bounds->high[axis], position.at[axis]);
    }
}

static inline void bounds_join(struct bounds *bounds, const struct bounds *other)
{
    for (int axis = 0; axis < 3; axis++) {
        bounds->low[axis] = LESSER(bounds->low[axis], other->low[axis]);
        bounds->high[axis] = GREATER(bounds->high[axis], other->high[axis]);
    }
}

/* With no positions, they hold nothing and can be extended. */
static inline struct bounds bounds_of(const struct position *positions, int64_t count)
{
    struct bounds bounds = {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    for (int64_t i = 0; i < count; i++)
        bounds_extend(&bounds, positions[i]);
    return bounds;
}

static inline struct position bounds_middle(const struct bounds *bounds)
{
    struct position middle;
    for (int axis = 0; axis < 3; axis++)
        middle.at[axis] = (bounds->low[axis] + bounds->high[axis]) / 2;
    return middle;
}
