/* Reading what is to be drawn. */
#include "formats/plot/figure.h"

#include <string.h>

void thin_axis(struct slice *slice, int axis, int64_t most)
{
    int64_t points = slice->view.layout.shape[axis];
    int64_t step = DIVIDE_UP(points, most);
    if (step > 1)
        slice_cut(slice, axis, 0, DIVIDE_UP(points, step), step);
}

static double part_of(enum plot_part part, double re, double im)
{
    switch (part) {
    case PART_ABS:
        return hypot(re, im);
    case PART_IMAG:
        return im;
    case PART_PHASE:
        return atan2(im, re);
    default:
        return re;
    }
}

bool read_values(struct figure *figure, const struct array_view *view, enum plot_part part, int64_t first,
                 int64_t count, double *values)
{
    double numbers[2 * PIECE_ELEMENTS];
    if (!array_view_read(view, first, count, numbers))
        return fail_errno(figure->error, "Cannot read the array");
    bool is_complex = view->layout.dtype == DTYPE_COMPLEX128;
    for (int64_t i = 0; i < count; i++) {
        double value = is_complex ? part_of(part, numbers[2 * i], numbers[2 * i + 1]) : part_of(part, numbers[i], 0);
        values[i] = isfinite(value) ? value : NAN;
    }
    return true;
}

const char *axis_label(const struct slice_axis *axis)
{
    return axis_kind(axis->name) == AXIS_TIME ? "t" : axis->name;
}

bool fit_coordinates(struct figure *figure, int axis, double spacings, struct scale *scale)
{
    const struct slice_axis *along = &figure->slice.axes[axis];
    int64_t points = along->coordinates.layout.shape[0];
    struct span span = EMPTY_SPAN;
    for (int64_t first = 0; first < points; first += PIECE_ELEMENTS) {
        double coordinates[PIECE_ELEMENTS];
        int64_t count = LESSER(points - first, PIECE_ELEMENTS);
        if (!read_values(figure, &along->coordinates, PART_REAL, first, count, coordinates))
            return false;
        for (int64_t i = 0; i < count; i++)
            span_add(&span, coordinates[i]);
    }
    *scale = (struct scale){.name = axis_label(along), .unit = along->unit};
    scale_fit(scale, span, spacings / (double)GREATER(points - 1, 1));
    return true;
}

struct scale value_scale(struct figure *figure, enum plot_part part)
{
    static const char *const around[][2] = {[PART_AUTO] = {"", ""},
                                            [PART_ABS] = {"|", "|"},
                                            [PART_REAL] = {"Re ", ""},
                                            [PART_IMAG] = {"Im ", ""},
                                            [PART_PHASE] = {"phase of ", ""}};
    const struct plot_options *options = figure->options;
    const struct slice *slice = &figure->slice;
    bool is_phase = part == PART_PHASE || (part == PART_AUTO && strcmp(slice->name, "phase") == 0);
    return (struct scale){
        .log = options->log,
        .is_angle = is_phase && !options->log && isnan(options->min) && isnan(options->max),
        .name = arena_printf(&figure->arena, "%s%s%s", around[part][0], slice->name, around[part][1]),
        .unit = is_phase ? "rad" : slice->unit,
    };
}
