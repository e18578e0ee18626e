/* Jobs that read from others. A paused job holds its readers back for as long as a test likes. */
#include "tests/support/faults.h"
#include "tests/support/steering.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define ROD "'type': 'heat', 'material': 'copper', 'grid': {'points': 4, 'max': 4}, 'output': {'snapshots': 2}"

/* It is insulated and warms evenly by 1 K/s, so it stays uniform. */
static const char *rod(const char *initial, int end, const char *more)
{
    return requote(
        text_of("{" ROD ", 'source': '8940*385', 'initial': %s, 'time': {'end': %d}%s}", initial, end, more));
}

static const char *result_of(int id)
{
    return text_of("{'job': %d, 'array': 'temperature'}", id);
}

static const char *sequel(int id)
{
    return rod(result_of(id), 5, "");
}

static int submit_paused(const char *job)
{
    set_drained(true);
    int id = submit(job);
    steer(id, "pause");
    set_drained(false);
    return id;
}

static int paused_rod(void)
{
    return submit_paused(rod("20", 2, ""));
}

static void expect_rod(int id, double start, double temperature)
{
    const cJSON *job = expect_end(id, "done");
    assert_near(number_of(member_of(member_of(job, "spec"), "time"), "start"), start, 0);
    assert_near(number_of(member_of(job, "summary"), "mean_temperature"), temperature, 1e-9);
}

static void expect_failure(int id, const char *phrase)
{
    assert_contains(string_of(expect_end(id, "failed"), "error"), phrase);
}

static void delete_job(int id)
{
    expect_status(204, http("DELETE", job_path(id, "")));
}

static struct http_reply post(const char *job)
{
    return http("POST", "/v1/jobs", .body = job);
}

static void a_chain_is_sent_at_once_and_each_job_goes_on_from_the_last(void **state)
{
    int first = paused_rod();
    int second = submit(sequel(first));
    int third = submit(rod(result_of(second), 9, ", 'temperature_unit': 'K'"));
    int fourth = submit(rod(result_of(third), 10, ""));
    const cJSON *waiting = get_job(second);
    assert_contains(string_of(waiting, "waiting_for"), text_of("job %d ", first));
    assert_json(member_of(waiting, "warnings"), "[]");
    assert_null(json_get(member_of(member_of(waiting, "spec"), "output"), "samples"));

    steer(first, "resume");
    expect_rod(second, 2, 25);
    expect_rod(third, 5, 29 + 273.15);
    expect_rod(fourth, 9, 30);
    int planned_at_once = submit_and_finish(sequel(first));
    expect_same_arrays(second, planned_at_once);
    assert_json(member_of(get_job(second), "spec"),
                json_text(&test_arena, member_of(get_job(planned_at_once), "spec")));
}

static void a_dry_run_says_when_its_estimate_is_provisional(void **state)
{
    int first = paused_rod();
    const cJSON *early = expect_status(200, http("POST", "/v1/jobs?dry_run=1", .body = sequel(first))).json;
    assert_contains(json_text(&test_arena, member_of(early, "warnings")), "provisional");
    steer(first, "resume");
    expect_end(first, "done");
    const cJSON *late = expect_status(200, http("POST", "/v1/jobs?dry_run=1", .body = sequel(first))).json;
    assert_json(member_of(late, "warnings"), "[]");
    assert_near(number_of(member_of(early, "estimate"), "result_bytes"),
                number_of(member_of(late, "estimate"), "result_bytes"), 0);
    wait_until(count_entries(data_path("staging")) == 0);
}

static void expect_mistakes_refused(int id)
{
    const char *heat = "{'type': 'heat', 'material': 'copper', 'time': {'end': 5}, 'initial'";
    expect_problem(422, "/initial/array", "Did you mean \"temperature\"?",
                   post(rod(text_of("{'job': %d, 'array': 'temperatur'}", id), 5, "")));
    expect_problem(422, "/initial/file", "no input file",
                   post(rod(text_of("{'job': %d, 'file': 'a.csv'}", id), 5, "")));
    expect_problem(422, "/initial", "has 4 points along x, from 0.5 to 3.5, but this grid has 8",
                   post(requote(text_of("%s: %s, 'grid': {'points': 8, 'max': 4}}", heat, result_of(id)))));
    expect_problem(422, "/initial", "but this grid is 2D",
                   post(requote(text_of("%s: %s, 'grid': {'points': [4, 4], 'max': 4}}", heat, result_of(id)))));
    expect_problem(422, "/initial", "from 0 to 3.",
                   post(wave_job(text_of("'grid': {'points': 4, 'max': 4}, 'initial': %s", result_of(id)))));
    expect_problem(422, "/time/end", "must end after it starts, at 2", post(rod(result_of(id), 1, "")));
    expect_problem(422, "/probes/far", "", post(rod(result_of(id), 5, ", 'probes': {'far': [9]}")));
}

