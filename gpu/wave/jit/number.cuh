/* Complex numbers in the kernel's precision, `real`, and Fourier transforms of up to 32 of them in one thread. */
#pragma once

#include "gpu/expression/jit/flat_functions.cuh"

#define INLINE static __forceinline__
#define UNROLLED _Pragma("unroll")

struct alignas(2 * sizeof(real)) number {
    real re, im;
};

INLINE number operator+(number a, number b)
{
    return {a.re + b.re, a.im + b.im};
}

INLINE number operator-(number a, number b)
{
    return {a.re - b.re, a.im - b.im};
}

INLINE number operator*(number a, number b)
{
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINE number operator*(number a, real b)
{
    return {a.re * b, a.im * b};
}

INLINE number conjugate(number a)
{
    return {a.re, -a.im};
}

/* exp(iπ/2 · quarters) */
INLINE number phase_of(real quarters)
{
    if constexpr (sizeof(real) == sizeof(float)) {
        float sine, cosine;
        sincospif(quarters / 2, &sine, &cosine);
        return {cosine, sine};
    }
    complex128 phase = flat_phase(quarters);
    return {real(phase.re), real(phase.im)};
}

/* z · exp(SIGN · 2πi · turn/32). The cosine is factored out, to become part of the next addition. */
template <int SIGN>
INLINE number turned(number z, int turn)
{
    const double cosines[9] = {1,
                               0.98078528040323044913,
                               0.92387953251128675613,
                               0.83146961230254523708,
                               0.70710678118654752440,
                               0.55557023301960222474,
                               0.38268343236508977173,
                               0.19509032201612826785,
                               0};
    if (turn & 16)
        z = {-z.re, -z.im};
    if (turn & 8)
        z = {-SIGN * z.im, SIGN * z.re};
    int rest = turn & 7;
    if (rest == 0)
        return z;
    real tangent = real(SIGN * cosines[8 - rest] / cosines[rest]);
    return number{z.re - tangent * z.im, z.im + tangent * z.re} * real(cosines[rest]);
}

/* Every index is known to the compiler, so the shuffling costs nothing. SIGN is that of the exponent. */
template <int SIZE, int SIGN>
INLINE void butterfly(number *v)
{
    if constexpr (SIZE == 2) {
        number sum = v[0] + v[1];
        v[1] = v[0] - v[1];
        v[0] = sum;
    } else {
        /* Cooley and Tukey: transforms down the columns of a table, a turn, and transforms along its rows. */
        constexpr int ROWS = SIZE >= 16 ? 4 : 2;
        constexpr int COLUMNS = SIZE / ROWS;
        number table[ROWS][COLUMNS];
        UNROLLED
        for (int c = 0; c < COLUMNS; c++) {
            number column[ROWS];
            UNROLLED
            for (int r = 0; r < ROWS; r++)
                column[r] = v[r * COLUMNS + c];
            butterfly<ROWS, SIGN>(column);
            UNROLLED
            for (int r = 0; r < ROWS; r++)
                table[r][c] = turned<SIGN>(column[r], r * c * (32 / SIZE));
        }
        UNROLLED
        for (int r = 0; r < ROWS; r++) {
            butterfly<COLUMNS, SIGN>(table[r]);
            UNROLLED
            for (int c = 0; c < COLUMNS; c++)
                v[c * ROWS + r] = table[r][c];
        }
    }
}
