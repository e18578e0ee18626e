/* What planning makes of a wave job's keys. */
#include "tests/unit/checks.h"

#define LINE "'grid': {'points': 16, 'min': -4, 'max': 4}, "
#define PLANE "'grid': {'points': [16, 8], 'min': -4, 'max': 4}, "
#define EVOLVING "'initial': 'exp(-r^2)', 'time': {'end': 1}, "
#define GROUND LINE "'mode': 'ground_state', "

static void keys_that_do_not_suit_one_another_are_refused(void **state)
{
    static const char *const cases[][3] = {
        {LINE "'time': {'end': 1}", "/initial", "is missing"},
        {LINE "'initial': 1, 'mode': 'imaginary'", "/time", "is missing"},
        {LINE "'initial': 'x > 9', 'time': {'end': 1}", "/initial", "zero at every point"},
        {LINE "'initial': {'gaussian': {'width': [1, 2]}}, 'time': {'end': 1}", "/initial/gaussian/width", ""},
        {LINE EVOLVING "'tolerance': 1e-3", "/tolerance", "Only the mode"},
        {LINE EVOLVING "'states': 2", "/states", "Only the mode"},
        {LINE EVOLVING "'order': 3", "/order", "2 or 4"},
        {LINE EVOLVING "'order': 0", "/order", "2 or 4"},
        {LINE EVOLVING "'order': 4, 'mode': 'imaginary'", "/order", "backwards"},
        {LINE EVOLVING "'rotation': 1", "/rotation", "2D or 3D"},
        {LINE EVOLVING "'vortices': [{'at': [0, 0]}]", "/vortices", "2D or 3D"},
        {PLANE EVOLVING "'vortices': [{'at': [0, 0]}, {'at': 1}]", "/vortices/1/at", "two numbers"},
        {PLANE EVOLVING "'vortices': [{'at': [0, 0], 'charge': 0.5}]", "/vortices/0/charge", "whole"},
        {LINE EVOLVING "'absorber': {'width': 4}", "/absorber/width", "fill the box"},
        {PLANE EVOLVING "'absorber': {'width': 0.7}", "/absorber/width", "spacing along y"},
        {LINE EVOLVING "'absorber': {'width': 1}, 'mode': 'imaginary'", "/absorber", "Only the mode"},
        {LINE EVOLVING "'potential': '-i', 'mode': 'imaginary'", "/potential", "complex"},
        {LINE EVOLVING "'interaction': 'i*t'", "/interaction", "must be real"},
        {LINE EVOLVING "'interaction': 'x'", "/interaction", "x"},
        {LINE EVOLVING "'interaction': '1/t'", "/interaction", "not finite at the start"},
        {LINE EVOLVING "'phase': 'i*x'", "/phase", "real"},
        {LINE EVOLVING "'normalize': -1", "/normalize", ""},
        {GROUND "'time': {'end': 1}", "/time", "no time"},
        {GROUND "'order': 2", "/order", "no steps"},
        {GROUND "'output': {'snapshots': 3}", "/output/snapshots", "no time"},
        {GROUND "'output': {'samples': 3}", "/output/samples", "no time"},
        {GROUND "'potential': 'x*t'", "/potential", "cannot use t"},
        {GROUND "'interaction': 't'", "/interaction", "cannot use t"},
        {GROUND "'interaction': 1, 'states': 2", "/states", "only the lowest"},
        {GROUND "'states': 17", "/states", "fewer points"},
        {GROUND "'states': 'n', 'sweep': {'n': [1, 2]}", "/states", "sweep"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        in_case("%s", cases[i][0]);
        assert_refused(json_of("{'type': 'wave', %s}", cases[i][0]), cases[i][1], cases[i][2]);
    }
}

/* The spec that is stored is the filled one, and a user may send it again. */
static void a_filled_spec_of_each_mode_gives_the_same_plan_again(void **state)
{
    static const char *const cases[] = {
        GROUND "'states': 2, 'precision': 'single'",
        GROUND "'interaction': 'g', 'sweep': {'g': [0, 1]}",
        LINE EVOLVING "'mode': 'imaginary', 'boundaries': 'walls'",
        PLANE EVOLVING "'absorber': {'width': 2}, 'interaction': 't', 'vortices': [{'at': [0, 0]}]",
        PLANE "'initial': 1, 'rotation': 9, 'order': 4, 'time': {'end': 1, 'step': 0.5}",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        in_case("%s", cases[i]);
        struct job *first = plan_of(json_of("{'type': 'wave', %s}", cases[i]));
        assert_ok(first);
        struct job *second = plan_of(json_parse_text(&scratch, json_text(&scratch, first->spec), &last_error));
        assert_ok(second);
        assert_string_equal(json_text(&scratch, job_report(first)), json_text(&scratch, job_report(second)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(keys_that_do_not_suit_one_another_are_refused),
        TEST(a_filled_spec_of_each_mode_gives_the_same_plan_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
