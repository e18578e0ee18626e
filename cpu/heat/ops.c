/* Explicit heat steps with OpenMP. */
#include "sim/heat/ops.h"

#include "cpu/cpu.h"

/* A row is taken in runs of this many cells, so that a long 1D body is shared out too. */
enum { RUN_CELLS = 4096 };

/* The offsets from a row to the four beside it. Across an insulated face that is the row itself. False if the row
 * lies on any other face. */
static bool find_neighbours(const struct heat_stencil *stencil, const int64_t j[3], int64_t offsets[2][2])
{
    for (int axis = 0; axis < 2; axis++) {
        for (int side = 0; side < 2; side++) {
            const struct heat_face *face = &stencil->faces[axis][side];
            bool on_face = j[axis] == (side ? stencil->cells[axis] - 1 : 0);
            if (on_face && (face->push != 0 || face->pull != 0))
                return false;
            offsets[axis][side] = on_face ? 0 : (side ? 1 : -1) * heat_stride(stencil, axis);
        }
    }
    return true;
}

/* With no test in it, this loop is vectorised. */
static void step_inner_cells(const struct heat_stencil *shared, const double *restrict from, double *restrict to,
                             int64_t offsets[2][2], int64_t first, int64_t end)
{
    const struct heat_stencil stencil = *shared;
    const double *sides[4] = {from + offsets[0][0], from + offsets[0][1], from + offsets[1][0], from + offsets[1][1]};
    for (int64_t i = first; i < end; i++) {
        double T = from[i];
        double excess[3] = {(sides[0][i] - T) + (sides[1][i] - T), (sides[2][i] - T) + (sides[3][i] - T),
                            (from[i - 1] - T) + (from[i + 1] - T)};
        to[i] = heat_next(&stencil, T, excess, heat_source(&stencil, i));
    }
}

static void step_run(const struct heat_stencil *stencil, const double *from, double *to, int64_t row, int64_t first)
{
    int64_t length = stencil->cells[2];
    int64_t end = LESSER(first + RUN_CELLS, length);
    int64_t j[3] = {row / stencil->cells[1], row % stencil->cells[1], first};
    int64_t offsets[2][2] = {0};
    bool is_plain = find_neighbours(stencil, j, offsets);
    while (j[2] < end) {
        if (is_plain && j[2] > 0 && j[2] < length - 1) {
            int64_t inner_end = LESSER(end, length - 1);
            step_inner_cells(stencil, from, to, offsets, row * length + j[2], row * length + inner_end);
            j[2] = inner_end;
        } else {
            to[row * length + j[2]] = heat_step_cell(stencil, from, j);
            j[2]++;
        }
    }
}

static bool step(struct device *device, const struct heat_stencil *stencil, double *fields[2], int64_t count)
{
    int64_t rows = stencil->cells[0] * stencil->cells[1];
    for (int64_t taken = 0; taken < count; taken++) {
        double *from = fields[0];
        double *to = fields[1];
#pragma omp parallel for collapse(2) num_threads(cpu_threads_for(rows * stencil->cells[2]))
        for (int64_t row = 0; row < rows; row++)
            for (int64_t first = 0; first < stencil->cells[2]; first += RUN_CELLS)
                step_run(stencil, from, to, row, first);
        fields[0] = to;
        fields[1] = from;
    }
    return true;
}

static void tally_cell_run(const void *field, int64_t first, int64_t end, struct tally *tally)
{
    struct tally local = *tally;
    for (int64_t index = first; index < end; index++)
        heat_tally_cell(((const double *)field)[index], &local);
    *tally = local;
}

static bool tally_cells(struct device *device, const double *field, int64_t size, struct tally *tally)
{
    cpu_tally(tally_cell_run, field, size, tally);
    return true;
}

struct body {
    const struct heat_stencil *stencil;
    const double *temperature;
};

static void tally_account_run(const void *context, int64_t first, int64_t end, struct tally *tally)
{
    const struct body *body = context;
    for (int64_t account = first; account < end; account++)
        heat_tally_account(body->stencil, body->temperature, account, tally);
}

static bool tally_accounts(struct device *device, const struct heat_stencil *stencil, const double *temperature,
                           struct tally *tally)
{
    cpu_tally(tally_account_run, &(struct body){stencil, temperature}, stencil->account_count, tally);
    return true;
}

static bool gather(struct device *device, const double *field, const int64_t *indices, int64_t count, double *values)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = field[indices[i]];
    return true;
}

const struct heat_ops heat_ops = {step, tally_cells, tally_accounts, gather};
