/* A fit's random numbers. They follow from its seed, what they are for, and which round of that it is. So no use
 * disturbs another, and a checkpoint need not hold a generator. */
#pragma once

#include "base/draw.h"

#include <math.h>

enum chance_use { CHANCE_OF_SPLIT, CHANCE_OF_SHAKING, CHANCE_OF_WEIGHTS, CHANCE_OF_EPOCH };

struct chance {
    uint64_t state;
};

static inline struct chance chance_for(int64_t seed, enum chance_use use, int64_t round)
{
    /* The generator is linear, so without the shift near seeds would give related numbers. */
    const uint64_t parts[] = {(uint64_t)seed, use, (uint64_t)round};
    uint64_t state = 0;
    for (int i = 0; i < 3; i++) {
        state += parts[i];
        draw_below(&state, 1);
        state ^= state >> 32;
    }
    return (struct chance){state};
}

/* Evenly spread, with a mean of 0 and a variance of 1. */
static inline double chance_standard(struct chance *chance)
{
    return sqrt(12) * (((double)draw_below(&chance->state, INT64_C(1) << 32) + 0.5) * 0x1p-32 - 0.5);
}

static inline void chance_shuffle(struct chance *chance, int64_t *numbers, int64_t count)
{
    for (int64_t last = count - 1; last > 0; last--) {
        int64_t other = draw_below(&chance->state, last + 1);
        int64_t number = numbers[last];
        numbers[last] = numbers[other];
        numbers[other] = number;
    }
}
