/* Which of a slice's axes to draw, and how. */
#include "formats/plot/figure.h"

/* By a sample that is spread over the view. The step is irrational, so that it keeps in step with no axis. */
static bool has_values(const struct array_view *view)
{
    enum { SAMPLES = 64 };
    const double golden_ratio = 0.6180339887498949;
    for (int i = 0; i < SAMPLES; i++) {
        double value[2];
        int64_t element = (int64_t)(fmod(i * golden_ratio, 1) * (double)array_elements(&view->layout));
        if (array_view_read_doubles(view, element, 1, value) && !isnan(value[0]))
            return true;
    }
    return false;
}

/* A point of a sweep that has failed holds only NaN. */
static int64_t first_with_values(const struct slice *slice, int axis)
{
    enum { MOST_TRIED = 1000 };
    for (int64_t index = 0; index < LESSER(slice->view.layout.shape[axis], MOST_TRIED); index++) {
        struct array_view point = slice->view;
        array_view_pick(&point, axis, index);
        if (has_values(&point))
            return index;
    }
    return 0;
}

static void drop_one_axis(struct slice *slice)
{
    const struct array_layout *layout = &slice->view.layout;
    int time = slice_find_axis(slice, AXIS_TIME);
    int state = slice_find_axis(slice, AXIS_STATE);
    int sweep = slice_find_axis(slice, AXIS_SWEEP);
    if (time >= 0)
        slice_pick(slice, time, layout->shape[time] - 1);
    else if (state >= 0)
        slice_pick(slice, state, 0);
    else if (sweep >= 0)
        slice_pick(slice, sweep, first_with_values(slice, sweep));
    else
        slice_pick(slice, layout->rank - 1, layout->shape[layout->rank - 1] / 2);
}

/* Leaves one axis or two. Those with a single point go first, since there is nothing to see along them. */
static void drop_spare_axes(struct slice *slice, int wanted)
{
    const struct array_layout *layout = &slice->view.layout;
    if (layout->rank == 0 && slice->picked_count > 0)
        slice_restore_axis(slice);
    for (int axis = 0; axis < layout->rank && layout->rank > wanted;) {
        if (layout->shape[axis] == 1)
            slice_pick(slice, axis, 0);
        else
            axis++;
    }
    while (layout->rank > 2)
        drop_one_axis(slice);
}

/* Curves run along the second axis. They should be one for each state, along the sweep; or along the longer of two
 * sweeps. */
static bool reads_better_transposed(const struct slice *slice)
{
    const struct array_layout *layout = &slice->view.layout;
    if (layout->rank != 2 || axis_kind(slice->axes[0].name) != AXIS_SWEEP || layout->shape[1] > MOST_CURVES)
        return false;
    enum axis_kind second = axis_kind(slice->axes[1].name);
    return second == AXIS_STATE || (second == AXIS_SWEEP && layout->shape[0] > layout->shape[1]);
}

/* An empty slice is drawn as a curve of no points along its last axis. */
static void make_empty_curve(struct slice *slice)
{
    slice->axes[0] = slice->axes[slice->view.layout.rank - 1];
    slice->view.layout.rank = 1;
    slice_cut(slice, 0, 0, 0, 1);
}

bool is_map(const struct slice *slice, enum plot_kind kind)
{
    if (slice->view.layout.rank < 2 || kind != PLOT_AUTO)
        return slice->view.layout.rank == 2 && kind == PLOT_MAP;
    enum axis_kind first = axis_kind(slice->axes[0].name);
    return first == AXIS_POSITION || first == AXIS_WAVENUMBER || slice->view.layout.shape[0] > MOST_CURVES;
}

bool choose_axes(struct slice *slice, enum plot_kind kind, struct error *error)
{
    if (array_elements(&slice->view.layout) == 0) {
        make_empty_curve(slice);
        return true;
    }
    drop_spare_axes(slice, kind == PLOT_MAP ? 2 : 1);
    if (kind != PLOT_MAP && reads_better_transposed(slice))
        slice_transpose(slice);
    if (slice->view.layout.rank == 0)
        return fail(error, ERROR_MALFORMED, "%s is a single number, with no axis to draw it along. Take it as .json.",
                    slice->name);
    return slice->view.layout.rank == 2 || kind != PLOT_MAP ||
           fail(error, ERROR_MALFORMED, "A map needs two axes, and this slice of %s has only %s. Leave kind out.",
                slice->name, slice->axes[0].name);
}
