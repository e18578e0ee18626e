/* Which job a device starts next. */
#include "queue/policy.h"
#include "tests/unit/checks.h"

#define SHORT(...)                                   \
    {                                                \
        .is_short = true, .memory = MIB, __VA_ARGS__ \
    }
#define LONG(...)                      \
    {                                  \
        .is_short = false, __VA_ARGS__ \
    }

static const struct device_load idle = {.slots = 4, .memory = 10 * GIB + 4 * SHORT_JOB_BYTES};

/* The id of the job that starts, or 0, which may not depend on the order of the two. */
static int64_t choice(struct device_load load, const struct job_record pair[2])
{
    const struct job_record swapped[] = {pair[1], pair[0]};
    const struct job_record *first = policy_choose(&load, pair, 2);
    const struct job_record *second = policy_choose(&load, swapped, 2);
    assert_int_equal(first ? first->id : 0, second ? second->id : 0);
    return first ? first->id : 0;
}

#define assert_starts(id, load, ...) assert_int_equal(choice(load, (struct job_record[]){__VA_ARGS__}), id)

static struct device_load running(int long_jobs, int short_jobs, int64_t long_memory)
{
    struct device_load load = idle;
    load.running = long_jobs + short_jobs;
    load.running_long = long_jobs;
    load.long_memory = long_memory;
    return load;
}

static void a_short_job_is_both_quick_and_small(void **state)
{
    assert_that(policy_is_short(1, 128 * MIB));
    assert_that(!policy_is_short(1.01, MIB) && !policy_is_short(0.01, 129 * MIB) && !policy_is_short(NAN, MIB));
}

static void priority_comes_first_and_then_age(void **state)
{
    assert_null(policy_choose(&idle, NULL, 0));
    assert_starts(1, idle, LONG(.id = 1), SHORT(.id = 2));
    assert_starts(1, idle, SHORT(.id = 1), LONG(.id = 2));
    assert_starts(2, idle, LONG(.id = 1), LONG(.id = 2, .priority = 1));
    assert_starts(2, idle, SHORT(.id = 1, .priority = -1), LONG(.id = 2));
}

static void the_last_slot_is_kept_for_short_jobs(void **state)
{
    assert_starts(1, running(2, 1, 0), LONG(.id = 1), SHORT(.id = 2));
    assert_starts(2, running(3, 0, 0), LONG(.id = 1, .priority = 10), SHORT(.id = 2));
    assert_starts(0, running(3, 0, 0), LONG(.id = 1), LONG(.id = 2));
    assert_starts(0, running(3, 1, 0), SHORT(.id = 1), SHORT(.id = 2));
}

static void only_short_jobs_pass_a_long_one_that_waits_for_memory(void **state)
{
    assert_starts(1, running(1, 0, 4 * GIB), LONG(.id = 1, .memory = 6 * GIB), SHORT(.id = 2));
    assert_starts(2, running(1, 0, 4 * GIB), LONG(.id = 1, .memory = 6 * GIB + 1), SHORT(.id = 2));
    assert_starts(0, running(1, 0, 4 * GIB), LONG(.id = 1, .memory = 7 * GIB), LONG(.id = 2, .memory = GIB));
    assert_starts(2, running(1, 0, 10 * GIB), LONG(.id = 1, .memory = 1), SHORT(.id = 2));
}

static void a_job_that_has_seen_two_deaths_runs_alone(void **state)
{
    assert_starts(1, running(1, 0, 0), LONG(.id = 1, .deaths = 1), SHORT(.id = 2));
    assert_starts(0, running(0, 1, 0), LONG(.id = 1, .deaths = 2), SHORT(.id = 2));
    assert_starts(1, idle, LONG(.id = 1, .deaths = 2), SHORT(.id = 2));

    struct device_load alone = running(1, 0, 0);
    alone.runs_one_alone = true;
    assert_starts(0, alone, SHORT(.id = 2), LONG(.id = 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_short_job_is_both_quick_and_small),       TEST(priority_comes_first_and_then_age),
        TEST(the_last_slot_is_kept_for_short_jobs),      TEST(only_short_jobs_pass_a_long_one_that_waits_for_memory),
        TEST(a_job_that_has_seen_two_deaths_runs_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
