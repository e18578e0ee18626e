/* The three ways to step a box. box.cu picks among them. */
#pragma once

#include "gpu/heat/steps/steps.cuh"
#include "gpu/heat/steps/tiling.cuh"

struct box_stepper {
    gpu_device *gpu;
    int multiprocessors;

    /* One pass, which takes from `fewest_steps` to `most_steps`. NULL if the box takes them all singly. */
    bool (*take_several)(const box_stepper *stepper, const heat_box *box, const void *from, void *to, int steps);
    int fewest_steps, most_steps;
    box_tiling tiling;
    int64_t most_blocks; /* in a launch of a sweep */
    bool overlaps;       /* a launch is set up while the one before it still runs */
};

/* Each fills in the stepper, unless the box does not suit it. */
bool box_plan_sweeps(box_stepper *stepper, const heat_box *box);
bool box_plan_bricks(box_stepper *stepper, const heat_box *box, bool has_fast_arithmetic);

bool box_take_one(gpu_device *gpu, const heat_box *box, const void *from, void *to);

/* Fits the stepper to a kernel that calls await_launch_before(). False if the card has too little shared memory. */
template <class Kernel>
bool box_prepare(box_stepper *stepper, Kernel kernel, int shared_bytes)
{
    cudaFuncAttributes built;
    if (shared_bytes > stepper->gpu->shared_memory ||
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes) ||
        cudaFuncGetAttributes(&built, kernel))
        return false;
    stepper->overlaps = built.ptxVersion >= 90; /* only then does the kernel wait for the one before */
    return true;
}

template <class Kernel, class... Arguments>
bool box_launch(const box_stepper *stepper, Kernel kernel, dim3 blocks, dim3 threads, size_t shared_bytes,
                const Arguments &...arguments)
{
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {blocks, threads, shared_bytes, stepper->gpu->stream, &overlap, stepper->overlaps};
    return gpu_check(stepper->gpu, cudaLaunchKernelEx(&config, kernel, arguments...), "starting a kernel");
}

/* Only after this may a kernel touch memory. */
__device__ __forceinline__ void await_launch_before()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class Real>
step_rates<Real> box_rates(const heat_box *box)
{
    return {{Real(box->rate[0]), Real(box->rate[1]), Real(box->rate[2])}};
}

/* The account of the cell at x, y, z on the first of these sides, a bit for each, that has accounts. A thread books all
 * its heat there, and since no other thread owns that cell, none other writes to it. */
__device__ inline heat_account *box_own_account(const heat_box &box, unsigned sides, int x, int y, int z)
{
    const int64_t j[3] = {x, y, z};
#pragma unroll
    for (int side = 0; side < HEAT_SIDES; side++)
        if ((sides >> side & 1) && box.faces[side].accounts > 0)
            return box_account(&box, side, j);
    return nullptr;
}

/* What a thread's cells get from ghosts during a launch. These two sums need no test of a sign. */
struct box_ledger {
    double net = 0, gross = 0;

    __device__ void book(double gain)
    {
        net += gain;
        gross += fabs(gain);
    }

    template <class Real>
    __device__ Real ghost_gain(const box_face &face, double rate, Real T, bool is_owned)
    {
        double gain = rounded_product(rate, box_ghost_excess(&face, T));
        if (is_owned)
            book(gain);
        return Real(gain);
    }

    __device__ void pay_into(heat_account *account) const
    {
        if (account) {
            account->in += (gross + net) / 2;
            account->out += (gross - net) / 2;
        }
    }
};
