/* A uniform body's temperature at any time, with no steps. Its cells obey dT/dt = L T + f, where L has sines and
 * cosines for eigenvectors. With R the rate of warming at the start, and λ a mode's rate of decay,
 *
 *     T(t) = T(0) + Σ over the modes of R̂ · (1 − exp(−λt)) / λ
 *
 * Sources and boundary values enter through R alone. */
#pragma once

#include "sim/device.h"
#include "sim/heat/pointwise/mesh.h"

struct modes_problem {
    struct heat_mesh mesh;
    double diffusivity;
    bool is_fixed[HEAT_SIDES]; /* the face is held at a temperature; if not, it wraps or has a given flux */
};

struct modes;
struct modes_ops;

struct modes *modes_open(struct device *device, const struct modes_ops *ops, const struct modes_problem *problem);

/* Where the caller puts R, in K/s, before modes_analyse(). It has a double for each cell in either precision. */
double *modes_rate(struct modes *modes);
bool modes_analyse(struct modes *modes);

/* Stores T(elapsed). Both arrays are in the mesh's precision, and `initial` is the same in every call. For each fixed
 * face, `lag` on the device gets the integral of T − T(0) over time, summed over the cells on that face, at the face's
 * number. No bit of either depends on earlier calls. */
bool modes_evolve(struct modes *modes, const void *initial, double elapsed, void *temperature, struct tally *lag);

/* For planning. */
struct modes_costs {
    double memory_bytes;
    double start_seconds; /* all that is done only once */
};

struct modes_costs modes_costs(const struct modes_problem *problem, struct machine machine);

/* Of one modes_evolve(), which gets faster as the modes die out. */
double modes_evolve_seconds(const struct modes_problem *problem, struct machine machine, double elapsed);
