/* Two clocks: one for how long things take, and one for when they happened. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Seconds since some moment. It never jumps. */
double clock_seconds(void);

/* The moment that is `seconds` away, on that clock, for pthread_cond_clockwait(CLOCK_MONOTONIC). */
struct timespec clock_deadline(double seconds);

/* Milliseconds since 1970. */
int64_t clock_now(void);

/* "2026-03-01T09:30:00.120Z" */
struct timestamp {
    char text[48];
};

struct timestamp clock_format(int64_t milliseconds);
