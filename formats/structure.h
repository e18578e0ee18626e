/* A set of atoms, wherever it came from, and a raw file format that keeps one between parsing and running. */
#pragma once

#include "base/arena.h"
#include "formats/elements.h"
#include "formats/position.h"

#include <stdint.h>

enum { STRUCTURE_MOST_SPECIES = 256, STRUCTURE_MOST_ATOMS = 100000000 };

/* In Å. Beyond this a double no longer resolves a bond well, and squares of distances stay far from overflow. */
#define STRUCTURE_FARTHEST 1e9

struct structure {
    int64_t count;
    struct position *positions;
    uint8_t *kinds; /* for each atom, an index into `species` */
    int species_count;
    struct species species[STRUCTURE_MOST_SPECIES];
    bool has_cell; /* the file describes something periodic */
};

/* An empty structure with room for `capacity` atoms. */
bool structure_start(struct structure *structure, struct arena *arena, int64_t capacity, struct error *error);

/* The index of a species, which is added if it is new. -1 if there are too many. */
int structure_kind(struct structure *structure, struct species species);

void structure_add(struct structure *structure, int kind, struct position position);

bool structure_save(const struct structure *structure, const char *path, struct error *error);

/* False if the file is missing, incomplete or from another version. Parse the original again then. */
bool structure_load(struct structure *structure, struct arena *arena, const char *path);
