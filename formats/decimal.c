/* A double is m/2^shift, so its first 17 digits are m·10^decimals/2^shift, rounded. For numbers of an everyday size
 * that product fits in 128 bits, and is ten times as fast as printf(). */
#include "formats/decimal.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MOST_DECIMALS = 22 }; /* 10^22 is exact in a double, and takes 74 bits */

#define LEAST_QUICK 1e-5
#define MOST_QUICK 1e14

static const double powers[MOST_DECIMALS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                                 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static uint64_t scaled(double size, int decimals)
{
    int exponent = 0;
    uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * 0x1p53);
    int shift = DBL_MANT_DIG - exponent;
    __uint128_t product = (__uint128_t)mantissa * (uint64_t)powers[decimals / 2];
    product *= (uint64_t)powers[decimals - decimals / 2];
    return (uint64_t)(((product >> (shift - 1)) + 1) >> 1);
}

/* Of digits/10^decimals, with at least one digit on each side of the point. */
static char *write_fixed(char *text, uint64_t digits, int decimals)
{
    for (; decimals > 1 && digits % 10 == 0; decimals--)
        digits /= 10;
    char backwards[DECIMAL_MOST_BYTES];
    char *first = backwards + sizeof backwards;
    for (; decimals > 0; decimals--, digits /= 10)
        *--first = (char)('0' + digits % 10);
    *--first = '.';
    do
        *--first = (char)('0' + digits % 10);
    while (digits /= 10);
    return mempcpy(text, first, (size_t)(backwards + sizeof backwards - first));
}

char *decimal_write(char *text, double number)
{
    double size = fabs(number);
    if (size != 0 && !(size >= LEAST_QUICK && size < MOST_QUICK))
        return text + snprintf(text, DECIMAL_MOST_BYTES, "%.*e", DBL_DECIMAL_DIG - 1, number);
    if (signbit(number))
        *text++ = '-';
    if (size == 0)
        return write_fixed(text, 0, 1);

    /* What was typed with up to 15 digits comes out as it was. A reader divides just so. */
    int decimals = 1;
    while (size * powers[decimals] < powers[DBL_DIG - 1])
        decimals++;
    uint64_t digits = scaled(size, decimals);
    if ((double)digits / powers[decimals] == size)
        return write_fixed(text, digits, decimals);
    decimals += DBL_DECIMAL_DIG - DBL_DIG;
    return write_fixed(text, scaled(size, decimals), decimals);
}
