/* A colour map of two axes.
 *
 * Along each axis, the points that fall into one pixel make a band, and a pixel into which none falls shows the
 * nearest band. So a cell of the picture is the mean of its points, and coordinates may be uneven or out of order. */
#include "formats/plot/figure.h"

enum { MOST_POINTS = 16 * MIB };

/* In em. */
#define BAR_GAP 1.4
#define BAR_WIDTH 1.2
#define BAR_MARGIN 9.6

/* A body that is longer than this for its width is stretched, since nothing could be seen in it. */
#define GREATEST_ASPECT 12

struct bands {
    struct scale scale;
    int count;
    int16_t *of_point, *of_pixel;
};

struct map {
    struct bands bands[2]; /* in the order of the slice's axes */
    int across;            /* which of them runs from left to right */
    enum plot_part part;
    struct scale values;
    enum palette palette;
    double *means;
    int32_t *counts; /* 0 where there is no value */
};

static bool is_space_against_space(const struct slice *slice)
{
    enum axis_kind kind = axis_kind(slice->axes[0].name);
    return (kind == AXIS_POSITION || kind == AXIS_WAVENUMBER) && kind == axis_kind(slice->axes[1].name);
}

static void keep_aspect(struct box *frame, const struct map *map)
{
    const struct scale *across = &map->bands[0].scale;
    const struct scale *up = &map->bands[1].scale;
    long double aspect = (across->high - across->low) / (up->high - up->low);
    if (aspect > GREATEST_ASPECT || 1 / aspect > GREATEST_ASPECT)
        return;
    int width = (int)fmaxl(fminl(frame->width, roundl(frame->height * aspect)), 1);
    int height = (int)fmaxl(fminl(frame->height, roundl(frame->width / aspect)), 1);
    *frame = (struct box){frame->left + (frame->width - width) / 2, frame->top + (frame->height - height) / 2, width,
                          height};
}

/* `places` has that of a point in each pixel, or NaN. */
static void number_bands(struct bands *bands, const double *places, int pixels, struct arena *arena)
{
    double *band_places = arena_alloc(arena, (size_t)pixels * sizeof *band_places);
    for (int pixel = 0; pixel < pixels; pixel++)
        if (!isnan(places[pixel]))
            band_places[bands->count++] = places[pixel];
    int16_t before = 0; /* how many bands lie in earlier pixels */
    for (int pixel = 0; pixel < pixels; pixel++) {
        if (!isnan(places[pixel])) {
            bands->of_pixel[pixel] = before++;
            continue;
        }
        double place = (pixel + 0.5) / pixels;
        bool looks_back =
            before == bands->count || (before > 0 && place - band_places[before - 1] < band_places[before] - place);
        bands->of_pixel[pixel] = (int16_t)(before - looks_back);
    }
}

static bool find_bands(struct figure *figure, int axis, int pixels, struct bands *bands)
{
    const struct slice_axis *along = &figure->slice.axes[axis];
    int64_t points = along->coordinates.layout.shape[0];
    double *places = arena_alloc(&figure->arena, (size_t)pixels * sizeof *places);
    bands->of_pixel = arena_alloc(&figure->arena, (size_t)pixels * sizeof *bands->of_pixel);
    bands->of_point = arena_array(&figure->arena, (size_t)points, sizeof *bands->of_point, figure->error);
    if (!bands->of_point)
        return false;
    for (int pixel = 0; pixel < pixels; pixel++)
        places[pixel] = NAN;
    for (int64_t i = 0; i < points; i++) {
        double place = fmin(scale_place(&bands->scale, slice_coordinate(along, i)), 1);
        bands->of_point[i] = (int16_t)pixel_at(place, pixels);
        places[bands->of_point[i]] = place;
    }
    number_bands(bands, places, pixels, &figure->arena);
    for (int64_t i = 0; i < points; i++)
        bands->of_point[i] = bands->of_pixel[bands->of_point[i]];
    return true;
}

/* The mean of −π and π is not 0, so a cell of angles shows one of them. Elsewhere no sum is formed, which could
 * overflow. */
static void add_to_cell(struct map *map, size_t cell, double value)
{
    if (isnan(value))
        return;
    double count = ++map->counts[cell];
    double *mean = &map->means[cell];
    *mean = map->values.is_angle ? value : *mean + (value / count - *mean / count);
}

static size_t cell_at(const struct map *map, int16_t first_band, int16_t second_band)
{
    return (size_t)first_band * (size_t)map->bands[1].count + (size_t)second_band;
}

static size_t cell_count(const struct map *map)
{
    return (size_t)map->bands[0].count * (size_t)map->bands[1].count;
}

static bool read_cells(struct figure *figure, struct map *map)
{
    const struct array_view *view = &figure->slice.view;
    map->means = arena_array(&figure->arena, cell_count(map), sizeof *map->means, figure->error);
    map->counts = arena_array(&figure->arena, cell_count(map), sizeof *map->counts, figure->error);
    if (!map->means || !map->counts)
        return false;
    int64_t columns = view->layout.shape[1];
    for (int64_t row = 0; row < view->layout.shape[0]; row++) {
        for (int64_t first = 0; first < columns; first += PIECE_ELEMENTS) {
            double values[PIECE_ELEMENTS];
            int64_t count = LESSER(columns - first, PIECE_ELEMENTS);
            if (!read_values(figure, view, map->part, row * columns + first, count, values))
                return false;
            for (int64_t i = 0; i < count; i++)
                add_to_cell(map, cell_at(map, map->bands[0].of_point[row], map->bands[1].of_point[first + i]),
                            values[i]);
        }
    }
    return true;
}

