#include "sim/wave/descent.h"

#include <float.h>

enum { MOST_ITERATIONS = 100000, PATIENCE = 1000, BISECTIONS = 24 };

/* An excited state's residual also has in it those of the states below. */
#define EXCITED_MARGIN 4

/* A ratio of two energies. */
#define FAR_APART 10

/* The slots that an iteration uses. */
enum { FIRST, SECOND, THIRD, FOURTH, SCRATCH };

static bool overlap(const struct descent *descent, const void *a, const void *b, int slot)
{
    return wave_sum(descent->state->solver, WAVE_SUM_OVERLAP, (struct wave_task){.from = a, .other = b},
                    wave_slot(descent->state, slot));
}

static bool apply_given(const struct descent *descent, enum wave_action action, void *to, const void *from, int slot)
{
    return wave_apply(descent->state->solver, action,
                      (struct wave_task){.to = to, .from = from, .given = wave_slot(descent->state, slot)});
}

/* Makes a vector orthogonal to the first so many states. */
static bool project(const struct descent *descent, void *vector, int64_t count)
{
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++)
        ok = overlap(descent, descent->states[i], vector, SCRATCH) &&
             apply_given(descent, WAVE_PROJECT_OUT, vector, descent->states[i], SCRATCH);
    return ok;
}

bool descent_begin(struct descent *descent)
{
    struct wave_state *state = descent->state;
    struct device *device = state->run->device;
    void *psi = descent->states[descent->number];
    for (int64_t m = 0; m < state->members; m++)
        descent->searches[m] = (struct search){.best_residual = HUGE_VAL, .is_over = !wave_is_alive(state, m)};
    /* Twice, since a guess may lie almost wholly in the states below. */
    for (int pass = 0; pass < 2; pass++)
        if (!project(descent, psi, descent->number))
            return false;
    return overlap(descent, psi, psi, SCRATCH) && apply_given(descent, WAVE_RENORMALIZE, psi, NULL, SCRATCH) &&
           device->ops->clear(device, descent->direction, wave_state_bytes(state)) &&
           device->ops->clear(device, descent->preconditioned, wave_state_bytes(state));
}

bool descent_is_over(const struct descent *descent)
{
    for (int64_t m = 0; m < descent->state->members; m++)
        if (!descent->searches[m].is_over)
            return false;
    return true;
}

/* r = Hψ − μψ. The slots then hold ⟨ψ|Hψ⟩ with ‖Hψ‖², the energies, ‖ψ‖², and ⟨P r before|r⟩ with ‖r‖². */
static bool find_residual(struct descent *descent)
{
    struct wave_state *state = descent->state;
    void *psi = descent->states[descent->number];
    return wave_hamiltonian(state->solver, psi, psi, descent->residual) &&
           overlap(descent, psi, descent->residual, FIRST) &&
           apply_given(descent, WAVE_PROJECT_OUT, descent->residual, psi, FIRST) &&
           /* The norm is only nearly the member's, which leaves a little of ψ for this to take out. */
           project(descent, descent->residual, descent->number + 1) &&
           wave_sum(state->solver, WAVE_SUM_ENERGIES, (struct wave_task){.other = psi}, wave_slot(state, SECOND)) &&
           overlap(descent, psi, psi, THIRD) && overlap(descent, descent->preconditioned, descent->residual, FOURTH) &&
           wave_download_slots(state, FOURTH + 1);
}

static double lowest_kinetic_rate(const struct wave_state *state, int64_t m)
{
    const struct grid *grid = &state->plan->grid;
    double longest = 0;
    for (int axis = 0; axis < grid->dimensions; axis++)
        longest = fmax(longest, grid->max[axis] - grid->min[axis]);
    return state->member[m].dispersion * pow(M_PI / longest, 2);
}

static void read_residual(struct descent *descent, int64_t m)
{
    const struct wave_state *state = descent->state;
    struct search *search = &descent->searches[m];
    double norm = wave_tally(state, THIRD, m)[WAVE_OTHER_NORM];
    double trap = wave_tally(state, SECOND, m)[WAVE_TRAP_ENERGY] / norm;
    double mean_field = wave_tally(state, SECOND, m)[WAVE_MEAN_FIELD_ENERGY] / norm;
    search->chemical_potential = wave_tally(state, FIRST, m)[WAVE_OVERLAP] / norm;
    double kinetic = search->chemical_potential - state->member[m].potential_floor - trap - mean_field;
    search->typical_rate = fabs(kinetic) + trap + fabs(mean_field) + lowest_kinetic_rate(state, m);

    /* Where μ happens to be 0, Hψ is the residual itself, so the scale has a floor. */
    search->scale = fmax(sqrt(wave_tally(state, FIRST, m)[WAVE_OTHER_NORM] / norm),
                         fmax(lowest_kinetic_rate(state, m), 1e-3 * search->typical_rate));
    search->residual = sqrt(wave_tally(state, FOURTH, m)[WAVE_OTHER_NORM] / norm) / search->scale;
    search->first_residual = search->iterations == 0 ? search->residual : search->first_residual;
}

