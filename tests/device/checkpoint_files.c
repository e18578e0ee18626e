/* Checkpoints that were not saved a moment ago by this build: damaged, outdated, or from another version. */
#include "base/trees.h"
#include "tests/device/harness.h"

#include "base/files.h"
#include "sim/directory.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

/* Job directories that version 1 of the format left half done. They stand for the jobs that are in a queue when simqd
 * is upgraded, so they are never made again. */
#define FIXTURES "tests/device/saved_by_version_1"

enum { VERSION_OFFSET = 16 };

static const char *path_in(const char *directory, const char *name)
{
    return arena_printf(&scratch, "%s/%s", directory, name);
}

static struct buffer *content_of(const char *path)
{
    struct buffer *content = buffer_new(&scratch, GIB);
    assert_ok(file_read(path, content, &last_error));
    return content;
}

static void write_content(const char *path, const char *bytes, size_t count)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    assert_that(descriptor >= 0 && file_write_all(descriptor, bytes, count) && close(descriptor) == 0);
}

static cJSON *rod(double face_temperature)
{
    return json_of("{'type': 'heat', 'grid': {'points': 50, 'max': 1}, 'material': 'copper', 'initial': '50*sin(9*x)',"
                   " 'boundaries': {'default': {'temperature': %g}}, 'time': {'end': 500}, 'method': 'explicit'}",
                   face_temperature);
}

static const char *half_done_in(const char *directory)
{
    struct run *run = run_started(directory);
    while (run_progress(run) < 0.5)
        run_chunk(run, 0);
    assert_that(!run->finished);
    assert_ok(run_save(run, &last_error));
    arena_release(run->arena);
    return directory;
}

static const char *half_done(const cJSON *spec)
{
    return half_done_in(directory_with(spec));
}

static void assert_starts_over(const char *directory, const struct outcome *expected, const char *reason)
{
    struct run *run = run_started(directory);
    assert_that(run_progress(run) == 0 && !file_exists(path_in(directory, JOB_CHECKPOINT)));
    struct outcome outcome = run_to_end(run);
    assert_same_results(expected, &outcome);
    assert_contains(content_of(path_in(directory, JOB_LOG))->data, reason);
}

static void a_checkpoint_with_a_wrong_bit_is_not_used(void **state)
{
    struct outcome whole = run_whole(rod(5));
    for (int eighth = 0; eighth <= 8; eighth++) {
        const char *directory = half_done(rod(5));
        struct buffer *saved = content_of(path_in(directory, JOB_CHECKPOINT));
        saved->data[(saved->length - 1) * (size_t)eighth / 8] ^= 1;
        write_content(path_in(directory, JOB_CHECKPOINT), saved->data, saved->length);
        assert_starts_over(directory, &whole, "damaged");
    }
}

static void a_checkpoint_that_is_cut_short_is_not_used(void **state)
{
    struct outcome whole = run_whole(rod(5));
    static const double fractions[] = {0, 0.002, 0.5, 0.99999};
    for (size_t i = 0; i < COUNT_OF(fractions); i++) {
        const char *directory = half_done(rod(5));
        const char *path = path_in(directory, JOB_CHECKPOINT);
        assert_that(truncate(path, (off_t)(fractions[i] * (double)file_size(path))) == 0);
        assert_starts_over(directory, &whole, "damaged");
    }
}

static void a_job_that_was_edited_starts_over(void **state)
{
    const char *directory = half_done(rod(5));
    assert_ok(file_replace(path_in(directory, JOB_SPEC), json_text(&scratch, rod(6)), &last_error));
    struct outcome edited = run_whole(rod(6));
    assert_starts_over(directory, &edited, "edited");
}

static void a_job_that_was_only_renamed_resumes(void **state)
{
    cJSON *spec = rod(5);
    const char *directory = half_done(spec);
    json_set_string(spec, "name", "another");
    json_set_number(spec, "time_limit", 1000);
    assert_ok(file_replace(path_in(directory, JOB_SPEC), json_text(&scratch, spec), &last_error));
    assert_that(run_progress(run_started(directory)) >= 0.5);
}

static void a_job_whose_results_are_missing_or_short_starts_over(void **state)
{
    struct outcome whole = run_whole(rod(5));
    const char *directory = half_done(rod(5));
    assert_ok(tree_remove(path_in(directory, JOB_RESULTS), &last_error));
    assert_starts_over(directory, &whole, "missing");

    directory = half_done(rod(5));
    const char *path = array_path(&scratch, directory, "temperature");
    assert_that(truncate(path, file_size(path) - 1) == 0);
    assert_starts_over(directory, &whole, "missing");
}

static void half_a_new_checkpoint_does_not_harm_the_old_one(void **state)
{
    const char *directory = half_done(rod(5));
    const char *draft = path_in(directory, JOB_CHECKPOINT DRAFT_SUFFIX);
    write_content(draft, "simqd check", 11);
    assert_that(run_progress(run_started(directory)) >= 0.5 && !file_exists(draft));
}

