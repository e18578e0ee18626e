#include "formats/plot/figure.h"

#include "base/text.h"

#include <string.h>

enum { LONGEST_TEXT = 400 }; /* characters */

/* Of a valid character. cairo stops drawing for good at one of Unicode's noncharacters. */
static bool is_printable(const char *character, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)character;
    uint32_t code = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3fU);
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    return !is_control && (code & 0xfffe) != 0xfffe && !(code >= 0xfdd0 && code <= 0xfdef);
}

static struct buffer *printable(struct arena *arena, const char *text)
{
    struct buffer *line = buffer_new(arena, BUFFER_NO_CEILING);
    for (int count = 0; *text && count < LONGEST_TEXT; count++) {
        size_t length = text_character_length(text);
        if (length > 0 && is_printable(text, length))
            buffer_add(line, text, length);
        else
            buffer_add_char(line, ' ');
        text += GREATER(length, 1);
    }
    return line;
}

static void choose_font(struct figure *figure, double size, bool is_bold)
{
    /* It has the Greek letters and raised digits of units. Without it, fontconfig finds another. */
    cairo_select_font_face(figure->cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                           is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(figure->cairo, size * figure->em);
}

static double advance_of(cairo_t *cairo, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(cairo, text, &extents);
    return extents.x_advance;
}

double text_width(struct figure *figure, const char *text)
{
    choose_font(figure, 1, false);
    return advance_of(figure->cairo, text);
}

static void shorten(cairo_t *cairo, struct buffer *line, double most_width)
{
    static const char ellipsis[] = "…";
    for (size_t kept = line->length; kept > 0 && advance_of(cairo, line->data) > most_width;) {
        do
            kept--;
        while ((line->data[kept] & 0xc0) == 0x80);
        buffer_truncate(line, kept);
        buffer_add_text(line, ellipsis);
    }
}

void draw_text(struct figure *figure, struct text text)
{
    const double half_digit_height = 0.365;
    cairo_t *cairo = figure->cairo;
    double size = text.size > 0 ? text.size : 1;
    struct buffer *line = printable(&figure->arena, text.text);
    cairo_save(cairo);
    choose_font(figure, size, text.is_bold);
    if (text.most_width > 0)
        shorten(cairo, line, text.most_width);
    set_colour(cairo, text.is_muted ? COLOUR_MUTED : COLOUR_INK);
    cairo_translate(cairo, round(text.x), round(text.y));
    cairo_rotate(cairo, text.runs_upwards ? -M_PI_2 : 0);
    cairo_move_to(cairo, round(-text.align * advance_of(cairo, line->data)),
                  round(half_digit_height * size * figure->em));
    cairo_show_text(cairo, line->data);
    cairo_new_path(cairo);
    cairo_restore(cairo);
}
