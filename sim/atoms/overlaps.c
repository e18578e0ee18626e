#include "sim/atoms/overlaps.h"

#include "formats/geometry.h"
#include "sim/atoms/crowding.h"
#include "sim/atoms/crystal.h"
#include "sim/atoms/threads.h"

#include <inttypes.h>

/* Two sites that are each fuller than this cannot be the alternatives of one split site. */
#define OVER_HALF_FULL 0.505

enum { NANOSECONDS_OF_AN_ATOM = 60 };

struct overlap {
    int64_t count;
    int64_t frame, sites[2]; /* of the first pair; the sites are counted within the frame */
    double distance;
    bool is_across_cells;
};

struct inspection {
    const struct structure *structure;
    double distance;
    bool repeats, are_all_full;
    struct overlap total;
    bool has_failed;
    struct error *error;
};

/* The sites that count. In a crystal each comes after its images, which are the passive points. */
struct chosen {
    struct buffer *points, *is_image, *sites;
};

static bool is_mostly_full(const struct site_kind *kind)
{
    double total = 0;
    for (int i = 0; i < kind->count; i++)
        total += kind->occupants[i].occupancy;
    return total > OVER_HALF_FULL;
}

static void choose(struct chosen *chosen, int64_t site, struct position point, bool is_image)
{
    buffer_add(chosen->points, &point, sizeof point);
    buffer_add(chosen->is_image, &is_image, sizeof is_image);
    buffer_add(chosen->sites, &site, sizeof site);
}

/* Only those images that come near enough to the cell. */
static void choose_images(struct chosen *chosen, const struct crystal *crystal, int64_t site, struct position point)
{
    int low[3];
    int high[3];
    for (int n = 0; n < 3; n++) {
        double fraction = vector_dot(point.at, crystal->reciprocal[n]);
        double margin = CROWDING_DISTANCE * sqrt(vector_dot(crystal->reciprocal[n], crystal->reciprocal[n]));
        low[n] = -(crystal->periodic[n] && fraction > 1 - margin);
        high[n] = crystal->periodic[n] && fraction < margin;
    }
    for (int i = low[0]; i <= high[0]; i++) {
        for (int j = low[1]; j <= high[1]; j++) {
            struct position row = position_moved(position_moved(point, i, crystal->cell[0]), j, crystal->cell[1]);
            for (int k = low[2]; k <= high[2]; k++)
                if (i || j || k)
                    choose(chosen, site, position_moved(row, k, crystal->cell[2]), true);
        }
    }
}

/* `crystal` is NULL for a cluster. */
static bool choose_sites(struct chosen *chosen, const struct structure *structure, const struct frame *frame,
                         const struct crystal *crystal, struct error *error)
{
    for (int64_t site = 0; site < frame->count; site++) {
        struct position point = structure->positions[frame->first + site];
        if (!is_mostly_full(&structure->site_kinds[structure->kinds[frame->first + site]]))
            continue;
        if (crystal) {
            point = crystal_wrap(crystal, crystal_turn(crystal, point));
            choose_images(chosen, crystal, site, point);
        }
        choose(chosen, site, point, false);
    }
    if (chosen->points->overflowed || chosen->is_image->overflowed || chosen->sites->overflowed)
        return fail(error, ERROR_NO_MEMORY, "There is not enough memory to look for atoms that overlap.");
    return true;
}

static bool search_points(struct overlap *overlap, const struct position *points, const bool *is_image, int64_t count,
                          double distance, int threads, struct error *error)
{
    struct crowding crowding;
    if (!crowding_find(&crowding, points, is_image, count, distance, threads, error))
        return false;
    if (crowding.count > 0)
        *overlap = (struct overlap){
            .count = crowding.count,
            .sites = {crowding.partner, crowding.first},
            .distance = sqrt(squared_distance(points[crowding.partner], points[crowding.first])),
        };
    return true;
}

static bool search_chosen(struct overlap *overlap, const struct inspection *inspection, const struct frame *frame,
                          const struct crystal *crystal, int threads, struct error *error)
{
    const struct structure *structure = inspection->structure;
    struct arena arena = {0};
    struct chosen chosen = {buffer_new(&arena, BUFFER_NO_CEILING), buffer_new(&arena, BUFFER_NO_CEILING),
                            buffer_new(&arena, BUFFER_NO_CEILING)};
    bool ok = choose_sites(&chosen, structure, frame, crystal, error) &&
              search_points(overlap, (const void *)chosen.points->data, (const void *)chosen.is_image->data,
                            (int64_t)(chosen.is_image->length / sizeof(bool)), inspection->distance, threads, error);
    if (ok && overlap->count > 0) {
        const int64_t *sites = (const void *)chosen.sites->data;
        const struct position *listed = structure->positions + frame->first;
        for (int i = 0; i < 2; i++)
            overlap->sites[i] = sites[overlap->sites[i]];
        double apart = sqrt(squared_distance(listed[overlap->sites[0]], listed[overlap->sites[1]]));
        overlap->is_across_cells = fabs(apart - overlap->distance) > 1e-6 || overlap->sites[0] == overlap->sites[1];
    }
    arena_release(&arena);
    return ok;
}

static bool search_frame(struct overlap *overlap, const struct inspection *inspection, const struct frame *frame,
                         int threads, struct error *error)
{
    const struct structure *structure = inspection->structure;
    struct crystal crystal;
    if (inspection->repeats && frame->has_cell && crystal_of_periods(&crystal, frame))
        return search_chosen(overlap, inspection, frame, &crystal, threads, error);
    if (inspection->are_all_full)
        return search_points(overlap, structure->positions + frame->first, NULL, frame->count, inspection->distance,
                             threads, error);
    return search_chosen(overlap, inspection, frame, NULL, threads, error);
}

