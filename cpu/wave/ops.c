/* Split-operator steps with FFTW. */
#include "sim/wave/ops.h"

#include "cpu/cpu.h"

#include <fftw3.h>
#include <pthread.h>

/* Along the last axis, a loop takes runs of this many points, so that a long 1D grid is shared out too. */
enum { RUN_POINTS = 4096 };

struct wave_solver {
    struct wave_system system;
    int threads;
    double step;
    struct complex128 *kick_factors; /* a whole step's; NULL with interaction, which changes them */
    fftw_plan forward, backward, psi_to_work, work_backward;
};

/* FFTW's planner is not thread-safe. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

static void destroy_plan(void *plan)
{
    pthread_mutex_lock(&planner_lock);
    fftw_destroy_plan(plan);
    pthread_mutex_unlock(&planner_lock);
}

/* Only FFTW_ESTIMATE picks the same plan, and so gives the same bits, every time. */
static fftw_plan make_plan(struct device *device, const struct wave_solver *solver, void *from, void *to, int sign)
{
    static bool has_threads;
    const struct grid *grid = &solver->system.grid;
    int points[3] = {(int)grid->points[0], (int)grid->points[1], (int)grid->points[2]};
    pthread_mutex_lock(&planner_lock);
    has_threads = has_threads || fftw_init_threads();
    fftw_plan_with_nthreads(solver->threads);
    fftw_plan plan = fftw_plan_dft(grid->dimensions, points, from, to, sign, FFTW_ESTIMATE);
    pthread_mutex_unlock(&planner_lock);
    arena_defer(device->arena, destroy_plan, must_have(plan));
    return plan;
}

static struct wave_solver *open_solver(struct device *device, const struct wave_system *system)
{
    struct wave_solver *solver = arena_alloc(device->arena, sizeof *solver);
    *solver = (struct wave_solver){.system = *system, .threads = cpu_threads_for(system->grid.size)};
    if (system->interaction == 0) {
        solver->kick_factors = device->ops->allocate(device, (size_t)system->grid.size * sizeof *solver->kick_factors);
        if (!solver->kick_factors)
            return NULL;
    }
    solver->forward = make_plan(device, solver, system->psi, system->psi, FFTW_FORWARD);
    solver->backward = make_plan(device, solver, system->psi, system->psi, FFTW_BACKWARD);
    solver->psi_to_work = make_plan(device, solver, system->psi, system->work, FFTW_FORWARD);
    solver->work_backward = make_plan(device, solver, system->work, system->work, FFTW_BACKWARD);
    return solver;
}

static bool set_step(struct wave_solver *solver, double step)
{
    const struct wave_system *system = &solver->system;
    if (step == solver->step)
        return true;
    solver->step = step;
    for (int axis = 0; axis < 3; axis++)
        for (int64_t j = 0; j < system->grid.points[axis]; j++)
            system->drift_factors[axis][j] = wave_drift_factor(system, axis, j, step);
    int64_t factors = solver->kick_factors ? system->grid.size : 0;
#pragma omp parallel for num_threads(solver->threads)
    for (int64_t index = 0; index < factors; index++)
        solver->kick_factors[index] = wave_kick_factor(system, system->potential[index], 0, step);
    return true;
}

static void kick(const struct wave_solver *solver, double duration)
{
    const struct wave_system *system = &solver->system;
#pragma omp parallel for num_threads(solver->threads)
    for (int64_t index = 0; index < system->grid.size; index++)
        system->psi[index] = wave_kicked(system, system->psi[index], system->potential[index], duration);
}

static void kick_from_table(const struct wave_solver *solver)
{
    struct complex128 *psi = solver->system.psi;
#pragma omp parallel for num_threads(solver->threads)
    for (int64_t index = 0; index < solver->system.grid.size; index++)
        psi[index] = complex_multiply(psi[index], solver->kick_factors[index]);
}

static bool half_kick(struct wave_solver *solver)
{
    kick(solver, solver->step / 2);
    return true;
}

static void drift_run(const struct wave_system *system, int64_t row, int64_t first)
{
    int last_axis = system->grid.dimensions - 1;
    int64_t length = system->grid.points[last_axis];
    int64_t j[3];
    unravel(system->grid.points, row * length, j);
    struct complex128 row_factor = complex_of(1, 0);
    for (int axis = 0; axis < last_axis; axis++)
        row_factor = complex_multiply(row_factor, system->drift_factors[axis][j[axis]]);

    struct complex128 *psi = system->psi + row * length;
    for (int64_t i = first; i < LESSER(first + RUN_POINTS, length); i++)
        psi[i] = complex_multiply(psi[i], complex_multiply(row_factor, system->drift_factors[last_axis][i]));
}

static bool drift(struct wave_solver *solver)
{
    const struct grid *grid = &solver->system.grid;
    int64_t length = grid->points[grid->dimensions - 1];
    fftw_execute(solver->forward);
#pragma omp parallel for collapse(2) num_threads(solver->threads)
    for (int64_t row = 0; row < grid->size / length; row++)
        for (int64_t first = 0; first < length; first += RUN_POINTS)
            drift_run(&solver->system, row, first);
    fftw_execute(solver->backward);
    return true;
}

static bool leapfrog(struct wave_solver *solver, int64_t count)
{
    for (int64_t step = 0; step < count; step++) {
        drift(solver);
        if (solver->kick_factors)
            kick_from_table(solver);
        else
            kick(solver, solver->step);
    }
    return true;
}

static bool scale(struct wave_solver *solver, double factor)
{
    for (int64_t index = 0; index < solver->system.grid.size; index++)
        solver->system.psi[index] = complex_scale(solver->system.psi[index], factor);
    return true;
}

static bool transform(struct wave_solver *solver)
{
    fftw_execute(solver->psi_to_work);
    return true;
}

static bool differentiate(struct wave_solver *solver, int axis)
{
#pragma omp parallel for num_threads(solver->threads)
    for (int64_t index = 0; index < solver->system.grid.size; index++)
        wave_differentiate_at(&solver->system, axis, index);
    fftw_execute(solver->work_backward);
    return true;
}

struct question {
    const struct wave_system *system;
    struct wave_query query;
};

static void tally_run(const void *context, int64_t first, int64_t end, struct tally *tally)
{
    const struct question *question = context;
    struct tally local = *tally;
    for (int64_t index = first; index < end; index++)
        wave_tally_at(question->system, &question->query, index, &local);
    *tally = local;
}

static bool tally(struct wave_solver *solver, struct wave_query query, struct tally *totals)
{
    cpu_tally(tally_run, &(struct question){&solver->system, query}, solver->system.grid.size, totals);
    return true;
}

static bool picture(struct wave_solver *solver, enum wave_field field, int64_t stride, double *values)
{
    int64_t size = grid_thinned_size(&solver->system.grid, stride);
#pragma omp parallel for num_threads(cpu_threads_for(size))
    for (int64_t index = 0; index < size; index++)
        wave_picture_at(&solver->system, field, stride, index, values);
    return true;
}

const struct wave_ops wave_ops = {
    .open = open_solver,
    .set_step = set_step,
    .half_kick = half_kick,
    .drift = drift,
    .leapfrog = leapfrog,
    .scale = scale,
    .transform = transform,
    .differentiate = differentiate,
    .tally = tally,
    .picture = picture,
};
