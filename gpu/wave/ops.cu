/* Split-operator steps with cuFFT, at any size. */
#include "gpu/wave/solver.cuh"

/* On a small grid a step is shorter than its four launches, so steps are replayed from a graph, this many at a time. */
enum { GRAPH_STEPS = 16, LARGEST_GRAPHED_GRID = 1 << 21 };

static wave_solver *open_solver(device *device, const wave_system *system)
{
    wave_solver *solver = static_cast<wave_solver *>(arena_alloc(device->arena, sizeof *solver));
    solver->gpu = gpu_of(device);
    solver->system = *system;
    solver->device_step = static_cast<double *>(device->ops->allocate(device, sizeof(double)));
    solver->fft = solver->device_step ? fft_open(solver->gpu, &system->grid) : nullptr;
    return solver->fft && resident_open(solver) ? solver : nullptr;
}

static bool set_step(wave_solver *solver, double step)
{
    if (step == solver->step)
        return true;
    solver->step = step;
    wave_system system = solver->system;
    double *device_step = solver->device_step;
    const int64_t *points = system.grid.points;
    auto fill = [=] __device__(int64_t j) {
        if (j == 0)
            *device_step = step;
        for (int axis = 0; axis < 3; axis++)
            if (j < system.grid.points[axis])
                system.drift_factors[axis][j] = wave_drift_factor(&system, axis, j, step);
    };
    return gpu_for_each(solver->gpu, GREATER(GREATER(points[0], points[1]), points[2]), fill) &&
           (!solver->resident || resident_set_step(solver));
}

static bool kick(wave_solver *solver, double fraction)
{
    wave_system system = solver->system;
    const double *step = solver->device_step;
    return gpu_for_each(solver->gpu, system.grid.size, [=] __device__(int64_t index) {
        system.psi[index] = wave_kicked(&system, system.psi[index], system.potential[index], fraction * *step);
    });
}

static bool half_kick(wave_solver *solver)
{
    return kick(solver, 0.5);
}

static bool drift(wave_solver *solver)
{
    wave_system system = solver->system;
    auto turn = [=] __device__(int64_t index) {
        int64_t j[3];
        unravel(system.grid.points, index, j);
        complex128 factor = complex_multiply(system.drift_factors[0][j[0]], system.drift_factors[1][j[1]]);
        system.psi[index] =
            complex_multiply(system.psi[index], complex_multiply(factor, system.drift_factors[2][j[2]]));
    };
    return fft_run(solver->fft, system.psi, system.psi, CUFFT_FORWARD) &&
           gpu_for_each(solver->gpu, system.grid.size, turn) &&
           fft_run(solver->fft, system.psi, system.psi, CUFFT_INVERSE);
}

static bool plain_leapfrog(wave_solver *solver, int64_t count)
{
    for (int64_t step = 0; step < count; step++)
        if (!drift(solver) || !kick(solver, 1))
            return false;
    return true;
}

static void destroy_graph(void *graph)
{
    cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph));
}

static bool capture_graph(wave_solver *solver)
{
    const char *doing = "recording steps";
    gpu_device *gpu = solver->gpu;
    if (!gpu_check(gpu, cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal), doing))
        return false;
    bool ok = plain_leapfrog(solver, GRAPH_STEPS);
    cudaGraph_t recording = nullptr;
    ok = gpu_check(gpu, cudaStreamEndCapture(gpu->stream, &recording), doing) && ok &&
         gpu_check(gpu, cudaGraphInstantiateWithFlags(&solver->graph, recording, 0), doing);
    if (recording)
        cudaGraphDestroy(recording);
    if (ok)
        arena_defer(gpu->device.arena, destroy_graph, solver->graph);
    return ok;
}

static bool leapfrog(wave_solver *solver, int64_t count)
{
    if (solver->resident)
        return count == 0 || resident_leapfrog(solver, count);
    for (; count >= GRAPH_STEPS && solver->system.grid.size <= LARGEST_GRAPHED_GRID; count -= GRAPH_STEPS)
        if ((!solver->graph && !capture_graph(solver)) ||
            !gpu_check(solver->gpu, cudaGraphLaunch(solver->graph, solver->gpu->stream), "replaying steps"))
            return false;
    return plain_leapfrog(solver, count);
}

static bool scale(wave_solver *solver, double factor)
{
    complex128 *psi = solver->system.psi;
    return gpu_for_each(solver->gpu, solver->system.grid.size,
                        [=] __device__(int64_t index) { psi[index] = complex_scale(psi[index], factor); });
}

static bool transform(wave_solver *solver)
{
    return fft_run(solver->fft, solver->system.psi, solver->system.work, CUFFT_FORWARD);
}

static bool differentiate(wave_solver *solver, int axis)
{
    wave_system system = solver->system;
    return gpu_for_each(solver->gpu, system.grid.size,
                        [=] __device__(int64_t index) { wave_differentiate_at(&system, axis, index); }) &&
           fft_run(solver->fft, system.work, system.work, CUFFT_INVERSE);
}

static bool tally_grid(wave_solver *solver, wave_query query, tally *total)
{
    wave_system system = solver->system;
    return gpu_tally(solver->gpu, system.grid.size, total,
                     [=] __device__(int64_t index, tally * own) { wave_tally_at(&system, &query, index, own); });
}

static bool picture(wave_solver *solver, wave_field field, int64_t stride, double *values)
{
    wave_system system = solver->system;
    return gpu_for_each(solver->gpu, grid_thinned_size(&system.grid, stride),
                        [=] __device__(int64_t index) { wave_picture_at(&system, field, stride, index, values); });
}

extern "C" const struct wave_ops wave_ops = {
    .open = open_solver,
    .set_step = set_step,
    .half_kick = half_kick,
    .drift = drift,
    .leapfrog = leapfrog,
    .scale = scale,
    .transform = transform,
    .differentiate = differentiate,
    .tally = tally_grid,
    .picture = picture,
};
