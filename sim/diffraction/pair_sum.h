/* Σ sin(qr)/(qr) over one set of pairs at every q, directly or through a histogram, a little at a time. */
#pragma once

#include "sim/diffraction/binning.h"
#include "sim/diffraction/ops.h"
#include "sim/run.h"

/* Estimated seconds to bin one pair, to read one bin, and to take one pair or one shell at one q. */
struct pair_costs {
    double pair, bin, term, shell;
};

struct pair_costs pair_costs_on(struct machine machine);

/* A total with what rounding took from it. At a small-angle minimum, N² terms cancel to about N. */
struct careful_sum {
    double total, lost;
};

struct pair_sum {
    struct run *run;
    struct pair_costs costs;
    double highest_q;
    struct pieces pieces;
    double *piece_sums;

    /* NULL for the direct sum */
    struct bin *histogram;
    struct binning binning;
    struct bin *bins;     /* a stretch of the histogram */
    struct shell *shells; /* and of its bins that are not empty */
    struct shell *device_shells;
    int64_t shell_count;

    struct pair_set set;
    enum { COUNTING, READING, SUMMING, SUMMED } stage;
    int64_t next, end; /* the stage's pairs of groups, or its pieces */
    double unit_work;
    int64_t bins_read;

    /* the outcome */
    struct careful_sum *sums; /* for each q */
    double sensitivity;       /* summed over the pairs; 0 for the direct sum */
};

bool pair_sum_open(struct pair_sum *sum, struct run *run, const double *q, int64_t q_count, double highest_q,
                   struct pair_costs costs);

/* For the sets that follow. NULL chooses the direct sum. */
bool pair_sum_use_bins(struct pair_sum *sum, const struct binning *binning);

bool pair_sum_begin(struct pair_sum *sum, const struct pair_set *set);

/* Does some of the current stage. The sum is complete when the stage is SUMMED. */
bool pair_sum_advance(struct pair_sum *sum, double work);

/* Saves or loads a sum that is under way over `set`. */
bool pair_sum_keep(struct pair_sum *sum, const struct pair_set *set, struct checkpoint *checkpoint);