/* A lattice of vortices can rearrange for long with no fall in the residual, but then its energy falls. */
static bool is_stuck(struct search *search, bool is_single)
{
    double rounding = (is_single ? FLT_EPSILON : DBL_EPSILON) * fmax(search->typical_rate, search->scale);
    if (search->residual < 0.9 * search->best_residual || search->energy_gained > 1000 * rounding) {
        search->best_residual = search->residual;
        search->energy_gained = 0;
        search->last_progress = search->iterations;
    }
    return search->iterations >= MOST_ITERATIONS || search->iterations - search->last_progress >= PATIENCE;
}

/* An offset of V changes ‖Hψ‖ at will, and not the state. If it is large, any state meets the tolerance, so the search
 * goes further while it can. If it brings μ near 0, rounding may let none, so the state's own energies are the scale.
 */
static double goal_of(const struct wave_plan *plan, const struct search *search)
{
    double own_share = search->typical_rate / search->scale;
    if (search->iterations - search->last_progress >= PATIENCE / 10)
        return plan->tolerance * (own_share > FAR_APART ? own_share : 1);
    return plan->tolerance * fmin(FAR_APART * own_share, 1) / (plan->states > 1 ? EXCITED_MARGIN : 1);
}

static void judge(struct descent *descent, int64_t m)
{
    struct wave_state *state = descent->state;
    const struct wave_plan *plan = state->tracks[m].plan;
    struct search *search = &descent->searches[m];
    read_residual(descent, m);
    bool is_single = plan->precision == WAVE_SINGLE;
    bool stuck = is_stuck(search, is_single);
    if (search->residual <= goal_of(plan, search))
        search->is_over = true;
    else if (!isfinite(search->residual))
        wave_fail(state, m, NULL, "The energy is not finite. Look for an input that is far too large or too small.");
    else if (stuck)
        wave_fail(state, m, "/tolerance",
                  "The residual of state %d stopped falling at %.2g, after %d iterations, and the tolerance is %g. "
                  "Rounding sets a floor, which rises with the grid's largest energy. Raise the tolerance, or use %s.",
                  (int)descent->number, search->best_residual, (int)search->iterations, plan->tolerance,
                  is_single ? "double precision" : "fewer points");
    search->is_over |= !wave_is_alive(state, m);
}

/* d = −P r + β d, with the β of Polak and Ribière, made tangent to the sphere. P is over the typical energy, since
 * otherwise H d would go as its square, which in SI units is beyond single precision. */
static bool find_direction(struct descent *descent)
{
    struct wave_state *state = descent->state;
    for (int64_t m = 0; m < state->members; m++)
        wave_tally(state, SCRATCH, m)[WAVE_TYPICAL_RATE] = descent->searches[m].typical_rate;
    if (!wave_upload_slot(state, SCRATCH) ||
        !wave_precondition(state->solver, descent->states[descent->number], descent->residual, descent->preconditioned,
                           wave_slot(state, SCRATCH)) ||
        !overlap(descent, descent->preconditioned, descent->residual, FIRST) || !wave_download_slots(state, FIRST + 1))
        return false;
    for (int64_t m = 0; m < state->members; m++) {
        struct search *search = &descent->searches[m];
        double size = wave_tally(state, FIRST, m)[WAVE_OVERLAP] / search->typical_rate;
        double change = size - wave_tally(state, FOURTH, m)[WAVE_OVERLAP] / search->typical_rate;
        wave_tally(state, SCRATCH, m)[WAVE_OWN_SHARE] =
            search->size > 0 && !search->is_over ? fmax(change / search->size, 0) : 0;
        wave_tally(state, SCRATCH, m)[WAVE_OTHER_SHARE] = -1 / search->typical_rate;
        search->size = size;
    }
    return wave_upload_slot(state, SCRATCH) &&
           apply_given(descent, WAVE_COMBINE, descent->direction, descent->preconditioned, SCRATCH) &&
           project(descent, descent->direction, descent->number + 1);
}

