#include "db/jobs.h"

#include "base/json.h"
#include "db/query.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const job_state_names[JOB_STATES] = {"queued", "running", "paused", "done", "failed", "cancelled"};

/* The members of a struct job_record that are columns of the same name, but for `id` and `state`. */
// clang-format off
#define COLUMNS(INTEGER, REAL, TEXT)                                                                            \
    INTEGER(owner_id) TEXT(type) TEXT(target) INTEGER(is_short) REAL(estimated_seconds) INTEGER(memory)         \
    INTEGER(expected_bytes) TEXT(name) TEXT(tags) INTEGER(priority) INTEGER(admin_priority) REAL(time_limit)    \
    INTEGER(shared) INTEGER(keep) TEXT(requested) TEXT(device) REAL(progress) REAL(saved_progress)              \
    INTEGER(submitted) INTEGER(started) INTEGER(finished) REAL(run_seconds) INTEGER(stored_bytes) TEXT(warnings) \
    TEXT(summary) TEXT(error) INTEGER(failed_for) INTEGER(blame) TEXT(lacked) INTEGER(setbacks) INTEGER(not_before) \
    INTEGER(is_unplanned) INTEGER(may_spill) INTEGER(launch) INTEGER(slurm_id) INTEGER(turn) INTEGER(is_withdrawn) \
    INTEGER(memory_doublings)
// clang-format on

#define NAME(member) ", " #member
#define PARAMETER(member) ", :" #member
#define NAMES "state" COLUMNS(NAME, NAME, NAME)
#define PARAMETERS ":state" COLUMNS(PARAMETER, PARAMETER, PARAMETER)

#define SELECT_JOBS                                                   \
    "SELECT id, (SELECT name FROM users WHERE users.id = owner_id), " \
    "(SELECT min(needed) FROM needs WHERE job = jobs.id), " NAMES " FROM jobs "

enum job_state job_state_named(const char *name)
{
    enum job_state state = 0;
    while (state < JOB_STATES && strcmp(name, job_state_names[state]) != 0)
        state++;
    return state;
}

bool job_is_pausing(const struct job_record *job)
{
    return job->requested && strcmp(job->requested, "pause") == 0;
}

bool job_is_being_cancelled(const struct job_record *job)
{
    return job->requested && !job_is_pausing(job);
}

bool job_is_out_of_time(const struct job_record *job)
{
    return job->time_limit > 0 && job->run_seconds >= job->time_limit;
}

static void read_job(const struct query *query, struct arena *arena, struct job_record *job)
{
    int column = 0;
#define READ_INTEGER(member) job->member = sqlite3_column_int64(query->statement, column++);
#define READ_REAL(member) job->member = sqlite3_column_double(query->statement, column++);
#define READ_TEXT(member) job->member = query_text(query, column++, arena);
    READ_INTEGER(id)
    READ_TEXT(owner)
    READ_INTEGER(awaits)
    job->state = job_state_named(query_text(query, column++, arena));
    COLUMNS(READ_INTEGER, READ_REAL, READ_TEXT)
}

/* A statement in which each of a job's columns is a parameter of the same name. */
static struct query query_about(struct db *db, const struct job_record *job, const char *sql)
{
    struct query query = query_about_id(db, job->id, sql);
#define BIND_INTEGER(member) query_bind_integer(&query, ":" #member, job->member);
#define BIND_REAL(member) query_bind_real(&query, ":" #member, job->member);
#define BIND_TEXT(member) query_bind_text(&query, ":" #member, job->member);
    query_bind_text(&query, ":state", job_state_names[job->state]);
    COLUMNS(BIND_INTEGER, BIND_REAL, BIND_TEXT)
    return query;
}

bool db_insert_job(struct db *db, struct job_record *job, const char *spec, struct error *error)
{
    struct query query = query_about(db, job, "INSERT INTO jobs (" NAMES ") VALUES (" PARAMETERS ") RETURNING id");
    if (!query_run(&query, &job->id, error))
        return false;
    query = query_about_id(db, job->id, "INSERT INTO specs VALUES (:id, :spec)");
    query_bind_text(&query, ":spec", spec);
    return query_run(&query, NULL, error);
}

