/* Runs the cases in this folder, whose format is in README.md, on one kind of device. They share one daemon, so they
 * also show that a warm worker carries nothing over from job to job. */
#include "tests/support/jobs.h"

#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASES "tests/cases/"

enum { STATUS_USAGE = 2, STATUS_SKIPPED = 77 };

static const char *device;

/* Appends to `values` the elements of nested lists that the indices from `at` on select. No index keeps an axis. */
static void select_values(const cJSON *data, const cJSON *at, cJSON *values);

static void select_item(const cJSON *data, int index, const cJSON *rest, cJSON *values)
{
    const cJSON *item = cJSON_GetArrayItem(data, index < 0 ? index + cJSON_GetArraySize(data) : index);
    if (!item)
        fail_test("There is no index %d on an axis of %d.", index, cJSON_GetArraySize(data));
    select_values(item, rest, values);
}

static void select_values(const cJSON *data, const cJSON *at, cJSON *values)
{
    if (!cJSON_IsArray(data)) {
        assert_null(at);
        cJSON_AddItemToArray(values, cJSON_Duplicate(data, false));
    } else if (!at || cJSON_IsNull(at)) {
        for (const cJSON *item = data->child; item; item = item->next)
            select_values(item, at ? at->next : NULL, values);
    } else if (cJSON_IsNumber(at)) {
        select_item(data, at->valueint, at->next, values);
    } else {
        for (const cJSON *index = at->child; index; index = index->next)
            select_item(data, index->valueint, at->next, values);
    }
}

static const cJSON *flattened(const cJSON *data, const cJSON *at)
{
    cJSON *values = json_own(&test_arena, cJSON_CreateArray());
    select_values(data, at ? at->child : NULL, values);
    return values;
}

static bool agrees(const cJSON *found, const cJSON *wanted, const cJSON *rule)
{
    if (!cJSON_IsNumber(found) || !cJSON_IsNumber(wanted))
        return cJSON_Compare(found, wanted, true);
    double bound = fmax(json_get_number(rule, "within", 0),
                        json_get_number(rule, "within_fraction", 0) * fabs(wanted->valuedouble));
    return fabs(found->valuedouble - wanted->valuedouble) <= bound;
}

static void check_values(const cJSON *data, const cJSON *rule)
{
    const cJSON *found = flattened(data, json_get(rule, "at"))->child;
    const cJSON *wanted = flattened(member_of(rule, "value"), NULL)->child;
    bool one_for_all = !cJSON_IsArray(member_of(rule, "value"));
    int index = 0;
    for (; found && wanted; found = found->next, wanted = one_for_all ? wanted : wanted->next, index++)
        if (!agrees(found, wanted, rule))
            fail_test("Value %d is %s, expected %s, in %.600s", index, json_text(&test_arena, found),
                      json_text(&test_arena, wanted), json_text(&test_arena, rule));
    if (index == 0 || found || (wanted && !one_for_all))
        fail_test("The number of values is wrong in %.600s", json_text(&test_arena, rule));
}

static void check_array(int id, const cJSON *rule, cJSON *downloads)
{
    const char *name = string_of(rule, "array");
    if (!json_get(downloads, name))
        cJSON_AddItemReferenceToObject(downloads, name, get_json(job_path(id, text_of("/results/%s.json", name))));
    const cJSON *array = json_get(downloads, name);
    const cJSON *shape = json_get(rule, "shape");
    if (shape)
        assert_json(member_of(array, "shape"), json_text(&test_arena, shape));
    if (!shape || json_get(rule, "value"))
        check_values(member_of(array, "data"), rule);
}

static void check_rule(const cJSON *job, const cJSON *rule, cJSON *downloads)
{
    const cJSON *warnings = member_of(job, "warnings");
    if (json_get(rule, "array"))
        check_array(id_of(job), rule, downloads);
    else if (json_get(rule, "summary"))
        check_values(member_of(member_of(job, "summary"), string_of(rule, "summary")), rule);
    else if (cJSON_IsTrue(member_of(rule, "warning")) != (warnings->child != NULL))
        fail_test("The warnings are %s, against %s", json_text(&test_arena, warnings), json_text(&test_arena, rule));
}

static struct http_reply submit_with_texts(const cJSON *test_case, const char *which)
{
    cJSON *job = json_get(test_case, which);
    json_set_string(job, "device", device);
    const cJSON *texts = json_get(test_case, "texts");
    if (!texts)
        return http("POST", "/v1/jobs", .body = json_text(&test_arena, job));

    struct part *parts = arena_alloc(&test_arena, ((size_t)cJSON_GetArraySize(texts) + 2) * sizeof *parts);
    size_t count = 0;
    parts[count++] = (struct part){"job", "job.json", json_text(&test_arena, job)};
    for (const cJSON *text = texts->child; text; text = text->next)
        parts[count++] = (struct part){"file", text->string, text->valuestring};
    return http("POST", "/v1/jobs", .parts = parts);
}

