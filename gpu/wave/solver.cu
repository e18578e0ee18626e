/* Opening a wave's solver, and taking its steps. */
#include "gpu/wave/fused.cuh"

extern "C" {
#include "sim/expression/print.h"
}

/* On a small grid a stage is shorter than its launches, so stages are replayed from a graph, this many at a time. It is
 * even, because fused passes take their axes in turn. */
enum { GRAPH_STAGES = 12, LARGEST_GRAPHED_PLAIN = 1 << 21, LARGEST_GRAPHED_FUSED = 1 << 18 };

enum { MOVE_POINTS_OF_A_THREAD = 8 };

std::string wave_moving_source(const wave_solver *solver)
{
    arena arena = {};
    const wave_system &system = solver->system;
    buffer *text = buffer_new(&arena, BUFFER_NO_CEILING);
    buffer_printf(text,
                  "#include \"gpu/expression/jit/flat_functions.cuh\"\nconstexpr bool POTENTIAL_MOVES = %d, "
                  "COUPLING_MOVES = %d;\n",
                  system.potential_moves, system.coupling_moves);
    expression_print(text, "moving_potential", system.potential_moves ? solver->potential : nullptr);
    expression_print(text, "moving_interaction", system.coupling_moves ? solver->interaction : nullptr);
    std::string source = text->data;
    arena_release(&arena);
    return source;
}

static bool open_ffts(gpu_solver *own)
{
    const wave_system &system = own->solver.system;
    const grid &grid = system.grid;
    fft_shape shapes[WAVE_WHOLE + 1] = {
        {grid.dimensions, {grid.points[0], grid.points[1], grid.points[2]}, system.members, system.is_single}};
    for (int axis = 0; axis < grid.dimensions; axis++)
        shapes[1 + axis] = {1,
                            {wave_line_length(&system, axis), 1, 1},
                            system.members * grid.size / grid.points[axis],
                            system.is_single};
    fft *opened[WAVE_WHOLE + 1] = {};
    if (!fft_open(own->gpu, shapes, 1 + grid.dimensions, opened))
        return false;
    for (int axis = 0; axis <= WAVE_WHOLE; axis++)
        own->ffts[axis] = opened[(axis + 1) % (WAVE_WHOLE + 1)];
    return true;
}

static wave_solver *open_solver(const wave_solver *outline)
{
    gpu_solver *own = static_cast<gpu_solver *>(arena_alloc(outline->device->arena, sizeof *own));
    *own = {*outline, gpu_of(outline->device)};
    const wave_system &system = outline->system;
    std::vector<jit_request> requests;
    if (system.potential_moves || system.coupling_moves)
        requests.push_back({wave_moving_source(outline) + "#include \"gpu/wave/jit/move.cuh\"\n", 0, &own->move});
    if (!outline->is_plain)
        own->fused = fused_plan(outline, own->gpu, &requests);
    bool ok = jit_load(own->gpu, requests) && (!own->fused || fused_open(own)) &&
              ((own->fused && !system.has_walls) || open_ffts(own));
    return ok ? &own->solver : nullptr;
}

static bool transform(wave_solver *solver, void *array, int axis, int sign)
{
    gpu_solver *own = gpu_solver_of(solver);
    return own->ffts[axis] ? fft_run(own->ffts[axis], array, sign) : fused_transform(own, array, sign);
}

static bool set_clock(wave_solver *solver)
{
    wave_clock clock = solver->clock;
    wave_clock *on_device = solver->system.clock;
    return gpu_for_each(gpu_solver_of(solver)->gpu, 1, [=] __device__(int64_t) { *on_device = clock; });
}

bool wave_move_on_gpu(gpu_solver *own, void *potentials, int64_t stage, int64_t count)
{
    wave_system system = own->solver.system;
    system.potential = potentials;
    int64_t points = system.potential_moves ? system.grid.size : 1;
    int64_t each = points * system.members * count > LARGEST_GRAPHED_FUSED ? MOVE_POINTS_OF_A_THREAD : 1;
    dim3 blocks(unsigned(DIVIDE_UP(points, each * LOOP_THREADS)), unsigned(system.members), unsigned(count));
    void *arguments[] = {&system, &stage};
    return jit_run(own->gpu, own->move, {blocks, LOOP_THREADS}, arguments);
}

