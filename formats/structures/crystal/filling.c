/* A hash table of small boxes finds the site that is near a point, so the time is linear in the number of sites. */
#include "formats/structures/crystal/filling.h"

#include "formats/geometry.h"
#include "formats/structures/remarks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Occupancies that add up to 1 but for their rounding, and those that do but for the error of a refinement. */
#define ROUNDED_FULL 1.0051
#define NEARLY_FULL 1.1

struct filler {
    struct filling *filling;
    const struct unit_cell *cell;
    struct buffer *sites;
    int64_t boxes[3];
    int32_t *buckets; /* the newest site in each, plus 1 */
    uint64_t bucket_count;
};

static bool is_short(const struct unit_cell *cell, const double step[3])
{
    struct position d = unit_cell_position(cell, step);
    return vector_dot(d.at, d.at) <= MERGING_DISTANCE * MERGING_DISTANCE;
}

/* Also across the cell's faces. `step` leads from the first point to the nearest image of the second. */
static bool are_near(const struct unit_cell *cell, const double from[3], const double to[3], double step[3])
{
    for (int k = 0; k < 3; k++)
        step[k] = to[k] - from[k] - round(to[k] - from[k]);
    return is_short(cell, step);
}

/* What rounding leaves just short of a face lies on it. */
static void wrap(double point[3])
{
    for (int k = 0; k < 3; k++)
        point[k] = fmax(0, point[k] - floor(point[k] + 1e-9));
}

/* Moves a point to the mean of the copies that merge with it, which turns 0.3333 into a third, and keeps the crystal
 * symmetric. That may bring further copies within reach. */
static void settle(const struct unit_cell *cell, const struct symmetry_group *group, double point[3])
{
    enum { MOST_ROUNDS = 8 };
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double sum[3] = {0};
        int count = 0;
        for (int i = 0; i < group->count; i++) {
            double image[3];
            double step[3];
            symmetry_apply(&group->operators[i], point, image);
            if (!are_near(cell, point, image, step))
                continue;
            for (int k = 0; k < 3; k++)
                sum[k] += step[k];
            count++;
        }
        if (fabs(sum[0]) + fabs(sum[1]) + fabs(sum[2]) < 1e-13)
            return;
        for (int k = 0; k < 3; k++)
            point[k] += sum[k] / count;
    }
}

static int64_t box_of(const struct filler *filler, int axis, double fraction)
{
    return (int64_t)floor(fraction * (double)filler->boxes[axis]);
}

static int32_t *bucket_of(const struct filler *filler, const int64_t box[3])
{
    uint64_t hash = 0;
    for (int k = 0; k < 3; k++)
        hash = (hash + (uint64_t)((box[k] + filler->boxes[k]) % filler->boxes[k])) * 0x9e3779b97f4a7c15U;
    return &filler->buckets[(hash >> 32) % filler->bucket_count];
}

static const struct site *site_near(const struct filler *filler, const double point[3])
{
    const struct site *sites = filler->filling->sites;
    int64_t low[3];
    int64_t high[3];
    for (int k = 0; k < 3; k++) {
        low[k] = box_of(filler, k, point[k] - MERGING_DISTANCE / filler->cell->widths[k]);
        high[k] = box_of(filler, k, point[k] + MERGING_DISTANCE / filler->cell->widths[k]);
    }
    int64_t box[3];
    double step[3];
    for (box[0] = low[0]; box[0] <= high[0]; box[0]++)
        for (box[1] = low[1]; box[1] <= high[1]; box[1]++)
            for (box[2] = low[2]; box[2] <= high[2]; box[2]++)
                for (int32_t link = *bucket_of(filler, box); link != 0; link = sites[link - 1].next)
                    if (are_near(filler->cell, point, sites[link - 1].fractions, step))
                        return &sites[link - 1];
    return NULL;
}

static bool add_orbit(struct filler *filler, const struct symmetry_group *group, const double point[3], int32_t atom)
{
    struct filling *filling = filler->filling;
    struct orbit *orbit = &filling->orbits[filling->orbit_count];
    *orbit = (struct orbit){.member_count = 1, .members = {atom}};
    for (int i = 0; i < group->count; i++) {
        struct site site = {.orbit = filling->orbit_count};
        symmetry_apply(&group->operators[i], point, site.fractions);
        wrap(site.fractions);
        if (site_near(filler, site.fractions))
            continue;
        int64_t box[3];
        for (int k = 0; k < 3; k++)
            box[k] = box_of(filler, k, site.fractions[k]);
        int32_t *bucket = bucket_of(filler, box);
        site.next = *bucket;
        buffer_add(filler->sites, &site, sizeof site);
        if (filler->sites->overflowed)
            return false;
        filling->sites = (struct site *)(void *)filler->sites->data;
        *bucket = ++filling->site_count;
        orbit->site_count++;
    }
    filling->orbit_count++;
    return true;
}

/* Some files list the whole cell and the operators too, or an atom on both of two faces. But two halves of one species
 * that are listed at the very same place make a whole. */
static bool repeats(const struct unit_cell *cell, const struct listed_atom *atom, const struct listed_atom *earlier)
{
    double step[3];
    for (int k = 0; k < 3; k++)
        step[k] = atom->fractions[k] - earlier->fractions[k];
    double occupancy = atom->occupant.occupancy;
    return species_equal(atom->occupant.species, earlier->occupant.species) &&
           occupancy == earlier->occupant.occupancy && (2 * occupancy > NEARLY_FULL || !is_short(cell, step));
}

