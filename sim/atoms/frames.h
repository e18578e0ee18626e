/* Planned atoms as a plain list of frames, for a type that works on each atom among its neighbours. */
#pragma once

#include "sim/atoms/atoms.h"

/* The frames follow each other. One `has_cell` only if it is periodic along some vector, and a vector that is not
 * periodic may be 0. Listed atoms are not copied. A particle's are, into the arena, which is work for the run and not
 * for the plan. */
bool atoms_frames(const struct atoms *atoms, struct arena *arena, struct frame_set *set, struct error *error);

/* The same for a plan, in which a particle has no positions. */
bool atoms_outline(const struct atoms *atoms, struct arena *arena, struct frame_set *set, struct error *error);

/* For estimates: frames whose atoms have neighbours like those. A particle is stood in for by its endless crystal. */
struct frame_set atoms_sample(const struct atoms *atoms, struct arena *arena);

/* Over all frames. */
int64_t atoms_count(const struct atoms *atoms);

/* What atoms_frames() takes of the host's memory, beyond atoms->memory_bytes. */
double atoms_frames_bytes(const struct atoms *atoms);

/* The atomic number of all the atoms. A second element, or a site that is not full, is refused. Charges and isotopes
 * make no difference. */
bool atoms_element(const struct atoms *atoms, int *element, struct error *error);
