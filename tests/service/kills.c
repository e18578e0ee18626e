/* SIGKILL to the daemon or its worker, again and again at random moments, while jobs run and more are submitted.
 *
 * usage: test_service_kills [cpu|gpu] [KILLS] [SEED]
 *
 * The seed decides the victims, the delays and the jobs. What the kills interrupt is up to the machine. */
#include "tests/support/faults.h"

#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_KILLS = 2000, MOST_IN_A_BURST = 6, BACKLOG = 5, MOST_JOBS = MOST_KILLS * (MOST_IN_A_BURST + BACKLOG) };

/* The first kinds of job run for some tenths of a second, and the last two are over at once. */
enum { HEAVY_KINDS = 5, KINDS = HEAVY_KINDS + 2 };

static const struct rig {
    const char *name, *device, *gpus;
    double longest_delay;
    int line_points, line_steps, plane_side, plane_steps, cube_side, cube_steps, gas_atoms, gas_values, sphere_diameter;
} rigs[] = {
    {"cpu", "cpu", "none", 0.25, 256, 40000, 48, 3000, 24, 8000 / SLOWNESS, 400, 100, 50},
    {"gpu", "gpu:0", "all", 0.4, 4096, 60000, 250, 8000, 96, 30000, 6000, 2000, 220},
};

static const struct rig *rig = rigs;
static int wanted_kills = 25;
static unsigned seed = 1;

static struct kind {
    const char *job, *file_name, *file;
    int reference; /* the id of its undisturbed run */
} kinds[KINDS];

static struct submission {
    const struct kind *kind;
    int id; /* 0 until it is acknowledged */
    const char *finished;
} submissions[MOST_JOBS];
static int submission_count;

static struct {
    int daemon, start, worker, requests_cut, repeats;
} tally;

static double random_below(double limit)
{
    return limit * rand_r(&seed) / (RAND_MAX + 1.0);
}

static const char *gas_file(int atoms)
{
    struct buffer *text = buffer_new(&test_arena, GIB);
    buffer_printf(text, "%d\nA gas\n", atoms);
    for (int i = 0; i < 3 * atoms; i++)
        buffer_printf(text, "%s %.4f%s", i % 3 ? "" : i % 2 ? "Au" : "O", random_below(40), i % 3 == 2 ? "\n" : "");
    return text->data;
}

static const char *packet_job(const char *points, int steps)
{
    return wave_job(text_of("'grid': {'points': %s, 'min': -12, 'max': 12}, 'potential': 'r^2/2', 'interaction': 1,"
                            " 'time': {'end': %g, 'step': 1e-5}, 'output': {'snapshots': 3}",
                            points, steps * 1e-5));
}

static void make_kinds(void)
{
    int side = rig->cube_side;
    kinds[0].job = packet_job(text_of("%d", rig->line_points), rig->line_steps);
    kinds[1].job = packet_job(text_of("[%d, %d]", rig->plane_side, rig->plane_side), rig->plane_steps);
    kinds[2].job = tiny_job(text_of("'grid': {'points': [%d, %d, %d], 'max': 1}, 'initial': '50*sin(9*r)',"
                                    " 'boundaries': {'default': {'temperature': 5}}, 'output': {'stride': 4},"
                                    " 'time': {'end': %g, 'step': 1e-5}",
                                    side, side, side, rig->cube_steps * 1e-5));
    kinds[3] = (struct kind){dimer_job(text_of("'structure': {'file': 'gas.xyz'}, 'method': 'direct',"
                                               " 'q': {'from': 0.5, 'to': 10, 'count': %d}",
                                               rig->gas_values)),
                             "gas.xyz", gas_file(rig->gas_atoms)};
    kinds[4].job = dimer_job(text_of("'method': 'histogram', 'q': {'from': 0.5, 'to': 10, 'count': 200}, 'structure':"
                                     " {'lattice': 'fcc', 'a': 4.078, 'elements': ['Au'],"
                                     " 'shape': {'sphere': {'diameter': %d}}}",
                                     rig->sphere_diameter));
    kinds[5].job = tiny_job("");
    kinds[6] = (struct kind){dimer_job(""), "dimer.xyz", dimer_xyz};
}

static struct http_reply post(const struct kind *kind, const char *key)
{
    const struct part *parts = PARTS({"job", "job.json", kind->job}, {"file", kind->file_name, kind->file});
    return http("POST", "/v1/jobs", {text_of("Idempotency-Key: %s", key)}, kind->file ? NULL : kind->job,
                .parts = kind->file ? parts : NULL, .may_be_cut_off = true);
}

static bool last_is_unanswered(void)
{
    return submission_count > 0 && submissions[submission_count - 1].id == 0;
}

