/* Estimates of the modes' memory and time. */
#include "sim/grid/fft_lengths.h"
#include "sim/heat/modes/layout.h"
#include "sim/heat/modes/lines.h"
#include "sim/heat/modes/response.h"

/* In seconds. The CPU's were measured on one core of an EPYC. The GPU's follow from the bandwidth of an H100. */
struct pace {
    double start, launch;
    double table_entry, weighed_mode, stored_cell, multiplication;
    double transformed_cell; /* along one axis of a few hundred cells */
};

static const struct pace cpu_pace = {1e-3, 1e-6, 6e-8, 2e-8, 1.7e-9, 3e-10, 1e-8};
static const struct pace gpu_pace = {3e-3, 6e-6, 5e-11, 1.2e-11, 8e-12, 2e-13, 2e-11};

enum {
    CELLS_FOR_A_CORE = 32768,
    MOST_CORES = 8,     /* that the memory keeps up with */
    CACHED_LINE = 4096, /* an FFT of more cells than this takes several passes */
};

static double cores_for(const struct modes_problem *problem, struct machine machine)
{
    double useful = fmin(MOST_CORES, 1 + (double)problem->mesh.size / CELLS_FOR_A_CORE);
    return machine.is_gpu ? 1 : fmin(machine.threads, useful);
}

static const struct pace *pace_of(struct machine machine)
{
    return machine.is_gpu ? &gpu_pace : &cpu_pace;
}

static double transform_seconds(const struct modes_axis axes[3], const struct pace *pace, double cores)
{
    double seconds = 0;
    for (const struct modes_axis *axis = axes; axis < axes + 3; axis++) {
        if (axis->cells == 1)
            continue;
        double pairs = (double)modes_pair_count(axis);
        double passes = (axis->cells > CACHED_LINE ? 2 : 1) * (fft_is_awkward(axis->cells) ? FFT_AWKWARD_TIME : 1);
        seconds +=
            3 * pace->launch + pace->transformed_cell * passes * 2 * pairs * (double)axis->cells / fmin(cores, pairs);
    }
    return seconds;
}

/* A GPU takes all of an axis's lines at once. A CPU's thread takes one long pair, or at most a megabyte. */
static double transform_bytes(const struct modes_axis *axis, struct machine machine)
{
    double pair = (double)axis->cells * sizeof(struct complex128);
    double all = pair * (double)modes_pair_count(axis);
    double at_once = machine.is_gpu ? all : fmin(all, machine.threads * fmax(pair, MIB));
    int most_copies = fft_is_awkward(axis->cells) ? FFT_AWKWARD_ROOM : 1;
    int copies = machine.is_gpu ? GREATER(fft_copies_on_a_gpu(axis->cells, 1), 1) : most_copies;
    return axis->cells == 1 ? 0 : at_once * (1 + copies);
}

struct modes_costs modes_costs(const struct modes_problem *problem, struct machine machine)
{
    struct modes_axis axes[3];
    modes_lay_out(problem, axes);
    double size = (double)problem->mesh.size;
    double doubles = 2 * size + (double)modes_partial_size(axes, 1) + (double)modes_partial_size(axes, 2);
    double table_entries = 0;
    double table_bytes = 0;
    double fft_bytes = 0;
    for (const struct modes_axis *axis = axes; axis < axes + 3; axis++) {
        doubles += (double)(axis->basis_modes * modes_basis_stride(axis));
        table_entries += (double)modes_table_size(axis);
        table_bytes += (double)axis->cells * (sizeof *axis->waves + sizeof *axis->phases + sizeof *axis->twists);
        double bytes = transform_bytes(axis, machine);
        fft_bytes = machine.is_gpu ? fmax(fft_bytes, bytes) : fft_bytes + bytes;
    }

    /* One transform is for R̂, and one for the settled field. */
    const struct pace *pace = pace_of(machine);
    double cores = cores_for(problem, machine);
    double loops = pace->table_entry * table_entries + (pace->weighed_mode + 2 * pace->stored_cell) * size;
    return (struct modes_costs){
        .memory_bytes = doubles * sizeof(double) + table_bytes + fft_bytes,
        .start_seconds = pace->start + loops / cores + 2 * transform_seconds(axes, pace, cores),
    };
}

double modes_evolve_seconds(const struct modes_problem *problem, struct machine machine, double elapsed)
{
    struct modes_axis axes[3];
    modes_lay_out(problem, axes);
    const struct pace *pace = pace_of(machine);
    double cores = cores_for(problem, machine);
    double size = (double)problem->mesh.size;
    double seconds = 3 * pace->launch + pace->stored_cell * size / cores;
    if (elapsed == 0)
        return seconds;

    int64_t alive[3];
    if (!modes_few_are_alive(axes, elapsed, alive))
        return seconds + pace->weighed_mode * size / cores + transform_seconds(axes, pace, cores);
    double loops = pace->weighed_mode * (double)modes_box_size(alive) +
                   pace->multiplication * modes_expansion_work(axes, alive) * size;
    return seconds + 2 * pace->launch + loops / cores;
}
