/* Each rule of the policy, on a picture drawn by hand. test_fairness.c has what they add up to. */
#include "queue/policy.h"
#include "tests/unit/checks.h"

enum { HOG = 1, NEWCOMER, THIRD };

#define TURN 600.0
#define CARD (10 * GIB)
#define ALL_OF_THE_CARD (CARD - GPU_SLOTS * SHORT_JOB_BYTES)

/* The hog has had an hour and the third user half of that. */
static struct contender job_of(int64_t owner, int64_t id, int64_t memory)
{
    static const double recent[] = {[HOG] = 3600, [THIRD] = 1800};
    return (struct contender){{id, owner, memory, .device = ANY_DEVICE},
                              {recent[owner], .rested = recent[owner] ? 1 : 9}};
}

static struct contender long_job(int64_t owner, int64_t id)
{
    return job_of(owner, id, GIB);
}

static struct contender short_job(int64_t owner, int64_t id)
{
    struct contender job = job_of(owner, id, MIB);
    job.ticket.is_short = true;
    return job;
}

static struct contender having_run(double seconds, struct contender job)
{
    job.ran = seconds;
    return job;
}

static struct contender with_priorities(int priority, int admin_priority, struct contender job)
{
    job.ticket.priority = priority;
    job.ticket.admin_priority = admin_priority;
    return job;
}

static struct contender suspect(struct contender job)
{
    job.ticket.is_suspect = true;
    return job;
}

static struct contender past_its_burst(struct contender job)
{
    job.share.burst = 100;
    return job;
}

#define COUNT_JOBS(...) COUNT_OF(((struct contender[]){__VA_ARGS__}))
#define IDLE(index) ((struct device_picture){index, GPU_SLOTS, CARD})
#define BUSY(index, ...) ((struct device_picture){index, GPU_SLOTS, CARD, COUNT_JOBS(__VA_ARGS__), {__VA_ARGS__}})
#define DECIDE_ON(devices, count, ...) \
    policy_decide(&(struct picture){devices, count, (struct contender[]){__VA_ARGS__}, COUNT_JOBS(__VA_ARGS__), TURN})
#define DECIDE(device, ...) DECIDE_ON(&(device), 1, __VA_ARGS__)

#define assert_decision(outcome, wanted, id) \
    do {                                     \
        struct decision made = (outcome);    \
        assert_int_equal(made.what, wanted); \
        assert_int_equal(made.job, id);      \
    } while (0)
#define assert_starts(decision, id) assert_decision(decision, DECIDE_START, id)
#define assert_stops(decision, id) assert_decision(decision, DECIDE_PREEMPT, id)
#define assert_waits(decision) assert_decision(decision, DECIDE_NOTHING, 0)

static void the_user_who_has_had_least_goes_first(void **state)
{
    assert_starts(DECIDE(IDLE(0), long_job(HOG, 1), long_job(NEWCOMER, 3), long_job(THIRD, 2)), 3);
}

static void only_an_admins_priority_counts_across_owners(void **state)
{
    assert_starts(DECIDE(IDLE(0), with_priorities(10, 0, long_job(HOG, 1)), long_job(NEWCOMER, 2)), 2);
    assert_starts(DECIDE(IDLE(0), with_priorities(1, 1, long_job(HOG, 1)), long_job(NEWCOMER, 2)), 1);
    assert_starts(DECIDE(IDLE(0), long_job(HOG, 1), with_priorities(10, -1, long_job(NEWCOMER, 2))), 1);
}

static void a_slot_is_kept_for_short_jobs(void **state)
{
    struct device_picture device = BUSY(0, long_job(HOG, 1), long_job(HOG, 2), long_job(HOG, 3));
    assert_waits(DECIDE(device, long_job(NEWCOMER, 4)));
    assert_starts(DECIDE(device, long_job(NEWCOMER, 4), short_job(HOG, 5)), 5);
}

static void memory_is_kept_for_short_jobs(void **state)
{
    assert_waits(DECIDE(IDLE(0), job_of(HOG, 1, ALL_OF_THE_CARD + 1)));
    assert_starts(DECIDE(IDLE(0), job_of(HOG, 1, ALL_OF_THE_CARD)), 1);
    struct contender largest_short = short_job(THIRD, 2);
    largest_short.ticket.memory = SHORT_JOB_BYTES;
    assert_starts(DECIDE(BUSY(0, job_of(HOG, 1, ALL_OF_THE_CARD)), largest_short), 2);
}

