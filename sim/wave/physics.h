/* iħ ∂ψ/∂t = [−ħ²/(2m) ∇² + V + g|ψ|²] ψ at one point, for both devices.
 *
 * The potential and the interaction only turn the phase in space (a kick), and the kinetic term only turns the phase
 * of the Fourier transform (a drift). Half a kick, a drift and half a kick make a step of second order. */
#pragma once

#include "sim/grid/geometry.h"

/* The arrays are on the device. */
struct wave_system {
    struct grid grid;
    double hbar, mass, interaction;
    const double *potential;
    struct complex128 *psi;
    struct complex128 *work;             /* for transforms of psi that leave it as it is */
    struct complex128 *drift_factors[3]; /* one step's, along each axis */
};

POINTWISE struct complex128 wave_kick_factor(const struct wave_system *system, double potential, double density,
                                             double duration)
{
    return complex_phase(-(potential + system->interaction * density) * (duration / system->hbar));
}

POINTWISE struct complex128 wave_kicked(const struct wave_system *system, struct complex128 psi, double potential,
                                        double duration)
{
    return complex_multiply(psi, wave_kick_factor(system, potential, complex_abs_squared(psi), duration));
}

/* Entry j of a transform holds this multiple of the lowest wavenumber: 0, 1, 2 ... and then the negative ones. */
POINTWISE int64_t wave_harmonic(const struct grid *grid, int axis, int64_t j)
{
    return j < (grid->points[axis] + 1) / 2 ? j : j - grid->points[axis];
}

POINTWISE double wave_lowest_wavenumber(const struct grid *grid, int axis)
{
    return axis < grid->dimensions ? 2 * M_PI / (grid->max[axis] - grid->min[axis]) : 0;
}

POINTWISE double wave_wavenumber(const struct grid *grid, int axis, int64_t j)
{
    return (double)wave_harmonic(grid, axis, j) * wave_lowest_wavenumber(grid, axis);
}

/* exp(−i ħ k² dt / 2m) is a product over the axes. Each factor also undoes the gain of its axis's two transforms. */
POINTWISE struct complex128 wave_drift_factor(const struct wave_system *system, int axis, int64_t j, double step)
{
    double k = wave_wavenumber(&system->grid, axis, j);
    double angle = -system->hbar / (2 * system->mass) * k * k * step;
    return complex_scale(complex_phase(angle), 1 / (double)system->grid.points[axis]);
}

/* Turns the transform in `work` into that of −i ∂ψ/∂axis, scaled for the transform back. */
POINTWISE void wave_differentiate_at(const struct wave_system *system, int axis, int64_t index)
{
    int64_t j[3];
    unravel(system->grid.points, index, j);
    double k = wave_wavenumber(&system->grid, axis, j[axis]);
    system->work[index] = complex_scale(system->work[index], k / (double)system->grid.size);
}
