/* How fast the potential and the interaction change in time. Steps see them only at their kicks, so a pulse or a quick
 * oscillation between those leaves no trace in any sample. Their expressions are probed instead. */
#include "sim/wave/wave.h"

enum { PROBED_TIMES = 2048, WINDOWS = 12, WINDOW_STEPS = 8, WINDOW_PROBES = 37 };

/* The interaction; the potential on either side of the initial state's middle; and the potential where it may go. */
enum { NEAR_PROBES = 3, PROBES = NEAR_PROBES + 8 };

/* In radians over the whole run. The far tail of a moving spot changes fast, but does nothing. */
#define LEAST_EFFECT 1e-3

struct probe {
    const struct expression *expression;
    double point[3];
};

static struct probe probe_of(const struct wave_track *track, int number)
{
    static const double strides[3] = {0.618034, 0.414214, 0.732051}; /* irrational, to spread the points evenly */
    const struct grid *grid = &track->plan->grid;
    struct probe probe = {number == 0 ? &track->plan->interaction : &track->plan->potential.expression};
    for (int axis = 0; axis < grid->dimensions; axis++) {
        double aside = (number == 1 ? -1 : 1) * track->series[SERIES_DEVIATION + axis] / (axis + 1);
        double along = 0.1 + 0.8 * fmod(number * strides[axis], 1);
        probe.point[axis] = number < NEAR_PROBES ? track->series[SERIES_MEAN + axis] + aside
                                                 : grid->min[axis] + along * (grid->max[axis] - grid->min[axis]);
    }
    return probe;
}

/* How fast it crosses its whole range, if that is large enough to matter. */
static double rate_of_change(struct probe probe, struct time_span time, double least_range)
{
    double gap = (time.end - time.start) / PROBED_TIMES;
    struct complex128 first = expression_at(probe.expression, probe.point, time.start);
    struct complex128 before = first;
    double range = 0;
    double jump = 0;
    for (int i = 1; i <= PROBED_TIMES; i++) {
        struct complex128 value = expression_at(probe.expression, probe.point, time.start + i * gap);
        range = fmax(range, hypot(value.re - first.re, value.im - first.im));
        jump = fmax(jump, hypot(value.re - before.re, value.im - before.im));
        before = value;
    }
    return range > least_range && isfinite(range) ? 2 * jump / (range * gap) : 0;
}

double wave_drive_rate(const struct wave_track *track)
{
    struct time_span time = track->plan->time;
    double least_potential = LEAST_EFFECT * track->plan->hbar / (time.end - time.start);
    double rate = 0;
    for (int number = 0; number < PROBES; number++) {
        struct probe probe = probe_of(track, number);
        if (probe.expression->variables & USES_TIME)
            rate = fmax(rate, rate_of_change(probe, time, number == 0 ? 0 : least_potential));
    }
    return rate;
}

/* How often it turns from rising to falling or back, by more than rounding. */
static int turning_points(struct probe probe, double start, double span)
{
    int count = 0;
    double trend = 0;
    double before = expression_at(probe.expression, probe.point, start).re;
    for (int i = 1; i <= WINDOW_PROBES; i++) {
        double value = expression_at(probe.expression, probe.point, start + span * i / WINDOW_PROBES).re;
        if (fabs(value - before) > 1e-9 * fabs(value)) {
            count += trend * (value - before) < 0;
            trend = copysign(1, value - before);
        }
        before = value;
    }
    return count;
}

/* With fewer than about three steps to a period. */
bool wave_drive_outruns(const struct wave_track *track, double step)
{
    struct time_span time = track->plan->time;
    double span = fmin(WINDOW_STEPS * step, time.end - time.start);
    for (int number = 0; number < NEAR_PROBES; number++) {
        struct probe probe = probe_of(track, number);
        for (int window = 0; window < WINDOWS && probe.expression->variables & USES_TIME; window++) {
            double start = time.start + (time.end - time.start - span) * window / (WINDOWS - 1);
            if (turning_points(probe, start, span) > WINDOW_STEPS * 2 / 3)
                return true;
        }
    }
    return false;
}
