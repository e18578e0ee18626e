/* Choosing the shapes of a wave's fused kernels, and writing their source. The shapes were tuned on an H200. */
#include "gpu/wave/fused.cuh"
#include "gpu/wave/jit/layout.cuh"

constexpr int MOST_THREADS = 512, USUAL_THREADS = 128, REGISTERS_OF_A_MULTIPROCESSOR = 65536;
constexpr int MOST_BLOCKS = 16; /* on one multiprocessor, of any card */
constexpr int SECTOR_BYTES = 32, CACHE_LINE_BYTES = 128, CACHE_BYTES = 24 * MIB, BYTES_AHEAD = 4 * MIB;

/* Up to these numbers of points in all, the card is not full, and a step takes as long as its slowest thread. */
enum { VERY_FEW_POINTS = 1 << 15, FEW_POINTS = 1 << 18 };

int fused_kick_axis(const wave_system &system, int64_t stage)
{
    /* A drift with rotation begins and ends along y. Any other may take its axes in any order, so each stage begins
     * with the axis that the last one ended with. */
    if (system.rotates)
        return 1;
    return GREATER(system.grid.dimensions - 1 - int(stage % 2), 0);
}

static int value_bytes(const wave_system &system)
{
    return system.is_single ? sizeof(complex64) : sizeof(complex128);
}

static bool fits_in_cache(const wave_system &system)
{
    return system.members * system.grid.size * value_bytes(system) <= CACHE_BYTES;
}

/* More values in a thread mean fewer stages, each of which goes through shared memory. */
static int values_in_thread(const wave_system &system, int points)
{
    int64_t size = system.members * system.grid.size;
    if (size <= VERY_FEW_POINTS && points <= 256)
        return 4;
    if (points <= (size <= FEW_POINTS ? 1024 : 64))
        return 8;
    if (system.grid.dimensions == 1)
        return points == 512 ? 8 : 16;
    return points == 512 || points == 1024 ? 32 : 16;
}

static int registers_for(const fused_shape &shape, bool is_single)
{
    if (shape.keeps_twiddles)
        return 256;
    int words = shape.each * (is_single ? 2 : 4);
    return words <= 16 ? 64 : words == 32 ? 85 : 2 * words;
}

/* A block has enough lines to fill its warps, and across the rows enough that each read is a whole run of memory. */
static fused_shape shape_along(const wave_system &system, int axis, int shared_memory, bool is_pass)
{
    int points = int(wave_line_length(&system, axis));
    fused_shape shape = {points, values_in_thread(system, points), 1};
    int line_bytes = padded(shape.each, points) * value_bytes(system);
    bool is_crowded = system.members * system.grid.size > FEW_POINTS;
    int least_threads = is_crowded ? USUAL_THREADS : WARP;
    int least_run = axis == system.grid.dimensions - 1 ? 0 : fits_in_cache(system) ? SECTOR_BYTES : CACHE_LINE_BYTES;
    int most_threads = LESSER(MOST_THREADS, REGISTERS_OF_A_MULTIPROCESSOR / registers_for(shape, system.is_single));
    bool shares_blocks = system.grid.dimensions > 1 || (is_pass && is_crowded);
    while (shares_blocks && shape.lines < WARP && 2 * shape.threads() <= most_threads &&
           2 * shape.lines * line_bytes <= shared_memory &&
           (shape.threads() < least_threads || shape.lines * value_bytes(system) < least_run))
        shape.lines *= 2;
    shape.shared_bytes = shape.lines * line_bytes;
    shape.keeps_twiddles = is_pass && system.grid.dimensions == 1 && shape.threads() <= MOST_THREADS / 2;
    return shape;
}

static std::string constant(const char *type, const char *name, int64_t value)
{
    return std::string("constexpr ") + type + " " + name + " = " + std::to_string(value) + ";\n";
}

