/* Choosing a step by trial.
 *
 * Steps come from a ladder, on which each rung halves the last. The whole run is rehearsed on one rung after another,
 * storing nothing, until two in a row agree. How well they agree tells how short a step is short enough. */
#pragma once

#include "sim/wave/wave.h"

enum { REHEARSAL_SAMPLES = 25, RUNG_UNDECIDED = -1 };

struct rehearsals {
    int64_t *first_rung, *chosen_rung; /* of each member */
    double *differences;               /* of each member, when it was last judged */
    double *heights;      /* of each member: the greatest V/ħ over its floor that this rehearsal has reached */
    double *before, *now; /* [member][series][sample], on the last two rungs */
    double *sizes;        /* [member][series]: what each would reach if nothing cancelled */
};

double rehearsal_step(const struct wave_plan *plan, int64_t rung);

/* A rehearsal has samples of its own, and no snapshots. `stops` needs room for those and the start. */
void rehearsal_lay_out(struct timeline *timeline, struct stop *stops, const struct wave_plan *plan, int64_t rung);

/* After the initial state has been measured. Returns the lowest rung that any member starts on. */
int64_t rehearsals_start(struct rehearsals *rehearsals, struct wave_state *state);

/* After a measurement, at the sample of that number. */
bool rehearsals_note(struct rehearsals *rehearsals, struct wave_state *state, int64_t sample);

/* After a rehearsal. True if every member now has its rung. */
bool rehearsals_judge(struct rehearsals *rehearsals, struct wave_state *state, int64_t rung);

void rehearsals_keep(struct rehearsals *rehearsals, const struct wave_state *state, struct checkpoint *checkpoint);
