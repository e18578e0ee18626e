/* Limits on jobs that have no better home. /v1/status gives them with all the others, as does docs/limits.md. */
#pragma once

#include "base/macros.h"

struct limit {
    const char *name;
    double value;
};

enum { LONGEST_FILE_NAME = 200, EXPRESSION_LONGEST_PROGRAM = 4096, EXPRESSION_DEEPEST_NESTING = 100 };

/* Far beyond any memory, and small enough that sizes in bytes cannot overflow. */
#define GRID_MOST_POINTS 1e12
#define GRID_MOST_POINTS_ON_AXIS 1e9

#define TIMELINE_MOST_STEPS 1e12

/* For checking a sweep's points. Somebody is waiting for the answer, and no job is charged for the time. */
#define SWEEP_MOST_SECONDS 30.0

/* An uploaded file is read under these limits, so that no file can do worse than get its job refused. */
enum { PLAN_CPU_SECONDS = 300 };
#define PLAN_MEMORY_BYTES (16 * GIB)

/* Each row takes 12 bytes. The largest sphere of a named lattice has a tenth of these. */
#define PARTICLE_MOST_ROWS 5e7

/* An operation takes about a nanosecond. */
#define WHERE_MOST_OPERATIONS 1e10
#define WHERE_MOST_RUNS 2e7
