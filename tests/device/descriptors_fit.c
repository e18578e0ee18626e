/* Fits to frames that are labelled here, by potentials that are written out in full. */
#include "base/files.h"
#include "sim/descriptors/fit/fitting.h"
#include "sim/directory.h"
#include "tests/device/harness.h"

#include <string.h>

#define CUTOFF 5.0
#define BASIS "'cutoff': 5, 'l_max': 2, 'angular_widths': [0.1], 'radial_widths': [0.7, 0.1]"

enum { MOST_FRAME_ATOMS = 9 };

/* An atom's energy, from its two radial descriptors. */
typedef double labeller(double near, double far);

static double linear(double near, double far)
{
    return 40 * near - 2 * far - 3;
}

/* As in a metal, a bond is the weaker the more of them an atom has. */
static double embedded(double near, double far)
{
    return 40 * near - 4 * tanh(1.5 * far);
}

static double energy_of(labeller *label, const struct position *atoms, int count)
{
    double energy = 0;
    for (int i = 0; i < count; i++) {
        double near = 0;
        double far = 0;
        for (int j = 0; j < count; j++) {
            const double *a = atoms[i].at;
            const double *b = atoms[j].at;
            double r = sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
            double fade = i != j && r < CUTOFF ? (cos(M_PI * r / CUTOFF) + 1) / 2 : 0;
            near += exp(-0.7 * r * r) * fade;
            far += exp(-0.1 * r * r) * fade;
        }
        energy += label(near, far);
    }
    return energy;
}

static double force_of(labeller *label, struct position *atoms, int count, double *coordinate)
{
    const double step = 1e-5;
    double start = *coordinate;
    *coordinate = start - step;
    double before = energy_of(label, atoms, count);
    *coordinate = start + step;
    double after = energy_of(label, atoms, count);
    *coordinate = start;
    return (before - after) / (2 * step);
}

struct labelled {
    const char *text;
    double *energies, *forces;
};

/* Shaken pieces of a cubic lattice, of several sizes and spacings. */
static struct labelled frames_of(labeller *label, int frames)
{
    struct buffer *text = buffer_new(&scratch, BUFFER_NO_CEILING);
    struct labelled all = {NULL, random_values(frames, 0, 0), random_values(3LL * MOST_FRAME_ATOMS * frames, 0, 0)};
    double *force = all.forces;
    for (int frame = 0; frame < frames; frame++) {
        struct position atoms[MOST_FRAME_ATOMS];
        int count = 3 + frame % (MOST_FRAME_ATOMS - 2);
        double spacing = random_between(2.4, 3.1);
        for (int i = 0; i < count; i++)
            for (int axis = 0; axis < 3; axis++)
                atoms[i].at[axis] = spacing * (axis < 2 ? i >> axis & 1 : i >> 2) + random_between(-0.25, 0.25);
        all.energies[frame] = energy_of(label, atoms, count);
        buffer_printf(text, "%d\nProperties=species:S:1:pos:R:3:forces:R:3 energy=%.17g\n", count, all.energies[frame]);
        for (int i = 0; i < count; i++) {
            buffer_printf(text, "Au %.17g %.17g %.17g", atoms[i].at[0], atoms[i].at[1], atoms[i].at[2]);
            for (int axis = 0; axis < 3; axis++)
                buffer_printf(text, " %.17g", *force++ = force_of(label, atoms, count, &atoms[i].at[axis]));
            buffer_printf(text, "\n");
        }
    }
    all.text = text->data;
    return all;
}

static const char *directory_of(const char *fit, const char *frames)
{
    const char *directory = directory_with(
        json_of("{'type': 'descriptors', 'mode': 'fit', 'structure': {'file': 'a.xyz'}, " BASIS ", 'fit': %s}", fit));
    add_file(directory, "a.xyz", frames);
    return directory;
}

static struct outcome fitted(const char *fit, const char *frames)
{
    return run_to_end(run_started(directory_of(fit, frames)));
}

static const char *network_of(const struct outcome *fit)
{
    struct buffer *text = buffer_new(&scratch, BUFFER_NO_CEILING);
    assert_ok(file_read(arena_printf(&scratch, "%s/" JOB_RESULTS "/network.json", fit->directory), text, &last_error));
    return text->data;
}

static struct outcome evaluated(const struct outcome *fit, const char *frames)
{
    const char *directory = directory_with(
        json_of("{'type': 'descriptors', 'structure': {'file': 'a.xyz'}, 'network': {'file': 'network.json'}}"));
    add_file(directory, "a.xyz", frames);
    add_file(directory, "network.json", network_of(fit));
    return run_to_end(run_started(directory));
}

static const char *warnings_of(const struct outcome *outcome)
{
    return json_text(&scratch, json_get(outcome->manifest, "warnings"));
}

