/* The histogram's mathematics: how fine its bins must be, what a bin stands for, and how wrong that can be.
 * docs/diffraction.md derives the bound. */
#pragma once

#include "sim/diffraction/physics.h"

enum { MOST_BINS = 1 << 26 };

/* x·|dⁿ/dxⁿ sin(x)/x| stays below this for n = 1 to 4. */
#define SINC_DERIVATIVE_BOUND 1.1

/* A pair's term is off by at most binning_error() times pair_sensitivity(). Both grow with q. */
double binning_error(const struct binning *binning, double q);
double pair_sensitivity(double r, double q);

/* The mean sensitivity of a fixed sample of pairs. */
double sampled_sensitivity(const struct position *positions, int64_t count, double q);

/* Bins out to `extent` whose binning_error() at `q` is at most `allowed`. `bins` is over MOST_BINS if none will do. */
struct binning binning_for(double allowed, double q, double extent);

/* False if the bin's integer sums could have overflowed. */
bool bin_is_sound(const struct binning *binning, const struct bin *bin);

struct shell shell_of_bin(const struct binning *binning, int64_t index, const struct bin *bin);
