/* Many .npy files as one HDF5 file, which is also what netCDF-4 and xarray expect. */
#pragma once

#include "base/json.h"
#include "formats/npy.h"

struct hdf5_array {
    const char *name, *unit, *description;
    const char *path; /* of its .npy file, or NULL for the indices of an axis, as int64 */
    struct array_layout layout;
    const char *axes[ARRAY_MOST_AXES]; /* the names of other arrays, or its own */
};

struct hdf5_content {
    const struct hdf5_array *arrays;
    size_t count;
    const cJSON *attributes; /* an object of strings and whole numbers */

    /* Asked after every few megabytes. It gives up by returning false with an error. */
    bool (*may_go_on)(void *context, struct error *error);
    void *context;
};

/* Writes a new file and syncs it. After a failure, the caller removes what there is of it. */
bool hdf5_write(const char *path, const struct hdf5_content *content, struct error *error);
