/* Kernels that are compiled for one job, by NVRTC. The worker keeps them for the jobs that follow. */
#pragma once

#include "gpu/gpu.cuh"

#include <string>
#include <vector>

struct jit_kernel;

/* The source defines `extern "C" __global__ void kernel(...)`, and may include the headers that gpu/CMakeLists.txt
 * lists. */
struct jit_request {
    std::string source;
    int shared_bytes;
    const jit_kernel **kernel; /* which lasts as long as the job */
};

/* Compiles those that are new, side by side. */
bool jit_load(gpu_device *gpu, const std::vector<jit_request> &requests);

struct jit_launch {
    dim3 blocks;
    unsigned threads;
    /* It may start while the kernel before it is still running, and then calls wait_for_kernel_before(). */
    bool overlaps;
};

bool jit_run(gpu_device *gpu, const jit_kernel *kernel, jit_launch launch, void **arguments);

/* Code for a card of this compute capability, such as 90. It needs no card. Empty on failure. */
std::string jit_compile(const std::string &source, int capability, error *error);
