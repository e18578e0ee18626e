/* A sweep's summary: each number as [least, greatest], and each text as a list of those that the points gave. */
#pragma once

#include "base/json.h"

void summary_merge(cJSON *whole, const cJSON *point);
