/* Planning a fit: its validation file, its batches and its estimate. */
#include "sim/atoms/frames.h"
#include "sim/descriptors/fit/fitting.h"
#include "sim/descriptors/potential.h"

#define MOST_KEPT_BYTES GIB

/* The survey shakes a small set's atoms until it has so many rows for each descriptor. */
enum { SHAKEN_ROWS = 4 };

/* Of a number in network.json, with its comma; and of the headers of the arrays. */
enum { TEXT_OF_A_NUMBER = 26, HEADER_BYTES = 16 * KIB };

static bool plan_validation_file(struct job *job, struct error *error)
{
    struct descriptors_plan *plan = job->plan;
    struct atoms *atoms = &plan->fit.validation.atoms;
    int element = 0;
    atoms->is_periodic = true;
    atoms->energy_names = plan->atoms.energy_names;
    atoms->elements = plan->atoms.elements;
    if (!atoms_plan(atoms, job, error))
        return false;
    if (atoms->is_pending)
        return true;
    return atoms_element(atoms, &element, error) &&
           (element == plan->element ||
            fail_at(error, source_pointer(job->arena, &atoms->source, "file"),
                    "%s has atoms of %s, but the frames to train on are of %s. A network is for one element.",
                    source_name(job->arena, &atoms->source), element_symbol(element), element_symbol(plan->element)));
}

/* Seconds for a pass's kernels to start and end, and on the host for an entry of a triangle to take in a row. */
#define GPU_PASS_SECONDS 9e-5
#define ENTRY_SECONDS 6e-10

static struct batch_cost cost_of(struct batch_cost pass, double passes, double rows_of_an_atom, int columns)
{
    return (struct batch_cost){passes * pass.batch,
                               passes * pass.atom + rows_of_an_atom * columns * columns * ENTRY_SECONDS};
}

static void plan_costs(struct schedule *schedule, const struct job *job)
{
    const struct descriptors_plan *plan = job->plan;
    bool has_forces = plan->fit.force_key != NULL;
    bool fits_forces = schedule->weights.force > 0;
    struct network weights = {.layer_count = 1, .layers = {{schedule->shape.weight_count, 1}}};
    struct potential_request with = {&plan->basis, &weights, has_forces};
    struct potential_request without = {&plan->basis};
    double describing = potential_seconds(&without, job->machine, plan->neighbours);
    struct batch_cost shake = {job->machine.is_gpu ? GPU_PASS_SECONDS : 0, describing};
    struct batch_cost pass = {shake.batch, potential_seconds(&with, job->machine, plan->neighbours) -
                                               (trainer_keeps_descriptors(&schedule->request) ? describing : 0)};
    int linear_columns = basis_descriptors(&plan->basis) + 1;
    int last_columns = model_last_layer(&schedule->shape)->inputs + 1;
    double survey_passes = 1 + (double)schedule->shakes;
    struct batch_cost(*costs)[2] = schedule->costs;
    costs[STAGE_SURVEY][0] = cost_of(shake, survey_passes, survey_passes, linear_columns);
    costs[STAGE_LINEAR_SOLVE][0] = cost_of(pass, linear_columns, 3 * fits_forces, linear_columns);
    costs[STAGE_TRAINING][0] = cost_of(pass, 2, 0, 0);
    costs[STAGE_LAST_SOLVE][0] = cost_of(pass, last_columns, 3 * fits_forces, last_columns);
    costs[STAGE_LINEAR_SCORES][0] = costs[STAGE_LINEAR_SCORES][1] = costs[STAGE_TRAINING][1] = pass;
    costs[STAGE_LAST_SCORES][0] = costs[STAGE_LAST_SCORES][1] = pass;
}

static double seconds_of(const struct schedule *schedule, int64_t epochs)
{
    struct amount all = schedule->examples.all;
    struct amount training = schedule->examples.training;
    double seconds = 0;
    for (int stage = 0; stage < FIT_STAGES; stage++) {
        const struct batch_cost *costs = schedule->costs[stage];
        double once = costs[0].batch * (double)training.batches + costs[0].atom * (double)training.atoms +
                      costs[1].batch * (double)(all.batches - training.batches) +
                      costs[1].atom * (double)(all.atoms - training.atoms);
        seconds += once * (stage == STAGE_TRAINING ? (double)epochs : 1);
    }
    return seconds;
}

