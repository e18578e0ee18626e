/* Bad input gets its status, the field at fault and a sentence that helps, and the daemon carries on. */
#include "tests/support/jobs.h"

#include <string.h>
#include <sys/statvfs.h>

static const char *steady_job(const char *changes)
{
    return job_with("{'type': 'heat', 'mode': 'steady', 'grid': {'points': 8, 'max': 1}, 'material': 'copper',"
                    " 'boundaries': {'x_min': {'temperature': 20}}}",
                    changes);
}

#define AIR "'convection': {'h': 5, 'ambient': 20}"

static const struct bad_job {
    const char *(*job)(const char *changes);
    const char *changes;
    const char *field;
    const char *phrase;
} bad_jobs[] = {
    {tiny_job, "'type': null", "/type", "missing"},
    {tiny_job, "'type': 'haet'", "/type", "Did you mean \"heat\""},
    {tiny_job, "'matrial': 'copper'", "/matrial", "Did you mean \"material\""},
    {tiny_job, "'a/b~': 1", "/a~1b~0", "not a known key"},
    {tiny_job, "'time': {'end': 1, 'stpe': 1}", "/time/stpe", "Did you mean \"step\""},
    {tiny_job, "'name': 7", "/name", "must be text"},
    {tiny_job, "'tags': ['a', 7]", "/tags/1", "must be text"},
    {tiny_job, "'priority': 11", "/priority", "from -10 to 10"},
    {tiny_job, "'device': 'gpu'", "/device", "GPU"},
    {tiny_job, "'device': 'gpu:3'", "/device", "GPU"},
    {tiny_job, "'device': 'gpu:x'", "/device", "gpu:0"},
    {tiny_job, "'constants': {'pi': 3}", "/constants/pi", "Choose another name"},
    {tiny_job, "'constants': {'a': 'b', 'b': 1}", "/constants/a", "not defined"},
    {tiny_job, "'grid': {'points': 8.5, 'max': 1}", "/grid/points", "whole number"},
    {tiny_job, "'grid': {'points': [2, 2, 2, 2], 'max': 1}", "/grid/points", "1 to 3"},
    {tiny_job, "'grid': {'points': 8, 'min': 1, 'max': 1}", "/grid/max", "above min"},
    {tiny_job, "'grid': {'points': [1e9, 1e9, 1e9], 'max': 1}", "/grid/points", "the limit is 1e+12"},
    {tiny_job, "'grid': {'points': [1e4, 1e4, 1e4], 'max': 1e4}", "/grid/points", "memory"},
    {tiny_job, "'initial': [1, 2, 3]", "/initial", "3 entries"},
    {tiny_job, "'initial': 'y'", "/initial", "no such axis"},
    {tiny_job, "'initial': 'log(-x)'", "/initial", "not finite"},
    {tiny_job, "'time': {'end': -1}", "/time/end", "after it starts"},
    {tiny_job, "'time': {'end': '1/0'}", "/time/end", "not a finite number"},
    {tiny_job, "'time': {'end': 1e30}", "/time", "End sooner"},
    {tiny_job, "'time': {'end': 2, 'step': 1}", "/time/step", "the limit on this grid is 0.0469 s"},
    {tiny_job, "'boundaries': {'z_min': {'flux': 1}}", "/boundaries/z_min", "no face"},
    {tiny_job, "'probes': {'far': [2]}", "/probes/far", "outside the body"},
    {tiny_job, "'probes': {'../up': [0]}", "/probes/..~1up", "cannot be a name"},
    {tiny_job, "'initial': null", "/initial", "the temperature at the start"},
    {tiny_job, "'time': null", "/time", "missing"},
    {tiny_job, "'probes': {'flat': [0, 0]}", "/probes/flat", "a list of 1"},
    {tiny_job, "'probes': {'wet': [0.6]}, 'regions': [{'where': 'x > 0.5', " AIR "}]", "/probes/wet",
     "fluid of regions/0"},
    {tiny_job, "'material': 'coper'", "/material", "For any other, give"},
    {tiny_job, "'material': {'conductivity': 1}", "/material/density", "only a steady job"},
    {tiny_job, "'material': {'conductivity': '0.5 - x', 'density': 2, 'specific_heat': 3}", "/material/conductivity",
     "is -0.0625 at x = 0.5625, but it must be positive"},
    {tiny_job, "'material': {'conductivity': '1 - T/10', 'density': 2, 'specific_heat': 3}", "/material/conductivity",
     "where T = 20 °C"},
    {tiny_job, "'material': {'conductivity': '1 + t', 'density': 2, 'specific_heat': 3}", "/material/conductivity",
     "cannot"},
    {tiny_job, "'material': {'conductivity': 1e300, 'density': 1e-300, 'specific_heat': 1}", "/material", "SI units"},
    {tiny_job, "'source': 'T'", "/source", "cannot"},
    {tiny_job, "'regions': [{'material': 'copper'}]", "/regions/0/where", "missing"},
    {tiny_job, "'regions': [{'where': 1}]", "/regions/0", "either a"},
    {tiny_job, "'regions': [{'where': 1, 'material': 'copper', " AIR "}]", "/regions/0", "either a"},
    {tiny_job, "'regions': [{'where': 1, 'material': {'conductivity': 1, 'density': 1}}]",
     "/regions/0/material/specific_heat", "missing"},
    {tiny_job, "'regions': [{'where': 'x > 0.5', 'convection': {'h': -1, 'ambient': 0}}]", "/regions/0/convection/h",
     "not negative"},
    {tiny_job, "'regions': [{'where': 'x > 0.5', " AIR "}], 'initial': 'log(x - 0.2)'", "/initial",
     "NaN at x = 0.0625"},
    {tiny_job, "'regions': [{'where': 'x > 0.5', " AIR "}], 'source': 'log(x - 0.2)'", "/source", "NaN at x = 0.0625"},
    {tiny_job, "'boundaries': {'x_max': 'open'}", "/boundaries/x_max", "\"insulated\", \"periodic\""},
    {tiny_job, "'boundaries': {'x_max': {}}", "/boundaries/x_max", "either a"},
    {tiny_job, "'boundaries': {'x_max': {'temperature': 1, 'flux': 1}}", "/boundaries/x_max", "either a"},
    {tiny_job, "'boundaries': {'x_max': {'flux': [1]}}", "/boundaries/x_max/flux", "a number, or an expression"},
    {tiny_job, "'boundaries': {'x_max': {'flux': '1/(x - 1)'}}", "/boundaries/x_max/flux",
     "is inf at x = 1, but it must be finite"},
    {tiny_job, "'boundaries': {'x_max': {'convection': {'h': 5}}}", "/boundaries/x_max/convection/ambient", "missing"},
    {tiny_job, "'boundaries': {'x_max': {'convection': {'h': 't - 1', 'ambient': 0}}}",
     "/boundaries/x_max/convection/h", "is -1 when t = 0"},
    {tiny_job, "'boundaries': {'x_max': 'periodic'}", "/boundaries/x_max", "x_max is periodic, but x_min is not"},
    {tiny_job, "'boundaries': {'default': 'periodic', 'x_max': 'insulated'}", "/boundaries/x_max", "x_min is periodic"},
    {tiny_job, "'boundaries': {'x_max': {'radiation': {'emissivity': 1, 'ambient': 0}}}", "/temperature_unit",
     "absolute temperature"},
    {tiny_job, "'temperature_unit': 'K', 'boundaries': {'x_max': {'radiation': {'emissivity': 2, 'ambient': 0}}}",
     "/boundaries/x_max/radiation/emissivity", "from 0 to 1"},
    {tiny_job, "'temperature_unit': 'K', 'boundaries': {'x_max': {'radiation': {'emissivity': 1, 'ambient': -5}}}",
     "/boundaries/x_max/radiation/ambient", "absolute zero"},
    {tiny_job, "'method': 'spectral', 'regions': [{'where': 1, 'material': 'copper'}]", "/method", "has regions"},
    {tiny_job, "'method': 'spectral', 'material': {'conductivity': '1 + x', 'density': 2, 'specific_heat': 3}",
     "/method", "has a property that varies"},
    {tiny_job, "'method': 'spectral', 'boundaries': {'x_max': {" AIR "}}", "/method", "has convection or radiation"},
    {tiny_job, "'method': 'spectral', 'source': 't'", "/method", "has something that depends on t"},
    {steady_job, "'time': {'end': 1}", "/time", "no time"},
    {steady_job, "'output': {'snapshots': 2}", "/output/snapshots", "stored once"},
    {steady_job, "'output': {'samples': [0]}", "/output/samples", "measured once"},
    {steady_job, "'method': 'explicit'", "/method", "solved for directly"},
    {steady_job, "'method': 'spectral'", "/method", "solved for directly"},
    {steady_job, "'source': 't'", "/source", "cannot use t"},
    {steady_job, "'boundaries': {'x_max': {'temperature': 't'}}", "/boundaries/x_max/temperature", "cannot use t"},
    {steady_job, "'boundaries': {'x_max': {'flux': 1, 'convection': {'h': 0, 'ambient': 0}}}", "/boundaries",
     "no one steady state"},
    {wave_job, "'potential': '2x'", "/potential", "Write a product with *"},
    {wave_job, "'potential': 'sine(x)'", "/potential", "not a function"},
    {wave_job, "'initial': 0", "/initial", "zero at every point"},
    {wave_job, "'mass': 0", "/mass", "greater than 0"},
    {wave_job, "'output': {'fields': ['densty']}", "/output/fields/0", "Did you mean \"density\""},
    {dimer_job, "", "/structure/file", "curl -F"},
    {dimer_job, "'structure': {'file': '../spec.json'}", "/structure/file", "without folders"},
    {dimer_job, "'structure': {'lattice': 'fcc', 'a': 4, 'elements': ['Au']}", "/structure/shape", "missing"},
    {dimer_job, "'structure': {'elements': ['Xx'], 'positions': [[0, 0, 0]]}", "/structure/elements/0", "element"},
    {dimer_job, "'q': {'from': 2, 'to': 1, 'step': 1}", "/q", "never gets"},
    {dimer_job, "'tolerance': 1e-11", "/tolerance", "from 1e-10"},
};

