/* A model's weights on the host: where they start, and the ordinary network that they become. */
#pragma once

#include "sim/descriptors/fit/fit.h"
#include "sim/descriptors/fit/pointwise/model.h"
#include "sim/descriptors/fit/whitening.h"

/* The sizes alone. With no hidden layer it is the linear model. */
struct model model_shape(int descriptors, struct list hidden);

/* A model's numbers are one block: its weights, their transposes, and the mean. */
size_t model_bytes(const struct model *model);
struct model model_at(const struct model *shape, double *block);

static inline const struct model_layer *model_last_layer(const struct model *model)
{
    return &model->layers[model->layer_count - 1];
}

/* The rest is for a model on the host. */

/* Fills in layer 0 and the mean. */
void model_whiten(const struct model *model, const struct whitening *whitening);

/* Starts the other layers as the linear model, with small random weights beside it. */
void model_initialise(const struct model *model, const struct model *linear, double energy_unit, int64_t seed);

/* After the weights have changed. */
void model_transpose(const struct model *model);

/* The same function as a network of that activation, with the whitening folded into its first layer. The network's
 * weights are kept in `room` [weight_count], and it points into the whitening. */
struct network model_fold(const struct model *model, const struct whitening *whitening, enum activation activation,
                          double *room);
