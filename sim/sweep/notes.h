/* The warnings and failures of a sweep's points. Sentences that differ only in their numbers make one note, so that a
 * thousand points give a few warnings. The notes are a JSON list, which a checkpoint can hold. */
#pragma once

#include "sim/job.h"

void notes_add_warnings(cJSON *notes, const struct job *point);
void notes_add_failure(cJSON *notes, int64_t point, const struct error *cause);

/* Adds a warning for each note to the sweep's own job. */
void notes_tell(const cJSON *notes, struct job *job);

/* "For V0 = 2: the cause", or "" if no failure was noted. */
const char *notes_first_failure(const cJSON *notes, const struct job *job);
