/* A wave job as it was asked for, and what planning adds. */
#pragma once

#include "sim/grid/field_device.h"
#include "sim/grid/timeline.h"
#include "sim/wave/ops.h"

enum wave_mode { WAVE_EVOLVE, WAVE_IMAGINARY, WAVE_GROUND_STATE };
enum wave_boundaries { WAVE_PERIODIC, WAVE_WALLS };
enum wave_precision { WAVE_DOUBLE, WAVE_SINGLE };

struct gaussian {
    struct per_axis center, width, momentum;
};

struct wave_initial {
    bool given;
    struct gaussian *gaussian; /* or NULL. Planning turns it into the field. */
    struct field field;
};

struct wave_imprinted_vortex {
    struct per_axis at;
    int64_t charge;
};

struct wave_absorber {
    double width;
    double strength; /* 0 for the job to choose */
};

struct wave_output {
    struct output common;
    struct list fields;      /* of enum wave_field */
    struct list observables; /* of struct field */
};

struct wave_plan {
    enum wave_precision precision;
    enum wave_mode mode;
    enum wave_boundaries boundaries;
    struct grid grid;
    double mass, hbar, rotation;
    struct wave_initial initial;
    struct optional_number norm; /* 0 leaves it as it is */
    struct field potential, phase;
    struct expression interaction;
    struct list vortices; /* of struct wave_imprinted_vortex */
    struct wave_absorber *absorber;
    struct time_span time; /* a step of 0 is for the job to choose */
    int64_t order, states;
    double tolerance;
    struct wave_output output;

    bool stores[WAVE_FIELDS];
    int64_t stride;
    struct timeline timeline; /* with a guess at the step, if the job is to choose it */
};

extern const struct key wave_keys[];
extern const char *const wave_field_names[];
extern const struct batching wave_batching;

bool wave_plan(struct job *job, struct error *error);

bool wave_interacts(const struct wave_plan *plan);
bool wave_potential_moves(const struct wave_plan *plan);
double wave_interaction_at(const struct wave_plan *plan, double time);

/* False for a free wave, which any step follows exactly. */
bool wave_has_kicks(const struct wave_plan *plan);

/* Beyond this step a harmonic turns by π, and an interaction then drives it at resonance. */
double wave_stable_step(const struct wave_plan *plan);

/* Of ψ at one point. */
size_t wave_value_bytes(const struct wave_plan *plan);

/* Of each snapshot. */
double wave_bytes_per_point(const struct wave_plan *plan);

/* In plan_initial.c. The first comes before the start is settled, and the second after. */
bool wave_plan_initial(struct wave_plan *plan, struct job *job, struct error *error);
bool wave_plan_imprints(struct wave_plan *plan, struct job *job, struct error *error);

/* In estimate.c: seconds for a batch of so many, and its sizes. An iteration of a descent counts as a step. */
struct wave_costs {
    double step, sample, snapshot;
};

struct wave_costs wave_costs_of(const struct job *job, int64_t members);
struct estimate wave_estimate(const struct job *job, int64_t members);
bool wave_tabulates_kicks(const struct job *job);

/* About how many iterations a state takes. */
enum { WAVE_USUAL_ITERATIONS = 150 };
