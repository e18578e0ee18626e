/* Frames go to the device in loads. While it works on one, the host stores the results of the load before, and sorts
 * and sends the next. */
#include "sim/descriptors/evaluator.h"

#include "formats/geometry.h"

/* A larger frame is a load by itself. */
enum { LOAD_ATOMS = 65536, LOAD_FRAMES = 8192 };

/* The seconds that the host takes over an atom, and over a byte that it stores. */
#define HOST_ATOM_SECONDS 2e-8
#define LARGE_FRAME_ATOM_SECONDS 1.5e-7 /* whose cells do not stay in the caches, and which nothing overlaps */
#define STORED_BYTE_SECONDS 7e-10

struct load {
    struct frame_set set; /* with no frames after the last load */
    int64_t atoms;
};

struct evaluator {
    struct run *run;
    struct evaluator_request request;
    struct potential potential;
    double atom_seconds;
    struct result *descriptors, *energy, *atom_energy, *forces;

    struct load load;
    int64_t added; /* of its atoms */
    bool is_sorted, is_loaded;

    /* The load before, if it is being read back and has yet to be stored. */
    struct load unstored;
    double *read_energies;
    struct position *read_forces;

    double first_energy, max_force_squared;
};

static struct load load_from(struct frame_set all, int64_t first)
{
    struct load load = {{all.frames + first, 0, all.positions}};
    for (; first + load.set.count < all.count && load.set.count < LOAD_FRAMES; load.set.count++) {
        int64_t atoms = load.atoms + load.set.frames[load.set.count].count;
        if (atoms > LOAD_ATOMS && load.set.count > 0)
            break;
        load.atoms = atoms;
    }
    return load;
}

static struct load load_after(struct frame_set all, struct load load)
{
    return load_from(all, load.set.frames - all.frames + load.set.count);
}

static struct potential_request potential_for(const struct evaluator_request *request)
{
    struct room room = {0};
    for (struct load load = load_from(request->set, 0); load.atoms > 0; load = load_after(request->set, load))
        room = (struct room){GREATER(room.frames, load.set.count), GREATER(room.atoms, load.atoms)};
    return (struct potential_request){request->basis, request->network, request->stores_forces, room};
}

static int64_t atom_count(struct frame_set set)
{
    return set.frames[set.count - 1].first + set.frames[set.count - 1].count - set.frames->first;
}

struct estimate evaluator_estimate(const struct evaluator_request *request, struct machine machine)
{
    struct potential_request potential = potential_for(request);
    double atoms = (double)atom_count(request->set);
    double of_load = (double)potential.room.atoms * sizeof(double);
    double read_back = (request->network ? 1 : 0) + 3 * request->stores_forces;
    double stored = request->stores_descriptors * basis_descriptors(request->basis) + request->stores_atom_energy +
                    3 * request->stores_forces;
    double host_seconds = potential.room.atoms > LOAD_ATOMS ? LARGE_FRAME_ATOM_SECONDS : HOST_ATOM_SECONDS;
    double result_bytes = (atoms * stored + 2 * (double)request->set.count) * sizeof(double);
    return (struct estimate){
        .seconds = atoms * (potential_seconds(&potential, machine, request->neighbours) + host_seconds) +
                   result_bytes * STORED_BYTE_SECONDS,
        .memory_bytes = potential_bytes(&potential, machine) + (machine.is_gpu ? 0 : read_back * of_load),
        .result_bytes = result_bytes,
        .checkpoint_bytes = ((request->network ? 1 : 0) + FORCE_PARTS * request->stores_forces) * of_load,
    };
}

/* `inner` names a second axis, or is NULL. */
static struct result *add_array(struct evaluator *evaluator, struct array array, const char *inner, int64_t length)
{
    array_add_axis(&array, "atom", atom_count(evaluator->request.set));
    if (inner)
        array_add_axis(&array, inner, length);
    return results_add(evaluator->run->results, &array);
}

