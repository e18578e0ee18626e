/* The search for points that are too near, against trying every pair. */
#include "formats/geometry.h"
#include "sim/atoms/crowding.h"
#include "tests/unit/checks.h"

static struct position *random_points(int64_t count, const double centre[3], const double size[3])
{
    struct position *points = arena_alloc(&scratch, (size_t)count * sizeof *points);
    for (int64_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            points[i].at[axis] = centre[axis] + size[axis] * random_between(-0.5, 0.5);
    return points;
}

static struct crowding crowding_of(const struct position *points, const bool *is_passive, int64_t count)
{
    struct crowding crowding;
    struct crowding shared;
    assert_ok(crowding_find(&crowding, points, is_passive, count, CROWDING_DISTANCE, 1, &last_error));
    assert_ok(crowding_find(&shared, points, is_passive, count, CROWDING_DISTANCE, 3, &last_error));
    assert_memory_equal(&shared, &crowding, sizeof shared);
    return crowding;
}

static void assert_as_every_pair(const struct position *points, const bool *is_passive, int64_t count)
{
    struct crowding expected = {0};
    for (int64_t point = count - 1; point >= 0; point--) {
        int64_t other = 0;
        while (other < point && squared_distance(points[point], points[other]) >= 0.25)
            other++;
        if (other < point && !(is_passive && is_passive[point]))
            expected = (struct crowding){expected.count + 1, point, other};
    }
    struct crowding found = crowding_of(points, is_passive, count);
    assert_that(expected.count > 0);
    assert_memory_equal(&found, &expected, sizeof found);
}

/* Tiles meet at 16 Å, and every 32 Å from there. */
static void it_finds_what_trying_every_pair_finds(void **state)
{
    enum { COUNT = 1500 };
    static const double cases[][2][3] = {
        {{0, 0, 0}, {12, 12, 12}},      {{16, -16, 48}, {3, 3, 3}},    {{16, 16, 16}, {9, 9, 9}},
        {{0, 16, -16}, {900, 1, 1}},    {{5, 0, 16}, {100, 100, 0.6}}, {{-16, 16, 0}, {0.5, 0.5, 2000}},
        {{1e9, -1e9, 0}, {20, 20, 20}}, {{0, 0, 0}, {1, 1, 1}},
    };
    bool is_passive[COUNT];
    for (int i = 0; i < COUNT; i++)
        is_passive[i] = random_between(0, 1) < 0.3;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        in_case("case %zu", i);
        assert_as_every_pair(random_points(COUNT, cases[i][0], cases[i][1]), i % 2 ? is_passive : NULL, COUNT);
    }
    assert_as_every_pair(random_points(30, (double[]){0, 0, 0}, (double[]){2, 2, 2}), is_passive, 30);
}

/* Trying every pair would take minutes. */
static void heaps_and_far_flung_points_are_counted(void **state)
{
    enum { COUNT = 200000 };
    struct position *points = arena_alloc(&scratch, COUNT * sizeof *points);
    assert_int_equal(crowding_of(points, NULL, COUNT).count, COUNT - 1);

    for (int i = COUNT / 2; i < COUNT; i++)
        points[i].at[0] = 0.6;
    points[7].at[2] = 1e9;
    assert_int_equal(crowding_of(points, NULL, COUNT).count, COUNT - 3);

    for (int i = 0; i < COUNT; i++) {
        const int steps[] = {i % 50, i / 50 % 50, i / 2500};
        points[i] = (struct position){{32 * steps[0], 32 * steps[1], 32 * steps[2] + i % 2 * 1e4}};
    }
    assert_int_equal(crowding_of(points, NULL, COUNT).count, 0);
    points[COUNT - 1] = position_moved(points[12345], 0.28, (double[]){1, -1, 1});
    struct crowding found = crowding_of(points, NULL, COUNT);
    assert_memory_equal(&found, (&(struct crowding){1, COUNT - 1, 12345}), sizeof found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_finds_what_trying_every_pair_finds),
        TEST(heaps_and_far_flung_points_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