static void mistakes_are_refused_alike_before_and_after_the_other_job_is_done(void **state)
{
    int first = paused_rod();
    expect_mistakes_refused(first);
    steer(first, "resume");
    expect_end(first, "done");
    expect_mistakes_refused(first);
    expect_problem(422, "/initial/job", "There is no job 99", post(sequel(99)));
    int cancelled = paused_rod();
    cancel(cancelled);
    expect_problem(422, "/initial/job", "was cancelled", post(sequel(cancelled)));
}

static struct http_reply post_reader(int id, const char *array, const char *at)
{
    return post(wave_job(
        text_of("'grid': {'points': 8, 'max': 1}, 'initial': {'job': %d, 'array': '%s', 'at': {%s}}", id, array, at)));
}

static void expect_picks_refused(int id)
{
    expect_problem(422, "/initial/at/state", "store \"wavefunction\"",
                   post_reader(id, "psi", "'sweep_m': 0, 'state': 1"));
    expect_problem(422, "/initial/at", "has the axis state", post_reader(id, "density", "'sweep_m': 0"));
    expect_problem(422, "/initial/at/state", "0 to 1,", post_reader(id, "density", "'sweep_m': 0, 'state': 2"));
    expect_problem(422, "/initial/at/sweep_m", "0 to 2,", post_reader(id, "psi", "'sweep_m': -4"));
    expect_problem(422, "/initial/at/m", "has no axis", post_reader(id, "psi", "'m': 0"));
}

static void a_wrong_state_or_point_is_refused_before_the_other_job_has_run(void **state)
{
    int first =
        submit_paused(requote("{'type': 'wave', 'mode': 'ground_state', 'states': '1 + 1', 'mass': 'm',"
                              " 'sweep': {'m': [1, 2, 3]}, 'grid': {'points': 8, 'max': 1}, 'potential': 'x'}"));
    expect_picks_refused(first);
    expect_status(201, post_reader(first, "density", "'sweep_m': -3, 'state': 1"));
    steer(first, "resume");
    expect_end(first, "done");
    expect_picks_refused(first);
}

static void a_mistake_that_shows_late_fails_the_job_and_those_after_it(void **state)
{
    int first = paused_rod();
    int second = submit(rod(text_of("{'job': %d, 'array': 'temperature', 'at': {'t': 7}}", first), 5, ""));
    int third = submit(rod(result_of(second), 9, ""));
    steer(first, "resume");
    expect_failure(second, "(at /initial/at/t). This picks nothing");
    expect_failure(third, text_of("job %d, which failed", second));
}

static void a_reader_fails_with_its_source_and_is_resumed_with_it(void **state)
{
    int first = paused_rod();
    int second = submit(sequel(first));
    cancel(first);
    expect_failure(second, "was cancelled");
    steer(first, "resume");
    expect_rod(second, 2, 25);
}

static void a_paused_reader_outlives_its_source_and_keeps_a_change_made_meanwhile(void **state)
{
    int first = paused_rod();
    int late = submit_paused(sequel(first));
    steer(first, "resume");
    expect_end(first, "done");
    int early = submit_paused(sequel(first));
    assert_true(path_is_same_file(job_file_path(first, "results/temperature.npy"),
                                  job_file_path(early, text_of("sources/%d/results/temperature.npy", first))));
    delete_job(first);
    wait_until(!file_exists(job_file_path(first, "")));
    amend(late, "'name': 'renamed'");
    steer(late, "resume");
    steer(early, "resume");
    expect_rod(late, 2, 25);
    expect_rod(early, 2, 25);
    assert_string_equal(string_of(member_of(get_job(late), "spec"), "name"), "renamed");
}

