/* Storing frames of one element as a result file in extended XYZ, whose numbers read back exactly. */
#pragma once

#include "formats/structures/structure.h"
#include "sim/attachments.h"

/* The result file that a `structure` of {"job": ID} means. */
#define STRUCTURE_FILE "structure.xyz"

struct xyz_frames {
    struct frame_set set;
    int element;
    const double *energies;        /* for each frame, or NULL */
    const struct position *forces; /* indexed as the positions are, or NULL */
};

/* A bound, for estimates. */
double frames_xyz_bytes(int64_t frames, int64_t atoms, bool has_forces);

/* As attachment_store(). */
bool frames_xyz_store(const struct attachment *attachment, const struct job *job, const struct xyz_frames *frames,
                      struct error *error);
