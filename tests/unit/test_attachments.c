/* The plain result files of a sweep's points, when a run goes back to its checkpoint. */
#include "base/files.h"
#include "sim/attachments.h"
#include "sim/sweep/sweep.h"
#include "tests/unit/checks.h"

#include <string.h>

enum { POINTS = 5 };

static const struct attachment letters = {"letters.txt"};

static void store(const char *directory, int64_t point, const char *text)
{
    struct sweep *sweep = arena_alloc(&scratch, sizeof *sweep);
    struct job job = {.directory = directory, .point = point, .point_count = POINTS, .sweep = sweep};
    assert_ok(attachment_store(&letters, &job, text, strlen(text), &last_error));
}

/* `picked` has an x for each point that is asked for. */
static const char *sent(const char *directory, const char *picked)
{
    bool has_point[POINTS];
    for (int point = 0; point < POINTS; point++)
        has_point[point] = picked[point] == 'x';
    struct attachment_stream stream = {buffer_of("")};
    if (!attachment_open(&letters, &stream, &scratch, attachment_path(&scratch, directory, &letters),
                         (struct attachment_pick){has_point, POINTS}, &last_error))
        return last_error.detail;
    while (!stream.has_ended)
        assert_that(stream.add_more(&stream));
    return stream.out->data;
}

static void points_that_are_stored_again_leave_nothing_of_the_first_time(void **state)
{
    const char *directory = scratch_directory();
    assert_ok(directory_make(arena_printf(&scratch, "%s/results", directory), &last_error));
    store(directory, 0, "a");
    store(directory, 2, "long");
    store(directory, 3, "longer");
    store(directory, 4, "longest");
    store(directory, 2, "bb");
    store(directory, 3, "ccc");

    assert_int_equal(attachment_most_bytes(&letters, attachment_path(&scratch, directory, &letters)), 6);
    assert_string_equal(sent(directory, "xxxxx"), "abbccc");
    assert_string_equal(sent(directory, "x--x-"), "accc");
    assert_string_equal(sent(directory, "-xx--"), "bb");
    assert_contains(sent(directory, "-x---"), "That point of the sweep failed");
    assert_contains(sent(directory, "----x"), "That point of the sweep failed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(points_that_are_stored_again_leave_nothing_of_the_first_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
