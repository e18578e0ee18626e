/* A field that is a result array of another job. */
#include "base/suggestion.h"
#include "sim/grid/field_data.h"
#include "sim/grid/grid.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

/* Of the spacing. Any two grids that are this close give the same results. */
#define CLOSE_ENOUGH 1e-6

/* An array as it is being cut, and its coordinates alike. */
struct selection {
    const struct field_loading *loading;
    const struct source *source;
    struct mapped_array cut;
    bool is_picked[ARRAY_MOST_AXES];
};

int field_axis_named(const char *name)
{
    for (int axis = 0; axis < 3; axis++)
        if (name[0] == axis_names[axis][0] && (name[1] == '\0' || strcmp(name + 1, "_full") == 0))
            return axis;
    return -1;
}

bool field_axis_is_a_choice(const char *name)
{
    return strncmp(name, "sweep_", strlen("sweep_")) == 0 || strcmp(name, "state") == 0;
}

bool grid_has_point_at(const struct grid *grid, int axis, int64_t j, double coordinate, double rounding)
{
    double reach = fmax(fabs(grid->min[axis]), fabs(grid->max[axis]));
    /* However coarse the rounding, a grid that is shifted by half a spacing must not pass. */
    double tolerance = fmin(CLOSE_ENOUGH * grid->spacing[axis] + rounding * reach, grid->spacing[axis] / 4);
    return fabs(coordinate - grid_coordinate(grid, axis, j)) <= tolerance;
}

bool field_check_points(const struct field_loading *loading, int axis, struct axis_points points)
{
    const struct grid *grid = loading->grid;
    int64_t last = grid->points[axis] - 1;
    if (points.count == last + 1 && grid_has_point_at(grid, axis, 0, points.first, points.rounding) &&
        grid_has_point_at(grid, axis, last, points.last, points.rounding))
        return true;
    const char *advice = "Give both jobs the same grid, with the same kind of boundaries.";
    if (points.count <= last && grid_has_point_at(grid, axis, 0, points.first, points.rounding))
        advice = "Give both jobs the same grid, and have that one store its arrays with \"output\": {\"stride\": 1}.";
    return fail_at(loading->error, loading->field->pointer,
                   "%s has %" PRId64 " points along %s, from %.9g to %.9g, but this grid has %" PRId64
                   " along %s, from %.9g to %.9g. Values are not interpolated. %s",
                   source_name(loading->arena, &loading->field->source), points.count, points.name, points.first,
                   points.last, last + 1, axis_names[axis], grid_coordinate(grid, axis, 0),
                   grid_coordinate(grid, axis, last), advice);
}

bool field_fail_left_over(const struct field_loading *loading, const char *axis)
{
    const struct source *source = &loading->field->source;
    return fail_at(loading->error, source_pointer(loading->arena, source, "at"),
                   "%s has the axis %s, which this %dD grid lacks. Pick one index along it: \"at\": {\"%s\": 0}.",
                   source_name(loading->arena, source), axis, loading->grid->dimensions, axis);
}

static const char *pointer_of_pick(const struct field_loading *loading, const char *axis)
{
    struct buffer *pointer = buffer_new(loading->arena, BUFFER_NO_CEILING);
    buffer_add_text(pointer, source_pointer(loading->arena, &loading->field->source, "at"));
    json_pointer_add(pointer, axis);
    return pointer->data;
}

bool field_check_pick(const struct field_loading *loading, const char *axis, int64_t length, struct pick pick)
{
    return pick_count(pick, length) > 0 ||
           fail_at(loading->error, pointer_of_pick(loading, axis),
                   "This picks nothing: along %s, %s has the indices 0 to %" PRId64 ", or -%" PRId64
                   " to -1 from the end.",
                   axis, source_name(loading->arena, &loading->field->source), length - 1, length);
}

bool field_fail_no_axis(const struct field_loading *loading, const char *axis, const char *advice)
{
    if (strcmp(axis, "state") == 0)
        advice = "To take any state but the lowest, have a \"ground_state\" job store \"wavefunction\" in "
                 "output.fields, and read that.";
    return fail_at(loading->error, pointer_of_pick(loading, axis), "%s has no axis \"%.80s\". %s",
                   source_name(loading->arena, &loading->field->source), axis, advice);
}

static bool apply_pick(struct selection *selection, int axis, struct pick pick)
{
    int64_t length = selection->cut.values.shape[axis];
    if (!field_check_pick(selection->loading, selection->cut.array.axes[axis], length, pick))
        return false;
    int64_t start = pick_bound(pick.start, length);
    int64_t count = pick_count(pick, length);
    npy_input_cut(&selection->cut.values, axis, start, count, pick.step);
    if (selection->cut.coordinates[axis].first)
        npy_input_cut(&selection->cut.coordinates[axis], 0, start, count, pick.step);
    selection->is_picked[axis] = !pick.is_range;
    return true;
}

