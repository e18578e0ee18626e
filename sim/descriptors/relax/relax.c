/* `mode: relax`: the frames are relaxed, and then evaluated as any others are. */
#include "sim/atoms/frames_xyz.h"
#include "sim/descriptors/relax/batches.h"

struct relax_state {
    const struct descriptors_plan *plan;
    struct relaxed relaxed;
    struct batches *batches;
    struct evaluator *evaluator;
    double evaluator_seconds;
    struct result *positions, *steps;
};

static struct estimate estimate_evaluator(const struct job *job)
{
    struct evaluator_request request = descriptors_request(job->plan, NULL);
    return evaluator_estimate(&request, job->machine);
}

static bool plan(struct job *job, struct error *error)
{
    const struct descriptors_plan *plan = job->plan;
    struct estimate batches = batches_estimate(plan, job->machine);
    struct estimate evaluator = estimate_evaluator(job);
    double arrays = sizeof(struct position) * (double)plan->atom_count + sizeof(int64_t) * (double)plan->set.count;
    job->estimate = (struct estimate){
        .seconds = batches.seconds + evaluator.seconds,
        .memory_bytes = batches.memory_bytes + evaluator.memory_bytes,
        .result_bytes = evaluator.result_bytes + arrays + frames_xyz_bytes(plan->set.count, plan->atom_count, true),
        .checkpoint_bytes = batches.checkpoint_bytes + evaluator.checkpoint_bytes,
    };
    return true;
}

static void add_arrays(struct relax_state *state, struct results *results)
{
    struct array positions = {"positions", "Å", "Where each atom has come to rest", {DTYPE_FLOAT64}};
    array_add_axis(&positions, "atom", state->plan->atom_count);
    array_add_axis(&positions, "component", 3);
    state->positions = results_add(results, &positions);
    struct array steps = {"steps", "", "The moves that each frame took", {DTYPE_INT64}};
    array_add_axis(&steps, "frame", state->plan->set.count);
    state->steps = results_add(results, &steps);
}

static bool start(struct run *run)
{
    struct relax_state *state = run->state = arena_alloc(run->arena, sizeof *state);
    state->plan = run->job->plan;
    state->evaluator_seconds = estimate_evaluator(run->job).seconds;
    state->batches = batches_open(run, &state->relaxed);
    if (!state->batches)
        return false;
    struct evaluator_request request = descriptors_request(state->plan, state->relaxed.positions);
    state->evaluator = evaluator_open(run, &request);
    add_arrays(state, run->results);
    run->work_total = run->job->estimate.seconds;
    return state->evaluator != NULL;
}

/* The frames from `first` on that are relaxed. */
static void store_frames(struct relax_state *state, int64_t first)
{
    const struct relaxed *relaxed = &state->relaxed;
    if (first == relaxed->frame_count)
        return;
    const struct frame *frames = state->plan->set.frames;
    const struct frame *last = &frames[relaxed->frame_count - 1];
    result_append(state->positions, (const double *)(relaxed->positions + frames[first].first),
                  3 * (last->first + last->count - frames[first].first));
    result_append(state->steps, relaxed->steps + first, relaxed->frame_count - first);
}

static bool advance(struct run *run, double work)
{
    struct relax_state *state = run->state;
    int64_t first = state->relaxed.frame_count;
    if (first == state->plan->set.count)
        return evaluator_advance(state->evaluator, work);
    if (!batches_advance(state->batches, work))
        return false;
    store_frames(state, first);
    run->work_total = run->work_done + batches_work_left(state->batches) + state->evaluator_seconds;
    return true;
}

static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    struct relax_state *state = run->state;
    /* A ratio, since another device counts work in other seconds. */
    double times = run->work_total / run->job->estimate.seconds;
    checkpoint_value(checkpoint, "times the work", &times);
    if (checkpoint_is_loading(checkpoint))
        run->work_total = times * run->job->estimate.seconds;
    return batches_keep(state->batches, checkpoint) && evaluator_keep(state->evaluator, checkpoint);
}

/* What the summary has is of the first frame as it was given. */
static void renew_radius(const struct relax_state *state, cJSON *summary)
{
    struct atoms moved = state->plan->atoms;
    moved.clusters = &(struct cluster){.count = state->plan->set.frames->count};
    moved.structure.positions = state->relaxed.positions;
    if (json_get(summary, "radius_of_gyration"))
        json_set_number(summary, "radius_of_gyration", atoms_radius_of_gyration(&moved));
}

static bool finish(struct run *run)
{
    const struct relax_state *state = run->state;
    const struct descriptors_plan *plan = state->plan;
    const struct relaxed *relaxed = &state->relaxed;
    double steps = 0;
    for (int64_t frame = 0; frame < plan->set.count; frame++)
        steps = fmax(steps, relaxed->steps[frame]);
    json_set_number(run->summary, "steps", steps);
    renew_radius(state, run->summary);
    struct xyz_frames frames = {
        {plan->set.frames, plan->set.count, relaxed->positions}, plan->element, relaxed->energies, relaxed->forces};
    return evaluator_finish(state->evaluator) && frames_xyz_store(&relaxed_attachment, run->job, &frames, run->error);
}

const struct descriptors_mode relax_mode = {plan, start, advance, keep, finish};
