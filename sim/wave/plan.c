#include "sim/grid/grid.h"
#include "sim/wave/wave.h"

/* Up to this size, planning looks at every point of the initial state. */
enum { SMALL_GRID = 16384 };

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
    plan->initial.field = (struct field){.pointer = "/initial", .may_be_complex = true};
    return expression_parse(&plan->initial.field.expression, arena, text->data, &(struct constants){0},
                            EXPRESSION_OF_POSITION, error);
}

static bool check_initial(struct wave_plan *plan, struct job *job, struct error *error)
{
    if ((plan->initial.gaussian && !expand_gaussian(plan, job->arena, error)) ||
        !field_check(&plan->initial.field, &plan->grid, job, error))
        return false;
    if (!json_get(job->spec, "normalize")) {
        plan->norm = !plan->initial.field.is_from_job;
        json_set_flag(job->spec, "normalize", !plan->initial.field.is_from_job);
    }
    if (plan->grid.size > SMALL_GRID)
        return true;
    for (int64_t index = 0; index < plan->grid.size; index++)
        if (complex_abs_squared(field_at(&plan->initial.field, &plan->grid, index)) > 0)
            return true;
    return fail_at(error, "/initial",
                   "The initial state is zero at every point of the grid. Check its place and width.");
}

static bool check_fields(struct wave_plan *plan, struct job *job, struct error *error)
{
    struct field *observables = plan->output.observables.items;
    for (size_t i = 0; i < plan->output.observables.count; i++)
        if (!field_check(&observables[i], &plan->grid, job, error))
            return false;
    return field_check(&plan->potential, &plan->grid, job, error) && check_initial(plan, job, error);
}

/* Beyond this limit a mode turns by π in one step, and the interaction then drives it at resonance. */
static void check_step(struct job *job, const struct wave_plan *plan)
{
    double k_squared = 0;
    for (int axis = 0; axis < plan->grid.dimensions; axis++)
        k_squared += pow(wave_wavenumber(&plan->grid, axis, plan->grid.points[axis] / 2), 2);
    double limit = 2 * M_PI * plan->mass / (plan->hbar * k_squared);
    if (plan->interaction != 0 && plan->timeline.longest_step > limit)
        job_warn(job,
                 "With interaction, a step of %.3g can go unstable on this grid. Keep it under %.3g, or use "
                 "fewer points.",
                 plan->timeline.longest_step, limit);
}

/* Such a packet cannot be told from a slower one, which the grid may resolve well, so no sample would show it. */
static void check_momentum(struct job *job, const struct wave_plan *plan)
{
    for (int axis = 0; plan->initial.gaussian && axis < plan->grid.dimensions; axis++) {
        double momentum = plan->initial.gaussian->momentum.value[axis];
        double limit = M_PI * plan->hbar / plan->grid.spacing[axis];
        if (fabs(momentum) > limit)
            job_warn(
                job,
                "The packet's momentum along %s is %g, but the grid holds only up to %.3g, so it runs as %.3g. Use "
                "more points.",
                axis_names[axis], momentum, limit, remainder(momentum, 2 * limit));
    }
}

static double seconds_for_fields(const struct wave_plan *plan, struct machine machine)
{
    const struct list *observables = &plan->output.observables;
    double seconds = field_seconds(&plan->initial.field, &plan->grid, machine) +
                     field_seconds(&plan->potential, &plan->grid, machine);
    for (size_t i = 0; i < observables->count; i++)
        seconds += field_seconds((struct field *)observables->items + i, &plan->grid, machine);
    return seconds;
}

static void estimate(struct job *job, struct wave_plan *plan, double bytes_per_point)
{
    struct timeline *timeline = &plan->timeline;
    double size = (double)plan->grid.size;
    double thinned = (double)grid_thinned_size(&plan->grid, timeline->stride);
    double observables = (double)plan->output.observables.count;
    double cores = fmin(job->machine.threads, 1 + size / 32768);

    timeline->step_work = job->machine.is_gpu ? 7e-6 + 9e-11 * size : 3e-7 + 3e-8 * size / cores;
    timeline->sample_work = (2 * plan->grid.dimensions + observables / 4) * timeline->step_work + 1e-4;
    timeline->snapshot_work = timeline->step_work + thinned * bytes_per_point / 1e9 + 5e-5;
    plan->picture_bytes = thinned * (plan->stores[WAVE_WAVEFUNCTION] ? 16 : 8);

    double series = 20 + observables;
    /* In space, in wavenumber and in time; and for psi, where the others are thinned. */
    double coordinate_bytes = 2 * grid_coordinate_bytes(&plan->grid, timeline->stride) +
                              8 * (double)timeline->snapshot_times.count +
                              (timeline->stride > 1 ? grid_coordinate_bytes(&plan->grid, 1) : 0);
    job->estimate = (struct estimate){
        .seconds = timeline_work(timeline) + 3e-8 * size + seconds_for_fields(plan, job->machine),
        /* psi, work, the back end's own array of that size, the potential, and each observable */
        .memory_bytes = size * (3 * 16 + 8 + 8 * observables) + plan->picture_bytes + 4 * MIB +
                        16 * (double)(plan->grid.points[0] + plan->grid.points[1] + plan->grid.points[2]),
        .result_bytes = thinned * (8 + bytes_per_point * (double)timeline->snapshot_times.count) + 16 * size +
                        coordinate_bytes + 8 * series * (double)timeline->sample_times.count,
        .checkpoint_bytes = 16 * size,
        .size_pointer = "/grid/points",
    };
}

bool wave_plan(struct job *job, struct error *error)
{
    struct wave_plan *plan = job->plan;
    const enum wave_field *fields = plan->output.fields.items;
    for (size_t i = 0; i < plan->output.fields.count; i++)
        plan->stores[fields[i]] = true;
    double bytes_per_point = 0;
    for (enum wave_field field = 0; field < WAVE_FIELDS; field++)
        bytes_per_point += plan->stores[field] * (field == WAVE_WAVEFUNCTION ? 16 : 8);

    if (!check_fields(plan, job, error))
        return false;
    timeline_settle_start(&plan->time, job, plan->initial.field.end_of_job);
    if (!timeline_plan(&plan->timeline, job, &plan->grid, plan->time, plan->output.common, bytes_per_point, error))
        return false;
    check_step(job, plan);
    check_momentum(job, plan);
    estimate(job, plan, bytes_per_point);
    return true;
}
