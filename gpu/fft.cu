/* Making a plan takes up to hundreds of milliseconds, so the worker keeps those that jobs have finished with. A kept
 * plan holds no work area: each job brings its own. */
#include "gpu/fft.cuh"

#include <algorithm>
#include <cufft.h>
#include <list>
#include <mutex>

enum { MOST_KEPT_PLANS = 32 };

struct plan {
    fft_shape shape;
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

static bool is_same(const fft_shape &a, const fft_shape &b)
{
    return a.dimensions == b.dimensions && std::equal(a.points, a.points + 3, b.points) && a.count == b.count &&
           a.is_single == b.is_single && a.is_interleaved == b.is_interleaved;
}

static bool take_kept(plan *wanted)
{
    std::lock_guard<std::mutex> guard(kept_lock);
    auto found = std::find_if(kept.begin(), kept.end(),
                              [&](const plan &candidate) { return is_same(candidate.shape, wanted->shape); });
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
    std::unique_lock<std::mutex> guard(kept_lock);
    kept.push_front(finished->plan);
    if (kept.size() <= MOST_KEPT_PLANS)
        return;
    cufftHandle oldest = kept.back().handle;
    kept.pop_back();
    guard.unlock(); /* since this may wait for the card */
    cufftDestroy(oldest);
}

static bool make(gpu_device *gpu, plan *plan)
{
    const char *doing = "planning a transform";
    if (!check(gpu, cufftCreate(&plan->handle), doing))
        return false;
    fft_shape &shape = plan->shape;
    long long *layout = shape.is_interleaved ? shape.points : nullptr; /* with none, cuFFT ignores the strides */
    long long stride = shape.is_interleaved ? shape.count : 1;
    long long distance = shape.is_interleaved ? 1 : 0;
    bool ok = check(gpu, cufftSetAutoAllocation(plan->handle, 0), doing) &&
              check(gpu,
                    cufftMakePlanMany64(plan->handle, shape.dimensions, shape.points, layout, stride, distance, layout,
                                        stride, distance, shape.is_single ? CUFFT_C2C : CUFFT_Z2Z, shape.count,
                                        &plan->work_bytes),
                    doing);
    if (!ok)
        cufftDestroy(plan->handle);
    return ok;
}

static fft *open_one(gpu_device *gpu, fft_shape shape)
{
    fft *opened = static_cast<fft *>(arena_alloc(gpu->device.arena, sizeof *opened));
    *opened = {gpu, {shape}};
    if (!take_kept(&opened->plan) && !make(gpu, &opened->plan))
        return nullptr;
    arena_defer(gpu->device.arena, keep, opened);
    return opened;
}

bool fft_open(gpu_device *gpu, const fft_shape *shapes, int count, fft **opened)
{
    size_t work_bytes = 0;
    for (int i = 0; i < count; i++) {
        auto same = std::find_if(shapes, shapes + i, [&](const fft_shape &shape) { return is_same(shape, shapes[i]); });
        opened[i] = same < shapes + i ? opened[same - shapes] : open_one(gpu, shapes[i]);
        if (!opened[i])
            return false;
        work_bytes = GREATER(work_bytes, opened[i]->plan.work_bytes);
    }
    const char *doing = "setting up a transform";
    void *work = gpu->device.ops->allocate(&gpu->device, work_bytes);
    bool ok = work != nullptr;
    for (int i = 0; ok && i < count; i++)
        ok = check(gpu, cufftSetWorkArea(opened[i]->plan.handle, work), doing) &&
             check(gpu, cufftSetStream(opened[i]->plan.handle, gpu->stream), doing);
    return ok;
}

bool fft_run(fft *fft, void *array, int sign)
{
    static_assert(CUFFT_FORWARD == -1 && CUFFT_INVERSE == 1);
    auto singles = static_cast<cufftComplex *>(array);
    auto doubles = static_cast<cufftDoubleComplex *>(array);
    return check(fft->gpu,
                 fft->plan.shape.is_single ? cufftExecC2C(fft->plan.handle, singles, singles, sign)
                                           : cufftExecZ2Z(fft->plan.handle, doubles, doubles, sign),
                 "transforming");
}
