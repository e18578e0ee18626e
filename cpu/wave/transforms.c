#include "cpu/wave/transforms.h"

#include "cpu/cpu.h"

#include <fftw3.h>
#include <pthread.h>

/* FFTW's planner is not thread-safe. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

static void destroy_double(void *plan)
{
    pthread_mutex_lock(&planner_lock);
    fftw_destroy_plan(plan);
    pthread_mutex_unlock(&planner_lock);
}

static void destroy_single(void *plan)
{
    pthread_mutex_lock(&planner_lock);
    fftwf_destroy_plan(plan);
    pthread_mutex_unlock(&planner_lock);
}

/* Only FFTW_ESTIMATE picks the same plan, and so gives the same bits, every time. It also leaves the array alone. */
static void *make_plan(const struct wave_solver *solver, void *array, int axis, int sign)
{
    static bool has_threads;
    const struct wave_system *system = &solver->system;
    int rank = axis == WAVE_WHOLE ? system->grid.dimensions : 1;
    fftw_iodim64 axes[3];
    int64_t size = 1;
    for (int i = rank - 1; i >= 0; i--) {
        int64_t length = axis == WAVE_WHOLE ? system->grid.points[i] : wave_line_length(system, axis);
        axes[i] = (fftw_iodim64){length, size, size};
        size *= length;
    }
    int64_t count = system->members * (axis == WAVE_WHOLE ? 1 : system->grid.size / system->grid.points[axis]);
    fftw_iodim64 batch = {count, size, size};

    pthread_mutex_lock(&planner_lock);
    has_threads = has_threads || (fftw_init_threads() && fftwf_init_threads());
    fftw_plan_with_nthreads(cpu_threads_for(count * size));
    fftwf_plan_with_nthreads(cpu_threads_for(count * size));
    void *plan = system->is_single
                     ? (void *)fftwf_plan_guru64_dft(rank, axes, 1, &batch, array, array, sign, FFTW_ESTIMATE)
                     : (void *)fftw_plan_guru64_dft(rank, axes, 1, &batch, array, array, sign, FFTW_ESTIMATE);
    pthread_mutex_unlock(&planner_lock);
    arena_defer(solver->device->arena, system->is_single ? destroy_single : destroy_double, must_have(plan));
    return plan;
}

void wave_transform_on_cpu(struct wave_transforms *transforms, const struct wave_solver *solver, void *array, int axis,
                           int sign)
{
    void **plan = &transforms->plans[axis][sign == WAVE_BACK];
    if (!*plan)
        *plan = make_plan(solver, array, axis, sign);
    if (solver->system.is_single)
        fftwf_execute_dft(*plan, array, array);
    else
        fftw_execute_dft(*plan, array, array);
}
