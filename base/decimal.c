/* A double is m/2^shift, so its digits are m·10^decimals/2^shift, rounded. For numbers of an everyday size that product
 * fits in 128 bits, and what rounding takes off it tells whether the digits read back. That is many times as fast as
 * trying printf() and strtod(), which a network's weights or a million positions would wait for. */
#include "base/decimal.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Below the first, %g has an exponent. */
#define LEAST_EVERYDAY 1e-4
#define LEAST_OF_15_DIGITS 100000000000000

/* Of digits/10^decimals. */
static char *write_fixed(char *text, uint64_t digits, int decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char backwards[DECIMAL_MOST_BYTES];
    char *first = backwards + sizeof backwards;
    for (int place = -decimals; place <= 0 || digits > 0; place++, digits /= 10) {
        *--first = (char)('0' + digits % 10);
        if (place == -1)
            *--first = '.';
    }
    size_t length = (size_t)(backwards + sizeof backwards - first);
    return (char *)memcpy(text, first, length) + length;
}

#ifdef __SIZEOF_INT128__
static char *write_everyday(char *text, double size)
{
    int exponent = 0;
    __uint128_t product = (uint64_t)(frexp(size, &exponent) * 0x1p53);
    int shift = DBL_MANT_DIG - exponent;
    __uint128_t unit = (__uint128_t)1 << shift;
    __uint128_t spacing = 1; /* of doubles, on the scale of the product */
    for (int decimals = 0;; decimals++, product *= 10, spacing *= 10) {
        if (product < LEAST_OF_15_DIGITS * unit)
            continue;
        uint64_t digits = (uint64_t)(product >> shift);
        __uint128_t error = product & (unit - 1);
        if (2 * error + digits % 2 > unit) { /* a tie goes to the even one */
            digits++;
            error = unit - error;
        }
        if (2 * error < spacing)
            return write_fixed(text, digits, decimals);
    }
}
#endif

char *decimal_write(char text[DECIMAL_MOST_BYTES], double number)
{
    double size = fabs(number);
    char *after_sign = text + (signbit(number) != 0);
    text[0] = '-';
    if (size < LEAST_OF_15_DIGITS && size == (double)(uint64_t)size)
        return write_fixed(after_sign, (uint64_t)size, 0);
#ifdef __SIZEOF_INT128__
    if (size < LEAST_OF_15_DIGITS && size >= LEAST_EVERYDAY)
        return write_everyday(after_sign, size);
#endif
    int length = 0;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG && (length == 0 || strtod(text, NULL) != number); digits++)
        length = snprintf(text, DECIMAL_MOST_BYTES, "%.*g", digits, number);
    return text + length;
}