static const struct bad_body {
    const char *body;
    long status;
    const char *field;
    const char *phrase;
} bad_bodies[] = {
    {"", 400, NULL, ""},
    {"type=heat", 400, NULL, "line 1, column 1"},
    {"{\n  'type': heat\n}", 400, NULL, "line 2, column 11"},
    {"{'type': 'heat'} {}", 400, NULL, "column 18"},
    {"{'type': 'heat'", 400, NULL, "ends too early"},
    {"{'type': 'heat', // a rod 'initial': 20}", 400, NULL, "--data-binary"},
    {"{'name': 'caf\xe9'}", 400, NULL, "UTF-8"},
    {"[{'type': 'heat'}]", 422, NULL, "one job"},
    {"{'type': 'heat', 'time': {'end': 1, 'end': 2}}", 422, "/time/end", "twice"},
    {"{'type': 'heat', 'initial': 1e999}", 422, "/initial", "too large"},
};

/* Job 1 is done. */
static const struct bad_request {
    const char *method;
    const char *path;
    long status;
    const char *phrase;
} bad_requests[] = {
    {"GET", "/v2/jobs", 404, ""},
    {"GET", "/v1/jobs/2", 404, "2"},
    {"GET", "/v1/jobs/one", 404, ""},
    {"GET", "/v1/jobs/99999999999999999999999", 404, ""},
    {"GET", "/v1/jobs/2/log", 404, ""},
    {"GET", "/v1/jobs/2/results", 404, ""},
    {"POST", "/v1/jobs/2/cancel", 404, ""},
    {"DELETE", "/v1/jobs/2", 404, ""},
    {"GET", "/v1/jobs/1/results/temperatur.npy", 404, "temperature"},
    {"GET", "/v1/jobs/1/results/temperature.xls", 404, "csv"},
    {"GET", "/v1/jobs/1/results/temperature", 404, ""},
    {"GET", "/v1/jobs/1/results/manifest.json", 404, ""},
    {"GET", "/v1/jobs/1/results/temperature.npy?y=0", 400, "y"},
    {"GET", "/v1/jobs/1/results/temperature.npy?x=8", 400, "8"},
    {"GET", "/v1/jobs/1/results/temperature.npy?x=-9", 400, "-9"},
    {"GET", "/v1/jobs/1/results/temperature.npy?x=0.5", 400, "0.5"},
    {"GET", "/v1/jobs/1/results/temperature.npy?x", 400, "x"},
    {"GET", "/v1/jobs/1?wait=soon", 400, "wait"},
    {"GET", "/v1/jobs/1?wait=-1", 400, "wait"},
    {"GET", "/v1/jobs/1?wait=nan", 400, "wait"},
    {"GET", "/v1/jobs/1?wait=3601", 400, "3600"},
    {"GET", "/v1/jobs?stat=done", 400, "state"},
    {"GET", "/v1/jobs?state=done,finished", 400, "finished"},
    {"GET", "/v1/jobs?limit=0", 400, "limit"},
    {"GET", "/v1/jobs?limit=1001", 400, "1000"},
    {"GET", "/v1/jobs?before=last", 400, "before"},
    {"GET", "/v1/jobs?%ff=1", 400, ""},
};

