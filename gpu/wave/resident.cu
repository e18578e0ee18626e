/* Thousands of steps of a 1D packet in one kernel. The packet never leaves one multiprocessor.
 *
 * Layout. One block holds the POINTS values in its registers, EACH to a thread. A transform is a series of stages.
 * The stage of span S works on runs of S points, where a thread holds every (S/EACH)-th point of one run; it does a
 * butterfly, turns the outputs, and swaps values with other threads through shared memory. The way back undoes the
 * same stages in reverse. So the spectrum is never put in order: the drift factors are permuted to match it instead.
 *
 * Speed. Nothing goes to memory, and no time is lost between launches. What is left is the double-precision units and
 * the shared memory of that one multiprocessor, about equally. The twiddle factors stay in registers to spare the
 * latter. The plain twin is drift() and kick() in ops.cu. */
#include "gpu/wave/butterfly.cuh"
#include "gpu/wave/solver.cuh"

/* Where in the packet a thread's j-th value is during a stage. */
__host__ __device__ constexpr int place_in_stage(int span, int each, int thread, int j)
{
    int gap = span > each ? span / each : 1;
    return thread / gap * gap * each + thread % gap + j * gap;
}

/* Each stage moves one digit of the harmonic, the lowest first, to the top of what is left of the place. */
__device__ int harmonic_at(int points, int each, int place)
{
    int harmonic = 0;
    for (int span = points, weight = 1; span > 1; weight *= each) {
        span /= min(span, each);
        harmonic += place / span * weight;
        place %= span;
    }
    return harmonic;
}

/* One stage and all those inside it. */
template <int POINTS, int EACH, int SPAN, bool IS_INNERMOST = (SPAN <= EACH)>
struct stages {
    static constexpr int GAP = SPAN / EACH;
    complex128 twiddles[EACH];
    stages<POINTS, EACH, GAP> inner;

    __device__ __forceinline__ void load(const resident_tables &tables)
    {
#pragma unroll
        for (int j = 1; j < EACH; j++)
            twiddles[j] = tables.twiddles[j * (threadIdx.x % GAP) * (POINTS / SPAN)];
        inner.load(tables);
    }

    /* A thread writes only where it last read, so one barrier is enough. A spare slot after each EACH values keeps
     * the threads on different banks. */
    template <int FROM, int TO>
    static __device__ __forceinline__ void exchange(complex128 (&v)[EACH], complex128 *shared)
    {
        complex128 *mine = shared + padded(place_in_stage(FROM, EACH, threadIdx.x, 0));
#pragma unroll
        for (int j = 0; j < EACH; j++)
            mine[padded(place_in_stage(FROM, EACH, 0, j))] = v[j];
        if constexpr (GAP > WARP)
            __syncthreads();
        else
            __syncwarp(POINTS / EACH < WARP ? (1U << POINTS / EACH % WARP) - 1 : ~0U);
        mine = shared + padded(place_in_stage(TO, EACH, threadIdx.x, 0));
#pragma unroll
        for (int j = 0; j < EACH; j++)
            v[j] = mine[padded(place_in_stage(TO, EACH, 0, j))];
    }

    static __device__ constexpr int padded(int place)
    {
        return place + place / EACH;
    }

    __device__ __forceinline__ void drift(complex128 (&v)[EACH], complex128 *shared, const complex128 *factors) const
    {
        butterfly<EACH, -1>(v);
#pragma unroll
        for (int j = 1; j < EACH; j++)
            v[j] = complex_multiply(v[j], twiddles[j]);
        exchange<SPAN, GAP>(v, shared);
        inner.drift(v, shared, factors);
        exchange<GAP, SPAN>(v, shared);
#pragma unroll
        for (int j = 1; j < EACH; j++)
            v[j] = complex_multiply(v[j], complex_conjugate(twiddles[j]));
        butterfly<EACH, +1>(v);
    }
};

/* Here a thread holds whole runs, and between its butterflies it holds its part of the spectrum. */
template <int POINTS, int EACH, int SPAN>
struct stages<POINTS, EACH, SPAN, true> {
    __device__ void load(const resident_tables &)
    {
    }