static void a_linear_potential_is_found_exactly_with_forces_or_without(void **state)
{
    static const char *const fits[] = {"{'hidden': [], 'epochs': 1}", "{'hidden': [], 'epochs': 1, 'force_key': null}",
                                       "{'hidden': [], 'epochs': 1, 'force_weight': 0}"};
    struct labelled training = frames_of(linear, 20);
    struct labelled others = frames_of(linear, 5);
    for (size_t i = 0; i < COUNT_OF(fits); i++) {
        in_case("%s", fits[i]);
        struct outcome fit = fitted(fits[i], training.text);
        assert_near(number_in(fit.summary, "linear_energy_rmse"), 0, 1e-8);
        assert_that((json_get(fit.summary, "linear_force_rmse") != NULL) == (i != 1));
        struct outcome outcome = evaluated(&fit, others.text);
        struct values forces = array_of(&outcome, "forces");
        for (int64_t at = 0; at < forces.count; at++)
            assert_near(forces.at[at], others.forces[at], 1e-7);
        for (int frame = 0; frame < 5; frame++)
            assert_near(array_of(&outcome, "energy").at[frame], others.energies[frame], 1e-7);
    }
}

/* Of the frames that the fit held out, or of the others. */
static void assert_errors_are_reported(const struct outcome *fit, struct labelled frames, bool held_out)
{
    struct outcome outcome = evaluated(fit, frames.text);
    struct values starts = array_of(&outcome, "frame_start");
    struct values forces = array_of(&outcome, "forces");
    double squares[2] = {0};
    double counts[2] = {0};
    for (int64_t frame = 0; frame < starts.count; frame++) {
        if (array_of(fit, "held_out").at[frame] != held_out)
            continue;
        int64_t first = (int64_t)starts.at[frame];
        int64_t end = frame + 1 < starts.count ? (int64_t)starts.at[frame + 1] : forces.count / 3;
        double energy = array_of(&outcome, "energy").at[frame];
        assert_near(array_of(fit, "energy").at[frame], energy, 1e-9);
        assert_that(array_of(fit, "reference_energy").at[frame] == frames.energies[frame]);
        squares[0] += pow((energy - frames.energies[frame]) / (double)(end - first), 2);
        counts[0]++;
        counts[1] += 3 * (double)(end - first);
        for (int64_t at = 3 * first; at < 3 * end; at++)
            squares[1] += pow(forces.at[at] - frames.forces[at], 2);
    }
    const char *part = held_out ? "validation" : "train";
    assert_that(number_in(fit->summary, arena_printf(&scratch, "%s_frames", part)) == counts[0]);
    assert_near(number_in(fit->summary, arena_printf(&scratch, "%s_energy_rmse", part)), sqrt(squares[0] / counts[0]),
                1e-10);
    assert_near(number_in(fit->summary, arena_printf(&scratch, "%s_force_rmse", part)), sqrt(squares[1] / counts[1]),
                1e-10);
}

static void a_network_beats_the_linear_fit_and_its_file_has_the_errors_of_the_summary(void **state)
{
    struct labelled frames = frames_of(embedded, 100);
    struct outcome fit = fitted("{'hidden': [8, 8], 'epochs': 40, 'validation': 0.2}", frames.text);
    assert_that(number_in(fit.summary, "validation_frames") == 20);
    assert_that(number_in(fit.summary, "validation_energy_rmse") < number_in(fit.summary, "linear_energy_rmse") / 3);
    assert_that(number_in(fit.summary, "validation_force_rmse") < number_in(fit.summary, "linear_force_rmse") / 3);
    assert_string_equal(warnings_of(&fit), "[]");
    assert_errors_are_reported(&fit, frames, true);
    assert_errors_are_reported(&fit, frames, false);

    struct values curve = array_of(&fit, "validation_force_rmse");
    assert_that(curve.count == 40 && curve.at[39] < curve.at[0] / 2 && array_of(&fit, "epoch").at[39] == 40);
}

/* With four neurons a layer has a linear one, and with three it has none. */
static void either_activation_gives_the_same_function(void **state)
{
    struct labelled frames = frames_of(embedded, 12);
    for (int width = 3; width <= 4; width++) {
        const char *keys = arena_printf(&scratch, "'hidden': [5, %d], 'epochs': 3", width);
        struct outcome with_tanh = fitted(arena_printf(&scratch, "{%s}", keys), frames.text);
        struct outcome with_sigmoid =
            fitted(arena_printf(&scratch, "{%s, 'activation': 'sigmoid'}", keys), frames.text);
        assert_contains(network_of(&with_sigmoid), "\"sigmoid\"");
        for (int frame = 0; frame < 12; frame++)
            assert_near(array_of(&with_sigmoid, "energy").at[frame], array_of(&with_tanh, "energy").at[frame], 1e-9);
    }
}

