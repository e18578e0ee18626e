#include "formats/slice.h"

#include <fnmatch.h>
#include <math.h>

void slice_cut(struct slice *slice, int axis, int64_t start, int64_t count, int64_t step)
{
    array_view_cut(&slice->view, axis, start, count, step);
    array_view_cut(&slice->axes[axis].coordinates, 0, start, count, step);
}

void slice_pick(struct slice *slice, int axis, int64_t index)
{
    slice_cut(slice, axis, index, 1, 1);
    slice->picked[slice->picked_count++] = slice->axes[axis];
    array_view_pick(&slice->view, axis, 0);
    for (; axis < slice->view.layout.rank; axis++)
        slice->axes[axis] = slice->axes[axis + 1];
}

void slice_restore_axis(struct slice *slice)
{
    int axis = slice->view.layout.rank++;
    slice->view.layout.shape[axis] = 1;
    slice->axes[axis] = slice->picked[--slice->picked_count];
}

void slice_transpose(struct slice *slice)
{
    const struct slice before = *slice;
    for (int axis = 0; axis < 2; axis++) {
        slice->axes[axis] = before.axes[1 - axis];
        slice->view.layout.shape[axis] = before.view.layout.shape[1 - axis];
        slice->view.strides[axis] = before.view.strides[1 - axis];
    }
}

enum axis_kind axis_kind(const char *name)
{
    static const struct {
        const char *pattern;
        enum axis_kind kind;
    } kinds[] = {{"t", AXIS_TIME},         {"sample_t", AXIS_TIME},       {"sweep_*", AXIS_SWEEP},
                 {"[xyz]", AXIS_POSITION}, {"[xyz]_full", AXIS_POSITION}, {"k[xyz]", AXIS_WAVENUMBER},
                 {"state", AXIS_STATE}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (fnmatch(kinds[i].pattern, name, 0) == 0)
            return kinds[i].kind;
    return AXIS_OTHER;
}

int slice_find_axis(const struct slice *slice, enum axis_kind kind)
{
    for (int axis = 0; axis < slice->view.layout.rank; axis++)
        if (axis_kind(slice->axes[axis].name) == kind)
            return axis;
    return -1;
}

double slice_coordinate(const struct slice_axis *axis, int64_t index)
{
    double value[2];
    return array_view_read_doubles(&axis->coordinates, index, 1, value) ? value[0] : NAN;
}
