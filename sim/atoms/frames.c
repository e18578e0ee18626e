#include "sim/atoms/frames.h"

#include <string.h>

/* Files give occupancies to a few decimals. */
#define LEAST_FULL 0.9995

int64_t atoms_count(const struct atoms *atoms)
{
    const struct cluster *last = &atoms->clusters[atoms->structure.frame_count - 1];
    return last->first + last->count;
}

static struct frame_set listed_frames(const struct structure *structure)
{
    return (struct frame_set){structure->frames, structure->frame_count, structure->positions};
}

double atoms_frames_bytes(const struct atoms *atoms)
{
    if (!atoms->clusters->particle)
        return 0;
    return (double)atoms_count(atoms) * sizeof(struct position) +
           (double)atoms->structure.frame_count * sizeof(struct frame);
}

bool atoms_outline(const struct atoms *atoms, struct arena *arena, struct frame_set *set, struct error *error)
{
    *set = listed_frames(&atoms->structure);
    if (!atoms->clusters->particle)
        return true;
    struct frame *frames = arena_array(arena, (size_t)set->count, sizeof *frames, error);
    for (int64_t frame = 0; frames && frame < set->count; frame++)
        frames[frame] = (struct frame){atoms->clusters[frame].first, atoms->clusters[frame].count};
    *set = (struct frame_set){frames, set->count};
    return frames != NULL;
}

bool atoms_frames(const struct atoms *atoms, struct arena *arena, struct frame_set *set, struct error *error)
{
    if (!atoms_outline(atoms, arena, set, error))
        return false;
    if (set->positions)
        return true;
    struct position *positions = arena_array(arena, (size_t)atoms_count(atoms), sizeof *positions, error);
    if (positions)
        atoms_list(atoms, 0, set->count, positions);
    set->positions = positions;
    return positions != NULL;
}

struct frame_set atoms_sample(const struct atoms *atoms, struct arena *arena)
{
    const struct particle *particle = atoms->clusters->particle;
    if (!particle)
        return listed_frames(&atoms->structure);
    struct frame *crystal = arena_alloc(arena, sizeof *crystal);
    *crystal = (struct frame){0, particle->site_count, .has_cell = true, .periodic = {true, true, true}};
    memcpy(crystal->cell, particle->cell, sizeof crystal->cell);
    return (struct frame_set){crystal, 1, particle->sites};
}

/* The first that has such a site, or -1: a shape may leave a kind out. */
static int64_t frame_with(const struct atoms *atoms, int kind)
{
    for (int64_t frame = 0; frame < atoms->structure.frame_count; frame++)
        if (atoms->clusters[frame].kind_counts[kind] > 0)
            return frame;
    return -1;
}

static bool check_site(const struct site_kind *site, int *element, struct error *error)
{
    double occupancy = 0;
    for (const struct occupant *each = site->occupants; each < site->occupants + site->count; each++) {
        if (*element && each->species.element != *element)
            return fail(error, ERROR_INVALID, "a second element, %s beside %s", element_symbol(each->species.element),
                        element_symbol(*element));
        *element = each->species.element;
        occupancy += each->occupancy;
    }
    return occupancy >= LEAST_FULL ||
           fail(error, ERROR_INVALID, "a site of %s with an occupancy of %g", element_symbol(*element), occupancy);
}

bool atoms_element(const struct atoms *atoms, int *element, struct error *error)
{
    *element = 0;
    for (int kind = 0; kind < atoms->structure.kind_count; kind++) {
        int64_t frame = frame_with(atoms, kind);
        if (frame < 0 || check_site(&atoms->structure.site_kinds[kind], element, error))
            continue;
        struct arena arena = {0};
        error_set(error, ERROR_INVALID, atoms->source.pointer, "%s has %s. This job takes whole atoms of one element.",
                  atoms_frame_name(atoms, &arena, frame), error->detail);
        arena_release(&arena);
        return false;
    }
    return true;
}