static void the_zero_of_energy_changes_only_the_energies(void **state)
{
    struct labelled frames = frames_of(embedded, 12);
    struct buffer *lowered = buffer_new(&scratch, BUFFER_NO_CEILING);
    const char *rest = frames.text;
    for (int frame = 0; frame < 12; frame++) {
        const char *number = strstr(rest, "energy=") + strlen("energy=");
        double atoms = 3 + frame % (MOST_FRAME_ATOMS - 2);
        buffer_printf(lowered, "%.*s%.17g", (int)(number - rest), rest, frames.energies[frame] - 4000 * atoms);
        rest = strchr(number, '\n');
    }
    buffer_printf(lowered, "%s", rest);
    struct outcome plain = fitted("{'hidden': [5], 'epochs': 5}", frames.text);
    struct outcome shifted = fitted("{'hidden': [5], 'epochs': 5}", lowered->data);
    for (const cJSON *figure = plain.summary->child; figure; figure = figure->next)
        if (strstr(figure->string, "rmse"))
            assert_near(number_in(shifted.summary, figure->string), figure->valuedouble, 1e-6);
}

static void held_out_frames_have_no_say_in_the_network(void **state)
{
    const char *training = frames_of(embedded, 12).text;
    const char *directory = directory_of("{'hidden': [4], 'epochs': 2, 'validation': {'file': 'b.xyz'}}", training);
    add_file(directory, "b.xyz", frames_of(linear, 3).text);
    struct outcome with = run_to_end(run_started(directory));
    struct outcome without = fitted("{'hidden': [4], 'epochs': 2, 'validation': 0}", training);
    assert_string_equal(network_of(&with), network_of(&without));
    assert_that(number_in(with.summary, "validation_frames") == 3 && array_of(&with, "held_out").at[12] == 1);
    assert_that(!json_get(without.summary, "validation_energy_rmse"));
    assert_contains(warnings_of(&without), "No frame is held out");
}

static void a_seed_gives_the_same_bits_even_if_the_job_is_resumed_after_each_batch(void **state)
{
    const char *frames = frames_of(embedded, 5).text;
    struct outcome whole = fitted("{'hidden': [4], 'epochs': 2, 'seed': 7}", frames);
    const char *directory = directory_of("{'hidden': [4], 'epochs': 2, 'seed': 7}", frames);
    struct run *run = run_started(directory);
    int stops = 0;
    for (run_chunk(run, 0); !run->finished; run_chunk(run, 0), stops++) {
        assert_ok(run_save(run, &last_error));
        arena_release(run->arena);
        run = run_started(directory);
    }
    struct outcome resumed = run_to_end(run);
    assert_that(stops > 4 * FIT_STAGES);
    assert_same_results(&whole, &resumed);
    assert_string_equal(network_of(&whole), network_of(&resumed));

    struct outcome other = fitted("{'hidden': [4], 'epochs': 2, 'seed': 8}", frames);
    assert_string_not_equal(network_of(&whole), network_of(&other));
}

static void descriptors_that_are_too_many_to_keep_give_the_same_bits(void **state)
{
    const char *frames = frames_of(embedded, 9).text;
    struct outcome kept = fitted("{'hidden': [4], 'epochs': 2}", frames);
    struct run *run = run_open(directory_of("{'hidden': [4], 'epochs': 2}", frames), backend.model);
    ((struct descriptors_plan *)run->job->plan)->fit.schedule->request.most_kept_bytes = 0;
    assert_ok(run_start(run));
    assert_that(!((struct fitting *)run->state)->trainer.keeps_descriptors);
    struct outcome recomputed = run_to_end(run);
    assert_string_equal(network_of(&kept), network_of(&recomputed));
}

/* Of the batch that the trainer has taken. */
static double loss_of(struct fitting *fitting, struct loss_weights weights)
{
    struct device *device = fitting->run->device;
    const struct mirrored_model *model = &fitting->model;
    model_transpose(&model->on_host);
    assert_ok(device->ops->upload(device, model->on_device.layers[0].weights, model->on_host.layers[0].weights,
                                  model_bytes(&model->on_host)));
    assert_ok(trainer_differentiate(&fitting->trainer, &model->on_device, weights));
    int64_t frames = fitting->examples->all.frames;
    const double *scores = downloaded(device, fitting->trainer.scores, 2 * (size_t)frames * sizeof *scores);
    struct minibatch batch = fitting->trainer.comparison.batch;
    double loss = 0;
    for (int64_t frame = batch.first_frame; frame < batch.first_frame + batch.frames; frame++) {
        struct example example = examples_get(fitting->examples, frame);
        loss += weights.energy * pow((scores[frame] - example.energy) / (double)example.frame->count, 2) +
                weights.force * scores[frames + frame];
    }
    return loss;
}