int64_t fit_work_doubles(const struct schedule *schedule)
{
    struct amount batch = schedule->examples.largest;
    return (trainer_most_columns(&schedule->shape) + 1) * (batch.frames + 3 * batch.atoms);
}

static struct estimate estimate_of(const struct schedule *schedule, const struct fit_plan *fit, struct machine machine)
{
    int descriptors = schedule->shape.layers[0].inputs;
    double frames = (double)schedule->examples.all.frames;
    double weights = schedule->shape.weight_count;
    double models = (double)(model_bytes(&schedule->shape) + model_bytes(&schedule->linear_shape));
    double moments = weights * sizeof(struct moments);
    double network = (weights + 4 * descriptors) * sizeof(double);
    double scores = 2 * frames * sizeof(double);
    double sums = whitening_bytes(descriptors) +
                  (pow(descriptors + 3, 2) + pow(model_last_layer(&schedule->shape)->inputs + 3, 2)) * sizeof(double);
    double on_host = models + network + scores + sums + 2 * (double)fit_work_doubles(schedule) * sizeof(double) +
                     frames * (4 * sizeof(int64_t) + sizeof(struct minibatch)) + fit->validation.atoms.memory_bytes;
    return (struct estimate){
        .seconds = seconds_of(schedule, fit->epochs),
        .memory_bytes =
            trainer_bytes(&schedule->request, machine) + models + moments + network + (machine.is_gpu ? 0 : on_host),
        .result_bytes = (5 * (double)fit->epochs + 6 * frames) * sizeof(double) + HEADER_BYTES +
                        (weights - schedule->shape.layers[1].first_weight + 5 * descriptors) * TEXT_OF_A_NUMBER,
        .checkpoint_bytes = models + moments + scores + sums + HEADER_BYTES,
    };
}

static void warn_of_validation(struct job *job, const struct fit_plan *fit, const struct examples *examples)
{
    if (examples->training.frames == examples->all.frames)
        job_warn(job,
                 "%s, so the summary has no validation errors. Those of the training frames can be far smaller "
                 "than on any others.",
                 fit->validation.fraction > 0 ? "There is only one frame, and none to hold out"
                                              : "No frame is held out");
}

bool fit_plan(struct job *job, struct error *error)
{
    struct descriptors_plan *plan = job->plan;
    struct fit_plan *fit = &plan->fit;
    if (fit->validation.atoms.source.file && !plan_validation_file(job, error))
        return false;
    if (fit->validation.atoms.is_pending)
        return true;
    struct schedule *schedule = fit->schedule = arena_alloc(job->arena, sizeof *schedule);
    if (!examples_plan(&schedule->examples, fit, &plan->atoms.structure, job->arena, error))
        return false;

    int descriptors = basis_descriptors(&plan->basis);
    struct amount training = schedule->examples.training;
    schedule->shape = model_shape(descriptors, fit->hidden);
    schedule->linear_shape = model_shape(descriptors, (struct list){0});
    schedule->request = (struct trainer_request){&plan->basis, &schedule->examples, &schedule->shape, MOST_KEPT_BYTES};
    schedule->weights = (struct loss_weights){1 / (double)training.frames,
                                              fit->force_key ? fit->force_weight / (3 * (double)training.atoms) : 0};
    schedule->shakes = DIVIDE_UP((int64_t)SHAKEN_ROWS * descriptors, training.atoms);
    plan_costs(schedule, job);
    job->estimate = estimate_of(schedule, fit, job->machine);

    double *epochs = arena_alloc(job->arena, sizeof *epochs);
    *epochs = (double)fit->epochs;
    job_fix_coordinates(job, "/fit/epochs", epochs, 1);
    warn_of_validation(job, fit, &schedule->examples);
    return true;
}
