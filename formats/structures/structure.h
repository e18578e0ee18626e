/* A set of atoms in one or more frames, wherever it came from: reading one, building one, and keeping one between
 * planning and running. */
#pragma once

#include "base/buffer.h"
#include "formats/elements.h"
#include "formats/position.h"

#include <stdint.h>

enum {
    STRUCTURE_MOST_ATOMS = 100000000, /* over all frames */
    STRUCTURE_MOST_FRAMES = 1000000,
    STRUCTURE_MOST_KINDS = 1024,
    STRUCTURE_MOST_WARNINGS = 16,
    SITE_MOST_OCCUPANTS = 12,
};

/* In Å. Beyond this a double no longer resolves a bond well, and squares of distances stay far from overflow. */
#define STRUCTURE_FARTHEST 1e9

struct occupant {
    struct species species;
    double occupancy;
};

/* What a site holds. Usually one species, fully; in a disordered crystal several, or a part of one. */
struct site_kind {
    int count;
    struct occupant occupants[SITE_MOST_OCCUPANTS];
};

struct frame {
    int64_t first, count; /* its sites, in the structure's arrays */
    bool has_cell, periodic[3];
    double cell[3][3];           /* the vectors a, b, c, as the file gives them, in the positions' axes */
    struct position cell_origin; /* not 0 in LAMMPS files */
};

/* Frames in any order, which need not follow each other among the positions. One without `has_cell` is a cluster. */
struct frame_set {
    const struct frame *frames;
    int64_t count;
    const struct position *positions;
};

struct structure {
    int64_t count;              /* of sites, over all frames */
    struct position *positions; /* Cartesian, and never wrapped. A crystal has the sites of one cell. */
    uint16_t *kinds;            /* for each site, an index into `site_kinds` */
    int kind_count;
    struct site_kind *site_kinds;
    int64_t frame_count;
    struct frame *frames;
    double *energies;        /* for each frame, if they were asked for */
    struct position *forces; /* for each site, likewise */
    bool is_crystal;         /* a crystal's CIF, which needs a shape */
    bool is_macromolecule;   /* a protein or the like, from PDB or mmCIF */
    char format[24];         /* the name of the file's format, or empty */
    int warning_count;
    const char *warnings[STRUCTURE_MOST_WARNINGS]; /* the reader's, as sentences */
};

/* What a job says that a file's types are, in order, for the formats that may not say it themselves. */
struct type_names {
    const struct species *species;
    size_t count; /* 0 if it says nothing */
};

/* What an extended XYZ file calls the energies and the forces. Either may be NULL, and is then not read. */
struct energy_names {
    const char *energy; /* a key of the comment line */
    const char *forces; /* a column in Properties */
};

/* Reads a file of any format, which is known by its content and may be gzipped. Every frame has at least one site.
 * A file that is at fault gives ERROR_INVALID, with sentences that follow on from the file's name and name the line
 * and the cause. `structure->format` is set by then, if it was recognised. */
bool structure_read(struct structure *structure, struct arena *arena, const char *path, struct type_names elements,
                    struct energy_names energy_names, struct error *error);

/* A big structure's arrays are written on another thread meanwhile, so between the two calls only its warnings may
 * change. Releasing the arena gives a saving up. */
struct saving *structure_start_saving(const struct structure *structure, struct arena *arena, const char *path);
bool structure_finish_saving(struct saving *saving, struct error *error);

/* False if the file is missing, incomplete or from another version. Read the original again then. The arrays
 * of a loaded structure cannot be written to. */
bool structure_load(struct structure *structure, struct arena *arena, const char *path);

/* Grows a structure. The structure is whole after every call, though its arrays may have moved. */
struct builder {
    struct structure *structure;
    struct arena *arena;
    struct error *error; /* filled in by a call that fails */
    struct buffer *positions, *kinds, *site_kinds, *frames;
    int64_t room; /* for this many sites */
};

/* Empties the structure. Its arrays belong to the arena. */
struct builder builder_start(struct structure *structure, struct arena *arena, struct error *error);

/* A frame with no cell, to which sites go from now on. The pointer lasts until the next frame begins. */
struct frame *builder_begin_frame(struct builder *builder);

/* The index of a kind, which is added if it is new. The occupants' order matters. -1 if there are too many. */
int builder_kind(struct builder *builder, const struct site_kind *kind);

/* The same for a site that one species fills. */
int builder_species_kind(struct builder *builder, struct species species);

/* Makes room for `count` more sites. It only saves time: builder_add() makes room too. */
bool builder_reserve(struct builder *builder, int64_t count);

/* Adds `count` sites, whose kinds and positions the caller must fill in. */
bool builder_extend(struct builder *builder, int64_t count);

static inline bool builder_add(struct builder *builder, int kind, struct position position)
{
    struct structure *structure = builder->structure;
    if (structure->count == builder->room && !builder_reserve(builder, 1))
        return false;
    structure->kinds[structure->count] = (uint16_t)kind;
    structure->positions[structure->count++] = position;
    structure->frames[structure->frame_count - 1].count++;
    return true;
}

/* A sentence that is there already is left out, as are those beyond STRUCTURE_MOST_WARNINGS. */
void builder_warn(struct builder *builder, const char *format, ...) PRINTF_LIKE(2);
