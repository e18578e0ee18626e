/* A fit's frames on a device, and what can be done there with one batch of them. Nothing is held for a pair of atoms:
 * forces come from add_forces(), and their effect on the loss from its transpose, vary(). */
#pragma once

#include "sim/descriptors/fit/examples.h"
#include "sim/descriptors/fit/ops.h"
#include "sim/descriptors/ops.h"

struct trainer_request {
    const struct basis *basis;
    const struct examples *examples;
    const struct model *shape;
    int64_t
        most_kept_bytes; /* Descriptors and coefficients that fit in this are computed once. The bits are the same. */
};

struct trainer {
    struct device *device;
    const struct descriptors_ops *ops;
    const struct examples *examples;
    bool keeps_descriptors;
    struct centres centres;
    struct comparison comparison;
    struct model_rows rows;

    /* on the device */
    double *coefficients, *descriptors; /* of all atoms, or of a batch */
    const double *batch_coefficients;
    double *changes, *gradient;
    struct position *forces;
    struct excursions *excursions;
    double *scores;  /* [energy, force squares][frame], from each frame's last turn */
    double *columns; /* [input + 1][frame's energy, then force component], and room for the force squares */
    double *picks;   /* a 1 between zeros */
};

bool trainer_open(struct trainer *trainer, struct device *device, const struct descriptors_ops *ops,
                  const struct trainer_request *request);

/* Of the device's memory. */
double trainer_bytes(const struct trainer_request *request, struct machine machine);

bool trainer_keeps_descriptors(const struct trainer_request *request);

/* The most inputs, with the constant one, that the last layer of the linear model or of this one has. */
int trainer_most_columns(const struct model *shape);

/* Makes this the batch of the calls below, and leaves its descriptors in rows.descriptors. */
bool trainer_take(struct trainer *trainer, const struct minibatch *batch);

/* Leaves in `changes` how the descriptors change as the atoms move at these velocities [row], from the host. */
bool trainer_vary(struct trainer *trainer, const struct position *velocities);

/* Each updates the batch's scores. The models and the network are on the device. */
bool trainer_score_model(struct trainer *trainer, const struct model *model);
bool trainer_score_network(struct trainer *trainer, const struct network *network);

/* So does this, which leaves ∂loss/∂weight in `gradient`. */
bool trainer_differentiate(struct trainer *trainer, const struct model *model, struct loss_weights weights);

/* Energies and forces are linear in the last layer's weights. This gives the host what each of those contributes:
 * columns [input + 1][trainer_column_length()], each the frames' energies, and then any forces' components. */
bool trainer_columns(struct trainer *trainer, const struct model *model, double *columns);

static inline int64_t trainer_column_length(const struct examples *examples, int64_t frames, int64_t atoms)
{
    return frames + (examples->given->forces ? 3 * atoms : 0);
}
