/* What the files of plot/ share. Lengths are in pixels, and y runs downwards. */
#pragma once

#include "formats/plot/colours.h"
#include "formats/plot/plot.h"
#include "formats/plot/scale.h"

#include <cairo.h>
#include <math.h>

/* Its edges lie between pixels. */
struct box {
    int left, top, width, height;
};

struct figure {
    struct arena arena;
    struct error *error;
    const struct plot_options *options;
    struct slice slice; /* with one axis or two */
    cairo_t *cairo;
    double em;        /* the size of the labels' font, from which every other length follows */
    struct box frame; /* where the data goes */
};

/* Which of so many pixels a place from 0 to 1 is in. */
static inline int pixel_at(double place, int pixels)
{
    return place > 0 ? LESSER((int)(place * pixels), pixels - 1) : 0;
}

/* choice.c */

/* Leaves the slice with the one axis or the two that are to be drawn, in the order to draw them in. */
bool choose_axes(struct slice *slice, enum plot_kind kind, struct error *error);
bool is_map(const struct slice *slice, enum plot_kind kind);

/* curves.c, map.c and vortices.c */

enum { MOST_CURVES = 12 };

bool draw_curves(struct figure *figure);
bool draw_map(struct figure *figure);

/* Whether it has whole rows of x, y and charge. */
bool lists_vortices(const struct slice *slice);
bool draw_vortices(struct figure *figure);

/* values.c */

enum { PIECE_ELEMENTS = 4096 };

/* Skips points evenly, if that is what it takes to have no more than `most`. */
void thin_axis(struct slice *slice, int axis, int64_t most);

/* Reads up to PIECE_ELEMENTS as real numbers. What cannot be drawn becomes NaN. */
bool read_values(struct figure *figure, const struct array_view *view, enum plot_part part, int64_t first,
                 int64_t count, double *values);

/* What a reader would call it. */
const char *axis_label(const struct slice_axis *axis);

/* The part to draw where there is room for only one: the size of a complex array, but the real part of a potential,
 * or the imaginary part of one that only absorbs. */
enum plot_part single_part(const struct figure *figure);

/* Fits a scale to an axis's coordinates, with so many of their mean spacing to spare at each end. */
bool fit_coordinates(struct figure *figure, int axis, double spacings, struct scale *scale);

/* A scale for the values, named but not yet fitted. */
struct scale value_scale(struct figure *figure, enum plot_part part);

/* text.c */

struct text {
    const char *text;
    double x, y;       /* y is that of the middle of a digit */
    double align;      /* the share of the text that lies before x */
    double most_width; /* beyond which it is cut short; 0 for no limit */
    double size;       /* in em; 0 for 1 */
    bool is_bold, is_muted, runs_upwards;
};

void draw_text(struct figure *figure, struct text text);
double text_width(struct figure *figure, const char *text);

/* axes.c */
void set_colour(cairo_t *cairo, uint32_t colour);

/* The largest frame that leaves so many em free on its right. */
struct box frame_with_margin(const struct figure *figure, double right);

enum side { SIDE_BOTTOM, SIDE_LEFT, SIDE_RIGHT };

/* Ticks, their labels and the title, outside one side of a box. A grid goes across it. */
void draw_axis(struct figure *figure, struct box box, enum side side, const struct scale *scale, bool with_grid);
void draw_outline(struct figure *figure, struct box box);

/* Says in the middle of the frame that there is nothing in it. */
void draw_no_values(struct figure *figure);
