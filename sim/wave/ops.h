/* What a wave job asks of a device. */
#pragma once

#include "sim/device.h"
#include "sim/wave/pointwise/descent.h"
#include "sim/wave/pointwise/kicks.h"
#include "sim/wave/pointwise/momenta.h"
#include "sim/wave/pointwise/pictures.h"
#include "sim/wave/pointwise/vortices.h"

/* Every task, with the function that does it at one point. */
#define WAVE_ACTIONS(X)                                   \
    X(WAVE_COPY, wave_copy)                               \
    X(WAVE_COMBINE, wave_combine)                         \
    X(WAVE_IMPRINT, wave_imprint)                         \
    X(WAVE_GUESS, wave_guess)                             \
    X(WAVE_ROUGHEN, wave_roughen)                         \
    X(WAVE_TABULATE_KICK, wave_tabulate_kick)             \
    X(WAVE_KICK, wave_kick)                               \
    X(WAVE_RENORMALIZE, wave_renormalize)                 \
    X(WAVE_OPEN_RELAXATION, wave_open_relaxation)         \
    X(WAVE_CLOSE_RELAXATION, wave_close_relaxation)       \
    X(WAVE_GATHER, wave_gather)                           \
    X(WAVE_SCATTER, wave_scatter)                         \
    X(WAVE_SCATTER_SINES, wave_scatter_sines)             \
    X(WAVE_GATHER_SINES, wave_gather_sines)               \
    X(WAVE_SCATTER_ODD_PART, wave_scatter_odd_part)       \
    X(WAVE_TABULATE_DRIFT, wave_tabulate_drift)           \
    X(WAVE_DRIFT_WHOLE, wave_drift_whole)                 \
    X(WAVE_DRIFT_LINES, wave_drift_lines)                 \
    X(WAVE_BOOST, wave_boost)                             \
    X(WAVE_DIFFERENTIATE_LINES, wave_differentiate_lines) \
    X(WAVE_ENERGY_OF_LINES, wave_energy_of_lines)         \
    X(WAVE_KINETIC_WHOLE, wave_kinetic_whole)             \
    X(WAVE_ADD_POTENTIAL_TERM, wave_add_potential_term)   \
    X(WAVE_PROJECT_OUT, wave_project_out)                 \
    X(WAVE_DAMP_IN_SPACE, wave_damp_in_space)             \
    X(WAVE_DAMP_IN_WAVENUMBER, wave_damp_in_wavenumber)   \
    X(WAVE_MIX, wave_mix)                                 \
    X(WAVE_PICTURE, wave_picture)

#define WAVE_SUMS(X)                            \
    X(WAVE_SUM_OVERLAP, wave_sum_overlap)       \
    X(WAVE_SUM_POTENTIAL, wave_sum_potential)   \
    X(WAVE_SUM_PREDICTION, wave_sum_prediction) \
    X(WAVE_SUM_POSITION, wave_sum_position)     \
    X(WAVE_SUM_SPECTRUM, wave_sum_spectrum)     \
    X(WAVE_SUM_CURRENT, wave_sum_current)       \
    X(WAVE_SUM_WEIGHTED, wave_sum_weighted)     \
    X(WAVE_SUM_HEIGHT, wave_sum_height)         \
    X(WAVE_SUM_VORTICES, wave_sum_vortices)     \
    X(WAVE_SUM_ENERGIES, wave_sum_energies)     \
    X(WAVE_SUM_CIRCLE, wave_sum_circle)

#define WAVE_ENUMERATOR(name, function) name,
enum wave_action { WAVE_ACTIONS(WAVE_ENUMERATOR) };
enum wave_summation { WAVE_SUMS(WAVE_ENUMERATOR) };

/* For transform(): all the axes of a state at once, as if it were periodic. */
enum { WAVE_WHOLE = 3, WAVE_FORWARD = -1, WAVE_BACK = 1 };

/* A back end's own struct begins with this one. */
struct wave_solver {
    const struct wave_ops *ops;
    struct device *device;
    struct wave_system system;
    const struct expression *potential; /* the first member's, on the host. The others' differ only in their numbers. */
    const struct expression *interaction;
    bool is_plain; /* has no use for tuned steps: it takes none, or is there to be compared with them */

    struct wave_clock clock; /* as it is on the device */
    double step;             /* that the tables are for */
};

struct wave_ops {
    /* Returns a copy of `outline` with the back end's transforms. */
    struct wave_solver *(*open)(const struct wave_solver *outline);

    bool (*apply)(struct wave_solver *solver, enum wave_action action, const struct wave_task *task);
    /* Writes a tally for each member to memory on the device. */
    bool (*sum)(struct wave_solver *solver, enum wave_summation sum, const struct wave_task *task,
                struct tally *totals);
    /* In place and unscaled: a whole state, or the lines of one axis that were gathered in `work`. */
    bool (*transform)(struct wave_solver *solver, void *array, int axis, int sign);
    /* Sends solver->clock to the device. */
    bool (*set_clock)(struct wave_solver *solver);
    /* Brings the potential and the couplings, whichever moves, to the time of a stage from the clock's base. */
    bool (*move)(struct wave_solver *solver, int64_t stage);

    /* Each of these has a plain form in solver.h, which is made of the above. */
    bool (*set_step)(struct wave_solver *solver, double step);
    /* A kick and a drift for each stage from `first` up to `end`, and the last kick if the stretch ends there. Nearly
     * all of a job's time is spent here. */
    bool (*leapfrog)(struct wave_solver *solver, int64_t first, int64_t end);
    bool (*drift)(struct wave_solver *solver, int64_t stage);
    bool (*sum_spectrum)(struct wave_solver *solver, const void *psi, int axis, struct tally *totals);
};

/* Whether a GPU has tuned steps for a grid, if its card has room for them. */
static inline bool wave_grid_suits_fusing(const struct grid *grid)
{
    enum { SHORTEST = 32, LONGEST = 4096 };
    bool suits = true;
    for (int axis = 0; axis < grid->dimensions; axis++) {
        int64_t points = grid->points[axis];
        suits = suits && points >= SHORTEST && points <= LONGEST && (points & (points - 1)) == 0;
    }
    return suits;
}
