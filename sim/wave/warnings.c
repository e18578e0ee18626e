/* What a wave's samples give away about a box, a grid or a step that will not do. Each is said once. */
#include "sim/grid/grid.h"
#include "sim/wave/wave.h"

/* Of the peak density. More than this on the outermost points means that the grid cuts the wave off. */
#define EDGE_LIMIT 1e-6
/* An absorber is meant to be reached, and a little always gets to its far side. */
#define ABSORBED_EDGE_LIMIT 1e-3
/* With this little of the norm left, a state's shape is mostly that of the errors. */
#define REMNANT 1e-6

#define ENERGY_DRIFT_LIMIT 0.01
#define RESCALING_LIMIT 1e-4

enum warning { OF_EDGE = 1, OF_WAVENUMBER = 2, OF_STEP = 4, OF_ENERGY = 8, OF_NOTHING_LEFT = 16, OF_ROTATION = 32 };

static bool is_new(struct wave_watch *watch, enum warning warning, bool happens)
{
    bool is_first = happens && !(watch->warned & (int32_t)warning);
    watch->warned |= happens ? (int32_t)warning : 0;
    return is_first;
}

/* A state that is meant to be periodic along an axis is right to reach its edges. Its deviation is then a good part of
 * the length: 0.29 for a plane wave, 0.18 for half a sine wave, and 0.27 or more in three or more wells of a lattice.
 */
static bool fills_axis(const struct wave_track *track, int axis)
{
    const struct wave_health *health = &track->health;
    const struct grid *grid = &track->plan->grid;
    double breadth = track->series[SERIES_DEVIATION + axis] / (grid->max[axis] - grid->min[axis]);
    if (health->edge[axis] > health->peak / 10 || health->mean > health->peak / 4)
        return breadth > 0.18;
    return breadth > 0.26 && health->edge[axis] > EDGE_LIMIT * health->peak;
}

static double density_at_open_edges(const struct wave_track *track)
{
    double density = 0;
    for (int axis = 0; axis < track->plan->grid.dimensions; axis++)
        if (track->plan->boundaries == WAVE_PERIODIC && !(track->watch.filled_axes & 1 << axis))
            density = fmax(density, track->health.edge[axis]);
    return density;
}

void wave_watch_from_here(struct wave_track *track)
{
    for (int axis = 0; axis < track->plan->grid.dimensions; axis++)
        track->watch.filled_axes |= fills_axis(track, axis) << axis;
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
    double edge = density_at_open_edges(track) / (absorbs ? watch->highest_peak : track->health.peak);
    if (is_new(watch, OF_EDGE, edge > (plan->absorber ? ABSORBED_EDGE_LIMIT : EDGE_LIMIT)))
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

/* Between walls, steps add to each line the wavenumber of the frame's own motion there. See wave_boost_factor(). */
static void watch_rotation(struct job *job, struct wave_track *track, const char *when)
{
    const struct wave_plan *plan = track->plan;
    if (plan->boundaries != WAVE_WALLS || plan->rotation == 0 || plan->mode == WAVE_GROUND_STATE)
        return;
    for (int axis = 0; axis < 2; axis++) {
        double reach = fmin(fabs(track->series[SERIES_MEAN + !axis]) + 4 * track->series[SERIES_DEVIATION + !axis],
                            fmax(-plan->grid.min[!axis], plan->grid.max[!axis]));
        double k = plan->mass * fabs(plan->rotation) * reach / plan->hbar;
        if (is_new(&track->watch, OF_ROTATION, k * plan->grid.spacing[axis] > 0.75 * M_PI))
            job_warn(job,
                     "%s the rotating walls need wavenumbers along %s of well over %.3g, but the grid holds only up to "
                     "%.3g. Use more points.",
                     when, axis_names[axis], k, M_PI / plan->grid.spacing[axis]);
    }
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

static void watch_energy(struct job *job, struct wave_track *track, const char *when, double floor_energy)
{
    const struct wave_plan *plan = track->plan;
    if (plan->mode != WAVE_EVOLVE || plan->absorber || plan->potential.is_complex || plan->interaction.variables ||
        wave_potential_moves(plan))
        return;
    const double *series = track->series;
    /* A uniform state has no energy to compare with, so the least kinetic energy of the box is added. */
    double least = pow(plan->hbar * 2 * M_PI / (plan->grid.max[0] - plan->grid.min[0]), 2) / (2 * plan->mass);
    /* An offset of V must not hide a drift. */
    double potential = fmin(fabs(series[SERIES_POTENTIAL]), fabs(series[SERIES_POTENTIAL] - floor_energy));
    double scale = least + series[SERIES_KINETIC] + potential + fabs(series[SERIES_INTERACTION]);
    if (is_new(&track->watch, OF_ENERGY,
               fabs(series[SERIES_ENERGY] - track->watch.first_energy) > ENERGY_DRIFT_LIMIT * scale))
        job_warn(job, "%s the energy, which should be conserved, has gone from %.6g to %.6g. Use a shorter step.", when,
                 track->watch.first_energy, series[SERIES_ENERGY]);
}

void wave_watch(struct wave_state *state, int64_t member, const char *when, double step)
{
    struct job *job = state->run->points[member].job;
    watch_edges(job, &state->tracks[member], when);
    watch_rotation(job, &state->tracks[member], when);
    watch_step(job, &state->tracks[member], when, step);
    watch_energy(job, &state->tracks[member], when, state->member[member].hbar * state->member[member].potential_floor);
}

void wave_warn_at_start(const struct wave_state *state, int64_t member)
{
    const struct wave_track *track = &state->tracks[member];
    double step = track->plan->timeline.longest_step;
    if (track->plan->time.step != 0 && wave_drive_outruns(track, step))
        job_warn(state->run->points[member].job,
                 "The potential or the interaction swings back and forth within a few steps of %.3g, which cannot "
                 "follow it. Use a step well under its period, or leave the step out.",
                 step);
    if (!track->plan->norm.given && fabs(track->given_norm - 1) > RESCALING_LIMIT)
        job_warn(state->run->points[member].job,
                 "The initial state had a norm of %.6g and was rescaled to 1, which changes what the interaction does. "
                 "Set \"normalize\" to false to keep it as given, or to true if this is what you meant.",
                 track->given_norm);
}
