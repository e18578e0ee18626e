/* A back end's histogram of distances against a plain loop, bin by bin. One lost carry is far below any tolerance on
 * the intensity, so it has to be looked for here. */
#include "sim/diffraction/ops.h"
#include "sim/diffraction/tiles.h"
#include "tests/device/harness.h"

#include <inttypes.h>

#define SIDE 70.0

/* A back end may round a distance otherwise, which moves a pair over the edge of its bin once in some billions. */
enum { MOST_MOVED_PAIRS = 4 };

static struct position *random_cloud(struct cloud *cloud, int64_t count, struct device *device)
{
    struct position *atoms = (void *)random_values(3 * count, 0, SIDE);
    assert_ok(cloud_make(cloud, atoms, count, device));
    return atoms;
}

static const struct bin *count_plainly(const struct pair_set *set, struct position *const atoms[2],
                                       struct binning binning)
{
    struct bin *histogram = arena_alloc(&scratch, (size_t)binning.bins * sizeof *histogram);
    double per_width = 1 / binning.width;
    for (int64_t i = 0; i < set->clouds[0].count; i++) {
        for (int64_t j = 0; j < (set->same ? i : set->clouds[1].count); j++) {
            struct bin share;
            struct bin *bin =
                &histogram[bin_of_pair(&binning, distance(&atoms[0][i], &atoms[1][j]) * per_width, &share)];
            bin->pairs++;
            bin->offsets += share.offsets;
            bin->squares += share.squares;
        }
    }
    return histogram;
}

/* In two calls, since the second must add to the first. */
static const struct bin *count_on_device(struct device *device, const struct pair_set *set, struct binning binning)
{
    size_t bytes = (size_t)binning.bins * sizeof(struct bin);
    struct bin *histogram = device->ops->allocate(device, bytes);
    assert_ok(histogram);
    assert_ok(diffraction_ops.count_pairs(device, set, &binning, 0, 1, histogram));
    assert_ok(diffraction_ops.count_pairs(device, set, &binning, 1, block_pair_count(set, GROUP_ATOMS) - 1, histogram));
    return downloaded(device, histogram, bytes);
}

/* How far a bin's sum may be off if each place in it is off by a few roundings: its drift, a few steps of the last bit
 * by chance, and all that a moved pair holds. */
static double slack(struct binning binning, int bits, double pairs, double moved)
{
    double place_error = 0x1p-31 + (double)binning.bins * 0x1p-50;
    return ldexp(2 * place_error * pairs + moved, bits) + 4;
}

static void assert_same_histogram(const struct bin *found, const struct bin *expected, struct binning binning)
{
    double surplus = 0;
    double moved_in_all = 0;
    for (int64_t i = 0; i < binning.bins; i++) {
        double pairs = (double)expected[i].pairs;
        double moved = fabs((double)found[i].pairs - pairs);
        surplus += (double)found[i].pairs - pairs;
        moved_in_all += moved / 2;
        if (fabs((double)(int64_t)(found[i].offsets - expected[i].offsets)) >
                slack(binning, binning.offset_bits, pairs, moved) ||
            fabs((double)(int64_t)(found[i].squares - expected[i].squares)) >
                slack(binning, binning.square_bits, pairs, moved))
            check_failed(__FILE__, __LINE__, "bin %" PRId64 " is {%llu, %llu, %llu}, not {%llu, %llu, %llu}", i,
                         found[i].pairs, found[i].offsets, found[i].squares, expected[i].pairs, expected[i].offsets,
                         expected[i].squares);
    }
    assert_near(surplus, 0, 0);
    assert_near(moved_in_all, 0, MOST_MOVED_PAIRS);
}

/* With no second cloud, the pairs are those within the first. */
static void assert_counts_plainly(int64_t first_count, int64_t second_count, struct binning binning)
{
    binning.bins = (int64_t)(sqrt(3) * SIDE / binning.width) + 2;
    struct device *device = open_device();
    struct pair_set set = {.same = second_count == 0};
    struct position *atoms[2];
    atoms[0] = atoms[1] = random_cloud(&set.clouds[0], first_count, device);
    set.clouds[1] = set.clouds[0];
    if (!set.same)
        atoms[1] = random_cloud(&set.clouds[1], second_count, device);
    assert_same_histogram(count_on_device(device, &set, binning), count_plainly(&set, atoms, binning), binning);
}

static void histogram_is_exact_where_sums_carry_every_few_pairs(void **state)
{
    assert_counts_plainly(20011, 0, (struct binning){.width = 0.5, .offset_bits = 30, .square_bits = 28});
}

static void histogram_is_exact_where_counts_carry_into_small_sums(void **state)
{
    assert_counts_plainly(8300, 4100, (struct binning){.width = 9, .offset_bits = 3, .square_bits = 1});
}

static void histogram_is_exact_at_a_usual_width(void **state)
{
    assert_counts_plainly(1500, 16500, (struct binning){.width = 0.004, .offset_bits = 16, .square_bits = 10});
}

static void histogram_is_exact_where_tiles_span_more_bins_than_a_window(void **state)
{
    assert_counts_plainly(16500, 0, (struct binning){.width = 4e-4, .offset_bits = 20, .square_bits = 12});
}

static void histogram_is_exact_where_threads_share_it(void **state)
{
    double width = SIDE / MOST_PRIVATE_BINS;
    assert_counts_plainly(8200, 700, (struct binning){.width = width, .offset_bits = 24, .square_bits = 14});
}

int test_histogram(void)
{
    const struct CMUnitTest tests[] = {
        TEST(histogram_is_exact_where_sums_carry_every_few_pairs),
        TEST(histogram_is_exact_where_counts_carry_into_small_sums),
        TEST(histogram_is_exact_at_a_usual_width),
        TEST(histogram_is_exact_where_tiles_span_more_bins_than_a_window),
        TEST(histogram_is_exact_where_threads_share_it),
    };
    return cmocka_run_group_tests_name("histogram", tests, NULL, NULL);
}
