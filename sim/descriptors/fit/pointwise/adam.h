/* Adam's step for one weight, with a decay that is apart from the gradient. */
#pragma once

#include "sim/descriptors/fit/pointwise/model.h"

/* How much of the running means of the gradient, and of its square, outlasts a step. */
#define ADAM_MEAN_KEPT 0.9
#define ADAM_SQUARE_KEPT 0.999

struct moments {
    double mean, square;
};

struct adam_step {
    double rate, decay;
    double energy_unit;    /* the size of the last layer's weights, where the others' is 1 */
    struct moments filled; /* how far the running means, which start from 0, have got: 1 − kept^steps */
};

POINTWISE void adam_update(const struct model *model, const struct adam_step *step, int index, double gradient,
                           struct moments *moments)
{
    const double least_size = 1e-12;
    struct weight_place place = place_of_weight(model, index);
    const struct model_layer *layer = &model->layers[place.layer];
    double unit = place.layer == model->layer_count - 1 ? step->energy_unit : 1;
    double scaled = gradient * unit / (step->energy_unit * step->energy_unit);
    moments->mean = ADAM_MEAN_KEPT * moments->mean + (1 - ADAM_MEAN_KEPT) * scaled;
    moments->square = ADAM_SQUARE_KEPT * moments->square + (1 - ADAM_SQUARE_KEPT) * scaled * scaled;
    double direction = moments->mean / step->filled.mean / (sqrt(moments->square / step->filled.square) + least_size);

    bool is_bias = place.input == layer->inputs;
    double decay = is_bias || is_on_linear_path(model, place) ? 0 : step->decay;
    double *weight = &layer->weights[index - layer->first_weight];
    *weight -= step->rate * (unit * direction + decay * *weight);
    if (!is_bias)
        layer->transposed[place.neuron * layer->inputs + place.input] = *weight;
}