/* On the circle ψ cos θ + p sin θ the energy, over the norm, changes by
 *
 *     slope·u + curvature·w + (bb·u² + 2 be·u·w + ee·w²)/2,   with u = sin 2θ and w = sin² θ.
 *
 * No term is a difference of energies, so it stays exact long after the energy itself has stopped changing. */
struct circle {
    double slope, curvature, bb, be, ee;
};

static double energy_at(const struct circle *c, double angle)
{
    double u = sin(2 * angle);
    double w = sin(angle) * sin(angle);
    return c->slope * u + c->curvature * w + (c->bb * u * u + 2 * c->be * u * w + c->ee * w * w) / 2;
}

static double derivative_at(const struct circle *c, double angle)
{
    double u = sin(2 * angle);
    double w = sin(angle) * sin(angle);
    return (c->slope + c->bb * u + c->be * w) * 2 * cos(2 * angle) + (c->curvature + c->be * u + c->ee * w) * u;
}

/* The first minimum on the side where the energy falls. */
static double best_angle(const struct circle *circle)
{
    double side = circle->slope < 0 ? 1 : -1;
    double near = 0;
    double far = fmin(fabs(circle->slope / (circle->curvature + 2 * circle->bb)), 0.1);
    while (far > 0 && far < M_PI_2 && side * derivative_at(circle, side * far) < 0) {
        near = far;
        far = fmin(2 * far, M_PI_2);
    }
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (near + far) / 2;
        *(side * derivative_at(circle, side * middle) < 0 ? &near : &far) = middle;
    }
    return side * (near + far) / 2;
}

static void choose_step(struct descent *descent, int64_t m, double present_norm, double shares[2])
{
    const struct wave_state *state = descent->state;
    struct search *search = &descent->searches[m];
    double norm = state->member[m].norm;
    double length_squared = wave_tally(state, FIRST, m)[WAVE_OTHER_NORM];
    shares[WAVE_OWN_SHARE] = 1;
    shares[WAVE_OTHER_SHARE] = 0;
    search->iterations += !search->is_over;
    if (search->is_over || !(length_squared > 0))
        return;
    const double *quartic = wave_tally(state, FOURTH, m);
    double coupling = state->member[m].coupling / norm;
    struct circle circle = {wave_tally(state, FIRST, m)[WAVE_OVERLAP] / sqrt(length_squared * norm),
                            wave_tally(state, SECOND, m)[WAVE_OVERLAP] / length_squared - search->chemical_potential};
    if (coupling != 0) {
        circle.bb = coupling * quartic[WAVE_CROSS_SQUARED];
        circle.be = coupling * quartic[WAVE_CROSS_TIMES_EXCESS];
        circle.ee = coupling * quartic[WAVE_EXCESS_SQUARED];
    }
    double angle = best_angle(&circle);
    search->energy_gained -= energy_at(&circle, angle);
    shares[WAVE_OWN_SHARE] = cos(angle) * sqrt(norm / present_norm);
    shares[WAVE_OTHER_SHARE] = sin(angle) * sqrt(norm / length_squared);
}

/* The residual's array is used again here, for H d. The third slot still has the norm of ψ. */
static bool move_along_circle(struct descent *descent)
{
    struct wave_state *state = descent->state;
    void *psi = descent->states[descent->number];
    struct wave_task quartic = {.from = descent->direction, .other = psi, .given = wave_slot(state, FIRST)};
    if (!overlap(descent, descent->residual, descent->direction, FIRST) ||
        !wave_hamiltonian(state->solver, psi, descent->direction, descent->residual) ||
        !overlap(descent, descent->direction, descent->residual, SECOND) ||
        (state->solver->system.interacts &&
         !wave_sum(state->solver, WAVE_SUM_CIRCLE, quartic, wave_slot(state, FOURTH))) ||
        !wave_download_slots(state, FOURTH + 1))
        return false;
    for (int64_t m = 0; m < state->members; m++)
        choose_step(descent, m, wave_tally(state, THIRD, m)[WAVE_OTHER_NORM], wave_tally(state, SCRATCH, m));
    return wave_upload_slot(state, SCRATCH) && apply_given(descent, WAVE_COMBINE, psi, descent->direction, SCRATCH);
}

bool descent_iterate(struct descent *descent)
{
    if (!find_residual(descent))
        return false;
    for (int64_t m = 0; m < descent->state->members; m++)
        if (!descent->searches[m].is_over)
            judge(descent, m);
    return wave_any_left(descent->state) &&
           (descent_is_over(descent) || (find_direction(descent) && move_along_circle(descent)));
}
