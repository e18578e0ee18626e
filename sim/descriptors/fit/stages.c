/* The method: survey the descriptors and whiten them, fit the linear model, train the network from there, solve for its
 * last layer, and score the network as it will be written. docs/descriptors-fit.md gives the reasons for the numbers.
 */
#include "sim/descriptors/fit/chance.h"
#include "sim/descriptors/fit/fitting.h"
#include "sim/descriptors/potential.h"

/* In Å, along each axis. Whitening sees the atoms as shaken by this much. A direction that hardly varies among the
 * frames but does when an atom moves would otherwise be raised until it swamped the forces. */
#define SHAKE 0.1

#define PEAK_RATE 3e-3
#define WARM_UP_SHARE 0.02
#define WEIGHT_DECAY 0.1

/* Of a least-squares problem's singular values, over the largest. Whitening raises rounding errors to near this. */
#define RESOLUTION 1e-8

static bool download(const struct fitting *fitting, void *to, const void *from, size_t bytes)
{
    struct device *device = fitting->run->device;
    return device->ops->download(device, to, from, bytes);
}

static bool send_model(const struct fitting *fitting, const struct mirrored_model *model)
{
    struct device *device = fitting->run->device;
    model_transpose(&model->on_host);
    return device->ops->upload(device, model->on_device.layers[0].weights, model->on_host.layers[0].weights,
                               model_bytes(&model->on_host));
}

static bool fetch_model(const struct fitting *fitting, const struct mirrored_model *model)
{
    return download(fitting, model->on_host.layers[0].weights, model->on_device.layers[0].weights,
                    model_bytes(&model->on_host));
}

static bool survey(struct fitting *fitting)
{
    struct trainer *trainer = &fitting->trainer;
    struct whitening *whitening = &fitting->whitening;
    int64_t atoms = trainer->rows.count;
    size_t bytes = (size_t)(atoms * whitening->count) * sizeof(double);
    if (!download(fitting, fitting->columns, trainer->rows.descriptors, bytes))
        return false;
    whitening_add_atoms(whitening, fitting->columns, atoms, fitting->rows);

    struct chance chance = chance_for(fitting->fit->seed, CHANCE_OF_SHAKING, fitting->progress.turn);
    for (int64_t shake = 0; shake < fitting->schedule->shakes; shake++) {
        for (int64_t i = 0; i < 3 * atoms; i++)
            fitting->rows[i] = SHAKE * chance_standard(&chance);
        if (!trainer_vary(trainer, (const void *)fitting->rows) ||
            !download(fitting, fitting->columns, trainer->changes, bytes))
            return false;
        whitening_add_changes(whitening, fitting->columns, atoms, 1 / (double)fitting->schedule->shakes, fitting->rows);
    }
    return true;
}

/* The linear model starts as the mean energy, so what the frames leave open does not depend on the energy's zero. */
static bool whiten(struct fitting *fitting)
{
    const struct model *linear = &fitting->linear.on_host;
    whitening_conclude(&fitting->whitening);
    model_whiten(linear, &fitting->whitening);
    linear->layers[1].weights[linear->layers[1].inputs] = fitting->mean_energy;
    return send_model(fitting, &fitting->linear);
}

/* Returns where the next row goes. */
static double *put_row(double *row, int size, const double *entries, int64_t stride, double wanted, double factor)
{
    for (int i = 0; i < size - 1; i++)
        row[i] = factor * entries[i * stride];
    row[size - 1] = factor * wanted;
    return row + size;
}

/* The batch's part of the loss, as least squares in the last layer's weights. */
static bool add_rows(struct fitting *fitting, const struct model *model, const struct triangle *triangle)
{
    struct minibatch batch = fitting->trainer.comparison.batch;
    struct loss_weights weights = fitting->schedule->weights;
    int64_t length = trainer_column_length(fitting->examples, batch.frames, batch.atoms);
    if (!trainer_columns(&fitting->trainer, model, fitting->columns))
        return false;
    double *row = fitting->rows;
    const double *forces = fitting->columns + batch.frames;
    for (int64_t frame = 0; frame < batch.frames; frame++) {
        struct example example = examples_get(fitting->examples, batch.first_frame + frame);
        row = put_row(row, triangle->size, fitting->columns + frame, length, example.energy,
                      sqrt(weights.energy) / (double)example.frame->count);
        for (int64_t i = 0; weights.force > 0 && i < 3 * example.frame->count; i++)
            row = put_row(row, triangle->size, forces++, length, example.forces[i / 3].at[i % 3], sqrt(weights.force));
    }
    triangle_add(triangle, fitting->rows, (row - fitting->rows) / triangle->size);
    return true;
}

static bool add_linear_rows(struct fitting *fitting)
{
    return add_rows(fitting, &fitting->linear.on_device, &fitting->linear_rows);
}

static bool solve_linear(struct fitting *fitting)
{
    triangle_solve(&fitting->linear_rows, RESOLUTION, fitting->linear.on_host.layers[1].weights);
    return send_model(fitting, &fitting->linear);
}

