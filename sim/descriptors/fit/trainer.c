#include "sim/descriptors/fit/trainer.h"

#include "sim/descriptors/fit/model.h"
#include "sim/descriptors/potential.h"

#include <string.h>

int trainer_most_columns(const struct model *shape)
{
    return GREATER(shape->layers[0].neurons, model_last_layer(shape)->inputs) + 1;
}

bool trainer_keeps_descriptors(const struct trainer_request *request)
{
    int64_t doubles = basis_coefficients(request->basis) + basis_descriptors(request->basis);
    return request->examples->all.atoms * doubles * (int64_t)sizeof(double) <= request->most_kept_bytes;
}

/* One list of the arrays serves both the estimate and the allocation. */
struct shopping {
    struct device *device; /* NULL to count only */
    double bytes;
    bool ok;
};

static void *take(struct shopping *shopping, int64_t count, size_t size)
{
    shopping->bytes += (double)count * (double)size;
    if (!shopping->device || !shopping->ok)
        return NULL;
    void *memory = shopping->device->ops->allocate(shopping->device, (size_t)count * size);
    shopping->ok = memory != NULL;
    return memory;
}

static void take_arrays_of_frames(struct trainer *trainer, struct shopping *shopping, const struct examples *examples)
{
    struct comparison *comparison = &trainer->comparison;
    struct amount all = examples->all;
    trainer->scores = take(shopping, 2 * all.frames, sizeof(double));
    comparison->references.starts = take(shopping, all.frames + 1, sizeof(int64_t));
    comparison->references.energies = take(shopping, all.frames, sizeof(double));
    comparison->velocities = take(shopping, all.atoms, sizeof(struct position));
    if (examples->given->forces) {
        comparison->references.forces = take(shopping, all.atoms, sizeof(struct position));
        comparison->sums = (struct force_sums){take(shopping, FORCE_PARTS * all.atoms, sizeof(double)), all.atoms};
    }
}

static void take_arrays(struct trainer *trainer, struct shopping *shopping, const struct trainer_request *request)
{
    const struct examples *examples = request->examples;
    struct amount batch = examples->largest;
    int64_t described = trainer_keeps_descriptors(request) ? examples->all.atoms : batch.atoms;
    int64_t descriptors = basis_descriptors(request->basis);
    int64_t columns = trainer_most_columns(request->shape);
    take_arrays_of_frames(trainer, shopping, examples);
    trainer->coefficients = take(shopping, described * basis_coefficients(request->basis), sizeof(double));
    trainer->descriptors = take(shopping, described * descriptors, sizeof(double));
    trainer->changes = take(shopping, batch.atoms * descriptors, sizeof(double));
    trainer->gradient = take(shopping, request->shape->weight_count, sizeof(double));
    trainer->forces = take(shopping, batch.atoms, sizeof(struct position));
    trainer->excursions = take(shopping, 1, sizeof(struct excursions));
    trainer->picks = take(shopping, 2 * columns, sizeof(double));
    trainer->columns = take(
        shopping, columns * trainer_column_length(examples, batch.frames, batch.atoms) + batch.frames, sizeof(double));
    trainer->rows.slopes = take(shopping, batch.atoms * descriptors, sizeof(double));
    trainer->comparison.atom_energies = trainer->rows.energies = take(shopping, batch.atoms, sizeof(double));
    trainer->rows.pulls = trainer->comparison.pulls = take(shopping, batch.atoms, sizeof(double));
    struct trace *trace = &trainer->rows.trace;
    double **parts[] = {&trace->values, &trace->slopes, &trace->rates, &trace->pulls};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = take(shopping, batch.atoms * request->shape->trace_length, sizeof(double));
}

static struct room room_of(const struct examples *examples)
{
    return (struct room){examples->all.frames, examples->all.atoms};
}

/* The frames in the fit's order, while they are sent to the device. */
struct gathered {
    struct frame *frames;
    double *energies;
    struct position *positions, *forces;
};

