/* iħ ∂ψ/∂t = [−ħ²/(2m) ∇² + V + g|ψ|² − Ω L_z] ψ at one point, for both devices.
 *
 * The equation is split in two, and each part is solved exactly. The potential and the interaction act point by point
 * in space (a kick). The kinetic term and the rotation act on each harmonic of a line along one axis (a drift). */
#pragma once

#include "sim/wave/system.h"

/* exp(−i angle), or what becomes of it in imaginary time. */
POINTWISE struct complex128 wave_propagator(const struct wave_system *system, double angle)
{
    return system->is_imaginary ? complex_of(exp(-angle), 0) : complex_phase(-angle);
}

/* How far a point is into the absorber, along one axis. */
POINTWISE double wave_absorber_depth(const struct wave_system *system, const struct wave_member *member, int axis,
                                     int64_t j)
{
    double x = system->coordinates[axis][j];
    double to_edge = fmin(x - system->grid.min[axis], system->grid.max[axis] - x);
    return fmax(member->absorber_width - to_edge, 0.0);
}

/* The absorber's −Im V/ħ at such a depth. It sets in smoothly, since a sudden loss reflects like a wall. */
POINTWISE double wave_absorption(const struct wave_member *member, double depth)
{
    return member->absorber_curvature * depth * depth;
}

/* V/ħ with the absorber. */
POINTWISE struct complex128 wave_rate(const struct wave_system *system, const struct wave_place *place)
{
    const struct wave_member *member = &system->member[place->member];
    struct complex128 rate = wave_potential(system, place->index);
    if (!system->has_absorber)
        return rate;
    double depth = 0;
    for (int axis = 0; axis < 3; axis++)
        if (axis < system->grid.dimensions)
            depth = fmax(depth, wave_absorber_depth(system, member, axis, place->j[axis]));
    return complex_of(rate.re, rate.im - wave_absorption(member, depth));
}

/* Where Im V changes the density by exp(2 growth), the mean field acts with the density's mean over the kick. */
POINTWISE double wave_mean_gain(double growth)
{
    return growth == 0 ? 1 : expm1(2 * growth) / (2 * growth);
}

/* `mean_field` is g|ψ|²/ħ before the kick. */
POINTWISE struct complex128 wave_kick_factor(struct complex128 rate, double mean_field, double duration)
{
    double growth = rate.im * duration;
    struct complex128 turn = complex_phase(-(rate.re + mean_field * wave_mean_gain(growth)) * duration);
    return growth == 0 ? turn : complex_scale(turn, exp(growth));
}

/* Between walls a line is followed by its negative mirror image, whose Fourier series is the line's sine series. */
POINTWISE int64_t wave_line_length(const struct wave_system *system, int axis)
{
    return system->grid.points[axis] * (system->has_walls ? 2 : 1);
}

POINTWISE double wave_lowest_wavenumber(const struct wave_system *system, int axis)
{
    return (system->has_walls ? M_PI : 2 * M_PI) / (system->grid.max[axis] - system->grid.min[axis]);
}

/* Entry j of a transform holds this multiple of the lowest wavenumber: 0, 1, 2 ... and then the negative ones. */
POINTWISE int64_t wave_harmonic(int64_t length, int64_t j)
{
    return j < (length + 1) / 2 ? j : j - length;
}

/* The harmonic at half the length is as much positive as negative, and so carries no momentum. */
POINTWISE int64_t wave_signed_harmonic(int64_t length, int64_t j)
{
    return 2 * j == length ? 0 : wave_harmonic(length, j);
}

POINTWISE double wave_wavenumber(const struct wave_system *system, int axis, int64_t j)
{
    return (double)wave_harmonic(wave_line_length(system, axis), j) * wave_lowest_wavenumber(system, axis);
}

POINTWISE double wave_signed_wavenumber(const struct wave_system *system, int axis, int64_t j)
{
    return (double)wave_signed_harmonic(wave_line_length(system, axis), j) * wave_lowest_wavenumber(system, axis);
}

/* What multiplies the momentum along an axis in L_z = x p_y − y p_x. */
POINTWISE double wave_lever(const struct wave_system *system, int axis, int64_t along_x, int64_t along_y)
{
    if (axis == 2 || system->grid.dimensions < 2)
        return 0;
    return axis == 1 ? system->coordinates[0][along_x] : -system->coordinates[1][along_y];
}

/* A drift along one axis multiplies by the propagator of (ħk²/2m) duration − shear · lever · k. */
struct wave_shear {
    double duration, shear;
};

/* A rotation by θ is three shears: along y by tan(θ/2), along x by sin θ, and along y again. Each tilts the kinetic
 * terms that it passes, and these durations make up for that, so that the three together are exact. */
POINTWISE struct wave_shear wave_shear_of(const struct wave_system *system, int axis, double rotation, double duration)
{
    struct wave_shear part = {duration, 0};
    double angle = rotation * duration;
    bool is_imaginary = system->is_imaginary;
    if (system->rotates && axis == 0) {
        part.duration *= is_imaginary ? cosh(angle) : cos(angle);
        part.shear = is_imaginary ? sinh(angle) : sin(angle);
    } else if (system->rotates && axis == 1) {
        part.duration /= 1 + (is_imaginary ? cosh(angle) : cos(angle));
        part.shear = is_imaginary ? tanh(angle / 2) : tan(angle / 2);
    }
    return part;
}

POINTWISE double *wave_shear_at(const struct wave_system *system, int64_t member, int drift, int axis)
{
    return &system->shears[2 * (member * wave_drift_count(&system->scheme) + drift) + axis];
}

/* Per unit of lever, the wavenumber that a sheared line's drift is centred on. These follow the shears. */
POINTWISE double *wave_boost_at(const struct wave_system *system, int64_t member, int drift, int axis)
{
    return wave_shear_at(system, system->members + member, drift, axis);
}

/* A shear would push a line through its walls, which is not unitary, and in the end unstable. But a sheared drift goes
 * as (k − k₀)² − k₀², so it is a plain drift between factors exp(∓i k₀ x), which leave the walls where they are. This
 * is one of those, at −x or x. Each takes half of the term in k₀². */
POINTWISE struct complex128 wave_boost_factor(const struct wave_system *system, int64_t member, int drift, int axis,
                                              double lever, double x)
{
    double k = *wave_boost_at(system, member, drift, axis) * lever;
    double shift = *wave_shear_at(system, member, drift, axis) * lever;
    return complex_multiply(complex_phase(k * x), wave_propagator(system, -shift * k / 4));
}

POINTWISE struct complex128 *wave_drift_factors(const struct wave_system *system, int64_t member, int drift, int axis)
{
    int64_t row = member * wave_drift_count(&system->scheme) + drift;
    return system->drift_factors[axis] + row * wave_line_length(system, axis);
}
