/* Planning a wave's initial state. */
#include "sim/grid/grid.h"
#include "sim/wave/plan.h"

/* Up to the first size, planning looks at every point of the initial state. It looks for the densest among the second.
 */
enum { SMALL_GRID = 16384, MOST_PROBED_POINTS = 1024 };

/* A Gaussian is written out as the expression that it stands for. */
static bool expand_gaussian(struct wave_plan *plan, struct arena *arena, struct error *error)
{
    const struct gaussian *gaussian = plan->initial.gaussian;
    if (!grid_check_axes(&plan->grid, &gaussian->center, "/initial/gaussian/center", error) ||
        !grid_check_axes(&plan->grid, &gaussian->width, "/initial/gaussian/width", error) ||
        !grid_check_axes(&plan->grid, &gaussian->momentum, "/initial/gaussian/momentum", error))
        return false;

    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(text, "exp(0");
    for (int axis = 0; axis < plan->grid.dimensions; axis++)
        buffer_printf(text, " - ((%s - %.17g)/%.17g)^2/4 + i*(%.17g/%.17g)*%s", axis_names[axis],
                      gaussian->center.value[axis], gaussian->width.value[axis], gaussian->momentum.value[axis],
                      plan->hbar, axis_names[axis]);
    buffer_add_text(text, ")");
    plan->initial.field = (struct field){.pointer = "/initial", .may_be_complex = true, .is_complex = true};
    return expression_parse(&plan->initial.field.expression, arena, text->data, &(struct constants){0},
                            EXPRESSION_OF_POSITION, error);
}

static bool check_not_zero(const struct wave_plan *plan, struct error *error)
{
    for (int64_t index = 0; index < plan->grid.size; index++)
        if (complex_abs_squared(field_at(&plan->initial.field, &plan->grid, index)) > 0)
            return true;
    return fail_at(error, "/initial",
                   "The initial state is zero at every point of the grid. Check its place and width.");
}

/* Where the run may have to warn that the default rescaled the state, the spec goes on showing that it was left out. */
static void settle_norm(struct wave_plan *plan, struct job *job)
{
    if (plan->norm.given)
        return;
    plan->norm.value = !plan->initial.field.is_from_job;
    bool may_surprise = plan->mode == WAVE_EVOLVE && wave_interacts(plan) && !plan->initial.gaussian;
    if (plan->norm.value == 0 || !may_surprise) {
        plan->norm.given = true;
        json_set_flag(job->spec, "normalize", plan->norm.value != 0);
    }
}

bool wave_plan_initial(struct wave_plan *plan, struct job *job, struct error *error)
{
    if (plan->initial.gaussian && !expand_gaussian(plan, job->arena, error))
        return false;
    if (plan->initial.given && !field_check(&plan->initial.field, &plan->grid, job, error))
        return false;
    settle_norm(plan, job);
    return !plan->initial.given || plan->grid.size > SMALL_GRID || job->point > 0 || check_not_zero(plan, error);
}

static int64_t densest_probed_point(const struct wave_plan *plan)
{
    const struct grid *grid = &plan->grid;
    int64_t stride = 1;
    while (grid_thinned_size(grid, stride) > MOST_PROBED_POINTS)
        stride *= 2;
    int64_t densest = 0;
    double peak = 0;
    for (int64_t i = 0; i < grid_thinned_size(grid, stride); i++) {
        int64_t j[3];
        grid_unravel_thinned(grid, stride, i, j);
        double density = complex_abs_squared(field_at(&plan->initial.field, grid, ravel(grid->points, j)));
        densest = density > peak ? ravel(grid->points, j) : densest;
        peak = fmax(peak, density);
    }
    return densest;
}

/* Of the expressions among `initial` and `phase`. A table says nothing of what is between its points. */
static struct complex128 phase_factor_at(const struct wave_plan *plan, const double point[3])
{
    const struct field *initial = &plan->initial.field;
    struct complex128 value = initial->values ? complex_of(1, 0) : expression_at(&initial->expression, point, 0);
    double phase = plan->phase.values ? 0 : expression_at(&plan->phase.expression, point, 0).re;
    return complex_phase(phase + atan2(value.im, value.re));
}

/* The lesser of the slopes on either side, so that a jump in the phase does not count. */
static double local_wavenumber(const struct wave_plan *plan, const double point[3], int axis)
{
    double gap = 1e-3 * plan->grid.spacing[axis];
    double slopes[2];
    for (int side = 0; side < 2; side++) {
        double beside[3] = {point[0], point[1], point[2]};
        beside[axis] += side ? gap : -gap;
        struct complex128 turn =
            complex_multiply(complex_conjugate(phase_factor_at(plan, point)), phase_factor_at(plan, beside));
        slopes[side] = atan2(turn.im, turn.re) / (side ? gap : -gap);
    }
    return fabs(slopes[0]) < fabs(slopes[1]) ? slopes[0] : slopes[1];
}

/* Such a packet cannot be told from a slower one, which the grid may resolve well, so no sample would show it. */
static void check_momentum(struct job *job, const struct wave_plan *plan)
{
    double point[3] = {0};
    for (int axis = 0; plan->initial.gaussian && axis < plan->grid.dimensions; axis++)
        point[axis] = plan->initial.gaussian->center.value[axis];
    if (!plan->initial.gaussian)
        grid_point(&plan->grid, densest_probed_point(plan), point);
    for (int axis = 0; axis < plan->grid.dimensions; axis++) {
        double momentum = plan->hbar * local_wavenumber(plan, point, axis);
        double limit = M_PI * plan->hbar / plan->grid.spacing[axis];
        if (fabs(momentum) > limit)
            job_warn(
                job,
                "The packet's momentum along %s is %g, but the grid holds only up to %.3g, so it runs as %.3g. Use "
                "more points.",
                axis_names[axis], momentum, limit, remainder(momentum, 2 * limit));
    }
}

bool wave_plan_imprints(struct wave_plan *plan, struct job *job, struct error *error)
{
    const struct wave_imprinted_vortex *vortices = plan->vortices.items;
    for (size_t i = 0; i < plan->vortices.count; i++)
        if (vortices[i].at.count != 2)
            return fail_at(error, arena_printf(job->arena, "/vortices/%zu/at", i),
                           "This must be two numbers, [x, y]. In 3D a vortex is a line along z.");
    if (!field_check(&plan->phase, &plan->grid, job, error))
        return false;
    const struct field *initial = &plan->initial.field;
    if (plan->initial.given && ((initial->is_complex && !initial->values) || plan->phase.expression.variables))
        check_momentum(job, plan);
    return true;
}
