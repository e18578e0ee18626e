#include "db/jobs.h"

#include "base/json.h"
#include "db/query.h"

#include <inttypes.h>
#include <string.h>

const char *const job_state_names[JOB_STATES] = {"queued", "running", "paused", "done", "failed", "cancelled"};

/* In the order in which read_job() takes them. */
#define COLUMNS                                                                                                  \
    "type, name, tags, owner, priority, target, is_short, estimated_seconds, memory, state, requested, device, " \
    "deaths, progress, submitted, started, finished, run_seconds, warnings, error, summary"

enum job_state job_state_named(const char *name)
{
    enum job_state state = 0;
    while (state < JOB_STATES && strcmp(name, job_state_names[state]) != 0)
        state++;
    return state;
}

static void read_job(const struct query *query, struct arena *arena, struct job_record *job)
{
    sqlite3_stmt *row = query->statement;
    int column = 0;
    job->id = sqlite3_column_int64(row, column++);
    job->type = query_text(query, column++, arena);
    job->name = query_text(query, column++, arena);
    job->tags = query_text(query, column++, arena);
    job->owner = query_text(query, column++, arena);
    job->priority = sqlite3_column_int64(row, column++);
    job->target = query_text(query, column++, arena);
    job->is_short = sqlite3_column_int(row, column++);
    job->estimated_seconds = sqlite3_column_double(row, column++);
    job->memory = sqlite3_column_int64(row, column++);
    job->state = job_state_named(query_text(query, column++, arena));
    job->requested = query_text(query, column++, arena);
    job->device = query_text(query, column++, arena);
    job->deaths = sqlite3_column_int64(row, column++);
    job->progress = sqlite3_column_double(row, column++);
    job->submitted = sqlite3_column_int64(row, column++);
    job->started = sqlite3_column_int64(row, column++);
    job->finished = sqlite3_column_int64(row, column++);
    job->run_seconds = sqlite3_column_double(row, column++);
    job->warnings = query_text(query, column++, arena);
    job->error = query_text(query, column++, arena);
    job->summary = query_text(query, column, arena);
}

/* A statement in which each of a job's members is a parameter of the same name. */
static struct query query_about(struct db *db, const struct job_record *job, const char *sql)
{
    struct query query = query_start(db, sql);
    query_bind_integer(&query, ":id", job->id);
    query_bind_text(&query, ":type", job->type);
    query_bind_text(&query, ":name", job->name);
    query_bind_text(&query, ":tags", job->tags);
    query_bind_text(&query, ":owner", job->owner);
    query_bind_integer(&query, ":priority", job->priority);
    query_bind_text(&query, ":target", job->target);
    query_bind_integer(&query, ":is_short", job->is_short);
    query_bind_real(&query, ":estimated_seconds", job->estimated_seconds);
    query_bind_integer(&query, ":memory", job->memory);
    query_bind_text(&query, ":state", job_state_names[job->state]);
    query_bind_text(&query, ":requested", job->requested);
    query_bind_text(&query, ":device", job->device);
    query_bind_integer(&query, ":deaths", job->deaths);
    query_bind_real(&query, ":progress", job->progress);
    query_bind_integer(&query, ":submitted", job->submitted);
    query_bind_integer(&query, ":started", job->started);
    query_bind_integer(&query, ":finished", job->finished);
    query_bind_real(&query, ":run_seconds", job->run_seconds);
    query_bind_text(&query, ":warnings", job->warnings);
    query_bind_text(&query, ":error", job->error);
    query_bind_text(&query, ":summary", job->summary);
    return query;
}

static struct query query_about_id(struct db *db, int64_t id, const char *sql)
{
    struct query query = query_start(db, sql);
    query_bind_integer(&query, ":id", id);
    return query;
}

bool db_insert_job(struct db *db, struct job_record *job, const char *spec, struct error *error)
{
    struct query query = query_about(
        db, job,
        "INSERT INTO jobs (" COLUMNS ") VALUES (:type, :name, :tags, :owner, :priority, :target, :is_short, "
        ":estimated_seconds, :memory, :state, :requested, :device, :deaths, :progress, :submitted, :started, "
        ":finished, :run_seconds, :warnings, :error, :summary) RETURNING id");
    if (!query_run(&query, &job->id, error))
        return false;
    query = query_about_id(db, job->id, "INSERT INTO specs VALUES (:id, :spec)");
    query_bind_text(&query, ":spec", spec);
    return query_run(&query, NULL, error);
}

