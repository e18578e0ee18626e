/* The specs of a sweep's points, and what of them goes back into the sweep's own. */
#pragma once

#include "base/json.h"

/* A copy for a point to fill in, without "sweep". Its lists are still those of `spec`, since they may be huge, unless
 * they hold objects, which reading may add to. */
cJSON *spec_for_point(struct arena *arena, const cJSON *spec);

/* Removes from one such copy whatever the other lacks or has otherwise. */
void spec_keep_common(cJSON *common, const cJSON *other);

/* Writes a copy's members back, or the one called `name`. */
void spec_fill_in(cJSON *spec, const cJSON *copy);
void spec_fill_in_member(cJSON *spec, const cJSON *copy, const char *name);

/* Whether any text in `value` has this name as a whole word. */
bool spec_mentions(const cJSON *value, const char *name);
