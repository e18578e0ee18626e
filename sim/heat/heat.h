/* A heat job as it runs: what its files share. */
#pragma once

#include "sim/heat/plan.h"

#include <float.h>

/* Sums are left on the device, each in its slot, and come to the host all at once. */
enum heat_slot {
    SLOT_SKIN,
    SLOT_SOURCE,
    SLOT_CELLS,
    SLOT_ACROSS,
    SLOT_METHOD = SLOT_ACROSS + 3,
    SLOT_SPARE,
    HEAT_SLOTS
};

struct heat_reading {
    struct tally slots[HEAT_SLOTS];
    double probe_corners[];
};

/* All that a checkpoint holds, apart from arrays and the method's own state. */
struct heat_progress {
    double time;
    int64_t stop, mark; /* the next of each */
    int64_t steps, samples, snapshots;
    double longest_step;
    double lowest, highest;    /* of the temperatures so far */
    struct heat_account books; /* since the start, as of the last audit */
    double stored;             /* since the start, where ρc depends on T */
    bool warned_of_balance;
};

struct heat_state {
    struct run *run;
    struct device *device;
    const struct heat_plan *plan;
    const struct heat_ops *ops;
    struct heat_body body;
    int64_t *kind_cells; /* how many of each kind */
    int64_t solid_cells;
    double initial_diffusivity; /* the greatest */
    struct marks marks;
    struct heat_progress now;

    enum heat_method_name method_name;
    const struct heat_method *method; /* NULL until the first chunk or a checkpoint says which */
    void *own;                        /* its state */
    struct heat_costs costs;

    struct formula_runner *moving_source, **moving_properties;
    int moving_property_count;
    double source_time; /* that the source and its slot are for */

    struct heat_reading *reading, *device_reading;
    double initial_heat; /* Σ ρc T */
    double rounding;     /* the method's own doubt about its books */
    struct result *snapshots;

    /* on the device */
    void *fields[2]; /* the temperature, and an array that is the method's own */
    void *last_tracked;
    const struct heat_probe *probes;
    double *picture;
};

struct heat_method {
    /* With the body at its initial temperature. */
    bool (*start)(struct heat_state *state);

    /* Does about `work` towards the time `until`, and always something. On arrival, now.time is exactly that. */
    bool (*advance)(struct heat_state *state, double until, double work);

    /* Brings now.books up to date, just after a reading. It may be NULL. */
    bool (*audit)(struct heat_state *state);

    bool (*keep)(struct heat_state *state, struct checkpoint *checkpoint);
    double (*work_left)(const struct heat_state *state);
    void (*summarize)(const struct heat_state *state, cJSON *summary); /* or NULL */
};

extern const struct heat_method heat_explicit, heat_implicit, heat_spectral, heat_steady;

static inline double heat_epsilon(const struct heat_state *state)
{
    return state->plan->mesh.is_single ? FLT_EPSILON : DBL_EPSILON;
}

/* A step looks at expressions so far inside its ends, and so sees its own side of a jump that it starts or stops at. */
static inline double heat_nudge(const struct heat_state *state, double time)
{
    return 2 * heat_resolution(state->plan, time);
}

/* The times that bound a gap between marks. Gap 0 begins at the start, and gap marks.count ends at the end. */
static inline double heat_gap_start(const struct heat_state *state, int64_t gap)
{
    return gap > 0 ? state->marks.times[gap - 1] : state->plan->time.start;
}

static inline double heat_gap_length(const struct heat_state *state, int64_t gap)
{
    return (gap < state->marks.count ? state->marks.times[gap] : state->plan->time.end) - heat_gap_start(state, gap);
}

/* tasks.c. A task whose box is not set is over the cells. */
bool heat_apply(struct heat_state *state, enum heat_action action, struct heat_task task);
bool heat_sum(struct heat_state *state, enum heat_summation sum, struct heat_task task, enum heat_slot slot);
bool heat_sum_over_skin(struct heat_state *state, struct heat_task task);

/* Downloads all the slots into state->reading. */
bool heat_read(struct heat_state *state);

/* Sums into the spare slot, and reads. The totals last until the next reading. NULL if the device fails. */
const double *heat_measure(struct heat_state *state, enum heat_summation sum, struct heat_task task);

static inline const double *heat_totals(const struct heat_state *state, enum heat_slot slot)
{
    return state->reading->slots[slot].total;
}

void *heat_new_array(struct heat_state *state);
bool heat_copy(struct heat_state *state, void *to, const void *from);
void heat_keep_array(struct heat_state *state, struct checkpoint *checkpoint, const char *name, void *array);

/* Widens the range of the temperatures so far, by a tally's extremes. */
void heat_see_extremes(struct heat_progress *now, const double *totals);
void heat_count_step(struct heat_state *state, int64_t count, double step);

/* body.c. Puts the body on the device, at its initial temperature. */
bool heat_set_up_body(struct heat_state *state);

/* storage.c. Part of that, where ρc depends on T. */
bool heat_set_up_storage(struct heat_state *state);

/* conditions.c. These bring the source to a time, and the properties to a temperature. */
bool heat_set_time(struct heat_state *state, double time);
bool heat_set_temperature(struct heat_state *state, const void *temperature);

/* That too, and measures the properties. If one is not allowed, `is_sound` is false and the job's error says why. */
bool heat_try_temperature(struct heat_state *state, const void *temperature, bool *is_sound, double *diffusivity);

/* Refuses the values that the skin's and the source's tallies have found at fault. */
bool heat_check_faults(struct heat_state *state, double of_skin, double of_source, double time);
bool heat_check_reading(struct heat_state *state, double time);

/* energy.c */
bool heat_energy_start(struct heat_state *state);

/* Where ρc depends on T, adds what has been stored since the last call. */
bool heat_track_storage(struct heat_state *state);

/* Of the reading. */
double heat_energy_error(struct heat_state *state);

/* outputs.c */
bool heat_outputs_start(struct heat_state *state);
bool heat_sample(struct heat_state *state);
bool heat_snapshot(struct heat_state *state);

/* warnings.c */
void heat_warn_at_start(struct heat_state *state);
bool heat_warn_at_end(struct heat_state *state);
