/* The names that would have been right, gathered to answer one that was wrong. */
#pragma once

#include "base/buffer.h"

struct suggestion {
    const char *wrong;
    const char *nearest;
    size_t distance;
    struct buffer *known;
};

struct suggestion suggestion_start(struct arena *arena, const char *wrong);
void suggestion_offer(struct suggestion *suggestion, const char *name);

/* `Did you mean "x"? The KINDS are: a, b, x.` The question is left out if nothing is near. */
const char *suggestion_text(struct arena *arena, const struct suggestion *suggestion, const char *kinds);
