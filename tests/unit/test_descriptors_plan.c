/* The keys of a descriptors job, and the network's file. */
#include "base/files.h"
#include "sim/descriptors/descriptors.h"
#include "sim/directory.h"
#include "tests/unit/checks.h"

#define DIMER "'type': 'descriptors', 'structure': {'elements': ['Au'], 'positions': [[0, 0, 0], [0, 0, 2.5]]}"

/* Three descriptors. */
#define BASIS "'cutoff': 5, 'l_max': 1, 'angular_widths': [0.05], 'radial_widths': [0.1]"
#define LINEAR "'layers': [{'weights': [[1], [2], [3]]}]"
#define NETWORK "'network': {" BASIS ", " LINEAR "}"

struct refusal {
    const char *keys, *pointer, *words;
};

static void a_network_whose_parts_do_not_fit_is_refused(void **state)
{
    static const struct refusal refusals[] = {
        {"'layers': [{'weights': [[1, 2, 3]]}]", "/network/layers/0/weights", "look transposed"},
        {"'layers': [{'weights': [[1], [2]]}]", "/network/layers/0/weights",
         "take 2 inputs, but there are 3 descriptors (1 angular widths × 2 degrees + 1 radial widths)"},
        {"'layers': [{'weights': [[1], [2, 3], [4]]}]", "/network/layers/0/weights/1", "has 2 weights"},
        {"'layers': [{'weights': [[1, 1], [2, 2], [3, 3]]}]", "/network/layers/0/weights", "must have one"},
        {"'layers': [{'weights': [[1], [2], [3]], 'bias': [1, 2]}]", "/network/layers/0/bias", "has 1 neurons"},
        {"'layers': [{'weights': [[1], [2], [3]], 'biases': [1]}]", "/network/layers/0/biases", "\"bias\""},
        {"'layers': [{'weights': [[1], [null], [3]]}]", "/network/layers/0/weights/1/0", "must be a number"},
        {"'activation': 'tanh', 'layers': [{'weights': [[1], [2], [3]]}, {'weights': [[1], [2]]}]",
         "/network/layers/1/weights", "1 neurons in the layer before"},
        {"'layers': [{'weights': [[1], [2], [3]]}, {'weights': [[1]]}]", "/network/activation", "is missing"},
        {"'layers': []", "/network/layers", "from 1 to 9"},
        {LINEAR ", 'shift': [1]", "/network/shift", "has 1 numbers, but there are 3"},
        {LINEAR ", 'scale': [1, 0, 1]", "/network/scale", "descriptor 1 is 0"},
        {LINEAR ", 'scale': '1/0'", "/network/scale", "not a finite number"},
        {LINEAR ", 'training_range': {'least': [0, 0, 2], 'most': 1}", "/network/training_range", "Descriptor 2"},
        {LINEAR ", 'element': 'Ag'", "/network", "trained on Ag, but the atoms are Au"},
        {LINEAR ", 'element': 'gold leaf'", "/network/element", "an element's symbol"},
    };
    for (const struct refusal *each = refusals; each < refusals + COUNT_OF(refusals); each++) {
        in_case("%s", each->keys);
        assert_refused(json_of("{" DIMER ", 'network': {" BASIS ", %s}}", each->keys), each->pointer, each->words);
    }
}

static void keys_that_do_not_go_together_are_refused(void **state)
{
    static const struct refusal refusals[] = {
        {NETWORK ", 'cutoff': 5.5", "/cutoff", "This is 5.5, but the network is for 5,"},
        {NETWORK ", 'l_max': 2", "/l_max", "the network is for 1,"},
        {NETWORK ", 'angular_widths': [0.06]", "/angular_widths", "the network is for [0.05]"},
        {NETWORK ", 'radial_widths': [0.1, 0.2]", "/radial_widths", "the network is for [0.1]"},
        {"'cutoff': 5, 'network': {'l_max': 1, 'angular_widths': [0.05], 'radial_widths': [0.1], " LINEAR "}",
         "/cutoff", "the network is for 8,"},
        {BASIS ", 'network': {" LINEAR "}", "/network/layers/0/weights", "must give its own"},
        {"'angular_widths': [], 'radial_widths': []", "/radial_widths", "no descriptors"},
        {"'radial_widths': [-0.1]", "/radial_widths/0", "from 0 to"},
        {"'network': 'gold.json'", "/network", "{\"file\": NAME}"},
        {"'network': {'file': null}", "/network", "Give the name"},
        {"'network': {'file': 'gold.json'}", "/network/file", "No file named"},
        {"'mode': 'relax'", "/network", "needs its forces"},
        {NETWORK ", 'relax': {}", "/relax", "Only the mode \"relax\""},
        {"'fit': {}", "/fit", "Only the mode \"fit\""},
        {NETWORK ", 'mode': 'fit'", "/network", "makes a new network"},
        {"'mode': 'fit', 'output': {'fields': ['descriptors']}", "/output", "stores nothing for each atom"},
        {"'output': {'fields': ['descriptors', 'forces']}", "/output/fields/1", "needs a \"network\""},
        {"'output': {'fields': []}", "/output/fields", "nothing to compute"},
        {"'precision': 'single'", "/precision", "always in double precision"},
    };
    for (const struct refusal *each = refusals; each < refusals + COUNT_OF(refusals); each++) {
        in_case("%s", each->keys);
        assert_refused(json_of("{" DIMER ", %s}", each->keys), each->pointer, each->words);
    }
}

