/* What the files of a fit share: its schedule, from planning, and its state, while it runs. */
#pragma once

#include "sim/descriptors/descriptors.h"
#include "sim/descriptors/fit/model.h"
#include "sim/descriptors/fit/trainer.h"

/* Each goes through the batches once, but training does so in each epoch. */
enum fit_stage {
    STAGE_SURVEY,
    STAGE_LINEAR_SOLVE,
    STAGE_LINEAR_SCORES,
    STAGE_TRAINING,
    STAGE_LAST_SOLVE,
    STAGE_LAST_SCORES,
    FIT_STAGES,
};

/* In seconds. */
struct batch_cost {
    double batch, atom;
};

struct schedule {
    struct examples examples;
    struct model shape, linear_shape;
    struct trainer_request request;
    struct loss_weights weights;            /* of the loss over all the training frames */
    int64_t shakes;                         /* how often the survey moves each atom */
    struct batch_cost costs[FIT_STAGES][2]; /* of a batch to train on, and of one that is held out */
};

enum { FIT_ENERGY, FIT_FORCE, FIT_QUANTITIES };

/* Root mean squares, in eV/atom and eV/Å, of the frames to train on and of those that are held out. */
struct fit_errors {
    double of[2][FIT_QUANTITIES];
};

/* A model on the device, and room for a copy on the host. */
struct mirrored_model {
    struct model on_device, on_host;
};

struct fitting {
    struct run *run;
    const struct fit_plan *fit;
    const struct schedule *schedule;
    const struct examples *examples;
    struct trainer trainer;
    double mean_energy, energy_unit; /* of an atom in training, and about how much that varies */

    /* what a checkpoint holds, with the trainer's scores */
    struct {
        int64_t stage, epoch, turn; /* the batch whose turn it is */
        struct fit_errors linear_errors;
    } progress;
    struct whitening whitening;
    struct triangle linear_rows, last_rows;
    struct mirrored_model linear, model;
    struct moments *moments; /* on the device */

    int64_t *order; /* of this epoch's batches */
    struct network network, network_on_device;
    double *network_weights;
    struct result *epochs, *curves[2][FIT_QUANTITIES];

    /* on the host, to work in */
    double *scores, *columns, *rows;
};

/* plan.c */
bool fit_plan(struct job *job, struct error *error);

/* How many doubles each of a fitting's `columns` and `rows` has. */
int64_t fit_work_doubles(const struct schedule *schedule);

/* stages.c: what is done with the batch that the trainer has taken, and what after the last. A stage with no
 * `take_held_out` ends with the batches to train on. */
struct stage {
    bool (*take_training)(struct fitting *fitting);
    bool (*take_held_out)(struct fitting *fitting);
    bool (*conclude)(struct fitting *fitting);
};

extern const struct stage fit_stages[FIT_STAGES];

/* Works out again what a checkpoint does not hold. */
bool fit_restore(struct fitting *fitting);

/* report.c */
void fit_add_curves(struct fitting *fitting);

/* Of the trainer's scores, which it leaves in `scores`. It fails the job if they are not finite. */
bool fit_measure(struct fitting *fitting, struct fit_errors *errors);
void fit_extend_curves(struct fitting *fitting, const struct fit_errors *errors);
bool fit_report(struct run *run);
