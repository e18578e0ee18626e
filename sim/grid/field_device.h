/* Putting checked fields on a device. */
#pragma once

#include "sim/grid/field.h"

/* A field's values, in new memory on the device. NULL if one is not finite. */
void *field_on_device(const struct field *field, const struct grid *grid, struct device *device);

/* An estimate of how long that takes. */
double field_seconds(const struct field *field, const struct grid *grid, struct machine machine);