bool db_update_job(struct db *db, const struct job_record *job, struct error *error)
{
    struct query query =
        query_about(db, job,
                    "UPDATE jobs SET state = :state, requested = :requested, device = :device, deaths = :deaths, "
                    "progress = :progress, started = :started, finished = :finished, run_seconds = :run_seconds, "
                    "warnings = :warnings, error = :error, summary = :summary WHERE id = :id");
    return query_run(&query, NULL, error);
}

bool db_delete_job(struct db *db, int64_t id, struct error *error)
{
    struct query query = query_about_id(db, id, "DELETE FROM jobs WHERE id = :id");
    return query_run(&query, NULL, error);
}

bool db_move_auto_jobs_to_cpu(struct db *db, struct error *error)
{
    struct query query =
        query_start(db, "UPDATE jobs SET target = 'cpu', is_short = 0 WHERE state = 'queued' AND "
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

static bool read_one(struct query *query, struct arena *arena, struct job_record *job, struct error *error)
{
    *job = (struct job_record){0};
    if (query_step(query))
        read_job(query, arena, job);
    return query_end(query, error);
}

static bool fail_missing(int64_t id, struct error *error)
{
    return fail(error, ERROR_NOT_FOUND, "There is no job %" PRId64 ". GET /v1/jobs lists those that there are.", id);
}

bool db_get_job(struct db *db, struct arena *arena, int64_t id, struct job_record *job, struct error *error)
{
    struct query query = query_about_id(db, id, "SELECT id, " COLUMNS " FROM jobs WHERE id = :id");
    return read_one(&query, arena, job, error) && (job->id != 0 || fail_missing(id, error));
}

const char *db_get_spec(struct db *db, struct arena *arena, int64_t id, struct error *error)
{
    struct query query = query_about_id(db, id, "SELECT spec FROM specs WHERE id = :id");
    const char *spec = query_step(&query) ? query_text(&query, 0, arena) : NULL;
    return query_end(&query, error) && (spec || fail_missing(id, error)) ? spec : NULL;
}

static const char *states_as_json(struct arena *arena, unsigned states)
{
    cJSON *names = json_own(arena, cJSON_CreateArray());
    for (enum job_state state = 0; state < JOB_STATES; state++)
        if (states & 1U << state)
            cJSON_AddItemToArray(names, cJSON_CreateString(job_state_names[state]));
    return states ? json_text(arena, names) : NULL;
}

bool db_list_jobs(struct db *db, struct arena *arena, const struct job_filter *filter, struct job_record *jobs,
                  size_t *count, struct error *error)
{
    struct query query =
        query_about_id(db, filter->before ? filter->before : INT64_MAX,
                       "SELECT id, " COLUMNS " FROM jobs WHERE id < :id"
                       " AND (:states IS NULL OR state IN (SELECT value FROM json_each(:states)))"
                       " AND (:type IS NULL OR type = :type) AND (:owner IS NULL OR owner = :owner)"
                       " AND (:tag IS NULL OR :tag IN (SELECT value FROM json_each(tags)))"
                       " AND (:name IS NULL OR instr(lower(name), lower(:name)) > 0) ORDER BY id DESC LIMIT :limit");
    query_bind_text(&query, ":states", states_as_json(arena, filter->states));
    query_bind_text(&query, ":type", filter->type);
    query_bind_text(&query, ":owner", filter->owner);
    query_bind_text(&query, ":tag", filter->tag);
    query_bind_text(&query, ":name", filter->name);
    query_bind_integer(&query, ":limit", filter->limit);
    for (*count = 0; query_step(&query); ++*count)
        read_job(&query, arena, &jobs[*count]);
    return query_end(&query, error);
}

bool db_count_jobs(struct db *db, int64_t counts[JOB_STATES], struct error *error)
{
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        struct query query = query_start(db, "SELECT count(*) FROM jobs WHERE state = :state");
        query_bind_text(&query, ":state", job_state_names[state]);
        if (!query_run(&query, &counts[state], error))
            return false;
    }
    return true;
}

bool db_first_in_line(struct db *db, struct arena *arena, const struct job_record *like, struct job_record *job,
                      struct error *error)
{
    struct query query = query_about(db, like,
                                     "SELECT id, " COLUMNS
                                     " FROM jobs WHERE state = 'queued' AND target = :target AND is_short = :is_short "
                                     "AND memory <= :memory ORDER BY priority DESC, id LIMIT 1");
    return read_one(&query, arena, job, error);
}

bool db_place_in_line(struct db *db, const struct job_record *job, int64_t *place, struct error *error)
{
    struct query query = query_about(db, job,
                                     "SELECT count(*) FROM jobs WHERE state = 'queued' AND target = :target "
                                     "AND (priority > :priority OR (priority = :priority AND id <= :id))");
    return query_run(&query, place, error);
}
