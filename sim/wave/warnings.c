/* What a wave's samples give away about a box, a grid or a step that will not do. Each is said once. */
#include "sim/wave/wave.h"

/* Of the peak density. More than this on the outermost points means that the grid cuts the wave off. */
#define EDGE_LIMIT 1e-6
/* An absorber is meant to be reached, and a little always gets to its far side. */
#define ABSORBED_EDGE_LIMIT 1e-3
/* With this little of the norm left, a state's shape is mostly that of the errors. */
#define REMNANT 1e-6

#define ENERGY_DRIFT_LIMIT 0.01
#define RESCALING_LIMIT 1e-4

enum warning { OF_EDGE = 1, OF_WAVENUMBER = 2, OF_STEP = 4, OF_ENERGY = 8, OF_NOTHING_LEFT = 16 };

static bool is_new(struct wave_watch *watch, enum warning warning, bool happens)
{
    bool is_first = happens && !(watch->warned & (int32_t)warning);
    watch->warned |= happens ? (int32_t)warning : 0;
    return is_first;
}

/* A state that is meant to be periodic, such as a plane wave, is right to reach the edges. */
static bool fills_box(const struct wave_health *health)
{
    return health->edge > health->peak / 10 || health->mean > health->peak / 4;
}

void wave_watch_from_here(struct wave_track *track)
{
    track->watch.fills_box = fills_box(&track->health);
    track->watch.first_energy = track->series[SERIES_ENERGY];
    track->watch.first_norm = track->series[SERIES_NORM];
    track->watch.highest_peak = track->health.peak;
}

static void watch_edges(struct job *job, struct wave_track *track, const char *when)
{
    const struct wave_plan *plan = track->plan;
    struct wave_watch *watch = &track->watch;
    bool absorbs = plan->absorber || plan->potential.is_complex;
    watch->highest_peak = fmax(watch->highest_peak, track->health.peak);
    double edge = track->health.edge / (absorbs ? watch->highest_peak : track->health.peak);
    bool is_open = !watch->fills_box && plan->boundaries == WAVE_PERIODIC;
    if (is_new(watch, OF_EDGE, is_open && edge > (plan->absorber ? ABSORBED_EDGE_LIMIT : EDGE_LIMIT)))
        job_warn(job,
                 "%s the density at the grid's edge is %.1e of its peak. The box is periodic, so what leaves comes "
                 "back in on the other side. Use a %s.",
                 when, edge, plan->absorber ? "wider or stronger absorber" : "larger box");

    edge = track->health.at_largest_wavenumber;
    double left = absorbs ? fmin(track->series[SERIES_NORM] / watch->first_norm, 1) : 1;
    if (is_new(watch, OF_WAVENUMBER, edge * left > EDGE_LIMIT))
        job_warn(job,
                 "%s the momentum density at the grid's largest wavenumber is %.1e of its peak, so the grid does not "
                 "resolve the wave. Use more points.",
                 when, edge);
    if (is_new(watch, OF_NOTHING_LEFT, track->series[SERIES_NORM] == 0))
        job_warn(job, "%s nothing is left of the wave, so its means and energies mean nothing from then on.", when);
}

/* Splitting is accurate while neither part turns the phases of the wave far apart in one step. */
static void watch_step(struct job *job, struct wave_track *track, const char *when, double step)
{
    const struct wave_health *health = &track->health;
    double kinetic = wave_has_kicks(track->plan) ? health->kinetic_rate : 0;
    double rate = fmax(kinetic, fmax(health->kick_spread, health->peak_mean_field));
    double limit = track->plan->order == 4 ? 3 : 1;
    bool matters = track->series[SERIES_NORM] > REMNANT * track->watch.first_norm;
    const char *cause = rate == kinetic ? "kinetic energy" : rate == health->kick_spread ? "potential" : "interaction";
    if (is_new(&track->watch, OF_STEP, matters && rate * step > limit))
        job_warn(job,
                 "%s the %s turns the phase by about %.2g radians in a step of %.3g, which is too far to be accurate. "
                 "Use a step well under %.2g, or leave it out.",
                 when, cause, rate * step, step, limit / rate);
}

static void watch_energy(struct job *job, struct wave_track *track, const char *when)
{
    const struct wave_plan *plan = track->plan;
    if (plan->mode != WAVE_EVOLVE || plan->absorber || plan->potential.is_complex || plan->interaction.variables ||
        plan->potential.expression.variables & USES_TIME)
        return;
    const double *series = track->series;
    /* A uniform state has no energy to compare with, so the least kinetic energy of the box is added. */
    double least = pow(plan->hbar * 2 * M_PI / (plan->grid.max[0] - plan->grid.min[0]), 2) / (2 * plan->mass);
    double scale = least + series[SERIES_KINETIC] + fabs(series[SERIES_POTENTIAL]) + fabs(series[SERIES_INTERACTION]);
    if (is_new(&track->watch, OF_ENERGY,
               fabs(series[SERIES_ENERGY] - track->watch.first_energy) > ENERGY_DRIFT_LIMIT * scale))
        job_warn(job, "%s the energy, which should be conserved, has gone from %.6g to %.6g. Use a shorter step.", when,
                 track->watch.first_energy, series[SERIES_ENERGY]);
}

void wave_watch(struct wave_state *state, int64_t member, const char *when, double step)
{
    struct job *job = state->run->points[member].job;
    watch_edges(job, &state->tracks[member], when);
    watch_step(job, &state->tracks[member], when, step);
    watch_energy(job, &state->tracks[member], when);
}

void wave_warn_of_rescaling(const struct wave_state *state, int64_t member)
{
    const struct wave_track *track = &state->tracks[member];
    if (!track->plan->norm.given && fabs(track->given_norm - 1) > RESCALING_LIMIT)
        job_warn(state->run->points[member].job,
                 "The initial state had a norm of %.6g and was rescaled to 1, which changes what the interaction does. "
                 "Set \"normalize\" to false to keep it as given, or to true if this is what you meant.",
                 track->given_norm);
}
