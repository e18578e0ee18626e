#include "sim/wave/rehearsal.h"

#include <string.h>

/* Of each series' scale. The aim leaves room under the 1% that is promised, since the error is only predicted. Two
 * rehearsals that differ by more than the second figure say nothing of how the error falls. */
#define AIM 0.004
#define TRUSTED_DIFFERENCE 0.03

/* A series that symmetry makes zero is held to this part of what it would be otherwise. */
#define LEAST_SCALE 1e-3

/* An interacting wave can be chaotic, so that no step agrees with the next. A linear one always converges. */
enum { MOST_INTERACTING_HALVINGS = 6, MOST_LINEAR_HALVINGS = 16, HIGHEST_FIRST_RUNG = 30 };

enum { PROBED_TIMES = 2048 };

double rehearsal_step(const struct wave_plan *plan, int64_t rung)
{
    return ldexp((plan->time.end - plan->time.start) / REHEARSAL_SAMPLES, -(int)rung);
}

/* How fast an expression crosses its whole range. Two coarse rehearsals could both step over a pulse, and agree. */
static double rate_of_change(const struct expression *expression, const double point[3], struct time_span time)
{
    if (!(expression->variables & USES_TIME))
        return 0;
    double gap = (time.end - time.start) / PROBED_TIMES;
    struct complex128 first = expression_at(expression, point, time.start);
    struct complex128 before = first;
    double range = 0;
    double jump = 0;
    for (int i = 1; i <= PROBED_TIMES; i++) {
        struct complex128 value = expression_at(expression, point, time.start + i * gap);
        range = fmax(range, hypot(value.re - first.re, value.im - first.im));
        jump = fmax(jump, hypot(value.re - before.re, value.im - before.im));
        before = value;
    }
    return range > 0 && isfinite(range) ? 2 * jump / (range * gap) : 0;
}

/* The first rehearsal turns the phases by about a radian a step. */
static double first_rate(const struct wave_track *track)
{
    const struct wave_plan *plan = track->plan;
    const struct wave_health *health = &track->health;
    double rate = fmax(health->kick_spread, health->peak_mean_field);
    rate = fmax(rate, fmax(wave_has_kicks(plan) ? health->kinetic_rate : 0, 4 * fabs(plan->rotation)));
    if (wave_interacts(plan) && plan->mode == WAVE_EVOLVE)
        rate = fmax(rate, 1.1 / wave_stable_step(plan));
    for (int side = -1; side <= 1; side += 2) {
        double point[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] =
                track->series[SERIES_MEAN + axis] + side * track->series[SERIES_DEVIATION + axis] / (axis + 1);
        rate = fmax(rate, rate_of_change(&plan->potential.expression, point, plan->time));
    }
    return fmax(rate, rate_of_change(&plan->interaction, (double[3]){0}, plan->time));
}

static size_t values_of(const struct wave_state *state)
{
    return (size_t)(state->members * state->series_count);
}

int64_t rehearsals_start(struct rehearsals *rehearsals, struct wave_state *state)
{
    struct arena *arena = state->run->arena;
    rehearsals->first_rung = arena_alloc(arena, (size_t)state->members * sizeof(int64_t));
    rehearsals->before = arena_alloc(arena, values_of(state) * sizeof(double[REHEARSAL_SAMPLES]));
    rehearsals->now = arena_alloc(arena, values_of(state) * sizeof(double[REHEARSAL_SAMPLES]));
    rehearsals->sizes = arena_alloc(arena, values_of(state) * sizeof(double));
    int64_t lowest = HIGHEST_FIRST_RUNG;
    for (int64_t m = 0; m < state->members; m++) {
        double rate = first_rate(&state->tracks[m]);
        double rung = ceil(log2(fmax(rate * rehearsal_step(state->plan, 0), 1)));
        if (!(rung <= HIGHEST_FIRST_RUNG))
            wave_fail(state, m, "/time",
                      "The wave changes in a time of %.3g, so this would take far too many steps. "
                      "Check the units, or end sooner.",
                      1 / rate);
        rehearsals->first_rung[m] = wave_is_alive(state, m) ? (int64_t)rung : HIGHEST_FIRST_RUNG;
        rehearsals->chosen_rung[m] = RUNG_UNDECIDED;
        lowest = LESSER(lowest, rehearsals->first_rung[m]);
    }
    return lowest;
}

static double size_without_cancelling(const struct wave_track *track, int64_t index)
{
    const double *series = track->series;
    if (index >= SERIES_OBSERVABLES)
        return track->sizes[index - SERIES_OBSERVABLES];
    if (index >= SERIES_ANGULAR_MOMENTUM)
        return track->plan->hbar;
    if (index >= SERIES_MOMENTUM)
        return sqrt(2 * track->plan->mass * series[SERIES_KINETIC]) +
               track->plan->hbar / (track->plan->grid.max[0] - track->plan->grid.min[0]);
    if (index >= SERIES_MEAN)
        return series[SERIES_DEVIATION + (index - SERIES_MEAN) % 3];
    double of_box =
        pow(track->plan->hbar / (track->plan->grid.max[0] - track->plan->grid.min[0]), 2) / track->plan->mass;
    return index == SERIES_NORM
               ? 0
               : of_box + series[SERIES_KINETIC] + fabs(series[SERIES_POTENTIAL]) + fabs(series[SERIES_INTERACTION]);
}

