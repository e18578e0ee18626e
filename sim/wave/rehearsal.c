#include "sim/wave/rehearsal.h"

#include <string.h>

/* Of each series' scale. The aim leaves room under the 1% that is promised, since the error is only predicted. Two
 * rehearsals that differ by more than the second figure say nothing of how the error falls. */
#define AIM 0.004
#define TRUSTED_DIFFERENCE 0.03

/* A series that symmetry makes zero is held to this part of what it would be otherwise. */
#define LEAST_SCALE 1e-3

/* A wave that is chaotic or unstable magnifies rounding, so that no step agrees with the next. After so many halvings
 * that is suspected. Without interaction, and in real time, it seldom happens. */
enum { SUSPECT_HALVINGS = 6, SUSPECT_LINEAR_HALVINGS = 10, MOST_HALVINGS = 16, HIGHEST_FIRST_RUNG = 30 };

/* A rehearsal's first steps are shorter than its rung's by this part, and its last as much longer. */
#define CHIRP 0.15

/* Of the peak density: the wave is taken to reach wherever it has more. */
#define REACHED 1e-9

double rehearsal_step(const struct wave_plan *plan, int64_t rung)
{
    return ldexp((plan->time.end - plan->time.start) / REHEARSAL_SAMPLES, -(int)rung);
}

/* Samples that were evenly spread could all fall on the same phase of an oscillation, and so miss its scale. */
void rehearsal_lay_out(struct timeline *timeline, struct stop *stops, const struct wave_plan *plan, int64_t rung)
{
    int64_t steps = (int64_t)1 << rung;
    *timeline = (struct timeline){.sample_times.count = REHEARSAL_SAMPLES,
                                  .stops = stops,
                                  .stop_count = REHEARSAL_SAMPLES + 1,
                                  .steps = REHEARSAL_SAMPLES * steps};
    stops[0] = (struct stop){plan->time.start};
    for (int i = 1; i <= REHEARSAL_SAMPLES; i++) {
        double lag = CHIRP * i * (REHEARSAL_SAMPLES - i) / REHEARSAL_SAMPLES;
        stops[i] = (struct stop){plan->time.start + (i - lag) * rehearsal_step(plan, 0), steps, .sample = true};
    }
}