/* While the file `hold` exists, a late plan's process makes the file `held`, and waits. */
static void start_with_a_hold_on_planning(void)
{
    const char *hold = scratch_path("hold");
    write_file(hold, "");
    const char *line = text_of("case \"$1 $2\" in 'plan '*/jobs/*) while [ -e %s ]; do : > %s; sleep 0.02; done;; esac",
                               hold, scratch_path("held"));
    daemon_start_also("--workers", workers_with_prelude("simq-worker-cpu", line));
}

static void a_source_that_is_deleted_before_its_readers_collect_stays_for_them_over_a_crash(void **state)
{
    start_with_a_hold_on_planning();
    int first = paused_rod();
    int second = paused_rod();
    int being_planned = submit(sequel(first));
    int uncollected = submit(sequel(second));
    steer(first, "resume");
    wait_until(file_exists(scratch_path("held")));
    assert_true(job_waits_for(being_planned, "its plan"));
    steer(second, "resume");
    expect_end(second, "done");
    delete_job(first);
    delete_job(second);
    assert_false(file_exists(job_file_path(first, "")));
    assert_true(file_exists(job_file_path(second, "")));

    daemon_end(SIGKILL);
    unlink(scratch_path("hold"));
    daemon_start();
    expect_rod(being_planned, 2, 25);
    expect_rod(uncollected, 2, 25);
    wait_until(!file_exists(job_file_path(second, "")));
}

static void a_job_that_is_changed_or_deleted_while_it_is_planned_loses_and_leaves_nothing(void **state)
{
    start_with_a_hold_on_planning();
    int first = paused_rod();
    int changed = submit(sequel(first));
    int deleted = submit(sequel(first));
    steer(first, "resume");
    wait_until(file_exists(scratch_path("held")));
    amend(changed, "'priority': 3");
    cancel(deleted);
    delete_job(deleted);
    unlink(scratch_path("hold"));
    expect_rod(changed, 2, 25);
    assert_near(number_of(member_of(get_job(changed), "spec"), "priority"), 3, 0);
    assert_false(file_exists(job_file_path(deleted, "")));
}

static void input_files_and_result_files_need_no_second_upload(void **state)
{
    set_drained(true);
    int atoms = submit_dimer();
    int more_atoms = submit(dimer_job(text_of("'structure': {'job': %d, 'file': 'dimer.xyz'}", atoms)));
    expect_problem(422, "/structure/file", "no input file or result file",
                   post(dimer_job(text_of("'structure': {'job': %d, 'file': '../spec.json'}", atoms))));
    const struct part *parts =
        PARTS({"job", NULL, rod("{'file': 't.csv'}", 2, "")}, {"file", "t.csv", "T\n1\n2\n3\n6\n"});
    int table = id_of(expect_status(201, http("POST", "/v1/jobs", .parts = parts)).json);
    int same_table = submit(rod(text_of("{'job': %d, 'file': 't.csv'}", table), 1, ""));
    assert_true(job_waits_for(same_table, text_of("job %d ", table)));
    int once = submit(tiny_job("'grid': {'points': 4, 'max': 4}, 'output': {'snapshots': 1}"));
    int from_result = submit(rod(text_of("{'job': %d, 'file': 'temperature.npy'}", once), 1, ""));
    set_drained(false);
    expect_dimer_result(more_atoms);
    expect_rod(same_table, 0, 4);
    expect_rod(from_result, 0, 23);
}

static void a_sweep_reads_the_points_of_another_one_by_one(void **state)
{
    int first = submit_paused(rod("'sqrt(A)'", 2, ", 'sweep': {'A': [100, -1, 400]}"));
    expect_problem(422, "/initial/at", "has the axis sweep_A", post(sequel(first)));
    const char *picked = text_of("{'job': %d, 'array': 'temperature', 'at': {'sweep_A': 'n'}}", first);
    int second = submit(rod(picked, 5, ", 'sweep': {'n': [-1, 1, 0]}"));
    int unlucky = submit(rod(picked, 5, ", 'constants': {'n': 1}"));
    steer(first, "resume");
    const cJSON *job = expect_end(second, "done");
    assert_contains(json_text(&test_arena, member_of(job, "warnings")), "NaN");
    const cJSON *means = member_of(get_json(job_path(second, "/results/mean_temperature.json?sample_t=-1")), "data");
    assert_near(means->child->valuedouble, 25, 1e-9);
    assert_true(cJSON_IsNull(means->child->next));
    assert_near(means->child->next->next->valuedouble, 15, 1e-9);
    expect_failure(unlucky, "A point of a sweep that failed holds NaN");
}

