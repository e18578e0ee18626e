/* What the spec of another job tells about its results. A mistake that shows here is refused at submission, and not
 * hours later when that job is done. Where the spec leaves doubt, the field passes for now. */
#include "base/suggestion.h"
#include "sim/grid/field_data.h"
#include "sim/grid/grid.h"
#include "sim/grid/timeline.h"
#include "sim/sweep/spec.h"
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

static bool has_mode(const struct job *job, const char *mode)
{
    return strcmp(json_get_string(job->spec, "mode", "evolve"), mode) == 0;
}

static const struct pick *pick_along(const struct source *source, const char *axis)
{
    for (size_t i = 0; i < source->at.count; i++)
        if (strcmp(source->at.names[i], axis) == 0)
            return (const struct pick *)source->at.items + i;
    return NULL;
}

/* The points of a sweep may end at different times. A pick that is missing or out of range is refused elsewhere. */
static int64_t picked_point(const struct field_loading *loading, const struct list *ranges)
{
    int64_t number = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        int64_t count = ((const struct range *)ranges->items)[i].count;
        const struct pick *pick =
            pick_along(&loading->field->source, arena_printf(loading->arena, "sweep_%s", ranges->names[i]));
        number = number * count + (pick ? (pick->start % count + count) % count : 0);
    }
    return number;
}

/* The other job, or the picked point of it, as a copy that may be planned. False if that point cannot be read. */
static bool read_picked_job(const struct field_loading *loading, const struct job *whole, struct job *job)
{
    struct error ignored;
    if (whole->sweep)
        return sweep_read_point(whole, picked_point(loading, &whole->swept), job, loading->arena, &ignored);
    bool ok = job_read_with(job, loading->arena, spec_for_point(loading->arena, whole->spec), (struct constants){0},
                            &ignored);
    job->directory = whole->directory;
    return ok;
}

struct optional_number field_end_of_job(const struct field_loading *loading, const struct job *other)
{
    struct job picked;
    const struct time_span *time = target_of(read_picked_job(loading, other, &picked) ? &picked : other, "time");
    bool evolves = time && has_mode(other, "evolve");
    return (struct optional_number){evolves, evolves ? time->end : 0};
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

/* The length of an axis along which the array has whole fields side by side, or 0 if it has no such axis. */
static int64_t choices_along(const struct job *other, const struct stored_field *stored, const char *axis)
{
    for (size_t i = 0; i < other->swept.count; i++)
        if (strncmp(axis, "sweep_", strlen("sweep_")) == 0 &&
            strcmp(axis + strlen("sweep_"), other->swept.names[i]) == 0)
            return ((const struct range *)other->swept.items)[i].count;
    if (strcmp(axis, "state") != 0 || !stored->is_on_request || !has_mode(other, "ground_state"))
        return 0;
    const int64_t *states = target_of(other, "states");
    return states ? *states : 1;
}

static bool check_choices(const struct field_loading *loading, const struct job *other,
                          const struct stored_field *stored)
{
    const struct source *source = &loading->field->source;
    for (size_t i = 0; i < source->at.count; i++) {
        const char *axis = source->at.names[i];
        int64_t length = choices_along(other, stored, axis);
        if (length == 0 && field_axis_named(axis) < 0 && strcmp(axis, "t") != 0)
            return field_fail_no_axis(loading, axis, "A swept name's axis is called sweep_NAME.");
        if (length > 0 && !field_check_pick(loading, axis, length, *pick_along(source, axis)))
            return false;
    }
    for (size_t i = 0; i <= other->swept.count; i++) {
        const char *axis =
            i < other->swept.count ? arena_printf(loading->arena, "sweep_%s", other->swept.names[i]) : "state";
        if (choices_along(other, stored, axis) > 0 && !pick_along(source, axis))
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

bool field_check_early(const struct field_loading *loading, const struct job *other, const char *array)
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
    struct job picked;
    return check_choices(loading, other, stored) &&
           (stride < 1 || is_sliced || !read_picked_job(loading, other, &picked) ||
            check_grid(loading, &picked, (int64_t)stride));
}
