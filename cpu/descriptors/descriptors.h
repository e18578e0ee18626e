/* The operations of sim/descriptors/ops.h, each in a file of its own. */
#pragma once

#include "cpu/cpu.h"
#include "sim/descriptors/ops.h"

/* An atom is as much work as so many of the light items that cpu_threads_for() counts. */
enum { ITEMS_OF_AN_ATOM = 2000 };

bool cpu_describe(struct device *device, const struct centres *centres, double *coefficients, double *descriptors);
bool cpu_vary(struct device *device, const struct centres *centres, const double *coefficients,
              const struct position *velocities, double *changes);
bool cpu_add_forces(struct device *device, const struct centres *centres, const double *coefficients,
                    const double *slopes, struct force_sums sums);
bool cpu_apply_network(struct device *device, const struct network *network, const struct network_rows *rows);
