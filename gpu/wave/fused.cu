/* The tables of a wave's fused kernels, and the order of its passes.
 *
 * A drift is a product over the axes, so the transform, the factors and the transform back along one axis are one
 * pass over memory. The pass that ends a drift also kicks, and begins the next drift. That leaves one pass a stage in
 * 2D and two in 3D, or one more with rotation. */
#include "gpu/wave/fused.cuh"
#include "gpu/wave/jit/layout.cuh"

/* A pass counts its moves in an int. */
enum { MOST_STAGES_IN_PLACE = 1 << 24 };

static bool fill_twiddles(gpu_device *gpu, void *twiddles, fused_shape shape, bool is_single)
{
    bool ok = true;
    for (int span = shape.points, first = 0; ok && span > shape.each; first += span, span /= shape.each) {
        int gap = span / shape.each;
        ok = gpu_for_each(gpu, span, [=] __device__(int64_t index) {
            complex128 twiddle;
            sincospi(-2.0 * double(index / gap * (index % gap)) / span, &twiddle.im, &twiddle.re);
            complex_store(twiddles, first + index, is_single, twiddle);
        });
    }
    return ok;
}

bool fused_open(gpu_solver *own)
{
    const wave_system &system = own->solver.system;
    device *device = own->solver.device;
    fused *plan = own->fused;
    for (int axis = 0; axis < system.grid.dimensions; axis++) {
        fused_shape shape = plan->passes[axis].shape;
        size_t line_bytes = size_t(shape.points) * store_value_bytes({nullptr, true, system.is_single});
        plan->twiddles[axis] = device->ops->allocate(device, 2 * line_bytes);
        plan->factors[axis] =
            device->ops->allocate(device, size_t(system.members * wave_drift_count(&system.scheme)) * line_bytes);
        if (!plan->twiddles[axis] || !plan->factors[axis] ||
            !fill_twiddles(own->gpu, plan->twiddles[axis], shape, system.is_single))
            return false;
    }
    size_t ahead = size_t(plan->stages_ahead * system.members * system.grid.size);
    if (ahead > 0 && !(plan->potentials_ahead =
                           device->ops->allocate(device, ahead * store_value_bytes(wave_potential_store(&system)))))
        return false;
    /* A pass may read its twiddles before it waits for the kernel ahead of it. */
    return device->ops->wait(device);
}

bool fused_set_step(gpu_solver *own)
{
    const wave_system &system = own->solver.system;
    bool ok = true;
    for (int axis = 0; ok && axis < system.grid.dimensions; axis++) {
        const complex128 *in_order = system.drift_factors[axis];
        void *permuted = own->fused->factors[axis];
        int points = own->fused->passes[axis].shape.points;
        int each = own->fused->passes[axis].shape.each;
        bool is_single = system.is_single;
        ok = gpu_for_each(
            own->gpu, system.members * wave_drift_count(&system.scheme) * points, [=] __device__(int64_t index) {
                int slot = int(index & (points - 1));
                int place = slot % (points / each) * each + slot / (points / each);
                complex_store(permuted, index, is_single, in_order[index - slot + harmonic_at(points, each, place)]);
            });
    }
    return ok;
}

static bool launch(gpu_solver *own, const fused_kernel &kernel, int axis, fused_arguments arguments, bool overlaps)
{
    wave_system &system = own->solver.system;
    arguments.twiddles = own->fused->twiddles[axis];
    arguments.factors = own->fused->factors[axis];
    int64_t lines = system.members * system.grid.size / system.grid.points[axis];
    void *pointers[] = {&system, &arguments};
    return jit_run(own->gpu, kernel.compiled,
                   {unsigned(DIVIDE_UP(lines, kernel.shape.lines)), unsigned(kernel.shape.threads()), overlaps},
                   pointers);
}

/* The moves from one up to another. layout.cuh numbers them. */
static bool pass(gpu_solver *own, int axis, int64_t from, int64_t to)
{
    return launch(own, own->fused->passes[axis], axis,
                  {own->solver.system.psi, nullptr, nullptr, from, to, own->fused->potentials_ahead}, true);
}

/* The half kicks at the ends of a stretch are plain, so that the kernel needs nothing but a whole step's table. */
bool fused_leapfrog_in_place(gpu_solver *own, int64_t first, int64_t end)
{
    wave_solver *solver = &own->solver;
    bool ok = wave_rebase(solver, first) && (first > 0 || wave_plain_kick(solver, 0));
    int64_t ahead = own->fused->stages_ahead;
    for (int64_t stage = 0, count = 0; ok && stage < end - first; stage += count) {
        count = LESSER(ahead > 0 ? ahead : int64_t(MOST_STAGES_IN_PLACE), end - first - stage);
        ok = (ahead == 0 || wave_move_on_gpu(own, own->fused->potentials_ahead, stage, count)) &&
             pass(own, 0, 2 * stage + (first + stage == 0), 2 * (stage + count));
    }
    return ok && (end < solver->clock.stages || wave_plain_kick(solver, end - first));
}

bool fused_stage(gpu_solver *own, int64_t stage, bool is_first)
{
    const wave_system &system = own->solver.system;
    int opening = fused_kick_axis(system, own->solver.clock.base + stage);
    int closing = fused_kick_axis(system, own->solver.clock.base + stage + 1);
    bool ok = pass(own, opening, 2 * stage - !is_first, 2 * stage + 2);
    for (int axis = 0; ok && axis < system.grid.dimensions; axis++)
        ok = axis == opening || axis == closing || pass(own, axis, 2 * stage + 1, 2 * stage + 2);
    return ok;
}

bool fused_end_stages(gpu_solver *own, int64_t end, bool closes_stretch)
{
    return pass(own, fused_kick_axis(own->solver.system, own->solver.clock.base + end), 2 * end - 1,
                2 * end + closes_stretch);
}

bool fused_drift(gpu_solver *own, int64_t stage)
{
    const wave_system &system = own->solver.system;
    bool ok = !system.rotates || pass(own, 1, 2 * stage + 1, 2 * stage + 2);
    for (int axis = 0; ok && axis < system.grid.dimensions; axis++)
        ok = pass(own, axis, 2 * stage + 1, 2 * stage + 2);
    return ok;
}

bool fused_transform(gpu_solver *own, void *array, int sign)
{
    fused_arguments arguments = {array};
    arguments.sign = sign;
    bool ok = true;
    for (int axis = 0; ok && axis < own->solver.system.grid.dimensions; axis++)
        ok = launch(own, own->fused->spectra[axis], axis, arguments, false);
    return ok;
}

/* Each warp leaves its tally in `work`. */
bool fused_sum_spectrum(gpu_solver *own, const void *psi, int axis, tally *totals)
{
    const wave_system &system = own->solver.system;
    const fused_kernel &kernel = own->fused->spectra[axis];
    fused_arguments arguments = {const_cast<void *>(psi)};
    arguments.parts = static_cast<tally *>(system.work);
    int64_t warps =
        system.grid.size / system.grid.points[axis] / kernel.shape.lines * DIVIDE_UP(kernel.shape.threads(), WARP);
    return launch(own, kernel, axis, arguments, false) &&
           gpu_merge_tallies(own->gpu, arguments.parts, warps, totals, system.members);
}