static bool apply_named_pick(struct selection *selection, const char *name, struct pick pick)
{
    struct arena *arena = selection->loading->arena;
    struct suggestion suggestion = suggestion_start(arena, name);
    for (int axis = 0; axis < selection->cut.values.rank; axis++) {
        if (strcmp(selection->cut.array.axes[axis], name) == 0)
            return apply_pick(selection, axis, pick);
        suggestion_offer(&suggestion, selection->cut.array.axes[axis]);
    }
    return field_fail_no_axis(selection->loading, name, suggestion_text(arena, &suggestion, "axes"));
}

static bool read_points(const struct selection *selection, int axis, struct axis_points *points)
{
    const struct npy_input *input = &selection->cut.coordinates[axis];
    struct numbers coordinates;
    if (!npy_input_numbers(input, selection->loading->arena, 0, &coordinates, selection->loading->error))
        return false;
    if (coordinates.count == 0)
        return field_fail_left_over(selection->loading, selection->cut.array.axes[axis]);
    *points = (struct axis_points){selection->cut.array.axes[axis], coordinates.count, coordinates.values[0],
                                   coordinates.values[coordinates.count - 1],
                                   4 * (input->element_size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON)};
    return true;
}

/* Time goes on from the other job's end, which the snapshot need not be at. */
static bool take_last_time(struct selection *selection, int axis, struct field_data *data)
{
    const struct field_loading *loading = selection->loading;
    struct axis_points time;
    if (!apply_pick(selection, axis, (struct pick){.start = -1}) || !read_points(selection, axis, &time))
        return false;
    double end = data->end_of_job.value;
    if (data->end_of_job.given && fabs(time.first - end) > CLOSE_ENOUGH * fabs(end) &&
        strcmp(loading->field->pointer, "/initial") == 0 &&
        json_get_number(json_get(loading->job->spec, "time"), "start", end) == end)
        data->warning = arena_printf(loading->arena,
                                     "The initial field is %s at t = %.9g, but this run starts at that job's end, "
                                     "%.9g. Set time.start to go on from the snapshot's own time.",
                                     source_name(loading->arena, selection->source), time.first, end);
    return true;
}

/* The axes of space that are left are the grid's, in order. So a plane of a 3D array can fill a 2D grid. */
static bool match_axes(struct selection *selection, struct field_data *data)
{
    const struct field_loading *loading = selection->loading;
    int matched[ARRAY_MOST_AXES];
    int count = 0;
    for (int axis = 0; axis < selection->cut.values.rank; axis++) {
        const char *name = selection->cut.array.axes[axis];
        if (strcmp(name, "t") == 0 && !take_last_time(selection, axis, data))
            return false;
        if (selection->is_picked[axis])
            continue;
        if (field_axis_named(name) < 0 && !field_axis_is_a_choice(name))
            return fail_at(loading->error, source_pointer(loading->arena, selection->source, "array"),
                           "%s lies along %s, and not on a grid in space. Choose another array.",
                           source_name(loading->arena, selection->source), name);
        if (field_axis_named(name) < 0 || count == loading->grid->dimensions)
            return field_fail_left_over(loading, name);
        matched[count++] = axis;
    }
    if (count < loading->grid->dimensions)
        return fail_at(loading->error, selection->source->pointer, "%s is %dD here, but this grid is %dD.",
                       source_name(loading->arena, selection->source), count, loading->grid->dimensions);
    for (int i = 0; i < count; i++) {
        struct axis_points points;
        if (!read_points(selection, matched[i], &points) || !field_check_points(loading, i, points))
            return false;
    }
    return true;
}

static double temperature_shift(const char *array_unit, const struct job *job)
{
    const char *unit = json_get_string(job->spec, "temperature_unit", "");
    if (strcmp(array_unit, "°C") == 0 && strcmp(unit, "K") == 0)
        return ZERO_CELSIUS;
    return strcmp(array_unit, "K") == 0 && strcmp(unit, "C") == 0 ? -ZERO_CELSIUS : 0;
}

bool field_load_result(const struct field_loading *loading, const struct field_origin *origin, struct field_data *data)
{
    const struct source *source = &loading->field->source;
    data->end_of_job = field_end_of_job(loading, &origin->job);
    data->is_pending = origin->is_pending;
    if (data->is_pending)
        return field_check_early(loading, &origin->job, source->array);

    struct selection selection = {loading, source, origin->mapped};
    for (size_t i = 0; i < source->at.count; i++)
        if (!apply_named_pick(&selection, source->at.names[i], ((const struct pick *)source->at.items)[i]))
            return false;
    return match_axes(&selection, data) && npy_input_numbers(&selection.cut.values, loading->arena,
                                                             temperature_shift(origin->mapped.array.unit, loading->job),
                                                             &data->numbers, loading->error);
}
