/* Speeds up big XYZ files. Threads take the next few megabytes apart, before it is known which lines are atoms, and
 * keep those that would be plain ones. They change nothing and refuse nothing: the reader still finds the frames, and
 * reads for itself each line that they have not kept. */
#pragma once

#include "formats/structures/xyz_comment.h"

/* NULL if the text is too short to gain from it, or there is only one core. */
struct look_ahead *look_ahead_new(struct reading *reading);

/* Moves past up to `most` kept lines, and adds their atoms to the frame and their number to `*count`. */
bool look_ahead_take(struct look_ahead *ahead, const struct xyz_columns *columns, int64_t most, int64_t *count);

/* The positions of the atoms that were taken are in the structure only after this. */
void look_ahead_finish(struct look_ahead *ahead);
