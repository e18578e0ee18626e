/* `where`: an expression is tried at each atom of a particle, and the runs are split where it is 0. */
#include "sim/atoms/cut.h"

#include "sim/atoms/threads.h"
#include "sim/atoms/walk.h"
#include "sim/expression/block.h"
#include "sim/limits.h"

#include <inttypes.h>
#include <string.h>

enum { OPERATIONS_OF_AN_ATOM = 5, OPERATIONS_OF_A_FUNCTION = 20 };

/* Rows differ in length, so each thread takes many parts of them. */
enum { PARTS = 64 };

struct part {
    int64_t first_row, end_row;
    struct buffer *runs;
    bool has_fault;
    struct position fault; /* the first place where the expression has no value */
};

struct sifting {
    const struct particle *particle;
    const struct expression *where;
    int32_t *row_starts; /* row + 1 counts the row's runs at first */
    int64_t runs_left;
};

static bool calls_a_function(const struct instruction *instruction)
{
    enum operation operation = instruction->operation;
    return instruction->is_complex || operation == OP_POWER || operation == OP_ATAN2 || operation == OP_ERF ||
           operation == OP_ERFC || (operation >= OP_SIN && operation <= OP_LOG10);
}

static int operations_of(const struct expression *where)
{
    int operations = OPERATIONS_OF_AN_ATOM;
    for (int i = 0; i < where->length; i++)
        operations += calls_a_function(&where->code[i]) ? OPERATIONS_OF_A_FUNCTION : 1;
    return operations;
}

/* To nine decimals. Otherwise "x >= 0" would keep some atoms of the plane x = 0, and lose others to rounding. */
static double tidied(double coordinate)
{
    const double has_no_fraction = 0x1.8p52;
    return (coordinate * 1e9 + has_no_fraction - has_no_fraction) / 1e9;
}

static void list_points(const struct walk *walk, int32_t first, int count, double points[][3])
{
    struct position start = walk_position(walk, 0);
    for (int axis = 0; axis < 3; axis++) {
        double step = walk->particle->cell[0][axis];
        double first_value = tidied(start.at[axis] + first * step);
        for (int i = 0; i < count; i++)
            points[i][axis] = step == 0 ? first_value : tidied(start.at[axis] + (first + i) * step);
    }
}

/* False once there are too many. */
static bool add_run(struct sifting *sifting, struct part *part, int64_t row, struct atom_run run)
{
    if (run.first == run.end)
        return true;
    buffer_add(part->runs, &run, sizeof run);
    sifting->row_starts[row + 1]++;
    int64_t left = 0;
#pragma omp atomic capture
    left = --sifting->runs_left;
    return left >= 0;
}

static bool sift_run(struct sifting *sifting, struct part *part, const struct walk *walk)
{
    int32_t kept_from = walk->run.first;
    for (int32_t first = walk->run.first; first < walk->run.end; first += EXPRESSION_BLOCK) {
        int count = LESSER(walk->run.end - first, EXPRESSION_BLOCK);
        double points[EXPRESSION_BLOCK][3];
        struct complex128 values[EXPRESSION_BLOCK];
        list_points(walk, first, count, points);
        expression_at_block(sifting->where, points, 0, NULL, count, values);
        for (int i = 0; i < count; i++) {
            if (isnan(values[i].re)) {
                memcpy(part->fault.at, points[i], sizeof points[i]);
                part->has_fault = true;
                return false;
            }
            if (values[i].re != 0)
                continue;
            if (!add_run(sifting, part, walk->row, (struct atom_run){kept_from, first + i}))
                return false;
            kept_from = first + i + 1;
        }
    }
    return add_run(sifting, part, walk->row, (struct atom_run){kept_from, walk->run.end});
}

static void sift_part(struct sifting *sifting, struct part *part)
{
    struct walk walk = walk_from(sifting->particle, part->first_row);
    while (walk_on(&walk) && walk.row < part->end_row && sift_run(sifting, part, &walk))
        continue;
}

static bool check_parts(const struct sifting *sifting, const struct part *parts, int count, struct error *error)
{
    if (sifting->runs_left < 0)
        return fail(
            error, ERROR_INVALID,
            "\"where\" breaks the rows of atoms into over %.0f pieces, which is the limit. Make the shape smaller.",
            WHERE_MOST_RUNS);
    for (const struct part *part = parts; part < parts + count; part++) {
        if (part->has_fault)
            return fail(error, ERROR_INVALID,
                        "\"where\" has no value at (%g, %g, %g). Look for 0/0, or a root or logarithm of a negative "
                        "number.",
                        part->fault.at[0], part->fault.at[1], part->fault.at[2]);
        if (part->runs->overflowed)
            return fail(error, ERROR_NO_MEMORY, "There is not enough memory for the particle.");
    }
    return true;
}

static bool join_parts(struct draft *draft, const int32_t *counts, const struct part *parts, int count,
                       struct error *error)
{
    struct particle *particle = &draft->particle;
    int64_t rows = particle_rows(particle);
    for (int64_t row = 0; row < rows; row++)
        draft->row_starts[row + 1] = draft->row_starts[row] + counts[row + 1];
    particle->run_count = draft->row_starts[rows];
    particle->runs = draft->runs = arena_array(draft->arena, (size_t)particle->run_count, sizeof *draft->runs, error);
    for (const struct part *part = parts; draft->runs && part < parts + count; part++)
        memcpy(draft->runs + draft->row_starts[part->first_row], part->runs->data, part->runs->length);
    return draft->runs != NULL;
}

static bool sift(struct draft *draft, struct sifting *sifting, struct arena *scratch, int threads, struct error *error)
{
    int64_t rows = particle_rows(&draft->particle);
    sifting->row_starts = arena_array(scratch, (size_t)rows + 1, sizeof *sifting->row_starts, error);
    if (!sifting->row_starts)
        return false;
    struct part parts[PARTS];
    int count = threads > 1 ? PARTS : 1;
    for (int i = 0; i < count; i++)
        parts[i] = (struct part){rows * i / count, rows * (i + 1) / count, buffer_new(scratch, BUFFER_NO_CEILING)};
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int i = 0; i < count; i++)
        sift_part(sifting, &parts[i]);
    return check_parts(sifting, parts, count, error) && join_parts(draft, sifting->row_starts, parts, count, error);
}

bool draft_sift(struct draft *draft, const struct expression *where, struct cut_costs *costs, struct error *error)
{
    double operations = (double)draft->atom_count * operations_of(where);
    costs->operations += operations;
    if (costs->operations > WHERE_MOST_OPERATIONS)
        return fail(error, ERROR_INVALID,
                    "\"where\" takes %d operations for each of %" PRId64
                    " atoms, and the limit is %.0e over all frames. "
                    "Shorten it, or make the shape smaller.",
                    operations_of(where), draft->atom_count, WHERE_MOST_OPERATIONS);
    struct arena scratch = {0};
    struct sifting sifting = {&draft->particle, where, .runs_left = (int64_t)(WHERE_MOST_RUNS - costs->runs)};
    bool ok = sift(draft, &sifting, &scratch, threads_for(operations), error);
    costs->runs += (double)draft->particle.run_count;
    arena_release(&scratch);
    return ok;
}
