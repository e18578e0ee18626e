/* A fit's operations. A batch is a few hundred atoms, too few to fill a GPU, so each kernel is bound by its latency:
 * an atom or a frame gets a whole block, and the sum for a weight is shared among many threads. */
#include "gpu/gpu.cuh"

extern "C" {
#include "sim/descriptors/fit/ops.h"
}

enum { TEAM_THREADS = 64, SUMMING_WARPS = 16 };

template <class Body>
__global__ void __launch_bounds__(TEAM_THREADS) teams_kernel(const __grid_constant__ Body body)
{
    __shared__ double sums[TEAM_SUMS];
    body(team{int(threadIdx.x), TEAM_THREADS, sums}, int64_t(blockIdx.x));
}

/* Calls body(team, index) for each index below `count`. */
template <class Body>
static bool for_each_team(device *device, int64_t count, Body body)
{
    teams_kernel<<<unsigned(count), TEAM_THREADS, 0, gpu_of(device)->stream>>>(body);
    return gpu_launched(gpu_of(device));
}

static bool predict(device *device, const model *given_model, const model_rows *given_rows)
{
    struct model model = *given_model;
    model_rows rows = *given_rows;
    return for_each_team(device, rows.count,
                         [=] __device__(struct team team, int64_t row) { predict_row(team, &model, &rows, row); });
}

static bool compare(device *device, const comparison *given)
{
    comparison task = *given;
    return for_each_team(device, task.batch.frames,
                         [=] __device__(struct team team, int64_t frame) { compare_frame(team, &task, frame); });
}

/* Each lane has a weight, and the warps share out the rows. */
__global__ void __launch_bounds__(SUMMING_WARPS *WARP)
    gradient_kernel(const __grid_constant__ model model, trace trace, int64_t rows, double *gradient)
{
    __shared__ double of_warp[SUMMING_WARPS][WARP];
    int warp = threadIdx.x / WARP;
    int lane = threadIdx.x % WARP;
    int weight = model.layers[1].first_weight + int(blockIdx.x) * WARP + lane;
    weight_place place = place_of_weight(&model, min(weight, model.weight_count - 1));
    int input = model.layers[place.layer].first_input + place.input;
    int neuron = model.layers[place.layer].first_neuron + place.neuron;

    double sum = 0;
#pragma unroll 4
    for (int64_t row = warp; row < rows; row += SUMMING_WARPS)
        sum += weight_gradient(trace_of_row(trace, &model, row), input, neuron);
    of_warp[warp][lane] = sum;
    __syncthreads();
    if (warp == 0 && weight < model.weight_count) {
        for (int other = 1; other < SUMMING_WARPS; other++)
            sum += of_warp[other][lane];
        gradient[weight] = sum;
    }
}

static int trained_weights(const model *model)
{
    return model->weight_count - model->layers[1].first_weight;
}

static bool differentiate(device *device, const model *given_model, const model_rows *given_rows, double *gradient)
{
    struct model model = *given_model;
    model_rows rows = *given_rows;
    if (!for_each_team(device, rows.count,
                       [=] __device__(struct team team, int64_t row) { pull_row(team, &model, &rows, row); }))
        return false;
    unsigned blocks = unsigned(DIVIDE_UP(trained_weights(&model), WARP));
    gradient_kernel<<<blocks, SUMMING_WARPS * WARP, 0, gpu_of(device)->stream>>>(model, rows.trace, rows.count,
                                                                                 gradient);
    return gpu_launched(gpu_of(device));
}

static bool update(device *device, const model *given_model, const adam_step *given_step, const double *gradient,
                   moments *moments)
{
    struct model model = *given_model;
    adam_step step = *given_step;
    return gpu_for_each(gpu_of(device), trained_weights(&model), [=] __device__(int64_t index) {
        int weight = model.layers[1].first_weight + int(index);
        adam_update(&model, &step, weight, gradient[weight], &moments[weight]);
    });
}

extern "C" const struct fit_ops fit_ops = {predict, compare, differentiate, update};