double trainer_bytes(const struct trainer_request *request, struct machine machine)
{
    struct trainer trainer = {0};
    struct shopping shopping = {0};
    struct room room = room_of(request->examples);
    take_arrays(&trainer, &shopping, request);
    double gathered = (double)room.frames * (sizeof(struct frame) + 2 * sizeof(double)) +
                      (double)room.atoms * 2 * sizeof(struct position);
    return shopping.bytes + cells_bytes(room) + (machine.is_gpu ? 0 : cells_bytes(room) + gathered) +
           basis_harmonics(request->basis) * (double)sizeof(struct harmonic);
}

static bool gather(struct gathered *all, const struct examples *examples, struct arena *arena, struct error *error)
{
    all->frames = arena_array(arena, (size_t)examples->all.frames, sizeof *all->frames, error);
    all->energies = arena_array(arena, (size_t)examples->all.frames, sizeof *all->energies, error);
    all->positions = arena_array(arena, (size_t)examples->all.atoms, sizeof *all->positions, error);
    all->forces = arena_array(arena, (size_t)examples->all.atoms, sizeof *all->forces, error);
    if (!all->frames || !all->energies || !all->positions || !all->forces)
        return false;
    for (int64_t frame = 0; frame < examples->all.frames; frame++) {
        struct example example = examples_get(examples, frame);
        int64_t first = examples->starts[frame];
        size_t bytes = (size_t)example.frame->count * sizeof(struct position);
        all->frames[frame] = *example.frame;
        all->frames[frame].first = first;
        all->energies[frame] = example.energy;
        memcpy(all->positions + first, example.positions, bytes);
        if (example.forces)
            memcpy(all->forces + first, example.forces, bytes);
    }
    return true;
}

static bool send(struct device *device, const void *to, const void *from, int64_t count, size_t size)
{
    return device->ops->upload(device, (void *)to, from, (size_t)count * size);
}

static bool send_frames(struct trainer *trainer, struct arena *arena)
{
    struct device *device = trainer->device;
    const struct examples *examples = trainer->examples;
    const struct references *to = &trainer->comparison.references;
    struct room room = room_of(examples);
    struct gathered all;
    struct cells *cells = cells_open(device, trainer->centres.basis.cutoff, room);
    if (!cells || !gather(&all, examples, arena, device->error))
        return false;
    cells_sort(cells, (struct frame_set){all.frames, room.frames, all.positions});
    return cells_send(cells, &trainer->centres.cells) &&
           send(device, to->starts, examples->starts, room.frames + 1, sizeof(int64_t)) &&
           send(device, to->energies, all.energies, room.frames, sizeof(double)) &&
           (!to->forces || send(device, to->forces, all.forces, room.atoms, sizeof(struct position)));
}

static bool point_at(struct trainer *trainer, const struct minibatch *batch, bool describes)
{
    const struct basis *basis = &trainer->centres.basis;
    int64_t row = trainer->keeps_descriptors ? batch->first_atom : 0;
    double *coefficients = trainer->coefficients + row * basis_coefficients(basis);
    double *descriptors = trainer->descriptors + row * basis_descriptors(basis);
    trainer->comparison.batch = *batch;
    trainer->centres.first = batch->first_atom;
    trainer->centres.count = trainer->rows.count = batch->atoms;
    trainer->batch_coefficients = coefficients;
    trainer->rows.descriptors = descriptors;
    return !describes || trainer->ops->describe(trainer->device, &trainer->centres, coefficients, descriptors);
}

