#include "sim/diffraction/binning.h"

enum { SAMPLED_PAIRS = 65536, MOST_OFFSET_BITS = 30, MOST_SQUARE_BITS = 28 };

/* Of the allowed error, what the series' remainder may take. Each of the two roundings takes a tenth. */
#define REMAINDER_SHARE 0.75
#define ROUNDING_SHARE 0.1

/* Cutting to so many bits, with half a unit given back, after the fraction itself was rounded to 32 bits. */
static double rounding(int bits)
{
    return ldexp(1, -bits - 1) + 0x1p-30;
}

static double offset_error(const struct binning *binning, double q)
{
    double qh = q * binning->width;
    return binning->width * rounding(binning->offset_bits) * (1 + qh / 2 + qh * qh / 32);
}

static double square_error(const struct binning *binning, double q)
{
    return q * pow(binning->width, 2) * rounding(binning->square_bits) / 2;
}

double binning_error(const struct binning *binning, double q)
{
    double h = binning->width;
    return q * q * pow(h, 3) / 192 + pow(q, 3) * pow(h, 4) / 384 + offset_error(binning, q) + square_error(binning, q);
}

double pair_sensitivity(double r, double q)
{
    return r * q > 2 * SINC_DERIVATIVE_BOUND ? SINC_DERIVATIVE_BOUND / r : q / 2;
}

/* Knuth's linear congruential generator, of which the high bits are good. */
static int64_t draw(uint64_t *seed, int64_t count)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int64_t)((*seed >> 32) * (uint64_t)count >> 32);
}

double sampled_sensitivity(const struct position *positions, int64_t count, double q)
{
    uint64_t seed = 1;
    int64_t samples = count * count < SAMPLED_PAIRS ? count * count : SAMPLED_PAIRS;
    double sum = 0;
    for (int64_t sample = 0; sample < samples; sample++) {
        int64_t i = draw(&seed, count);
        int64_t j = (i + 1 + draw(&seed, count - 1)) % count;
        sum += pair_sensitivity(distance(&positions[i], &positions[j]), q);
    }
    return sum / (double)samples;
}

/* The fewer the bits, the less often a GPU's narrow counters carry. */
static struct binning with_fewest_bits(double width, double allowed, double q)
{
    struct binning binning = {.width = width, .offset_bits = 1, .square_bits = 1};
    while (binning.offset_bits < MOST_OFFSET_BITS && offset_error(&binning, q) > ROUNDING_SHARE * allowed)
        binning.offset_bits++;
    while (binning.square_bits < MOST_SQUARE_BITS && square_error(&binning, q) > ROUNDING_SHARE * allowed)
        binning.square_bits++;
    return binning;
}

struct binning binning_for(double allowed, double q, double extent)
{
    double widest = fmin(cbrt(192 * REMAINDER_SHARE * allowed / (q * q)), fmin(1 / q, extent));
    struct binning binning = with_fewest_bits(widest, allowed, q);
    while (binning_error(&binning, q) > allowed && extent / binning.width <= MOST_BINS)
        binning = with_fewest_bits(0.9 * binning.width, allowed, q);
    /* One more for the greatest distance itself, and one for its rounding. */
    binning.bins = (int64_t)fmin(extent / binning.width, MOST_BINS) + 2;
    return binning;
}

bool bin_is_sound(const struct binning *binning, const struct bin *bin)
{
    int bits = binning->offset_bits > binning->square_bits ? binning->offset_bits : binning->square_bits;
    return bin->pairs >> (64 - bits) == 0;
}

struct shell shell_of_bin(const struct binning *binning, int64_t index, const struct bin *bin)
{
    double h = binning->width;
    double n = (double)bin->pairs;
    double sum_u = ldexp((double)bin->offsets + n / 2, -binning->offset_bits);
    double sum_u_squared = ldexp((double)bin->squares + n / 2, -binning->square_bits);

    /* m[k] = Σ dᵏ/k!, where d = h(u − ½). No sum of d³ is kept: the nearest line to it, 3h²d/16, stands in. */
    double m[4] = {n, h * (sum_u - n / 2), h * h * (sum_u_squared - sum_u + n / 4) / 2};
    m[3] = m[1] * h * h / 32;

    /* Leibniz's rule on sin(qr)/q times 1/r, whose derivatives are w[k]. */
    double r = h * ((double)index + 0.5);
    double w[4] = {1 / r, -1 / (r * r), 2 / (r * r * r), -6 / (r * r * r * r)};
    return (struct shell){
        .radius = r,
        .sine = {m[0] * w[0] + m[1] * w[1] + m[2] * w[2] + m[3] * w[3], m[2] * w[0] + 3 * m[3] * w[1]},
        .cosine = {m[1] * w[0] + 2 * m[2] * w[1] + 3 * m[3] * w[2], m[3] * w[0]},
    };
}
