/* What is taken along one axis of an array: an index, or START:STOP:STEP. As in Python, a negative number counts from
 * the end, and a range that reaches beyond the axis stops at its edge. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct pick {
    bool is_range;
    int64_t start, stop, step;
};

/* False unless the text is up to three whole numbers between colons, with a step of at least 1. Any may be left out. */
bool pick_read_range(struct pick *pick, struct arena *arena, const char *text);

/* Where a start or a stop lies on an axis of this length. */
int64_t pick_bound(int64_t bound, int64_t length);

/* How many of its indices are picked. */
int64_t pick_count(struct pick pick, int64_t length);
