/* Starting a run, and saving it so that a later start takes it up again.
 *
 * A resumed run starts exactly as a fresh one does, and only then is its state overwritten from the checkpoint. So a
 * type has no second way of setting itself up, and a checkpoint holds nothing that start() can work out. */
#include "base/trees.h"
#include "sim/run.h"

#include "base/files.h"
#include "base/log.h"
#include "sim/directory.h"

#include <string.h>

static const char *path_in_job(const struct run *run, struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s/%s", run->job->directory, name);
}

bool run_save(struct run *run, struct error *error)
{
    /* The results go first: a checkpoint must never count on rows that a power cut can take. */
    if (!results_sync(run->results)) {
        *error = *run->error;
        return false;
    }
    /* To try would fill the disk for every other job. */
    if (run->job->estimate.checkpoint_bytes > (double)path_free_bytes(run->job->directory))
        return fail(error, ERROR_NO_SPACE, "The disk has no room for the checkpoint.");
    struct arena arena = {0};
    cJSON *outline = json_new_object(&arena);
    json_set_number(outline, "fingerprint", run->job->fingerprint);
    json_set_string(outline, "platform", run->platform);
    json_set_number(outline, "progress", run_progress(run));
    json_set_copy(outline, "summary", run->summary);
    json_set_copy(outline, "warnings", run->job->warnings);
    json_set(outline, "arrays", results_positions(run->results));

    struct checkpoint *checkpoint = checkpoint_create(&arena, path_in_job(run, &arena, JOB_CHECKPOINT), error);
    bool ok = checkpoint != NULL;
    if (ok) {
        checkpoint_json(checkpoint, "outline", &arena, &outline);
        ok = run_type(run)->keep(run, checkpoint);
        if (!ok)
            *error = *run->error;
    }
    ok = ok && checkpoint_commit(checkpoint);
    arena_release(&arena);
    return ok;
}

static bool start_type(struct run *run, bool resumes)
{
    run->results = results_open(run->arena, run->job->directory, resumes, run->error);
    run->points = arena_alloc(run->arena, sizeof *run->points);
    *run->points = (struct point){run->job, run->results, run->summary, run->error};
    run->point_count = 1;
    return run->results && run_type(run)->start(run) && !run->points->failed && results_ok(run->results);
}

/* A checkpoint that can never be of use is ERROR_MALFORMED. */
static cJSON *read_outline(const struct run *run, struct checkpoint *checkpoint)
{
    cJSON *outline = NULL;
    checkpoint_json(checkpoint, "outline", run->arena, &outline);
    if (outline && json_get_number(outline, "fingerprint", -1) != run->job->fingerprint)
        error_set(run->error, ERROR_MALFORMED, NULL, "The job has been edited since its checkpoint.");
    else if (outline && !results_reach(run->job->directory, json_get(outline, "arrays")))
        error_set(run->error, ERROR_MALFORMED, NULL, "Results that the checkpoint counts on are missing.");
    else
        return outline;
    return NULL;
}

static bool resume(struct run *run, struct checkpoint *checkpoint, const cJSON *outline)
{
    if (!start_type(run, true) || !results_restore(run->results, json_get(outline, "arrays")) ||
        !run_type(run)->keep(run, checkpoint) || !checkpoint_ok(checkpoint))
        return false;
    run->summary = run->points->summary = json_get(outline, "summary");
    run->job->warnings = json_get(outline, "warnings");
    run->work_done = json_get_number(outline, "progress", 0) * run->work_total;
    const char *before = json_get_string(outline, "platform", "");
    if (strcmp(before, run->platform) != 0)
        job_warn(run->job,
                 "The job was saved on %s and resumed on %s, so its last digits may differ from an undisturbed run's. "
                 "Run it again if they must repeat.",
                 before, run->platform);
    return true;
}

bool run_start(struct run *run)
{
    const char *path = path_in_job(run, run->arena, JOB_CHECKPOINT);
    const char *log = path_in_job(run, run->arena, JOB_LOG);
    if (!tree_remove(path_in_job(run, run->arena, JOB_CHECKPOINT DRAFT_SUFFIX), run->error))
        return false;
    if (!file_exists(path))
        return start_type(run, false);

    /* An arena of its own closes the file, whose space is then freed when the next checkpoint replaces it. */
    struct arena reading = {0};
    struct checkpoint *checkpoint = checkpoint_open(&reading, path, run->error);
    const cJSON *outline = checkpoint ? read_outline(run, checkpoint) : NULL;
    bool resumed = outline && resume(run, checkpoint, outline);
    arena_release(&reading);
    if (resumed)
        log_to_file(log, "Resumed from its checkpoint, at %.3g%%.", 100 * run_progress(run));
    if (outline || run->error->kind != ERROR_MALFORMED)
        return resumed;

    log_to_file(log, "%s It starts from the beginning.", run->error->detail);
    return tree_remove(path, run->error) && path_sync_name(path, run->error) && start_type(run, false);
}
