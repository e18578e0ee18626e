/* Colours, as 0xRRGGBB. */
#pragma once

#include <stdint.h>

enum { COLOUR_INK = 0x1f2430, COLOUR_MUTED = 0x5c6470, COLOUR_GRID = 0xe6e8ec, COLOUR_NO_VALUE = 0xb4b4b4 };
enum { COLOUR_BLUE = 0x2563c9, COLOUR_ORANGE = 0xe0781a };

enum palette {
    PALETTE_SEQUENTIAL, /* after viridis: even in lightness, from dark violet to yellow */
    PALETTE_DIVERGING,  /* after ColorBrewer's RdBu: blue, white at the middle, red */
    PALETTE_CYCLIC,     /* after twilight: both ends alike */
};

/* `place` is from 0 to 1, and beyond those it is the colour at the end. */
uint32_t palette_colour(enum palette palette, double place);
