/* A field that is a result array of another job. */
#include "base/files.h"
#include "base/text.h"
#include "sim/grid/field_data.h"
#include "sim/grid/grid.h"
#include "sim/manifest.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#define ZERO_CELSIUS 273.15

/* Of the spacing. Any two grids that are this close give the same results. */
#define CLOSE_ENOUGH 1e-6

/* An array with the coordinates of its axes of space and time, which are cut alike. */
struct selection {
    const struct field_loading *loading;
    const struct source *source;
    struct array array;
    struct npy_input values, coordinates[ARRAY_MOST_AXES];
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

static bool find_array(struct selection *selection, const cJSON *manifest)
{
    const struct field_loading *loading = selection->loading;
    const struct source *source = selection->source;
    struct suggestion suggestion = suggestion_start(loading->arena, source->array);
    const cJSON *entry = NULL;
    cJSON_ArrayForEach(entry, json_get(manifest, "arrays"))
    {
        selection->array = array_described(entry);
        if (strcmp(selection->array.name, source->array) == 0)
            return true;
        suggestion_offer(&suggestion, selection->array.name);
    }
    return fail_at(loading->error, source_pointer(loading->arena, source, "array"),
                   "Job %" PRId64 " has no array \"%s\". %s", source->job, source->array,
                   suggestion_text(loading->arena, &suggestion, "arrays"));
}

static bool open_array(struct selection *selection, const char *directory)
{
    struct arena *arena = selection->loading->arena;
    struct error *error = selection->loading->error;
    const struct array *array = &selection->array;
    bool ok = npy_input_open(&selection->values, arena, array_path(arena, directory, array->name), error) &&
              (selection->values.rank == array->layout.rank || fail(error, ERROR_SYSTEM, "Its rank is wrong."));
    for (int axis = 0; ok && axis < array->layout.rank; axis++) {
        struct npy_input *coordinates = &selection->coordinates[axis];
        if (field_axis_named(array->axes[axis]) < 0 && strcmp(array->axes[axis], "t") != 0)
            continue;
        ok = npy_input_open(coordinates, arena, array_path(arena, directory, array->axes[axis]), error) &&
             ((coordinates->rank == 1 && coordinates->shape[0] == selection->values.shape[axis]) ||
              fail(error, ERROR_SYSTEM, "It does not match its axis %s.", array->axes[axis]));
    }
    return ok || fail_at(error, selection->source->pointer, "%s cannot be read. %s",
                         source_name(arena, selection->source), error->detail);
}

/* As in Python, a negative bound counts from the end, and one that is out of range stops at the edge. */
static int64_t clamp_bound(int64_t bound, int64_t length)
{
    return bound < 0 ? GREATER(bound + length, 0) : LESSER(bound, length);
}

static bool apply_pick(struct selection *selection, int axis, struct pick pick, const char *pointer)
{
    int64_t length = selection->values.shape[axis];
    int64_t start = clamp_bound(pick.start, length);
    int64_t stop = pick.is_range ? clamp_bound(pick.stop, length) : start + 1;
    if (stop <= start || (!pick.is_range && (pick.start < -length || pick.start >= length)))
        return fail_at(
            selection->loading->error, pointer,
            "This picks nothing: along %s, %s has the indices 0 to %" PRId64 ", or -%" PRId64 " to -1 from the end.",
            selection->array.axes[axis], source_name(selection->loading->arena, selection->source), length - 1, length);
    int64_t count = pick.is_range ? (stop - start - 1) / pick.step + 1 : 1;
    npy_input_cut(&selection->values, axis, start, count, pick.step);
    if (selection->coordinates[axis].first)
        npy_input_cut(&selection->coordinates[axis], 0, start, count, pick.step);
    selection->is_picked[axis] = !pick.is_range;
    return true;
}

static bool apply_named_pick(struct selection *selection, const char *name, struct pick pick)
{
    struct arena *arena = selection->loading->arena;
    struct buffer *pointer = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(pointer, source_pointer(arena, selection->source, "at"));
    json_pointer_add(pointer, name);
    struct suggestion suggestion = suggestion_start(arena, name);
    for (int axis = 0; axis < selection->values.rank; axis++) {
        if (strcmp(selection->array.axes[axis], name) == 0)
            return apply_pick(selection, axis, pick, pointer->data);
        suggestion_offer(&suggestion, selection->array.axes[axis]);
    }
    return fail_at(selection->loading->error, pointer->data, "%s has no axis \"%.80s\". %s",
                   source_name(arena, selection->source), name, suggestion_text(arena, &suggestion, "axes"));
}

static bool read_points(const struct selection *selection, int axis, struct axis_points *points)
{
    const struct npy_input *input = &selection->coordinates[axis];
    struct numbers coordinates;
    if (!npy_input_numbers(input, selection->loading->arena, 0, &coordinates, selection->loading->error))
        return false;
    if (coordinates.count == 0)
        return field_fail_left_over(selection->loading, selection->array.axes[axis]);
    *points = (struct axis_points){selection->array.axes[axis], coordinates.count, coordinates.values[0],
                                   coordinates.values[coordinates.count - 1],
                                   4 * (input->element_size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON)};
    return true;
}

/* Time goes on from the other job's end, which the snapshot need not be at. */
static bool take_last_time(struct selection *selection, int axis, struct field_data *data)
{
    const struct field_loading *loading = selection->loading;
    struct axis_points time;
    if (!apply_pick(selection, axis, (struct pick){.start = -1}, selection->source->pointer) ||
        !read_points(selection, axis, &time))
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
    for (int axis = 0; axis < selection->values.rank; axis++) {
        const char *name = selection->array.axes[axis];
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

bool field_load_result(const struct field_loading *loading, struct field_data *data)
{
    const struct source *source = &loading->field->source;
    struct job other;
    if (!field_read_other_job(loading, &other, data))
        return false;
    data->is_pending = source_is_pending(loading->job, source);
    if (data->is_pending)
        return field_check_early(loading, &other, source->array);

    const char *directory = source_directory(loading->arena, loading->job->directory, source->job);
    if (!file_exists(manifest_path(loading->arena, directory)))
        return fail_at(loading->error, source_pointer(loading->arena, source, "job"),
                       "The results of job %" PRId64 " are not to be had: it is not done, or is deleted.", source->job);
    const cJSON *manifest = manifest_read(loading->arena, directory, loading->error);
    struct selection *selection = arena_alloc(loading->arena, sizeof *selection);
    selection->loading = loading;
    selection->source = source;
    if (!manifest || !find_array(selection, manifest) || !open_array(selection, directory))
        return false;
    for (size_t i = 0; i < source->at.count; i++)
        if (!apply_named_pick(selection, source->at.names[i], ((const struct pick *)source->at.items)[i]))
            return false;
    return match_axes(selection, data) &&
           npy_input_numbers(&selection->values, loading->arena, temperature_shift(selection->array.unit, loading->job),
                             &data->numbers, loading->error);
}
