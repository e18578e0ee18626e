/* Curves along the last axis: one, or the parts of a complex one, or one for each index of the other axis.
 *
 * Of the points in each column of pixels only the leftmost, the rightmost, the lowest and the highest are kept. The
 * line through those looks as the line through all of them would, so no peak is lost however long the curve is. */
#include "formats/plot/figure.h"

#include <string.h>

enum { MOST_POINTS = 32 * MIB, MOST_MARKED_POINTS = 32 };

struct point {
    double place, value; /* the first is along the frame, from 0 to 1 */
};

struct column {
    enum { COLUMN_EMPTY, COLUMN_GAP, COLUMN_FILLED } content;
    struct point left, right, lowest, highest;
};

struct curve {
    struct array_view view;
    enum plot_part part;
    uint32_t colour;
    const char *label;
    struct column *columns;
};

struct chart {
    struct curve curves[MOST_CURVES];
    int count;
    const char *legend_title;
    struct scale across, up;
    struct span values;
};

/* With just enough digits that neighbours differ. */
static void label_family(struct figure *figure, struct chart *chart, const double *coordinates)
{
    bool differ = false;
    for (int digits = 4; digits <= 16 && !differ; digits += 2) {
        differ = true;
        for (int i = 0; i < chart->count; i++) {
            chart->curves[i].label = number_label(&figure->arena, coordinates[i], digits);
            differ &= i == 0 || coordinates[i] == coordinates[i - 1] ||
                      strcmp(chart->curves[i].label, chart->curves[i - 1].label) != 0;
        }
    }
}

/* Of too many it takes some, evenly, with the first and the last. */
static void choose_family(struct figure *figure, struct chart *chart, enum plot_part part)
{
    const double palest = 0.88; /* any paler would be lost on white */
    const struct slice_axis *axis = &figure->slice.axes[0];
    int64_t length = figure->slice.view.layout.shape[0];
    double coordinates[MOST_CURVES];
    chart->count = length <= MOST_CURVES ? (int)length : MOST_CURVES - 1;
    for (int i = 0; i < chart->count; i++) {
        double share = (double)i / GREATER(chart->count - 1, 1);
        int64_t index = llround(share * (double)(length - 1));
        chart->curves[i] = (struct curve){figure->slice.view, part, palette_colour(PALETTE_SEQUENTIAL, palest * share)};
        array_view_pick(&chart->curves[i].view, 0, index);
        coordinates[i] = slice_coordinate(axis, index);
    }
    label_family(figure, chart, coordinates);
    chart->legend_title =
        *axis->unit ? arena_printf(&figure->arena, "%s (%s)", axis_label(axis), axis->unit) : axis_label(axis);
}

static void choose_curves(struct figure *figure, struct chart *chart)
{
    const struct slice *slice = &figure->slice;
    enum plot_part part = figure->options->part;
    bool has_parts = part == PART_AUTO && slice_is_complex(slice);
    if (has_parts && (slice->view.layout.rank == 2 || figure->options->log))
        part = single_part(figure);
    chart->up = value_scale(figure, part);
    if (slice->view.layout.rank == 2) {
        choose_family(figure, chart, part);
    } else if (has_parts && part == PART_AUTO) {
        chart->curves[chart->count++] = (struct curve){slice->view, PART_REAL, COLOUR_BLUE, "real"};
        chart->curves[chart->count++] = (struct curve){slice->view, PART_IMAG, COLOUR_ORANGE, "imag"};
        chart->curves[chart->count++] = (struct curve){slice->view, PART_ABS, COLOUR_INK, "abs"};
        chart->legend_title = "part";
    } else {
        chart->curves[chart->count++] = (struct curve){slice->view, part, COLOUR_BLUE};
    }
}

static void column_add(struct column *column, struct point point)
{
    if (column->content != COLUMN_FILLED) {
        *column = (struct column){isnan(point.value) ? COLUMN_GAP : COLUMN_FILLED, point, point, point, point};
    } else if (!isnan(point.value)) {
        column->left = point.place < column->left.place ? point : column->left;
        column->right = point.place >= column->right.place ? point : column->right;
        column->lowest = point.value < column->lowest.value ? point : column->lowest;
        column->highest = point.value > column->highest.value ? point : column->highest;
    }
}

static bool read_curve(struct figure *figure, struct chart *chart, struct curve *curve)
{
    const struct array_view *along = &figure->slice.axes[figure->slice.view.layout.rank - 1].coordinates;
    int width = figure->frame.width;
    curve->columns = arena_alloc(&figure->arena, (size_t)width * sizeof *curve->columns);
    for (int64_t first = 0; first < along->layout.shape[0]; first += PIECE_ELEMENTS) {
        double coordinates[PIECE_ELEMENTS];
        double values[PIECE_ELEMENTS];
        int64_t count = LESSER(along->layout.shape[0] - first, PIECE_ELEMENTS);
        if (!read_values(figure, along, PART_REAL, first, count, coordinates) ||
            !read_values(figure, &curve->view, curve->part, first, count, values))
            return false;
        for (int64_t i = 0; i < count; i++) {
            struct point point = {scale_place(&chart->across, coordinates[i]),
                                  chart->up.log && values[i] <= 0 ? NAN : values[i]};
            span_add(&chart->values, point.value);
            column_add(&curve->columns[pixel_at(point.place, width)], point);
        }
    }
    return true;
}

static void line_to(struct figure *figure, const struct chart *chart, struct point point)
{
    struct box frame = figure->frame;
    cairo_line_to(figure->cairo, frame.left + point.place * frame.width,
                  frame.top + (1 - scale_place(&chart->up, point.value)) * frame.height);
}

