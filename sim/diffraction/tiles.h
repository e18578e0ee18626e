/* Ordering atoms into compact tiles, so that two tiles span few distances. */
#pragma once

#include "sim/device.h"
#include "sim/diffraction/physics.h"

/* Reorders `atoms`, and puts them and their tiles' centres on the device. */
bool cloud_make(struct cloud *cloud, struct position *atoms, int64_t count, struct device *device);
