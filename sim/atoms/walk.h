/* Going through a particle's runs, in the order in which they are kept:
 *
 *     for (struct walk walk = walk_from(particle, 0); walk_on(&walk);)
 */
#pragma once

#include "formats/geometry.h"
#include "sim/atoms/particle.h"

#include <stdbool.h>

struct walk {
    const struct particle *particle;
    int64_t next_run;

    /* The run that it has come to. */
    int64_t row, site;
    int32_t j, k;
    struct atom_run run;
};

static inline int64_t particle_rows(const struct particle *particle)
{
    return particle->site_count * particle->cells[1] * particle->cells[2];
}

/* Of the struct and its arrays. */
static inline int64_t particle_bytes(const struct particle *particle)
{
    return (int64_t)(sizeof *particle + (uint64_t)particle->site_count * (sizeof(struct position) + sizeof(uint16_t)) +
                     (uint64_t)(particle_rows(particle) + 1) * sizeof(int32_t) +
                     (uint64_t)particle->run_count * sizeof(struct atom_run));
}

/* Just before the first run of a row. */
static inline struct walk walk_from(const struct particle *particle, int64_t row)
{
    int64_t plane = row / particle->cells[1];
    return (struct walk){
        .particle = particle,
        .next_run = particle->row_starts[row],
        .row = row,
        .site = plane / particle->cells[2],
        .j = (int32_t)(row % particle->cells[1]),
        .k = (int32_t)(plane % particle->cells[2]),
    };
}

/* False after the last run. */
static inline bool walk_on(struct walk *walk)
{
    const struct particle *particle = walk->particle;
    if (walk->next_run == particle->run_count)
        return false;
    for (; particle->row_starts[walk->row + 1] <= walk->next_run; walk->row++) {
        if (++walk->j < particle->cells[1])
            continue;
        walk->j = 0;
        if (++walk->k < particle->cells[2])
            continue;
        walk->k = 0;
        walk->site++;
    }
    walk->run = particle->runs[walk->next_run++];
    return true;
}

/* Of cell i in the run's row. */
static inline struct position walk_position(const struct walk *walk, double i)
{
    const struct particle *particle = walk->particle;
    struct position plane = position_moved(particle->sites[walk->site], walk->k, particle->cell[2]);
    return position_moved(position_moved(plane, walk->j, particle->cell[1]), i, particle->cell[0]);
}