static void expect_daemon_carries_on(void)
{
    assert_string_equal(listed_ids(""), "");
    expect_tiny_result(submit(tiny_job("")));
}

static void a_job_that_cannot_run_gets_422_with_its_field(void **state)
{
    for (const struct bad_job *bad = bad_jobs; bad < bad_jobs + COUNT_OF(bad_jobs); bad++)
        expect_problem(422, bad->field, bad->phrase, http("POST", "/v1/jobs", .body = bad->job(bad->changes)));
    expect_daemon_carries_on();
}

static void a_body_that_is_not_a_job_is_refused_with_the_place(void **state)
{
    for (const struct bad_body *bad = bad_bodies; bad < bad_bodies + COUNT_OF(bad_bodies); bad++)
        expect_problem(bad->status, bad->field, bad->phrase, http("POST", "/v1/jobs", .body = requote(bad->body)));
    expect_daemon_carries_on();
}

static void deep_nesting_is_refused_before_it_exhausts_the_stack(void **state)
{
    char *brackets = arena_alloc(&test_arena, MIB + 1);
    memset(brackets, '[', MIB);
    expect_problem(400, NULL, "nested", http("POST", "/v1/jobs", .body = brackets));
    memset(brackets, '(', MIB);
    const char *job = tiny_job(text_of("'initial': '%s'", brackets));
    expect_problem(422, "/initial", "nested", http("POST", "/v1/jobs", .body = job));
    expect_daemon_carries_on();
}

