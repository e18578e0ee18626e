/* The network, with an atom in each lane. */
#include "cpu/descriptors/descriptors.h"
#include "sim/descriptors/pointwise/layers.h"

enum { MOST_VALUES = MOST_DESCRIPTORS + MOST_LAYERS * MOST_NEURONS };

/* Leaves ∂E/∂(input) in the inputs' place. */
CPU_VECTORISED static void go_there_and_back(const struct network *network, lanes *values, lanes *energy)
{
    for (int index = 0; index < network->layer_count; values += network->layers[index++].inputs)
        for (int first = 0; first < network->layers[index].neurons; first += NEURON_RUN)
            layer_forward(network, index, values, 1, first);
    *energy = *values;
    *values = lanes_of(1);
    for (int index = network->layer_count - 1; index >= 0; index--) {
        values -= network->layers[index].inputs;
        for (int first = 0; first < network->layers[index].inputs; first += NEURON_RUN)
            layer_backward(network, index, values, 1, first);
    }
}

static void apply_to_lanes(const struct network *network, const struct network_rows *rows, int64_t first)
{
    int inputs = network->layers[0].inputs;
    lanes values[MOST_VALUES];
    lanes energy;
    for (int lane = 0; lane < LANES; lane++) {
        const double *descriptors = rows->descriptors + LESSER(first + lane, rows->count - 1) * inputs;
        for (int i = 0; i < inputs; i++)
            values[i][lane] = (descriptors[i] - network->shift[i]) / network->scale[i];
    }
    go_there_and_back(network, values, &energy);
    for (int lane = 0; lane < LANES && first + lane < rows->count; lane++) {
        rows->energies[first + lane] = energy[lane];
        for (int i = 0; i < inputs; i++)
            rows->slopes[(first + lane) * inputs + i] = values[i][lane] / network->scale[i];
    }
}

bool cpu_apply_network(struct device *device, const struct network *network, const struct network_rows *rows)
{
    int inputs = network->layers[0].inputs;
    int64_t atoms = 0;
    double worst = rows->excursions->worst;
#pragma omp parallel for num_threads(cpu_threads_for(rows->count * network_values(network))) reduction(+ : atoms) reduction(max : worst)
    for (int64_t first = 0; first < rows->count; first += LANES) {
        apply_to_lanes(network, rows, first);
        for (int64_t row = first; row < LESSER(first + LANES, rows->count); row++) {
            double excess = 0;
            for (int i = 0; network->least && i < inputs; i++)
                excess = fmax(excess, network_excess(network, i, rows->descriptors[row * inputs + i]));
            atoms += excess > 0;
            worst = fmax(worst, excess);
        }
    }
    *rows->excursions = (struct excursions){rows->excursions->atoms + atoms, worst};
    return true;
}
