/* A fit's operations. One thread takes an atom, a frame, or the weights of one input. */
#include "sim/descriptors/fit/ops.h"

#include "cpu/cpu.h"

/* So many multiplications by a weight are one of the light items that cpu_threads_for() counts. */
enum { WEIGHTS_OF_AN_ITEM = 8 };

static int threads_for_rows(const struct model *model, const struct model_rows *rows)
{
    return cpu_threads_for(rows->count * model->weight_count / WEIGHTS_OF_AN_ITEM);
}

CPU_VECTORISED __attribute__((flatten)) static void predict_one(const struct model *model,
                                                                const struct model_rows *rows, int64_t row)
{
    double sums[TEAM_SUMS];
    predict_row((struct team){0, 1, sums}, model, rows, row);
}

static bool predict(struct device *device, const struct model *model, const struct model_rows *rows)
{
#pragma omp parallel for num_threads(threads_for_rows(model, rows))
    for (int64_t row = 0; row < rows->count; row++)
        predict_one(model, rows, row);
    return true;
}

static bool compare(struct device *device, const struct comparison *comparison)
{
    double sum = 0;
    for (int64_t frame = 0; frame < comparison->batch.frames; frame++)
        compare_frame((struct team){0, 1, &sum}, comparison, frame);
    return true;
}

CPU_VECTORISED __attribute__((flatten)) static void pull_one(const struct model *model, const struct model_rows *rows,
                                                             int64_t row)
{
    double sums[TEAM_SUMS];
    pull_row((struct team){0, 1, sums}, model, rows, row);
}

CPU_VECTORISED static void add_up_input(const struct model *model, const struct model_rows *rows,
                                        const struct model_layer *layer, int input, double *restrict gradient)
{
    for (int j = 0; j < layer->neurons; j++)
        gradient[j] = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        struct trace trace = trace_of_row(rows->trace, model, row);
        for (int j = 0; j < layer->neurons; j++)
            gradient[j] += weight_gradient(trace, layer->first_input + input, layer->first_neuron + j);
    }
}

static bool differentiate(struct device *device, const struct model *model, const struct model_rows *rows,
                          double *gradient)
{
#pragma omp parallel num_threads(threads_for_rows(model, rows))
    {
#pragma omp for
        for (int64_t row = 0; row < rows->count; row++)
            pull_one(model, rows, row);
        for (const struct model_layer *layer = model->layers + 1; layer < model->layers + model->layer_count; layer++) {
#pragma omp for nowait
            for (int input = 0; input <= layer->inputs; input++)
                add_up_input(model, rows, layer, input, &gradient[layer->first_weight + input * layer->neurons]);
        }
    }
    return true;
}

static bool update(struct device *device, const struct model *model, const struct adam_step *step,
                   const double *gradient, struct moments *moments)
{
#pragma omp parallel for num_threads(cpu_threads_for(model->weight_count))
    for (int weight = model->layers[1].first_weight; weight < model->weight_count; weight++)
        adam_update(model, step, weight, gradient[weight], &moments[weight]);
    return true;
}

const struct fit_ops fit_ops = {predict, compare, differentiate, update};
