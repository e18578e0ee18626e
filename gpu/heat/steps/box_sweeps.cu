/* The shapes in which a box is swept, and how it is divided among blocks. */
#include "gpu/heat/steps/sweep.cuh"

/* A wide tile owns more of its cells. Narrow ones fit thinner boxes, and share a small box among more blocks. After the
 * type come STEPS, ROWS, WIDTH, BANDS, LANES, AHEAD, BLOCKS and SKIPS. */
using wide_doubles = sweep_shape<double, 4, 4, 2, 8, 32, 1, 1, false>;
using wide_floats = sweep_shape<float, 4, 4, 4, 16, 16, 1, 1, false>;
using narrow_doubles = sweep_shape<double, 4, 2, 2, 16, 16, 2, 1, true>;
using narrow_floats = sweep_shape<float, 4, 2, 2, 16, 16, 2, 1, true>;

enum { FEWEST_CELLS_FOR_WIDE = 1 << 21 };

/* A block takes a whole multiprocessor, and from this size on it holds it for long. Each kernel of a short job would
 * have to wait that out, so one multiprocessor is left free: no launch has a block for it, nor starts early to fill it.
 */
enum { FEWEST_CELLS_FOR_SPARING = 1 << 24 };

template <class Shape>
static bool sweep(const box_stepper *stepper, const heat_box *box, const void *from, void *to, int steps)
{
    using Real = typename Shape::Real;
    box_tiling tiling = stepper->tiling;
    bool ok = true;
    for (; ok && tiling.first_tile < tiling.count(); tiling.first_tile += stepper->most_blocks) {
        unsigned blocks = unsigned(LESSER(tiling.count() - tiling.first_tile, stepper->most_blocks));
        ok = box_launch(stepper, sweep_kernel<Shape>, blocks, Shape::THREADS, Shape::SHARED_BYTES, *box, tiling,
                        box_rates<Real>(box), Real(box->heating * box->uniform_source), static_cast<const Real *>(from),
                        static_cast<Real *>(to));
    }
    return ok;
}

/* Along the slow axis the stretches do not overlap: each starts its pipeline early. Short ones repeat more of that, and
 * long ones may leave multiprocessors idle in the last wave of blocks. */
static axis_tiling divide_planes(int planes, int64_t tiles, int64_t blocks_at_once, int steps)
{
    axis_tiling best = {};
    int64_t least = INT64_MAX;
    for (int parts = 1; parts <= LESSER(planes, blocks_at_once); parts++) {
        int length = DIVIDE_UP(planes, parts), count = DIVIDE_UP(planes, length);
        int64_t cost = DIVIDE_UP(tiles * count, blocks_at_once) * (length + 2 * steps);
        if (cost < least) {
            least = cost;
            best = {planes, length, 0, count, false};
        }
    }
    return best;
}

template <class Shape>
static bool plan(box_stepper *stepper, const heat_mesh &mesh)
{
    const int height = Shape::BANDS * Shape::ROWS, width = Shape::LANES * Shape::WIDTH;
    if (mesh.cells[1] < height || mesh.cells[2] < width ||
        !box_prepare(stepper, sweep_kernel<Shape>, Shape::SHARED_BYTES))
        return false;

    axis_tiling *axes = stepper->tiling.axes;
    axes[1] = tile_axis(int(mesh.cells[1]), height, Shape::STEPS, false);
    axes[2] = tile_axis(int(mesh.cells[2]), width, DIVIDE_UP(Shape::STEPS, Shape::WIDTH) * Shape::WIDTH, false);
    bool spares = mesh.size >= FEWEST_CELLS_FOR_SPARING && stepper->multiprocessors > 1;
    int at_once = (stepper->multiprocessors - spares) * Shape::BLOCKS;
    axes[0] = divide_planes(int(mesh.cells[0]), int64_t(axes[1].count) * axes[2].count, at_once, Shape::STEPS);
    stepper->most_blocks = spares ? at_once : stepper->tiling.count();
    stepper->overlaps &= !spares;
    stepper->take_several = sweep<Shape>;
    stepper->fewest_steps = stepper->most_steps = Shape::STEPS;
    return true;
}

template <class Wide, class Narrow>
static bool plan_either(box_stepper *stepper, const heat_mesh &mesh)
{
    return (mesh.size >= FEWEST_CELLS_FOR_WIDE && plan<Wide>(stepper, mesh)) || plan<Narrow>(stepper, mesh);
}

bool box_plan_sweeps(box_stepper *stepper, const heat_box *box)
{
    const heat_mesh &mesh = box->mesh;
    if (box->source || mesh.wraps[0] || mesh.wraps[1] || mesh.wraps[2])
        return false;
    return mesh.is_single ? plan_either<wide_floats, narrow_floats>(stepper, mesh)
                          : plan_either<wide_doubles, narrow_doubles>(stepper, mesh);
}
