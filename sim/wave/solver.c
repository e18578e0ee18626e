#include "sim/wave/solver.h"

#define SINES (-1.0)
#define COSINES 1.0

static struct wave_task over_grid(const struct wave_solver *solver, struct wave_task task)
{
    for (int axis = 0; axis < 3; axis++)
        task.box[axis] = solver->system.grid.points[axis];
    task.members = solver->system.members;
    return task;
}

static struct wave_task over_lines(const struct wave_solver *solver, int axis)
{
    const struct wave_system *system = &solver->system;
    struct wave_task task = {{1, 1, wave_line_length(system, axis)}, system->members, .axis = axis, .number = SINES};
    for (int other = 0; other < 3; other++)
        if (other != axis)
            task.box[other > axis] *= system->grid.points[other];
    return task;
}

bool wave_apply(struct wave_solver *solver, enum wave_action action, struct wave_task task)
{
    task = over_grid(solver, task);
    return solver->ops->apply(solver, action, &task);
}

bool wave_sum(struct wave_solver *solver, enum wave_summation sum, struct wave_task task, struct tally *totals)
{
    task = over_grid(solver, task);
    return solver->ops->sum(solver, sum, &task, totals);
}

static bool gather_and_transform(struct wave_solver *solver, const struct wave_task *task)
{
    return solver->ops->apply(solver, WAVE_GATHER, task) &&
           solver->ops->transform(solver, solver->system.work, task->axis, WAVE_FORWARD);
}

/* Leaves the lines of task->from in `work`, with `action` done to their harmonics. */
static bool filter_lines(struct wave_solver *solver, enum wave_action action, const struct wave_task *task)
{
    return gather_and_transform(solver, task) && solver->ops->apply(solver, action, task) &&
           solver->ops->transform(solver, solver->system.work, task->axis, WAVE_BACK);
}

static bool filter_whole(struct wave_solver *solver, enum wave_action action, struct wave_task task)
{
    return solver->ops->transform(solver, task.to, WAVE_WHOLE, WAVE_FORWARD) && wave_apply(solver, action, task) &&
           solver->ops->transform(solver, task.to, WAVE_WHOLE, WAVE_BACK);
}

static bool goes_by_lines(const struct wave_system *system)
{
    return system->has_walls || system->rotates;
}

bool wave_rebase(struct wave_solver *solver, int64_t base)
{
    solver->clock.base = base;
    return solver->ops->set_clock(solver);
}

bool wave_move(struct wave_solver *solver, int64_t stage)
{
    bool moves = solver->system.potential_moves || solver->system.coupling_moves;
    return !moves || solver->ops->move(solver, stage);
}

bool wave_move_to(struct wave_solver *solver, double time)
{
    if (!solver->system.potential_moves && !solver->system.coupling_moves)
        return true;
    solver->clock = (struct wave_clock){.start = time};
    return wave_rebase(solver, 0) && wave_move(solver, 0);
}

bool wave_plain_set_step(struct wave_solver *solver, double step)
{
    const struct wave_system *system = &solver->system;
    solver->step = step;
    for (int axis = 0; axis < system->grid.dimensions; axis++) {
        struct wave_task task = {{1, wave_drift_count(&system->scheme), wave_line_length(system, axis)},
                                 system->members,
                                 .axis = axis,
                                 .number = step};
        if (!solver->ops->apply(solver, WAVE_TABULATE_DRIFT, &task))
            return false;
    }
    return !system->kick_factors || wave_apply(solver, WAVE_TABULATE_KICK, (struct wave_task){.number = step});
}

bool wave_plain_kick(struct wave_solver *solver, int64_t stage)
{
    return wave_move(solver, stage) && wave_apply(solver, WAVE_KICK, (struct wave_task){.stage = stage});
}

static bool boost(struct wave_solver *solver, int axis, int64_t stage, double sign)
{
    bool is_needed = solver->system.has_walls && solver->system.rotates && axis < 2;
    return !is_needed ||
           wave_apply(solver, WAVE_BOOST, (struct wave_task){.axis = axis, .stage = stage, .number = sign});
}

static bool drift_along(struct wave_solver *solver, int axis, int64_t stage)
{
    struct wave_task task = over_lines(solver, axis);
    task.from = task.to = solver->system.psi;
    task.stage = stage;
    return boost(solver, axis, stage, -1) && filter_lines(solver, WAVE_DRIFT_LINES, &task) &&
           solver->ops->apply(solver, WAVE_SCATTER, &task) && boost(solver, axis, stage, 1);
}