static void the_gradient_of_the_loss_equals_finite_differences(void **state)
{
    static const struct loss_weights losses[] = {{1, 0}, {0.3, 0.7}};
    const double step = 1e-5;
    struct run *run = run_started(directory_of("{'hidden': [5, 4]}", frames_of(embedded, 150).text));
    struct fitting *fitting = run->state;
    while (fitting->progress.stage < STAGE_TRAINING)
        run_chunk(run, 0);
    const struct model *model = &fitting->model.on_host;
    double *weights = model->layers[0].weights;
    for (int i = model->layers[1].first_weight; i < model->weight_count; i++)
        weights[i] = random_between(-0.7, 0.7);
    assert_that(fitting->examples->batches[1].frames > 1);
    assert_ok(trainer_take(&fitting->trainer, &fitting->examples->batches[1]));

    for (const struct loss_weights *loss = losses; loss < losses + COUNT_OF(losses); loss++) {
        double size = loss_of(fitting, *loss);
        const double *gradient =
            downloaded(run->device, fitting->trainer.gradient, (size_t)model->weight_count * sizeof *gradient);
        for (int i = model->layers[1].first_weight; i < model->weight_count; i++) {
            in_case("weight %d, with a force weight of %g", i, loss->force);
            weights[i] += step;
            double above = loss_of(fitting, *loss);
            weights[i] -= 2 * step;
            double below = loss_of(fitting, *loss);
            weights[i] += step;
            assert_near(gradient[i], (above - below) / (2 * step), 1e-8 * size);
        }
    }
}

static void a_network_that_loses_to_the_linear_fit_says_so(void **state)
{
    struct outcome fit = fitted("{'hidden': [1], 'epochs': 1}", frames_of(linear, 20).text);
    assert_contains(warnings_of(&fit), "On the held-out frames' forces the network loses to a linear fit");
}

static const char *refusal_of(const char *directory)
{
    struct job job;
    assert_that(!(job_load(&job, &scratch, directory, &last_error) && job_plan(&job, backend.machine, &last_error)));
    assert_that(last_error.kind == ERROR_INVALID);
    return last_error.detail;
}

static void frames_that_cannot_be_fitted_are_refused_with_the_cause(void **state)
{
    const char *good = frames_of(linear, 3).text;
    assert_contains(refusal_of(directory_of("{'energy_key': 'dft'}", good)), "dft");
    assert_contains(refusal_of(directory_of("{'force_key': 'pull'}", good)), "pull");
    assert_contains(refusal_of(directory_of("{'validation': 1}", good)), "below 1");
    assert_contains(refusal_of(directory_of("{'validation': 'b.xyz'}", good)), "For a file, write");
    assert_contains(refusal_of(directory_of("{'force_key': null}", "1\nenergy=1\nAu 0 0 0\n1\n\nAu 0 0 0\n")),
                    "energy");

    const char *directory = directory_of("{'force_key': null, 'validation': {'file': 'b.xyz'}}", good);
    add_file(directory, "b.xyz", "1\nenergy=1\nAg 0 0 0\n");
    assert_contains(refusal_of(directory), "b.xyz has atoms of Ag, but the frames to train on are of Au");
}

static void an_energy_that_is_far_out_of_line_fails_the_job(void **state)
{
    const char *frames = "2\nenergy=1\nAu 0 0 0\nAu 0 0 2\n2\nenergy=1e300\nAu 0 0 0\nAu 0 0 2\n";
    struct run *run = run_started(directory_of("{'force_key': null, 'validation': 0}", frames));
    while (run_advance(run, 1e9))
        assert_that(!run->finished);
    assert_contains(last_error.detail, "far out of line");
}

int test_descriptors_fit(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_linear_potential_is_found_exactly_with_forces_or_without),
        TEST(a_network_beats_the_linear_fit_and_its_file_has_the_errors_of_the_summary),
        TEST(either_activation_gives_the_same_function),
        TEST(the_zero_of_energy_changes_only_the_energies),
        TEST(held_out_frames_have_no_say_in_the_network),
        TEST(a_seed_gives_the_same_bits_even_if_the_job_is_resumed_after_each_batch),
        TEST(descriptors_that_are_too_many_to_keep_give_the_same_bits),
        TEST(the_gradient_of_the_loss_equals_finite_differences),
        TEST(a_network_that_loses_to_the_linear_fit_says_so),
        TEST(frames_that_cannot_be_fitted_are_refused_with_the_cause),
        TEST(an_energy_that_is_far_out_of_line_fails_the_job),
    };
    return cmocka_run_group_tests_name("descriptors: fit", tests, NULL, NULL);
}