static void join_orbit(struct filling *filling, struct orbit *orbit, int32_t atom)
{
    const struct crystal *crystal = filling->crystal;
    for (int i = 0; i < orbit->member_count; i++)
        filling->is_repeat[atom] |= repeats(&crystal->cell, &crystal->atoms[atom], &crystal->atoms[orbit->members[i]]);
    if (filling->is_repeat[atom])
        return;
    if (orbit->member_count < SITE_MOST_OCCUPANTS)
        orbit->members[orbit->member_count++] = atom;
    else
        orbit->surplus = atom;
}

bool filling_make(struct filling *filling, const struct crystal *crystal, const struct symmetry_group *group,
                  struct arena *arena, struct error *error)
{
    *filling = (struct filling){.crystal = crystal};
    struct filler filler = {
        .filling = filling,
        .cell = &crystal->cell,
        .sites = buffer_new(arena, STRUCTURE_MOST_ATOMS * sizeof(struct site)),
        .bucket_count = (uint64_t)LESSER(crystal->count * group->count, STRUCTURE_MOST_ATOMS),
    };
    /* With boxes of ten times the distance, a search seldom leaves the first. */
    for (int k = 0; k < 3; k++)
        filler.boxes[k] = (int64_t)ceil(crystal->cell.widths[k] / (10 * MERGING_DISTANCE));
    if (!(filler.buckets = arena_array(arena, filler.bucket_count, sizeof *filler.buckets, error)) ||
        !(filling->orbits = arena_array(arena, (size_t)crystal->count, sizeof *filling->orbits, error)) ||
        !(filling->is_repeat = arena_array(arena, (size_t)crystal->count, sizeof *filling->is_repeat, error)))
        return false;

    for (int32_t atom = 0; atom < crystal->count; atom++) {
        double point[3];
        memcpy(point, crystal->atoms[atom].fractions, sizeof point);
        wrap(point);
        settle(&crystal->cell, group, point);
        wrap(point);
        const struct site *taken = site_near(&filler, point);
        if (taken)
            join_orbit(filling, &filling->orbits[taken->orbit], atom);
        else if (!add_orbit(&filler, group, point, atom))
            return fail(error, ERROR_INVALID, "Its cell has more than %d sites.", STRUCTURE_MOST_ATOMS);
    }
    return true;
}

static int compare_occupants(const void *first, const void *second)
{
    struct species a = ((const struct occupant *)first)->species;
    struct species b = ((const struct occupant *)second)->species;
    if (a.element != b.element)
        return a.element - b.element;
    return a.isotope != b.isotope ? a.isotope - b.isotope : a.charge - b.charge;
}

static void add_occupant(struct site_kind *kind, struct occupant occupant)
{
    int i = 0;
    while (i < kind->count && !species_equal(kind->occupants[i].species, occupant.species))
        i++;
    kind->count += i == kind->count;
    kind->occupants[i].species = occupant.species;
    kind->occupants[i].occupancy += occupant.occupancy;
}

static bool kind_of_orbit(struct reading *reading, const struct listed_atom *atoms, const struct orbit *orbit,
                          struct site_kind *kind)
{
    int64_t first_line = atoms[orbit->members[0]].line;
    int64_t last_line = atoms[orbit->members[orbit->member_count - 1]].line;
    if (orbit->surplus)
        return fail_on_line(reading, atoms[orbit->surplus].line,
                            "more than %d atoms share the site of line %" PRId64 ".", SITE_MOST_OCCUPANTS, first_line);
    *kind = (struct site_kind){0};
    double sum = 0;
    for (int i = 0; i < orbit->member_count; i++) {
        add_occupant(kind, atoms[orbit->members[i]].occupant);
        sum += atoms[orbit->members[i]].occupant.occupancy;
    }
    if (sum > NEARLY_FULL && orbit->member_count == 1)
        return fail_on_line(reading, last_line, "the occupancy is %g, and a full site has 1.", sum);
    if (sum > NEARLY_FULL)
        return fail_on_line(reading, last_line,
                            "this atom shares a site with that of line %" PRId64
                            ", and the site's occupancies add up to %g. Give each atom its share of 1.",
                            first_line, sum);
    if (sum > ROUNDED_FULL)
        remark(reading, last_line, "the site's occupancy is %g in all, and was scaled down to 1.", sum);
    for (int i = 0; i < kind->count && sum > 1; i++)
        kind->occupants[i].occupancy /= sum;
    qsort(kind->occupants, (size_t)kind->count, sizeof *kind->occupants, compare_occupants);
    return true;
}

bool filling_add_frame(const struct filling *filling, struct reading *reading)
{
    const struct crystal *crystal = filling->crystal;
    struct frame *frame = builder_begin_frame(&reading->builder);
    if (!frame)
        return false;
    unit_cell_give(&crystal->cell, frame);
    for (int64_t atom = 0; atom < crystal->count; atom++)
        if (filling->is_repeat[atom])
            remark(reading, crystal->atoms[atom].line, "this atom is a copy of an earlier one, and counts only once.");

    const struct site *site = filling->sites;
    for (const struct orbit *orbit = filling->orbits; orbit < filling->orbits + filling->orbit_count; orbit++) {
        struct site_kind kind;
        if (!kind_of_orbit(reading, crystal->atoms, orbit, &kind))
            return false;
        int index = builder_kind(&reading->builder, &kind);
        for (int i = 0; i < orbit->site_count; i++, site++)
            if (index < 0 ||
                !builder_add(&reading->builder, index, unit_cell_position(&crystal->cell, site->fractions)))
                return false;
    }
    return true;
}
