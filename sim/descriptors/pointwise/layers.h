/* An atom's way through the network, and back for the gradient. Its values lie `stride` apart: first the inputs, and
 * then each layer's neurons. The way back replaces each by ∂E/∂(that neuron's sum), or ∂E/∂(that input). */
#pragma once

#include "sim/descriptors/pointwise/lanes.h"
#include "sim/descriptors/pointwise/network.h"

/* So many neurons are summed together, which share the loads of what goes into them. */
enum { NEURON_RUN = 4 };

POINTWISE int network_values(const struct network *network)
{
    int count = network->layers[0].inputs;
    for (int i = 0; i < network->layer_count; i++)
        count += network->layers[i].neurons;
    return count;
}

/* How far a descriptor is beyond the range of training, over the width of that range; or 0. Rounding does not count. */
POINTWISE double network_excess(const struct network *network, int input, double value)
{
    if (!network->least)
        return 0;
    double least = network->least[input];
    double most = network->most[input];
    double rounding = 1e-9 * (fabs(least) + fabs(most)) + 1e-12;
    double beyond = fmax(least - value, value - most);
    return beyond > rounding ? beyond / fmax(most - least, rounding) : 0;
}

/* Weights as the way forward or the way back reads them. */
struct weight_view {
    const double *weights;
    int terms, term_step;
    int sums, sum_step;
};

/* A run that reaches past the last sum repeats it. */
LANEWISE void weighted_sums(lanes sums[NEURON_RUN], struct weight_view view, int first, const lanes *terms,
                            ptrdiff_t stride)
{
    const double *weights[NEURON_RUN];
    for (int i = 0; i < NEURON_RUN; i++) {
        weights[i] = view.weights + (ptrdiff_t)(first + i < view.sums ? first + i : view.sums - 1) * view.sum_step;
        sums[i] = lanes_of(0);
    }
    for (ptrdiff_t term = 0; term < view.terms; term++) {
        lanes value = terms[term * stride];
        UNROLLED
        for (int i = 0; i < NEURON_RUN; i++)
            sums[i] += weights[i][term * view.term_step] * value;
    }
}

/* Fills in a run of the layer's neurons. `inputs` is where its inputs start among the values. */
LANEWISE void layer_forward(const struct network *network, int index, lanes *inputs, ptrdiff_t stride, int first)
{
    const struct layer *layer = &network->layers[index];
    struct weight_view view = {layer->weights, layer->inputs, layer->neurons, layer->neurons, 1};
    lanes sums[NEURON_RUN];
    weighted_sums(sums, view, first, inputs, stride);
    UNROLLED
    for (int i = 0; i < NEURON_RUN; i++) {
        if (first + i >= layer->neurons)
            break;
        lanes value = sums[i] + layer->bias[first + i];
        for (int lane = 0; lane < LANES && index < network->layer_count - 1; lane++)
            LANE(value, lane) = activate(network->activation, LANE(value, lane));
        inputs[(layer->inputs + first + i) * stride] = value;
    }
}

/* Replaces a run of the layer's inputs, once its neurons have been replaced. The last neuron is replaced by 1. */
LANEWISE void layer_backward(const struct network *network, int index, lanes *inputs, ptrdiff_t stride, int first)
{
    const struct layer *layer = &network->layers[index];
    struct weight_view view = {layer->weights, layer->neurons, 1, layer->inputs, layer->neurons};
    lanes sums[NEURON_RUN];
    weighted_sums(sums, view, first, inputs + layer->inputs * stride, stride);
    UNROLLED
    for (int i = 0; i < NEURON_RUN; i++) {
        if (first + i >= layer->inputs)
            break;
        lanes *input = &inputs[(first + i) * stride];
        for (int lane = 0; lane < LANES && index > 0; lane++)
            LANE(sums[i], lane) *= activation_slope(network->activation, LANE(*input, lane));
        *input = sums[i];
    }
}
