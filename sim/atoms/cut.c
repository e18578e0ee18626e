#include "sim/atoms/cut.h"

#include "sim/atoms/walk.h"
#include "sim/limits.h"

#include <string.h>

/* In cells. Rounding moves the edge of a solid by far less. */
#define MARGIN 1e-5

/* A box of cells, along a, b and c. They are whole numbers, but for a solid of any size. */
struct cell_box {
    double first[3], count[3];
};

struct cutting {
    const struct crystal *crystal;
    struct balls balls;
    int64_t site_count;
    struct position *sites; /* sorted by kind */
    uint16_t *kinds;
    struct cell_box box;
    int vectors[3]; /* which of a, b and c each of the particle's vectors is */
    struct error *error;
};

/* A solid has the same atoms whichever cell a site is listed in, and wrapping keeps the box of cells small. Whole cells
 * repeat the sites as they are listed, which leaves molecules in one piece. */
static bool sort_sites(struct cutting *cutting, struct arena *arena, const struct structure *structure,
                       const struct frame *frame)
{
    cutting->site_count = frame->count;
    cutting->sites = arena_array(arena, (size_t)frame->count, sizeof *cutting->sites, cutting->error);
    cutting->kinds = arena_array(arena, (size_t)frame->count, sizeof *cutting->kinds, cutting->error);
    if (!cutting->sites || !cutting->kinds)
        return false;
    int64_t *places = arena_alloc(arena, ((size_t)structure->kind_count + 1) * sizeof *places);
    for (int64_t i = frame->first; i < frame->first + frame->count; i++)
        places[structure->kinds[i] + 1]++;
    for (int kind = 1; kind < structure->kind_count; kind++)
        places[kind] += places[kind - 1];
    for (int64_t i = frame->first; i < frame->first + frame->count; i++) {
        int64_t place = places[structure->kinds[i]]++;
        struct position site = crystal_turn(cutting->crystal, structure->positions[i]);
        cutting->sites[place] = cutting->balls.count > 0 ? crystal_wrap(cutting->crystal, site) : site;
        cutting->kinds[place] = structure->kinds[i];
    }
    return true;
}

static void box_solid(struct cutting *cutting)
{
    for (int n = 0; n < 3; n++) {
        const double *reciprocal = cutting->crystal->reciprocal[n];
        double least = HUGE_VAL;
        double most = -HUGE_VAL;
        for (int64_t site = 0; site < cutting->site_count; site++) {
            double fraction = vector_dot(cutting->sites[site].at, reciprocal);
            least = LESSER(least, fraction);
            most = GREATER(most, fraction);
        }
        double reach = balls_reach(&cutting->balls, reciprocal) + MARGIN;
        bool repeats = cutting->crystal->periodic[n];
        cutting->box.first[n] = repeats ? ceil(-reach - most) : 0;
        cutting->box.count[n] = repeats ? fmax(floor(reach - least) - cutting->box.first[n] + 1, 1) : 1;
    }
}

static bool box_whole_cells(struct cutting *cutting, const struct per_axis *cells)
{
    for (int n = 0; n < 3; n++) {
        cutting->box.count[n] = cells->value[n];
        if (cells->value[n] > 1 && !cutting->crystal->periodic[n])
            return fail(cutting->error, ERROR_INVALID,
                        "\"cells\" has %.0f along %c, but the file says that it is not periodic along that vector. "
                        "Give 1 there.",
                        cells->value[n], "abc"[n]);
    }
    return true;
}

static int longest_side(const struct cell_box *box)
{
    int longest = box->count[1] > box->count[0];
    return box->count[2] > box->count[longest] ? 2 : longest;
}

static bool fail_too_many_atoms(struct error *error)
{
    return fail(error, ERROR_INVALID,
                "The shape holds over %d atoms, which is the limit. Make it smaller; its size is in Å.",
                PARTICLE_MOST_ATOMS);
}

