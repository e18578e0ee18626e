#include "formats/plot/colours.h"

#include <math.h>

/* After Matplotlib's viridis and twilight, and ColorBrewer's RdBu. Evenly spaced, and close enough for straight lines
 * between them. */
static const struct {
    int count;
    uint32_t stops[11];
} palettes[] = {
    [PALETTE_SEQUENTIAL] = {9,
                            {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}},
    [PALETTE_DIVERGING] = {11,
                           {0x053061, 0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7, 0xfddbc7, 0xf4a582, 0xd6604d,
                            0xb2182b, 0x67001f}},
    [PALETTE_CYCLIC] = {9, {0xe2d9e2, 0x95b5c7, 0x6276ba, 0x592a8f, 0x2f1436, 0x741e4f, 0xb25652, 0xcca389, 0xe2d9e2}},
};

uint32_t palette_colour(enum palette palette, double place)
{
    int last = palettes[palette].count - 1;
    double position = fmin(fmax(place, 0), 1) * last;
    int below = position < last ? (int)position : last - 1;
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = palettes[palette].stops[below] >> shift & 0xff;
        double to = palettes[palette].stops[below + 1] >> shift & 0xff;
        colour |= (uint32_t)lround(from + (to - from) * (position - below)) << shift;
    }
    return colour;
}