static bool move(wave_solver *solver, int64_t stage)
{
    return wave_move_on_gpu(gpu_solver_of(solver), solver->system.potential, stage, 1);
}

static bool set_step(wave_solver *solver, double step)
{
    gpu_solver *own = gpu_solver_of(solver);
    return wave_plain_set_step(solver, step) && (!own->fused || fused_set_step(own));
}

static bool drift(wave_solver *solver, int64_t stage)
{
    gpu_solver *own = gpu_solver_of(solver);
    return own->fused ? fused_drift(own, stage) : wave_plain_drift(solver, stage);
}

static bool sum_spectrum(wave_solver *solver, const void *psi, int axis, tally *totals)
{
    gpu_solver *own = gpu_solver_of(solver);
    return own->ffts[axis] ? wave_plain_sum_spectrum(solver, psi, axis, totals)
                           : fused_sum_spectrum(own, psi, axis, totals);
}

static bool take_stage(gpu_solver *own, int64_t stage, bool is_first)
{
    if (own->fused)
        return fused_stage(own, stage, is_first);
    return wave_plain_kick(&own->solver, stage) && wave_plain_drift(&own->solver, stage);
}

static void destroy_graph(void *graph)
{
    cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph));
}

/* The clock's base is even, as it will be at each replay. */
static bool capture_graph(gpu_solver *own)
{
    const char *doing = "recording steps";
    gpu_device *gpu = own->gpu;
    if (!gpu_check(gpu, cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal), doing))
        return false;
    bool ok = true;
    for (int stage = 0; ok && stage < GRAPH_STAGES; stage++)
        ok = take_stage(own, stage, false);
    cudaGraph_t recording = nullptr;
    ok = gpu_check(gpu, cudaStreamEndCapture(gpu->stream, &recording), doing) && ok &&
         gpu_check(gpu, cudaGraphInstantiateWithFlags(&own->graph, recording, 0), doing);
    if (recording)
        cudaGraphDestroy(recording);
    if (ok)
        arena_defer(gpu->device.arena, destroy_graph, own->graph);
    return ok;
}

static bool replay(gpu_solver *own, int64_t first)
{
    return wave_rebase(&own->solver, first) && (own->graph || capture_graph(own)) &&
           gpu_check(own->gpu, cudaGraphLaunch(own->graph, own->gpu->stream), "replaying steps");
}

static bool leapfrog(wave_solver *solver, int64_t first, int64_t end)
{
    gpu_solver *own = gpu_solver_of(solver);
    const wave_system &system = solver->system;
    if (own->fused && system.grid.dimensions == 1)
        return fused_leapfrog_in_place(own, first, end);

    bool is_small = system.members * system.grid.size <= (own->fused ? LARGEST_GRAPHED_FUSED : LARGEST_GRAPHED_PLAIN);
    bool ok = wave_rebase(solver, first);
    for (int64_t stage = first; ok && stage < end;) {
        bool replays = is_small && stage > first && stage % 2 == 0 && end - stage >= GRAPH_STAGES;
        ok = replays ? replay(own, stage) : take_stage(own, stage - solver->clock.base, stage == first);
        stage += replays ? GRAPH_STAGES : 1;
    }
    bool closes = end == solver->clock.stages;
    if (own->fused)
        return ok && fused_end_stages(own, end - solver->clock.base, closes);
    return ok && (!closes || wave_plain_kick(solver, end - solver->clock.base));
}

extern "C" const struct wave_ops wave_ops = {
    .open = open_solver,
    .apply = wave_apply_on_gpu,
    .sum = wave_sum_on_gpu,
    .transform = transform,
    .set_clock = set_clock,
    .move = move,
    .set_step = set_step,
    .leapfrog = leapfrog,
    .drift = drift,
    .sum_spectrum = sum_spectrum,
};
