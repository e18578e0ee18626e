/* What a batch of waves costs, and which points of a sweep can share one. The times are those of an H200. */
#include "sim/expression/print.h"
#include "sim/grid/fft_lengths.h"
#include "sim/grid/grid.h"
#include "sim/wave/plan.h"

/* A GPU has all the work that it can use well before these. A CPU's batch should stay in its caches. */
#define GPU_BATCH_BYTES (2.0 * GIB)
enum { MOST_MEMBERS = 16384, CPU_BATCH_POINTS = 16384 };

/* An automatic step is found by two rehearsals or more. */
#define REHEARSALS_COST 3

static bool is_fused(const struct job *job)
{
    const struct wave_plan *plan = job->plan;
    return job->machine.is_gpu && plan->mode != WAVE_GROUND_STATE && wave_grid_suits_fusing(&plan->grid);
}

/* In 2D and 3D a GPU works the factors out faster than it could read them. */
bool wave_tabulates_kicks(const struct job *job)
{
    const struct wave_plan *plan = job->plan;
    return plan->mode == WAVE_EVOLVE && plan->order == 2 && !wave_interacts(plan) && !wave_potential_moves(plan) &&
           (!job->machine.is_gpu || plan->grid.dimensions == 1);
}

static bool has_awkward_axis(const struct grid *grid)
{
    return fft_is_awkward(grid->points[0]) || fft_is_awkward(grid->points[1]) || fft_is_awkward(grid->points[2]);
}

/* Of one kick and one drift. */
static double stage_seconds(const struct job *job, int64_t members)
{
    const struct wave_plan *plan = job->plan;
    const struct grid *grid = &plan->grid;
    double points = (double)members * (double)grid->size * (plan->precision == WAVE_SINGLE ? 0.6 : 1);
    bool by_lines = plan->boundaries == WAVE_WALLS || plan->rotation != 0;
    double length = plan->boundaries == WAVE_WALLS ? 2 : 1;
    if (is_fused(job) && grid->dimensions == 1)
        return length * (wave_tabulates_kicks(job) ? 1 : 1.4) * fmax(4e-7 + 1e-9 * (double)grid->size, 9e-12 * points);
    if (is_fused(job))
        return length * (plan->rotation != 0 ? 2 : 1) * (grid->dimensions - 1) * (3e-6 + 1.4e-11 * points);

    double effort = (by_lines ? 2 : 1) * length * (has_awkward_axis(grid) ? FFT_AWKWARD_TIME : 1);
    if (job->machine.is_gpu)
        return effort * (7e-6 + 2.5e-11 * points) * (1 + grid->dimensions) / 1.5;
    double cores = fmin(job->machine.threads, 1 + points / 32768);
    double moving =
        wave_potential_moves(plan) ? (double)members * field_seconds(&plan->potential, grid, job->machine) : 0;
    return 1e-6 + effort * (wave_tabulates_kicks(job) ? 2.5e-8 : 4e-8) * points / cores + moving;
}

struct wave_costs wave_costs_of(const struct job *job, int64_t members)
{
    const struct wave_plan *plan = job->plan;
    double stage = stage_seconds(job, members);
    double stored = (double)members * (double)grid_thinned_size(&plan->grid, plan->stride) * wave_bytes_per_point(plan);
    double launches = job->machine.is_gpu ? 3e-5 : 0;
    double steps[] = {[WAVE_EVOLVE] = (plan->order == 4 ? WAVE_MOST_STAGES : 1) * stage,
                      [WAVE_IMAGINARY] = 2.5 * stage + launches,
                      [WAVE_GROUND_STATE] = (5 + (double)plan->states / 4) * (stage + launches)};
    return (struct wave_costs){
        .step = steps[plan->mode],
        .sample = (2 + (double)plan->output.observables.count / 4) * stage + 6e-5 + 1e-6 * (double)members,
        .snapshot = stage + stored / 1e9 + 5e-5,
    };
}

static double set_up_seconds(const struct job *job)
{
    const struct wave_plan *plan = job->plan;
    const struct list *observables = &plan->output.observables;
    double seconds = field_seconds(&plan->initial.field, &plan->grid, job->machine) +
                     field_seconds(&plan->potential, &plan->grid, job->machine) +
                     field_seconds(&plan->phase, &plan->grid, job->machine);
    for (size_t i = 0; i < observables->count; i++)
        seconds += field_seconds((struct field *)observables->items + i, &plan->grid, job->machine);
    return seconds + 2e-8 * (double)plan->grid.size;
}

static double run_seconds(const struct job *job, int64_t members)
{
    const struct wave_plan *plan = job->plan;
    const struct timeline *timeline = &plan->timeline;
    struct wave_costs costs = wave_costs_of(job, members);
    if (plan->mode == WAVE_GROUND_STATE)
        return (double)plan->states * (WAVE_USUAL_ITERATIONS * costs.step + costs.sample + costs.snapshot);
    return (double)timeline->steps * costs.step * (plan->time.step == 0 ? REHEARSALS_COST : 1) +
           (double)timeline->sample_times.count * costs.sample +
           (double)timeline->snapshot_times.count * costs.snapshot;
}

