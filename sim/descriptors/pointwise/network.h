/* The network that turns an atom's descriptors G into its energy. */
#pragma once

#include "sim/pointwise.h"

enum { MOST_LAYERS = 9, MOST_NEURONS = 512 };

enum activation { ACTIVATION_TANH, ACTIVATION_SIGMOID };

struct layer {
    int inputs, neurons;
    const double *weights; /* [input][neuron] */
    const double *bias;    /* [neuron], never NULL */
};

/* Its arrays are all on the host, or all on one device. */
struct network {
    const double *shift, *scale; /* [descriptor], never NULL. The input is (G − shift)/scale. */
    const double *least, *most;  /* [descriptor]: the range of G in training, or both NULL */
    enum activation activation;  /* of every layer but the last, which has one neuron */
    int layer_count;
    struct layer layers[MOST_LAYERS];
};

POINTWISE double activate(enum activation activation, double sum)
{
    return activation == ACTIVATION_TANH ? tanh(sum) : 1 / (1 + exp(-sum));
}

/* The derivative, from the value that activate() gave. */
POINTWISE double activation_slope(enum activation activation, double value)
{
    return activation == ACTIVATION_TANH ? 1 - value * value : value * (1 - value);
}
