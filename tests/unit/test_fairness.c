/* The policy over simulated days, with the default settings. A device is shared equally by the jobs on it, and a job
 * that is told to stop takes a while to save. */
#include "queue/policy.h"
#include "tests/unit/checks.h"

#include <math.h>

enum { MOST_USERS = 20, MOST_DEVICES = 2 };

#define HOUR 3600.0
#define DAY (24 * HOUR)
#define TURN 600.0
#define HALF_LIFE (12 * HOUR)
#define CARD (80 * GIB)
#define ALL_OF_THE_CARD (CARD - GPU_SLOTS * SHORT_JOB_BYTES)
#define SAVED_BYTES_A_SECOND 2e9
#define LONGEST_TICK 10.0

/* A user who always has more jobs of one sort, or with `every`, one such job at those intervals. */
struct habit {
    double seconds; /* the mean; each job takes from half to one and a half times that */
    int64_t memory;
    double every;
};

struct sim_job {
    struct ticket ticket;
    double left; /* seconds of a whole device */
    double began, stops_at;
};

struct sim_user {
    struct habit habit;
    struct share share;
    struct sim_job waiting[GPU_SLOTS * MOST_DEVICES + 1]; /* the last is next */
    int waiting_count;
    double next_arrival, waiting_since;

    double had, longest_wait;
    int finished;
};

struct lab {
    double now, turn;
    int64_t last_id;
    int user_count, device_count, slots;
    struct sim_user users[MOST_USERS];
    struct sim_job running[MOST_DEVICES][GPU_SLOTS]; /* an id of 0 is a free slot */
    double idle_seconds;
    int preemptions;
};

static void top_up(struct lab *lab, int owner)
{
    struct sim_user *user = &lab->users[owner];
    if (user->waiting_count > 0 || lab->now < user->next_arrival)
        return;
    double seconds = user->habit.seconds * random_between(0.5, 1.5);
    struct ticket ticket = {++lab->last_id, owner, user->habit.memory, .device = ANY_DEVICE,
                            .is_short = policy_is_short(seconds, (double)user->habit.memory)};
    user->waiting[user->waiting_count++] = (struct sim_job){ticket, seconds};
    user->waiting_since = lab->now;
    user->next_arrival = lab->now + user->habit.every * random_between(0.5, 1.5);
}

static struct decision decide(struct lab *lab)
{
    struct device_picture devices[MOST_DEVICES];
    for (int index = 0; index < lab->device_count; index++) {
        struct device_picture *device = &devices[index];
        *device = (struct device_picture){index, lab->slots, CARD};
        for (const struct sim_job *job = lab->running[index]; job < lab->running[index] + lab->slots; job++)
            if (job->ticket.id)
                device->jobs[device->running++] = (struct contender){job->ticket, lab->users[job->ticket.owner].share,
                                                                     lab->now - job->began, job->stops_at > 0};
    }
    struct contender heads[MOST_USERS];
    size_t count = 0;
    for (int owner = 0; owner < lab->user_count; owner++) {
        const struct sim_user *user = &lab->users[owner];
        top_up(lab, owner);
        if (user->waiting_count > 0)
            heads[count++] = (struct contender){user->waiting[user->waiting_count - 1].ticket, user->share};
    }
    return policy_decide(&(struct picture){devices, (size_t)lab->device_count, heads, count, lab->turn});
}

static struct sim_job *slot_of(struct lab *lab, int device, int64_t id)
{
    for (int i = 0; i < lab->slots; i++)
        if (lab->running[device][i].ticket.id == id)
            return &lab->running[device][i];
    check_failed(__FILE__, __LINE__, "device %d has no slot with job %lld", device, (long long)id);
}

static void start(struct lab *lab, struct decision decision)
{
    for (struct sim_user *user = lab->users; user < lab->users + lab->user_count; user++) {
        if (user->waiting_count == 0 || user->waiting[user->waiting_count - 1].ticket.id != decision.job)
            continue;
        struct sim_job job = user->waiting[--user->waiting_count];
        *slot_of(lab, decision.device, 0) = (struct sim_job){job.ticket, job.left, lab->now};
        user->longest_wait = fmax(user->longest_wait, lab->now - user->waiting_since);
        user->waiting_since = lab->now;
    }
    int64_t memory = 0;
    for (int i = 0; i < lab->slots; i++)
        memory += lab->running[decision.device][i].ticket.memory;
    assert_that(memory <= CARD);
}

static int count_running(const struct lab *lab, int device)
{
    int count = 0;
    for (int i = 0; i < lab->slots; i++)
        count += lab->running[device][i].ticket.id != 0;
    return count;
}

/* The daemon looks ten times a second, which matters only while someone's short job is waiting. */
static double time_to_next_event(const struct lab *lab)
{
    double seconds = LONGEST_TICK;
    for (const struct sim_user *user = lab->users; user < lab->users + lab->user_count; user++)
        if (user->habit.every > 0)
            seconds = fmin(seconds, user->waiting_count > 0 ? 0.1 : user->next_arrival - lab->now);
    for (int device = 0; device < lab->device_count; device++)
        for (const struct sim_job *job = lab->running[device]; job < lab->running[device] + lab->slots; job++)
            if (job->ticket.id)
                seconds = fmin(seconds,
                               job->stops_at > 0 ? job->stops_at - lab->now : job->left * count_running(lab, device));
    return fmax(seconds, 1e-6);
}

static void work(struct lab *lab, struct sim_job *job, double part)
{
    struct sim_user *user = &lab->users[job->ticket.owner];
    share_charge(&user->share, &job->ticket, part);
    user->had += part;
    job->left -= job->stops_at > 0 ? 0 : part;
    if (job->stops_at > 0 && lab->now >= job->stops_at)
        user->waiting[user->waiting_count++] = *job;
    else if (job->left <= 0)
        user->finished++;
    else
        return;
    *job = (struct sim_job){0};
}

