/* A wave's tasks as kernels. */
#include "gpu/wave/solver.cuh"

static __device__ wave_place place_at(const wave_task &task, int64_t member, int64_t index)
{
    wave_place place = {member, member * task.box[0] * task.box[1] * task.box[2] + index};
    unravel(task.box, index, place.j);
    return place;
}

bool wave_apply_on_gpu(wave_solver *solver, wave_action action, const wave_task *given)
{
    wave_system system = solver->system;
    wave_task task = *given;
    int64_t size = task.box[0] * task.box[1] * task.box[2];
    switch (action) {
#define LAUNCH(name, function)                                        \
    case name:                                                        \
        return gpu_for_each(                                          \
            gpu_solver_of(solver)->gpu, size,                         \
            [=] __device__(int64_t index) {                           \
                wave_place place = place_at(task, blockIdx.y, index); \
                function(&system, &task, &place);                     \
            },                                                        \
            task.members);
        WAVE_ACTIONS(LAUNCH)
#undef LAUNCH
    }
    return false;
}

bool wave_sum_on_gpu(wave_solver *solver, enum wave_summation sum, const wave_task *given, tally *totals)
{
    wave_system system = solver->system;
    wave_task task = *given;
    int64_t size = task.box[0] * task.box[1] * task.box[2];
    switch (sum) {
#define LAUNCH(name, function)                                        \
    case name:                                                        \
        return gpu_tally(                                             \
            gpu_solver_of(solver)->gpu, size, totals,                 \
            [=] __device__(int64_t index, tally * own) {              \
                wave_place place = place_at(task, blockIdx.y, index); \
                function(&system, &task, &place, own);                \
            },                                                        \
            task.members);
        WAVE_SUMS(LAUNCH)
#undef LAUNCH
    }
    return false;
}
