/* A network in the form that is trained, and the gradient of the loss.
 *
 * Layer 0 whitens G − mean, and is fixed. The hidden layers have tanh, but their first neuron may be linear. A layer's
 * bias is the weight of one more input, which is always 1.
 *
 * The loss depends on an atom through its energy E and through ∂E/∂G. To first order that is pull · E + Ė, where
 * pull = ∂loss/∂E, and Ė is how fast E changes while G changes at the rate ∂loss/∂(∂E/∂G). So one more pass forward
 * carries the rates, and one more pass back differentiates both terms. */
#pragma once

#include "sim/descriptors/fit/pointwise/team.h"

struct model_layer {
    int inputs, neurons;
    int first_input, first_neuron; /* in an atom's trace */
    int first_weight;              /* among all the model's */
    double *weights;               /* [input + 1][neuron] */
    double *transposed;            /* [neuron][input], so that the way back also reads along rows */
};

struct model {
    int layer_count, weight_count, trace_length;
    int linear_neurons; /* of each hidden layer: 0 or 1 */
    const double *mean;
    struct model_layer layers[MOST_LAYERS + 1];
};

/* What the passes leave at each neuron, whose sum of inputs is z. Each array is [row][trace_length]. */
struct trace {
    double *values; /* a = tanh z */
    double *slopes; /* ∂E/∂z */
    double *rates;  /* ȧ */
    double *pulls;  /* ∂loss/∂z */
};

POINTWISE struct trace trace_of_row(struct trace all, const struct model *model, int64_t row)
{
    int64_t at = row * model->trace_length;
    struct trace own = {all.values + at, all.slopes + at, all.rates + at, all.pulls + at};
    return own;
}

POINTWISE bool has_tanh(const struct model *model, int layer, int neuron)
{
    return layer > 0 && layer < model->layer_count - 1 && neuron >= model->linear_neurons;
}

/* ∂a/∂z */
POINTWISE double neuron_slope(const struct model *model, int layer, int neuron, const double *values)
{
    if (!has_tanh(model, layer, neuron))
        return 1;
    return activation_slope(ACTIVATION_TANH, values[model->layers[layer].first_neuron + neuron]);
}

/* Returns the atom's energy. */
POINTWISE double model_forward(struct team team, const struct model *model, struct trace trace, const double *G)
{
    for (int i = team.member; i <= model->layers[0].inputs; i += team.size)
        trace.values[i] = i < model->layers[0].inputs ? G[i] - model->mean[i] : 1;
    team_meet();
    for (int index = 0; index < model->layer_count; index++) {
        const struct model_layer *layer = &model->layers[index];
        double *values = trace.values + layer->first_neuron;
        team_multiply(team, trace.values + layer->first_input, layer->weights, layer->inputs + 1, layer->neurons);
        for (int j = team.member; j < layer->neurons; j += team.size)
            values[j] = has_tanh(model, index, j) ? tanh(team.sums[j]) : team.sums[j];
        if (team.member == 0)
            values[layer->neurons] = 1;
        team_meet();
    }
    return trace.values[model->layers[model->layer_count - 1].first_neuron];
}

/* Fills `slopes` with ∂E/∂G. */
POINTWISE void model_backward(struct team team, const struct model *model, struct trace trace, double *slopes)
{
    if (team.member == 0)
        trace.slopes[model->layers[model->layer_count - 1].first_neuron] = 1;
    for (int index = model->layer_count - 1; index >= 0; index--) {
        const struct model_layer *layer = &model->layers[index];
        double *before = index > 0 ? trace.slopes + layer->first_input : slopes;
        team_meet();
        team_multiply(team, trace.slopes + layer->first_neuron, layer->transposed, layer->neurons, layer->inputs);
        for (int i = team.member; i < layer->inputs; i += team.size)
            before[i] = team.sums[i] * neuron_slope(model, index - 1, i, trace.values);
    }
}

/* `changes` is the rate of G, or NULL for 0. This starts the pulls with the part that comes from the curvature of
 * tanh, whose second derivative is −2a times its first. */
POINTWISE void model_rates_forward(struct team team, const struct model *model, struct trace trace,
                                   const double *changes)
{
    for (int i = team.member; i < model->layers[0].inputs; i += team.size)
        trace.rates[i] = changes ? changes[i] : 0;
    for (int index = 0; index < model->layer_count - 1; index++) {
        const struct model_layer *layer = &model->layers[index];
        team_meet();
        team_multiply(team, trace.rates + layer->first_input, layer->weights, layer->inputs, layer->neurons);
        for (int j = team.member; j < layer->neurons; j += team.size) {
            int at = layer->first_neuron + j;
            trace.rates[at] = neuron_slope(model, index, j, trace.values) * team.sums[j];
            trace.pulls[at] = has_tanh(model, index, j) ? -2 * trace.values[at] * team.sums[j] * trace.slopes[at] : 0;
        }
        if (team.member == 0)
            trace.rates[layer->first_neuron + layer->neurons] = 0;
    }
}

POINTWISE void model_pulls_backward(struct team team, const struct model *model, struct trace trace, double pull)
{
    if (team.member == 0)
        trace.pulls[model->layers[model->layer_count - 1].first_neuron] = pull;
    for (int index = model->layer_count - 1; index > 1; index--) {
        const struct model_layer *layer = &model->layers[index];
        team_meet();
        team_multiply(team, trace.pulls + layer->first_neuron, layer->transposed, layer->neurons, layer->inputs);
        for (int i = team.member; i < layer->inputs; i += team.size)
            trace.pulls[layer->first_input + i] += team.sums[i] * neuron_slope(model, index - 1, i, trace.values);
    }
}

/* An atom's part of ∂loss/∂weight, for the weight between two places of its trace. */
POINTWISE double weight_gradient(struct trace trace, int input, int neuron)
{
    return trace.values[input] * trace.pulls[neuron] + trace.rates[input] * trace.slopes[neuron];
}

struct weight_place {
    int layer, input, neuron;
};

POINTWISE struct weight_place place_of_weight(const struct model *model, int weight)
{
    int index = model->layer_count - 1;
    while (weight < model->layers[index].first_weight)
        index--;
    const struct model_layer *layer = &model->layers[index];
    int own = weight - layer->first_weight;
    struct weight_place place = {index, own / layer->neurons, own % layer->neurons};
    return place;
}

/* Whether a weight is on the path that is linear from the descriptors to the energy. */
POINTWISE bool is_on_linear_path(const struct model *model, struct weight_place place)
{
    bool is_from_it = place.layer == 1 || place.input < model->linear_neurons;
    return is_from_it && !has_tanh(model, place.layer, place.neuron);
}
