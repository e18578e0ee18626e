#include "sim/grid/grid.h"

#include "sim/limits.h"

const char *const axis_names[3] = {"x", "y", "z"};

struct grid_spec {
    struct per_axis points, min, max;
};

const struct key grid_keys[] = {
    {"points", &KEY_PER_AXIS, offsetof(struct grid_spec, points), .required = true, .whole = true, .least = 1,
     .most = GRID_MOST_POINTS_ON_AXIS, .help = "How many points, or cells, each axis has. One number makes a 1D grid."},
    {"min", &KEY_PER_AXIS, offsetof(struct grid_spec, min), .fallback = "0", .help = "Where each axis begins."},
    {"max", &KEY_PER_AXIS, offsetof(struct grid_spec, max), .required = true, .help = "Where each axis ends."},
    {0},
};

bool grid_check_axes(const struct grid *grid, const struct per_axis *numbers, const char *pointer, struct error *error)
{
    if (numbers->count != 0 && numbers->count != grid->dimensions)
        return fail_at(error, pointer, "This has %d numbers, but the grid is %dD. Give one for each of its axes.",
                       numbers->count, grid->dimensions);
    return true;
}

static bool set_axis(struct grid *grid, int axis, const struct grid_spec *spec, const char *pointer,
                     struct error *error)
{
    double min = spec->min.value[axis];
    double max = spec->max.value[axis];
    double spacing = (max - min) / spec->points.value[axis];
    if (max <= min)
        return fail_at(error, pointer, "Along %s, max is %g, but it must be above min, which is %g.", axis_names[axis],
                       max, min);
    if (!isnormal(spacing * spacing * spacing) || spacing < 1e-13 * fmax(fabs(min), fabs(max)))
        return fail_at(error, pointer,
                       "Along %s, a spacing of %g cannot be computed with at %g. Change the units or "
                       "the origin.",
                       axis_names[axis], spacing, max);
    grid->points[axis] = (int64_t)spec->points.value[axis];
    grid->min[axis] = min;
    grid->max[axis] = max;
    grid->spacing[axis] = spacing;
    grid->cell_volume *= spacing;
    return true;
}

static bool read_grid(struct reader *reader, const struct key *key, cJSON *value, void *target)
{
    struct grid_spec spec = {0};
    if (!KEY_OBJECT.read(reader, key, value, &spec))
        return false;

    struct grid *grid = target;
    *grid = (struct grid){.dimensions = GREATER(spec.points.count, 1), .points = {1, 1, 1}, .cell_volume = 1};
    const char *here = reader->pointer->data;
    const char *max_pointer = arena_printf(reader->arena, "%s/max", here);
    if (!grid_check_axes(grid, &spec.min, arena_printf(reader->arena, "%s/min", here), reader->error) ||
        !grid_check_axes(grid, &spec.max, max_pointer, reader->error))
        return false;
    for (int axis = 0; axis < grid->dimensions; axis++)
        if (!set_axis(grid, axis, &spec, max_pointer, reader->error))
            return false;

    double size = (double)grid->points[0] * (double)grid->points[1] * (double)grid->points[2];
    if (size > GRID_MOST_POINTS)
        return fail_at(reader->error, arena_printf(reader->arena, "%s/points", here),
                       "The grid has %g points, and the limit is %g. Use fewer.", size, GRID_MOST_POINTS);
    grid->size = (int64_t)size;
    return true;
}

const struct key_kind KEY_GRID = {"an object", read_grid, FORM_OBJECT};

void grid_store_coordinates(const struct grid *grid, int64_t stride, const char *const names[3], const char *unit,
                            struct results *results)
{
    for (int axis = 0; axis < grid->dimensions; axis++) {
        struct array array = {names[axis], unit, "Position along the axis"};
        array_add_axis(&array, names[axis], grid_thinned_points(grid, axis, stride));
        struct result *result = results_add(results, &array);
        for (int64_t j = 0; j < grid->points[axis]; j += stride)
            result_append_one(result, grid_coordinate(grid, axis, j));
    }
}

void grid_add_axes(const struct grid *grid, int64_t stride, const char *const names[3], struct array *array)
{
    for (int axis = 0; axis < grid->dimensions; axis++)
        array_add_axis(array, names[axis], grid_thinned_points(grid, axis, stride));
}

double grid_coordinate_bytes(const struct grid *grid, int64_t stride)
{
    double points = 0;
    for (int axis = 0; axis < grid->dimensions; axis++)
        points += (double)grid_thinned_points(grid, axis, stride);
    return sizeof(double) * points;
}