static double state_bytes(const struct wave_plan *plan)
{
    return (double)plan->grid.size * (double)wave_value_bytes(plan);
}

/* The work area of FFTW or cuFFT, in states. A line that does not fit in a card's shared memory goes to cuFFT even if
 * the grid suits fusing. */
static int states_for_transforms(const struct job *job)
{
    enum { LEAST_SHARED_BYTES = 64 * KIB };
    const struct wave_plan *plan = job->plan;
    const struct grid *grid = &plan->grid;
    int64_t longest = GREATER(GREATER(grid->points[0], grid->points[1]), grid->points[2]);
    int mirrored = plan->boundaries == WAVE_WALLS ? 2 : 1;
    if (!job->machine.is_gpu)
        return has_awkward_axis(grid) ? mirrored * FFT_AWKWARD_ROOM : 0;
    if (is_fused(job) && mirrored == 1 && longest * (int64_t)wave_value_bytes(plan) < LEAST_SHARED_BYTES)
        return 0;

    int states = 0;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        states = GREATER(states, fft_copies_on_a_gpu(grid->points[axis], grid->dimensions));
        states = GREATER(states, mirrored * fft_copies_on_a_gpu(mirrored * grid->points[axis], 1));
    }
    return states;
}

static double memory_of_member(const struct job *job)
{
    const struct wave_plan *plan = job->plan;
    const struct grid *grid = &plan->grid;
    double length = plan->boundaries == WAVE_WALLS ? 2 : 1;
    double of_mode[] = {[WAVE_EVOLVE] = 1 + wave_tabulates_kicks(job),
                        [WAVE_IMAGINARY] = 1.5,
                        [WAVE_GROUND_STATE] = 3 + (double)plan->states};
    double states = of_mode[plan->mode] + length + states_for_transforms(job) + (plan->potential.is_complex ? 1 : 0.5);
    double harmonics = length * (double)(grid->points[0] + grid->points[1] + grid->points[2]);
    double tables = 16 * harmonics * (plan->order == 4 ? WAVE_MOST_DRIFTS : 1) * (is_fused(job) ? 2 : 1);
    return states * state_bytes(plan) + 8 * (double)grid->size * (double)plan->output.observables.count + tables +
           32 * KIB;
}

static double result_bytes(const struct wave_plan *plan, int64_t members)
{
    bool descends = plan->mode == WAVE_GROUND_STATE;
    double snapshots = (double)(descends ? plan->states : plan->timeline.snapshot_times.count);
    double samples = (double)(descends ? plan->states : plan->timeline.sample_times.count);
    double thinned = (double)grid_thinned_size(&plan->grid, plan->stride);
    double potential = (double)wave_value_bytes(plan) * (plan->potential.is_complex ? 1 : 0.5);
    double series = 8 + 3 * plan->grid.dimensions + (double)plan->output.observables.count;
    /* In space, in wavenumber and in time; and for psi, where the others are thinned. */
    double coordinates = 2 * grid_coordinate_bytes(&plan->grid, plan->stride) + 8 * (snapshots + samples) +
                         (plan->stride > 1 ? grid_coordinate_bytes(&plan->grid, 1) : 0);
    return coordinates + (double)members * (thinned * (potential + wave_bytes_per_point(plan) * snapshots) +
                                            state_bytes(plan) + 8 * series * samples);
}

struct estimate wave_estimate(const struct job *job, int64_t members)
{
    const struct wave_plan *plan = job->plan;
    double saved_states = plan->mode == WAVE_GROUND_STATE ? 2 + (double)plan->states : 1;
    return (struct estimate){
        .seconds = run_seconds(job, members) + (double)members * set_up_seconds(job),
        .memory_bytes = (double)members * memory_of_member(job) + grid_coordinate_bytes(&plan->grid, 1) +
                        (wave_potential_moves(plan) ? 12.0 : 8.0) * MIB,
        .result_bytes = result_bytes(plan, members),
        .checkpoint_bytes = (double)members * saved_states * state_bytes(plan),
        .size_pointer = "/grid/points",
    };
}

static int64_t most_in_batch(const struct job *job)
{
    const struct wave_plan *plan = job->plan;
    double most = job->machine.is_gpu ? GPU_BATCH_BYTES / memory_of_member(job)
                                      : (double)CPU_BATCH_POINTS * job->machine.threads / (double)plan->grid.size;
    return (int64_t)fmin(fmax(most, 1), MOST_MEMBERS);
}

/* Only numbers differ between the points of a sweep, and never those that fix a coordinate. */
static bool suits(const struct job *first, const struct job *other)
{
    const struct wave_plan *a = first->plan;
    const struct wave_plan *b = other->plan;
    return a->order == b->order && a->time.step == b->time.step && a->time.start == b->time.start &&
           a->time.end == b->time.end && a->potential.is_complex == b->potential.is_complex &&
           (!wave_potential_moves(a) || expression_prints_alike(&a->potential.expression, &b->potential.expression)) &&
           (!a->interaction.variables || expression_prints_alike(&a->interaction, &b->interaction));
}

const struct batching wave_batching = {most_in_batch, suits, wave_estimate};
