/* Stores the potential and the couplings as they are at one stage. Each further layer of blocks stores the potential
 * a stage later, after the one before. solver.cu puts the constants before this. */
#pragma once

#include "sim/wave/physics.h"

extern "C" __global__ void kernel(const __grid_constant__ wave_system system, int64_t stage)
{
    wave_member *member = &system.member[blockIdx.y];
    double time = wave_time(&system, stage + blockIdx.z);
    int64_t first = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (COUPLING_MOVES && first == 0 && blockIdx.z == 0) {
        moving_interaction interaction(system.interactions[blockIdx.y].code);
        interaction.set_time(time);
        member->coupling = wave_coupling_of(member, interaction.at(0, 0, 0).re);
    }
    if (!POTENTIAL_MOVES)
        return;

    moving_potential potential(system.potentials[blockIdx.y].code);
    potential.set_time(time);
    for (int64_t index = first; index < system.grid.size; index += int64_t(gridDim.x) * blockDim.x) {
        int64_t j[3];
        unravel(system.grid.points, index, j);
        complex128 value =
            potential.at(system.coordinates[0][j[0]], system.coordinates[1][j[1]], system.coordinates[2][j[2]]);
        store_set(wave_potential_store(&system), (blockIdx.z * system.members + blockIdx.y) * system.grid.size + index,
                  complex_scale(value, member->per_hbar));
    }
}