static void add_overlap(struct overlap *total, struct overlap found)
{
    int64_t count = total->count + found.count;
    if (total->count == 0 || found.frame < total->frame)
        *total = found;
    total->count = count;
}

static double cost_of_inspecting(const void *context, int64_t frame)
{
    const struct inspection *inspection = context;
    return (double)inspection->structure->frames[frame].count * NANOSECONDS_OF_AN_ATOM;
}

static void inspect_frame(void *context, int64_t frame, int threads)
{
    struct inspection *inspection = context;
    struct overlap found = {0};
    struct error failure;
    bool searched = search_frame(&found, inspection, &inspection->structure->frames[frame], threads, &failure);
    found.frame = frame;
    if (searched && found.count == 0)
        return;
#pragma omp critical(overlaps)
    if (searched) {
        add_overlap(&inspection->total, found);
    } else {
        *inspection->error = failure;
        inspection->has_failed = true;
    }
}

static const char *site_text(struct arena *arena, const struct structure *structure, int64_t frame, int64_t site)
{
    const struct site_kind *kind = &structure->site_kinds[structure->kinds[structure->frames[frame].first + site]];
    const double *at = structure->positions[structure->frames[frame].first + site].at;
    return arena_printf(arena, "atom %" PRId64 " (%s at %.6g, %.6g, %.6g)", site + 1,
                        element_symbol(kind->occupants[0].species.element), at[0], at[1], at[2]);
}

static const char *pair_text(struct arena *arena, const struct structure *structure, const struct overlap *overlap)
{
    const char *other = site_text(arena, structure, overlap->frame, overlap->sites[0]);
    return arena_printf(arena, "%s is %.3g Å from %s%s", site_text(arena, structure, overlap->frame, overlap->sites[1]),
                        round(overlap->distance * 1e6) / 1e6, overlap->sites[0] == overlap->sites[1] ? "itself" : other,
                        overlap->is_across_cells ? " in another cell" : "");
}

static const char *advice_on(const struct overlap *overlap)
{
    return overlap->is_across_cells
               ? "Check that lengths are in Å, and that no atom is listed twice, as at opposite faces of the cell."
               : "Check that lengths are in Å, and that no atom is listed twice.";
}

static const char *warning_of(struct arena *arena, const struct structure *structure, const struct overlap *overlap,
                              bool is_cut)
{
    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_printf(text, "Atoms overlap: %" PRId64 "%s %s within %g Å of another", overlap->count,
                  is_cut ? " of the cell's" : "", overlap->count == 1 ? "is" : "are", CROWDING_DISTANCE);
    if (structure->frame_count > 1)
        buffer_printf(text, ", over all frames. In frame %" PRId64 ",", overlap->frame + 1);
    else
        buffer_add_text(text, ". For one,");
    buffer_printf(text, " %s. All are kept. %s", pair_text(arena, structure, overlap), advice_on(overlap));
    return text->data;
}

static bool find_overlap(struct overlap *overlap, const struct atoms *atoms, double distance, struct error *error)
{
    const struct structure *structure = &atoms->structure;
    struct inspection inspection = {structure, distance, .repeats = atoms->shape || atoms->is_periodic,
                                    .are_all_full = true, .error = error};
    for (int kind = 0; kind < structure->kind_count; kind++)
        inspection.are_all_full &= is_mostly_full(&structure->site_kinds[kind]);
    share_frames(&(struct frame_work){0, structure->frame_count, cost_of_inspecting, inspect_frame, &inspection});
    *overlap = inspection.total;
    return !inspection.has_failed;
}

static bool check_none_on_top(const struct atoms *atoms, struct arena *arena, struct error *error)
{
    struct overlap overlap;
    return find_overlap(&overlap, atoms, ON_TOP_DISTANCE, error) &&
           (overlap.count == 0 ||
            fail_at(error, atoms->source.pointer,
                    "%s has atoms on top of each other: %s, and the least allowed is %g Å. %s",
                    atoms_frame_name(atoms, arena, overlap.frame), pair_text(arena, &atoms->structure, &overlap),
                    ON_TOP_DISTANCE, advice_on(&overlap)));
}

bool overlaps_check(struct atoms *atoms, struct arena *arena, struct error *error)
{
    struct structure *structure = &atoms->structure;
    struct overlap overlap;
    if (!find_overlap(&overlap, atoms, CROWDING_DISTANCE, error))
        return false;
    if (overlap.count == 0)
        return true;
    structure->warning_count = LESSER(structure->warning_count + 1, STRUCTURE_MOST_WARNINGS);
    structure->warnings[structure->warning_count - 1] = warning_of(arena, structure, &overlap, atoms->shape != NULL);
    return !atoms->is_periodic || check_none_on_top(atoms, arena, error);
}

bool overlaps_in_frame(const struct frame *frame, struct position *positions, int element, struct arena *arena,
                       const char **pair, struct error *error)
{
    struct frame alone = *frame;
    alone.first = 0;
    struct site_kind kind = {1, {{{element}, 1}}};
    uint16_t *kinds = arena_array(arena, (size_t)frame->count, sizeof *kinds, error);
    struct atoms atoms = {.is_periodic = true,
                          .structure = {frame->count, positions + frame->first, kinds, 1, &kind, 1, &alone}};
    struct overlap overlap;
    if (!kinds || !find_overlap(&overlap, &atoms, CROWDING_DISTANCE, error))
        return false;
    *pair = overlap.count > 0 ? pair_text(arena, &atoms.structure, &overlap) : NULL;
    return true;
}
