/* The key tables as JSON Schema. It has each key's forms and bounds. What depends on several keys, or on an
 * expression's value, is left to the daemon; and it spells choices one way, where the daemon takes any letter case. */
#pragma once

#include "base/json.h"

/* Adds "JobSpec", a schema such as "HeatSpec" for each type, and "JobChanges". `prefix` is how to refer to them. */
void schema_add_jobs(struct arena *arena, cJSON *schemas, const char *prefix);