/* Rows go along the box's longest side, so that there are the fewest. */
static bool lay_rows(struct cutting *cutting, struct cut_costs *costs)
{
    int longest = longest_side(&cutting->box);
    for (int n = 0; n < 3; n++)
        cutting->vectors[n] = (longest + n) % 3;
    const double *count = cutting->box.count;
    costs->rows += (double)cutting->site_count * count[cutting->vectors[1]] * count[cutting->vectors[2]];
    if (!(count[longest] <= PARTICLE_MOST_ATOMS))
        return fail_too_many_atoms(cutting->error);
    return costs->rows <= PARTICLE_MOST_ROWS ||
           fail(
               cutting->error, ERROR_INVALID,
               "The shape spans %.0f × %.0f × %.0f cells, which is too many: there may be %.0f rows of atoms, over all "
               "sites and frames. Make it smaller; its size is in Å.",
               count[0], count[1], count[2], PARTICLE_MOST_ROWS);
}

static bool start_draft(const struct cutting *cutting, struct draft *draft)
{
    struct particle *particle = &draft->particle;
    *particle = (struct particle){.site_count = cutting->site_count};
    for (int n = 0; n < 3; n++) {
        memcpy(particle->cell[n], cutting->crystal->cell[cutting->vectors[n]], sizeof particle->cell[n]);
        particle->cells[n] = (int32_t)cutting->box.count[cutting->vectors[n]];
    }
    size_t sites = (size_t)cutting->site_count;
    size_t rows = (size_t)particle_rows(particle);
    particle->sites = draft->sites = arena_array(draft->arena, sites, sizeof *draft->sites, cutting->error);
    particle->kinds = draft->kinds = arena_array(draft->arena, sites, sizeof *draft->kinds, cutting->error);
    particle->row_starts = draft->row_starts = arena_array(draft->arena, rows + 1, sizeof(int32_t), cutting->error);
    particle->runs = draft->runs = arena_array(draft->arena, rows, sizeof *draft->runs, cutting->error);
    if (!draft->sites || !draft->kinds || !draft->row_starts || !draft->runs)
        return false;
    memcpy(draft->kinds, cutting->kinds, sites * sizeof *draft->kinds);
    for (size_t site = 0; site < sites; site++) {
        draft->sites[site] = cutting->sites[site];
        for (int n = 0; n < 3; n++)
            draft->sites[site] = position_moved(draft->sites[site], cutting->box.first[n], cutting->crystal->cell[n]);
    }
    return true;
}

/* `start` is the row's atom in cell 0 of the crystal, which need not be in the box. */
static void cut_row(const struct cutting *cutting, struct position start, struct draft *draft)
{
    struct particle *particle = &draft->particle;
    double first = cutting->box.first[cutting->vectors[0]];
    double low = first;
    double high = first + particle->cells[0] - 1;
    if (!balls_clip(&cutting->balls, start.at, particle->cell[0], &low, &high))
        return;
    struct atom_run run = {(int32_t)(ceil(low) - first), (int32_t)(floor(high) - first) + 1};
    if (run.first < run.end) {
        draft->runs[particle->run_count++] = run;
        draft->atom_count += run.end - run.first;
    }
}

static bool cut_rows(const struct cutting *cutting, struct draft *draft)
{
    const struct particle *particle = &draft->particle;
    double first_j = cutting->box.first[cutting->vectors[1]];
    double first_k = cutting->box.first[cutting->vectors[2]];
    int32_t *row_end = draft->row_starts + 1;
    draft->atom_count = 0;
    for (int64_t site = 0; site < particle->site_count; site++) {
        for (int32_t k = 0; k < particle->cells[2]; k++) {
            struct position plane = position_moved(cutting->sites[site], first_k + k, particle->cell[2]);
            for (int32_t j = 0; j < particle->cells[1]; j++) {
                cut_row(cutting, position_moved(plane, first_j + j, particle->cell[1]), draft);
                *row_end++ = (int32_t)particle->run_count;
            }
            if (draft->atom_count > PARTICLE_MOST_ATOMS)
                return fail_too_many_atoms(cutting->error);
        }
    }
    return true;
}

/* The cells low ≤ (i, j, k) < end of a draft. */
struct span {
    int32_t low[3], end[3];
};

