/* What a job reads: a file that came with it, or a file or result array of another job.
 *
 * All that it takes from job 12 is under sources/12/ in its own directory, laid out as in that job's. So it runs with
 * no daemon, and outlives that job. */
#pragma once

#include "formats/pick.h"
#include "sim/keys/keys.h"

struct job;

struct source {
    const char *pointer; /* its place in the job, for errors */
    int64_t job;         /* 0 for a file that came with this one */
    const char *file, *array;
    struct list at; /* of struct pick, named by axis */
};

/* What a job has of its sources. The points of a sweep share one. */
struct inputs {
    struct arena *arena;
    struct buffer *sources; /* each struct source that names another job */
    bool is_early;          /* those jobs need not be done: the plan is only for checks and a first estimate */
    struct kept_field *fields;
    struct kept_atoms *atoms;
    double held_bytes; /* of the host's memory, by those fields */
};

struct inputs *inputs_new(struct arena *arena);

/* An object with source_keys, whose target is a struct source. */
extern const struct key_kind KEY_SOURCE;
extern const struct key source_keys[];

/* For an object that has "file" and "job" among other keys. Once they are read, call source_note(). */
extern const struct key_kind KEY_JOB_ID;
void source_note(struct reader *reader, struct source *source);

/* Where the other job's things are. */
const char *source_directory(struct arena *arena, const char *job_directory, int64_t id);

/* True if the job is planned early, and the other one is not done. */
bool source_is_pending(const struct job *job, const struct source *source);

/* The path of a file in a job's directory, or NULL. An attachment comes before an input file of its name, so that a
 * job's outcome is never mistaken for what it started from. */
const char *directory_find_file(struct arena *arena, const char *directory, const char *name);

/* The path of the source's file, or NULL with an error. */
const char *source_file(const struct job *job, const struct source *source, struct error *error);

/* The same, where it may be a result file that a job which is not done has promised. `*path` is then NULL. */
bool source_find_file(const struct job *job, const struct source *source, const char **path, struct error *error);

/* For sentences: "v.npy", "v.npy of job 12", "psi of job 12". */
const char *source_name(struct arena *arena, const struct source *source);

/* Where planning keeps what it made of the source's file, or NULL. A job that `is_accepted` only reads there. */
const char *source_parsed_path(const struct job *job, const struct source *source, const char *suffix);

/* The JSON pointer of one of its keys. */
const char *source_pointer(struct arena *arena, const struct source *source, const char *key);
