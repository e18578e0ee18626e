#include "sim/descriptors/fit/model.h"

#include "sim/descriptors/fit/chance.h"

#include <string.h>

/* A narrower layer cannot spare a neuron for the linear path. */
enum { LEAST_WIDTH_WITH_PATH = 4 };

/* The root mean squares that the sums of the first and last layers start with, for inputs of size 1. The first is
 * small, so that the network starts smooth, and gets only the curvature that the frames ask for. */
#define FIRST_SUMS 0.25
#define LAST_SUMS 0.3

/* A linear neuron is written as tanh(εz)/ε. That is off by (εz)²/3 of z, and as a sigmoid it loses 13 bits. */
#define EPSILON 0x1p-13

static void add_layer(struct model *model, int inputs, int neurons)
{
    int first_input = model->trace_length - inputs - 1;
    model->layers[model->layer_count++] =
        (struct model_layer){inputs, neurons, first_input, model->trace_length, model->weight_count};
    model->trace_length += neurons + 1;
    model->weight_count += (inputs + 1) * neurons;
}

struct model model_shape(int descriptors, struct list hidden)
{
    const int64_t *widths = hidden.items;
    struct model model = {.trace_length = descriptors + 1, .linear_neurons = 1};
    add_layer(&model, descriptors, descriptors);
    for (size_t i = 0; i < hidden.count; i++) {
        add_layer(&model, model_last_layer(&model)->neurons, (int)widths[i]);
        if (widths[i] < LEAST_WIDTH_WITH_PATH)
            model.linear_neurons = 0;
    }
    add_layer(&model, model_last_layer(&model)->neurons, 1);
    return model;
}

size_t model_bytes(const struct model *model)
{
    return (size_t)(2 * model->weight_count + model->layers[0].inputs) * sizeof(double);
}

struct model model_at(const struct model *shape, double *block)
{
    struct model model = *shape;
    for (struct model_layer *layer = model.layers; layer < model.layers + model.layer_count; layer++) {
        layer->weights = block + layer->first_weight;
        layer->transposed = layer->weights + model.weight_count;
    }
    model.mean = block + (ptrdiff_t)2 * model.weight_count;
    return model;
}

void model_whiten(const struct model *model, const struct whitening *whitening)
{
    size_t row_bytes = (size_t)whitening->count * sizeof(double);
    memcpy((double *)model->mean, whitening->mean, row_bytes);
    memcpy(model->layers[0].weights, whitening->matrix, (size_t)whitening->count * row_bytes);
}

static double first_weight_of(const struct model *model, struct weight_place place, const double *linear,
                              double energy_unit, double random)
{
    int inputs = model->layers[place.layer].inputs;
    bool is_last = place.layer == model->layer_count - 1;
    double unit = is_last ? energy_unit : 1;
    if (place.input == inputs)
        return is_last ? linear[model->layers[0].neurons] : 0;
    if (is_on_linear_path(model, place))
        return place.layer == 1 ? unit * linear[place.input] / energy_unit : unit;
    if (!is_last && !has_tanh(model, place.layer, place.neuron))
        return 0;
    return unit * random / sqrt(inputs) * (is_last ? LAST_SUMS : place.layer == 1 ? FIRST_SUMS : 1);
}

void model_initialise(const struct model *model, const struct model *linear, double energy_unit, int64_t seed)
{
    struct chance chance = chance_for(seed, CHANCE_OF_WEIGHTS, 0);
    for (int weight = model->layers[1].first_weight; weight < model->weight_count; weight++)
        model->layers[0].weights[weight] = first_weight_of(
            model, place_of_weight(model, weight), linear->layers[1].weights, energy_unit, chance_standard(&chance));
}

void model_transpose(const struct model *model)
{
    for (const struct model_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        for (int i = 0; i < layer->inputs; i++)
            for (int j = 0; j < layer->neurons; j++)
                layer->transposed[j * layer->inputs + i] = layer->weights[i * layer->neurons + j];
}

/* A model's neuron gives gain · activation(squeeze · z) + offset. */
struct disguise {
    double squeeze, gain, offset;
};

/* tanh z = 2 sigmoid(2z) − 1, so both activations can give the same functions. */
static struct disguise disguise_of(const struct model *model, int layer, int neuron, enum activation activation)
{
    if (layer == 0 || layer == model->layer_count - 1)
        return (struct disguise){1, 1, 0};
    double epsilon = has_tanh(model, layer, neuron) ? 1 : EPSILON;
    if (activation == ACTIVATION_TANH)
        return (struct disguise){epsilon, 1 / epsilon, 0};
    return (struct disguise){2 * epsilon, 2 / epsilon, -1 / epsilon};
}

/* Of layer 1, for the input (G − mean)/scale. */
static double whitened_weight(const struct model *model, const struct whitening *whitening, int input, int neuron)
{
    const struct model_layer *layer = &model->layers[1];
    return whitening->scale[input] * dot_product(&whitening->matrix[(ptrdiff_t)input * layer->inputs],
                                                 &layer->transposed[(ptrdiff_t)neuron * layer->inputs], layer->inputs);
}

static struct layer fold_layer(const struct model *model, const struct whitening *whitening, int index,
                               enum activation activation, double *weights)
{
    const struct model_layer *layer = &model->layers[index];
    int first_bias = layer->inputs * layer->neurons;
    for (int j = 0; j < layer->neurons; j++) {
        double squeeze = disguise_of(model, index, j, activation).squeeze;
        double bias = layer->weights[first_bias + j];
        for (int i = 0; i < layer->inputs; i++) {
            struct disguise input = disguise_of(model, index - 1, i, activation);
            int at = i * layer->neurons + j;
            double weight = index == 1 ? whitened_weight(model, whitening, i, j) : layer->weights[at];
            weights[at] = squeeze * weight * input.gain;
            bias += weight * input.offset;
        }
        weights[first_bias + j] = squeeze * bias;
    }
    return (struct layer){layer->inputs, layer->neurons, weights, weights + first_bias};
}

struct network model_fold(const struct model *model, const struct whitening *whitening, enum activation activation,
                          double *room)
{
    struct network network = {whitening->mean, whitening->scale, whitening->least,
                              whitening->most, activation,       model->layer_count - 1};
    for (int index = 1; index < model->layer_count; index++)
        network.layers[index - 1] =
            fold_layer(model, whitening, index, activation, room + model->layers[index].first_weight);
    return network;
}