static void assert_starts_with(const char *text, const char *start)
{
    if (strncmp(text, start, strlen(start)) != 0)
        fail_test("\"%s\" does not start with \"%s\".", text, start);
}

/* The job that comes first is not waited for, so the case's own may be planned early or late. */
static const cJSON *read_case(const char *path)
{
    static const char mark[] = "\"$before\"";
    const char *text = read_file(path)->data;
    const char *at = strstr(text, mark);
    if (!at)
        return parse_json(text);
    int id = id_of(expect_status(201, submit_with_texts(parse_json(text), "before")).json);
    return parse_json(text_of("%.*s%d%s", (int)(at - text), text, id, at + strlen(mark)));
}

static void run_case(void **path)
{
    const cJSON *test_case = read_case(*path);
    struct http_reply reply = submit_with_texts(test_case, "job");
    if (json_get(test_case, "refused")) {
        assert_starts_with(string_of(expect_status(422, reply).json, "field"), string_of(test_case, "refused"));
        return;
    }
    const cJSON *job = expect_end(id_of(expect_status(201, reply).json), json_get_string(test_case, "state", "done"));
    assert_starts_with(string_of(job, "device"), device);
    cJSON *downloads = json_new_object(&test_arena);
    for (const cJSON *rule = member_of(test_case, "expect")->child; rule; rule = rule->next)
        check_rule(job, rule, downloads);
}

/* Jobs that run at once share the worker's threads, memory pool and plans. Each wave comes twice for that reason. */
static void jobs_in_company_have_the_bits_that_they_have_alone(void **state)
{
    const char *on = text_of("'device': '%s'", device);
    const char *packet = text_of("%s, 'initial': 'exp(-r^2 + i*x)', 'time': {'end': 0.2, 'step': 1e-4}", on);
    const char *resident = wave_job(text_of("%s, 'grid': {'points': 1024, 'min': -9, 'max': 9}", packet));
    const char *planned = wave_job(text_of("%s, 'grid': {'points': [30, 21], 'min': -9, 'max': 9}", packet));
    const char *gold = dimer_job(text_of("%s, 'q': [1, 2.67, 9], 'structure': {'lattice': 'fcc', 'a': 4.08, "
                                         "'elements': ['Au'], 'shape': {'cells': [9, 9, 9]}}",
                                         on));
    const char *jobs[] = {resident, resident, planned, planned, gold, tiny_job(on), planned, gold};
    int ids[COUNT_OF(jobs)];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        ids[i] = submit(jobs[i]);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        expect_end(ids[i], "done");
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        expect_same_arrays(ids[i], submit_and_finish(jobs[i]));
}

/* A test of its own, because cmocka does not count a failure in a group's tear-down. */
static void the_daemon_then_stops_cleanly(void **state)
{
    daemon_end(SIGTERM);
}

static int run_cases(const char *pattern)
{
    glob_t paths;
    if (glob(text_of(CASES "%s.json", pattern), 0, NULL, &paths) != 0) {
        fprintf(stderr, "No case matches " CASES "%s.json. Run this from the repository's root.\n", pattern);
        return EXIT_FAILURE;
    }
    struct CMUnitTest *tests = arena_alloc(&test_arena, (paths.gl_pathc + 2) * sizeof *tests);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        tests[i] = (struct CMUnitTest){paths.gl_pathv[i] + strlen(CASES), run_case, .initial_state = paths.gl_pathv[i]};
    tests[paths.gl_pathc] = (struct CMUnitTest)cmocka_unit_test(jobs_in_company_have_the_bits_that_they_have_alone);
    tests[paths.gl_pathc + 1] = (struct CMUnitTest)cmocka_unit_test(the_daemon_then_stops_cleanly);
    int failures = _cmocka_run_group_tests(device, tests, paths.gl_pathc + 2, NULL, NULL);
    globfree(&paths);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A GPU that is there but down is a failure, and not a reason to skip. */
static int run_on_device(const char *pattern)
{
    bool wants_gpu = strcmp(device, "gpu") == 0;
    daemon_start_with(ARGUMENTS("--gpus", wants_gpu ? "all" : "none"));
    if (!wants_gpu)
        return run_cases(pattern);
    if (!device_status("gpu:0")) {
        puts("Skipped: there is no GPU.");
        return STATUS_SKIPPED;
    }
    wait_until(!device_is("gpu:0", "starting"));
    if (device_is("gpu:0", "ready"))
        return run_cases(pattern);
    fprintf(stderr, "The GPU is down: %s\n", string_of(device_status("gpu:0"), "problem"));
    return EXIT_FAILURE;
}

int main(int count, char **arguments)
{
    if (count < 2 || count > 3 || (strcmp(arguments[1], "cpu") != 0 && strcmp(arguments[1], "gpu") != 0)) {
        fputs("usage: test_cases cpu|gpu ['TYPE/NAME*']\n", stderr);
        return STATUS_USAGE;
    }
    device = arguments[1];
    set_up_directory(NULL);
    int status = run_on_device(count == 3 ? arguments[2] : "*/*");
    return tear_down(NULL) == 0 ? status : EXIT_FAILURE;
}
