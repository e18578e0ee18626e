/* The tables, as the steps that made them. */
#include "db/query.h"

/* Entry n takes user_version from n to n + 1. Once released, an entry never changes. */
static const char *const migrations[] = {
    "CREATE TABLE jobs ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  type TEXT NOT NULL, name TEXT NOT NULL, tags TEXT NOT NULL, owner TEXT NOT NULL, priority INTEGER NOT NULL,"
    "  target TEXT NOT NULL, is_short INTEGER NOT NULL, estimated_seconds REAL NOT NULL, memory INTEGER NOT NULL,"
    "  state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'paused', 'done', 'failed', 'cancelled')),"
    "  requested TEXT, device TEXT, deaths INTEGER NOT NULL, progress REAL NOT NULL,"
    "  submitted INTEGER NOT NULL, started INTEGER NOT NULL, finished INTEGER NOT NULL, run_seconds REAL NOT NULL,"
    "  warnings TEXT NOT NULL, error TEXT, summary TEXT);"
    "CREATE INDEX jobs_by_state ON jobs (state);"
    "CREATE INDEX jobs_in_line ON jobs (target, is_short, priority DESC, id) WHERE state = 'queued';"
    /* Apart, because a spec can be megabytes and a change of state rewrites a whole row. */
    "CREATE TABLE specs (id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, spec TEXT NOT NULL);"
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value INTEGER NOT NULL);",

    /* A user who is removed keeps their row, without a token, so that their jobs never pass to a namesake. */
    "CREATE TABLE users ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, is_admin INTEGER NOT NULL, token_hash BLOB,"
    "  added INTEGER NOT NULL);"
    "CREATE UNIQUE INDEX users_by_name ON users (name) WHERE token_hash IS NOT NULL;"
    "INSERT INTO users VALUES (1, 'local', 1, NULL, 0);"
    "CREATE TABLE usage ("
    "  user INTEGER PRIMARY KEY REFERENCES users, cpu_recent REAL NOT NULL, gpu_recent REAL NOT NULL,"
    "  cpu_total REAL NOT NULL, gpu_total REAL NOT NULL, as_of INTEGER NOT NULL);"
    /* A row goes once `needed` is done, and stays if that job is deleted instead. */
    "CREATE TABLE needs ("
    "  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE, needed INTEGER NOT NULL, PRIMARY KEY (job, needed))"
    "  WITHOUT ROWID;"
    "CREATE INDEX needs_by_needed ON needs (needed);"
    "CREATE TABLE idempotency_keys ("
    "  owner INTEGER NOT NULL, key TEXT NOT NULL, body_hash TEXT NOT NULL,"
    "  job INTEGER NOT NULL UNIQUE REFERENCES jobs ON DELETE CASCADE, PRIMARY KEY (owner, key)) WITHOUT ROWID;"
    /* Jobs whose row is gone and whose directory may not be yet. */
    "CREATE TABLE deleted (id INTEGER PRIMARY KEY);"
    "DROP INDEX jobs_in_line;"
    "ALTER TABLE jobs DROP COLUMN owner;"
    "ALTER TABLE jobs RENAME COLUMN deaths TO blame;"
    "ALTER TABLE jobs ADD COLUMN owner_id INTEGER NOT NULL DEFAULT 1;"
    "ALTER TABLE jobs ADD COLUMN admin_priority INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN time_limit REAL NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN shared INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN keep INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN expected_bytes INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN stored_bytes INTEGER NOT NULL DEFAULT -1;"
    "ALTER TABLE jobs ADD COLUMN saved_progress REAL NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN failed_for INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN lacked TEXT;"
    "ALTER TABLE jobs ADD COLUMN setbacks INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN not_before INTEGER NOT NULL DEFAULT 0;"
    "UPDATE jobs SET admin_priority = priority;",

    "CREATE TABLE logins ("
    "  id_hash BLOB PRIMARY KEY, token_hash BLOB NOT NULL, origin TEXT NOT NULL, expires INTEGER NOT NULL)"
    "  WITHOUT ROWID;",

    /* A row goes once the job has its own links to what it reads of `source`. */
    "CREATE TABLE reads ("
    "  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE, source INTEGER NOT NULL, PRIMARY KEY (job, source))"
    "  WITHOUT ROWID;"
    "CREATE INDEX reads_by_source ON reads (source);"
    "ALTER TABLE jobs ADD COLUMN is_unplanned INTEGER NOT NULL DEFAULT 0;"
    "CREATE INDEX unplanned_jobs ON jobs (id) WHERE is_unplanned;",

    "ALTER TABLE jobs ADD COLUMN may_spill INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN launch INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN slurm_id INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN turn INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN is_withdrawn INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN memory_doublings INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE usage ADD COLUMN slurm_recent REAL NOT NULL DEFAULT 0;"
    "ALTER TABLE usage ADD COLUMN slurm_total REAL NOT NULL DEFAULT 0;",
};

static const int64_t latest = COUNT_OF(migrations);

static bool read_version(struct db *db, enum db_use use, int64_t *version, struct error *error)
{
    struct query query = query_start(db, "PRAGMA user_version");
    if (!query_run(&query, version, error))
        return false;
    if (*version < 0 || *version > latest)
        return fail(error, ERROR_SYSTEM,
                    "It was made by a later version of simqd, and is left untouched. Use that version.");
    if (*version < latest && (use == DB_READ || (use == DB_VISIT && *version > 0)))
        return fail(error, ERROR_SYSTEM,
                    "It was made by an earlier version of simqd. Restart the daemon, which brings it up to date.");
    return true;
}

/* The version is read again under the write lock, in case another process got there first. */
static bool migrate(struct db *db, enum db_use use, struct error *error)
{
    struct arena arena = {0};
    int64_t version = 0;
    bool ok = read_version(db, use, &version, error);
    for (; ok && version < latest; version++)
        ok = db_execute(db, arena_printf(&arena, "%s PRAGMA user_version = %d", migrations[version], (int)version + 1),
                        error);
    arena_release(&arena);
    return ok;
}

bool schema_set_up(struct db *db, enum db_use use, struct error *error)
{
    int64_t version = 0;
    if (!read_version(db, use, &version, error))
        return false;
    if (use == DB_READ || use == DB_COPY)
        return true;
    /* Temporary files would go outside the data directory, to a disk that may be full or closed to the daemon. */
    if (!db_execute(db,
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                    "PRAGMA temp_store = MEMORY",
                    error))
        return false;
    return version == latest || (db_begin(db, error) && db_end(db, migrate(db, use, error), error));
}
