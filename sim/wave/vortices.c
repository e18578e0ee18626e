/* Listing the vortices of a 2D state. pointwise/vortices.h says what counts as one. */
#include "sim/wave/wave.h"

/* Where in the cell at (i, j), from 0 to 1 on each axis, ψ is zero if it is taken as bilinear. Newton's method. */
static void find_core(const struct wave_plane *plane, int64_t i, int64_t j, double at[2])
{
    enum { ITERATIONS = 8 };
    struct complex128 corner = wave_plane_at(plane, i, j);
    struct complex128 along_x = complex_subtract(wave_plane_at(plane, i + 1, j), corner);
    struct complex128 along_y = complex_subtract(wave_plane_at(plane, i, j + 1), corner);
    struct complex128 bend =
        complex_subtract(complex_subtract(wave_plane_at(plane, i + 1, j + 1), wave_plane_at(plane, i, j + 1)), along_x);
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        struct complex128 dx = complex_add(along_x, complex_scale(bend, at[1]));
        struct complex128 dy = complex_add(along_y, complex_scale(bend, at[0]));
        struct complex128 value =
            complex_add(complex_add(corner, complex_scale(dx, at[0])), complex_scale(along_y, at[1]));
        double determinant = dx.re * dy.im - dx.im * dy.re;
        if (determinant == 0)
            return;
        at[0] = fmin(fmax(at[0] - (value.re * dy.im - value.im * dy.re) / determinant, 0), 1);
        at[1] = fmin(fmax(at[1] - (dx.re * value.im - dx.im * value.re) / determinant, 0), 1);
    }
}

/* A core may lie across a periodic edge from the cell that speaks for it. */
static double place_in_box(const struct grid *grid, int axis, double index)
{
    double points = (double)grid->points[axis];
    return grid->min[axis] + fmod(index + grid->offset + points, points) * grid->spacing[axis];
}

static void list_vortices(const struct wave_plane *plane, struct buffer *found)
{
    const struct grid *grid = &plane->system->grid;
    for (int64_t i = 0; i < grid->points[0]; i++) {
        for (int64_t j = 0; j < grid->points[1]; j++) {
            double middle[2];
            int charge = wave_vortex_charge(plane, i, j, middle);
            if (charge == 0)
                continue;
            double at[2] = {middle[0] + 0.5, middle[1] + 0.5};
            if (charge == 1 || charge == -1) {
                at[0] = at[1] = 0.5;
                find_core(plane, i, j, at);
            }
            struct wave_vortex vortex = {place_in_box(grid, 0, (double)i + at[0]),
                                         place_in_box(grid, 1, (double)j + at[1]), charge};
            buffer_add(found, &vortex, sizeof vortex);
        }
    }
}

bool wave_store_vortices(struct wave_state *state, const void *psi, int64_t member)
{
    struct device *device = state->run->device;
    const struct wave_system *system = &state->solver->system;
    size_t bytes = wave_state_bytes(state) / (size_t)state->members;
    struct arena arena = {0};
    struct buffer *found = buffer_new(&arena, BUFFER_NO_CEILING);
    bool ok = true;
    if (state->tracks[member].series[SERIES_VORTEX_COUNT] > 0) {
        void *copy = arena_array(&arena, bytes, 1, device->error);
        ok = copy && device->ops->download(device, copy, (const char *)psi + (size_t)member * bytes, bytes);
        if (ok)
            list_vortices(
                &(struct wave_plane){system, copy, 0, WAVE_VORTEX_DENSITY * state->tracks[member].health.peak}, found);
    }
    struct array array = {"vortices", "", "x, y and charge of each vortex"};
    array_add_axis(&array, "vortex", (int64_t)(found->length / sizeof(struct wave_vortex)));
    array_add_axis(&array, "vortex_column", 3);
    if (ok)
        result_append(results_add(state->run->points[member].results, &array), (const void *)found->data,
                      (int64_t)(found->length / sizeof(double)));
    arena_release(&arena);
    return ok;
}
