/* The network. A block has up to 32 atoms, whose values are in shared memory as [value][atom]. A thread has one atom
 * and a run of neurons, so a warp reads each weight once for all its atoms. Those reads bound the speed. */
#include "gpu/descriptors/descriptors.cuh"
#include "sim/descriptors/pointwise/layers.h"

enum { NETWORK_THREADS = 256, VALUE_BYTES = 47 * KIB };
static_assert((MOST_DESCRIPTORS + MOST_LAYERS * MOST_NEURONS) * sizeof(double) <= VALUE_BYTES);

/* An odd stride spreads one atom's values over the banks. */
struct block_shape {
    int atoms, stride;
};

__device__ static void take_inputs(const network &network, const network_rows &rows, block_shape shape, double *values)
{
    __shared__ unsigned outside; /* a bit for each atom */
    int inputs = network.layers[0].inputs;
    if (threadIdx.x == 0)
        outside = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < shape.atoms * inputs; i += NETWORK_THREADS) {
        int atom = i / inputs;
        int input = i % inputs;
        int64_t row = int64_t(blockIdx.x) * shape.atoms + atom;
        double descriptor = row < rows.count ? rows.descriptors[row * inputs + input] : 0;
        values[input * shape.stride + atom] = (descriptor - network.shift[input]) / network.scale[input];
        double excess = row < rows.count ? network_excess(&network, input, descriptor) : 0;
        if (excess > 0) {
            /* Positive doubles are in the order of their bits. */
            auto worst = reinterpret_cast<long long *>(&rows.excursions->worst);
            atomicOr(&outside, 1U << atom);
            if (excess > rows.excursions->worst)
                atomicMax(worst, __double_as_longlong(excess));
        }
    }
    __syncthreads();
    if (threadIdx.x == 0 && outside != 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(&rows.excursions->atoms), __popc(outside));
}

__global__ void __launch_bounds__(NETWORK_THREADS)
    network_kernel(const __grid_constant__ network network, network_rows rows, block_shape shape)
{
    extern __shared__ double values[];
    take_inputs(network, rows, shape, values);

    int64_t first_row = int64_t(blockIdx.x) * shape.atoms;
    int own_run = NEURON_RUN * int(threadIdx.x / shape.atoms);
    int run_step = NEURON_RUN * (NETWORK_THREADS / shape.atoms);
    double *own = values + threadIdx.x % shape.atoms;
    for (int index = 0; index < network.layer_count; own += network.layers[index++].inputs * shape.stride) {
        for (int first = own_run; first < network.layers[index].neurons; first += run_step)
            layer_forward(&network, index, own, shape.stride, first);
        __syncthreads();
    }
    if (own_run == 0) {
        if (first_row + threadIdx.x < rows.count)
            rows.energies[first_row + threadIdx.x] = *own;
        *own = 1;
    }
    __syncthreads();
    for (int index = network.layer_count - 1; index >= 0; index--) {
        own -= network.layers[index].inputs * shape.stride;
        for (int first = own_run; first < network.layers[index].inputs; first += run_step)
            layer_backward(&network, index, own, shape.stride, first);
        __syncthreads();
    }

    int inputs = network.layers[0].inputs;
    for (int i = threadIdx.x; i < min(int64_t(shape.atoms), rows.count - first_row) * inputs; i += NETWORK_THREADS)
        rows.slopes[first_row * inputs + i] =
            values[i % inputs * shape.stride + i / inputs] / network.scale[i % inputs];
}

bool gpu_apply_network(device *device, const network *network, const network_rows *rows)
{
    gpu_device *gpu = gpu_of(device);
    size_t bytes_of_atom = network_values(network) * sizeof(double);
    int atoms = WARP;
    while (bytes_of_atom * (atoms | 1) > VALUE_BYTES)
        atoms /= 2;
    block_shape shape = {atoms, atoms | 1};
    if (rows->count > 0)
        network_kernel<<<unsigned(DIVIDE_UP(rows->count, atoms)), NETWORK_THREADS, bytes_of_atom * shape.stride,
                         gpu->stream>>>(*network, *rows, shape);
    return gpu_launched(gpu);
}
