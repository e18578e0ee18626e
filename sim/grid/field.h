/* A field is a value at every point of a grid: a number, an expression, or a nested list. */
#pragma once

#include "sim/device.h"
#include "sim/keys/keys.h"

struct field {
    const char *pointer; /* its place in the job, for errors */
    bool may_be_complex; /* and is stored so on the device */
    struct expression expression;
    const cJSON *list;    /* NULL if it is an expression */
    const double *values; /* the list's, once checked */
};

/* The target of each is a struct field. */
extern const struct key_kind KEY_FIELD;
extern const struct key_kind KEY_COMPLEX_FIELD;

/* Refuses a field that does not suit the grid or is seen not to be finite. A large grid is only sampled. */
bool field_check(struct field *field, const struct grid *grid, struct arena *arena, struct error *error);

/* True, with the value, if it is real and the same everywhere. */
bool field_is_uniform(const struct field *field, double *value);

/* A checked field's value at one point. */
struct complex128 field_at(const struct field *field, const struct grid *grid, int64_t index);

/* A checked field's values, in new memory on the device. NULL if one is not finite. */
void *field_on_device(const struct field *field, const struct grid *grid, struct device *device);

/* An estimate of how long that takes. */
double field_seconds(const struct field *field, const struct grid *grid, struct machine machine);
