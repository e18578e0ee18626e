/* A job, from its JSON to a plan, and the interface that each type of job implements. Nothing here needs a device. */
#pragma once

#include "sim/device.h"
#include "sim/keys/keys.h"
#include "sim/limits.h"

struct estimate {
    double seconds;
    double memory_bytes; /* on the device */
    double result_bytes, checkpoint_bytes;
    const char *size_pointer; /* the key to change if the job is too big */
};

struct device_request {
    enum { WANTS_AUTO, WANTS_GPU, WANTS_CPU, WANTS_SLURM } kind;
    int gpu_index; /* -1 for any */
};

struct fixed_coordinates {
    const char *pointer;
    int64_t count;
    const double *values;
};

struct job {
    struct arena *arena;
    cJSON *spec; /* as submitted, and filled in as it is read and planned */
    const struct job_type *type;
    const char *name;
    struct list tags;
    struct device_request device;
    int64_t priority;
    double time_limit; /* 0 for none */
    struct list after; /* of int64_t */
    struct list swept; /* of struct range, with names. A point has none. */
    bool shared, keep;
    void *plan; /* the type's own struct */

    /* A point of a sweep is a job of its own. A job with no sweep is point 0 of 1. */
    int64_t point, point_count;
    struct sweep *sweep;     /* that the job has, or is a point of */
    struct list coordinates; /* of struct fixed_coordinates */

    struct machine machine;
    const char *directory; /* NULL for a job with no files that has not started */
    uint32_t fingerprint;  /* of the keys in its spec.json that bear on the results */
    bool is_accepted;      /* so that planning it may take as long as it takes */
    struct inputs *inputs; /* sim/source.h */
    struct estimate estimate;
    cJSON *warnings;
};

struct attachment;
struct checkpoint;
struct run;

/* For a type that can run many points of a sweep at once. All the jobs are planned. */
struct batching {
    /* How many points like this one a new batch may have. One that resumes keeps the number that it began with. */
    int64_t (*most)(const struct job *job);
    /* Whether `other` can join a batch that begins with `first`. */
    bool (*suits)(const struct job *first, const struct job *other);
    /* Of a whole batch of so many. */
    struct estimate (*estimate)(const struct job *first, int64_t count);
};

/* A result array that lies on the grid, which another job may take as a field. */
struct stored_field {
    const char *name;
    bool is_thinned;    /* by output.stride */
    bool is_on_request; /* only if output.fields names it, and then at each time or state */
};

struct job_type {
    const char *name;
    const char *help;
    const struct key *keys; /* they fill job->plan */
    size_t plan_size;

    /* The array that matters most is the first of these that a job has. The list ends with NULL. */
    const char *const *main_arrays;
    const struct stored_field *stored_fields; /* ends with {0}; NULL if there is no grid */

    /* Its results that are files: see sim/attachments.h. The list ends with NULL, or is NULL. */
    const struct attachment *const *attachments;

    /* Those that are not the bounds of one key, for /v1/status. The list ends with {0}, or is NULL. */
    const struct limit *limits;

    /* Checks what the table cannot, completes job->plan, and sets job->estimate for job->machine. It runs at
     * submission and again before each run, so it does no heavy work beyond reading the job's files. */
    bool (*plan)(struct job *job, struct error *error);

    /* Sets up run->state and run->work_total. */
    bool (*start)(struct run *run);

    /* Does about `work` more, and always something. Adds it to run->work_done, and sets run->finished after the last.
     * The results' bits must not depend on how the work is divided. */
    bool (*advance)(struct run *run, double work);

    /* Saves or loads all that advance() changes, apart from the results, the summary and the warnings. Loading comes
     * straight after start(). False is for the device's failures; the checkpoint keeps its own. */
    bool (*keep)(struct run *run, struct checkpoint *checkpoint);

    /* Stores the remaining arrays, the summary and the warnings. */
    bool (*finish)(struct run *run);

    const struct batching *batching; /* NULL if it takes one point at a time */
};

extern const struct job_type *const job_types[]; /* ends with NULL */
extern const struct key job_keys[];
extern const struct key job_changeable_keys[]; /* the last of those */

/* NULL if there is none. */
const struct job_type *job_type_named(const char *name);

/* For the types that take "precision". */
extern const char *const precision_names[];

/* Checks the keys and expressions of `spec`, which the job keeps and fills in. It reads no file. */
bool job_read(struct job *job, struct arena *arena, cJSON *spec, struct error *error);

/* The same for a spec with no sweep, where the `given` constants come before its own. */
bool job_read_with(struct job *job, struct arena *arena, cJSON *spec, struct constants given, struct error *error);

/* As job_read(), for a job's directory, from its spec.json. */
bool job_load(struct job *job, struct arena *arena, const char *directory, struct error *error);

/* Reads the members of `changes` into a job that has nothing else. They must be keys that may change after submission.
 * A null becomes the key's default, if it has one. */
bool job_read_changes(struct job *job, struct arena *arena, cJSON *changes, struct error *error);

bool job_plan(struct job *job, struct machine machine, struct error *error);

/* {"spec", "warnings", "estimate", "size_pointer"} of a planned job. */
cJSON *job_report(const struct job *job);

/* The path of an uploaded file, or NULL with an error at `pointer`. */
const char *job_file(const struct job *job, const char *name, const char *pointer, struct error *error);

/* Planning declares each run of numbers that fixes a coordinate array: its values, or what they are made from. They
 * must live as long as the job. A sweep in which they differ from point to point is refused at `pointer`. */
void job_fix_coordinates(struct job *job, const char *pointer, const double *values, int64_t count);

/* What may make the result wrong, and what to change. */
void job_warn(struct job *job, const char *format, ...) PRINTF_LIKE(2);
