#include "cpu/descriptors/neighbours.h"

struct finder finder_of(const struct centres *centres, int64_t row)
{
    return (struct finder){centres, search_around(&centres->cells, centre_atom(centres, row))};
}

static bool has_a_candidate(struct finder *finder)
{
    while (finder->visit.first == finder->visit.end) {
        if (finder->visits_made == search_visits(&finder->search))
            return false;
        finder->visit = search_visit(&finder->centres->cells, &finder->search, finder->visits_made++);
    }
    return true;
}

static void put(struct neighbours *found, int lane, int32_t atom, const double apart[3], double presence)
{
    for (int axis = 0; axis < 3; axis++)
        found->apart[axis][lane] = apart[axis];
    found->presence[lane] = presence;
    found->atoms[lane] = atom;
}

bool finder_next(struct finder *finder, struct neighbours *found)
{
    const struct cell_lists *lists = &finder->centres->cells;
    found->count = 0;
    while (found->count < LANES && has_a_candidate(finder)) {
        int32_t member = lists->members[finder->visit.first++];
        double apart[3];
        if (visit_finds(lists, &finder->visit, member, finder->centres->basis.cutoff, apart))
            put(found, found->count++, member, apart, 1);
    }
    for (int lane = found->count; lane < LANES; lane++)
        put(found, lane, finder->search.atom, (double[3]){0, 0, 1}, 0);
    return found->count > 0;
}