static void a_job_that_does_not_fit_yet_is_not_passed_by_smaller_ones(void **state)
{
    struct device_picture device = BUSY(0, long_job(HOG, 1));
    assert_starts(DECIDE(device, long_job(HOG, 2)), 2);
    assert_waits(DECIDE(device, long_job(HOG, 2), job_of(NEWCOMER, 3, ALL_OF_THE_CARD)));
}

static void a_job_that_could_not_fit_even_alone_reserves_nothing(void **state)
{
    assert_starts(DECIDE(BUSY(0, long_job(HOG, 1)), long_job(HOG, 2), job_of(NEWCOMER, 3, CARD)), 2);
}

static void a_big_job_reserves_one_gpu_and_leaves_the_other_working(void **state)
{
    struct device_picture devices[] = {BUSY(0, long_job(HOG, 1), long_job(HOG, 2)), BUSY(1, long_job(HOG, 3))};
    struct decision decision = DECIDE_ON(devices, 2, long_job(HOG, 4), job_of(NEWCOMER, 5, ALL_OF_THE_CARD));
    assert_starts(decision, 4);
    assert_int_equal(decision.device, 0);
}

static void a_job_goes_to_the_least_busy_gpu_unless_it_names_one(void **state)
{
    struct device_picture devices[] = {BUSY(0, long_job(HOG, 1)), IDLE(1)};
    struct contender job = long_job(HOG, 2);
    assert_int_equal(DECIDE_ON(devices, 2, job).device, 1);
    job.ticket.device = 0;
    assert_starts(DECIDE_ON(devices, 2, job), 2);
    assert_int_equal(DECIDE_ON(devices, 2, job).device, 0);
}

static void a_job_gives_way_after_its_turn_to_a_user_who_is_far_behind(void **state)
{
    struct contender big = job_of(HOG, 1, ALL_OF_THE_CARD);
    assert_waits(DECIDE(BUSY(0, having_run(TURN - 1, big)), long_job(NEWCOMER, 2)));
    assert_stops(DECIDE(BUSY(0, having_run(TURN, big)), long_job(NEWCOMER, 2)), 1);
    assert_waits(DECIDE(BUSY(0, having_run(TURN, big)), with_priorities(10, 0, long_job(HOG, 2))));

    struct contender slightly_behind = long_job(NEWCOMER, 2);
    slightly_behind.share.recent = big.share.recent - 10;
    assert_waits(DECIDE(BUSY(0, having_run(TURN, big)), slightly_behind));
}

static void an_admins_priority_makes_way_and_protects(void **state)
{
    struct contender modest = having_run(TURN, job_of(NEWCOMER, 1, ALL_OF_THE_CARD));
    assert_stops(DECIDE(BUSY(0, modest), with_priorities(1, 1, long_job(HOG, 2))), 1);
    struct contender urgent = having_run(TURN, with_priorities(1, 1, job_of(HOG, 1, ALL_OF_THE_CARD)));
    assert_waits(DECIDE(BUSY(0, urgent), long_job(NEWCOMER, 2)));
}

static void the_heaviest_users_last_job_gives_way_and_only_one(void **state)
{
    struct device_picture device = BUSY(0, having_run(TURN, long_job(HOG, 1)), having_run(TURN, long_job(HOG, 2)),
                                        having_run(TURN, long_job(THIRD, 3)));
    assert_stops(DECIDE(device, long_job(NEWCOMER, 4)), 2);
    device.jobs[1].is_stopping = true;
    assert_waits(DECIDE(device, long_job(NEWCOMER, 4)));
}

static void no_job_is_stopped_in_vain(void **state)
{
    struct contender needs_all = job_of(NEWCOMER, 3, ALL_OF_THE_CARD);
    assert_waits(DECIDE(BUSY(0, having_run(TURN, long_job(HOG, 1)), long_job(HOG, 2)), needs_all));
    struct device_picture device =
        BUSY(0, having_run(TURN, job_of(THIRD, 1, 8 * GIB)), having_run(TURN, job_of(HOG, 2, MIB)));
    assert_stops(DECIDE(device, job_of(NEWCOMER, 3, 8 * GIB)), 1);
}

static void one_short_job_goes_ahead_of_a_stream_of_them_whoever_has_had_more(void **state)
{
    struct device_picture device = BUSY(0, long_job(THIRD, 1), long_job(THIRD, 2), long_job(THIRD, 3));
    struct contender next_of_stream = short_job(NEWCOMER, 5);
    next_of_stream.share.rested = 0;
    assert_starts(DECIDE(device, next_of_stream, short_job(HOG, 6)), 6);

    device.jobs[device.running++] = having_run(0.1, short_job(NEWCOMER, 4));
    assert_waits(DECIDE(device, next_of_stream, short_job(HOG, 6)));
    device.jobs[3].ran = 0.6;
    assert_stops(DECIDE(device, next_of_stream, short_job(HOG, 6)), 4);
    assert_stops(DECIDE(device, short_job(HOG, 6)), 4);
}

