#include "sim/descriptors/potential.h"

/* A slice fills a large GPU many times over, and its rows take a bounded amount of memory. */
enum { MOST_SLICE_ATOMS = 32768, MOST_SLICE_BYTES = 160 * MIB };

static double row_bytes(const struct basis *basis)
{
    return (double)sizeof(double) * (basis_coefficients(basis) + 2 * basis_descriptors(basis));
}

static int64_t slice_atoms(const struct potential_request *request)
{
    return (int64_t)fmin((double)LESSER(request->room.atoms, MOST_SLICE_ATOMS),
                         MOST_SLICE_BYTES / row_bytes(request->basis));
}

static double weight_count(const struct network *network)
{
    double count = 0;
    for (int i = 0; network && i < network->layer_count; i++)
        count += (network->layers[i].inputs + 1) * network->layers[i].neurons;
    return count;
}

double potential_bytes(const struct potential_request *request, struct machine machine)
{
    const struct basis *basis = request->basis;
    double of_atom = (request->network ? 1 : 0) + (request->wants_forces ? FORCE_PARTS + 3 : 0);
    double doubles =
        of_atom * (double)request->room.atoms + weight_count(request->network) + 4 * basis_descriptors(basis);
    return cells_bytes(request->room) * (machine.is_gpu ? 1 : 2) + (double)slice_atoms(request) * row_bytes(basis) +
           doubles * sizeof(double) + basis_harmonics(basis) * (double)sizeof(struct harmonic);
}

/* Seconds for each part of the work, on an H100 or on one core. */
struct costs {
    double atom, gaussian, coefficient, weight;
    double neighbours_at_once;
};

static const struct costs gpu_costs = {2e-9, 2e-12, 1.1e-13, 5e-13, 32};
static const struct costs core_costs = {2e-6, 8e-9, 2e-10, 6e-10, 4};

double potential_seconds(const struct potential_request *request, struct machine machine, double neighbours)
{
    const struct basis *basis = request->basis;
    const struct costs *costs = machine.is_gpu ? &gpu_costs : &core_costs;
    double bond = costs->gaussian * (basis->angular_count + basis->radial_count + 2) +
                  costs->coefficient * (basis_coefficients(basis) + 4 * basis_harmonics(basis) * basis_groups(basis));
    double describing = costs->atom + bond * (neighbours + costs->neighbours_at_once / 2);
    double seconds = describing * (request->wants_forces ? 2.4 : 1) + costs->weight * weight_count(request->network);
    return machine.is_gpu ? seconds : seconds / GREATER(machine.threads, 1);
}

const struct harmonic *harmonics_on_device(struct device *device, const struct basis *basis)
{
    struct harmonic table[MOST_HARMONICS];
    double middle = 1; /* the weight at m = 0, which is the square of P_l's leading factor */
    for (int l = 0; l <= basis->l_max; l++) {
        double weight = middle;
        for (int m = 0; m <= l; m++) {
            double recurrence = (double)(l * l - m * m) / (4 * l * l - 1);
            table[basis_harmonic(basis, l, m)] = (struct harmonic){recurrence, m == 0 ? weight : 2 * weight, l};
            weight *= (double)(l - m) / (l + m + 1);
        }
        middle *= (double)((2 * l + 1) * (2 * l + 1)) / ((l + 1) * (l + 1));
    }
    return device_copy_of(device, table, (size_t)basis_harmonics(basis) * sizeof *table);
}

/* Replaces the host's array, if there is one, by a copy on the device. */
static bool send(struct device *device, const double **array, int count)
{
    if (!*array)
        return true;
    *array = device_copy_of(device, *array, (size_t)count * sizeof **array);
    return *array != NULL;
}

bool network_to_device(struct device *device, struct network *network)
{
    int inputs = network->layers[0].inputs;
    bool ok = send(device, &network->shift, inputs) && send(device, &network->scale, inputs) &&
              send(device, &network->least, inputs) && send(device, &network->most, inputs);
    for (struct layer *layer = network->layers; ok && layer < network->layers + network->layer_count; layer++)
        ok =
            send(device, &layer->weights, layer->inputs * layer->neurons) && send(device, &layer->bias, layer->neurons);
    return ok;
}

