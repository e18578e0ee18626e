#include "base/clock.h"

#include <math.h>
#include <stdio.h>

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct timespec clock_deadline(double seconds)
{
    double whole = 0;
    double fraction = modf(clock_seconds() + seconds, &whole);
    return (struct timespec){.tv_sec = (time_t)whole, .tv_nsec = (long)(fraction * 1e9)};
}

int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct timestamp clock_format(int64_t milliseconds)
{
    struct timestamp stamp;
    struct tm parts;
    time_t seconds = milliseconds / 1000;
    size_t length = strftime(stamp.text, sizeof stamp.text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    snprintf(stamp.text + length, sizeof stamp.text - length, ".%03dZ", (int)(milliseconds % 1000));
    return stamp;
}
