#include "sim/atoms/clusters.h"

#include "sim/atoms/threads.h"
#include "sim/atoms/walk.h"

#include <string.h>

enum { NANOSECONDS_TO_MEASURE = 12, NANOSECONDS_TO_LIST = 24 }; /* an atom, with its share of a page fault */

/* A stretch of a frame's listed atoms, for one thread. */
struct part {
    const struct position *positions;
    const uint16_t *kinds;
    int64_t count;
};

static struct part part_of(const struct structure *structure, int64_t frame, int number, int parts)
{
    const struct frame *whole = &structure->frames[frame];
    int64_t first = whole->first + part_start(whole->count, number, parts);
    int64_t end = whole->first + part_start(whole->count, number + 1, parts);
    return (struct part){structure->positions + first, structure->kinds + first, end - first};
}

static void count_kinds(struct part part, int kind_count, int64_t *counts)
{
    memset(counts, 0, (size_t)kind_count * sizeof *counts);
    for (int64_t i = 0; i < part.count; i++)
        counts[part.kinds[i]]++;
}

/* Gives the counts of the kinds, frame after frame. */
static int64_t *start_clusters(struct atoms *atoms, struct arena *arena, struct error *error)
{
    const struct structure *structure = &atoms->structure;
    size_t frames = (size_t)structure->frame_count;
    size_t count_bytes = (size_t)structure->kind_count * sizeof(int64_t);
    atoms->memory_bytes = (double)structure->count * (sizeof *structure->positions + sizeof *structure->kinds) +
                          (double)(frames * (sizeof(struct frame) + sizeof(struct cluster) + count_bytes));
    atoms->clusters = arena_array(arena, frames, sizeof *atoms->clusters, error);
    return atoms->clusters ? arena_array(arena, frames, count_bytes, error) : NULL;
}

static double farthest_squared(struct position middle, struct part part)
{
    double farthest = 0;
    for (int64_t i = 0; i < part.count; i++)
        farthest = GREATER(farthest, squared_distance(part.positions[i], middle));
    return farthest;
}

static double farthest_in_parts(struct position middle, const struct structure *structure, int64_t frame, int threads)
{
    if (threads == 1)
        return farthest_squared(middle, part_of(structure, frame, 0, 1));
    double farthest = 0;
#pragma omp parallel for num_threads(threads) reduction(max : farthest)
    for (int number = 0; number < threads; number++)
        farthest = fmax(farthest, farthest_squared(middle, part_of(structure, frame, number, threads)));
    return farthest;
}

struct measuring {
    struct atoms *atoms;
    int64_t *counts;
};

static double cost_of_measuring(const void *context, int64_t frame)
{
    const struct measuring *measuring = context;
    return (double)measuring->atoms->structure.frames[frame].count * NANOSECONDS_TO_MEASURE;
}

/* Also counts the kinds. Even a team of one thread takes as long to start as a small frame to measure. */
static struct bounds bounds_in_parts(const struct structure *structure, int64_t frame, int threads, int64_t *counts)
{
    if (threads == 1) {
        struct part whole = part_of(structure, frame, 0, 1);
        count_kinds(whole, structure->kind_count, counts);
        return bounds_of(whole.positions, whole.count);
    }
    struct bounds bounds = bounds_of(NULL, 0);
#pragma omp parallel for ordered num_threads(threads)
    for (int number = 0; number < threads; number++) {
        struct part part = part_of(structure, frame, number, threads);
        struct bounds own_bounds = bounds_of(part.positions, part.count);
        int64_t own_counts[STRUCTURE_MOST_KINDS];
        count_kinds(part, structure->kind_count, own_counts);
#pragma omp ordered
        {
            bounds_join(&bounds, &own_bounds);
            for (int kind = 0; kind < structure->kind_count; kind++)
                counts[kind] += own_counts[kind];
        }
    }
    return bounds;
}

static void measure_listed(void *context, int64_t frame, int threads)
{
    const struct measuring *measuring = context;
    const struct structure *structure = &measuring->atoms->structure;
    const struct frame *listed = &structure->frames[frame];
    int64_t *counts = measuring->counts + frame * structure->kind_count;
    struct bounds bounds = bounds_in_parts(structure, frame, threads, counts);
    double extent = 2 * sqrt(farthest_in_parts(bounds_middle(&bounds), structure, frame, threads));
    measuring->atoms->clusters[frame] = (struct cluster){listed->first, listed->count, counts, bounds, extent};
}

bool clusters_of_listed(struct atoms *atoms, struct arena *arena, struct error *error)
{
    struct measuring measuring = {atoms, start_clusters(atoms, arena, error)};
    if (!measuring.counts)
        return false;
    share_frames(&(struct frame_work){0, atoms->structure.frame_count, cost_of_measuring, measure_listed, &measuring});
    return true;
}