static void a_reader_runs_by_hand_without_the_daemon_or_its_source(void **state)
{
    int first = submit_and_finish(rod("20", 2, ""));
    int second = submit_paused(sequel(first));
    delete_job(first);
    daemon_end(SIGTERM);
    struct process worker = process_run("simq-worker-cpu", ARGUMENTS("run", job_file_path(second, "")));
    assert_int_equal(worker.status, 0);
    assert_near(number_of(member_of(parse_json(process_output(&worker)), "summary"), "mean_temperature"), 25, 1e-9);
}

static void only_those_who_may_read_a_job_read_from_it(void **state)
{
    const char *admin = add_admin("root");
    const char *owner = add_user("owner");
    const char *other = add_user("other");
    http_token = admin;
    set_drained(true);
    http_token = owner;
    int first = submit(rod("20", 2, ""));
    int second = submit(rod("20", 2, ", 'shared': true"));
    http_token = other;
    expect_problem(403, "/initial/job", "is not shared", post(rod(text_of("{'job': %d, 'array': 'a'}", first), 1, "")));
    int patient = submit(sequel(second));
    http_token = owner;
    amend(second, "'shared': false");
    http_token = admin;
    set_drained(false);
    expect_rod(submit(sequel(first)), 2, 25);
    expect_failure(patient, "no longer shared");
    amend(second, "'shared': true");
    steer(patient, "resume");
    expect_rod(patient, 2, 25);
}

static void what_a_job_collects_counts_against_its_owners_quota(void **state)
{
    const char *large = "'grid': {'points': 100000, 'max': 1e5}, 'output': {'snapshots': 1}";
    /* The first job stores 1.6 MB. The second stores as much, and collects as much again. */
    daemon_start_also("--max-stored", "4000000");
    int first = submit_paused(tiny_job(large));
    int second = submit(tiny_job(text_of("%s, 'initial': %s, 'time': {'end': 5}", large, result_of(first))));
    steer(first, "resume");
    expect_failure(second, "A user may store");
    delete_job(first);
    steer(second, "resume");
    expect_rod(second, 2, 25);
    assert_near(number_of(get_job(second), "stored_bytes"), 3.2e6, 1e5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(a_chain_is_sent_at_once_and_each_job_goes_on_from_the_last),
        TEST_WITH_DAEMON(a_dry_run_says_when_its_estimate_is_provisional),
        TEST_WITH_DAEMON(mistakes_are_refused_alike_before_and_after_the_other_job_is_done),
        TEST_WITH_DAEMON(a_wrong_state_or_point_is_refused_before_the_other_job_has_run),
        TEST_WITH_DAEMON(a_mistake_that_shows_late_fails_the_job_and_those_after_it),
        TEST_WITH_DAEMON(a_reader_fails_with_its_source_and_is_resumed_with_it),
        TEST_WITH_DAEMON(a_paused_reader_outlives_its_source_and_keeps_a_change_made_meanwhile),
        TEST_WITHOUT_DAEMON(a_source_that_is_deleted_before_its_readers_collect_stays_for_them_over_a_crash),
        TEST_WITHOUT_DAEMON(a_job_that_is_changed_or_deleted_while_it_is_planned_loses_and_leaves_nothing),
        TEST_WITH_DAEMON(input_files_and_result_files_need_no_second_upload),
        TEST_WITH_DAEMON(a_sweep_reads_the_points_of_another_one_by_one),
        TEST_WITH_DAEMON(a_reader_runs_by_hand_without_the_daemon_or_its_source),
        TEST_WITH_DAEMON(only_those_who_may_read_a_job_read_from_it),
        TEST_WITHOUT_DAEMON(what_a_job_collects_counts_against_its_owners_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