static bool make_doubles(struct device *device, double **array, int64_t count)
{
    *array = device->ops->allocate(device, (size_t)count * sizeof **array);
    return *array != NULL;
}

static bool open_network(struct potential *potential, const struct potential_request *request)
{
    struct device *device = potential->device;
    potential->network = *request->network;
    potential->excursions = device->ops->allocate(device, sizeof *potential->excursions);
    return potential->excursions && network_to_device(device, &potential->network) &&
           make_doubles(device, &potential->energies, request->room.atoms);
}

static bool open_forces(struct potential *potential, int64_t atoms)
{
    struct device *device = potential->device;
    potential->forces = device->ops->allocate(device, (size_t)atoms * sizeof *potential->forces);
    return potential->forces && make_doubles(device, &potential->sums.parts, FORCE_PARTS * atoms);
}

bool potential_open(struct potential *potential, struct device *device, const struct descriptors_ops *ops,
                    const struct potential_request *request)
{
    const struct basis *basis = request->basis;
    int64_t rows = slice_atoms(request);
    *potential = (struct potential){device,
                                    ops,
                                    cells_open(device, basis->cutoff, request->room),
                                    {*basis},
                                    .slice_atoms = rows,
                                    .has_network = request->network != NULL,
                                    .wants_forces = request->wants_forces};
    potential->centres.harmonics = potential->cells ? harmonics_on_device(device, basis) : NULL;
    return potential->centres.harmonics &&
           make_doubles(device, &potential->coefficients, rows * basis_coefficients(basis)) &&
           make_doubles(device, &potential->descriptors, rows * basis_descriptors(basis)) &&
           make_doubles(device, &potential->slopes, rows * basis_descriptors(basis)) &&
           (!request->network || open_network(potential, request)) &&
           (!request->wants_forces || open_forces(potential, request->room.atoms));
}

bool potential_load(struct potential *potential, int64_t atom_count)
{
    struct device *device = potential->device;
    potential->sums.stride = potential->atom_count = atom_count;
    return cells_send(potential->cells, &potential->centres.cells) &&
           (!potential->wants_forces ||
            device->ops->clear(device, potential->sums.parts, (size_t)atom_count * FORCE_PARTS * sizeof(double)));
}

bool potential_add(struct potential *potential, int64_t first, int64_t count)
{
    struct device *device = potential->device;
    const struct descriptors_ops *ops = potential->ops;
    struct centres *centres = &potential->centres;
    centres->first = first;
    centres->count = count;
    if (!ops->describe(device, centres, potential->coefficients, potential->descriptors))
        return false;
    if (!potential->has_network)
        return true;
    struct network_rows rows = {count, potential->descriptors, potential->energies + first, potential->slopes,
                                potential->excursions};
    return ops->apply_network(device, &potential->network, &rows) &&
           (!potential->wants_forces ||
            ops->add_forces(device, centres, potential->coefficients, potential->slopes, potential->sums));
}

bool potential_read_later(struct potential *potential, double *energies, struct position *forces)
{
    struct device *device = potential->device;
    size_t count = (size_t)potential->atom_count;
    if (forces && !potential->ops->total_forces(device, potential->sums, potential->atom_count, potential->forces))
        return false;
    return device->ops->download_later(device, energies, potential->energies, count * sizeof *energies) &&
           (!forces || device->ops->download_later(device, forces, potential->forces, count * sizeof *forces));
}

bool potential_read(struct potential *potential, double *energies, struct position *forces)
{
    return potential_read_later(potential, energies, forces) && potential->device->ops->collect(potential->device);
}

void potential_keep(struct potential *potential, struct checkpoint *checkpoint, int64_t added)
{
    if (potential->has_network)
        checkpoint_device_bytes(checkpoint, "atom energies", potential->device, potential->energies,
                                (size_t)added * sizeof(double));
    if (potential->wants_forces)
        checkpoint_device_bytes(checkpoint, "force sums", potential->device, potential->sums.parts,
                                (size_t)potential->atom_count * FORCE_PARTS * sizeof(double));
}