    __device__ __forceinline__ void drift(complex128 (&v)[EACH], complex128 *, const complex128 *factors) const
    {
#pragma unroll
        for (int first = 0; first < EACH; first += SPAN) {
            butterfly<SPAN, -1>(v + first);
#pragma unroll
            for (int j = first; j < first + SPAN; j++)
                v[j] = complex_multiply(v[j], factors[j * (POINTS / EACH) + threadIdx.x]);
            butterfly<SPAN, +1>(v + first);
        }
    }
};

template <int POINTS, int EACH, bool INTERACTING>
__global__ void __launch_bounds__(POINTS / EACH, 1)
    leapfrog_kernel(const __grid_constant__ wave_system system, resident_tables tables, double step, int64_t count)
{
    extern __shared__ complex128 shared[];
    constexpr int THREADS = POINTS / EACH;
    stages<POINTS, EACH, POINTS> transform;
    transform.load(tables);

    complex128 v[EACH];
#pragma unroll
    for (int j = 0; j < EACH; j++)
        v[j] = system.psi[j * THREADS + threadIdx.x];
    for (; count > 0; count--) {
        transform.drift(v, shared, tables.drift_factors);
#pragma unroll
        for (int j = 0; j < EACH; j++) {
            int index = j * THREADS + threadIdx.x;
            v[j] = INTERACTING ? wave_kicked(&system, v[j], system.potential[index], step)
                               : complex_multiply(v[j], tables.kick_factors[index]);
        }
    }
#pragma unroll
    for (int j = 0; j < EACH; j++)
        system.psi[j * THREADS + threadIdx.x] = v[j];
}

struct resident_kernel {
    int points, each;
    void (*functions[2])(wave_system, resident_tables, double, int64_t); /* without and with interaction */

    int shared_bytes() const
    {
        return (points + points / each) * int(sizeof(complex128));
    }
};

template <int POINTS, int EACH>
constexpr resident_kernel kernel_for()
{
    return {POINTS, EACH, {leapfrog_kernel<POINTS, EACH, false>, leapfrog_kernel<POINTS, EACH, true>}};
}

/* A small packet is spread more thinly, so that it still keeps several warps busy. */
static const resident_kernel kernels[] = {
    kernel_for<32, 4>(),  kernel_for<64, 4>(),   kernel_for<128, 4>(),   kernel_for<256, 4>(),
    kernel_for<512, 8>(), kernel_for<1024, 8>(), kernel_for<2048, 16>(), kernel_for<4096, 16>(),
};

bool resident_open(wave_solver *solver)
{
    gpu_device *gpu = solver->gpu;
    const grid &grid = solver->system.grid;
    for (const resident_kernel &kernel : kernels)
        if (grid.dimensions == 1 && grid.size == kernel.points && kernel.shared_bytes() <= gpu->shared_memory)
            solver->resident = &kernel;
    if (!solver->resident)
        return true;

    int points = solver->resident->points;
    auto twiddles = static_cast<complex128 *>(gpu->device.ops->allocate(&gpu->device, 3 * points * sizeof(complex128)));
    if (!twiddles)
        return false;
    solver->tables = {twiddles, twiddles + points, twiddles + 2 * points};
    auto function = solver->resident->functions[solver->system.interaction != 0];
    int bytes = solver->resident->shared_bytes();
    return gpu_check(gpu, cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
                     "loading a kernel") &&
           gpu_for_each(gpu, points,
                        [=] __device__(int64_t j) { sincospi(-2.0 * j / points, &twiddles[j].im, &twiddles[j].re); });
}

bool resident_set_step(wave_solver *solver)
{
    wave_system system = solver->system;
    resident_tables tables = solver->tables;
    double step = solver->step;
    int points = solver->resident->points;
    int each = solver->resident->each;
    return gpu_for_each(solver->gpu, points, [=] __device__(int64_t index) {
        int thread = int(index) % (points / each);
        int j = int(index) / (points / each);
        tables.drift_factors[index] = system.drift_factors[0][harmonic_at(points, each, thread * each + j)];
        tables.kick_factors[index] = wave_kick_factor(&system, system.potential[index], 0, step);
    });
}

bool resident_leapfrog(wave_solver *solver, int64_t count)
{
    const resident_kernel &kernel = *solver->resident;
    auto function = kernel.functions[solver->system.interaction != 0];
    function<<<1, kernel.points / kernel.each, kernel.shared_bytes(), solver->gpu->stream>>>(
        solver->system, solver->tables, solver->step, count);
    return gpu_launched(solver->gpu);
}
