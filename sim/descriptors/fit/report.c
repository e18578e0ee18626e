/* A fit's results: its learning curves, what it predicts for each frame, its summary and its network. */
#include "sim/descriptors/fit/fitting.h"

#include <inttypes.h>
#include <string.h>

enum { TRAINING, HELD_OUT };

/* The network loses only by more than this share, and by more than this in eV/atom or eV/Å, which are rounding. */
#define LEAST_LOSS_SHARE 1e-3
#define LEAST_LOSS 1e-6

static const struct array curve_arrays[2][2] = {
    {{"train_energy_rmse", "eV/atom", "The error of the training frames' energies, as each was met in the epoch"},
     {"train_force_rmse", "eV/Å", "The error of the training frames' force components, as each was met in the epoch"}},
    {{"validation_energy_rmse", "eV/atom", "The error of the held-out frames' energies after the epoch"},
     {"validation_force_rmse", "eV/Å", "The error of the held-out frames' force components after the epoch"}},
};

static const char *const linear_names[2][2] = {{"linear_train_energy_rmse", "linear_train_force_rmse"},
                                               {"linear_energy_rmse", "linear_force_rmse"}};

static int parts_of(const struct fitting *fitting)
{
    return fitting->examples->all.frames > fitting->examples->training.frames ? 2 : 1;
}

static int quantities_of(const struct fitting *fitting)
{
    return fitting->fit->force_key ? FIT_QUANTITIES : 1;
}

static struct result *add_along(const struct fitting *fitting, struct array array, const char *axis, int64_t length)
{
    array_add_axis(&array, axis, length);
    return results_add(fitting->run->results, &array);
}

void fit_add_curves(struct fitting *fitting)
{
    int64_t epochs = fitting->fit->epochs;
    struct array epoch = {"epoch", "", "How often the training has gone through its frames", {DTYPE_INT64}};
    fitting->epochs = add_along(fitting, epoch, "epoch", epochs);
    for (int part = 0; part < parts_of(fitting); part++)
        for (int quantity = 0; quantity < quantities_of(fitting); quantity++)
            fitting->curves[part][quantity] = add_along(fitting, curve_arrays[part][quantity], "epoch", epochs);
}

void fit_extend_curves(struct fitting *fitting, const struct fit_errors *errors)
{
    result_append_one(fitting->epochs, (double)fitting->progress.epoch + 1);
    for (int part = 0; part < parts_of(fitting); part++)
        for (int quantity = 0; quantity < quantities_of(fitting); quantity++)
            result_append_one(fitting->curves[part][quantity], errors->of[part][quantity]);
}

static bool fail_to_be_finite(const struct fitting *fitting)
{
    struct run *run = fitting->run;
    const char *when = fitting->progress.stage == STAGE_TRAINING
                           ? arena_printf(run->arena, "in epoch %" PRId64, fitting->progress.epoch + 1)
                       : fitting->progress.stage < STAGE_TRAINING ? "before its first epoch"
                                                                  : "after its last epoch";
    return fail(run->error, ERROR_INVALID,
                "The fit diverged %s: its errors are not finite. Look for a frame whose energy or forces are far out "
                "of line, as after a calculation that failed.",
                when);
}

bool fit_measure(struct fitting *fitting, struct fit_errors *errors)
{
    struct device *device = fitting->run->device;
    const struct examples *examples = fitting->examples;
    int64_t frames = examples->all.frames;
    int64_t bounds[] = {0, examples->training.frames, frames};
    if (!device->ops->download(device, fitting->scores, fitting->trainer.scores, 2 * (size_t)frames * sizeof(double)))
        return false;
    *errors = (struct fit_errors){0};
    for (int part = 0; part < parts_of(fitting); part++) {
        double energy = 0;
        double force = 0;
        for (int64_t frame = bounds[part]; frame < bounds[part + 1]; frame++) {
            struct example example = examples_get(examples, frame);
            energy += pow((fitting->scores[frame] - example.energy) / (double)example.frame->count, 2);
            force += fitting->scores[frames + frame];
        }
        if (!isfinite(energy + force))
            return fail_to_be_finite(fitting);
        int64_t atoms = examples->starts[bounds[part + 1]] - examples->starts[bounds[part]];
        errors->of[part][FIT_ENERGY] = sqrt(energy / (double)(bounds[part + 1] - bounds[part]));
        errors->of[part][FIT_FORCE] = sqrt(force / (3 * (double)atoms));
    }
    return true;
}

