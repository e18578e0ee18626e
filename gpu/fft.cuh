/* Complex transforms of a whole grid, by cuFFT. */
#pragma once

#include "gpu/gpu.cuh"

#include <cufft.h>

struct fft;

/* A plan for the job alone, on its stream, until its arena is released. */
fft *fft_open(gpu_device *gpu, const grid *grid);

/* `direction` is CUFFT_FORWARD or CUFFT_INVERSE. Neither scales. */
bool fft_run(fft *fft, complex128 *from, complex128 *to, int direction);