/* False if there is nothing to colour. */
static bool choose_colours(struct map *map, const struct plot_options *options)
{
    const double least_share = 0.02; /* a smaller part on the other side of zero is taken for noise */
    struct span span = EMPTY_SPAN;
    for (size_t cell = 0; cell < cell_count(map); cell++)
        if (map->counts[cell] > 0 && (!options->log || map->means[cell] > 0))
            span_add(&span, map->means[cell]);
    bool has_values = span.low <= span.high;
    double reach = fmax(-span.low, span.high);
    bool is_signed = isnan(options->min) && isnan(options->max)
                         ? has_values && fmin(-span.low, span.high) > least_share * reach
                         : options->min == -options->max;
    map->palette = map->values.is_angle ? PALETTE_CYCLIC : is_signed ? PALETTE_DIVERGING : PALETTE_SEQUENTIAL;
    scale_fit(&map->values, is_signed && has_values ? (struct span){-reach, reach} : span, 0);
    scale_limit(&map->values, options->min, options->max);
    return has_values;
}

static uint32_t colour_of_cell(const struct map *map, size_t cell)
{
    if (map->counts[cell] == 0 || (map->values.log && map->means[cell] < 0))
        return COLOUR_NO_VALUE;
    return palette_colour(map->palette, scale_place(&map->values, map->means[cell]));
}

static uint32_t *row_of_pixels(cairo_surface_t *surface, int y)
{
    return (uint32_t *)(cairo_image_surface_get_data(surface) + (ptrdiff_t)y * cairo_image_surface_get_stride(surface));
}

static void paint(struct figure *figure, const struct map *map, struct box bar)
{
    struct box frame = figure->frame;
    cairo_surface_t *surface = cairo_get_target(figure->cairo);
    cairo_surface_flush(surface);
    for (int y = 0; y < frame.height; y++) {
        uint32_t *pixels = row_of_pixels(surface, frame.top + y) + frame.left;
        int16_t band[2];
        band[!map->across] = map->bands[!map->across].of_pixel[frame.height - 1 - y];
        const int16_t *bands_across = map->bands[map->across].of_pixel;
        for (int x = 0; x < frame.width; x++) {
            band[map->across] = bands_across[x];
            bool repeats = x > 0 && bands_across[x] == bands_across[x - 1];
            pixels[x] = repeats ? pixels[x - 1] : colour_of_cell(map, cell_at(map, band[0], band[1]));
        }
    }
    for (int y = 0; y < bar.height; y++)
        for (int x = 0; x < bar.width; x++)
            row_of_pixels(surface, bar.top + y)[bar.left + x] =
                palette_colour(map->palette, 1 - (y + 0.5) / bar.height);
    cairo_surface_mark_dirty(surface);
}

/* It rises above a flat frame, to have room for its labels. */
static struct box place_bar(const struct figure *figure, struct box room)
{
    struct box frame = figure->frame;
    int height = GREATER(frame.height, room.height * 2 / 5);
    return (struct box){frame.left + frame.width + (int)(BAR_GAP * figure->em), frame.top + frame.height - height,
                        (int)(BAR_WIDTH * figure->em), height};
}

bool draw_map(struct figure *figure)
{
    struct slice *slice = &figure->slice;
    const int64_t *shape = slice->view.layout.shape;
    int longer = shape[1] > shape[0];
    thin_axis(slice, !longer, (int64_t)sqrt(MOST_POINTS));
    thin_axis(slice, longer, MOST_POINTS / shape[!longer]);

    /* Time and sweeps come first among the axes, and are drawn upwards. */
    struct map map = {.across = is_space_against_space(slice) ? 0 : 1, .part = single_part(figure)};
    map.values = value_scale(figure, map.part);
    if (!fit_coordinates(figure, 0, 0.5, &map.bands[0].scale) || !fit_coordinates(figure, 1, 0.5, &map.bands[1].scale))
        return false;
    struct box room = figure->frame = frame_with_margin(figure, BAR_MARGIN);
    if (is_space_against_space(slice))
        keep_aspect(&figure->frame, &map);
    struct box frame = figure->frame;
    if (!find_bands(figure, map.across, frame.width, &map.bands[map.across]) ||
        !find_bands(figure, !map.across, frame.height, &map.bands[!map.across]) || !read_cells(figure, &map))
        return false;

    bool has_values = choose_colours(&map, figure->options);
    struct box bar = place_bar(figure, room);
    paint(figure, &map, bar);
    draw_axis(figure, frame, SIDE_BOTTOM, &map.bands[map.across].scale, false);
    draw_axis(figure, frame, SIDE_LEFT, &map.bands[!map.across].scale, false);
    draw_axis(figure, bar, SIDE_RIGHT, &map.values, false);
    draw_outline(figure, frame);
    draw_outline(figure, bar);
    if (!has_values)
        draw_no_values(figure);
    return true;
}
