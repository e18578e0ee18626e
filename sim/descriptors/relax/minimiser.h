/* L-BFGS for the atoms of one frame. It never asks for energies: the caller finds them at `positions`, for many frames
 * at once, and hands each minimiser its own. */
#pragma once

#include "formats/position.h"

#include <stdbool.h>
#include <stdint.h>

/* Three times as many save under a tenth of the steps on clusters of gold. */
enum { MINIMISER_MOST_PAIRS = 10 };

/* All of it is plain numbers, and zeroed at the start. Its vectors are in a block of memory that the caller keeps. */
struct minimiser {
    int64_t steps;   /* moves so far, counting those that were taken back */
    double energy;   /* at the base: the last positions that were accepted */
    double slope;    /* of the energy there, along the direction */
    double length;   /* of the present step, as a share of the direction */
    double softness; /* the inverse curvature, in Å²/eV, that is assumed where the pairs say nothing */
    int pairs, newest, setbacks;
    double curvatures[MINIMISER_MOST_PAIRS]; /* s · y of each pair */
};

/* What was found at `positions`. */
struct trial {
    int64_t atoms;
    struct position *positions;
    const struct position *forces;
    double energy;
    double rounding; /* Energies that are closer than this cannot be told apart. */
    double *vectors; /* minimiser_doubles() of them */
    int threads;     /* on which the results do not depend */
};

int64_t minimiser_doubles(int64_t atoms);

/* False if the last step went uphill. The first positions are always accepted. */
bool minimiser_accepts(const struct minimiser *minimiser, const struct trial *trial);

/* Moves the positions on from a trial that was accepted, or part of the way back from one that was not. */
void minimiser_move(struct minimiser *minimiser, const struct trial *trial, bool is_accepted);

/* The length of the longest, or NaN if any is. */
double longest_vector(const struct position *vectors, int64_t count);
