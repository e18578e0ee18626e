/* Which jobs have yet to collect what they read of which. */
#include "db/jobs.h"
#include "db/query.h"

/* Of a row in `reads`. The right to read is that of queue_may_read(), and is asked again since sharing can end. When a
 * source is deleted only the rows that pass are kept, so one that is gone was done, and could be read. */
#define IS_COLLECTABLE                                                                                      \
    "NOT EXISTS (SELECT 1 FROM jobs AS other, jobs AS reader JOIN users ON users.id = reader.owner_id"      \
    "            WHERE other.id = reads.source AND reader.id = reads.job AND NOT (other.state = 'done' AND" \
    "                  (other.shared OR other.owner_id = reader.owner_id OR is_admin)))"

static bool run_on_pair(struct query query, int64_t source, struct error *error)
{
    query_bind_integer(&query, ":source", source);
    return query_run(&query, NULL, error);
}

bool db_add_read(struct db *db, int64_t job, int64_t source, struct error *error)
{
    return run_on_pair(query_about_id(db, job, "INSERT OR IGNORE INTO reads VALUES (:id, :source)"), source, error);
}

bool db_drop_read(struct db *db, int64_t job, int64_t source, struct error *error)
{
    return run_on_pair(query_about_id(db, job, "DELETE FROM reads WHERE job = :id AND source = :source"), source,
                       error);
}

bool db_drop_vain_reads(struct db *db, int64_t source, struct error *error)
{
    struct query query =
        query_about_id(db, source, "DELETE FROM reads WHERE source = :id AND NOT (" IS_COLLECTABLE ")");
    return query_run(&query, NULL, error);
}

bool db_list_collectable(struct db *db, struct arena *arena, int64_t job, struct ids *sources, struct error *error)
{
    struct query query = query_about_id(db, job, "SELECT source FROM reads WHERE job = :id AND " IS_COLLECTABLE);
    return query_ids(&query, arena, sources, error);
}

bool db_find_source(struct db *db, int64_t job, int64_t *source, struct error *error)
{
    struct query query = query_about_id(db, job, "SELECT source FROM reads WHERE job = :id LIMIT 1");
    return query_run(&query, source, error);
}

bool db_find_reader(struct db *db, int64_t source, int64_t *job, struct error *error)
{
    struct query query = query_about_id(db, source, "SELECT job FROM reads WHERE source = :id LIMIT 1");
    return query_run(&query, job, error);
}

bool db_list_jobs_to_plan(struct db *db, struct arena *arena, struct ids *jobs, struct error *error)
{
    struct query query = query_start(db, "SELECT job FROM reads WHERE " IS_COLLECTABLE " UNION "
                                         "SELECT id FROM jobs INDEXED BY unplanned_jobs WHERE is_unplanned AND "
                                         "state = 'queued' AND NOT EXISTS (SELECT 1 FROM needs WHERE job = jobs.id) "
                                         "ORDER BY 1");
    return query_ids(&query, arena, jobs, error);
}
