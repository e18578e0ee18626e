/* From a query such as ?t=-1&x=0:64:2 to a slice of one of a job's arrays. */
#include "api/results.h"
#include "base/suggestion.h"

#include "formats/pick.h"
#include "sim/manifest.h"

#include <inttypes.h>
#include <string.h>

static bool fail_no_array(struct request *request, const struct stored *stored, const char *name)
{
    enum job_state state = request->job.record.state;
    struct suggestion suggestion = suggestion_start(&request->arena, name);
    for (const cJSON *array = stored->arrays->child; array; array = array->next)
        suggestion_offer(&suggestion, json_get_string(array, "name", ""));
    const char *hint = stored->arrays->child ? suggestion_text(&request->arena, &suggestion, "arrays") : "It has none.";
    if (state == JOB_DONE)
        return fail(&request->error, ERROR_NOT_FOUND, "The job has no array \"%.80s\". %s", name, hint);
    return fail(&request->error, ERROR_CONFLICT, "Job %" PRId64 " is %s, and has no array \"%.80s\" so far. %s",
                request->id, job_state_names[state], name, hint);
}

static bool open_array(struct request *request, const struct stored *stored, const char *name, struct array *array,
                       struct array_view *view)
{
    const cJSON *entry = stored_array(stored, name);
    if (!entry)
        return fail_no_array(request, stored, name);
    *array = array_described(entry);
    if (!array_view_open(view, &request->arena, array_path(&request->arena, stored->directory, name),
                         array->layout.rank > 0 ? array->layout.shape[0] : ALL_ROWS, &request->error))
        return fail_unreadable(request);
    /* A sweep that is not done may be short along any axis. */
    for (int axis = 1; axis < LESSER(view->layout.rank, array->layout.rank); axis++)
        array_view_cut(view, axis, 0, LESSER(view->layout.shape[axis], array->layout.shape[axis]), 1);
    return true;
}

/* One that has no array of its name is counted from 0. */
static bool open_axis(struct request *request, const struct stored *stored, const char *name, int64_t length,
                      struct slice_axis *axis)
{
    *axis = (struct slice_axis){name, "", array_view_of_indices(length)};
    if (!stored_array(stored, name))
        return true;
    struct array coordinates;
    if (!open_array(request, stored, name, &coordinates, &axis->coordinates))
        return false;
    axis->unit = coordinates.unit;
    return array_elements(&axis->coordinates.layout) >= length ||
           fail(&request->error, ERROR_CONFLICT, "The coordinates %s have not all been stored so far.", name);
}

static bool open_whole(struct request *request, const char *name, struct slice *slice)
{
    struct stored stored;
    struct array array;
    struct array_view view;
    if (!stored_find(request, &stored) || !open_array(request, &stored, name, &array, &view))
        return false;
    *slice = (struct slice){array.name, array.unit, array.description, view};
    for (int i = 0; i < view.layout.rank; i++) {
        if (!open_axis(request, &stored, array.axes[i], view.layout.shape[i], &slice->axes[i]))
            return false;
        slice_cut(slice, i, 0, view.layout.shape[i], 1);
    }
    return true;
}

static bool check_names(struct request *request, const struct slice *slice, const char *const *options)
{
    struct buffer *names = buffer_new(&request->arena, BUFFER_NO_CEILING);
    for (int axis = 0; axis < slice->view.layout.rank; axis++)
        buffer_add(names, &slice->axes[axis].name, sizeof(const char *));
    do
        buffer_add(names, options, sizeof *options);
    while (*options++);
    return query_check_names(request, (const char *const *)names->data);
}

static bool pick(struct request *request, struct slice *slice, int axis, struct buffer *file_name)
{
    const char *name = slice->axes[axis].name;
    int64_t length = slice->view.layout.shape[axis];
    int64_t index = 0;
    if (length == 0 && request->job.record.state == JOB_DONE)
        return fail(&request->error, ERROR_MALFORMED,
                    "%s is empty along %s, so there is no index to pick. Leave %s out.", slice->name, name, name);
    if (length == 0)
        return fail(&request->error, ERROR_CONFLICT, "Nothing has been stored along %s so far.", name);
    if (!query_integer(request, name, -length, length - 1, &index))
        return false;
    index += index < 0 ? length : 0;
    slice_pick(slice, axis, index);
    buffer_printf(file_name, "-%s%" PRId64, name, index);
    return true;
}

static bool cut(struct request *request, struct slice *slice, int axis, struct buffer *file_name)
{
    const char *name = slice->axes[axis].name;
    int64_t length = slice->view.layout.shape[axis];
    struct pick range;
    if (!pick_read_range(&range, &request->arena, query_value(request, name)))
        return fail(&request->error, ERROR_MALFORMED,
                    "%s is \"%.40s\", but a range is START:STOP:STEP in whole numbers, with a step of at least 1. Any "
                    "of them may be left out, as in %s=::2.",
                    name, query_value(request, name), name);
    int64_t start = pick_bound(range.start, length);
    slice_cut(slice, axis, start, pick_count(range, length), range.step);
    buffer_printf(file_name, "-%s%" PRId64 "to%" PRId64, name, start, pick_bound(range.stop, length));
    if (range.step > 1)
        buffer_printf(file_name, "by%" PRId64, range.step);
    return true;
}

bool slice_by_query(struct request *request, const char *name, const char *const *options, struct slice *slice,
                    struct buffer *file_name)
{
    if (!open_whole(request, name, slice) || !check_names(request, slice, options))
        return false;
    for (int axis = 0; axis < slice->view.layout.rank;) {
        const char *text = query_value(request, slice->axes[axis].name);
        bool stays = !text || strchr(text, ':');
        if (text && !(stays ? cut : pick)(request, slice, axis, file_name))
            return false;
        axis += stays;
    }
    return true;
}
