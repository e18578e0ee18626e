#include "sim/grid/grid.h"
#include "sim/heat/heat.h"

/* At the limit itself, the shortest wave on the grid would flip its sign for ever and never die away. */
#define SAFE_FRACTION 0.9

/* How much of its slowest decay a body may go through in one automatic step. */
#define MOST_DECAY_IN_A_STEP 0.1

struct heat_face heat_face_of(const struct heat_plan *plan, int face)
{
    const struct boundary *boundary = &plan->boundaries.faces[face];
    /* The face lies half way to the ghost. */
    if (boundary->temperature.given)
        return (struct heat_face){.push = 2 * boundary->temperature.value, .pull = 2};
    return (struct heat_face){.push =
                                  boundary->flux.value * plan->grid.spacing[face / 2] / plan->material.conductivity};
}

static bool complete_boundaries(struct heat_plan *plan, struct arena *arena, struct error *error)
{
    for (int face = 0; face < HEAT_FACES; face++) {
        struct boundary *boundary = &plan->boundaries.faces[face];
        bool exists = face / 2 < plan->grid.dimensions;
        if (boundary->given && !exists)
            return fail_at(error, arena_printf(arena, "/boundaries/%s", heat_face_names[face]),
                           "A %dD body has no face %s. Remove it, or give the grid that axis.", plan->grid.dimensions,
                           heat_face_names[face]);
        if (!boundary->given && exists)
            *boundary = plan->boundaries.fallback;
    }
    return true;
}

/* Forward Euler is stable while the step times the fastest rate of decay is at most 2. */
static double stability_limit(const struct heat_plan *plan)
{
    double fastest_decay = 0;
    for (int axis = 0; axis < plan->grid.dimensions; axis++) {
        double pulls = heat_face_of(plan, 2 * axis).pull + heat_face_of(plan, 2 * axis + 1).pull;
        double stiffness = plan->grid.points[axis] > 1 ? 4 : pulls;
        fastest_decay += heat_diffusivity(&plan->material) * stiffness / pow(plan->grid.spacing[axis], 2);
    }
    return fastest_decay > 0 ? 2 / fastest_decay : HUGE_VAL;
}

/* In a body only a few cells thick, the slowest mode is nearly the fastest, and a stable step would overshoot it. */
static double automatic_step(const struct heat_plan *plan)
{
    double slowest_decay = 0;
    for (int axis = 0; axis < plan->grid.dimensions; axis++) {
        /* Each fixed face puts a quarter of a wave across the body. */
        int fixed = (heat_face_of(plan, 2 * axis).pull != 0) + (heat_face_of(plan, 2 * axis + 1).pull != 0);
        double half_angle = fixed * M_PI_4 / (double)plan->grid.points[axis];
        slowest_decay += heat_diffusivity(&plan->material) * pow(2 * sin(half_angle) / plan->grid.spacing[axis], 2);
    }
    return slowest_decay > 0 ? MOST_DECAY_IN_A_STEP / slowest_decay : HUGE_VAL;
}

static bool choose_step(struct heat_plan *plan, struct error *error)
{
    if (!isnormal(heat_diffusivity(&plan->material)))
        return fail_at(error, "/material",
                       "The diffusivity k/(ρc) is %g m²/s, which cannot be computed with. Check "
                       "that the values are in SI units.",
                       heat_diffusivity(&plan->material));
    double limit = stability_limit(plan);
    if (plan->time.step > limit)
        return fail_at(error, "/time/step",
                       "A step of %g s is unstable with the explicit method: the limit on this "
                       "grid is %.3g s. Leave the step out, or give a shorter one.",
                       plan->time.step, limit);
    plan->time.step = fmin(plan->time.step > 0 ? plan->time.step : automatic_step(plan), SAFE_FRACTION * limit);
    return true;
}

static void estimate(struct job *job, struct heat_plan *plan)
{
    struct timeline *timeline = &plan->timeline;
    double size = (double)plan->grid.size;
    double snapshot_bytes = 8 * (double)grid_thinned_size(&plan->grid, timeline->stride);
    double cores = fmin(fmin(job->machine.threads, 8), 1 + size / 32768);
    double uniform = 0;
    double arrays = field_is_uniform(&plan->source, &uniform) ? 2 : 3;
    double accounts = 0;
    for (int face = 0; face < HEAT_FACES; face++) {
        int64_t across = plan->grid.points[face / 2];
        accounts += plan->boundaries.faces[face].temperature.given ? size / (double)across : 0;
    }

    timeline->step_work = job->machine.is_gpu ? 3e-6 + 3e-12 * arrays * size : 1e-7 + 1e-9 * arrays * size / cores;
    timeline->sample_work = 2 * timeline->step_work + 5e-5;
    timeline->snapshot_work = snapshot_bytes / 1e9 + 5e-5;
    job->estimate = (struct estimate){
        .seconds = timeline_work(timeline) + field_seconds(&plan->initial, &plan->grid, job->machine) +
                   field_seconds(&plan->source, &plan->grid, job->machine),
        .memory_bytes = 8 * arrays * size + sizeof(struct heat_account) * accounts + 4 * MIB,
        .result_bytes = (snapshot_bytes + 8) * (double)timeline->snapshot_times.count +
                        grid_coordinate_bytes(&plan->grid, timeline->stride) +
                        8 * (11 + (double)plan->probes.count) * (double)timeline->sample_times.count,
        .checkpoint_bytes = 8 * size + sizeof(struct heat_account) * accounts,
        .size_pointer = "/grid/points",
    };
}

bool heat_plan(struct job *job, struct error *error)
{
    struct heat_plan *plan = job->plan;
    plan->grid.offset = 0.5;
    if (!field_check(&plan->initial, &plan->grid, job, error))
        return false;
    timeline_settle_start(&plan->time, job, plan->initial.end_of_job);
    if (!field_check(&plan->source, &plan->grid, job, error) || !complete_boundaries(plan, job->arena, error) ||
        !probes_check(plan, job->arena, error) || !choose_step(plan, error) ||
        !timeline_plan(&plan->timeline, job, &plan->grid, plan->time, plan->output, sizeof(double), error))
        return false;
    estimate(job, plan);
    return true;
}
