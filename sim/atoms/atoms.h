/* A job's `structure`: atoms from a file, listed in the job or on a lattice, and the particle that a shape cuts from
 * them. */
#pragma once

#include "formats/geometry.h"
#include "sim/atoms/crystal.h"
#include "sim/atoms/particle.h"
#include "sim/atoms/shape.h"
#include "sim/run.h"
#include "sim/source.h"

/* One frame's atoms: as listed, or as cut by the shape. */
struct cluster {
    int64_t first;              /* how many sites the frames before it have */
    int64_t count;              /* of sites; at least 1 */
    const int64_t *kind_counts; /* for each of the structure's kinds; some may be 0 */
    struct bounds bounds;
    double extent; /* No two sites are further apart. It is near the diameter of a ball, and the diagonal of a box. */
    const struct particle *particle; /* NULL for atoms that are listed */
};

struct atoms {
    /* the keys */
    struct source source;
    struct list elements;  /* of struct species */
    struct list positions; /* of struct position */
    enum lattice lattice;
    double a, c;
    struct shape *shape;
    bool is_periodic; /* read as KEY_PERIODIC_ATOMS */

    /* A type that sets these before atoms_plan() gets structure.energies and structure.forces. */
    struct energy_names energy_names;

    /* After atoms_plan(). The points of a sweep share a file's arrays, so they are not to be changed. */
    struct structure structure; /* before any cut */
    struct cluster *clusters;   /* for each frame */
    double memory_bytes;        /* on the host, of those two */
    double result_bytes;        /* that atoms_report() stores */

    /* The file is a result of a job that is not done, so none of that is filled in. The type's plan then ends here,
     * with the empty estimate that atoms_plan() has set, and is made again once that job is done. */
    bool is_pending;
};

/* Its target is a struct atoms. Give atoms_keys as its members, and call the key "structure". */
extern const struct key_kind KEY_ATOMS;
extern const struct key atoms_keys[];

/* The same for a type to which, without a shape, a lattice or a cell is periodic. Atoms on top of each other are then
 * refused, with a shape or without. sim/atoms/frames.h gives the frames. */
extern const struct key_kind KEY_PERIODIC_ATOMS;

/* Reads the atoms, cuts the particles, and gives every warning about them. */
bool atoms_plan(struct atoms *atoms, struct job *job, struct error *error);

/* To start a sentence with: "a.xyz", "Frame 3 of a.xyz", "The lattice". */
const char *atoms_frame_name(const struct atoms *atoms, struct arena *arena, int64_t frame);

/* The greatest of any frame. */
double atoms_extent(const struct atoms *atoms);

/* The positions of these frames, one frame after another. In each, those of kind 0 come first, then kind 1 and so on.
 */
void atoms_list(const struct atoms *atoms, int64_t first_frame, int64_t end_frame, struct position *positions);

/* Puts atoms, formula, radius_of_gyration and frames into the summary, and a shape's particle into the results,
 * for which the type lists particle_attachment. Where the first frame is periodic there is no radius. */
bool atoms_report(const struct atoms *atoms, struct run *run);

/* Of the first frame. In Hill order and weighted by occupancy, without charges or isotopes: "CH4", "Au1.5Cu2.5". */
const char *atoms_formula(const struct atoms *atoms, struct arena *arena);
double atoms_radius_of_gyration(const struct atoms *atoms);
