/* A fused pass: kicks, and drifts along one axis, with each line read and written once.
 *
 * In 1D a pass takes thousands of steps, and the packet never leaves its multiprocessor. What bounds it is that one's
 * double-precision units and shared memory, about equally. In 2D and 3D a pass ends one drift, kicks, and begins the
 * next, and memory bounds it too. The plain twin is wave_plain_leapfrog(). fused_plan.cu puts the constants before
 * this. */
#pragma once

#include "gpu/wave/jit/line.cuh"

constexpr double QUARTERS_PER_RADIAN = 1 / M_PI_2;

struct alignas(sizeof(real) << POTENTIAL_IS_COMPLEX) potential_value {
    real parts[1 + POTENTIAL_IS_COMPLEX];
};

/* Where a stretch has got to. */
struct moment {
    wave_clock clock;
    int64_t stage;
    int in_step;
    const potential_value *potential; /* at the thread's first point, unless it is worked out here */
};

/* V/ħ at a thread's points, and the coupling. */
struct kick_terms {
    const wave_system &system;
    const seat &at;
    const wave_member &member;
    moving_potential potential;
    moving_interaction interaction;

    __forceinline__ kick_terms(const wave_system &system, const seat &seat)
        : system(system), at(seat), member(system.member[seat.member]),
          potential(POTENTIAL_MOVES ? system.potentials[seat.member].code : nullptr),
          interaction(COUPLING_MOVES ? system.interactions[seat.member].code : nullptr)
    {
    }

    __forceinline__ void set_time(const moment &now)
    {
        double time = wave_kick_time(&system.scheme, &now.clock, now.stage, now.stage / STAGES, now.in_step);
        potential.set_time(time);
        interaction.set_time(time);
    }

    __forceinline__ double coupling() const
    {
        return COUPLING_MOVES ? wave_coupling_of(&member, interaction.at(0, 0, 0).re) : member.coupling;
    }

    /* What turns rate() into V/ħ. In double precision that is left for the kick, which multiplies anyway. */
    __forceinline__ double unit() const
    {
        return POTENTIAL_MOVES && sizeof(real) == sizeof(double) ? member.per_hbar : 1;
    }

    __forceinline__ int along(int axis, int j) const
    {
        return at.j[axis] + (axis == AXIS ? j * LINE_THREADS : 0);
    }

    __forceinline__ double coordinate(int axis, int j) const
    {
        return axis < DIMENSIONS ? __ldg(&system.coordinates[axis][along(axis, j)]) : 0;
    }

    __forceinline__ number rate(const moment &now, int j) const
    {
        if constexpr (POTENTIAL_MOVES) {
            complex128 value = potential.at(coordinate(0, j), coordinate(1, j), coordinate(2, j));
            double factor = sizeof(real) == sizeof(double) ? 1 : member.per_hbar;
            return {real(value.re * factor), real(value.im * factor)};
        }
        potential_value value = now.potential[apart(j)];
        return {value.parts[0], POTENTIAL_IS_COMPLEX ? value.parts[POTENTIAL_IS_COMPLEX] : 0};
    }

    __forceinline__ real absorption(int j) const
    {
        double depth = 0;
        UNROLLED
        for (int axis = 0; axis < DIMENSIONS && HAS_ABSORBER; axis++)
            depth = fmax(depth, wave_absorber_depth(&system, &member, axis, along(axis, j)));
        return HAS_ABSORBER ? real(wave_absorption(&member, depth)) : 0;
    }
};

/* This is wave_kick_factor() in the kernel's precision. */
INLINE void kick(number (&v)[EACH], const wave_system &system, const seat &seat, kick_terms terms, const moment &now)
{
    if constexpr (TABULATES_KICKS) {
        UNROLLED
        for (int j = 0; j < OWN; j++)
            v[j] = v[j] * static_cast<const number *>(system.kick_factors)[seat.index + apart(j)];
        return;
    }
    terms.set_time(now);
    double duration = wave_kick_duration(&system.scheme, &now.clock, now.stage, now.in_step);
    real quarters = real(-duration * QUARTERS_PER_RADIAN * terms.unit());
    real quarters_per_density = real(-duration * QUARTERS_PER_RADIAN * terms.coupling());
    UNROLLED
    for (int j = 0; j < OWN; j++) {
        number rate = terms.rate(now, j);
        real density = v[j].re * v[j].re + v[j].im * v[j].im;
        if constexpr (POTENTIAL_IS_COMPLEX || HAS_ABSORBER) {
            real growth = (rate.im * real(terms.unit()) - terms.absorption(j)) * real(duration);
            if (growth != 0) {
                density *= real(wave_mean_gain(growth));
                v[j] = v[j] * exp(growth);
            }
        }
        v[j] = v[j] * phase_of(INTERACTS ? fma(quarters_per_density, density, quarters * rate.re) : quarters * rate.re);
    }
}

