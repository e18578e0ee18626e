/* The job type `descriptors`: its plan, and the three modes that share it. */
#pragma once

#include "sim/atoms/atoms.h"
#include "sim/attachments.h"
#include "sim/descriptors/basis_keys.h"
#include "sim/descriptors/evaluator.h"
#include "sim/descriptors/fit/fit.h"
#include "sim/descriptors/network_file.h"

/* Ten times what diamond has at the longest cutoff. A job cannot be stopped in the middle of an atom. */
#define MOST_NEIGHBOURS 1e6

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

enum descriptors_field { FIELD_DESCRIPTORS, FIELD_ATOM_ENERGY, FIELD_FORCES, DESCRIPTORS_FIELDS };

/* A source with a file, or else the network itself. */
struct network_key {
    struct source source;
    struct network_file file;
};

struct relax_plan {
    double max_force; /* eV/Å */
    int64_t steps;
};

struct descriptors_plan {
    struct basis_keys basis_keys; /* first, as their table needs */
    struct atoms atoms;
    struct network_key given_network;
    enum descriptors_mode_name mode;
    struct fit_plan fit;     /* read in that mode alone */
    struct relax_plan relax; /* likewise */
    struct list fields;      /* of enum descriptors_field */

    /* After planning. */
    struct basis basis;
    const struct network *network; /* on the host; NULL if there is none, as in a fit */
    bool stores[DESCRIPTORS_FIELDS];
    int64_t atom_count; /* of all frames */
    int element;        /* the atomic number */
    double neighbours;  /* of a typical atom */

    /* The frames follow each other. Those that a shape cuts have no positions until the run starts. */
    struct frame_set set;
};

extern const struct key descriptors_keys[];
extern const char *const descriptors_mode_names[], *const descriptors_field_names[];

/* The result files of a fit and of a relaxation. */
extern const struct attachment network_attachment, relaxed_attachment;

/* As in struct job_type. */
bool descriptors_plan(struct job *job, struct error *error);

const struct descriptors_mode *descriptors_mode_of(const struct job *job);

/* For the arrays that the job asks for, with the atoms at these positions. */
struct evaluator_request descriptors_request(const struct descriptors_plan *plan, const struct position *positions);
