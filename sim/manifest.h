/* The list of a job's result arrays, and where they are. results.h writes it; the daemon reads it. */
#pragma once

#include "base/json.h"
#include "formats/npy.h"

enum { MANIFEST_VERSION = 1 };

/* A sweep's files have their full size from the start. Until it is done, this member has the length that readers may go
 * by for each axis that is cut short. */
#define MANIFEST_SO_FAR "so_far"

struct array {
    const char *name;
    const char *unit;
    const char *description;
    struct array_layout layout;
    const char *axes[ARRAY_MOST_AXES]; /* the names of their coordinate arrays */
};

void array_add_axis(struct array *array, const char *name, int64_t length);

/* To and from an entry of the manifest's "arrays". The array's texts then point into the entry. */
void array_describe(const struct array *array, cJSON *entry);
struct array array_described(const cJSON *entry);

const char *array_path(struct arena *arena, const char *job_directory, const char *name);
const char *manifest_path(struct arena *arena, const char *job_directory);

/* For a job that is done. */
cJSON *manifest_read(struct arena *arena, const char *job_directory, struct error *error);

/* For any other, whose files may be growing. Each array's first axis is cut to the rows that it and all the others
 * along that axis have so far, so that data and coordinates agree. A sweep may have any axis cut. A job that has
 * written nothing has no arrays. */
cJSON *manifest_read_so_far(struct arena *arena, const char *job_directory);