/* In the job's order, and not the fit's. */
static bool store_frames(const struct fitting *fitting)
{
    static const struct array arrays[] = {
        {"frame_start", "", "Where each frame begins among the atoms", {DTYPE_INT64}},
        {"frame_atoms", "", "How many atoms each frame has", {DTYPE_INT64}},
        {"held_out", "", "1 for a frame that was held out, and 0 for one that was trained on", {DTYPE_INT64}},
        {"reference_energy", "eV", "The energy that the file gives each frame"},
        {"energy", "eV", "The energy that the network gives each frame"},
        {"frame_force_rmse", "eV/Å", "The error of each frame's force components"},
    };
    const struct examples *examples = fitting->examples;
    int64_t frames = examples->all.frames;
    int64_t *places = arena_array(fitting->run->arena, (size_t)frames, sizeof *places, fitting->run->error);
    if (!places)
        return false;
    struct result *results[COUNT_OF(arrays)];
    size_t count = fitting->fit->force_key ? COUNT_OF(arrays) : COUNT_OF(arrays) - 1;
    for (size_t i = 0; i < count; i++)
        results[i] = add_along(fitting, arrays[i], "frame", frames);
    for (int64_t frame = 0; frame < frames; frame++)
        places[examples->numbers[frame]] = frame;

    double start = 0;
    for (const int64_t *place = places; place < places + frames; place++) {
        struct example example = examples_get(examples, *place);
        double atoms = (double)example.frame->count;
        double values[] = {start,
                           atoms,
                           *place >= examples->training.frames,
                           example.energy,
                           fitting->scores[*place],
                           sqrt(fitting->scores[frames + *place] / (3 * atoms))};
        for (size_t i = 0; i < count; i++)
            result_append_one(results[i], values[i]);
        start += atoms;
    }
    return true;
}

static void warn_of_losses(const struct fitting *fitting, const struct fit_errors *errors)
{
    static const char *const names[] = {"energies", "forces"};
    int part = parts_of(fitting) - 1;
    int fitted = fitting->schedule->weights.force > 0 ? FIT_QUANTITIES : 1;
    for (int quantity = 0; quantity < fitted; quantity++) {
        double own = errors->of[part][quantity];
        double linear = fitting->progress.linear_errors.of[part][quantity];
        bool is_overfitted = errors->of[TRAINING][quantity] < fitting->progress.linear_errors.of[TRAINING][quantity];
        if (own > linear * (1 + LEAST_LOSS_SHARE) + LEAST_LOSS)
            job_warn(fitting->run->job,
                     "On the %s frames' %s the network loses to a linear fit, by %.3g against %.3g %s. %s",
                     part == HELD_OUT ? "held-out" : "training", names[quantity], own, linear,
                     curve_arrays[part][quantity].unit,
                     is_overfitted ? "It wins on the training frames, so give it more frames, or fewer neurons."
                     : quantity == FIT_ENERGY && fitted > 1 ? "Give it more \"epochs\", or a lower \"force_weight\"."
                                                            : "Give it more \"epochs\".");
    }
}

static void summarise(const struct fitting *fitting, const struct fit_errors *errors)
{
    cJSON *summary = fitting->run->summary;
    const struct examples *examples = fitting->examples;
    json_set_number(summary, "train_frames", (double)examples->training.frames);
    json_set_number(summary, "validation_frames", (double)(examples->all.frames - examples->training.frames));
    for (int part = 0; part < parts_of(fitting); part++) {
        for (int quantity = 0; quantity < quantities_of(fitting); quantity++) {
            json_set_number(summary, curve_arrays[part][quantity].name, errors->of[part][quantity]);
            json_set_number(summary, linear_names[part][quantity], fitting->progress.linear_errors.of[part][quantity]);
        }
    }
}

bool fit_report(struct run *run)
{
    struct fitting *fitting = run->state;
    const struct descriptors_plan *plan = run->job->plan;
    struct fit_errors errors;
    if (!fit_measure(fitting, &errors) || !store_frames(fitting))
        return false;
    summarise(fitting, &errors);
    warn_of_losses(fitting, &errors);
    const char *text =
        network_file_text(run->arena, &(struct network_file){fitting->network, plan->basis, plan->element});
    return attachment_store(&network_attachment, run->job, text, strlen(text), run->error);
}