static void a_short_job_that_waits_does_not_keep_a_long_one_from_its_turn(void **state)
{
    struct contender slow_to_stop = short_job(HOG, 4);
    slow_to_stop.is_stopping = true;
    struct device_picture device =
        BUSY(0, having_run(TURN, long_job(HOG, 1)), long_job(HOG, 2), long_job(HOG, 3), slow_to_stop);
    assert_stops(DECIDE(device, short_job(THIRD, 5), long_job(NEWCOMER, 6)), 1);
}

static void a_short_job_proves_long_only_if_it_is_far_from_its_end(void **state)
{
    assert_false(policy_has_proved_long(1.5, 0));
    assert_false(policy_has_proved_long(3, 0.7));
    assert_true(policy_has_proved_long(3, 0.1));
}

static void a_few_short_jobs_never_stop_a_long_one(void **state)
{
    struct device_picture device = BUSY(0, having_run(TURN, long_job(HOG, 1)), having_run(TURN, long_job(HOG, 2)),
                                        having_run(TURN, long_job(HOG, 3)), short_job(NEWCOMER, 4));
    assert_waits(DECIDE(device, short_job(NEWCOMER, 5)));
    assert_stops(DECIDE(device, past_its_burst(short_job(NEWCOMER, 5))), 3);
}

static void endless_short_jobs_wait_for_users_who_are_behind(void **state)
{
    struct device_picture device = BUSY(0, long_job(THIRD, 1), long_job(THIRD, 2), long_job(THIRD, 3));
    assert_waits(DECIDE(device, long_job(NEWCOMER, 4), past_its_burst(short_job(HOG, 5))));
    assert_starts(DECIDE(device, long_job(HOG, 4), past_its_burst(short_job(HOG, 5))), 5);
}

static void a_suspect_goes_first_and_runs_alone(void **state)
{
    assert_starts(DECIDE(IDLE(0), short_job(NEWCOMER, 1), suspect(long_job(HOG, 2))), 2);
    assert_waits(DECIDE(BUSY(0, suspect(long_job(HOG, 2))), short_job(NEWCOMER, 1)));
    assert_waits(DECIDE(BUSY(0, short_job(THIRD, 3)), short_job(NEWCOMER, 1), suspect(long_job(HOG, 2))));
    assert_starts(DECIDE(BUSY(0, long_job(THIRD, 3)), short_job(NEWCOMER, 1), suspect(long_job(HOG, 2))), 1);
    assert_stops(DECIDE(BUSY(0, having_run(TURN, long_job(NEWCOMER, 3))), suspect(long_job(HOG, 2))), 3);
}

static void use_halves_in_a_half_life(void **state)
{
    struct share share = {0};
    share_charge(&share, &(struct ticket){0}, 80);
    for (int hour = 0; hour < 6; hour++)
        share_fade(&share, 3600, 2 * 3600);
    assert_near(share.recent, 10, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_user_who_has_had_least_goes_first),
        TEST(only_an_admins_priority_counts_across_owners),
        TEST(a_slot_is_kept_for_short_jobs),
        TEST(memory_is_kept_for_short_jobs),
        TEST(a_job_that_does_not_fit_yet_is_not_passed_by_smaller_ones),
        TEST(a_job_that_could_not_fit_even_alone_reserves_nothing),
        TEST(a_big_job_reserves_one_gpu_and_leaves_the_other_working),
        TEST(a_job_goes_to_the_least_busy_gpu_unless_it_names_one),
        TEST(a_job_gives_way_after_its_turn_to_a_user_who_is_far_behind),
        TEST(an_admins_priority_makes_way_and_protects),
        TEST(the_heaviest_users_last_job_gives_way_and_only_one),
        TEST(no_job_is_stopped_in_vain),
        TEST(one_short_job_goes_ahead_of_a_stream_of_them_whoever_has_had_more),
        TEST(a_short_job_that_waits_does_not_keep_a_long_one_from_its_turn),
        TEST(a_short_job_proves_long_only_if_it_is_far_from_its_end),
        TEST(a_few_short_jobs_never_stop_a_long_one),
        TEST(endless_short_jobs_wait_for_users_who_are_behind),
        TEST(a_suspect_goes_first_and_runs_alone),
        TEST(use_halves_in_a_half_life),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
