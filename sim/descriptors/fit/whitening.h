/* The descriptors are nearly collinear, and what tells atoms apart lies in their weak directions, which descent would
 * never find. So they are turned onto their principal components, each scaled to a variance of 1. */
#pragma once

#include "sim/checkpoint.h"
#include "sim/descriptors/fit/triangle.h"

struct whitening {
    int count;              /* of descriptors */
    struct triangle spread; /* of the rows [1 G] */
    double *least, *most;

    /* After whitening_conclude(). */
    double *mean, *scale;
    double *matrix; /* [descriptor][component], for G − mean */
};

bool whitening_open(struct whitening *whitening, int count, struct arena *arena, struct error *error);
double whitening_bytes(int count);

/* `work` has room for [atoms][count + 1]. */
void whitening_add_atoms(struct whitening *whitening, const double *descriptors, int64_t atoms, double *work);

/* Changes of the descriptors, which count towards the variance times `weight`, and not towards the mean. */
void whitening_add_changes(struct whitening *whitening, const double *changes, int64_t atoms, double weight,
                           double *work);

void whitening_conclude(struct whitening *whitening);
void whitening_keep(struct whitening *whitening, struct checkpoint *checkpoint);
