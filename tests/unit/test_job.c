/* Reading and planning whole jobs. */
#include "tests/unit/checks.h"

static const char *const examples[] = {
    "{'type': 'wave', 'constants': {'w': 2}, 'grid': {'points': [8, 3], 'min': -4, 'max': [4, 5]}, 'potential': 'w*x',"
    " 'initial': {'gaussian': {'width': 1}}, 'interaction': 1, 'time': {'end': 1, 'step': 0.1}, 'tags': ['a'],"
    " 'output': {'observables': {'a': 'x > 0'}, 'snapshots': [0.5]}}",
    "{'type': 'HEAT', 'grid': {'points': 2, 'max': 1}, 'initial': [1, 2], 'time': {'end': 1}, 'probes': {'p': [0]},"
    " 'material': {'conductivity': 1, 'density': 1, 'specific_heat': 1}, 'name': null,"
    " 'boundaries': {'x_min': {'flux': 1}, 'x_max': {'temperature': 1}}}",
    "{'type': 'diffraction', 'q': {'from': 1, 'to': 2, 'count': 3},"
    " 'structure': {'lattice': 'hcp', 'a': 3, 'elements': ['Ti'], 'shape': {'sphere': {'diameter': 9}, 'where': '1'}}}",
    "{'type': 'diffraction', 'q': [1], 'method': 'histogram',"
    " 'structure': {'elements': ['C', 8], 'positions': [[0, 0, 0], [1, 1, 1]]}}",
};

/* The spec that is stored is the filled one, and a worker plans from that. */
static void a_filled_spec_gives_the_same_plan_again(void **state)
{
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct job *first = plan_of(json_of("%s", examples[i]));
        assert_ok(first);
        struct job *second = plan_of(json_parse_text(&scratch, json_text(&scratch, first->spec), &last_error));
        assert_ok(second);
        assert_string_equal(json_text(&scratch, job_report(first)), json_text(&scratch, job_report(second)));
    }
}

static void assert_plans_or_explains(const cJSON *spec)
{
    in_case("%s", json_text(&scratch, spec));
    last_error = (struct error){0};
    struct job *job = plan_of(json_own(&scratch, cJSON_Duplicate(spec, true)));
    if (job)
        assert_that(isfinite(job->estimate.seconds + job->estimate.memory_bytes + job->estimate.result_bytes));
    else
        assert_that(last_error.kind == ERROR_INVALID && last_error.field[0] == '/' && last_error.detail[0]);
}

static void try_odd_values(const cJSON *spec, cJSON *parent, const cJSON *odd_values)
{
    for (cJSON *member = parent->child; member; member = member->next) {
        try_odd_values(spec, member, odd_values);
        const cJSON original = *member;
        for (const cJSON *odd = odd_values->child; odd; odd = odd->next) {
            member->type = odd->type;
            member->child = odd->child;
            member->valuestring = odd->valuestring;
            member->valuedouble = odd->valuedouble;
            cJSON *changed = json_own(&scratch, cJSON_Duplicate(spec, true));
            *member = original;
            assert_plans_or_explains(changed);
        }
    }
}

static void any_one_odd_value_is_planned_or_refused_with_a_field(void **state)
{
    const cJSON *odd_values = json_of("[null, true, 0, -1, 0.5, 1e-320, 1e-100, 1e9, 1e100, 1.7e308, -1.7e308, '', 'x',"
                                      " 'i', '1/0', [], [[]], [1], [1, 2, 3, 4], {}, {'a': 1}]");
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct job *job = plan_of(json_of("%s", examples[i]));
        assert_ok(job);
        try_odd_values(job->spec, job->spec, odd_values);
    }
}

static int warnings_at_momentum(double momentum)
{
    struct job *job = plan_of(json_of("{'type': 'wave', 'grid': {'points': [8, 100], 'min': -10, 'max': 10}, 'hbar': 2,"
                                      " 'initial': {'gaussian': {'width': 1, 'momentum': [0, %g]}},"
                                      " 'time': {'end': 1, 'step': 0.1}}",
                                      momentum));
    assert_ok(job);
    if (job->warnings->child)
        assert_contains(job->warnings->child->valuestring, "along y");
    return cJSON_GetArraySize(job->warnings);
}

/* Such a packet looks like a well-resolved slower one, so no sample of the run can tell. The limit is πħ/dy = 31.4. */
static void a_packet_too_fast_for_its_grid_gets_a_warning(void **state)
{
    assert_int_equal(warnings_at_momentum(31), 0);
    assert_int_equal(warnings_at_momentum(32), 1);
    assert_int_equal(warnings_at_momentum(-63), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_filled_spec_gives_the_same_plan_again),
        TEST(any_one_odd_value_is_planned_or_refused_with_a_field),
        TEST(a_packet_too_fast_for_its_grid_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
