/* A running batch of waves: what the files of this folder share. Member m of the batch is run->points[m]. */
#pragma once

#include "sim/wave/plan.h"
#include "sim/wave/solver.h"

/* The series. The observables follow these. */
enum {
    SERIES_NORM,
    SERIES_ENERGY,
    SERIES_KINETIC,
    SERIES_POTENTIAL,
    SERIES_INTERACTION,
    SERIES_CHEMICAL_POTENTIAL,
    SERIES_MEAN,
    SERIES_DEVIATION = SERIES_MEAN + 3,
    SERIES_MOMENTUM = SERIES_DEVIATION + 3,
    SERIES_ANGULAR_MOMENTUM = SERIES_MOMENTUM + 3,
    SERIES_VORTEX_COUNT,
    SERIES_OBSERVABLES,
};

/* What a measurement shows beyond the series. Densities are as stored. */
struct wave_health {
    double peak, mean, edge[3];
    double at_largest_wavenumber;                      /* over the peak, on the worst axis */
    double kinetic_rate, kick_spread, peak_mean_field; /* energies over ħ */
};

/* What the samples so far have shown, for the warnings. Checkpoints hold it as it is. */
struct wave_watch {
    double first_energy, highest_peak, first_norm;
    int32_t filled_axes; /* a bit for each */
    int32_t warned;      /* a bit for each warning */
};

/* What the host knows of one member. */
struct wave_track {
    const struct wave_plan *plan;
    bool is_stored; /* by this pass */
    double given_norm;
    double potential_range; /* of V/ħ at the start */
    double *series;         /* at the latest measurement */
    double *sizes;          /* for each observable, what it would be with nothing cancelling */
    struct wave_health health;
    struct wave_watch watch;
    struct result **series_results;
};

struct wave_state {
    struct run *run;
    const struct wave_plan *plan; /* the first member's, for what they all share */
    struct wave_solver *solver;
    int64_t members, series_count;
    struct wave_member *member; /* as on the device */
    struct wave_track *tracks;
    void *of_mode;

    struct tally *tallies; /* [slot][member] */
    int64_t slots;
    double *picture;
    struct result **snapshots[WAVE_FIELDS]; /* of each member */

    /* on the device */
    struct tally *device_tallies;
    double **weights; /* of each observable */
    double *device_picture;
};

/* A mode's part of a job type's functions. */
struct wave_mode_steps {
    bool (*start)(struct wave_state *state);
    bool (*advance)(struct wave_state *state, double work);
    bool (*keep)(struct wave_state *state, struct checkpoint *checkpoint);
};

extern const struct wave_mode_steps wave_evolution, wave_descent;

/* set_up.c */
struct wave_state *wave_set_up(struct run *run);
void *wave_allocate_states(struct wave_state *state, double count);
size_t wave_state_bytes(const struct wave_state *state);

/* members.c */
bool wave_upload_members(struct wave_state *state);
/* Stores the field that `find` picks from each member's plan, and fails those whose field is not finite. */
typedef const struct field *wave_field_finder(const struct wave_plan *plan, size_t number);
bool wave_fill(struct wave_state *state, wave_field_finder *find, size_t number, struct store store);

/* Fails one member. wave_any_left() is false, with the run's error set, if that was the last. */
void wave_fail(struct wave_state *state, int64_t member, const char *pointer, const char *format, ...) PRINTF_LIKE(4);
bool wave_any_left(struct wave_state *state);

static inline bool wave_is_alive(const struct wave_state *state, int64_t member)
{
    return !state->run->points[member].failed;
}

/* A slot has a tally for each member, on the device and on the host. */
static inline struct tally *wave_slot(const struct wave_state *state, int64_t slot)
{
    return state->device_tallies + slot * state->members;
}

static inline double *wave_tally(const struct wave_state *state, int64_t slot, int64_t member)
{
    return state->tallies[slot * state->members + member].total;
}

bool wave_download_slots(struct wave_state *state, int64_t count);
bool wave_upload_slot(struct wave_state *state, int64_t slot);
/* Of psi, into slot 0 on the device, as WAVE_OTHER_NORM. */
bool wave_sum_norms(struct wave_state *state);

/* initial.c: puts the initial state into psi, and measures it. */
bool wave_make_initial(struct wave_state *state);
/* A start for the descent to an excited state. */
bool wave_make_guess(struct wave_state *state, void *psi, int64_t seed);

/* series.c */
enum { WAVE_FIXED_SLOTS = 8 };
bool wave_measure(struct wave_state *state, const void *psi, double time);
void wave_add_series(struct wave_state *state, const char *axis, int64_t length);
void wave_record_series(struct wave_state *state, int64_t member);
void wave_summarize_series(const struct wave_state *state, int64_t member);

/* warnings.c, after a measurement. `step` is 0 where it needs no watching. */
void wave_watch_from_here(struct wave_track *track);
void wave_watch(struct wave_state *state, int64_t member, const char *when, double step);
void wave_warn_at_start(const struct wave_state *state, int64_t member);

/* drive.c, after the initial state has been measured. The first is 0 if nothing depends on time. */
double wave_drive_rate(const struct wave_track *track);
bool wave_drive_outruns(const struct wave_track *track, double step);

/* store.c. The last two are for the members that this pass stores, and the last comes after a measurement. */
void wave_store_coordinates(struct wave_state *state);
bool wave_store_beginning(struct wave_state *state, const char *axis, int64_t length);
/* Fails each member whose results have, and then is wave_any_left(). */
bool wave_results_ok(struct wave_state *state);
bool wave_store_snapshots(struct wave_state *state, const void *psi);
bool wave_store_ending(struct wave_state *state, const void *psi);

/* vortices.c */
bool wave_store_vortices(struct wave_state *state, const void *psi, int64_t member);
