/* A network as JSON: the object that a job may give, and the file network.json that a fit stores. */
#pragma once

#include "sim/descriptors/pointwise/basis.h"
#include "sim/descriptors/pointwise/network.h"
#include "sim/keys/keys.h"

#define NETWORK_FILE "network.json"

/* A network, with what it must be used on. Its arrays are on the host. */
struct network_file {
    struct network network;
    struct basis basis;
    int element; /* the atomic number, or 0 if it does not say */
};

/* The text of the file. Every number reads back exactly, and must be finite. */
const char *network_file_text(struct arena *arena, const struct network_file *file);

/* Reads such a text, or an object of the same form, which gets its defaults filled in. An error's field points into the
 * object. */
bool network_file_read(struct network_file *file, struct arena *arena, cJSON *object, struct error *error);

/* The same as part of a job. Its target is a struct network_file. */
extern const struct key_kind KEY_NETWORK_OBJECT;
extern const struct key network_keys[];

extern const char *const activation_names[];
