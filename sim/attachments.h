/* A job's results that are files and not arrays. Its type lists them, and from that the daemon lists and sends them
 * and other jobs find them. A job has one if it is done, and has left the stored file among its results. */
#pragma once

#include "base/json.h"

#include <stdint.h>

struct job;

/* The part of a file that is asked for. */
struct attachment_pick {
    const bool *has_point; /* for each point of a sweep; a job with none has one */
    int64_t point_count;
    bool has_frame;
    int64_t frame; /* from the end, if it is negative */
};

/* A download that is made as it is sent. */
struct attachment_stream {
    struct buffer *out; /* the caller takes from its front */
    bool has_ended;
    /* Adds a little to `out`, or ends. False if the stored file cannot be read. */
    bool (*add_more)(struct attachment_stream *stream);
    void *state;
};

/* For a file that is stored in another form than it is sent in. */
struct attachment_form {
    const char *stored_name; /* in results/ */

    /* A bound on the size of the whole download, or -1 if the stored file cannot be read. */
    int64_t (*most_bytes)(const char *path);

    /* Fills in the stream, but for `out`. */
    bool (*open)(struct attachment_stream *stream, struct arena *arena, const char *path, struct attachment_pick pick,
                 struct error *error);
};

struct attachment {
    const char *name; /* that users know it by. Types that share a name share the form. */
    const char *description, *media_type;

    /* Whether a job of the type with this spec will have it. */
    bool (*is_promised)(const cJSON *spec);

    /* The files of a sweep's points make one such file when they follow each other, as frames do. If not, a download
     * must pick a point, and no other job can read a sweep's. */
    bool joins_points;

    const struct attachment_form *form; /* NULL for a plain file, which attachment_store() writes */
};

/* Stores the plain file of a job, or of a point of a sweep, from the type's finish(). It is synced with the arrays. */
bool attachment_store(const struct attachment *attachment, const struct job *job, const void *bytes, size_t count,
                      struct error *error);

/* The same, a piece at a time: the caller writes to the descriptor between the two calls. -1 is a failure. */
int attachment_begin(const struct attachment *attachment, const struct job *job, struct arena *arena,
                     struct error *error);
bool attachment_end(const struct attachment *attachment, const struct job *job, int descriptor, struct error *error);

/* The rest is for those who read them. A search that finds nothing gives NULL. */

/* Ends with NULL. */
const struct attachment *const *attachments_of_type(const char *type_name);
const struct attachment *attachment_of_type(const char *type_name, const char *name);

/* Of whatever type. */
const struct attachment *attachment_named(const char *name);

/* The one of that name which a job with this spec will have. */
const struct attachment *attachment_promised(const cJSON *spec, const char *name);

const char *attachment_path(struct arena *arena, const char *job_directory, const struct attachment *attachment);

/* As in struct attachment_form, for a plain file too. */
int64_t attachment_most_bytes(const struct attachment *attachment, const char *path);
bool attachment_open(const struct attachment *attachment, struct attachment_stream *stream, struct arena *arena,
                     const char *path, struct attachment_pick pick, struct error *error);
