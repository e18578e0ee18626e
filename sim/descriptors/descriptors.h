/* The job type `descriptors`: its plan, and the three modes that share it. */
#pragma once

#include "sim/atoms/atoms.h"
#include "sim/descriptors/cells.h"
#include "sim/descriptors/fit/fit.h"
#include "sim/descriptors/pointwise/basis.h"
#include "sim/descriptors/pointwise/network.h"

/* As the members of struct job_type. `plan` gets a descriptors_plan that is complete but for the mode's own part, and
 * sets job->estimate. The memory of the atoms, and what atoms_report() stores, are seen to for it. */
struct descriptors_mode {
    bool (*plan)(struct job *job, struct error *error);
    bool (*start)(struct run *run);
    bool (*advance)(struct run *run, double work);
    bool (*keep)(struct run *run, struct checkpoint *checkpoint);
    bool (*finish)(struct run *run);
};

extern const struct descriptors_mode evaluate_mode, relax_mode; /* and fit_mode */

enum descriptors_mode_name { DESCRIPTORS_EVALUATE, DESCRIPTORS_FIT, DESCRIPTORS_RELAX };

struct relax_plan {
    double max_force; /* eV/Å */
    int64_t steps;
};

struct descriptors_plan {
    struct atoms atoms;
    enum descriptors_mode_name mode;
    struct fit_plan fit;     /* read in that mode alone */
    struct relax_plan relax; /* likewise */

    /* After planning. */
    struct basis basis;
    const struct network *network; /* on the host; NULL if there is none, as in a fit */
    struct frame_set set;          /* whose frames follow each other */
    int64_t atom_count;            /* of all frames */
    int element;                   /* the atomic number */
};
