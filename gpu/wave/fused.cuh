/* Fused passes, for axes that are powers of two. The kernels are in jit/, and are compiled for each grid. */
#pragma once

#include "gpu/wave/solver.cuh"

/* How the kernels along one axis spread their lines over threads. */
struct fused_shape {
    int points; /* of a line, with its mirror image between walls */
    int each;   /* values in a thread */
    int lines;  /* in a block */
    int shared_bytes;
    bool keeps_twiddles; /* in registers */

    int threads() const
    {
        return lines * points / each;
    }
};

struct fused_kernel {
    fused_shape shape;
    const jit_kernel *compiled;
};

struct fused {
    fused_kernel passes[3], spectra[3];
    void *twiddles[3], *factors[3];

    /* A few packets leave most of the card idle, so there all of it works out a moving potential ahead of them. */
    int64_t stages_ahead; /* or 0 */
    void *potentials_ahead;
};

/* Chooses the kernels, and asks for them. NULL if the grid does not suit, or the card has too little shared memory. */
fused *fused_plan(const wave_solver *outline, const gpu_device *gpu, std::vector<jit_request> *requests);

/* The axis of the pass that kicks at a stage of a stretch. */
int fused_kick_axis(const wave_system &system, int64_t stage);

/* Once the kernels are loaded. */
bool fused_open(gpu_solver *own);

/* After the plain tables have been made. */
bool fused_set_step(gpu_solver *own);

/* In 1D: all of leapfrog(). */
bool fused_leapfrog_in_place(gpu_solver *own, int64_t first, int64_t end);

/* In 2D and 3D. A stage leaves its drift along one axis for the next to do, or for fused_end_stages(). */
bool fused_stage(gpu_solver *own, int64_t stage, bool is_first);
bool fused_end_stages(gpu_solver *own, int64_t end, bool closes_stretch);

bool fused_drift(gpu_solver *own, int64_t stage);

/* On a periodic grid. */
bool fused_transform(gpu_solver *own, void *array, int sign);
bool fused_sum_spectrum(gpu_solver *own, const void *psi, int axis, tally *totals);
