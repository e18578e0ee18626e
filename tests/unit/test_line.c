/* A line against a plain list that is searched and summed the slow way. */
#include "queue/line.h"
#include "tests/unit/checks.h"

enum { JOBS = 300, MOVES = 3000 };

static struct place random_place(int64_t id)
{
    struct ticket ticket = {id, .priority = (int)random_between(0, 3), .admin_priority = (int)random_between(0, 1.2),
                            .is_short = random_between(0, 1) < 0.5, .is_suspect = random_between(0, 1) < 0.05};
    return (struct place){ticket, (int)random_between(1, 100)};
}

/* The order, as one number. */
static int64_t key_of(const struct ticket *ticket)
{
    return ticket->id - 1000LL * ticket->priority - 10000LL * ticket->admin_priority - 100000LL * ticket->is_suspect;
}

static void release_line(void *line)
{
    line_clear(line);
}

static struct line *new_line(void)
{
    struct line *line = arena_alloc(&scratch, sizeof *line);
    arena_defer(&scratch, release_line, line);
    return line;
}

static void ranks_and_totals_follow_additions_and_removals(void **state)
{
    struct line *line = new_line();
    struct place *plain = arena_alloc(&scratch, JOBS * sizeof *plain);
    for (int move = 0; move < MOVES; move++) {
        /* It fills during the first half and empties during the second. */
        int index = (int)random_between(0, JOBS);
        line_remove(line, &plain[index].ticket);
        plain[index] = move < MOVES / 2 ? random_place(index + 1) : (struct place){0};
        if (plain[index].ticket.id)
            line_add(line, plain[index]);

        struct ticket asked = random_place((int64_t)random_between(1, JOBS)).ticket;
        size_t rank = 0;
        struct workload work = {0};
        for (const struct place *place = plain; place < plain + JOBS; place++) {
            if (place->ticket.id && key_of(&place->ticket) < key_of(&asked)) {
                rank++;
                work.all += place->seconds;
                work.in_short_jobs += place->ticket.is_short ? place->seconds : 0;
            }
        }
        assert_int_equal(line_rank(line, &asked), rank);
        assert_near(line_work(line, rank).all, work.all, 0);
        assert_near(line_work(line, rank).in_short_jobs, work.in_short_jobs, 0);
    }
}

static void another_owners_job_comes_after_as_much_work_as_they_lead_by(void **state)
{
    struct line *line = new_line();
    for (int64_t id = 1; id <= 5; id++)
        line_add(line, (struct place){{id}, .seconds = 10});
    struct ticket other = {9};
    assert_int_equal(line_count_before(line, &other, -1), 0);
    assert_int_equal(line_count_before(line, &other, 0), 1);
    assert_int_equal(line_count_before(line, &other, 25), 3);
    assert_int_equal(line_count_before(line, &other, 1000), 5);
    other.admin_priority = 1;
    assert_int_equal(line_count_before(line, &other, 1000), 0);
    other.admin_priority = -1;
    assert_int_equal(line_count_before(line, &other, -1), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ranks_and_totals_follow_additions_and_removals),
        TEST(another_owners_job_comes_after_as_much_work_as_they_lead_by),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
