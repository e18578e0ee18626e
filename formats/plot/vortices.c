/* A list of vortices as dots in the plane, true to shape and coloured by the sign of their charge. */
#include "formats/plot/figure.h"

#include <string.h>

enum { X, Y, CHARGE, COLUMNS };
enum { MOST_VORTICES = 100000 };

/* In em. */
#define LEGEND_MARGIN 9.0
#define DOT_RADIUS 0.35

bool lists_vortices(const struct slice *slice)
{
    const struct array_layout *layout = &slice->view.layout;
    return layout->rank == 2 && strcmp(slice->axes[1].name, "vortex_column") == 0 && layout->shape[1] == COLUMNS;
}

/* Widens one of the scales about its middle, so that a length takes as many pixels along both. */
static void equalise(struct scale *scales, struct box frame)
{
    const int pixels[] = {frame.width, frame.height};
    long double per_pixel =
        fmaxl((scales[X].high - scales[X].low) / pixels[X], (scales[Y].high - scales[Y].low) / pixels[Y]);
    for (int axis = X; axis <= Y; axis++) {
        long double middle = (scales[axis].low + scales[axis].high) / 2;
        scales[axis].low = middle - per_pixel * pixels[axis] / 2;
        scales[axis].high = middle + per_pixel * pixels[axis] / 2;
    }
}

static void draw_dot(struct figure *figure, double x, double y, double charge)
{
    set_colour(figure->cairo, charge > 0 ? COLOUR_ORANGE : COLOUR_BLUE);
    cairo_arc(figure->cairo, x, y, DOT_RADIUS * figure->em, 0, 2 * M_PI);
    cairo_fill(figure->cairo);
}

static void draw_legend(struct figure *figure)
{
    double em = figure->em;
    double left = figure->frame.left + figure->frame.width + 1.2 * em;
    double y = figure->frame.top + em / 2;
    draw_text(figure, (struct text){"charge", left, y});
    for (int sign = 1; sign >= -1; sign -= 2) {
        y += 1.6 * em;
        draw_dot(figure, left + DOT_RADIUS * em, y, sign);
        draw_text(figure, (struct text){sign > 0 ? "positive" : "negative", left + 1.3 * em, y, .is_muted = true});
    }
}

bool draw_vortices(struct figure *figure)
{
    thin_axis(&figure->slice, 0, MOST_VORTICES);
    int64_t count = figure->slice.view.layout.shape[0];
    double(*rows)[COLUMNS] = arena_alloc(&figure->arena, (size_t)count * sizeof *rows);
    struct span spans[] = {EMPTY_SPAN, EMPTY_SPAN};
    for (int64_t i = 0; i < count; i++) {
        if (!read_values(figure, &figure->slice.view, PART_REAL, i * COLUMNS, COLUMNS, rows[i]))
            return false;
        span_add(&spans[X], rows[i][X]);
        span_add(&spans[Y], rows[i][Y]);
    }
    struct box frame = figure->frame = frame_with_margin(figure, LEGEND_MARGIN);
    struct scale scales[] = {{.name = "x", .unit = ""}, {.name = "y", .unit = ""}};
    for (int axis = X; axis <= Y; axis++)
        scale_fit(&scales[axis], spans[axis], 0.1);
    equalise(scales, frame);

    draw_axis(figure, frame, SIDE_BOTTOM, &scales[X], true);
    draw_axis(figure, frame, SIDE_LEFT, &scales[Y], true);
    for (int64_t i = 0; i < count; i++)
        if (!isnan(rows[i][X] + rows[i][Y]))
            draw_dot(figure, frame.left + scale_place(&scales[X], rows[i][X]) * frame.width,
                     frame.top + (1 - scale_place(&scales[Y], rows[i][Y])) * frame.height, rows[i][CHARGE]);
    draw_outline(figure, frame);
    draw_legend(figure);
    if (spans[X].low > spans[X].high)
        draw_no_values(figure);
    return true;
}