static void a_checkpoint_of_a_later_version_is_refused_untouched(void **state)
{
    const char *directory = half_done(rod(5));
    const char *path = path_in(directory, JOB_CHECKPOINT);
    const char *rows = array_path(&scratch, directory, "temperature");
    int64_t row_bytes = file_size(rows);
    struct buffer *saved = content_of(path);
    memcpy(saved->data + VERSION_OFFSET, &(uint32_t){CHECKPOINT_VERSION + 1}, sizeof(uint32_t));
    write_content(path, saved->data, saved->length);

    assert_that(!run_start(run_open(directory, backend.model)));
    assert_contains(last_error.detail, "later version");
    assert_that(file_size(path) == (int64_t)saved->length && file_size(rows) == row_bytes);
    assert_memory_equal(content_of(path)->data, saved->data, saved->length);
}

static void resuming_on_another_platform_gives_a_warning(void **state)
{
    struct run *run = run_open(half_done(rod(5)), "an abacus");
    assert_ok(run_start(run));
    struct outcome moved = run_to_end(run);
    struct outcome whole = run_whole(rod(5));
    assert_same_arrays(&whole, &moved);
    assert_contains(json_text(&scratch, json_get(moved.manifest, "warnings")),
                    arena_printf(&scratch, "saved on %s and resumed on an abacus", backend.model));
}

static void copy_files(const char *from, const char *to)
{
    glob_t found;
    assert_that(glob(path_in(from, "{*,*/*}"), GLOB_BRACE | GLOB_MARK, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *target = path_in(to, found.gl_pathv[i] + strlen(from));
        if (target[strlen(target) - 1] == '/') {
            assert_ok(directory_make(target, &last_error));
            continue;
        }
        const struct buffer *content = content_of(found.gl_pathv[i]);
        write_content(target, content->data, content->length);
    }
    globfree(&found);
}

static void assert_same_to_rounding(const struct outcome *fresh, const struct outcome *resumed)
{
    for (const cJSON *entry = json_get(fresh->manifest, "arrays")->child; entry; entry = entry->next) {
        const char *name = json_get_string(entry, "name", "");
        in_case("the array %s", name);
        struct values expected = array_of(fresh, name);
        struct values found = array_of(resumed, name);
        assert_that(found.count == expected.count);
        for (int64_t i = 0; i < expected.count; i++)
            assert_near(found.at[i], expected.at[i], 1e-9 * (1 + fabs(expected.at[i])));
    }
}

static const char *copy_of(const char *fixture)
{
    const char *directory = scratch_directory();
    copy_files(fixture, directory);
    return directory;
}

static void assert_fixture_resumes(const char *fixture)
{
    in_case("%s", fixture);
    if (!file_exists(path_in(fixture, JOB_CHECKPOINT))) {
        copy_files(half_done_in(copy_of(fixture)), fixture);
        check_failed(__FILE__, __LINE__, "there was no checkpoint, so one has been made. Commit it");
    }
    struct run *run = run_started(copy_of(fixture));
    assert_that(run_progress(run) >= 0.49);
    struct outcome resumed = run_to_end(run);

    const char *unsaved = copy_of(fixture);
    assert_that(unlink(path_in(unsaved, JOB_CHECKPOINT)) == 0);
    struct outcome fresh = run_to_end(run_started(unsaved));
    assert_same_to_rounding(&fresh, &resumed);
}

/* A fixture's name starts with its type's. */
static void every_type_resumes_from_version_1(void **state)
{
    for (const struct job_type *const *type = job_types; *type; type++) {
        const char *pattern = arena_printf(&scratch, FIXTURES "/%s*", (*type)->name);
        in_case("%s, from the root of the repository. A new type needs a %s there", pattern, JOB_SPEC);
        glob_t found;
        assert_that(glob(pattern, 0, NULL, &found) == 0);
        for (size_t i = 0; i < found.gl_pathc; i++)
            assert_fixture_resumes(found.gl_pathv[i]);
        globfree(&found);
    }
}

int test_checkpoint_files(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_checkpoint_with_a_wrong_bit_is_not_used),
        TEST(a_checkpoint_that_is_cut_short_is_not_used),
        TEST(a_job_that_was_edited_starts_over),
        TEST(a_job_that_was_only_renamed_resumes),
        TEST(a_job_whose_results_are_missing_or_short_starts_over),
        TEST(half_a_new_checkpoint_does_not_harm_the_old_one),
        TEST(a_checkpoint_of_a_later_version_is_refused_untouched),
        TEST(resuming_on_another_platform_gives_a_warning),
        TEST(every_type_resumes_from_version_1),
    };
    return cmocka_run_group_tests_name("checkpoint files", tests, NULL, NULL);
}