static void add_arrays(struct evaluator *evaluator)
{
    const struct evaluator_request *request = &evaluator->request;
    struct results *results = evaluator->run->results;
    struct array starts = {"frame_start", "", "Where each frame begins among the atoms", {DTYPE_INT64}};
    struct array energy = {"energy", "eV", "The energy of each frame"};
    array_add_axis(&starts, "frame", request->set.count);
    array_add_axis(&energy, "frame", request->set.count);
    struct result *frame_start = results_add(results, &starts);
    for (int64_t frame = 0; frame < request->set.count; frame++)
        result_append_one(frame_start, (double)(request->set.frames[frame].first - request->set.frames->first));
    if (request->network)
        evaluator->energy = results_add(results, &energy);
    if (request->stores_descriptors)
        evaluator->descriptors =
            add_array(evaluator, (struct array){"descriptors", "", "The power spectrum P_nl, and then the radial sums"},
                      "descriptor", basis_descriptors(request->basis));
    if (request->stores_atom_energy)
        evaluator->atom_energy =
            add_array(evaluator, (struct array){"atom_energy", "eV", "The energy of each atom"}, NULL, 0);
    if (request->stores_forces)
        evaluator->forces =
            add_array(evaluator, (struct array){"forces", "eV/Å", "The force on each atom"}, "component", 3);
}

struct evaluator *evaluator_open(struct run *run, const struct evaluator_request *request)
{
    struct evaluator *evaluator = arena_alloc(run->arena, sizeof *evaluator);
    struct potential_request potential = potential_for(request);
    size_t atoms = (size_t)potential.room.atoms;
    *evaluator = (struct evaluator){run, *request, .load = load_from(request->set, 0)};
    evaluator->atom_seconds = evaluator_estimate(request, run->job->machine).seconds / (double)atom_count(request->set);
    add_arrays(evaluator);
    if (request->network)
        evaluator->read_energies = arena_array(run->arena, atoms, sizeof(double), run->error);
    if (request->stores_forces)
        evaluator->read_forces = arena_array(run->arena, atoms, sizeof(struct position), run->error);
    bool has_room =
        (evaluator->read_energies || !request->network) && (evaluator->read_forces || !request->stores_forces);
    return has_room && potential_open(&evaluator->potential, run->device, run->ops, &potential) ? evaluator : NULL;
}

static void store_energies(struct evaluator *evaluator, struct load load)
{
    const double *energies = evaluator->read_energies;
    for (const struct frame *frame = load.set.frames; frame < load.set.frames + load.set.count; frame++) {
        double energy = 0;
        for (int64_t i = 0; i < frame->count; i++)
            energy += *energies++;
        result_append_one(evaluator->energy, energy);
        if (frame == evaluator->request.set.frames)
            evaluator->first_energy = energy;
    }
    if (evaluator->atom_energy)
        result_append(evaluator->atom_energy, evaluator->read_energies, load.atoms);
}

static void store_forces(struct evaluator *evaluator, int64_t atoms)
{
    double most = evaluator->max_force_squared;
    for (const struct position *force = evaluator->read_forces; force < evaluator->read_forces + atoms; force++)
        most = GREATER(most, vector_dot(force->at, force->at));
    evaluator->max_force_squared = most;
    result_append(evaluator->forces, (const double *)evaluator->read_forces, 3 * atoms);
}

static bool store_load_before(struct evaluator *evaluator)
{
    struct device *device = evaluator->run->device;
    struct load load = evaluator->unstored;
    evaluator->unstored = (struct load){0};
    if (load.atoms == 0)
        return true;
    if (!device->ops->collect(device))
        return false;
    store_energies(evaluator, load);
    if (evaluator->forces)
        store_forces(evaluator, load.atoms);
    return true;
}

static bool take_up_load(struct evaluator *evaluator)
{
    if (!evaluator->is_sorted)
        cells_sort(evaluator->potential.cells, evaluator->load.set);
    evaluator->is_sorted = evaluator->is_loaded = true;
    return potential_load(&evaluator->potential, evaluator->load.atoms);
}

