/* A sweep: one job that runs every combination of some constants.
 *
 * Each point is a `struct job` of its own, which is read from the spec when it is needed and dropped afterwards, so the
 * number of points costs little memory, and a job type needs no code for sweeps. Points are numbered in C order. */
#pragma once

#include "sim/job.h"
#include "sim/range.h"
#include "sim/results.h"

enum { SWEEP_MOST_NAMES = ARRAY_MOST_AXES - RESULT_MOST_AXES, SWEEP_MOST_POINTS = 100000 };

struct sweep {
    struct list ranges; /* of struct range, with names */
    double *seconds;    /* each point's share of the estimate, which is 0 if it cannot be planned */
    double least;       /* see sweep_least() */
};

/* These do job_read() and job_plan() for a job with a sweep. All but its spec and its estimate is then as in the first
 * point that can be read. */
bool sweep_read(struct job *job, struct error *error);
bool sweep_plan(struct job *job, struct error *error);

/* Stands in for the job's own type in the shared loop. It has only start(), advance(), keep() and finish(). */
extern const struct job_type sweep_type;

/* For a run that ends unfinished: adds what its points have had to say to the job's warnings. */
void sweep_warn_so_far(struct run *run);

/* For a default that must come out the same at every point: the least `value` that any point has offered. A sweep is
 * planned again if an early point was told more than a later one. There is only one such number. */
double sweep_least(struct sweep *sweep, double value);

/* Reads one point of `job` in `arena`, and plans it. */
bool sweep_read_point(const struct job *job, int64_t number, struct job *point, struct arena *arena,
                      struct error *error);
bool sweep_plan_point(const struct job *job, int64_t number, struct job *point, struct arena *arena,
                      struct error *error);

/* "V0 = 1.5, P0 = 2" */
const char *sweep_point_text(const struct sweep *sweep, int64_t number, struct arena *arena);
