/* From values to places along an axis, and the ticks that go with them. */
#pragma once

#include "base/arena.h"

/* The least and the greatest of some values. Of none, low is above high. */
struct span {
    double low, high;
};

#define EMPTY_SPAN ((struct span){HUGE_VAL, -HUGE_VAL})

static inline void span_add(struct span *span, double value)
{
    span->low = value < span->low ? value : span->low;
    span->high = value > span->high ? value : span->high;
}

/* The ends are long doubles, in which the width of any span of doubles neither overflows nor vanishes. */
struct scale {
    long double low, high; /* their logarithms, if it is `log` */
    bool log;
    bool is_angle; /* from −π to π */
    bool is_whole; /* it counts something, so no tick lies between whole numbers */
    const char *name, *unit;
};

/* Sets the ends so that they hold the span, with `margin` times its width to spare. They always differ. */
void scale_fit(struct scale *scale, struct span span, double margin);

/* Moves the ends to those that are not NaN. */
void scale_limit(struct scale *scale, double min, double max);

/* 0 at the low end and 1 at the high one. */
double scale_place(const struct scale *scale, double value);

enum { MOST_TICKS = 48 };

struct ticks {
    const char *title; /* the name and the unit, with what was taken out of the labels: "norm − 1 (10⁻⁹)" */
    int count;
    struct tick {
        double place;
        const char *label; /* NULL for a minor one */
    } at[MOST_TICKS];
};

/* At round values, and with at most about `most` labels. */
struct ticks scale_ticks(const struct scale *scale, double most, struct arena *arena);

/* With so many significant digits: "−0.25", "1.5×10⁻⁹". */
const char *number_label(struct arena *arena, long double number, int digits);