static bool score_linear(struct fitting *fitting)
{
    return trainer_score_model(&fitting->trainer, &fitting->linear.on_device);
}

static void order_batches(struct fitting *fitting)
{
    const struct examples *examples = fitting->examples;
    struct chance chance = chance_for(fitting->fit->seed, CHANCE_OF_EPOCH, fitting->progress.epoch);
    for (int64_t i = 0; i < examples->all.batches; i++)
        fitting->order[i] = i;
    chance_shuffle(&chance, fitting->order, examples->training.batches);
}

static bool begin_training(struct fitting *fitting)
{
    model_whiten(&fitting->model.on_host, &fitting->whitening);
    model_initialise(&fitting->model.on_host, &fitting->linear.on_host, fitting->energy_unit, fitting->fit->seed);
    order_batches(fitting);
    return fit_measure(fitting, &fitting->progress.linear_errors) && send_model(fitting, &fitting->model);
}

/* The rate rises for a short while, and falls to 0 along half a cosine. */
static struct adam_step step_of(const struct fitting *fitting)
{
    int64_t batches = fitting->examples->training.batches;
    double steps = (double)(fitting->progress.epoch * batches + fitting->progress.turn + 1);
    double share = steps / (double)(fitting->fit->epochs * batches + 1);
    return (struct adam_step){PEAK_RATE * fmin(share / WARM_UP_SHARE, 1) * (1 + cos(M_PI * share)) / 2,
                              WEIGHT_DECAY,
                              fitting->energy_unit,
                              {1 - pow(ADAM_MEAN_KEPT, steps), 1 - pow(ADAM_SQUARE_KEPT, steps)}};
}

/* A batch's loss is weighted so that the mean over the batches is the whole loss. */
static bool learn(struct fitting *fitting)
{
    struct trainer *trainer = &fitting->trainer;
    const struct model *model = &fitting->model.on_device;
    struct loss_weights whole = fitting->schedule->weights;
    double batches = (double)fitting->examples->training.batches;
    struct adam_step step = step_of(fitting);
    return trainer_differentiate(trainer, model,
                                 (struct loss_weights){batches * whole.energy, batches * whole.force}) &&
           trainer->ops->fit->update(trainer->device, model, &step, trainer->gradient, fitting->moments);
}

static bool score_model(struct fitting *fitting)
{
    return trainer_score_model(&fitting->trainer, &fitting->model.on_device);
}

static bool end_epoch(struct fitting *fitting)
{
    struct fit_errors errors;
    if (!fit_measure(fitting, &errors))
        return false;
    fit_extend_curves(fitting, &errors);
    fitting->progress.epoch++;
    order_batches(fitting);
    return true;
}

static bool add_last_rows(struct fitting *fitting)
{
    return add_rows(fitting, &fitting->model.on_device, &fitting->last_rows);
}

static bool fold(struct fitting *fitting)
{
    fitting->network =
        model_fold(&fitting->model.on_host, &fitting->whitening, fitting->fit->activation, fitting->network_weights);
    fitting->network_on_device = fitting->network;
    return network_to_device(fitting->run->device, &fitting->network_on_device);
}

/* Descent leaves the energies, which are a small part of the loss, less settled than the forces. The tether keeps a few
 * frames from being fitted by huge weights: a change of one energy unit must win one frame's share of the loss. */
static bool solve_last_layer(struct fitting *fitting)
{
    double *weights = model_last_layer(&fitting->model.on_host)->weights;
    double stiffness = fitting->schedule->weights.energy / pow(fitting->energy_unit, 2);
    if (!fetch_model(fitting, &fitting->model))
        return false;
    if (fitting->fit->hidden.count > 0)
        triangle_tether(&fitting->last_rows, stiffness, weights, fitting->rows);
    triangle_solve(&fitting->last_rows, RESOLUTION, weights);
    return send_model(fitting, &fitting->model) && fold(fitting);
}

static bool score_network(struct fitting *fitting)
{
    return trainer_score_network(&fitting->trainer, &fitting->network_on_device);
}

static bool end_run(struct fitting *fitting)
{
    return fitting->run->finished = true;
}

const struct stage fit_stages[FIT_STAGES] = {
    [STAGE_SURVEY] = {survey, NULL, whiten},
    [STAGE_LINEAR_SOLVE] = {add_linear_rows, NULL, solve_linear},
    [STAGE_LINEAR_SCORES] = {score_linear, score_linear, begin_training},
    [STAGE_TRAINING] = {learn, score_model, end_epoch},
    [STAGE_LAST_SOLVE] = {add_last_rows, NULL, solve_last_layer},
    [STAGE_LAST_SCORES] = {score_network, score_network, end_run},
};

bool fit_restore(struct fitting *fitting)
{
    order_batches(fitting);
    return fetch_model(fitting, &fitting->linear) && fetch_model(fitting, &fitting->model) &&
           (fitting->progress.stage < STAGE_LAST_SCORES || fold(fitting));
}
