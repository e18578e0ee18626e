/* The wave job: what its files share. */
#pragma once

#include "sim/grid/field_device.h"
#include "sim/grid/timeline.h"
#include "sim/wave/ops.h"

struct gaussian {
    struct per_axis center, width, momentum;
};

struct wave_initial {
    struct gaussian *gaussian; /* or NULL. Planning turns it into the field. */
    struct field field;
};

struct wave_output {
    struct output common;
    struct list fields;      /* of enum wave_field */
    struct list observables; /* of struct field */
};

struct wave_plan {
    int precision;
    struct grid grid;
    double mass, hbar, interaction;
    struct wave_initial initial;
    double norm; /* 0 leaves it as it is */
    struct field potential;
    struct time_span time;
    struct wave_output output;

    bool stores[WAVE_FIELDS];
    double picture_bytes; /* the largest snapshot's */
    struct timeline timeline;
};

/* What the samples so far have shown, for the warnings. */
struct wave_watch {
    bool fills_box;
    bool warned_edge, warned_wavenumber, warned_energy;
    struct optional_number first_energy;
};

struct wave_state {
    const struct wave_plan *plan;
    const struct wave_ops *ops;
    struct wave_system system;
    struct wave_solver *solver;
    struct timeline_cursor cursor;
    struct wave_watch watch;
    struct result *snapshots[WAVE_FIELDS];
    struct tally *tallies;

    /* on the device */
    const double **weights; /* of each observable */
    struct tally *device_tallies;
    double *picture;
};

extern const struct key wave_keys[];
extern const char *const wave_field_names[];

bool wave_plan(struct job *job, struct error *error);

/* In series.c. */
bool wave_series_start(struct run *run);
bool wave_sample(struct run *run, double time);
