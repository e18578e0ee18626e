/* What a fit asks of a device, beyond sim/descriptors/ops.h. All pointers but those to the structs themselves are the
 * device's. Every sum has an order that depends on the sizes alone. */
#pragma once

#include "sim/descriptors/fit/pointwise/adam.h"
#include "sim/descriptors/fit/pointwise/comparison.h"
#include "sim/device.h"

struct model_rows {
    int64_t count;
    struct trace trace;
    const double *descriptors; /* [row][descriptor] */
    double *energies;          /* [row] */
    double *slopes;            /* [row][descriptor]: ∂E/∂G */
    const double *pulls;       /* [row]: ∂loss/∂E */
    const double *changes;     /* [row][descriptor]: ∂loss/∂slopes, or NULL for 0 */
};

struct fit_ops {
    /* Fills the energies and the slopes. */
    bool (*predict)(struct device *device, const struct model *model, const struct model_rows *rows);

    bool (*compare)(struct device *device, const struct comparison *comparison);

    /* After predict() on the same rows. Fills gradient [weight], but for the weights of layer 0. */
    bool (*differentiate)(struct device *device, const struct model *model, const struct model_rows *rows,
                          double *gradient);

    bool (*update)(struct device *device, const struct model *model, const struct adam_step *step,
                   const double *gradient, struct moments *moments);
};

extern const struct fit_ops fit_ops;

POINTWISE void predict_row(struct team team, const struct model *model, const struct model_rows *rows, int64_t row)
{
    struct trace trace = trace_of_row(rows->trace, model, row);
    int64_t at = row * model->layers[0].inputs;
    double energy = model_forward(team, model, trace, rows->descriptors + at);
    if (team.member == 0)
        rows->energies[row] = energy;
    model_backward(team, model, trace, rows->slopes + at);
}

POINTWISE void pull_row(struct team team, const struct model *model, const struct model_rows *rows, int64_t row)
{
    struct trace trace = trace_of_row(rows->trace, model, row);
    model_rates_forward(team, model, trace, rows->changes ? rows->changes + row * model->layers[0].inputs : NULL);
    model_pulls_backward(team, model, trace, rows->pulls[row]);
}
