/* Choosing a step by trial.
 *
 * Steps come from a ladder, on which each rung halves the last. The whole run is rehearsed on one rung after another,
 * storing nothing, until two in a row agree. How well they agree tells how short a step is short enough. */
#pragma once

#include "sim/wave/wave.h"

enum { REHEARSAL_SAMPLES = 25, RUNG_UNDECIDED = -1 };

struct rehearsals {
    int64_t *first_rung, *chosen_rung; /* of each member */
    double *before, *now;              /* [member][series][sample], on the last two rungs */
    double *sizes;                     /* [member][series]: what each would reach if nothing cancelled */
};

double rehearsal_step(const struct wave_plan *plan, int64_t rung);

/* After the initial state has been measured. Returns the lowest rung that any member starts on. */
int64_t rehearsals_start(struct rehearsals *rehearsals, struct wave_state *state);

/* After a measurement, at the sample of that number. */
void rehearsals_note(struct rehearsals *rehearsals, const struct wave_state *state, int64_t sample);

/* After a rehearsal. True if every member now has its rung. */
bool rehearsals_judge(struct rehearsals *rehearsals, struct wave_state *state, int64_t rung);

void rehearsals_keep(struct rehearsals *rehearsals, const struct wave_state *state, struct checkpoint *checkpoint);