bool db_update_job(struct db *db, const struct job_record *job, struct error *error)
{
    struct query query = query_about(db, job, "UPDATE jobs SET (" NAMES ") = (" PARAMETERS ") WHERE id = :id");
    return query_run(&query, NULL, error);
}

bool db_patch_spec(struct db *db, int64_t id, const char *changes, struct error *error)
{
    struct query query = query_about_id(db, id, "UPDATE specs SET spec = json_patch(spec, :changes) WHERE id = :id");
    query_bind_text(&query, ":changes", changes);
    return query_run(&query, NULL, error);
}

bool db_set_spec(struct db *db, int64_t id, const char *spec, struct error *error)
{
    struct query query = query_about_id(db, id, "UPDATE specs SET spec = :spec WHERE id = :id");
    query_bind_text(&query, ":spec", spec);
    return query_run(&query, NULL, error);
}

bool db_delete_job(struct db *db, int64_t id, struct error *error)
{
    if (!db_drop_vain_reads(db, id, error))
        return false;
    struct query query = query_about_id(db, id, "DELETE FROM jobs WHERE id = :id");
    if (!query_run(&query, NULL, error))
        return false;
    query = query_about_id(db, id, "INSERT INTO deleted VALUES (:id)");
    return query_run(&query, NULL, error);
}

bool db_list_deleted(struct db *db, struct arena *arena, struct ids *ids, struct error *error)
{
    struct query query = query_start(db, "SELECT id FROM deleted");
    return query_ids(&query, arena, ids, error);
}

bool db_forget_deleted(struct db *db, int64_t id, struct error *error)
{
    struct query query = query_about_id(db, id, "DELETE FROM deleted WHERE id = :id");
    return query_run(&query, NULL, error);
}

bool db_list_unmeasured(struct db *db, struct arena *arena, struct ids *ids, struct error *error)
{
    struct query query = query_start(db, "SELECT id FROM jobs WHERE stored_bytes < 0");
    return query_ids(&query, arena, ids, error);
}

bool db_move_auto_jobs_to_cpu(struct db *db, struct error *error)
{
    struct query query =
        query_start(db, "UPDATE jobs SET target = 'cpu', is_short = 0 WHERE state != 'done' AND "
                        "target = 'gpu' AND (SELECT spec ->> 'device' FROM specs WHERE specs.id = jobs.id) = 'auto'");
    return query_run(&query, NULL, error);
}

bool db_reserve_ids(struct db *db, int64_t highest, struct error *error)
{
    struct query first = query_start(db, "INSERT INTO sqlite_sequence SELECT 'jobs', 0 "
                                         "WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'jobs')");
    if (!query_run(&first, NULL, error))
        return false;
    struct query raise =
        query_about_id(db, highest, "UPDATE sqlite_sequence SET seq = :id WHERE name = 'jobs' AND seq < :id");
    return query_run(&raise, NULL, error);
}

static bool fail_missing(int64_t id, struct error *error)
{
    return fail(error, ERROR_NOT_FOUND, "There is no job %" PRId64 ". GET /v1/jobs lists those that there are.", id);
}

bool db_get_job(struct db *db, struct arena *arena, int64_t id, struct job_record *job, struct error *error)
{
    struct query query = query_about_id(db, id, SELECT_JOBS "WHERE id = :id");
    *job = (struct job_record){0};
    if (query_step(&query))
        read_job(&query, arena, job);
    return query_end(&query, error) && (job->id != 0 || fail_missing(id, error));
}

const char *db_get_spec(struct db *db, struct arena *arena, int64_t id, struct error *error)
{
    struct query query = query_about_id(db, id, "SELECT spec FROM specs WHERE id = :id");
    const char *spec = query_step(&query) ? query_text(&query, 0, arena) : NULL;
    return query_end(&query, error) && (spec || fail_missing(id, error)) ? spec : NULL;
}

