/* The links in the proof that a histogram keeps the tolerance, each checked by numbers. */
#include "sim/diffraction/binning.h"
#include "tests/unit/checks.h"

/* sin(x)/x is the mean of cos(xt) over t from 0 to 1, so its derivatives are means too. By Simpson's rule. */
static double sinc_derivative(int order, double x)
{
    enum { INTERVALS = 2000 };
    double sum = 0;
    for (int i = 0; i <= INTERVALS; i++) {
        double t = (double)i / INTERVALS;
        sum += (i == 0 || i == INTERVALS ? 1 : 2 + 2 * (i % 2)) * pow(t, order) * cos(x * t + order * M_PI_2);
    }
    return sum / (3 * INTERVALS);
}

/* Further out, x times each derivative is within 1 + 4/x + 12/x² + ... of zero, which is below the bound. */
static void the_derivatives_of_sinc_keep_their_bound(void **state)
{
    double greatest = 0;
    for (int order = 1; order <= 4; order++)
        for (int i = 0; i <= 1200; i++)
            greatest = fmax(greatest, i / 20.0 * fabs(sinc_derivative(order, i / 20.0)));
    assert_that(greatest > 1 && greatest < 0.99 * SINC_DERIVATIVE_BOUND);
}

/* The error of one pair's term, as a share of its bound. */
static double share_of_bound(const struct binning *binning, double scaled, double q)
{
    struct bin bin;
    int64_t index = bin_of_pair(binning, scaled, &bin);
    struct shell shell = shell_of_bin(binning, index, &bin);
    long double x = (long double)q * scaled * binning->width;
    double error = fabs(shell_sum(&shell, q) - (double)(x == 0 ? 1 : sinl(x) / x));
    double bound = binning_error(binning, q) * pair_sensitivity((double)index * binning->width, q);
    in_case("%.17g bins of %.17g, with %d and %d bits, at q = %.17g", scaled, binning->width, binning->offset_bits,
            binning->square_bits, q);
    assert_near(error, 0, bound + 2e-15);
    return bound > 1e-13 ? error / bound : 0;
}

static void the_bound_holds_for_one_pair_and_is_not_slack(void **state)
{
    double tightest = 0;
    for (int trial = 0; trial < 200000; trial++) {
        double q = pow(10, random_between(-2, 2));
        struct binning binning = {.width = pow(10, random_between(-3, 0)) / q};
        binning.offset_bits = (int)random_between(1, 31);
        binning.square_bits = (int)random_between(1, 29);
        /* The first bins, where 1/r is steep, and the edges of a bin, where the series is worst. */
        double index = floor(pow(10, random_between(0, trial % 2 ? 1 : 5))) - 1;
        double places[] = {0, 1 - 1e-10, 0.25, random_between(0, 1)};
        for (size_t i = 0; i < COUNT_OF(places); i++)
            tightest = fmax(tightest, share_of_bound(&binning, index + places[i], q));
        share_of_bound(&binning, index + places[3], 0);
    }
    assert_that(tightest > 0.8);
}

static void chosen_bins_are_fine_enough_and_reach_the_extent(void **state)
{
    int usable = 0;
    for (int trial = 0; trial < 5000; trial++) {
        double allowed = pow(10, random_between(-17, 1));
        double q = pow(10, random_between(-3, 3));
        double extent = pow(10, random_between(0, 9));
        in_case("%g allowed at q = %g over %g", allowed, q, extent);
        struct binning binning = binning_for(allowed, q, extent);
        if (binning.bins > MOST_BINS)
            continue;
        usable++;
        assert_that(binning_error(&binning, q) <= allowed);
        assert_that(binning_error(&binning, q * random_between(0, 1)) <= allowed);
        assert_that((int64_t)(extent * (1 + 1e-15) / binning.width) < binning.bins);
    }
    assert_that(usable > 1000);
}

static void a_bin_is_unsound_once_its_sums_could_overflow(void **state)
{
    struct binning binning = {.offset_bits = 30, .square_bits = 20};
    assert_that(bin_is_sound(&binning, &(struct bin){.pairs = (1ULL << 34) - 1}));
    assert_that(!bin_is_sound(&binning, &(struct bin){.pairs = 1ULL << 34}));
}

/* The row comes from a square root, which could round across a whole number. */
static void blocks_pair_off_rightly_up_to_the_largest_cloud(void **state)
{
    struct pair_set set = {.same = true};
    for (int64_t row = 0; row <= 100000000 / TILE_ATOMS; row++) {
        int64_t first[2];
        int64_t last[2];
        block_pair(&set, TILE_ATOMS, row * (row + 1) / 2, first);
        block_pair(&set, TILE_ATOMS, row * (row + 1) / 2 + row, last);
        assert_that(first[0] == row && first[1] == 0 && last[0] == row && last[1] == row);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_derivatives_of_sinc_keep_their_bound),         TEST(the_bound_holds_for_one_pair_and_is_not_slack),
        TEST(chosen_bins_are_fine_enough_and_reach_the_extent), TEST(a_bin_is_unsound_once_its_sums_could_overflow),
        TEST(blocks_pair_off_rightly_up_to_the_largest_cloud),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
