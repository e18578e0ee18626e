/* The arithmetic for a neighbour or an atom is written once, on `lanes`. That is one double in a GPU's thread, and a
 * vector of four on the CPU, which so takes four neighbours or atoms at a time. */
#pragma once

#include "sim/pointwise.h"

#ifdef __CUDACC__

enum { LANES = 1 };
typedef double lanes;
#define LANE(value, lane) (value)
#define LANEWISE static __device__ __forceinline__
#define INVERSE_ROOT(x) rsqrt(x)
#define SINCOS_OF_HALF_TURNS(x, sine, cosine) sincospi(x, sine, cosine)

#else

enum { LANES = 4 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
#define LANE(value, lane) (value)[lane]
/* Only what is inlined is built again for wider vectors. */
#define LANEWISE static inline __attribute__((always_inline))
#define INVERSE_ROOT(x) (1 / sqrt(x))
#define SINCOS_OF_HALF_TURNS(x, sine, cosine) sincos((x)*M_PI, sine, cosine)

#endif

LANEWISE lanes lanes_of(double value)
{
    lanes all = {0};
    for (int lane = 0; lane < LANES; lane++)
        LANE(all, lane) = value;
    return all;
}

LANEWISE lanes lanes_exp(lanes value)
{
    for (int lane = 0; lane < LANES; lane++)
        LANE(value, lane) = exp(LANE(value, lane));
    return value;
}

LANEWISE lanes lanes_dot(const lanes u[3], const lanes v[3])
{
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
}
