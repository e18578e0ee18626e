/* A GPU as a device. Each job has a stream, and nothing here touches the default stream or waits for the whole card,
 * either of which would stall the other jobs. */
#include "gpu/transfers.cuh"

#include <cufft.h>
#include <nvrtc.h>
#include <stdio.h>

/* Freed memory is kept for the next job up to this much, and the rest goes back to other programs on the card. */
static const uint64_t KEPT_BYTES = 256 * MIB;

/* For what no job declares: the context with its kernels, and then cuFFT's tables and the threads' stacks. */
static const int64_t CONTEXT_BYTES = GIB;
static const int64_t RESERVED_BYTES = 256 * MIB;

static int card_index;
static cudaMemPool_t card_pool;
static int card_shared_memory, card_capability;

static bool check(error *error, cudaError_t status, const char *doing)
{
    if (status == cudaSuccess)
        return true;
    cudaGetLastError(); /* or the next job on this thread would be told of it */
    if (status == cudaErrorMemoryAllocation)
        return fail(error, ERROR_NO_MEMORY, "The GPU ran out of memory while %s.", doing);
    return fail(error, ERROR_SYSTEM, "The GPU failed while %s: %s.", doing, cudaGetErrorString(status));
}

bool gpu_check(gpu_device *gpu, cudaError_t status, const char *doing)
{
    return check(gpu->device.error, status, doing);
}

struct allocation {
    cudaStream_t stream;
    void *memory;
};

static void release_allocation(void *thing)
{
    allocation *made = static_cast<allocation *>(thing);
    cudaFreeAsync(made->memory, made->stream);
}

static bool clear(device *device, void *memory, size_t bytes)
{
    return gpu_check(gpu_of(device), cudaMemsetAsync(memory, 0, bytes, gpu_of(device)->stream), "clearing memory");
}

static void *allocate(device *device, size_t bytes)
{
    gpu_device *gpu = gpu_of(device);
    allocation *made = static_cast<allocation *>(arena_alloc(device->arena, sizeof *made));
    made->stream = gpu->stream;
    bytes = GREATER(bytes, 1);
    if (!gpu_check(gpu, cudaMallocAsync(&made->memory, bytes, gpu->stream), "making room for the job"))
        return nullptr;
    arena_defer(device->arena, release_allocation, made);
    return clear(device, made->memory, bytes) ? made->memory : nullptr;
}

/* The fault is counted from the end, so that zeroed memory means none. */
static bool evaluate(device *device, const evaluation *given, int64_t first, int64_t end, int64_t *fault)
{
    evaluation task = *given;
    auto fault_from_end = reinterpret_cast<unsigned long long *>(gpu_of(device)->tally_parts);
    auto store_value = [=] __device__(int64_t offset) {
        int64_t which = (first + offset) / task.grid.size;
        double point[3];
        grid_point(&task.grid, first + offset - which * task.grid.size, point);
        complex128 value = expression_at(&task.expressions[which], point, task.time);
        if (!store_set_finite(task.store, first + offset, complex_scale(value, task.factors[which])))
            atomicMax(fault_from_end, end - first - offset);
    };
    if (!clear(device, fault_from_end, sizeof *fault) || !gpu_for_each(gpu_of(device), end - first, store_value) ||
        !gpu_download(device, fault, fault_from_end, sizeof *fault))
        return false;
    *fault = end - *fault;
    return true;
}

/* Up to TALLY_RUN parts take one block, so this calls itself at most once. */
bool gpu_merge_tallies(gpu_device *gpu, const tally *parts, int64_t count, tally *totals, int64_t rows)
{
    static_assert(TALLY_BLOCKS <= TALLY_RUN);
    auto add_part = [=] __device__(int64_t part, tally * own) {
        for (int entry = 0; entry < TALLY_SIZE; entry++)
            tally_add(own, entry, parts[blockIdx.y * count + part].total[entry]);
    };
    return gpu_tally(gpu, count, totals, add_part, rows);
}

static const device_ops gpu_ops = {allocate,           clear,       gpu_upload, gpu_download,
                                   gpu_download_later, gpu_collect, gpu_wait,   evaluate};

