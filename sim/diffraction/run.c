/* The Debye sum, one frame after another.
 *
 * The bins are chosen from a sample of the pairs. Beside the intensity, a bound on its error is added up from the
 * histograms themselves. If that breaks the promise after all, the frame starts again with finer bins. */
#include "sim/atoms/particle_xyz.h"
#include "sim/diffraction/diffraction.h"
#include "sim/diffraction/limits.h"
#include "sim/diffraction/sums/binning.h"

/* Bins that proved too wide are made finer than they just need to be, so that later frames pass too. */
#define SECOND_MARGIN 1.25

struct diffraction_state {
    const struct diffraction_plan *plan;
    struct pattern *pattern;
    struct pair_sum sum;
    int64_t frame; /* the one that the pattern has begun, or their count */

    /* for each q */
    double *unit_errors, *set_sums;
};

static bool has_frames_left(const struct diffraction_state *state)
{
    return state->frame < state->plan->atoms.structure.frame_count;
}

static void find_unit_errors(struct diffraction_state *state)
{
    const struct recipe *recipe = &state->sum.recipe;
    for (int64_t i = 0; i < state->plan->q.count; i++)
        state->unit_errors[i] =
            recipe->method == METHOD_DIRECT ? 0 : binning_error(&recipe->binning, state->plan->q.values[i]);
}

/* From the current frame on. */
static bool begin_sums(struct diffraction_state *state, const struct recipe *recipe)
{
    pattern_begin_frame(state->pattern, state->frame);
    if (!pair_sum_begin(&state->sum, recipe, state->frame))
        return false;
    find_unit_errors(state);
    return true;
}

static double work_of_job(const struct job *job, const struct recipe *recipe)
{
    const struct diffraction_plan *plan = job->plan;
    return diffraction_work(job, &plan->census, recipe) + pattern_estimate(plan).seconds;
}

static bool start(struct run *run)
{
    const struct diffraction_plan *plan = run->job->plan;
    struct diffraction_state *state = run->state = arena_alloc(run->arena, sizeof *state);
    state->plan = plan;
    state->unit_errors = arena_alloc(run->arena, (size_t)plan->q.count * sizeof(double));
    state->set_sums = arena_alloc(run->arena, (size_t)plan->q.count * sizeof(double));
    run->work_total = work_of_job(run->job, &plan->recipe);
    state->pattern = pattern_open(run);
    return state->pattern && pair_sum_open(&state->sum, run, &plan->atoms, &plan->q, plan->highest_q) &&
           begin_sums(state, &plan->recipe);
}

static bool start_frame_over(struct run *run, struct diffraction_state *state, double excess)
{
    const struct diffraction_plan *plan = state->plan;
    struct census frame = census_of_frame(&plan->atoms, state->frame);
    struct recipe finer = state->sum.recipe;
    finer.sensitivity *= SECOND_MARGIN * excess;
    if (!diffraction_refine(run->job, &frame, &finer, run->error))
        return false;
    double share_after = 1 - (double)(state->frame + 1) / plan->census.frames;
    run->work_total = run->work_done + diffraction_work(run->job, &frame, &finer) + pattern_estimate(plan).seconds +
                      share_after * diffraction_work(run->job, &plan->census, &plan->recipe);
    return begin_sums(state, &finer);
}

/* Finer bins are dropped at a frame that they do not reach across. */
static bool begin_next_batch(struct diffraction_state *state)
{
    const struct diffraction_plan *plan = state->plan;
    bool is_new_load = state->frame == state->sum.load.end_frame;
    if (is_new_load && plan->atoms.clusters[state->frame].extent > state->sum.recipe.extent)
        return begin_sums(state, &plan->recipe);
    return pair_sum_move_on(&state->sum);
}

static bool take_batch(struct run *run, struct diffraction_state *state)
{
    for (int32_t set = 0; set < state->sum.batch.set_count; set++) {
        const struct set_label *label = pair_sum_read(&state->sum, set, state->set_sums);
        pattern_add(state->pattern, label->kinds[0], label->kinds[1], state->set_sums, state->sum.sensitivities[set]);
        if (!label->ends_frame)
            continue;
        double excess = pattern_frame_error(state->pattern, state->unit_errors) / state->plan->tolerance;
        if (excess > 1)
            return start_frame_over(run, state, excess);
        pattern_end_frame(state->pattern, state->unit_errors);
        state->frame++;
        if (has_frames_left(state))
            pattern_begin_frame(state->pattern, state->frame);
    }
    return !has_frames_left(state) || begin_next_batch(state);
}

static bool advance(struct run *run, double work)
{
    struct diffraction_state *state = run->state;
    if (!has_frames_left(state)) {
        run->finished = pattern_conclude(state->pattern, work);
        return true;
    }
    return pair_sum_advance(&state->sum, work) && (state->sum.stage != SUMMED || take_batch(run, state));
}

static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    struct diffraction_state *state = run->state;
    checkpoint_constant(checkpoint, "atoms", (int64_t)state->plan->census.atoms);
    checkpoint_value(checkpoint, "current frame", &state->frame);
    pattern_keep(state->pattern, checkpoint);
    if (!pair_sum_keep(&state->sum, checkpoint))
        return false;
    find_unit_errors(state);

    /* The saved recipe may not be the plan's, and another device counts work in other seconds. */
    double once = work_of_job(run->job, &state->sum.recipe);
    double times = run->work_total / once;
    checkpoint_value(checkpoint, "times the work", &times);
    if (checkpoint_is_loading(checkpoint))
        run->work_total = times * once;
    return true;
}

static bool finish(struct run *run)
{
    struct diffraction_state *state = run->state;
    if (!atoms_report(&state->plan->atoms, run))
        return false;
    json_set_string(run->summary, "method", diffraction_method_names[state->sum.recipe.method]);
    return pattern_finish(state->pattern);
}

static const struct limit limits[] = {
    {"pdf_terms", MOST_PDF_TERMS},
    {"partial_elements", MOST_PARTIAL_ELEMENTS},
    {"curve_bytes", MOST_CURVE_BYTES},
    {"histogram_bins", MOST_BINS},
    {0},
};

const struct job_type diffraction_type = {
    .name = "diffraction",
    .help = "The powder pattern of a set of atoms, by the Debye sum. See [diffraction.md](diffraction.md).",
    .keys = diffraction_keys,
    .plan_size = sizeof(struct diffraction_plan),
    .main_arrays = (const char *const[]){"intensity", NULL},
    .attachments = (const struct attachment *const[]){&particle_attachment, NULL},
    .limits = limits,
    .plan = diffraction_plan,
    .start = start,
    .advance = advance,
    .keep = keep,
    .finish = finish,
};