static struct span span_of_atoms(const struct particle *particle)
{
    struct span span = {{INT32_MAX, INT32_MAX, INT32_MAX}};
    for (struct walk walk = walk_from(particle, 0); walk_on(&walk);) {
        struct span own = {{walk.run.first, walk.j, walk.k}, {walk.run.end, walk.j + 1, walk.k + 1}};
        for (int n = 0; n < 3; n++) {
            span.low[n] = LESSER(span.low[n], own.low[n]);
            span.end[n] = GREATER(span.end[n], own.end[n]);
        }
    }
    return span;
}

/* Drops the sites with no atoms and the rows outside the span. They have no runs, so the others stay where they are. */
static void tighten(struct draft *draft, struct span span)
{
    struct particle *particle = &draft->particle;
    int64_t site_rows = (int64_t)particle->cells[1] * particle->cells[2];
    int64_t sites = 0;
    int64_t rows = 0;
    for (int64_t site = 0; site < particle->site_count; site++) {
        const int32_t *starts = draft->row_starts + site * site_rows;
        if (starts[0] == starts[site_rows])
            continue;
        for (int64_t k = span.low[2]; k < span.end[2]; k++)
            for (int64_t j = span.low[1]; j < span.end[1]; j++)
                draft->row_starts[rows++] = starts[k * particle->cells[1] + j];
        struct position corner = draft->sites[site];
        for (int n = 0; n < 3; n++)
            corner = position_moved(corner, span.low[n], particle->cell[n]);
        draft->sites[sites] = corner;
        draft->kinds[sites++] = draft->kinds[site];
    }
    draft->row_starts[rows] = (int32_t)particle->run_count;
    particle->site_count = sites;
    for (int n = 0; n < 3; n++)
        particle->cells[n] = span.end[n] - span.low[n];
    for (struct atom_run *run = draft->runs; run < draft->runs + particle->run_count; run++)
        *run = (struct atom_run){run->first - span.low[0], run->end - span.low[0]};
}

/* The box is narrowed to what is found in it. */
static bool cut_box(struct cutting *cutting, const struct expression *where, struct draft *draft,
                    struct cut_costs *costs)
{
    if (!lay_rows(cutting, costs) || !start_draft(cutting, draft) || !cut_rows(cutting, draft) ||
        (where->length > 0 && !draft_sift(draft, where, costs, cutting->error)))
        return false;
    struct span span = draft->particle.run_count > 0 ? span_of_atoms(&draft->particle) : (struct span){0};
    tighten(draft, span);
    for (int n = 0; n < 3; n++) {
        cutting->box.first[cutting->vectors[n]] += span.low[n];
        cutting->box.count[cutting->vectors[n]] = draft->particle.cells[n];
    }
    return true;
}

/* Which side is the longest shows only after the cut. If it is another, the tight box is cut again along that one. */
static bool cut_along_longest_side(struct cutting *cutting, const struct expression *where, struct draft *draft,
                                   struct cut_costs *costs)
{
    const struct cut_costs before = *costs;
    while (cut_box(cutting, where, draft, costs)) {
        const int32_t *cells = draft->particle.cells;
        if (cells[0] >= GREATER(cells[1], cells[2]))
            return true;
        arena_release(draft->arena);
        *costs = before;
    }
    return false;
}

bool particle_cut(struct particle *particle, struct arena *arena, const struct structure *structure, int64_t frame,
                  const struct crystal *crystal, const struct shape *shape, struct cut_costs *costs,
                  struct error *error)
{
    struct arena scratch = {0};
    struct cutting cutting = {crystal, shape_balls(shape), .error = error};
    struct draft draft = {.arena = arena_within(arena)};
    bool ok = sort_sites(&cutting, &scratch, structure, &structure->frames[frame]);
    if (ok && cutting.balls.count > 0)
        box_solid(&cutting);
    else
        ok = ok && box_whole_cells(&cutting, &shape->cells);
    ok = ok && cut_along_longest_side(&cutting, &shape->where, &draft, costs);
    *particle = draft.particle;
    arena_release(&scratch);
    return ok;
}
