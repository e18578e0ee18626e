/* The picture round the data: its canvas and its heading. */
#include "formats/plot/figure.h"

#include <fontconfig/fontconfig.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const char *const plot_kind_names[] = {"auto", "curves", "map", NULL};
const char *const plot_part_names[] = {"auto", "abs", "real", "imag", "phase", NULL};

static void add_coordinates(struct buffer *caption, const struct slice *slice, struct arena *arena)
{
    const char *lead = " at ";
    for (enum axis_kind kind = 0; kind <= AXIS_OTHER; kind++) {
        for (const struct slice_axis *axis = slice->picked; axis < slice->picked + slice->picked_count; axis++) {
            if (axis_kind(axis->name) != kind)
                continue;
            buffer_printf(caption, "%s%s = %s%s%s", lead, axis_label(axis),
                          number_label(arena, slice_coordinate(axis, 0), 6), *axis->unit ? " " : "", axis->unit);
            lead = ", ";
        }
    }
}

/* "density at t = 2, z = 0.5  ·  |ψ|²". A description that starts by repeating the name is left out. */
static const char *caption_of(const struct slice *slice, struct arena *arena)
{
    struct buffer *caption = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(caption, slice->name);
    add_coordinates(caption, slice, arena);
    if (*slice->description && strncasecmp(slice->description, slice->name, strlen(slice->name)) != 0)
        buffer_printf(caption, "  ·  %s", slice->description);
    return caption->data;
}

static void draw_heading(struct figure *figure)
{
    double em = figure->em;
    double middle = (double)figure->options->width / 2;
    double room = (double)figure->options->width - 2 * em;
    draw_text(figure, (struct text){figure->options->title, middle, 1.7 * em, 0.5, room, 1.3, .is_bold = true});
    draw_text(figure,
              (struct text){caption_of(&figure->slice, &figure->arena), middle, 3.5 * em, 0.5, room, .is_muted = true});
}

/* So that a leak checker finds only real leaks. */
static void release_fonts(void)
{
    cairo_debug_reset_static_data();
    FcFini();
}

static void release_fonts_at_exit(void)
{
    atexit(release_fonts);
}

static void release_cairo(void *cairo)
{
    cairo_destroy(cairo);
}

static bool check_status(struct figure *figure, cairo_status_t status)
{
    return status == CAIRO_STATUS_SUCCESS ||
           fail(figure->error, status == CAIRO_STATUS_NO_MEMORY ? ERROR_NO_MEMORY : ERROR_SYSTEM,
                "The plot cannot be drawn: %s.", cairo_status_to_string(status));
}

static bool open_canvas(struct figure *figure)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, release_fonts_at_exit);
    int width = (int)figure->options->width;
    int height = (int)figure->options->height;
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    cairo_t *cairo = figure->cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    arena_defer(&figure->arena, release_cairo, cairo);

    /* A large picture is the usual one, sharper. In a small one the text shrinks less than the rest. */
    double zoom = fmin(width / 840.0, height / 600.0);
    figure->em = 14 * (zoom >= 1 ? zoom : fmax(sqrt(zoom), 0.57));

    /* Coloured fringes suit one kind of screen, and no paper. */
    cairo_font_options_t *font = cairo_font_options_create();
    cairo_font_options_set_antialias(font, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(font, CAIRO_HINT_STYLE_SLIGHT);
    cairo_set_font_options(cairo, font);
    cairo_font_options_destroy(font);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_source_rgb(cairo, 1, 1, 1);
    cairo_paint(cairo);
    return check_status(figure, cairo_status(cairo));
}

static cairo_status_t add_to_buffer(void *context, const unsigned char *bytes, unsigned count)
{
    struct buffer *png = context;
    buffer_add(png, bytes, count);
    return png->overflowed ? CAIRO_STATUS_NO_MEMORY : CAIRO_STATUS_SUCCESS;
}

static bool draw_data(struct figure *figure)
{
    enum plot_kind kind = figure->options->kind;
    if (kind == PLOT_AUTO && lists_vortices(&figure->slice))
        return draw_vortices(figure);
    return choose_axes(&figure->slice, kind, figure->error) &&
           (is_map(&figure->slice, kind) ? draw_map : draw_curves)(figure);
}

static bool draw(struct figure *figure, struct buffer *png)
{
    if (!open_canvas(figure) || !draw_data(figure))
        return false;
    draw_heading(figure);
    return check_status(figure, cairo_status(figure->cairo)) &&
           check_status(figure, cairo_surface_write_to_png_stream(cairo_get_target(figure->cairo), add_to_buffer, png));
}

bool plot_png(const struct slice *slice, const struct plot_options *options, struct buffer *png, struct error *error)
{
    struct figure figure = {.error = error, .options = options, .slice = *slice};
    bool ok = draw(&figure, png);
    arena_release(&figure.arena);
    return ok;
}