static void close_device(void *thing)
{
    gpu_device *gpu = static_cast<gpu_device *>(thing);
    if (gpu->stream) {
        cudaStreamSynchronize(gpu->stream); /* which is also when the pool gives memory back */
        cudaStreamDestroy(gpu->stream);
    }
}

device *backend_open(arena *arena, bool urgent, error *error)
{
    gpu_device *gpu = static_cast<gpu_device *>(arena_alloc(arena, sizeof *gpu));
    gpu->device = {&gpu_ops, arena, error};
    gpu->shared_memory = card_shared_memory;
    gpu->capability = card_capability;
    arena_defer(arena, close_device, gpu);

    const char *doing = "opening a stream";
    int lowest = 0;
    int highest = 0;
    if (!check(error, cudaSetDevice(card_index), doing) ||
        !check(error, cudaDeviceGetStreamPriorityRange(&lowest, &highest), doing) ||
        !check(error, cudaStreamCreateWithPriority(&gpu->stream, cudaStreamNonBlocking, urgent ? highest : lowest),
               doing) ||
        !gpu_open_transfers(gpu))
        return nullptr;
    gpu->tally_parts = static_cast<tally *>(allocate(&gpu->device, TALLY_BLOCKS * sizeof(tally)));
    return gpu->tally_parts ? &gpu->device : nullptr;
}

bool backend_count(int *count, error *error)
{
    int driver = 0;
    *count = 0;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
        return true;
    cudaError_t status = cudaGetDeviceCount(count);
    return status == cudaErrorNoDevice || status == cudaErrorStubLibrary || check(error, status, "being counted");
}

bool backend_start(int index, int threads, backend *backend, error *error)
{
    const char *doing = "starting";
    cudaDeviceProp card;
    uint64_t kept = KEPT_BYTES;
    /* Otherwise the pool may hand a job memory that another has yet to finish with, and make it wait for that. */
    int never = 0;
    int fft_version = 0;
    if (!check(error, cudaSetDevice(index), doing) || !check(error, cudaGetDeviceProperties(&card, index), doing) ||
        !check(error, cudaDeviceGetDefaultMemPool(&card_pool, index), doing) ||
        !check(error, cudaMemPoolSetAttribute(card_pool, cudaMemPoolAttrReleaseThreshold, &kept), doing) ||
        !check(error, cudaMemPoolSetAttribute(card_pool, cudaMemPoolReuseAllowInternalDependencies, &never), doing))
        return false;

    card_index = index;
    card_shared_memory = int(card.sharedMemPerBlockOptin);
    card_capability = 10 * card.major + card.minor;
    backend->machine = {true, 1};
    backend->memory = int64_t(card.totalGlobalMem) - CONTEXT_BYTES - RESERVED_BYTES;
    snprintf(backend->model, sizeof backend->model, "%s", card.name);
    cufftGetVersion(&fft_version);
    int compiler[2] = {};
    nvrtcVersion(&compiler[0], &compiler[1]);
    snprintf(backend->libraries, sizeof backend->libraries, "cuFFT %d, NVRTC %d.%d", fft_version, compiler[0],
             compiler[1]);
    return true;
}

int64_t backend_memory_available(void)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    uint64_t held_before = 0;
    uint64_t held_after = 0;
    /* A job may take or free memory between the calls, which must not look like another program's doing. */
    if (cudaSetDevice(card_index) != cudaSuccess ||
        cudaMemPoolGetAttribute(card_pool, cudaMemPoolAttrReservedMemCurrent, &held_before) != cudaSuccess ||
        cudaMemGetInfo(&free_bytes, &total_bytes) != cudaSuccess ||
        cudaMemPoolGetAttribute(card_pool, cudaMemPoolAttrReservedMemCurrent, &held_after) != cudaSuccess)
        return 0;
    int64_t available = int64_t(free_bytes + GREATER(held_before, held_after));
    return GREATER(LESSER(available, int64_t(total_bytes) - CONTEXT_BYTES) - RESERVED_BYTES, 0);
}

bool backend_is_sound(void)
{
    /* A sticky error comes back from any call that reaches the context. */
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    return cudaSetDevice(card_index) == cudaSuccess && cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess;
}
