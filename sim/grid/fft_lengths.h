/* What planning knows of a Fourier transform from its length, before FFTW or cuFFT has been asked. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    FFT_AWKWARD_TIME = 3, /* how many times as long an awkward length takes */
    FFT_AWKWARD_ROOM = 8, /* and how many copies of its data it may work in, where others need at most one */
};

/* What is left of a length without the prime factors that the libraries are best at. */
static inline int64_t fft_rough_part(int64_t length)
{
    enum { LARGEST_EASY_FACTOR = 7 };
    for (int factor = 2; factor <= LARGEST_EASY_FACTOR; factor++)
        while (length % factor == 0)
            length /= factor;
    return length;
}

/* A length with a large prime factor may be padded to a power of two. */
static inline bool fft_is_awkward(int64_t length)
{
    enum { LARGEST_DIRECT_FACTOR = 127 };
    return fft_rough_part(length) > LARGEST_DIRECT_FACTOR;
}

/* The most copies of the data that cuFFT asks for as a work area, for one axis of a transform of so many. That of CUDA
 * 13.0 asks for none at any short, smooth multiple of 8, but does at 75, 98, 500 and 1344. It can be told to do
 * without, but that takes twice the time at some lengths and spoils the plan at others. */
static inline int fft_copies_on_a_gpu(int64_t length, int dimensions)
{
    enum { SHORT_AXIS = 512, SHORT_LINE = 1024, LONGEST_UNPADDED = 2048 };
    if (length > LONGEST_UNPADDED)
        return fft_is_awkward(length) ? FFT_AWKWARD_ROOM : 1;
    return fft_rough_part(length) > 1 || length % 8 != 0 || length > (dimensions > 1 ? SHORT_AXIS : SHORT_LINE);
}
