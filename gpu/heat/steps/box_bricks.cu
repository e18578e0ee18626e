/* The shapes in which a small box is cut into bricks, and how many steps they take in a launch. There is at most one
 * brick for each multiprocessor. A box that fits in one has no halo, and so no limit on its steps. */
#include "gpu/heat/steps/brick.cuh"

enum { MOST_BRICK_STEPS = 1 << 16, DEEPEST_BLOCK = 64 };

/* Costs on an H100, which only pick the bricks. A step takes the time for one patch's cells, one after another, and
 * then some for each cell of the brick. */
static const double LAUNCH_MICROSECONDS = 2.2, LOAD_MICROSECONDS = 1e-4;
static const double BARRIER_MICROSECONDS = 0.25, PATCH_CELL_MICROSECONDS = 0.03, SHARING_MICROSECONDS = 3e-5;

template <class Shape>
static bool step_bricks(const box_stepper *stepper, const heat_box *box, const void *from, void *to, int steps)
{
    using Real = typename Shape::Real;
    const axis_tiling *axes = stepper->tiling.axes;
    auto patches = [&](int axis) { return unsigned(axes[axis].extent / Shape::length(axis)); };
    return box_launch(stepper, brick_kernel<Shape>, dim3(axes[2].count, axes[1].count, axes[0].count),
                      dim3(patches(2), patches(1), patches(0)), Shape::SHARED_BYTES, *box, stepper->tiling,
                      box_rates<Real>(box), static_cast<const Real *>(from), static_cast<Real *>(to), steps);
}

/* The shortest bricks of which at most `count` cover the axis. False if patches do not fit it so. */
template <class Shape>
static bool cut_axis(const heat_mesh &mesh, int axis, int count, int steps, axis_tiling *tiling)
{
    const int cells = int(mesh.cells[axis]), length = Shape::length(axis);
    const int halo = DIVIDE_UP(steps, length) * length;
    const int shared_out = mesh.wraps[axis] ? cells : GREATER(cells - 2 * halo, 1);
    const int extent = DIVIDE_UP(count == 1 ? cells : DIVIDE_UP(shared_out, count) + 2 * halo, length) * length;
    if (cells % length || extent > cells || (axis == 0 && extent > DEEPEST_BLOCK * length))
        return false;
    *tiling = tile_axis(cells, extent, halo, mesh.wraps[axis]);
    return true;
}

/* The smallest bricks for so many steps. False if none fit. */
template <class Shape>
static bool cut_box(const heat_mesh &mesh, int most_bricks, int steps, box_tiling *best)
{
    int64_t least = Shape::CELLS * Shape::THREADS + 1;
    box_tiling tiling = {};
    for (int along_x = 1; along_x <= LESSER(most_bricks, mesh.cells[0]); along_x++) {
        if (!cut_axis<Shape>(mesh, 0, along_x, steps, &tiling.axes[0]))
            continue;
        for (int along_y = 1; along_y <= LESSER(most_bricks / along_x, mesh.cells[1]); along_y++) {
            if (cut_axis<Shape>(mesh, 1, along_y, steps, &tiling.axes[1]) &&
                cut_axis<Shape>(mesh, 2, most_bricks / along_x / along_y, steps, &tiling.axes[2]) &&
                tiling.cells_in_tile() < least) {
                least = tiling.cells_in_tile();
                *best = tiling;
            }
        }
    }
    return least <= Shape::CELLS * Shape::THREADS;
}

template <class Shape>
static bool plan_bricks(box_stepper *stepper, const heat_box *box, int steps)
{
    if ((box->source && !Shape::HOLDS_SOURCE) ||
        !cut_box<Shape>(box->mesh, steps == MOST_BRICK_STEPS ? 1 : stepper->multiprocessors, steps, &stepper->tiling) ||
        !box_prepare(stepper, brick_kernel<Shape>, Shape::SHARED_BYTES))
        return false;
    stepper->take_several = step_bricks<Shape>;
    stepper->fewest_steps = 1;
    stepper->most_steps = steps;
    return true;
}

template <class Shape>
static double step_microseconds(const box_tiling &tiling, int steps)
{
    const double cells = double(tiling.cells_in_tile());
    const double shared_values = 1 + 2.0 / Shape::length(0) + 2.0 / Shape::length(1) + 2.0 / Shape::length(2);
    return (LAUNCH_MICROSECONDS + LOAD_MICROSECONDS * cells) / steps + BARRIER_MICROSECONDS +
           PATCH_CELL_MICROSECONDS * Shape::CELLS + SHARING_MICROSECONDS * shared_values * cells;
}

/* Takes this shape if it beats the least time for a step so far. */
template <class Shape>
static void consider(box_stepper *stepper, const heat_box *box, double *least)
{
    for (int steps : {2, 3, 4, 6, 8, 12, 16, 32, 64, int(MOST_BRICK_STEPS)}) {
        box_stepper candidate = *stepper;
        if (plan_bricks<Shape>(&candidate, box, steps) && step_microseconds<Shape>(candidate.tiling, steps) < *least) {
            *least = step_microseconds<Shape>(candidate.tiling, steps);
            *stepper = candidate;
        }
    }
}

template <class Real>
using smallest = brick_shape<Real, 1, 1, 1, 1024>;
template <class Real>
using largest = brick_shape<Real, 4, 4, 2, 384>;

template <class Real>
static bool plan_in(box_stepper *stepper, const heat_box *box, bool has_fast_arithmetic)
{
    double least = HUGE_VAL;
    consider<smallest<Real>>(stepper, box, &least);
    if (has_fast_arithmetic && box->mesh.size > smallest<Real>::THREADS) {
        consider<brick_shape<Real, 4, 1, 2, 512>>(stepper, box, &least);
        consider<brick_shape<Real, 2, 2, 2, 512>>(stepper, box, &least);
        consider<brick_shape<Real, 4, 2, 2, 512>>(stepper, box, &least);
        consider<largest<Real>>(stepper, box, &least);
    }
    return stepper->take_several != nullptr;
}

bool box_plan_bricks(box_stepper *stepper, const heat_box *box, bool has_fast_arithmetic)
{
    if (box->mesh.size > int64_t(stepper->multiprocessors) * largest<double>::CELLS * largest<double>::THREADS)
        return false;
    return box->mesh.is_single ? plan_in<float>(stepper, box, has_fast_arithmetic)
                               : plan_in<double>(stepper, box, has_fast_arithmetic);
}
