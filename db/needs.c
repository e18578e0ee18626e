/* Which jobs wait for which. */
#include "db/jobs.h"
#include "db/query.h"

bool db_add_need(struct db *db, int64_t job, int64_t needed, struct error *error)
{
    struct query query = query_about_id(db, job, "INSERT OR IGNORE INTO needs VALUES (:id, :needed)");
    query_bind_integer(&query, ":needed", needed);
    return query_run(&query, NULL, error);
}

bool db_drop_needs_for(struct db *db, int64_t needed, struct error *error)
{
    struct query query = query_about_id(db, needed, "DELETE FROM needs WHERE needed = :id");
    return query_run(&query, NULL, error);
}

/* The choice is made here, since a thousand jobs can have half a million needs between them. */
bool db_jobs_that_need(struct db *db, struct arena *arena, int64_t needed, enum dependents which, struct ids *jobs,
                       struct error *error)
{
    static const char *const queries[] = {
        [ALL_DEPENDENTS] = "SELECT job FROM needs WHERE needed = :id ORDER BY job",
        [QUEUED_DEPENDENTS] = "SELECT job FROM needs CROSS JOIN jobs ON jobs.id = job "
                              "WHERE needed = :id AND state = 'queued' ORDER BY job",
        [DEPENDENTS_THAT_FAILED_FOR_IT] = "SELECT job FROM needs CROSS JOIN jobs ON jobs.id = job "
                                          "WHERE needed = :id AND failed_for = :id ORDER BY job",
    };
    struct query query = query_about_id(db, needed, queries[which]);
    return query_ids(&query, arena, jobs, error);
}

bool db_list_held_back(struct db *db, struct arena *arena, int64_t most, struct ids *jobs, struct error *error)
{
    struct query query =
        query_start(db, "SELECT job FROM needs CROSS JOIN jobs ON jobs.id = job WHERE state = 'queued' "
                        "UNION SELECT id FROM jobs WHERE is_unplanned AND state = 'queued' "
                        "ORDER BY 1 LIMIT :most");
    query_bind_integer(&query, ":most", most);
    return query_ids(&query, arena, jobs, error);
}

bool db_find_lost_need(struct db *db, int64_t job, int64_t *needed, struct error *error)
{
    struct query query = query_about_id(db, job,
                                        "SELECT needed FROM needs LEFT JOIN jobs ON jobs.id = needed WHERE job = :id "
                                        "AND (state IS NULL OR state IN ('failed', 'cancelled')) "
                                        "ORDER BY needed DESC LIMIT 1");
    return query_run(&query, needed, error);
}
