/* A plain file of a sweep is its points' files, one after another, and NAME.points says where each of them lies. A
 * point's place depends only on the points before it, so a run that resumes writes over what it wrote before. */
#include "sim/attachments.h"

#include "base/files.h"
#include "sim/directory.h"
#include "sim/job.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Both are 0 for a point that failed, or else the list ends before it. */
struct stretch {
    int64_t first, end;
};

const struct attachment *const *attachments_of_type(const char *type_name)
{
    static const struct attachment *const none[] = {NULL};
    const struct job_type *type = job_type_named(type_name);
    return type && type->attachments ? type->attachments : none;
}

const struct attachment *attachment_of_type(const char *type_name, const char *name)
{
    const struct attachment *const *attachment = attachments_of_type(type_name);
    while (*attachment && strcmp((*attachment)->name, name) != 0)
        attachment++;
    return *attachment;
}

const struct attachment *attachment_named(const char *name)
{
    const struct attachment *attachment = NULL;
    for (const struct job_type *const *type = job_types; *type && !attachment; type++)
        attachment = attachment_of_type((*type)->name, name);
    return attachment;
}

const struct attachment *attachment_promised(const cJSON *spec, const char *name)
{
    const struct attachment *attachment = attachment_of_type(json_get_string(spec, "type", ""), name);
    return attachment && attachment->is_promised(spec) ? attachment : NULL;
}

const char *attachment_path(struct arena *arena, const char *job_directory, const struct attachment *attachment)
{
    return arena_printf(arena, "%s/" JOB_RESULTS "/%s", job_directory,
                        attachment->form ? attachment->form->stored_name : attachment->name);
}

static int open_stretches(struct arena *arena, const char *path, int flags)
{
    return file_own(arena, open(arena_printf(arena, "%s.points", path), flags | O_CLOEXEC, 0666));
}

static int64_t stretch_offset(int64_t point)
{
    return point * (int64_t)sizeof(struct stretch);
}

/* Drops the stretches from the point's own on, and finds where those before it end. -1 is a failure. */
static int rewind_stretches(struct arena *arena, const char *path, int64_t point, int64_t *end)
{
    int stretches = open_stretches(arena, path, O_RDWR | O_CREAT | O_APPEND);
    bool ok = stretches >= 0 && ftruncate(stretches, stretch_offset(point)) == 0;
    struct stretch last = {0};
    while (ok && point > 0 && last.end == 0)
        ok = file_read_at(stretches, &last, sizeof last, stretch_offset(--point));
    *end = last.end;
    return ok ? stretches : -1;
}

int attachment_begin(const struct attachment *attachment, const struct job *job, struct arena *arena,
                     struct error *error)
{
    const char *path = attachment_path(arena, job->directory, attachment);
    int descriptor = file_own(arena, open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    int64_t first = 0;
    if (descriptor >= 0 && (!job->sweep || rewind_stretches(arena, path, job->point, &first) >= 0) &&
        ftruncate(descriptor, first) == 0)
        return descriptor;
    error_set_errno(error, "Cannot store %s", attachment->name);
    return -1;
}

bool attachment_end(const struct attachment *attachment, const struct job *job, int descriptor, struct error *error)
{
    if (!job->sweep)
        return true;
    struct arena arena = {0};
    struct stretch own = {.end = lseek(descriptor, 0, SEEK_END)};
    int stretches =
        rewind_stretches(&arena, attachment_path(&arena, job->directory, attachment), job->point, &own.first);
    bool ok = (own.end >= 0 && stretches >= 0 && file_write_all(stretches, &own, sizeof own)) ||
              fail_errno(error, "Cannot store %s", attachment->name);
    arena_release(&arena);
    return ok;
}

bool attachment_store(const struct attachment *attachment, const struct job *job, const void *bytes, size_t count,
                      struct error *error)
{
    struct arena arena = {0};
    int descriptor = attachment_begin(attachment, job, &arena, error);
    bool ok = descriptor >= 0 &&
              (file_write_all(descriptor, bytes, count) || fail_errno(error, "Cannot store %s", attachment->name)) &&
              attachment_end(attachment, job, descriptor, error);
    arena_release(&arena);
    return ok;
}

int64_t attachment_most_bytes(const struct attachment *attachment, const char *path)
{
    return attachment->form ? attachment->form->most_bytes(path) : file_size(path);
}

/* Some points of a sweep's plain file. */
struct sending {
    struct attachment_pick pick;
    int file, stretches;
    int64_t next_point, end_point;
    struct stretch left; /* of the point that is being sent */
};

/* Leaves nothing to send after the last. */
static bool go_to_next_point(struct sending *sending)
{
    for (; sending->left.first == sending->left.end && sending->next_point < sending->end_point; sending->next_point++)
        if (sending->pick.has_point[sending->next_point] &&
            !file_read_at(sending->stretches, &sending->left, sizeof sending->left,
                          stretch_offset(sending->next_point)))
            return false;
    return true;
}

static bool add_more(struct attachment_stream *stream)
{
    enum { PIECE_BYTES = 256 * KIB };
    struct sending *sending = stream->state;
    struct buffer *out = stream->out;
    size_t count = LESSER((size_t)(sending->left.end - sending->left.first), PIECE_BYTES);
    if (!buffer_reserve(out, count) ||
        !file_read_at(sending->file, out->data + out->length, count, sending->left.first))
        return false;
    buffer_truncate(out, out->length + count);
    sending->left.first += (int64_t)count;
    stream->has_ended = count == 0;
    return go_to_next_point(sending);
}

bool attachment_open(const struct attachment *attachment, struct attachment_stream *stream, struct arena *arena,
                     const char *path, struct attachment_pick pick, struct error *error)
{
    if (attachment->form)
        return attachment->form->open(stream, arena, path, pick, error);
    struct sending *sending = stream->state = arena_alloc(arena, sizeof *sending);
    stream->add_more = add_more;
    *sending = (struct sending){pick, file_own(arena, open(path, O_RDONLY | O_CLOEXEC)),
                                open_stretches(arena, path, O_RDONLY)};
    sending->end_point = LESSER(pick.point_count, lseek(sending->stretches, 0, SEEK_END) / stretch_offset(1));
    if (sending->file < 0 || sending->stretches < 0 || !go_to_next_point(sending))
        return fail_errno(error, "Cannot read %s", attachment->name);
    return sending->left.end > 0 ||
           fail(error, ERROR_NOT_FOUND, "That point of the sweep failed, so it has no %s. See the job's warnings.",
                attachment->name);
}
