/* One line of the grid in a block's registers, and its Fourier transform. layout.cuh explains the stages.
 *
 * A block has LINES lines along AXIS. Along the last axis, neighbouring threads hold neighbouring points of one line.
 * Along any other they hold the same point of neighbouring lines. Either way a warp reads whole runs of memory. */
#pragma once

#include "gpu/wave/jit/layout.cuh"
#include "gpu/wave/jit/number.cuh"
#include "sim/wave/physics.h"

constexpr int WARP = 32;
constexpr int POINTS = GRID[AXIS] * (HAS_WALLS ? 2 : 1);
constexpr int LINE_THREADS = POINTS / EACH;
constexpr int THREADS = LINES * LINE_THREADS;
constexpr int OWN = HAS_WALLS ? EACH / 2 : EACH; /* the rest are the mirror image */
constexpr int64_t SIZE = int64_t(GRID[0]) * GRID[1] * GRID[2];
constexpr int STRIDE = (AXIS < 1 ? GRID[1] : 1) * (AXIS < 2 ? GRID[2] : 1);
constexpr int MEMBER_LINES = SIZE / GRID[AXIS];
constexpr unsigned WARP_MASK = THREADS < WARP ? (1U << THREADS % WARP) - 1 : ~0U;

/* Where a thread's values are. */
struct seat {
    int thread; /* within its line */
    int j[3];   /* of its first value. The others follow LINE_THREADS apart along AXIS. */
    int64_t member;
    int64_t index;
    bool is_spare; /* in 1D, the last block may have more lines than there are members */
    number *shared;
};

INLINE seat find_seat(const wave_system &system)
{
    extern __shared__ number shared[];
    int line = STRIDE == 1 ? threadIdx.x / LINE_THREADS : threadIdx.x % LINES;
    int thread = STRIDE == 1 ? threadIdx.x % LINE_THREADS : threadIdx.x / LINES;
    unsigned of_all = blockIdx.x * LINES + line;
    unsigned member = DIMENSIONS == 1 ? min(of_all, unsigned(system.members - 1)) : blockIdx.x * LINES / MEMBER_LINES;
    unsigned of_member = of_all % MEMBER_LINES;
    uint64_t index = (uint64_t(of_member / STRIDE) * GRID[AXIS] + thread) * STRIDE + of_member % STRIDE;
    constexpr int NY = GRID[1], NZ = GRID[2];
    return {thread,
            {int(index / NZ / NY), int(index / NZ % NY), int(index % NZ)},
            member,
            int64_t(member * SIZE + index),
            DIMENSIONS == 1 && of_all != member,
            shared + (STRIDE == 1 ? line * padded(EACH, POINTS) : line)};
}

/* How far a thread's j-th value is from its first, in memory. */
INLINE constexpr int64_t apart(int j)
{
    return int64_t(j) * LINE_THREADS * STRIDE;
}

INLINE number &shared_at(const seat &seat, int first_place, int further)
{
    return seat.shared[(padded(EACH, first_place) + padded(EACH, further)) * (STRIDE == 1 ? 1 : LINES)];
}

/* For so many neighbouring threads of each line. */
template <int PARTNERS>
INLINE void meet()
{
    if constexpr (PARTNERS * (STRIDE == 1 ? 1 : LINES) > WARP)
        __syncthreads();
    else
        __syncwarp(WARP_MASK);
}

/* A thread writes only where it last read, so one barrier is enough. */
template <int FROM, int TO>
INLINE void exchange(number (&v)[EACH], const seat &seat)
{
    UNROLLED
    for (int j = 0; j < EACH; j++)
        shared_at(seat, place_in_stage(FROM, EACH, seat.thread, 0), place_in_stage(FROM, EACH, 0, j)) = v[j];
    meet<(FROM > TO ? FROM : TO) / EACH>();
    UNROLLED
    for (int j = 0; j < EACH; j++)
        v[j] = shared_at(seat, place_in_stage(TO, EACH, seat.thread, 0), place_in_stage(TO, EACH, 0, j));
}

/* Between walls, the second half of the line is minus the first, backwards. */
INLINE void mirror(number (&v)[EACH], const seat &seat)
{
    UNROLLED
    for (int j = 0; j < OWN; j++)
        shared_at(seat, seat.thread, j * LINE_THREADS) = number{-v[j].re, -v[j].im};
    meet<LINE_THREADS>();
    UNROLLED
    for (int j = 0; j < OWN; j++)
        v[EACH - 1 - j] = shared_at(seat, LINE_THREADS - 1 - seat.thread, j * LINE_THREADS);
    meet<LINE_THREADS>();
}

/* One stage and all those inside it. */
template <int SPAN, bool IS_INNERMOST = (SPAN <= EACH)>
struct stages {
    static constexpr int GAP = SPAN / EACH;
    const number *table;
    number kept[KEEPS_TWIDDLES ? EACH : 1];
    stages<GAP> inner;

    __forceinline__ stages(const number *twiddles, const seat &seat)
        : table(twiddles + seat.thread % GAP), inner(twiddles + SPAN, seat)
    {
        if constexpr (KEEPS_TWIDDLES)
            UNROLLED
        for (int j = 1; j < EACH; j++)
            kept[j] = table[j * GAP];
    }

    /* In double precision, the product of two twiddles is exact enough, and cheaper than reading a third. */
    template <int SIGN>
    __forceinline__ void turn(number (&v)[EACH]) const
    {
        auto with_sign = [](number w) { return SIGN < 0 ? w : conjugate(w); };
        UNROLLED
        for (int j = 1; j < EACH; j++) {
            if constexpr (KEEPS_TWIDDLES)
                v[j] = v[j] * with_sign(kept[j]);
            else if (sizeof(real) == sizeof(double) && j > 4 && j % 4)
                v[j] = v[j] * with_sign(table[j / 4 * 4 * GAP] * table[j % 4 * GAP]);
            else
                v[j] = v[j] * with_sign(table[j * GAP]);
        }
    }

    __forceinline__ void forward(number (&v)[EACH], const seat &seat) const
    {
        butterfly<EACH, -1>(v);
        turn<-1>(v);
        exchange<SPAN, GAP>(v, seat);
        inner.forward(v, seat);
    }

    __forceinline__ void back(number (&v)[EACH], const seat &seat) const
    {
        inner.back(v, seat);
        exchange<GAP, SPAN>(v, seat);
        turn<+1>(v);
        butterfly<EACH, +1>(v);
    }
};

/* Here a thread holds whole runs. */
template <int SPAN>
struct stages<SPAN, true> {
    stages(const number *, const seat &)
    {
    }

    __forceinline__ void forward(number (&v)[EACH], const seat &) const
    {
        UNROLLED
        for (int first = 0; first < EACH; first += SPAN)
            butterfly<SPAN, -1>(v + first);
    }

    __forceinline__ void back(number (&v)[EACH], const seat &) const
    {
        UNROLLED
        for (int first = 0; first < EACH; first += SPAN)
            butterfly<SPAN, +1>(v + first);
    }
};

/* Which harmonic a thread's j-th value is, after the transform. */
INLINE int harmonic_of(const seat &seat, int j)
{
    int harmonic = 0;
    int place = seat.thread * EACH + j;
    UNROLLED
    for (int span = POINTS, weight = 1; span > 1; weight *= EACH) {
        span /= span < EACH ? span : EACH;
        harmonic += unsigned(place) / span % EACH * weight;
        place = unsigned(place) % span;
    }
    return harmonic;
}

/* Lets the next kernel take its place on the card early, where it waits in turn. */
INLINE void wait_for_kernel_before()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}