/* The first rehearsal turns the phases by about a radian a step. */
static double first_rate(const struct wave_track *track)
{
    const struct wave_plan *plan = track->plan;
    const struct wave_health *health = &track->health;
    double rate = fmax(health->kick_spread, health->peak_mean_field);
    rate = fmax(rate, fmax(wave_has_kicks(plan) ? health->kinetic_rate : 0, 4 * fabs(plan->rotation)));
    if (wave_interacts(plan) && plan->mode == WAVE_EVOLVE)
        rate = fmax(rate, (1.05 + CHIRP) / wave_stable_step(plan));
    return fmax(rate, wave_drive_rate(track));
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
    rehearsals->differences = arena_alloc(arena, (size_t)state->members * sizeof(double));
    rehearsals->heights = arena_alloc(arena, (size_t)state->members * sizeof(double));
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

bool rehearsals_note(struct rehearsals *rehearsals, struct wave_state *state, int64_t sample)
{
    /* The measurement has left its sums over position in the first slot. */
    struct wave_task task = {.from = state->solver->system.psi, .given = wave_slot(state, 0), .number = REACHED};
    if (!wave_sum(state->solver, WAVE_SUM_HEIGHT, task, wave_slot(state, 1)) || !wave_download_slots(state, 2))
        return false;
    for (int64_t m = 0; m < state->members; m++) {
        rehearsals->heights[m] = fmax(sample > 0 ? rehearsals->heights[m] : 0, wave_tally(state, 1, m)[WAVE_HEIGHT]);
        for (int64_t i = 0; i < state->series_count; i++) {
            int64_t row = m * state->series_count + i;
            rehearsals->now[row * REHEARSAL_SAMPLES + sample] = state->tracks[m].series[i];
            rehearsals->sizes[row] =
                fmax(sample > 0 ? rehearsals->sizes[row] : 0, size_without_cancelling(&state->tracks[m], i));
        }
    }
    return true;
}

/* Once next to nothing is left of a wave, its means are those of its rounding errors. */
static int meaningful_samples(const struct rehearsals *rehearsals, const struct wave_state *state, int64_t m)
{
    const double *norms = rehearsals->now + (m * state->series_count + SERIES_NORM) * REHEARSAL_SAMPLES;
    double least = (state->plan->precision == WAVE_SINGLE ? 1e-5 : 1e-16) * state->tracks[m].watch.first_norm;
    int count = 0;
    while (count < REHEARSAL_SAMPLES && !(norms[count] < least))
        count++;
    return count;
}

/* Between the last two rehearsals, over the series' scale. A position's scale does not grow with a far origin. */
static double difference_in(const struct rehearsals *rehearsals, int64_t row, int samples, bool is_position)
{
    const double *now = rehearsals->now + row * REHEARSAL_SAMPLES;
    const double *before = rehearsals->before + row * REHEARSAL_SAMPLES;
    double difference = 0;
    double scale = 0;
    double travel = 0;
    for (int i = 0; i < samples; i++) {
        if (!isfinite(now[i] - before[i]))
            return HUGE_VAL;
        difference = fmax(difference, fabs(now[i] - before[i]));
        scale = fmax(scale, fabs(now[i]));
        travel = fmax(travel, fabs(now[i] - now[0]));
    }
    scale = is_position ? fmin(scale, travel + rehearsals->sizes[row]) : scale;
    return difference == 0 ? 0 : difference / fmax(scale, LEAST_SCALE * rehearsals->sizes[row]);
}

static double greatest_difference(const struct rehearsals *rehearsals, const struct wave_state *state, int64_t m)
{
    int samples = meaningful_samples(rehearsals, state, m);
    double difference = 0;
    for (int64_t i = 0; i < state->series_count; i++)
        if (i != SERIES_VORTEX_COUNT)
            difference = fmax(difference, difference_in(rehearsals, m * state->series_count + i, samples,
                                                        i >= SERIES_MEAN && i < SERIES_DEVIATION));
    return difference;
}

/* At a high wall the error does not begin to fall until the step follows the phase inside it. */
static bool is_hopeless(const struct wave_track *track, int64_t rung, int64_t halvings, bool is_falling)
{
    const struct wave_plan *plan = track->plan;
    int suspect = wave_interacts(plan) || plan->mode == WAVE_IMAGINARY ? SUSPECT_HALVINGS : SUSPECT_LINEAR_HALVINGS;
    bool follows_potential = track->potential_range * rehearsal_step(plan, rung) < 0.5;
    return halvings >= MOST_HALVINGS || (halvings >= suspect && follows_potential && !is_falling);
}

static void judge_member(struct rehearsals *rehearsals, struct wave_state *state, int64_t m, int64_t rung)
{
    const struct wave_plan *plan = state->tracks[m].plan;
    double difference = greatest_difference(rehearsals, state, m);
    bool is_falling = difference < 0.6 * rehearsals->differences[m];
    rehearsals->differences[m] = difference;

    double gain = pow(2, (double)plan->order);
    double error = difference * gain / (gain - 1);
    for (int64_t choice = rung - 1; choice <= rung + 1 && difference <= TRUSTED_DIFFERENCE; choice++) {
        /* A wall that turns the phase by 2π in a step is no wall, and nor is it for twice that step. */
        bool sees_walls = plan->mode == WAVE_IMAGINARY || rehearsals->heights[m] * rehearsal_step(plan, choice) <= M_PI;
        if (error <= AIM && sees_walls) {
            rehearsals->chosen_rung[m] = choice;
            return;
        }
        error /= gain;
    }
    int64_t halvings = rung - rehearsals->first_rung[m];
    if (isinf(difference) && halvings >= SUSPECT_HALVINGS) {
        rehearsals->chosen_rung[m] = rung; /* for the run itself to say where it goes wrong */
    } else if (is_hopeless(&state->tracks[m], rung, halvings, is_falling)) {
        rehearsals->chosen_rung[m] = rung;
        job_warn(state->run->points[m].job,
                 "No step was found that keeps the series within 1%%: steps of %.3g and twice that still differ by "
                 "%.3g%%. The motion may be chaotic or unstable, and then only its statistics can be trusted.",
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
    checkpoint_bytes(checkpoint, "differences", rehearsals->differences, (size_t)state->members * sizeof(double));
    checkpoint_bytes(checkpoint, "heights", rehearsals->heights, (size_t)state->members * sizeof(double));
    checkpoint_bytes(checkpoint, "sizes of series", rehearsals->sizes, bytes);
}
