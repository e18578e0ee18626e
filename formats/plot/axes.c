/* The frame, and what is written round it. */
#include "formats/plot/figure.h"

/* In em. No label is wider than the left margin allows, so the frame can be placed before the data is read. */
#define LEFT_MARGIN 7.0
#define TOP_MARGIN 5.2
#define BOTTOM_MARGIN 4.3
#define TICK_LENGTH 0.35
#define LABEL_GAP 0.65

void set_colour(cairo_t *cairo, uint32_t colour)
{
    cairo_set_source_rgb(cairo, (colour >> 16) / 255.0, (colour >> 8 & 0xff) / 255.0, (colour & 0xff) / 255.0);
}

struct box frame_with_margin(const struct figure *figure, double right)
{
    struct box frame = {(int)(LEFT_MARGIN * figure->em), (int)(TOP_MARGIN * figure->em)};
    frame.width = (int)figure->options->width - frame.left - (int)(right * figure->em);
    frame.height = (int)figure->options->height - frame.top - (int)(BOTTOM_MARGIN * figure->em);
    return frame;
}

/* Lines are rectangles of whole pixels, which keeps them sharp. */
static int line_width(const struct figure *figure)
{
    return GREATER((int)lround(figure->em / 14), 1);
}

static void fill(struct figure *figure, uint32_t colour, double left, double top, double width, double height)
{
    set_colour(figure->cairo, colour);
    cairo_rectangle(figure->cairo, left, top, width, height);
    cairo_fill(figure->cairo);
}

void draw_outline(struct figure *figure, struct box box)
{
    int line = line_width(figure);
    fill(figure, COLOUR_MUTED, box.left - line, box.top - line, box.width + 2 * line, line);
    fill(figure, COLOUR_MUTED, box.left - line, box.top + box.height, box.width + 2 * line, line);
    fill(figure, COLOUR_MUTED, box.left - line, box.top, line, box.height);
    fill(figure, COLOUR_MUTED, box.left + box.width, box.top, line, box.height);
}

/* Where a line starts that marks a place along a side. At either end it is in line with the outline. */
static double line_start(const struct figure *figure, double place, int length)
{
    return round(place * (length + line_width(figure))) - line_width(figure);
}

static double tick_length(const struct figure *figure, const struct tick *tick)
{
    return line_width(figure) + round(TICK_LENGTH * figure->em * (tick->label ? 1 : 0.5));
}

/* As many as leave a clear gap between their labels. */
static struct ticks ticks_side_by_side(struct figure *figure, const struct scale *scale, int length)
{
    double pitch = 3 * figure->em;
    struct ticks ticks = scale_ticks(scale, length / pitch, &figure->arena);
    for (const struct tick *tick = ticks.at; tick < ticks.at + ticks.count; tick++)
        pitch = fmax(pitch, text_width(figure, tick->label ? tick->label : "") + 1.5 * figure->em);
    return scale_ticks(scale, length / pitch, &figure->arena);
}

static void draw_bottom_axis(struct figure *figure, struct box box, const struct scale *scale, bool with_grid)
{
    double em = figure->em;
    int bottom = box.top + box.height;
    struct ticks ticks = ticks_side_by_side(figure, scale, box.width);
    for (const struct tick *tick = ticks.at; tick < ticks.at + ticks.count; tick++) {
        double x = box.left + line_start(figure, tick->place, box.width);
        fill(figure, COLOUR_MUTED, x, bottom, line_width(figure), tick_length(figure, tick));
        if (tick->label && with_grid)
            fill(figure, COLOUR_GRID, x, box.top, line_width(figure), box.height);
        if (tick->label)
            draw_text(figure, (struct text){tick->label, x, bottom + 1.2 * em, 0.5, .is_muted = true});
    }
    draw_text(figure, (struct text){ticks.title, box.left + box.width / 2.0, bottom + 2.9 * em, 0.5,
                                    .most_width = box.width + 4 * em, .size = 1.07});
}

static void draw_upright_axis(struct figure *figure, struct box box, bool on_left, const struct scale *scale,
                              bool with_grid)
{
    double em = figure->em;
    double edge = on_left ? box.left : box.left + box.width;
    double outwards = on_left ? -1 : 1;
    double widest = 0;
    struct ticks ticks = scale_ticks(scale, box.height / (3 * em), &figure->arena);
    for (const struct tick *tick = ticks.at; tick < ticks.at + ticks.count; tick++) {
        double y = box.top + line_start(figure, 1 - tick->place, box.height);
        fill(figure, COLOUR_MUTED, edge, y, outwards * tick_length(figure, tick), line_width(figure));
        if (!tick->label)
            continue;
        if (with_grid)
            fill(figure, COLOUR_GRID, box.left, y, box.width, line_width(figure));
        draw_text(figure, (struct text){tick->label, edge + outwards * LABEL_GAP * em, y, on_left, .is_muted = true});
        widest = fmax(widest, text_width(figure, tick->label));
    }
    double middle = box.top + box.height / 2.0;
    draw_text(figure, (struct text){ticks.title, edge + outwards * (widest + (LABEL_GAP + 1.2) * em), middle, 0.5,
                                    .most_width = 2 * ((double)figure->options->height - middle) - 3 * em, .size = 1.07,
                                    .runs_upwards = true});
}

void draw_axis(struct figure *figure, struct box box, enum side side, const struct scale *scale, bool with_grid)
{
    if (side == SIDE_BOTTOM)
        draw_bottom_axis(figure, box, scale, with_grid);
    else
        draw_upright_axis(figure, box, side == SIDE_LEFT, scale, with_grid);
}

void draw_no_values(struct figure *figure)
{
    struct box frame = figure->frame;
    bool for_log = figure->options->log && array_elements(&figure->slice.view.layout) > 0;
    draw_text(figure, (struct text){for_log ? "No values above zero" : "No values", frame.left + frame.width / 2.0,
                                    frame.top + frame.height / 2.0, 0.5, frame.width, .size = 1.2});
}
