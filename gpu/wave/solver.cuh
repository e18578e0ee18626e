/* A wave's solver on a GPU. ops.cu takes steps plainly, with cuFFT; resident.cu does the same for a small 1D packet in
 * one kernel. */
#pragma once

#include "gpu/fft.cuh"

extern "C" {
#include "sim/wave/ops.h"
}

/* The resident kernel's tables, on the device. */
struct resident_tables {
    complex128 *twiddles;      /* exp(−2πi j/points) */
    complex128 *drift_factors; /* in the order in which its threads hold the spectrum */
    complex128 *kick_factors;  /* a whole step's, without interaction */
};

struct wave_solver {
    gpu_device *gpu;
    wave_system system;
    struct fft *fft;
    double step;
    double *device_step; /* a graph's kernels read it from here, so one graph serves every length of step */
    cudaGraphExec_t graph;
    const struct resident_kernel *resident; /* NULL if there is none for this grid on this card */
    resident_tables tables;
};

/* Sets solver->resident if a kernel serves. False is an error. */
bool resident_open(wave_solver *solver);
bool resident_set_step(wave_solver *solver);
bool resident_leapfrog(wave_solver *solver, int64_t count);