/* As a careful client does: a submission that got no answer is sent again, with the same key, before any other. */
static bool submit_next(int kind)
{
    bool is_retry = last_is_unanswered();
    assert_true(submission_count < MOST_JOBS);
    if (!is_retry)
        submissions[submission_count++].kind = &kinds[kind];
    struct submission *submission = &submissions[submission_count - 1];
    struct http_reply reply = post(submission->kind, text_of("job-%d", submission_count));
    tally.requests_cut += reply.status == 0;
    tally.repeats += reply.status == 200;
    if (reply.status != 0)
        submission->id = id_of(expect_status(is_retry && reply.status == 200 ? 200 : 201, reply).json);
    return reply.status != 0;
}

/* A job that was once seen to be done stays done, with the same time. Returns how many have yet to end. */
static int review_jobs(void)
{
    int unfinished = 0;
    int seen = 0;
    for (const char *page = "/v1/jobs?limit=1000"; page;) {
        const cJSON *list = get_json(page);
        for (const cJSON *job = member_of(list, "jobs")->child; job; job = job->next) {
            const char *state = string_of(job, "state");
            const char *finished = json_get_string(job, "finished", NULL);
            if (finished && strcmp(state, "done") != 0)
                fail_test("A job did not end well: %s", json_text(&test_arena, job));
            unfinished += !finished;
            for (struct submission *own = submissions; own < submissions + submission_count; own++) {
                if (own->id != id_of(job))
                    continue;
                seen++;
                if (own->finished)
                    assert_string_equal(finished ? finished : state, own->finished);
                own->finished = finished;
            }
        }
        page = json_get_string(list, "next", NULL);
    }
    assert_int_equal(seen, submission_count - last_is_unanswered());
    return unfinished;
}

struct shot {
    pid_t victim;
    double delay;
};

static void *fire(void *context)
{
    const struct shot *shot = context;
    usleep((useconds_t)(1e6 * shot->delay));
    kill(shot->victim, SIGKILL);
    return NULL;
}

/* Half of the kills come within a few milliseconds, to land in a burst of submissions. */
static void kill_under_load(pid_t victim)
{
    static struct shot shot;
    shot = (struct shot){victim, random_below(random_below(1) < 0.5 ? 0.02 : rig->longest_delay)};
    int first = (int)random_below(2);
    int burst = 1 + (int)random_below(MOST_IN_A_BURST);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fire, &shot), 0);
    for (int i = 0; i < burst && submit_next(HEAVY_KINDS + (first + i) % 2);)
        i++;
    pthread_join(thread, NULL);
}

/* Kills of a daemon that is starting come on top, since no job runs then. */
static int kills_so_far(void)
{
    return tally.daemon + tally.worker;
}

#define CHANCE_OF_KILL_AT_START 0.35
#define SETTINGS "--gpus", rig->gpus, "--threads", "1", "--checkpoint-every", "0.02s"

static void kill_daemon_as_it_starts(void)
{
    /* Most of the work on the data directory is in the first milliseconds. */
    struct shot shot = {.delay = rig->longest_delay * random_below(1) * random_below(1) * random_below(1)};
    simqd.process =
        process_start("simqd", ARGUMENTS("--data", scratch_path("data"), "--listen", "127.0.0.1:0", SETTINGS));
    shot.victim = simqd.process.pid;
    fire(&shot);
    daemon_end(SIGKILL);
    assert_int_equal(simqd.process.status, 128 + SIGKILL);
    tally.start++;
}

static void kill_daemon(void)
{
    kill_under_load(simqd.process.pid);
    daemon_end(SIGKILL);
    tally.daemon++;
    while (random_below(1) < CHANCE_OF_KILL_AT_START)
        kill_daemon_as_it_starts();
    daemon_start_with(ARGUMENTS(SETTINGS));
}

static int64_t checkpoint_time(int id)
{
    struct stat status;
    return stat(job_file_path(id, "checkpoint"), &status) == 0
               ? status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec
               : 0;
}

/* A job whose workers are killed a dozen times with no checkpoint in between is taken for the cause, and fails. */
static void let_running_jobs_save(void)
{
    const cJSON *running = NULL;
    wait_until((running = member_of(device_status(rig->device), "running"))->child || review_jobs() == 0);
    for (const cJSON *id = running->child; id; id = id->next) {
        int64_t before = checkpoint_time(id->valueint);
        wait_until(checkpoint_time(id->valueint) != before || !job_is(id->valueint, "running"));
    }
}

static void kill_worker(void)
{
    pid_t worker = worker_of(rig->device);
    if (tally.worker++ % 4 == 0)
        let_running_jobs_save();
    kill_under_load(worker);
    await_new_worker(rig->device, worker);
}

static int heavy_jobs_unfinished(void)
{
    int count = 0;
    for (int i = 0; i < submission_count; i++)
        count += submissions[i].kind < kinds + HEAVY_KINDS && !submissions[i].finished;
    return count;
}

/* Otherwise, on a slow machine, the first two jobs would take all the kills. */
static void shuffle_heavy_jobs(void)
{
    for (const struct submission *own = submissions; own < submissions + submission_count; own++)
        if (own->kind < kinds + HEAVY_KINDS && !own->finished)
            expect_status(200, http("PATCH", job_path(own->id, ""),
                                    .body = text_of("{\"priority\": %d}", (own->id * 7 + kills_so_far()) % 9)));
}