static void a_structure_beyond_all_reason_is_refused(void **state)
{
    const char *lattice = "'type': 'descriptors', 'structure': {'lattice': 'sc', 'elements': ['Po'], ";
    assert_refused(json_of("{%s 'a': 0.3}, 'cutoff': 30}", lattice), "/structure", "denser than any solid");
    assert_refused(json_of("{%s 'a': 3, 'shape': {'cells': 500}}}", lattice), "/structure", "125000000 atoms");
}

static void the_filled_in_spec_has_the_defaults_and_gives_the_same_plan(void **state)
{
    static const struct {
        const char *keys, *filled;
    } jobs[] = {
        {"'l_max': 0", "{'cutoff': 8, 'l_max': 0, 'angular_widths': [0.0028, 0.004, 0.011, 0.028, 0.059],"
                       " 'mode': 'evaluate', 'output': {'fields': ['descriptors']}}"},
        {NETWORK ", 'mode': 'relax', 'cutoff': '10/2'",
         "{'cutoff': '10/2', 'l_max': 1, 'radial_widths': [0.1], 'relax': {'max_force': 0.01, 'steps': 1000},"
         " 'output': {'fields': ['atom_energy', 'forces']}}"},
    };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        const struct job *job = planned(json_of("{" DIMER ", %s}", jobs[i].keys));
        for (const cJSON *key = json_of("%s", jobs[i].filled)->child; key; key = key->next)
            assert_string_equal(json_text(&scratch, json_get(job->spec, key->string)), json_text(&scratch, key));
        const struct job *again = planned(json_parse_text(&scratch, json_text(&scratch, job->spec), &last_error));
        assert_string_equal(json_text(&scratch, job_report(again)), json_text(&scratch, job_report(job)));
    }
}

static void a_written_network_reads_back_bit_for_bit(void **state)
{
    enum { INPUTS = 5, HIDDEN = 4 };
    struct network_file written = {
        .network = {random_values(INPUTS, -1e3, 1e3), random_values(INPUTS, 1e-9, 1e-8), random_values(INPUTS, 0, 1),
                    random_values(INPUTS, 1, 2), ACTIVATION_SIGMOID, .layer_count = 2},
        .basis = {M_PI, 1, 2, 1, {1.0 / 3, 0.1 + 0.2}, {M_E}},
        .element = 14,
    };
    struct layer *layers = written.network.layers;
    layers[0] =
        (struct layer){INPUTS, HIDDEN, random_values((int64_t)INPUTS * HIDDEN, -1, 1), random_values(HIDDEN, -1, 1)};
    layers[1] = (struct layer){HIDDEN, 1, random_values(HIDDEN, -1e20, 1e20), random_values(1, -5, -4)};

    struct network_file read;
    cJSON *object = json_parse_text(&scratch, network_file_text(&scratch, &written), &last_error);
    assert_ok(object && network_file_read(&read, &scratch, object, &last_error));
    assert_that(read.element == 14 && read.network.activation == ACTIVATION_SIGMOID && read.network.layer_count == 2);
    assert_that(read.basis.cutoff == M_PI && read.basis.l_max == 1 && basis_descriptors(&read.basis) == INPUTS);
    assert_that(read.basis.angular_widths[1] == 0.1 + 0.2 && read.basis.radial_widths[0] == M_E);
    assert_memory_equal(read.network.shift, written.network.shift, INPUTS * sizeof(double));
    assert_memory_equal(read.network.scale, written.network.scale, INPUTS * sizeof(double));
    assert_memory_equal(read.network.least, written.network.least, INPUTS * sizeof(double));
    assert_memory_equal(read.network.most, written.network.most, INPUTS * sizeof(double));
    for (int i = 0; i < 2; i++) {
        size_t bytes = (size_t)layers[i].neurons * sizeof(double);
        assert_memory_equal(read.network.layers[i].weights, layers[i].weights, (size_t)layers[i].inputs * bytes);
        assert_memory_equal(read.network.layers[i].bias, layers[i].bias, bytes);
    }
}

static void a_fault_in_a_file_is_told_with_its_place_there(void **state)
{
    static const struct {
        const char *text, *words;
    } files[] = {
        {"{\"layers\": [{\"weights\": [[1]]}]}", "net.json cannot be read as a network. At /layers/0/weights: These"},
        {"{\"layers\":\n[{\"weights\": [[NaN]]}]}", "line 2"},
        {"[]", "must be an object"},
    };
    const char *directory = scratch_directory();
    assert_ok(directory_make(arena_printf(&scratch, "%s/" JOB_FILES, directory), &last_error));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct job job;
        const char *path = arena_printf(&scratch, "%s/" JOB_FILES "/net.json", directory);
        assert_ok(file_replace(path, files[i].text, &last_error));
        assert_ok(job_read(&job, &scratch, json_of("{" DIMER ", 'network': {'file': 'net.json'}}"), &last_error));
        job.directory = directory;
        assert_that(!job_plan(&job, (struct machine){.threads = 1}, &last_error) && last_error.kind == ERROR_INVALID);
        assert_string_equal(last_error.field, "/network/file");
        assert_contains(last_error.detail, files[i].words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_network_whose_parts_do_not_fit_is_refused),
        TEST(keys_that_do_not_go_together_are_refused),
        TEST(a_structure_beyond_all_reason_is_refused),
        TEST(the_filled_in_spec_has_the_defaults_and_gives_the_same_plan),
        TEST(a_written_network_reads_back_bit_for_bit),
        TEST(a_fault_in_a_file_is_told_with_its_place_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