static void pass_time(struct lab *lab, double seconds)
{
    lab->now += seconds;
    for (int owner = 0; owner < lab->user_count; owner++)
        share_fade(&lab->users[owner].share, seconds, HALF_LIFE);
    for (int device = 0; device < lab->device_count; device++) {
        int count = count_running(lab, device);
        lab->idle_seconds += count == 0 ? seconds : 0;
        for (struct sim_job *job = lab->running[device]; job < lab->running[device] + lab->slots; job++)
            if (job->ticket.id)
                work(lab, job, seconds / count);
    }
}

static struct lab *simulate_day(double turn, int devices, int slots, const struct habit *habits, int count)
{
    struct lab *lab = arena_alloc(&scratch, sizeof *lab);
    *lab = (struct lab){.turn = turn, .user_count = count, .device_count = devices, .slots = slots};
    for (int i = 0; i < count; i++)
        lab->users[i].habit = habits[i];
    while (lab->now < DAY) {
        struct decision decision = decide(lab);
        if (decision.what == DECIDE_START) {
            start(lab, decision);
        } else if (decision.what == DECIDE_PREEMPT) {
            struct sim_job *job = slot_of(lab, decision.device, decision.job);
            assert_that(job->ticket.is_short || lab->now - job->began >= turn);
            job->stops_at = lab->now + 0.06 + (double)job->ticket.memory / SAVED_BYTES_A_SECOND;
            lab->preemptions += !job->ticket.is_short;
        } else {
            pass_time(lab, time_to_next_event(lab));
        }
    }
    return lab;
}

/* Of the users with endless work. No device may have stood idle to get there. */
static void assert_fair(const struct lab *lab)
{
    double least = HUGE_VAL;
    double most = 0;
    for (const struct sim_user *user = lab->users; user < lab->users + lab->user_count; user++) {
        least = user->habit.every > 0 ? least : fmin(least, user->had);
        most = user->habit.every > 0 ? most : fmax(most, user->had);
    }
    print_message("%d users on %d x %d slots: %.0f to %.0f s each (%.1f%% apart), %d pre-emptions\n", lab->user_count,
                  lab->device_count, lab->slots, least, most, 100 * (most / least - 1), lab->preemptions);
    assert_that(most <= 1.1 * least);
    assert_near(lab->idle_seconds, 0, 0);
}

static const struct habit week_long = {7 * DAY, 10 * GIB};
static const struct habit hour_long = {HOUR, 30 * GIB};
static const struct habit minute_long = {60, GIB};
static const struct habit stream_of_short = {0.6, MIB};
static const struct habit biggest = {HOUR, ALL_OF_THE_CARD};
static const struct habit now_and_then = {0.2, MIB, .every = 300};

static void users_with_unlike_endless_work_get_like_time_and_the_biggest_job_runs(void **state)
{
    const struct habit habits[] = {biggest, week_long, hour_long, minute_long, stream_of_short};
    for (int devices = 1; devices <= MOST_DEVICES; devices++) {
        const struct lab *lab = simulate_day(TURN, devices, GPU_SLOTS, habits, COUNT_OF(habits));
        assert_fair(lab);
        assert_that(lab->users[0].finished >= 2);
    }
    assert_fair(simulate_day(TURN, 1, CPU_SLOTS, habits, COUNT_OF(habits)));
}

static void any_two_sorts_of_user_get_like_time(void **state)
{
    const struct habit habits[] = {biggest, week_long, hour_long, minute_long, stream_of_short};
    for (size_t first = 0; first < COUNT_OF(habits); first++) {
        for (size_t second = 0; second <= first; second++) {
            in_case("habits %zu and %zu", first, second);
            assert_fair(simulate_day(TURN, 1, GPU_SLOTS, (struct habit[]){habits[first], habits[second]}, 2));
        }
    }
}

static const struct lab *simulate_twenty(double turn, const struct habit *sorts, size_t count)
{
    struct habit habits[MOST_USERS];
    for (size_t i = 0; i < MOST_USERS; i++)
        habits[i] = sorts[i % count];
    return simulate_day(turn, 1, GPU_SLOTS, habits, MOST_USERS);
}

/* Each user's day is 72 minutes. A job that has the card to itself gets a seventh of that in one turn of the default
 * length, so with such jobs it takes shorter turns to be this even. */
static void a_lab_of_twenty_gets_like_time(void **state)
{
    const struct habit sorts[] = {week_long, hour_long, minute_long, stream_of_short, biggest};
    assert_fair(simulate_twenty(TURN, sorts, COUNT_OF(sorts) - 1));
    assert_fair(simulate_twenty(180, sorts, COUNT_OF(sorts)));
}

static void a_short_job_starts_within_a_second_all_day(void **state)
{
    const struct habit habits[] = {now_and_then, biggest, week_long, minute_long, stream_of_short};
    for (int slots = CPU_SLOTS; slots <= GPU_SLOTS; slots += GPU_SLOTS - CPU_SLOTS) {
        const struct lab *lab = simulate_day(TURN, 1, slots, habits, COUNT_OF(habits));
        assert_fair(lab);
        assert_that(lab->users[0].finished > 250);
        assert_near(lab->users[0].longest_wait, 0, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(users_with_unlike_endless_work_get_like_time_and_the_biggest_job_runs),
        TEST(any_two_sorts_of_user_get_like_time),
        TEST(a_lab_of_twenty_gets_like_time),
        TEST(a_short_job_starts_within_a_second_all_day),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