static void kill_again_and_again(void)
{
    for (int heavy = 0; kills_so_far() < wanted_kills;) {
        while (last_is_unanswered())
            assert_true(submit_next(0));
        review_jobs();
        while (heavy_jobs_unfinished() < BACKLOG)
            assert_true(submit_next(heavy++ % HEAVY_KINDS));
        shuffle_heavy_jobs();
        if (random_below(3) < 1)
            kill_daemon();
        else
            kill_worker();
    }
    while (last_is_unanswered())
        assert_true(submit_next(0));
}

/* The manifest is among the files, with the summary and the warnings. */
static void expect_same_results(int reference, int id)
{
    glob_t found;
    assert_int_equal(glob(job_file_path(reference, "results/*"), 0, NULL, &found), 0);
    assert_int_equal(count_entries(job_file_path(id, "results")), found.gl_pathc);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = job_file_path(id, text_of("results%s", strrchr(found.gl_pathv[i], '/')));
        const struct buffer *expected = read_file(found.gl_pathv[i]);
        const struct buffer *actual = read_file(path);
        if (actual->length != expected->length || memcmp(actual->data, expected->data, actual->length) != 0)
            fail_test("%s differs from that of job %d. The log is:\n%s", path, reference, job_log(id));
    }
    globfree(&found);
}

static void expect_as_if_undisturbed(const struct submission *submission)
{
    int id = submission->id;
    const struct kind *kind = submission->kind;
    const cJSON *job = expect_end(id, "done");
    assert_contains(string_of(job, "device"), rig->name);
    assert_true(cJSON_Compare(member_of(job, "summary"), member_of(get_job(kind->reference), "summary"), true));
    expect_same_results(kind->reference, id);
    if (kind->file)
        assert_string_equal(get_body(job_path(id, text_of("/files/%s", kind->file_name)))->data, kind->file);

    /* The checkpoint goes just after the commit. Nothing else may be left over either. */
    wait_until(!file_exists(job_file_path(id, "checkpoint")));
    assert_int_equal(count_entries(job_file_path(id, "")), count_entries(job_file_path(kind->reference, "")));
}

static void every_acknowledged_job_ends_once_with_the_same_bits(void **state)
{
    make_kinds();
    daemon_start_with(ARGUMENTS("--gpus", rig->gpus, "--threads", "1"));
    for (int i = 0; i < KINDS; i++) {
        kinds[i].reference = id_of(expect_status(201, post(&kinds[i], text_of("reference-%d", i))).json);
        expect_end(kinds[i].reference, "done");
    }
    daemon_end(SIGTERM);
    daemon_start_with(ARGUMENTS(SETTINGS));
    kill_again_and_again();

    int resumptions = 0;
    for (int i = 0; i < submission_count; i++) {
        assert_true(submissions[i].id > (i > 0 ? submissions[i - 1].id : KINDS));
        expect_as_if_undisturbed(&submissions[i]);
        resumptions += count_of(job_log(submissions[i].id), "Resumed from its checkpoint");
        assert_int_equal(count_of(job_log(submissions[i].id), "starts from the beginning"), 0);
    }
    assert_int_equal(review_jobs(), 0);
    assert_int_equal(number_of(member_of(get_json("/v1/status"), "queue"), "done"), KINDS + submission_count);
    assert_int_equal(count_entries(data_path("jobs")), KINDS + submission_count);
    assert_int_equal(count_entries(data_path("staging")), 0);
    printf("%d kills under load, %d of the daemon and %d of the worker, and %d more as it started. %d jobs, resumed "
           "from a checkpoint %d "
           "times. %d requests were cut off, %d of them after their job was stored.\n",
           kills_so_far(), tally.daemon, tally.worker, tally.start, submission_count, resumptions, tally.requests_cut,
           tally.repeats);
    assert_true(resumptions > 0);
}

int main(int count, char **arguments)
{
    rig = &rigs[count > 1 && strcmp(arguments[1], "gpu") == 0];
    wanted_kills = count > 2 ? (int)strtol(arguments[2], NULL, 10) : wanted_kills;
    seed = count > 3 ? (unsigned)strtoul(arguments[3], NULL, 10) : seed;
    if (count > 4 || (count > 1 && strcmp(arguments[1], rig->name) != 0) || wanted_kills < 1 ||
        wanted_kills > MOST_KILLS) {
        fprintf(stderr, "usage: %s [cpu|gpu] [KILLS, up to %d] [SEED]\n", arguments[0], MOST_KILLS);
        return EXIT_FAILURE;
    }
    if (strcmp(rig->name, "gpu") == 0 && !box_has_gpu()) {
        puts("Skipped: there is no GPU.");
        return STATUS_SKIPPED;
    }
    const struct CMUnitTest tests[] = {TEST_WITHOUT_DAEMON(every_acknowledged_job_ends_once_with_the_same_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
