/* Giving a job its own links to what it reads of other jobs. What a job has is never written to again once it is done,
 * and an input file not at all, so a link is as good as a copy. */
#include "queue/internal.h"

#include "base/files.h"
#include "sim/attachments.h"
#include "sim/directory.h"
#include "sim/manifest.h"
#include "sim/source.h"

#include <inttypes.h>
#include <libgen.h>
#include <string.h>

/* From one job's directory to its likeness in another's. */
struct linking {
    struct arena *arena;
    const char *from, *to;
    struct error *error;
};

bool queue_may_read(const struct user *user, const struct job_record *job)
{
    return job->shared || user->is_admin || user->id == job->owner_id;
}

static const struct source *sources_begin(const struct job *job)
{
    return (const void *)job->inputs->sources->data;
}

static const struct source *sources_end(const struct job *job)
{
    return sources_begin(job) + job->inputs->sources->length / sizeof(struct source);
}

/* `path` is in the first directory. What is not there is left for the planner to miss, and to say so. */
static bool link_path(const struct linking *linking, const char *path)
{
    if (!path || !file_exists(path))
        return true;
    const char *target = arena_printf(linking->arena, "%s%s", linking->to, path + strlen(linking->from));
    return file_exists(target) || (directory_make(dirname(arena_copy(linking->arena, target)), linking->error) &&
                                   file_link_or_copy(path, target, linking->error));
}

/* The other arrays would count against the reader's quota, and stay on the disk after their job is deleted. */
static bool link_array(const struct linking *linking, const char *name)
{
    const cJSON *manifest = manifest_read(linking->arena, linking->from, linking->error);
    const cJSON *entry = NULL;
    bool ok = manifest != NULL;
    cJSON_ArrayForEach(entry, json_get(manifest, "arrays"))
    {
        struct array array = array_described(entry);
        if (strcmp(array.name, name) != 0)
            continue;
        ok = link_path(linking, array_path(linking->arena, linking->from, name));
        for (int axis = 0; ok && axis < array.layout.rank; axis++)
            ok = link_path(linking, array_path(linking->arena, linking->from, array.axes[axis]));
    }
    return ok;
}

static bool link_from_done(const struct linking *linking, const struct source *source)
{
    struct arena *arena = linking->arena;
    if (!link_path(linking, manifest_path(arena, linking->from)))
        return false;
    if (source->file)
        return link_path(linking, directory_find_file(arena, linking->from, source->file));
    return link_path(linking, arena_printf(arena, "%s/" JOB_SPEC, linking->from)) && link_array(linking, source->array);
}

bool sources_link(struct queue *queue, const struct job *job, int64_t source, const char *directory,
                  struct error *error)
{
    struct linking linking = {job->arena, queue_job_directory(queue, job->arena, source), directory, error};
    for (const struct source *each = sources_begin(job); each < sources_end(job); each++)
        if (each->job == source && !link_from_done(&linking, each))
            return false;
    return true;
}

/* Whether a job exists, and whose it is, shows in the queue. Nothing else is told before the right to read is known. */
static bool look_up(struct queue *queue, const struct submission *submission, const struct source *source,
                    struct job_view *other, struct error *error)
{
    const struct job_record *record = &other->record;
    const char *pointer = source_pointer(submission->arena, source, "job");
    if (!queue_get(queue, submission->arena, source->job, true, other, error))
        return error->kind == ERROR_NOT_FOUND && fail_at(error, pointer, "%s", error->detail);
    if (!queue_may_read(submission->owner, record)) {
        error_set(error, ERROR_FORBIDDEN, pointer,
                  "Job %" PRId64 " is %s's, and is not shared. They can share it with PATCH.", record->id,
                  record->owner);
        return false;
    }
    return intake_check_awaited(record, pointer, error);
}

static bool will_store(struct arena *arena, const struct job_view *other, const char *name)
{
    return attachment_promised(json_parse_text(arena, other->spec, &(struct error){0}), name) != NULL;
}

/* A job that is not done has its input files already. For the rest, the early checks get its spec. */
static bool take_one(const struct linking *linking, const struct source *source, const struct job_view *other,
                     struct buffer *uncollected)
{
    if (other->record.state == JOB_DONE)
        return link_from_done(linking, source);
    if (source->file && job_file_name_is_valid(source->file) && !will_store(linking->arena, other, source->file)) {
        const char *input = arena_printf(linking->arena, "%s/" JOB_FILES "/%s", linking->from, source->file);
        if (file_exists(input))
            return link_path(linking, input);
    }
    buffer_add(uncollected, &source->job, sizeof source->job);
    return directory_make(linking->to, linking->error) &&
           file_replace(arena_printf(linking->arena, "%s/" JOB_SPEC, linking->to), other->spec, linking->error);
}

static struct ids ids_in(const struct buffer *buffer)
{
    return (struct ids){buffer->length / sizeof(int64_t), (const void *)buffer->data};
}

static bool is_first_of_its_job(const struct job *job, const struct source *source)
{
    const struct source *first = sources_begin(job);
    while (first->job != source->job)
        first++;
    return first == source;
}

/* Each job is looked at once, since it may become done at any moment. */
static bool take_from(struct queue *queue, struct submission *submission, const struct job *job,
                      const struct source *first, struct buffer *uncollected, struct error *error)
{
    struct arena *arena = submission->arena;
    struct job_view other;
    if (!look_up(queue, submission, first, &other, error))
        return false;
    if (!submission->staged && !(submission->staged = queue_stage(queue, arena, error)))
        return false;
    struct linking linking = {arena, queue_job_directory(queue, arena, first->job),
                              source_directory(arena, submission->staged, first->job), error};
    for (const struct source *source = first; source < sources_end(job); source++) {
        if (source->job == first->job && !take_one(&linking, source, &other, uncollected)) {
            /* If the job has been deleted meanwhile, then that is why. */
            look_up(queue, submission, first, &other, error);
            return false;
        }
    }
    return true;
}

bool sources_take(struct queue *queue, struct submission *submission, const struct job *job, struct error *error)
{
    struct buffer *after = buffer_new(submission->arena, BUFFER_NO_CEILING);
    struct buffer *uncollected = buffer_new(submission->arena, BUFFER_NO_CEILING);
    for (size_t i = 0; i < submission->after.count; i++)
        buffer_add(after, &submission->after.at[i], sizeof(int64_t));
    for (const struct source *source = sources_begin(job); source < sources_end(job); source++) {
        if (!is_first_of_its_job(job, source))
            continue;
        if (!take_from(queue, submission, job, source, uncollected, error))
            return false;
        buffer_add(after, &source->job, sizeof source->job);
    }
    submission->after = ids_in(after);
    submission->uncollected = ids_in(uncollected);
    return true;
}