/* Between walls, the shear of a rotation is a boost on either side of a plain drift. */
INLINE void boost(number (&v)[EACH], const wave_system &system, const seat &seat, int which, int sign)
{
    double lever = wave_lever(&system, AXIS, seat.j[0], seat.j[1]);
    UNROLLED
    for (int j = 0; j < OWN; j++) {
        double x = system.coordinates[AXIS][seat.j[AXIS] + j * LINE_THREADS];
        complex128 factor = wave_boost_factor(&system, seat.member, which, AXIS, lever, sign * x);
        v[j] = v[j] * number{real(factor.re), real(factor.im)};
    }
}

INLINE void shear(number (&v)[EACH], const wave_system &system, const seat &seat, int which)
{
    double per_harmonic = *wave_shear_at(&system, seat.member, which, AXIS) *
                          wave_lever(&system, AXIS, seat.j[0], seat.j[1]) * wave_lowest_wavenumber(&system, AXIS);
    UNROLLED
    for (int j = 0; j < EACH; j++) {
        real harmonic = real(int(wave_signed_harmonic(POINTS, harmonic_of(seat, j))));
        if constexpr (IS_IMAGINARY)
            v[j] = v[j] * exp(real(per_harmonic) * harmonic);
        else
            v[j] = v[j] * phase_of(real(per_harmonic * QUARTERS_PER_RADIAN) * harmonic);
    }
}

INLINE void drift(number (&v)[EACH], const wave_system &system, const seat &seat, const stages<POINTS> &transform,
                  const number *factors, int which)
{
    constexpr bool IS_SHEARED = ROTATES && AXIS < 2;
    if constexpr (HAS_WALLS && IS_SHEARED)
        boost(v, system, seat, which, -1);
    if constexpr (HAS_WALLS)
        mirror(v, seat);
    transform.forward(v, seat);
    factors += (seat.member * ((STAGES + 1) / 2) + which) * POINTS + seat.thread;
    UNROLLED
    for (int j = 0; j < EACH; j++)
        v[j] = v[j] * factors[j * LINE_THREADS];
    if constexpr (!HAS_WALLS && IS_SHEARED)
        shear(v, system, seat, which);
    transform.back(v, seat);
    if constexpr (HAS_WALLS && IS_SHEARED)
        boost(v, system, seat, which, 1);
}

/* The potential is needed only after a transform, and by then it can be on its way. */
INLINE void fetch(const potential_value *potential)
{
    UNROLLED
    for (int j = 0; j < OWN; j++) {
        if constexpr (READS_AHEAD)
            asm volatile("prefetch.global.L1 [%0];" ::"l"(potential + apart(j)));
        else
            asm volatile("prefetch.global.L2 [%0];" ::"l"(potential + apart(j)));
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const __grid_constant__ wave_system system, const __grid_constant__ fused_arguments arguments)
{
    seat seat = find_seat(system);
    stages<POINTS> transform(static_cast<const number *>(arguments.twiddles), seat);
    wait_for_kernel_before();
    number *values = static_cast<number *>(arguments.values) + seat.index;
    number v[EACH];
    UNROLLED
    for (int j = 0; j < OWN; j++)
        v[j] = values[apart(j)];
    auto potential =
        static_cast<const potential_value *>(READS_AHEAD ? arguments.potentials : system.potential) + seat.index;
    if constexpr (KICKS && !POTENTIAL_MOVES && DIMENSIONS > 1 && !FITS_IN_CACHE)
        fetch(potential);

    /* These are worth their registers only over the many steps of 1D, and where the twiddles are. */
    const wave_clock lasting_clock = *system.clock;
    const kick_terms lasting_terms(system, seat);
    int last = int(arguments.to - arguments.from);
#pragma unroll 1
    for (int move = -int(arguments.from & 1); move < (KICKS ? last : 0); move += 2) {
        moment now = {KEEPS_TWIDDLES ? lasting_clock : *system.clock};
        now.stage = now.clock.base + (arguments.from + move) / 2;
        now.in_step = int(uint64_t(now.stage) % STAGES);
        now.potential = potential;
        if (KICKS && move >= 0)
            kick(v, system, seat, KEEPS_TWIDDLES ? lasting_terms : kick_terms(system, seat), now);
        if (READS_AHEAD && move + 2 < last)
            fetch(potential += system.members * SIZE);
        if (!KICKS || move + 1 < last)
            drift(v, system, seat, transform, static_cast<const number *>(arguments.factors),
                  STAGES == 1 ? 0 : wave_drift_of(&system.scheme, now.in_step));
        if (!KICKS)
            break;
    }

    UNROLLED
    for (int j = 0; j < OWN; j++)
        if (!seat.is_spare)
            values[apart(j)] = v[j];
}