void rehearsals_note(struct rehearsals *rehearsals, const struct wave_state *state, int64_t sample)
{
    for (int64_t m = 0; m < state->members; m++) {
        for (int64_t i = 0; i < state->series_count; i++) {
            int64_t row = m * state->series_count + i;
            rehearsals->now[row * REHEARSAL_SAMPLES + sample] = state->tracks[m].series[i];
            rehearsals->sizes[row] =
                fmax(sample > 0 ? rehearsals->sizes[row] : 0, size_without_cancelling(&state->tracks[m], i));
        }
    }
}

/* Between the last two rehearsals, over the series' scale. A position's scale does not grow with a far origin. */
static double difference_in(const struct rehearsals *rehearsals, int64_t row, bool is_position)
{
    const double *now = rehearsals->now + row * REHEARSAL_SAMPLES;
    const double *before = rehearsals->before + row * REHEARSAL_SAMPLES;
    double difference = 0;
    double scale = 0;
    double travel = 0;
    for (int i = 0; i < REHEARSAL_SAMPLES; i++) {
        if (!isfinite(now[i] - before[i]))
            return HUGE_VAL;
        difference = fmax(difference, fabs(now[i] - before[i]));
        scale = fmax(scale, fabs(now[i]));
        travel = fmax(travel, fabs(now[i] - now[0]));
    }
    scale = is_position ? fmin(scale, travel + rehearsals->sizes[row]) : scale;
    return difference == 0 ? 0 : difference / fmax(scale, LEAST_SCALE * rehearsals->sizes[row]);
}

static void judge_member(struct rehearsals *rehearsals, struct wave_state *state, int64_t m, int64_t rung)
{
    const struct wave_plan *plan = state->tracks[m].plan;
    double difference = 0;
    for (int64_t i = 0; i < state->series_count; i++)
        if (i != SERIES_VORTEX_COUNT)
            difference = fmax(difference, difference_in(rehearsals, m * state->series_count + i,
                                                        i >= SERIES_MEAN && i < SERIES_DEVIATION));

    double gain = pow(2, (double)plan->order);
    double error = difference * gain / (gain - 1);
    for (int64_t choice = rung - 1; choice <= rung + 1 && difference <= TRUSTED_DIFFERENCE; choice++) {
        if (error <= AIM) {
            rehearsals->chosen_rung[m] = choice;
            return;
        }
        error /= gain;
    }
    int64_t halvings = rung - rehearsals->first_rung[m];
    if (isinf(difference) && halvings >= MOST_INTERACTING_HALVINGS) {
        rehearsals->chosen_rung[m] = rung; /* for the run itself to say where it goes wrong */
    } else if (halvings >= (wave_interacts(plan) ? MOST_INTERACTING_HALVINGS : MOST_LINEAR_HALVINGS)) {
        rehearsals->chosen_rung[m] = rung;
        job_warn(state->run->points[m].job,
                 "No step was found that keeps the series within 1%%: steps of %.3g and twice that still differ by "
                 "%.2g%%. The motion may be chaotic, and then only its statistics can be trusted.",
                 rehearsal_step(plan, rung), 100 * difference);
    }
}

bool rehearsals_judge(struct rehearsals *rehearsals, struct wave_state *state, int64_t rung)
{
    bool all_chosen = true;
    for (int64_t m = 0; m < state->members; m++) {
        if (wave_is_alive(state, m) && rehearsals->chosen_rung[m] == RUNG_UNDECIDED && rung > rehearsals->first_rung[m])
            judge_member(rehearsals, state, m, rung);
        all_chosen &= !wave_is_alive(state, m) || rehearsals->chosen_rung[m] != RUNG_UNDECIDED;
    }
    memcpy(rehearsals->before, rehearsals->now, values_of(state) * sizeof(double[REHEARSAL_SAMPLES]));
    return all_chosen;
}

void rehearsals_keep(struct rehearsals *rehearsals, const struct wave_state *state, struct checkpoint *checkpoint)
{
    size_t bytes = values_of(state) * sizeof(double);
    checkpoint_bytes(checkpoint, "chosen rungs", rehearsals->chosen_rung, (size_t)state->members * sizeof(int64_t));
    checkpoint_bytes(checkpoint, "rehearsal before", rehearsals->before, bytes * REHEARSAL_SAMPLES);
    checkpoint_bytes(checkpoint, "rehearsal now", rehearsals->now, bytes * REHEARSAL_SAMPLES);
    checkpoint_bytes(checkpoint, "sizes of series", rehearsals->sizes, bytes);
}