/* Looking for the quoted tag in the list's text is far quicker than parsing the list, and rules out nearly every job.
 */
#define MATCHING                                                                                  \
    "id < :id AND (:type IS NULL OR type = :type) AND (:owner_id = 0 OR owner_id = :owner_id)"    \
    " AND (:owner IS NULL OR owner_id IN (SELECT id FROM users WHERE name = :owner))"             \
    " AND (:tag IS NULL OR (instr(tags, :quoted_tag) AND (:viewer_id IN (0, owner_id) OR shared)" \
    "                       AND :tag IN (SELECT value FROM json_each(tags))))"                    \
    " AND (:name IS NULL OR instr(lower(name), lower(:name)) > 0)"                                \
    " AND (:ended_by = 0 OR (NOT keep AND finished BETWEEN 1 AND :ended_by)) ORDER BY id DESC LIMIT :limit"

/* Adds the newest that match to `found`: those in one state, or in any if that is NULL. */
static bool find_jobs(struct db *db, struct arena *arena, const struct job_filter *filter, const char *state,
                      struct buffer *found, struct error *error)
{
    struct query query =
        query_about_id(db, filter->before ? filter->before : INT64_MAX,
                       state ? SELECT_JOBS "WHERE state = :state AND " MATCHING : SELECT_JOBS "WHERE " MATCHING);
    query_bind_text(&query, ":state", state);
    query_bind_text(&query, ":type", filter->type);
    query_bind_integer(&query, ":owner_id", filter->owner_id);
    query_bind_text(&query, ":owner", filter->owner);
    query_bind_text(&query, ":tag", filter->tag);
    struct buffer *quoted_tag = buffer_new(arena, BUFFER_NO_CEILING);
    json_print_string(quoted_tag, filter->tag ? filter->tag : "");
    query_bind_text(&query, ":quoted_tag", quoted_tag->data);
    query_bind_integer(&query, ":viewer_id", filter->viewer_id);
    query_bind_text(&query, ":name", filter->name);
    query_bind_integer(&query, ":ended_by", filter->unkept_ended_by);
    query_bind_integer(&query, ":limit", filter->limit);
    for (struct job_record job; query_step(&query); buffer_add(found, &job, sizeof job))
        read_job(&query, arena, &job);
    return query_end(&query, error);
}

static int newest_first(const void *a, const void *b)
{
    return ((const struct job_record *)a)->id > ((const struct job_record *)b)->id ? -1 : 1;
}

/* A search for each state walks that state's index, where one for several would walk every job. The transaction shows
 * them all the same moment, so a job that is moving between two states is found once. */
struct job_record *db_list_jobs(struct db *db, struct arena *arena, const struct job_filter *filter, size_t *count,
                                struct error *error)
{
    struct buffer *found = buffer_new(arena, BUFFER_NO_CEILING);
    if (!db_execute(db, "SAVEPOINT listing", error))
        return NULL;
    bool ok = filter->states || find_jobs(db, arena, filter, NULL, found, error);
    for (enum job_state state = 0; ok && state < JOB_STATES; state++)
        if (filter->states & 1U << state)
            ok = find_jobs(db, arena, filter, job_state_names[state], found, error);
    struct error ignored;
    db_execute(db, "RELEASE listing", &ignored);

    struct job_record *jobs = (struct job_record *)found->data;
    qsort(jobs, found->length / sizeof *jobs, sizeof *jobs, newest_first);
    *count = LESSER(found->length / sizeof *jobs, (size_t)filter->limit);
    return ok ? jobs : NULL;
}

bool db_each_job(struct db *db, void (*visit)(void *context, const struct job_record *job), void *context,
                 struct error *error)
{
    struct query query = query_start(db, SELECT_JOBS "ORDER BY id");
    while (query_step(&query)) {
        struct arena arena = {0};
        struct job_record job;
        read_job(&query, &arena, &job);
        visit(context, &job);
        arena_release(&arena);
    }
    return query_end(&query, error);
}