static bool has_neighbour(const struct curve *curve, int width, int column, int direction)
{
    do
        column += direction;
    while (column >= 0 && column < width && curve->columns[column].content == COLUMN_EMPTY);
    return column >= 0 && column < width && curve->columns[column].content == COLUMN_FILLED;
}

/* Where points are few, and where one has no line to show it. A line of no length, with its round ends, is a dot. */
static void trace_dots(struct figure *figure, const struct chart *chart, const struct curve *curve)
{
    int width = figure->frame.width;
    bool are_many = curve->view.layout.shape[0] > MOST_MARKED_POINTS;
    for (int i = 0; i < width; i++) {
        const struct column *column = &curve->columns[i];
        if (column->content != COLUMN_FILLED ||
            (are_many && (has_neighbour(curve, width, i, -1) || has_neighbour(curve, width, i, +1))))
            continue;
        cairo_new_sub_path(figure->cairo);
        line_to(figure, chart, column->highest);
        line_to(figure, chart, column->highest);
    }
}

static void trace_line(struct figure *figure, const struct chart *chart, const struct curve *curve)
{
    for (const struct column *column = curve->columns; column < curve->columns + figure->frame.width; column++) {
        if (column->content == COLUMN_GAP)
            cairo_new_sub_path(figure->cairo);
        if (column->content != COLUMN_FILLED)
            continue;
        bool rises = column->lowest.place <= column->highest.place;
        line_to(figure, chart, column->left);
        line_to(figure, chart, rises ? column->lowest : column->highest);
        line_to(figure, chart, rises ? column->highest : column->lowest);
        line_to(figure, chart, column->right);
    }
}

static void stroke(struct figure *figure, uint32_t colour, double width_in_em)
{
    set_colour(figure->cairo, colour);
    cairo_set_line_width(figure->cairo, width_in_em * figure->em);
    cairo_stroke(figure->cairo);
}

static void draw_lines(struct figure *figure, const struct chart *chart)
{
    struct box frame = figure->frame;
    cairo_save(figure->cairo);
    cairo_rectangle(figure->cairo, frame.left, frame.top, frame.width, frame.height);
    cairo_clip(figure->cairo);
    for (const struct curve *curve = chart->curves; curve < chart->curves + chart->count; curve++) {
        trace_line(figure, chart, curve);
        stroke(figure, curve->colour, 0.14);
        trace_dots(figure, chart, curve);
        stroke(figure, curve->colour, 0.5);
    }
    cairo_restore(figure->cairo);
}

/* In em, from the frame. */
#define LEGEND_GAP 1.2
#define LEGEND_LABEL 3.3

static double legend_margin(struct figure *figure, const struct chart *chart)
{
    if (!chart->legend_title)
        return 2.5;
    double margin = LEGEND_GAP + text_width(figure, chart->legend_title) / figure->em;
    for (int i = 0; i < chart->count; i++)
        margin = fmax(margin, LEGEND_LABEL + text_width(figure, chart->curves[i].label) / figure->em);
    return fmin(margin + 1.2, (double)figure->options->width / figure->em / 3);
}

static void draw_legend(struct figure *figure, const struct chart *chart)
{
    double em = figure->em;
    double edge = figure->frame.left + figure->frame.width;
    double room = (double)figure->options->width - edge;
    double pitch = fmin(1.6 * em, (figure->frame.height + 2 * em) / (chart->count + 1));
    double y = figure->frame.top + em / 2;
    draw_text(figure, (struct text){chart->legend_title, edge + LEGEND_GAP * em, y, 0, room - LEGEND_GAP * em});
    for (const struct curve *curve = chart->curves; curve < chart->curves + chart->count; curve++) {
        y += pitch;
        cairo_move_to(figure->cairo, edge + (LEGEND_GAP + 0.1) * em, round(y));
        cairo_line_to(figure->cairo, edge + (LEGEND_LABEL - 0.6) * em, round(y));
        stroke(figure, curve->colour, 0.22);
        draw_text(figure, (struct text){curve->label, edge + LEGEND_LABEL * em, y, 0, room - LEGEND_LABEL * em,
                                        .is_muted = true});
    }
}

bool draw_curves(struct figure *figure)
{
    const struct array_layout *layout = &figure->slice.view.layout;
    int last = layout->rank - 1;
    thin_axis(&figure->slice, last, MOST_POINTS / (last == 0 ? 1 : GREATER(LESSER(layout->shape[0], MOST_CURVES), 1)));
    struct chart chart = {.values = EMPTY_SPAN};
    choose_curves(figure, &chart);
    figure->frame = frame_with_margin(figure, legend_margin(figure, &chart));

    /* Half a spacing reaches the faces of a body. Dots need more room. */
    double spacings = axis_kind(figure->slice.axes[last].name) == AXIS_POSITION ? 0.5 : 0;
    if (layout->shape[last] <= MOST_MARKED_POINTS)
        spacings = fmax(spacings, 0.03 * (double)layout->shape[last]);
    if (!fit_coordinates(figure, last, spacings, &chart.across))
        return false;
    for (int i = 0; i < chart.count; i++)
        if (!read_curve(figure, &chart, &chart.curves[i]))
            return false;
    scale_fit(&chart.up, chart.values, 0.05);
    scale_limit(&chart.up, figure->options->min, figure->options->max);

    draw_axis(figure, figure->frame, SIDE_BOTTOM, &chart.across, true);
    draw_axis(figure, figure->frame, SIDE_LEFT, &chart.up, true);
    draw_lines(figure, &chart);
    draw_outline(figure, figure->frame);
    if (chart.legend_title && chart.count > 0)
        draw_legend(figure, &chart);
    if (chart.values.low > chart.values.high)
        draw_no_values(figure);
    return true;
}