/* A run's farthest atom is at one of its ends. */
static double particle_diameter_about(struct position middle, const struct particle *particle)
{
    double farthest = 0;
    for (struct walk walk = walk_from(particle, 0); walk_on(&walk);) {
        double first = squared_distance(walk_position(&walk, walk.run.first), middle);
        double last = squared_distance(walk_position(&walk, walk.run.end - 1), middle);
        farthest = GREATER(farthest, GREATER(first, last));
    }
    return 2 * sqrt(farthest);
}

static struct cluster measure_particle(const struct particle *particle, int64_t first, int64_t *counts)
{
    struct cluster cluster = {first, 0, counts, bounds_of(NULL, 0), .particle = particle};
    for (struct walk walk = walk_from(particle, 0); walk_on(&walk);) {
        cluster.count += walk.run.end - walk.run.first;
        counts[particle->kinds[walk.site]] += walk.run.end - walk.run.first;
        bounds_extend(&cluster.bounds, walk_position(&walk, walk.run.first));
        bounds_extend(&cluster.bounds, walk_position(&walk, walk.run.end - 1));
    }
    cluster.extent = particle_diameter_about(bounds_middle(&cluster.bounds), particle);
    return cluster;
}

bool clusters_of_particles(struct atoms *atoms, struct arena *arena, const struct particle *particles,
                           struct error *error)
{
    int64_t *counts = start_clusters(atoms, arena, error);
    if (!counts)
        return false;
    for (int64_t n = 0, first = 0; n < atoms->structure.frame_count; first += atoms->clusters[n++].count) {
        atoms->clusters[n] = measure_particle(&particles[n], first, counts + n * atoms->structure.kind_count);
        atoms->memory_bytes += (double)particle_bytes(&particles[n]);
    }
    return true;
}

double atoms_extent(const struct atoms *atoms)
{
    double extent = 0;
    for (int64_t frame = 0; frame < atoms->structure.frame_count; frame++)
        extent = fmax(extent, atoms->clusters[frame].extent);
    return extent;
}

/* Its atoms first ≤ n < end. There are far fewer runs than atoms, so each thread walks from the start. */
static void list_stretch(const struct particle *particle, int64_t first, int64_t end, struct position *positions)
{
    int64_t passed = 0;
    for (struct walk walk = walk_from(particle, 0); passed < end && walk_on(&walk);) {
        int64_t next = passed + walk.run.end - walk.run.first;
        for (int64_t n = GREATER(passed, first); n < LESSER(next, end); n++)
            positions[n] = walk_position(&walk, (double)(walk.run.first + n - passed));
        passed = next;
    }
}

static void list_particle(const struct cluster *cluster, int threads, struct position *positions)
{
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++)
        list_stretch(cluster->particle, part_start(cluster->count, part, threads),
                     part_start(cluster->count, part + 1, threads), positions);
}

/* The parts claim their places in turn, which leaves the atoms of each kind in their order. */
static void sort_by_kind(const struct atoms *atoms, int64_t frame, int threads, struct position *positions)
{
    int kind_count = atoms->structure.kind_count;
    int64_t unclaimed[STRUCTURE_MOST_KINDS];
    unclaimed[0] = 0;
    for (int kind = 1; kind < kind_count; kind++)
        unclaimed[kind] = unclaimed[kind - 1] + atoms->clusters[frame].kind_counts[kind - 1];
#pragma omp parallel for ordered num_threads(threads)
    for (int number = 0; number < threads; number++) {
        struct part part = part_of(&atoms->structure, frame, number, threads);
        int64_t counts[STRUCTURE_MOST_KINDS];
        int64_t places[STRUCTURE_MOST_KINDS];
        count_kinds(part, kind_count, counts);
#pragma omp ordered
        for (int kind = 0; kind < kind_count; kind++) {
            places[kind] = unclaimed[kind];
            unclaimed[kind] += counts[kind];
        }
        for (int64_t i = 0; i < part.count; i++)
            positions[places[part.kinds[i]]++] = part.positions[i];
    }
}

struct listing {
    const struct atoms *atoms;
    int64_t first; /* the site that goes to positions[0] */
    struct position *positions;
};

static double cost_of_listing(const void *context, int64_t frame)
{
    const struct listing *listing = context;
    return (double)listing->atoms->clusters[frame].count * NANOSECONDS_TO_LIST;
}

static void list_frame(void *context, int64_t frame, int threads)
{
    const struct listing *listing = context;
    const struct cluster *cluster = &listing->atoms->clusters[frame];
    struct position *positions = listing->positions + (cluster->first - listing->first);
    if (cluster->particle)
        list_particle(cluster, threads, positions);
    else
        sort_by_kind(listing->atoms, frame, threads, positions);
}

void atoms_list(const struct atoms *atoms, int64_t first_frame, int64_t end_frame, struct position *positions)
{
    struct listing listing = {atoms, atoms->clusters[first_frame].first, positions};
    share_frames(&(struct frame_work){first_frame, end_frame, cost_of_listing, list_frame, &listing});
}
