/* Loading, keeping and launching compiled kernels. Only CUDA's driver can do that in every toolkit that is supported,
 * and it is opened at run time, so that the worker still starts on a box without one. */
#include "gpu/jit.cuh"

#include <cuda.h>
#include <dlfcn.h>
#include <future>
#include <list>
#include <memory>
#include <mutex>

enum { MOST_KEPT_KERNELS = 128 };

#define DRIVER_FUNCTION(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(dlsym(library, #name))

struct driver {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    DRIVER_FUNCTION(cuModuleLoadData);
    DRIVER_FUNCTION(cuModuleUnload);
    DRIVER_FUNCTION(cuModuleGetFunction);
    DRIVER_FUNCTION(cuFuncSetAttribute);
    DRIVER_FUNCTION(cuLaunchKernelEx);
};

/* A job has a device only if the driver is there, and as new as the toolkit's major version. */
static const driver &the_driver()
{
    static const driver opened;
    return opened;
}

struct jit_kernel {
    std::string source;
    int shared_bytes;
    CUmodule module;
    CUfunction function;

    ~jit_kernel()
    {
        if (module)
            the_driver().cuModuleUnload(module);
    }
};

using shared_kernel = std::shared_ptr<jit_kernel>;

static std::mutex kept_lock;
/* The most recently used first. It is never destroyed, since the driver may be gone by then. */
static std::list<shared_kernel> &kept = *new std::list<shared_kernel>;

/* The driver's codes are the runtime's too. */
static bool check(gpu_device *gpu, CUresult status, const char *doing)
{
    return gpu_check(gpu, cudaError_t(status), doing);
}

static shared_kernel find_kept(const std::string &source)
{
    std::lock_guard<std::mutex> guard(kept_lock);
    for (auto entry = kept.begin(); entry != kept.end(); ++entry) {
        if ((*entry)->source == source) {
            kept.splice(kept.begin(), kept, entry);
            return kept.front();
        }
    }
    return nullptr;
}

static shared_kernel load(gpu_device *gpu, const jit_request &request, const std::string &code)
{
    const char *doing = "loading a kernel";
    const driver &cuda = the_driver();
    shared_kernel kernel(new jit_kernel{request.source, request.shared_bytes});
    if (!check(gpu, cuda.cuModuleLoadData(&kernel->module, code.data()), doing) ||
        !check(gpu, cuda.cuModuleGetFunction(&kernel->function, kernel->module, "kernel"), doing) ||
        !check(gpu,
               cuda.cuFuncSetAttribute(kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       request.shared_bytes),
               doing))
        return nullptr;
    shared_kernel oldest; /* It goes after the lock does, since unloading it may wait for the card. */
    std::lock_guard<std::mutex> guard(kept_lock);
    kept.push_front(kernel);
    if (kept.size() > MOST_KEPT_KERNELS) {
        oldest = kept.back();
        kept.pop_back();
    }
    return kernel;
}

struct loan {
    cudaStream_t stream;
    std::vector<shared_kernel> kernels;
};

static void end_loan(void *thing)
{
    cudaStreamSynchronize(static_cast<loan *>(thing)->stream);
    delete static_cast<loan *>(thing);
}

bool jit_load(gpu_device *gpu, const std::vector<jit_request> &requests)
{
    loan *lent = new loan{gpu->stream};
    arena_defer(gpu->device.arena, end_loan, lent);
    std::vector<error> errors(requests.size());
    std::vector<std::future<std::string>> codes(requests.size());
    for (size_t i = 0; i < requests.size(); i++) {
        lent->kernels.push_back(find_kept(requests[i].source));
        if (!lent->kernels[i])
            codes[i] = std::async(std::launch::async | std::launch::deferred, jit_compile, requests[i].source,
                                  gpu->capability, &errors[i]);
    }
    for (size_t i = 0; i < requests.size(); i++) {
        if (!lent->kernels[i]) {
            std::string code = codes[i].get();
            if (code.empty())
                *gpu->device.error = errors[i];
            if (code.empty() || !(lent->kernels[i] = load(gpu, requests[i], code)))
                return false;
        }
        *requests[i].kernel = lent->kernels[i].get();
    }
    return true;
}

bool jit_run(gpu_device *gpu, const jit_kernel *kernel, jit_launch launch, void **arguments)
{
    /* Cards can overlap kernels from Hopper on, and graphs can record that from this toolkit on. */
    bool overlaps = launch.overlaps && gpu->capability >= 90 && CUDA_VERSION >= 12030;
    CUlaunchAttribute overlap = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    overlap.value.programmaticStreamSerializationAllowed = 1;
    CUlaunchConfig config = {
        launch.blocks.x, launch.blocks.y, launch.blocks.z, launch.threads, 1, 1, unsigned(kernel->shared_bytes),
        gpu->stream,     &overlap,        overlaps};
    return check(gpu, the_driver().cuLaunchKernelEx(&config, kernel->function, arguments, nullptr),
                 "starting a kernel");
}
