/* Minimising a wave's energy at a fixed norm, by preconditioned conjugate gradients on the sphere of that norm.
 * The method follows Antoine, Levitt and Tang, J. Comput. Phys. 343, 92 (2017). */
#pragma once

#include "sim/wave/wave.h"

/* One member's search for one state. Checkpoints hold it as it is. Energies are over ħ. */
struct search {
    double chemical_potential, typical_rate;
    double residual, first_residual, scale; /* the first two are over the third */
    double size;                            /* ⟨r|P r⟩ of the iteration before, or 0 */
    double best_residual, energy_gained;    /* since the search was last seen to be getting on */
    int64_t iterations, last_progress;
    int64_t is_over;
};

struct descent {
    struct wave_state *state;
    int64_t number;          /* of the state that is sought, which stays orthogonal to those before it */
    struct search *searches; /* of each member */

    /* on the device */
    void **states;
    void *residual, *preconditioned, *direction;
};

/* Starts on states[number], which holds a guess. */
bool descent_begin(struct descent *descent);

/* One iteration for each member whose search is not over. One that cannot reach its tolerance is failed. */
bool descent_iterate(struct descent *descent);

bool descent_is_over(const struct descent *descent);