static void results_larger_than_the_disk_get_507(void **state)
{
    struct statvfs disk;
    assert_int_equal(statvfs(scratch_path("data"), &disk), 0);
    if ((double)disk.f_bavail * (double)disk.f_frsize > 30e12)
        skip();
    /* A million snapshots of 32 MB. A dry run, so that a wrong answer fills no disk. */
    const char *job =
        tiny_job("'grid': {'points': [2000, 2000], 'max': 2000}, 'output': {'snapshots': 1e6, 'stride': 1}");
    expect_status(507, http("POST", "/v1/jobs?dry_run=1", .body = job));
    expect_daemon_carries_on();
}

static void a_bad_query_on_a_good_job_queues_nothing(void **state)
{
    expect_problem(400, NULL, "dry_run", http("POST", "/v1/jobs?dryrun=1", .body = tiny_job("")));
    expect_problem(400, NULL, "dry_run", http("POST", "/v1/jobs?dry_run=maybe", .body = tiny_job("")));
    expect_problem(400, NULL, "wait", http("POST", "/v1/jobs?wait=soon", .body = tiny_job("")));
    expect_daemon_carries_on();
}

static void a_bad_path_or_query_gets_404_or_400(void **state)
{
    assert_int_equal(submit_and_finish(tiny_job("")), 1);
    for (const struct bad_request *bad = bad_requests; bad < bad_requests + COUNT_OF(bad_requests); bad++)
        expect_problem(bad->status, NULL, bad->phrase, http(bad->method, bad->path));
    expect_tiny_result(1);
}

static void a_wrong_method_is_told_the_right_ones(void **state)
{
    struct http_reply reply = http("PUT", "/v1/jobs", .body = tiny_job(""));
    expect_problem(405, NULL, "", reply);
    assert_contains(header_of(reply, "Allow"), "GET");
    assert_contains(header_of(reply, "Allow"), "POST");
    assert_string_equal(header_of(expect_status(405, http("GET", "/v1/jobs/1/cancel")), "Allow"), "POST");
    expect_daemon_carries_on();
}

/* Only the headers name other hosts. Every request goes to the daemon. */
static void a_foreign_host_or_origin_gets_403(void **state)
{
    const char *const headers[] = {
        "Host: site.example",
        text_of("Host: localhost.site.example:%d", simqd.port),
        text_of("Host: 127.0.0.1.site.example:%d", simqd.port),
        "Origin: https://site.example",
        text_of("Origin: http://127.0.0.1:%d.site.example", simqd.port),
        "Origin: http://127.0.0.1:1",
        "Origin: null",
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        expect_problem(403, NULL, "", http("GET", "/v1/jobs", {headers[i]}));
        expect_problem(403, NULL, "", http("POST", "/v1/jobs", {headers[i]}, tiny_job("")));
    }
    expect_daemon_carries_on();
}

static void the_daemons_own_host_and_origin_are_let_in(void **state)
{
    static const char *const hosts[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        const char *host = text_of("Host: %s:%d", hosts[i], simqd.port);
        const char *origin = text_of("Origin: http://%s:%d", hosts[i], simqd.port);
        expect_status(200, http("GET", "/v1/jobs", {host}));
        expect_status(201, http("POST", "/v1/jobs", {host, origin}, tiny_job("")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_DAEMON(a_job_that_cannot_run_gets_422_with_its_field),
        TEST_WITH_DAEMON(a_body_that_is_not_a_job_is_refused_with_the_place),
        TEST_WITH_DAEMON(deep_nesting_is_refused_before_it_exhausts_the_stack),
        TEST_WITH_DAEMON(results_larger_than_the_disk_get_507),
        TEST_WITH_DAEMON(a_bad_query_on_a_good_job_queues_nothing),
        TEST_WITH_DAEMON(a_bad_path_or_query_gets_404_or_400),
        TEST_WITH_DAEMON(a_wrong_method_is_told_the_right_ones),
        TEST_WITH_DAEMON(a_foreign_host_or_origin_gets_403),
        TEST_WITH_DAEMON(the_daemons_own_host_and_origin_are_let_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