static bool end_load(struct evaluator *evaluator)
{
    struct load load = evaluator->load;
    evaluator->load = load_after(evaluator->request.set, load);
    evaluator->added = 0;
    evaluator->is_loaded = false;
    if (evaluator->load.atoms > 0)
        cells_sort(evaluator->potential.cells, evaluator->load.set);
    if (!evaluator->request.network)
        return true;
    if (!store_load_before(evaluator))
        return false;
    evaluator->unstored = load;
    return potential_read_later(&evaluator->potential, evaluator->read_energies, evaluator->read_forces);
}

static bool add_slice(struct evaluator *evaluator, int64_t count)
{
    struct potential *potential = &evaluator->potential;
    if (!potential_add(potential, evaluator->added, count))
        return false;
    if (evaluator->descriptors)
        result_append_from_device(evaluator->descriptors, potential->device, potential->descriptors,
                                  count * basis_descriptors(evaluator->request.basis));
    evaluator->added += count;
    evaluator->run->work_done += (double)count * evaluator->atom_seconds;
    return results_ok(evaluator->run->results);
}

bool evaluator_advance(struct evaluator *evaluator, double work)
{
    int64_t left = run_units(work, evaluator->atom_seconds, STRUCTURE_MOST_ATOMS);
    while (left > 0 && evaluator->load.atoms > 0) {
        int64_t count = LESSER(left, evaluator->load.atoms - evaluator->added);
        count = LESSER(count, evaluator->potential.slice_atoms);
        if ((!evaluator->is_loaded && !take_up_load(evaluator)) || !add_slice(evaluator, count) ||
            (evaluator->added == evaluator->load.atoms && !end_load(evaluator)))
            return false;
        left -= count;
    }
    evaluator->run->finished = evaluator->load.atoms == 0;
    return store_load_before(evaluator);
}

bool evaluator_keep(struct evaluator *evaluator, struct checkpoint *checkpoint)
{
    struct frame_set all = evaluator->request.set;
    struct potential *potential = &evaluator->potential;
    int64_t frame = evaluator->load.set.frames - all.frames;
    checkpoint_constant(checkpoint, "frames", all.count);
    checkpoint_constant(checkpoint, "atoms", atom_count(all));
    checkpoint_value(checkpoint, "first frame of load", &frame);
    evaluator->load = load_from(all, frame);
    checkpoint_constant(checkpoint, "atoms of load", evaluator->load.atoms);
    checkpoint_value(checkpoint, "atoms added", &evaluator->added);
    checkpoint_value(checkpoint, "first energy", &evaluator->first_energy);
    checkpoint_value(checkpoint, "max force squared", &evaluator->max_force_squared);
    if (potential->has_network)
        checkpoint_device_bytes(checkpoint, "excursions", potential->device, potential->excursions,
                                sizeof *potential->excursions);
    if (!checkpoint_ok(checkpoint) || evaluator->added == 0)
        return true;
    if (checkpoint_is_loading(checkpoint) && !take_up_load(evaluator))
        return false;
    potential_keep(potential, checkpoint, evaluator->added);
    return true;
}

bool evaluator_finish(struct evaluator *evaluator)
{
    struct run *run = evaluator->run;
    struct excursions outside;
    if (!evaluator->request.network)
        return true;
    json_set_number(run->summary, "energy", evaluator->first_energy);
    if (evaluator->forces)
        json_set_number(run->summary, "max_force", sqrt(evaluator->max_force_squared));
    if (!run->device->ops->download(run->device, &outside, evaluator->potential.excursions, sizeof outside))
        return false;
    if (evaluator->request.network->least)
        json_set_number(run->summary, "atoms_outside_training", (double)outside.atoms);
    if (outside.atoms > 0)
        job_warn(
            run->job,
            "The descriptors of %lld of the %lld atoms leave the range that the network was trained on, by up to "
            "%.3g%% of that range. There its energies and forces are extrapolated. Add frames like these to the fit.",
            (long long)outside.atoms, (long long)atom_count(evaluator->request.set), 100 * outside.worst);
    return true;
}
