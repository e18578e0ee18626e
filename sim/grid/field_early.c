/* What the spec of another job tells about its results. A mistake that shows here is refused at submission, and not
 * hours later when that job is done. Where the spec leaves doubt, the field passes for now. */
#include "base/files.h"
#include "base/text.h"
#include "sim/directory.h"
#include "sim/grid/field_data.h"
#include "sim/grid/grid.h"
#include "sim/grid/timeline.h"
#include "sim/sweep/sweep.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

/* Where a key of a job's type was read to, or NULL. */
static const void *target_of(const struct job *job, const char *name)
{
    for (const struct key *key = key_from(job->type->keys); key; key = key_from(key + 1)) {
        const void *target = (const char *)job->plan + key->offset;
        if (strcmp(key->name, name) == 0 && json_get(job->spec, name))
            return key->kind == &KEY_OPTIONAL_OBJECT ? *(const void *const *)target : target;
    }
    return NULL;
}

static const struct pick *pick_along(const struct source *source, const char *axis)
{
    for (size_t i = 0; i < source->at.count; i++)
        if (strcmp(source->at.names[i], axis) == 0)
            return (const struct pick *)source->at.items + i;
    return NULL;
}

/* The points of a sweep may end at different times. A pick that is missing or out of range is refused elsewhere. */
static void turn_to_picked_point(const struct field_loading *loading, struct job *other)
{
    const struct list *ranges = &other->sweep->ranges;
    int64_t number = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        int64_t count = ((const struct range *)ranges->items)[i].count;
        const struct pick *pick =
            pick_along(&loading->field->source, arena_printf(loading->arena, "sweep_%s", ranges->names[i]));
        number = number * count + (pick ? (pick->start % count + count) % count : 0);
    }
    struct job point;
    if (sweep_read_point(other, number, &point, loading->arena, &(struct error){0}))
        *other = point;
}

bool field_read_other_job(const struct field_loading *loading, struct job *other, struct field_data *data)
{
    const struct source *source = &loading->field->source;
    const char *pointer = source_pointer(loading->arena, source, "job");
    const char *directory = source_directory(loading->arena, loading->job->directory, source->job);
    if (!file_exists(arena_printf(loading->arena, "%s/" JOB_SPEC, directory)))
        return fail_at(loading->error, pointer,
                       "Job %" PRId64 " is not in this job's directory. Copy or link its directory to " JOB_SOURCES
                       "/%" PRId64 " there.",
                       source->job, source->job);
    if (!job_load(other, loading->arena, directory, loading->error))
        return fail_at(loading->error, pointer, "The spec of job %" PRId64 " cannot be read. %s", source->job,
                       loading->error->detail);
    if (other->sweep)
        turn_to_picked_point(loading, other);
    const struct time_span *time = target_of(other, "time");
    if (time && strcmp(json_get_string(other->spec, "mode", "evolve"), "evolve") == 0)
        data->end_of_job = (struct optional_number){true, time->end};
    return true;
}

static bool is_asked_for(const struct job *other, const char *name)
{
    const cJSON *fields = json_get(json_get(other->spec, "output"), "fields");
    const cJSON *asked = NULL;
    cJSON_ArrayForEach(asked, fields)
    {
        if (cJSON_IsString(asked) && strcmp(asked->valuestring, name) == 0)
            return true;
    }
    return !fields;
}

static const struct stored_field *find_stored(const struct field_loading *loading, const struct job *other,
                                              const char *name)
{
    const struct source *source = &loading->field->source;
    struct suggestion suggestion = suggestion_start(loading->arena, name);
    for (const struct stored_field *stored = other->type->stored_fields; stored && stored->name; stored++) {
        if (stored->is_on_request && !is_asked_for(other, stored->name))
            continue;
        if (strcmp(stored->name, name) == 0)
            return stored;
        suggestion_offer(&suggestion, stored->name);
    }
    error_set(loading->error, ERROR_INVALID, source_pointer(loading->arena, source, source->file ? "file" : "array"),
              "Job %" PRId64 " will store no array \"%.100s\" on a grid%s. %s", source->job, name,
              source->file ? ", and has no input file of that name" : "",
              other->type->stored_fields ? suggestion_text(loading->arena, &suggestion, "arrays on its grid")
                                         : "Jobs of its type have no grid.");
    return NULL;
}

static bool check_sweeps(const struct field_loading *loading, const struct job *other)
{
    for (size_t i = 0; other->sweep && i < other->sweep->ranges.count; i++) {
        const char *axis = arena_printf(loading->arena, "sweep_%s", other->sweep->ranges.names[i]);
        if (!pick_along(&loading->field->source, axis))
            return field_fail_left_over(loading, axis);
    }
    return true;
}

static bool check_grid(const struct field_loading *loading, struct job *other, int64_t stride)
{
    /* Planning says where in a cell the points lie, before it fails for want of that job's own files. */
    other->machine = loading->job->machine;
    other->type->plan(other, &(struct error){0});
    const struct grid *grid = target_of(other, "grid");
    if (!grid)
        return true;
    if (grid->dimensions > loading->grid->dimensions)
        return field_fail_left_over(loading, axis_names[LESSER(loading->grid->dimensions, 2)]);
    if (grid->dimensions < loading->grid->dimensions)
        return fail_at(loading->error, loading->field->pointer, "%s is %dD, but this grid is %dD.",
                       source_name(loading->arena, &loading->field->source), grid->dimensions,
                       loading->grid->dimensions);
    for (int axis = 0; axis < LESSER(grid->dimensions, 3); axis++) {
        int64_t count = grid_thinned_points(grid, axis, stride);
        struct axis_points points = {axis_names[axis], count, grid_coordinate(grid, axis, 0),
                                     grid_coordinate(grid, axis, (count - 1) * stride), 4 * DBL_EPSILON};
        if (!field_check_points(loading, axis, points))
            return false;
    }
    return true;
}

bool field_check_early(const struct field_loading *loading, struct job *other, const char *array)
{
    const struct source *source = &loading->field->source;
    const struct stored_field *stored = find_stored(loading, other, array);
    if (!stored || source->file)
        return stored != NULL;
    /* A job that is itself still to be planned may not have chosen its stride. */
    double stride = stored->is_thinned ? json_get_number(json_get(other->spec, "output"), "stride", 0) : 1;
    bool is_sliced = false;
    for (size_t i = 0; i < source->at.count; i++)
        is_sliced |= field_axis_named(source->at.names[i]) >= 0;
    bool is_unread_point = other->sweep && json_get(other->spec, "sweep");
    return check_sweeps(loading, other) &&
           (stride < 1 || is_sliced || is_unread_point || check_grid(loading, other, (int64_t)stride));
}
