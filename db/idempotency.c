/* The keys by which a client can send a job again without getting two. A key is forgotten with its job. */
#include "db/jobs.h"
#include "db/query.h"

#include <inttypes.h>

static struct query query_about_key(struct db *db, int64_t owner, struct idempotency sent, const char *sql)
{
    struct query query = query_about_id(db, owner, sql);
    query_bind_text(&query, ":key", sent.key);
    query_bind_text(&query, ":body_hash", sent.body_hash);
    return query;
}

bool db_add_idempotency(struct db *db, const struct job_record *job, struct idempotency sent, struct error *error)
{
    struct query query =
        query_about_key(db, job->owner_id, sent, "INSERT INTO idempotency_keys VALUES (:id, :key, :body_hash, :job)");
    query_bind_integer(&query, ":job", job->id);
    return query_run(&query, NULL, error);
}

bool db_find_idempotency(struct db *db, int64_t owner, struct idempotency sent, int64_t *job, struct error *error)
{
    struct query query = query_about_key(
        db, owner, sent, "SELECT job, body_hash != :body_hash FROM idempotency_keys WHERE owner = :id AND key = :key");
    bool found = query_step(&query);
    bool differs = found && sqlite3_column_int(query.statement, 1);
    *job = found ? sqlite3_column_int64(query.statement, 0) : 0;
    return query_end(&query, error) &&
           (!differs || fail(error, ERROR_INVALID,
                             "This Idempotency-Key came with job %" PRId64 ", whose JSON or files were different. Give "
                             "each new job a new key.",
                             *job));
}
