#include "formats/plot/scale.h"

#include "base/buffer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MINUS "−"

/* Anything further below the greatest value is lost in its rounding. */
enum { MOST_DECADES = 16 };

/* Values that differ by less than this share of their size are drawn as equal. */
#define LEAST_DETAIL 1e-13L

static long double scaled(const struct scale *scale, long double value)
{
    return scale->log ? log10l(value) : value;
}

static long double width_for_constant(const struct scale *scale, long double value)
{
    return scale->log || value == 0 ? 1 : fabsl(value) / 10;
}

void scale_fit(struct scale *scale, struct span span, double margin)
{
    if (scale->is_angle)
        span = (struct span){-M_PI, M_PI};
    if (span.low > span.high)
        span = (struct span){scale->log ? 0.1 : 0, 1};
    long double high = scaled(scale, span.high);
    long double low = scale->log ? fmaxl(log10l(span.low), high - MOST_DECADES) : span.low;
    long double spare = margin * (high - low);
    if (high - low <= LEAST_DETAIL * (scale->log ? 1 + fabsl(high) : fabsl(high)))
        spare = width_for_constant(scale, high);
    scale->low = low - spare;
    scale->high = high + spare;
}

void scale_limit(struct scale *scale, double min, double max)
{
    scale->low = isnan(min) ? scale->low : scaled(scale, min);
    scale->high = isnan(max) ? scale->high : scaled(scale, max);
    if (scale->high - scale->low > LEAST_DETAIL * (scale->log ? 1 + fabsl(scale->high) : fabsl(scale->high)))
        return;
    if (isnan(min))
        scale->low = scale->high - width_for_constant(scale, scale->high);
    else
        scale->high = scale->low + width_for_constant(scale, scale->low);
}

/* Far outside, one place is as good as another, and cairo's coordinates have a limit. */
static double place_of(const struct scale *scale, long double value)
{
    enum { FAR = 100 };
    long double place = (scaled(scale, value) - scale->low) / (scale->high - scale->low);
    return (double)(place < -FAR ? -FAR : LESSER(place, FAR));
}

double scale_place(const struct scale *scale, double value)
{
    return place_of(scale, value);
}

static const char *power_of_ten(struct arena *arena, int exponent)
{
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    struct buffer *text = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(text, "10");
    for (const char *c = arena_printf(arena, "%d", exponent); *c; c++)
        buffer_add_text(text, *c == '-' ? "⁻" : raised[*c - '0']);
    return text->data;
}

const char *number_label(struct arena *arena, long double number, int digits)
{
    const char *sign = number < 0 ? MINUS : "";
    char *exponent = arena_printf(arena, "%.*Lg", digits, fabsl(number));
    const char *mantissa = strsep(&exponent, "e");
    if (!exponent)
        return arena_printf(arena, "%s%s", sign, mantissa);
    const char *power = power_of_ten(arena, (int)strtol(exponent, NULL, 10));
    return strcmp(mantissa, "1") == 0 ? arena_printf(arena, "%s%s", sign, power)
                                      : arena_printf(arena, "%s%s×%s", sign, mantissa, power);
}

static void add_tick(struct ticks *ticks, const struct scale *scale, long double value, const char *label)
{
    double place = place_of(scale, value);
    if (place > -1e-6 && place < 1 + 1e-6 && ticks->count < MOST_TICKS)
        ticks->at[ticks->count++] = (struct tick){place, label};
}

static const char *title_of(const struct scale *scale, long double offset, int exponent, struct arena *arena)
{
    struct buffer *title = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(title, scale->name);
    if (offset != 0)
        buffer_printf(title, " %s %s", offset > 0 ? MINUS : "+", number_label(arena, fabsl(offset), 15));
    if (exponent != 0 || *scale->unit)
        buffer_printf(title, " (%s%s%s%s)", exponent && !*scale->unit ? "×" : "",
                      exponent ? power_of_ten(arena, exponent) : "", exponent && *scale->unit ? " " : "", scale->unit);
    return title->data;
}

static int decade_of(long double value)
{
    return (int)floorl(log10l(value) + 1e-9L);
}

/* The least of 1, 2 and 5 times a power of ten that is not below `least`. */
static long double round_step(long double least)
{
    long double power = powl(10, decade_of(least));
    long double multiple = least / power;
    return power * (multiple <= 1.001L ? 1 : multiple <= 2.001L ? 2 : multiple <= 5.001L ? 5 : 10);
}

/* Labels are kept to five digits: what they all start with, and their power of ten, go into the title. */
static void add_even_ticks(struct ticks *ticks, const struct scale *scale, double most, struct arena *arena)
{
    long double low = scale->log ? powl(10, scale->low) : scale->low;
    long double high = scale->log ? powl(10, scale->high) : scale->high;
    long double step = fmaxl(round_step((high - low) / most), scale->is_whole ? 1 : 0);
    long double offset = 0;
    if (decade_of(fmaxl(fabsl(low), fabsl(high))) - decade_of(step) > 4) {
        long double unit = powl(10, decade_of(high - low) + 1);
        offset = unit * roundl((low + high) / 2 / unit);
    }
    int size = decade_of(fmaxl(fabsl(low - offset), fabsl(high - offset)));
    int exponent = size > 4 || size < -2 || decade_of(step) < -4 ? size : 0;
    int decimals = GREATER(exponent - decade_of(step), 0);
    long double first = floorl((low - offset) / step);
    for (int i = 0; i <= most + 2; i++) {
        long double value = (first + i) * step;
        add_tick(ticks, scale, offset + value,
                 arena_printf(arena, "%s%.*Lf", value < 0 ? MINUS : "", decimals, fabsl(value) / powl(10, exponent)));
    }
    ticks->title = title_of(scale, offset, exponent, arena);
}

static void add_decade_ticks(struct ticks *ticks, const struct scale *scale, double most, struct arena *arena)
{
    long double decades = scale->high - scale->low;
    int step = (int)fmaxl(round_step(decades / most), 1);
    bool is_plain = scale->low > -4 && scale->high < 5;
    bool labels_between = decades < 2;
    for (int decade = step * (int)floorl(scale->low / step); decade <= scale->high + 1; decade += step) {
        long double power = powl(10, decade);
        add_tick(ticks, scale, power, is_plain ? number_label(arena, power, 6) : power_of_ten(arena, decade));
        for (int multiple = 2; multiple < 10 && decades < 5 && step == 1; multiple++) {
            bool has_label = labels_between && (multiple == 2 || multiple == 5);
            add_tick(ticks, scale, multiple * power, has_label ? number_label(arena, multiple * power, 6) : NULL);
        }
    }
}

struct ticks scale_ticks(const struct scale *scale, double most, struct arena *arena)
{
    static const char *const angles[] = {MINUS "π", MINUS "π/2", "0", "π/2", "π"};
    struct ticks ticks = {title_of(scale, 0, 0, arena)};
    most = fmin(fmax(most, 3), 12);
    if (scale->is_angle)
        for (int i = 0; i < (int)COUNT_OF(angles); i++)
            add_tick(&ticks, scale, (i - 2) * M_PI_2, angles[i]);
    else if (scale->log && scale->high - scale->low >= 1)
        add_decade_ticks(&ticks, scale, most, arena);
    else
        add_even_ticks(&ticks, scale, most, arena);
    return ticks;
}
