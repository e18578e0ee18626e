/* Takes a fit through its stages, a batch at a time. It can stop after any batch. */
#include "sim/descriptors/fit/fitting.h"

/* In Å. An atom's energy varies by about its force times this. */
#define FORCE_LENGTH 0.3

/* In eV, for frames whose energies are all the same. */
#define LEAST_ENERGY_UNIT 1e-6

static void find_energy_scale(struct fitting *fitting)
{
    const struct examples *examples = fitting->examples;
    struct amount training = examples->training;
    for (int64_t frame = 0; frame < training.frames; frame++) {
        struct example example = examples_get(examples, frame);
        fitting->mean_energy += example.energy / (double)(example.frame->count * training.frames);
    }
    double variance = 0;
    for (int64_t frame = 0; frame < training.frames; frame++) {
        struct example example = examples_get(examples, frame);
        int64_t atoms = example.frame->count;
        variance += pow(example.energy / (double)atoms - fitting->mean_energy, 2) / (double)training.frames;
        for (int64_t i = 0; fitting->schedule->weights.force > 0 && i < atoms; i++)
            variance += FORCE_LENGTH * FORCE_LENGTH * vector_dot(example.forces[i].at, example.forces[i].at) /
                        (3 * (double)training.atoms);
    }
    fitting->energy_unit = fmax(sqrt(variance), LEAST_ENERGY_UNIT);
}

static bool open_model(struct run *run, struct mirrored_model *model, const struct model *shape)
{
    double *on_host = arena_array(run->arena, model_bytes(shape), 1, run->error);
    double *on_device = on_host ? run->device->ops->allocate(run->device, model_bytes(shape)) : NULL;
    if (on_device)
        *model = (struct mirrored_model){model_at(shape, on_device), model_at(shape, on_host)};
    return on_device != NULL;
}

static size_t moments_bytes(const struct fitting *fitting)
{
    return (size_t)fitting->schedule->shape.weight_count * sizeof(struct moments);
}

static bool make_room(struct fitting *fitting)
{
    struct run *run = fitting->run;
    const struct schedule *schedule = fitting->schedule;
    int descriptors = schedule->shape.layers[0].inputs;
    size_t work = (size_t)fit_work_doubles(schedule);
    struct amount all = fitting->examples->all;
    fitting->order = arena_array(run->arena, (size_t)all.batches, sizeof(int64_t), run->error);
    fitting->scores = arena_array(run->arena, 2 * (size_t)all.frames, sizeof(double), run->error);
    fitting->columns = arena_array(run->arena, work, sizeof(double), run->error);
    fitting->rows = arena_array(run->arena, work, sizeof(double), run->error);
    fitting->network_weights =
        arena_array(run->arena, (size_t)schedule->shape.weight_count, sizeof(double), run->error);
    fitting->moments = run->device->ops->allocate(run->device, moments_bytes(fitting));
    return fitting->order && fitting->scores && fitting->columns && fitting->rows && fitting->network_weights &&
           fitting->moments && whitening_open(&fitting->whitening, descriptors, run->arena, run->error) &&
           triangle_open(&fitting->linear_rows, descriptors + 2, run->arena, run->error) &&
           triangle_open(&fitting->last_rows, model_last_layer(&schedule->shape)->inputs + 2, run->arena, run->error) &&
           open_model(run, &fitting->linear, &schedule->linear_shape) &&
           open_model(run, &fitting->model, &schedule->shape);
}

static bool start(struct run *run)
{
    const struct descriptors_plan *plan = run->job->plan;
    const struct schedule *schedule = plan->fit.schedule;
    struct fitting *fitting = run->state = arena_alloc(run->arena, sizeof *fitting);
    *fitting = (struct fitting){run, &plan->fit, schedule, &schedule->examples};
    run->work_total = run->job->estimate.seconds;
    find_energy_scale(fitting);
    fit_add_curves(fitting);
    return make_room(fitting) && trainer_open(&fitting->trainer, run->device, run->ops, &schedule->request);
}

static bool end_pass(struct fitting *fitting)
{
    fitting->progress.turn = 0;
    if (!fit_stages[fitting->progress.stage].conclude(fitting))
        return false;
    fitting->progress.stage +=
        fitting->progress.stage != STAGE_TRAINING || fitting->progress.epoch == fitting->fit->epochs;
    return true;
}

static bool take_turn(struct fitting *fitting)
{
    const struct examples *examples = fitting->examples;
    const struct stage *stage = &fit_stages[fitting->progress.stage];
    int64_t turn = fitting->progress.turn;
    bool is_held_out = turn >= examples->training.batches;
    const struct minibatch *batch =
        &examples->batches[fitting->progress.stage == STAGE_TRAINING ? fitting->order[turn] : turn];
    struct batch_cost cost = fitting->schedule->costs[fitting->progress.stage][is_held_out];
    if (!trainer_take(&fitting->trainer, batch) ||
        !(is_held_out ? stage->take_held_out : stage->take_training)(fitting))
        return false;
    fitting->run->work_done += cost.batch + cost.atom * (double)batch->atoms;
    int64_t turns = stage->take_held_out ? examples->all.batches : examples->training.batches;
    return ++fitting->progress.turn < turns || end_pass(fitting);
}

static bool advance(struct run *run, double work)
{
    double goal = run->work_done + work;
    do {
        if (!take_turn(run->state))
            return false;
    } while (!run->finished && run->work_done < goal);
    return true;
}

static void keep_model(struct run *run, struct checkpoint *checkpoint, const char *name, const struct model *model)
{
    checkpoint_device_bytes(checkpoint, name, run->device, model->layers[0].weights, model_bytes(model));
}

static bool keep(struct run *run, struct checkpoint *checkpoint)
{
    struct fitting *fitting = run->state;
    checkpoint_constant(checkpoint, "batches", fitting->examples->training.batches);
    checkpoint_value(checkpoint, "fit's progress", &fitting->progress);
    whitening_keep(&fitting->whitening, checkpoint);
    checkpoint_bytes(checkpoint, "linear rows", fitting->linear_rows.values, triangle_bytes(&fitting->linear_rows));
    checkpoint_bytes(checkpoint, "last rows", fitting->last_rows.values, triangle_bytes(&fitting->last_rows));
    keep_model(run, checkpoint, "linear model", &fitting->linear.on_device);
    keep_model(run, checkpoint, "model", &fitting->model.on_device);
    checkpoint_device_bytes(checkpoint, "moments", run->device, fitting->moments, moments_bytes(fitting));
    checkpoint_device_bytes(checkpoint, "scores", run->device, fitting->trainer.scores,
                            2 * (size_t)fitting->examples->all.frames * sizeof(double));
    return !checkpoint_is_loading(checkpoint) || !checkpoint_ok(checkpoint) || fit_restore(fitting);
}

const struct descriptors_mode fit_mode = {fit_plan, start, advance, keep, fit_report};
