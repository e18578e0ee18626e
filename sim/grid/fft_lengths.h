/* What planning knows of a Fourier transform from its length, before FFTW or cuFFT has been asked. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    FFT_AWKWARD_TIME = 3, /* how many times as long an awkward length takes */
    FFT_AWKWARD_ROOM = 8, /* and how many copies of its data it may work in, where others need at most one */
};

/* A length with a large prime factor may be padded to a power of two. */
static inline bool fft_is_awkward(int64_t length)
{
    enum { LARGEST_EASY_FACTOR = 7, LARGEST_DIRECT_FACTOR = 127 };
    for (int factor = 2; factor <= LARGEST_EASY_FACTOR; factor++)
        while (length % factor == 0)
            length /= factor;
    return length > LARGEST_DIRECT_FACTOR;
}

/* Whether cuFFT is told to do without a work area. It could on a grid of longer axes too, but in twice the time. */
static inline bool fft_stays_in_place(int dimensions, int64_t longest)
{
    return longest <= (dimensions == 1 ? 2048 : 512);
}
