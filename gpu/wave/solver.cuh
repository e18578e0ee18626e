/* A wave's solver on a GPU. tasks.cu has its loops, and solver.cu its steps: by the fused passes of fused.cu where the
 * grid suits them, and otherwise the plain ones, with cuFFT. */
#pragma once

#include "gpu/fft.cuh"
#include "gpu/jit.cuh"

extern "C" {
#include "sim/wave/solver.h"
}

struct gpu_solver {
    wave_solver solver;
    gpu_device *gpu;
    fft *ffts[WAVE_WHOLE + 1]; /* NULL where the fused kernels do that too */
    const jit_kernel *move;
    struct fused *fused; /* or NULL */
    cudaGraphExec_t graph;
};

inline gpu_solver *gpu_solver_of(wave_solver *solver)
{
    return reinterpret_cast<gpu_solver *>(solver);
}

bool wave_apply_on_gpu(wave_solver *solver, wave_action action, const wave_task *task);
bool wave_sum_on_gpu(wave_solver *solver, enum wave_summation sum, const wave_task *task, tally *totals);

/* Stores the potential as it is at so many stages in a row, one after another. */
bool wave_move_on_gpu(gpu_solver *own, void *potentials, int64_t stage, int64_t count);

/* Source for the structs moving_potential and moving_interaction, and the flags that say whether to use them. It is
 * the same for all jobs in which nothing moves. */
std::string wave_moving_source(const wave_solver *solver);