bool wave_plain_drift(struct wave_solver *solver, int64_t stage)
{
    const struct wave_system *system = &solver->system;
    if (!goes_by_lines(system))
        return filter_whole(solver, WAVE_DRIFT_WHOLE, (struct wave_task){.to = system->psi, .stage = stage});
    bool ok = !system->rotates || drift_along(solver, 1, stage);
    for (int axis = 0; ok && axis < system->grid.dimensions; axis++)
        ok = drift_along(solver, axis, stage);
    return ok;
}

bool wave_plain_leapfrog(struct wave_solver *solver, int64_t first, int64_t end)
{
    bool ok = wave_rebase(solver, first);
    for (int64_t stage = 0; ok && stage < end - first; stage++)
        ok = wave_plain_kick(solver, stage) && wave_plain_drift(solver, stage);
    return ok && (end < solver->clock.stages || wave_plain_kick(solver, end - first));
}

bool wave_plain_sum_spectrum(struct wave_solver *solver, const void *psi, int axis, struct tally *totals)
{
    struct wave_task task = over_lines(solver, axis);
    task.from = psi;
    return gather_and_transform(solver, &task) && solver->ops->sum(solver, WAVE_SUM_SPECTRUM, &task, totals);
}

bool wave_sum_current_along(struct wave_solver *solver, const void *psi, int axis, struct tally *totals)
{
    struct wave_task task = over_lines(solver, axis);
    task.from = psi;
    return filter_lines(solver, WAVE_DIFFERENTIATE_LINES, &task) &&
           solver->ops->sum(solver, WAVE_SUM_CURRENT, &task, totals);
}

static bool add_energy_along(struct wave_solver *solver, int axis, double series, const void *from, void *to)
{
    struct wave_task task = over_lines(solver, axis);
    task.from = from;
    task.to = to;
    task.number = series;
    task.choice = axis > 0 || series == COSINES;
    return filter_lines(solver, WAVE_ENERGY_OF_LINES, &task) && solver->ops->apply(solver, WAVE_SCATTER, &task);
}

bool wave_hamiltonian(struct wave_solver *solver, const void *psi, const void *from, void *to)
{
    const struct wave_system *system = &solver->system;
    struct wave_task task = {.to = to, .from = from, .other = psi};
    bool ok = goes_by_lines(system) ||
              (wave_apply(solver, WAVE_COPY, task) && filter_whole(solver, WAVE_KINETIC_WHOLE, task));
    for (int axis = 0; ok && goes_by_lines(system) && axis < system->grid.dimensions; axis++) {
        bool needs_adjoint = system->has_walls && system->rotates && axis < 2;
        ok = add_energy_along(solver, axis, SINES, from, to) &&
             (!needs_adjoint || add_energy_along(solver, axis, COSINES, from, to));
    }
    return ok && wave_apply(solver, WAVE_ADD_POTENTIAL_TERM, task);
}

/* In place, along every axis. There and back has no gain. */
static bool sine_transform(struct wave_solver *solver, void *array, int sign)
{
    bool ok = true;
    for (int axis = 0; ok && axis < solver->system.grid.dimensions; axis++) {
        struct wave_task task = over_lines(solver, axis);
        task.from = task.to = array;
        ok = solver->ops->apply(solver, sign == WAVE_FORWARD ? WAVE_GATHER : WAVE_GATHER_SINES, &task) &&
             solver->ops->transform(solver, solver->system.work, axis, sign) &&
             solver->ops->apply(solver, sign == WAVE_FORWARD ? WAVE_SCATTER_SINES : WAVE_SCATTER_ODD_PART, &task);
    }
    return ok;
}

static bool damp_in_wavenumber(struct wave_solver *solver, struct wave_task task)
{
    task.number = solver->system.has_walls ? 1 : (double)solver->system.grid.size;
    if (!solver->system.has_walls)
        return filter_whole(solver, WAVE_DAMP_IN_WAVENUMBER, task);
    return sine_transform(solver, task.to, WAVE_FORWARD) && wave_apply(solver, WAVE_DAMP_IN_WAVENUMBER, task) &&
           sine_transform(solver, task.to, WAVE_BACK);
}

bool wave_precondition(struct wave_solver *solver, const void *psi, const void *from, void *to,
                       const struct tally *typical_rates)
{
    struct wave_task first = {.to = to, .from = from, .other = psi, .given = typical_rates};
    struct wave_task in_place = {.to = to, .from = to, .other = psi, .given = typical_rates};
    return wave_apply(solver, WAVE_DAMP_IN_SPACE, first) && damp_in_wavenumber(solver, in_place) &&
           wave_apply(solver, WAVE_DAMP_IN_SPACE, in_place);
}
