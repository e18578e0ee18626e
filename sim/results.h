/* A job's results: a .npy file for each array, and a manifest that lists them.
 *
 * Errors stick. After the first one nothing more is written, so code that stores many arrays asks results_ok() once.
 * A value that is not finite is such an error, which is how no job can end as done with one. */
#pragma once

#include "base/json.h"
#include "formats/npy.h"
#include "sim/device.h"

enum { MANIFEST_VERSION = 1 };

struct array {
    const char *name;
    const char *unit;
    const char *description;
    struct array_layout layout;
    const char *axes[ARRAY_MOST_AXES]; /* the names of their coordinate arrays */
};

void array_add_axis(struct array *array, const char *name, int64_t length);

struct results;
struct result;

/* Starts afresh in a job's directory. */
struct results *results_open(struct arena *arena, const char *job_directory, struct error *error);

bool results_ok(const struct results *results);

/* Adds an array, to be filled in C order by the calls below. */
struct result *results_add(struct results *results, const struct array *array);
struct result *results_find(struct results *results, const char *name);

/* A complex element counts as two doubles. */
void result_append(struct result *result, const double *doubles, int64_t count);
void result_append_one(struct result *result, double value);
void result_append_from_device(struct result *result, struct device *device, const void *doubles, int64_t count);

/* Adds and fills a 1D array along the coordinate `axis`, which may be itself. */
void results_add_curve(struct results *results, struct array array, const char *axis, const double *values,
                       int64_t count);

/* Checks that every array is full, writes the manifest, and syncs the job's directory. */
bool results_commit(struct results *results, const cJSON *summary, const cJSON *warnings);

/* For readers. */
cJSON *results_read_manifest(struct arena *arena, const char *job_directory, struct error *error);
const char *results_array_path(struct arena *arena, const char *job_directory, const char *name);
