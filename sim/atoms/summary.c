/* What a structure is, at a glance. */
#include "sim/atoms/atoms.h"

#include "sim/atoms/particle_xyz.h"
#include "sim/atoms/threads.h"
#include "sim/atoms/walk.h"

#include <stdlib.h>
#include <string.h>

enum { HYDROGEN = 1, CARBON = 6, NANOSECONDS_OF_AN_ATOM = 12 };

static int by_symbol(const void *a, const void *b)
{
    return strcmp(element_symbol(*(const int *)a), element_symbol(*(const int *)b));
}

/* To three decimals, or for a trace to three digits. */
static void add_amount(struct buffer *formula, double amount)
{
    buffer_printf(formula, "%.*f", amount < 0.1 ? 2 - (int)floor(log10(amount)) : 3, amount);
    while (formula->data[formula->length - 1] == '0')
        buffer_truncate(formula, formula->length - 1);
    if (formula->data[formula->length - 1] == '.')
        buffer_truncate(formula, formula->length - 1);
}

static void move_to_formula(struct buffer *formula, int element, double *amounts)
{
    if (amounts[element] > 0)
        buffer_add_text(formula, element_symbol(element));
    if (amounts[element] > 0 && round(1000 * amounts[element]) != 1000)
        add_amount(formula, amounts[element]);
    amounts[element] = 0;
}

const char *atoms_formula(const struct atoms *atoms, struct arena *arena)
{
    double amounts[HEAVIEST_ELEMENT + 1] = {0};
    for (int kind = 0; kind < atoms->structure.kind_count; kind++) {
        const struct site_kind *site = &atoms->structure.site_kinds[kind];
        for (const struct occupant *occupant = site->occupants; occupant < site->occupants + site->count; occupant++)
            amounts[occupant->species.element] += occupant->occupancy * (double)atoms->clusters->kind_counts[kind];
    }

    struct buffer *formula = buffer_new(arena, BUFFER_NO_CEILING);
    if (amounts[CARBON] > 0) {
        move_to_formula(formula, CARBON, amounts);
        move_to_formula(formula, HYDROGEN, amounts);
    }
    int elements[HEAVIEST_ELEMENT];
    for (int i = 0; i < HEAVIEST_ELEMENT; i++)
        elements[i] = i + 1;
    qsort(elements, HEAVIEST_ELEMENT, sizeof *elements, by_symbol);
    for (int i = 0; i < HEAVIEST_ELEMENT; i++)
        move_to_formula(formula, elements[i], amounts);
    return formula->data;
}

/* They are taken about one of the atoms, so that nothing cancels in a particle far from the origin. */
struct moments {
    struct position about;
    struct position sum;
    double squares;
};

static void add_moments(struct moments *moments, struct position position, double weight)
{
    struct position offset = position_moved(position, -1, moments->about.at);
    moments->sum = position_moved(moments->sum, weight, offset.at);
    moments->squares += weight * vector_dot(offset.at, offset.at);
}

/* A run of n atoms is as n at its middle, with a variance of (n² − 1)/12 steps² beside. */
static struct moments moments_of_particle(const struct particle *particle)
{
    struct moments moments = {0};
    for (struct walk walk = walk_from(particle, 0); walk_on(&walk);) {
        double n = walk.run.end - walk.run.first;
        if (walk.next_run == 1)
            moments.about = walk_position(&walk, walk.run.first);
        add_moments(&moments, walk_position(&walk, walk.run.first + (n - 1) / 2), n);
        moments.squares += n * (n * n - 1) / 12 * vector_dot(particle->cell[0], particle->cell[0]);
    }
    return moments;
}

/* The parts are the same however many threads there are, and so is the rounding. */
static struct moments moments_of_listed(const struct position *positions, int64_t count)
{
    struct moments parts[MOST_PARTS];
#pragma omp parallel for num_threads(threads_for((double)count *NANOSECONDS_OF_AN_ATOM))
    for (int part = 0; part < MOST_PARTS; part++) {
        struct moments own = {positions[0]};
        for (int64_t i = part_start(count, part, MOST_PARTS); i < part_start(count, part + 1, MOST_PARTS); i++)
            add_moments(&own, positions[i], 1);
        parts[part] = own;
    }
    for (int part = 1; part < MOST_PARTS; part++) {
        parts->sum = position_moved(parts->sum, 1, parts[part].sum.at);
        parts->squares += parts[part].squares;
    }
    return parts[0];
}

double atoms_radius_of_gyration(const struct atoms *atoms)
{
    const struct cluster *cluster = atoms->clusters;
    struct moments moments = cluster->particle ? moments_of_particle(cluster->particle)
                                               : moments_of_listed(atoms->structure.positions, cluster->count);
    double count = (double)cluster->count;
    return sqrt(fmax(moments.squares - vector_dot(moments.sum.at, moments.sum.at) / count, 0) / count);
}

bool atoms_report(const struct atoms *atoms, struct run *run)
{
    json_set_number(run->summary, "atoms", (double)atoms->clusters->count);
    json_set_string(run->summary, "formula", atoms_formula(atoms, run->arena));
    if (!atoms->is_periodic || atoms->shape || !atoms->structure.frames->has_cell)
        json_set_number(run->summary, "radius_of_gyration", atoms_radius_of_gyration(atoms));
    json_set_number(run->summary, "frames", (double)atoms->structure.frame_count);
    return !atoms->shape || particle_xyz_store(atoms, run);
}
