/* The plain way to do each thing to a wave, made of loops and transforms. The CPU does everything so. A GPU does
 * wherever it has no tuned kernel, and its tuned kernels are tested against this. */
#pragma once

#include "sim/wave/ops.h"

/* These run a task over the grid. */
bool wave_apply(struct wave_solver *solver, enum wave_action action, struct wave_task task);
bool wave_sum(struct wave_solver *solver, enum wave_summation sum, struct wave_task task, struct tally *totals);

/* Has tasks count their stages from `base`. */
bool wave_rebase(struct wave_solver *solver, int64_t base);

/* These bring whatever moves to the time of a stage, or to a time outside any step. */
bool wave_move(struct wave_solver *solver, int64_t stage);
bool wave_move_to(struct wave_solver *solver, double time);

bool wave_plain_set_step(struct wave_solver *solver, double step);
bool wave_plain_kick(struct wave_solver *solver, int64_t stage);
bool wave_plain_drift(struct wave_solver *solver, int64_t stage);
bool wave_plain_leapfrog(struct wave_solver *solver, int64_t first, int64_t end);
bool wave_plain_sum_spectrum(struct wave_solver *solver, const void *psi, int axis, struct tally *totals);

/* The first moment and the twist of the spectrum, for a state between walls. */
bool wave_sum_current_along(struct wave_solver *solver, const void *psi, int axis, struct tally *totals);

/* to = H·from/ħ, with the density of `psi` in H. */
bool wave_hamiltonian(struct wave_solver *solver, const void *psi, const void *from, void *to);

/* to ≈ from/(1 + H/E), for each member's typical energy E. */
bool wave_precondition(struct wave_solver *solver, const void *psi, const void *from, void *to,
                       const struct tally *typical_rates);
