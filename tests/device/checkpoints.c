/* A job that is saved, dropped and resumed, wherever and however often, has the bits of one that was left alone. */
#include "tests/device/wave_checks.h"

#include <string.h>

/* Every other chunk is the least that the type will do. No chunk crosses from one stage of a job into the next, so
 * saves come both at the start of each stage and within it. */
static double chunk_work(const struct run *run, int number)
{
    return number % 2 == 0 ? 0 : run->work_total * random_between(0.05, 0.4);
}

/* What is done after the save reaches the files, and must do no harm. Now and then that is all the rest of the job. */
static void run_on_and_drop(struct run *run)
{
    if (random_between(0, 1) < 0.1) {
        run_to_end(run);
        return;
    }
    run_chunk(run, run->work_total * random_between(0, 0.2));
    arena_release(run->arena);
}

/* Returns the outcome of the undisturbed run. */
static struct outcome assert_resumes(const cJSON *spec)
{
    in_case("%.600s", json_text(&scratch, spec));
    struct outcome whole = run_whole(spec);
    const char *directory = directory_with(spec);
    struct run *run = run_started(directory);
    int saves = 0;
    for (run_chunk(run, 0); !run->finished; run_chunk(run, chunk_work(run, ++saves))) {
        double progress = run_progress(run);
        assert_ok(run_save(run, &last_error));
        run_on_and_drop(run);
        run = run_started(directory);
        assert_that(progress > 0);
        assert_near(run_progress(run), progress, 1e-12);
    }
    assert_that(saves >= 2);
    struct outcome resumed = run_to_end(run);
    assert_same_results(&whole, &resumed);
    return whole;
}

static cJSON *packet(const char *points, int interaction, double reach)
{
    return json_of("{'type': 'wave', 'grid': {'points': %s, 'min': %g, 'max': %g}, 'interaction': %d,"
                   " 'initial': {'gaussian': {'center': 1, 'width': 0.8, 'momentum': 1}}, 'potential': 'r^2/2',"
                   " 'time': {'end': 0.5, 'step': 0.001}, 'output': {'snapshots': [0.123, 0.5], 'samples': 4,"
                   " 'fields': ['wavefunction', 'momentum_density'], 'observables': {'right': 'x > 0'}}}",
                   points, -reach, reach, interaction);
}

/* A GPU keeps the first of these grids in one multiprocessor, and gives the others to cuFFT. */
static void check_wave(void)
{
    static const char *const grids[] = {"256", "243", "[24, 15]"};
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        for (int interaction = 0; interaction < 2; interaction++)
            assert_resumes(packet(grids[i], interaction, 8));
    assert_resumes(packet("[6, 5, 8]", 1, 8));

    /* The box is too small from the first sample on. That must be said once, whatever the number of attempts. */
    struct outcome cramped = assert_resumes(packet("64", 0, 4.5));
    assert_contains(json_text(&scratch, json_get(cramped.manifest, "warnings")), "At t = 0 the density at the grid's");
}

static void check_heat(void)
{
    static const struct {
        const char *points, *probe;
        double end;
    } bodies[] = {{"301", "[0.3]", 20}, {"[33, 70]", "[0.3, 1]", 200}, {"[17, 9, 35]", "[0.3, 1, 0]", 500}};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_resumes(
            json_of("{'type': 'heat', 'grid': {'points': %s, 'max': 1}, 'material': 'copper', 'initial': '50*sin(9*r)',"
                    " 'method': 'explicit',"
                    " 'source': '1e5*cos(5*x)', 'boundaries': {'default': {'temperature': 5}, 'x_max': {'flux': 1e4}},"
                    " 'time': {'end': %g}, 'probes': {'p': %s}, 'output': {'snapshots': 3, 'samples': 4, 'stride': 2}}",
                    bodies[i].points, bodies[i].end, bodies[i].probe));
}

static cJSON *empty_sample(const char *method, int values)
{
    return json_of("{'type': 'diffraction', 'method': '%s', 'q': {'from': 1, 'to': 20, 'count': %d},"
                   " 'structure': {'elements': [], 'positions': []}}",
                   method, values);
}

static cJSON *with_gas(cJSON *spec, const char *element, int count, double low, double high)
{
    const cJSON *structure = json_get(spec, "structure");
    for (int i = 0; i < count; i++) {
        cJSON_AddItemToArray(json_get(structure, "elements"), cJSON_CreateString(element));
        cJSON_AddItemToArray(json_get(structure, "positions"), cJSON_CreateDoubleArray(random_values(3, low, high), 3));
    }
    return spec;
}

static void check_diffraction(void)
{
    static const char *const methods[] = {"direct", "histogram"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        cJSON *spec = with_gas(empty_sample(methods[i], 40), "Au", 300, 0, 20);
        assert_resumes(with_gas(with_gas(spec, "O", 140, 0, 20), "C", 1, 0, 20));
    }
    assert_resumes(json_of("{'type': 'diffraction', 'method': 'lattice', 'q': {'from': 0, 'to': 4, 'count': 20},"
                           " 'structure': {'lattice': 'fcc', 'a': 4.078, 'elements': ['Au'],"
                           " 'shape': {'sphere': {'diameter': 66}}}}"));

    /* The first bins suit the light gas, and prove too wide for the heavy core. */
    cJSON *core = with_gas(empty_sample("histogram", 8), "U", 150, 0, 8);
    assert_that(assert_resumes(with_gas(core, "H", 900, -400, 400)).started_over);
}

static void check_descriptors(void)
{
    assert_resumes(small_descriptors_job("evaluate"));
    assert_resumes(small_descriptors_job("relax"));
}

static void every_type_resumes_to_the_same_bits(void **state)
{
    static const struct {
        const char *type;
        void (*check)(void);
    } checks[] = {{"wave", check_wave},
                  {"heat", check_heat},
                  {"diffraction", check_diffraction},
                  {"descriptors", check_descriptors}};
    for (const struct job_type *const *type = job_types; *type; type++) {
        size_t i = 0;
        while (i < COUNT_OF(checks) && strcmp(checks[i].type, (*type)->name) != 0)
            i++;
        if (i == COUNT_OF(checks))
            check_failed(__FILE__, __LINE__, "the type %s has no cases here", (*type)->name);
        checks[i].check();
    }
}

/* An automatic step and a descent do not know their work ahead, and a rehearsal may be a small part of it. So the
 * chunks are short, and stops fall within each rehearsal, each pass and each state. Two chunks in three are the least
 * possible, since on a GPU a small job's samples outweigh all the steps between them. */
static void wave_of_every_kind_resumes_to_the_same_bits(void **state)
{
    for (const char *const *keys = wave_jobs_of_every_kind; *keys; keys++) {
        const cJSON *spec = wave_job("%s", *keys);
        struct outcome whole = run_whole(spec);
        const char *directory = directory_with(spec);
        struct run *run = run_started(directory);
        int saves = 0;
        for (run_chunk(run, 0); !run->finished;
             run_chunk(run, (++saves % 3 == 0) * run->work_total * random_between(0, 0.4))) {
            assert_ok(run_save(run, &last_error));
            run_on_and_drop(run);
            run = run_started(directory);
        }
        assert_that(saves >= 3);
        struct outcome resumed = run_to_end(run);
        assert_same_results(&whole, &resumed);
    }
}

int test_checkpoints(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_type_resumes_to_the_same_bits),
        TEST(wave_of_every_kind_resumes_to_the_same_bits),
    };
    return cmocka_run_group_tests_name("checkpoints", tests, NULL, NULL);
}
