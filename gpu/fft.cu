/* Making a plan takes up to hundreds of milliseconds, so the worker keeps those that jobs have finished with. A kept
 * plan holds no work area: each job brings its own. */
#include "gpu/fft.cuh"

#include <algorithm>
#include <array>
#include <list>
#include <mutex>

enum { MOST_KEPT_PLANS = 16 };

struct plan {
    int dimensions;
    std::array<long long, 3> points;
    cufftHandle handle;
    size_t work_bytes;
};

struct fft {
    gpu_device *gpu;
    struct plan plan;
};

static std::mutex kept_lock;
static std::list<plan> kept; /* the most recently used first */

static bool check(gpu_device *gpu, cufftResult status, const char *doing)
{
    if (status == CUFFT_ALLOC_FAILED)
        return gpu_check(gpu, cudaErrorMemoryAllocation, doing);
    return status == CUFFT_SUCCESS ||
           fail(gpu->device.error, ERROR_SYSTEM, "The GPU failed while %s: cuFFT error %d.", doing, int(status));
}

static bool take_kept(plan *wanted)
{
    std::lock_guard<std::mutex> guard(kept_lock);
    auto found = std::find_if(kept.begin(), kept.end(), [&](const plan &candidate) {
        return candidate.dimensions == wanted->dimensions && candidate.points == wanted->points;
    });
    if (found == kept.end())
        return false;
    *wanted = *found;
    kept.erase(found);
    return true;
}

static void keep(void *thing)
{
    fft *finished = static_cast<fft *>(thing);
    cudaStreamSynchronize(finished->gpu->stream);
    std::lock_guard<std::mutex> guard(kept_lock);
    kept.push_front(finished->plan);
    if (kept.size() > MOST_KEPT_PLANS) {
        cufftDestroy(kept.back().handle);
        kept.pop_back();
    }
}

static bool make(gpu_device *gpu, plan *plan)
{
    const char *doing = "planning a transform";
    if (!check(gpu, cufftCreate(&plan->handle), doing))
        return false;
    bool ok = check(gpu, cufftSetAutoAllocation(plan->handle, 0), doing) &&
              check(gpu,
                    cufftMakePlanMany64(plan->handle, plan->dimensions, plan->points.data(), nullptr, 1, 0, nullptr, 1,
                                        0, CUFFT_Z2Z, 1, &plan->work_bytes),
                    doing);
    if (!ok)
        cufftDestroy(plan->handle);
    return ok;
}

fft *fft_open(gpu_device *gpu, const grid *grid)
{
    device *device = &gpu->device;
    fft *opened = static_cast<fft *>(arena_alloc(device->arena, sizeof *opened));
    *opened = {gpu, {grid->dimensions, {grid->points[0], grid->points[1], grid->points[2]}}};
    if (!take_kept(&opened->plan) && !make(gpu, &opened->plan))
        return nullptr;
    arena_defer(device->arena, keep, opened);

    const char *doing = "setting up a transform";
    void *work = device->ops->allocate(device, opened->plan.work_bytes);
    bool ok = work && check(gpu, cufftSetWorkArea(opened->plan.handle, work), doing) &&
              check(gpu, cufftSetStream(opened->plan.handle, gpu->stream), doing);
    return ok ? opened : nullptr;
}

bool fft_run(fft *fft, complex128 *from, complex128 *to, int direction)
{
    return check(fft->gpu,
                 cufftExecZ2Z(fft->plan.handle, reinterpret_cast<cufftDoubleComplex *>(from),
                              reinterpret_cast<cufftDoubleComplex *>(to), direction),
                 "transforming");
}
