/* Fourier transforms of 2 to 16 values in one thread's registers. Every index is known to the compiler, so the
 * shuffling costs nothing. SIGN is that of the exponent: −1 forward, +1 back. */
#pragma once

#include "gpu/gpu.cuh"

/* z · exp(SIGN · 2πi · sixteenths/16) */
template <int SIGN>
__device__ __forceinline__ complex128 turned(complex128 z, int sixteenths)
{
    const double cosines[5] = {1, 0.92387953251128675613, 0.70710678118654752440, 0.38268343236508977173, 0};
    if (sixteenths & 8)
        z = {-z.re, -z.im};
    if (sixteenths & 4)
        z = {-SIGN * z.im, SIGN * z.re};
    int rest = sixteenths & 3;
    return rest == 0 ? z : complex_multiply(z, {cosines[rest], SIGN * cosines[4 - rest]});
}

template <int SIZE, int SIGN>
__device__ __forceinline__ void butterfly(complex128 *v)
{
    if constexpr (SIZE == 2) {
        complex128 sum = complex_add(v[0], v[1]);
        v[1] = complex_subtract(v[0], v[1]);
        v[0] = sum;
    } else {
        /* Cooley and Tukey: transforms down the columns of a table, a turn, and transforms along its rows. */
        constexpr int ROWS = SIZE == 16 ? 4 : 2;
        constexpr int COLUMNS = SIZE / ROWS;
        complex128 table[ROWS][COLUMNS];
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            complex128 column[ROWS];
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                column[r] = v[r * COLUMNS + c];
            butterfly<ROWS, SIGN>(column);
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                table[r][c] = turned<SIGN>(column[r], r * c * (16 / SIZE));
        }
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            butterfly<COLUMNS, SIGN>(table[r]);
#pragma unroll
            for (int c = 0; c < COLUMNS; c++)
                v[c * ROWS + r] = table[r][c];
        }
    }
}