bool trainer_open(struct trainer *trainer, struct device *device, const struct descriptors_ops *ops,
                  const struct trainer_request *request)
{
    const struct examples *examples = request->examples;
    struct shopping shopping = {device, .ok = true};
    *trainer = (struct trainer){device, ops, examples, trainer_keeps_descriptors(request), {*request->basis}};
    take_arrays(trainer, &shopping, request);
    trainer->centres.harmonics = shopping.ok ? harmonics_on_device(device, request->basis) : NULL;
    if (!trainer->centres.harmonics)
        return false;
    trainer->picks += trainer_most_columns(request->shape);

    struct arena arena = {0};
    bool ok = send_frames(trainer, &arena) && send(device, trainer->picks, &(double){1}, 1, sizeof(double));
    arena_release(&arena);
    for (int64_t i = 0; ok && trainer->keeps_descriptors && i < examples->all.batches; i++)
        ok = device_goes_on(device) && point_at(trainer, &examples->batches[i], true);
    return ok;
}

bool trainer_take(struct trainer *trainer, const struct minibatch *batch)
{
    return point_at(trainer, batch, !trainer->keeps_descriptors);
}

static bool vary(struct trainer *trainer)
{
    return trainer->ops->vary(trainer->device, &trainer->centres, trainer->batch_coefficients,
                              trainer->comparison.velocities, trainer->changes);
}

bool trainer_vary(struct trainer *trainer, const struct position *velocities)
{
    const struct comparison *comparison = &trainer->comparison;
    return send(trainer->device, comparison->velocities + comparison->batch.first_atom, velocities,
                comparison->batch.atoms, sizeof *velocities) &&
           vary(trainer);
}

/* Once the rows have their energies and slopes. */
static bool compare(struct trainer *trainer, struct predictions predictions)
{
    struct comparison *comparison = &trainer->comparison;
    comparison->predictions = predictions;
    return (!comparison->references.forces ||
            trainer->ops->add_forces(trainer->device, &trainer->centres, trainer->batch_coefficients,
                                     trainer->rows.slopes, comparison->sums)) &&
           trainer->ops->fit->compare(trainer->device, comparison);
}

static bool score(struct trainer *trainer)
{
    double *energies = trainer->scores + trainer->comparison.batch.first_frame;
    return compare(trainer, (struct predictions){energies, energies + trainer->examples->all.frames, trainer->forces});
}

bool trainer_score_model(struct trainer *trainer, const struct model *model)
{
    return trainer->ops->fit->predict(trainer->device, model, &trainer->rows) && score(trainer);
}

bool trainer_score_network(struct trainer *trainer, const struct network *network)
{
    const struct model_rows *own = &trainer->rows;
    struct network_rows rows = {own->count, own->descriptors, own->energies, own->slopes, trainer->excursions};
    return trainer->ops->apply_network(trainer->device, network, &rows) && score(trainer);
}

bool trainer_differentiate(struct trainer *trainer, const struct model *model, struct loss_weights weights)
{
    trainer->comparison.weights = weights;
    trainer->rows.changes = weights.force > 0 ? trainer->changes : NULL;
    return trainer_score_model(trainer, model) && (!trainer->rows.changes || vary(trainer)) &&
           trainer->ops->fit->differentiate(trainer->device, model, &trainer->rows, trainer->gradient);
}

bool trainer_columns(struct trainer *trainer, const struct model *model, double *columns)
{
    struct device *device = trainer->device;
    struct minibatch batch = trainer->comparison.batch;
    struct model picked = *model;
    struct model_layer *last = &picked.layers[picked.layer_count - 1];
    int64_t length = trainer_column_length(trainer->examples, batch.frames, batch.atoms);
    int64_t doubles = (last->inputs + 1) * length;
    for (int input = 0; input <= last->inputs; input++) {
        double *column = trainer->columns + input * length;
        struct predictions predictions = {column, trainer->columns + doubles, (void *)(column + batch.frames)};
        last->weights = last->transposed = trainer->picks - input;
        if (!trainer->ops->fit->predict(device, &picked, &trainer->rows) || !compare(trainer, predictions))
            return false;
    }
    return device->ops->download(device, columns, trainer->columns, (size_t)doubles * sizeof *columns);
}
