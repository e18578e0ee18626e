/* Early on, a time costs a whole transform. Later it costs about one pass over the cells: see response.h. */
#include "sim/heat/modes/modes.h"

#include "sim/heat/modes/layout.h"
#include "sim/heat/modes/ops.h"

struct modes {
    struct device *device;
    const struct modes_ops *ops;
    struct heat_mesh mesh;
    struct modes_axis axes[3];
    struct modes_transforms *transforms;

    double *spectrum; /* R, and then R̂ */
    double *change;   /* T − T(0), or what settle() leaves */
    bool holds_settled;
    struct tally *settled_lag;
    double *sheets; /* the live modes, and later their sums along axes 1 and 2 */
    double *rods;   /* their sums along axis 2 */
};

/* After one failure the rest are not tried. */
static void *allocate(struct modes *modes, int64_t count, size_t size, bool *ok)
{
    void *memory = *ok ? modes->device->ops->allocate(modes->device, (size_t)count * size) : NULL;
    *ok = memory != NULL;
    return memory;
}

static bool make_tables(struct modes *modes, struct modes_axis *axis)
{
    bool ok = true;
    axis->waves = allocate(modes, axis->cells, sizeof *axis->waves, &ok);
    axis->phases = allocate(modes, axis->cells, sizeof *axis->phases, &ok);
    axis->twists = allocate(modes, axis->cells, sizeof *axis->twists, &ok);
    axis->basis = allocate(modes, axis->basis_modes * modes_basis_stride(axis), sizeof *axis->basis, &ok);
    return ok && modes->ops->tabulate(modes->device, axis);
}

struct modes *modes_open(struct device *device, const struct modes_ops *ops, const struct modes_problem *problem)
{
    struct modes *modes = arena_alloc(device->arena, sizeof *modes);
    *modes = (struct modes){device, ops, problem->mesh};
    modes_lay_out(problem, modes->axes);

    bool ok = true;
    modes->spectrum = allocate(modes, problem->mesh.size, sizeof(double), &ok);
    modes->change = allocate(modes, problem->mesh.size, sizeof(double), &ok);
    modes->settled_lag = allocate(modes, 1, sizeof(struct tally), &ok);
    modes->sheets = allocate(modes, modes_partial_size(modes->axes, 1), sizeof(double), &ok);
    modes->rods = allocate(modes, modes_partial_size(modes->axes, 2), sizeof(double), &ok);
    for (int axis = 0; axis < 3; axis++)
        ok = ok && make_tables(modes, &modes->axes[axis]);
    modes->transforms = ok ? ops->plan(device, modes->axes) : NULL;
    return modes->transforms ? modes : NULL;
}

double *modes_rate(struct modes *modes)
{
    return modes->spectrum;
}

static bool transform(struct modes *modes, enum modes_direction direction, double *array)
{
    for (int axis = 0; axis < 3; axis++)
        if (modes->axes[axis].cells > 1 && !modes->ops->transform(modes->transforms, axis, direction, array))
            return false;
    return true;
}

bool modes_analyse(struct modes *modes)
{
    modes->holds_settled = false;
    return transform(modes, TO_MODES, modes->spectrum);
}

static bool weigh(struct modes *modes, enum modes_part part, double elapsed, const int64_t counts[3], double *changes,
                  struct tally *lag)
{
    struct modes_weighing weighing = {
        .axes = {modes->axes[0], modes->axes[1], modes->axes[2]},
        .part = part,
        .elapsed = elapsed,
        .counts = {counts[0], counts[1], counts[2]},
        .spectrum = modes->spectrum,
        .settled_lag = modes->settled_lag,
        .changes = changes,
    };
    return modes->ops->weigh(modes->device, &weighing, lag);
}

static bool sum_all_modes(struct modes *modes, enum modes_part part, double elapsed, struct tally *lag)
{
    modes->holds_settled = false;
    return weigh(modes, part, elapsed, modes->mesh.cells, modes->change, lag) &&
           transform(modes, TO_CELLS, modes->change);
}

/* Stores T(0) + `change`, and as yet no live modes. */
static struct modes_expansion last_pass(const struct modes *modes, const void *initial, void *to)
{
    return (struct modes_expansion){
        .axis = modes->axes[0],
        .outer = 1,
        .inner = modes->axes[0].stride,
        .from = modes->sheets,
        .base = modes->change,
        .initial = initial,
        .to = to,
        .is_single = modes->mesh.is_single,
    };
}

/* Puts the settled part in `change`. In double precision T(0) is added to it, which saves each later time an array to
 * read. */
static bool settle(struct modes *modes, const void *initial)
{
    struct modes_expansion adding = last_pass(modes, initial, modes->change);
    modes->holds_settled =
        modes->holds_settled || (sum_all_modes(modes, MODES_SETTLED, 0, modes->settled_lag) &&
                                 (modes->mesh.is_single || modes->ops->expand(modes->device, &adding)));
    return modes->holds_settled;
}

/* Leaves the sum along axis 0 for the pass that stores the temperature. */
static bool sum_live_modes(struct modes *modes, double elapsed, const int64_t alive[3], struct tally *lag)
{
    const struct modes_axis *axes = modes->axes;
    struct modes_expansion rods = {axes[2], alive[0] * alive[1], alive[2], 1, modes->sheets, .to = modes->rods};
    struct modes_expansion sheets = {axes[1], alive[0], alive[1], axes[1].stride, modes->rods, .to = modes->sheets};
    return weigh(modes, MODES_PASSING, elapsed, alive, modes->sheets, lag) &&
           modes->ops->expand(modes->device, &rods) && modes->ops->expand(modes->device, &sheets);
}

bool modes_evolve(struct modes *modes, const void *initial, double elapsed, void *temperature, struct tally *lag)
{
    struct modes_expansion last = last_pass(modes, initial, temperature);
    int64_t alive[3];
    bool ok;
    if (elapsed == 0) {
        ok = modes->device->ops->clear(modes->device, lag, sizeof *lag);
        last.base = NULL;
    } else if (modes_few_are_alive(modes->axes, elapsed, alive)) {
        ok = settle(modes, initial) && sum_live_modes(modes, elapsed, alive, lag);
        last.terms = alive[0];
        if (!modes->mesh.is_single) {
            last.initial = modes->change;
            last.base = NULL;
        }
    } else {
        ok = sum_all_modes(modes, MODES_WHOLE, elapsed, lag);
    }
    return ok && modes->ops->expand(modes->device, &last);
}