static std::string line_source(const wave_system &system, int axis, const fused_shape &shape)
{
    const int64_t *points = system.grid.points;
    int least_blocks =
        REGISTERS_OF_A_MULTIPROCESSOR / registers_for(shape, system.is_single) / GREATER(shape.threads(), WARP);
    return std::string("using real = ") + (system.is_single ? "float" : "double") + ";\nconstexpr int GRID[3] = {" +
           std::to_string(points[0]) + ", " + std::to_string(points[1]) + ", " + std::to_string(points[2]) + "};\n" +
           constant("int", "DIMENSIONS", system.grid.dimensions) + constant("int", "AXIS", axis) +
           constant("int", "EACH", shape.each) + constant("int", "LINES", shape.lines) +
           constant("int", "LEAST_BLOCKS", LESSER(GREATER(least_blocks, 1), MOST_BLOCKS)) +
           constant("bool", "HAS_WALLS", system.has_walls) + constant("bool", "KEEPS_TWIDDLES", shape.keeps_twiddles);
}

static int64_t stages_ahead(const wave_system &system)
{
    int64_t size = system.members * system.grid.size;
    if (system.grid.dimensions > 1 || !system.potential_moves || system.is_imaginary || size > VERY_FEW_POINTS)
        return 0;
    return BYTES_AHEAD / (size * int64_t(store_value_bytes(wave_potential_store(&system))));
}

/* A pass that never kicks is told nothing about kicks, so that more jobs can share it. */
static std::string pass_source(wave_solver solver, int axis, const fused_shape &shape)
{
    wave_system &system = solver.system;
    bool kicks = !system.is_imaginary && (axis == fused_kick_axis(system, 0) || axis == fused_kick_axis(system, 1));
    bool reads_ahead = stages_ahead(system) > 0;
    system.potential_moves &= kicks && !reads_ahead;
    system.coupling_moves &= kicks;
    return line_source(system, axis, shape) + constant("int", "STAGES", system.scheme.stages) +
           constant("bool", "KICKS", kicks) + constant("bool", "ROTATES", system.rotates) +
           constant("bool", "IS_IMAGINARY", system.rotates && system.is_imaginary) +
           constant("bool", "INTERACTS", kicks && system.interacts) +
           constant("bool", "HAS_ABSORBER", kicks && system.has_absorber) +
           constant("bool", "POTENTIAL_IS_COMPLEX", kicks && system.potential_is_complex) +
           constant("bool", "TABULATES_KICKS", kicks && system.kick_factors && system.grid.dimensions == 1) +
           constant("bool", "READS_AHEAD", reads_ahead) + constant("bool", "FITS_IN_CACHE", fits_in_cache(system)) +
           wave_moving_source(&solver) + "#include \"gpu/wave/jit/pass.cuh\"\n";
}

fused *fused_plan(const wave_solver *outline, const gpu_device *gpu, std::vector<jit_request> *requests)
{
    const wave_system &system = outline->system;
    if (!wave_grid_suits_fusing(&system.grid))
        return nullptr;
    fused *plan = static_cast<fused *>(arena_alloc(gpu->device.arena, sizeof *plan));
    plan->stages_ahead = stages_ahead(system);
    for (int axis = 0; axis < system.grid.dimensions; axis++) {
        plan->passes[axis].shape = shape_along(system, axis, gpu->shared_memory, true);
        plan->spectra[axis].shape = shape_along(system, axis, gpu->shared_memory, false);
        if (plan->passes[axis].shape.shared_bytes > gpu->shared_memory)
            return nullptr;
    }
    for (int axis = 0; axis < system.grid.dimensions; axis++) {
        fused_kernel &pass = plan->passes[axis];
        fused_kernel &spectrum = plan->spectra[axis];
        requests->push_back({pass_source(*outline, axis, pass.shape), pass.shape.shared_bytes, &pass.compiled});
        if (!system.has_walls)
            requests->push_back({line_source(system, axis, spectrum.shape) + "#include \"gpu/wave/jit/spectrum.cuh\"\n",
                                 spectrum.shape.shared_bytes, &spectrum.compiled});
    }
    return plan;
}
