#include "db/query.h"

enum { MOST_STATEMENTS = 32, BUSY_MILLISECONDS = 5000 };

struct db {
    sqlite3 *connection;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } compiled[MOST_STATEMENTS];
};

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
};

static bool check(int status, struct error *error)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return true;
    return fail(error, status == SQLITE_FULL ? ERROR_NO_SPACE : ERROR_SYSTEM, "The database failed: %s.",
                sqlite3_errstr(status));
}

static bool execute(struct db *db, const char *sql, struct error *error)
{
    return check(sqlite3_exec(db->connection, sql, NULL, NULL, NULL), error);
}

struct query query_start(struct db *db, const char *sql)
{
    size_t i = 0;
    while (i < MOST_STATEMENTS && db->compiled[i].sql && db->compiled[i].sql != sql)
        i++;
    if (i == MOST_STATEMENTS)
        return (struct query){db, NULL, SQLITE_INTERNAL};
    int status =
        db->compiled[i].sql ? SQLITE_OK : sqlite3_prepare_v2(db->connection, sql, -1, &db->compiled[i].statement, NULL);
    db->compiled[i].sql = status == SQLITE_OK ? sql : NULL;
    return (struct query){db, db->compiled[i].statement, status};
}

static int parameter(const struct query *query, const char *name)
{
    return query->status == SQLITE_OK ? sqlite3_bind_parameter_index(query->statement, name) : 0;
}

void query_bind_integer(struct query *query, const char *name, int64_t value)
{
    int index = parameter(query, name);
    query->status = index ? sqlite3_bind_int64(query->statement, index, value) : query->status;
}

void query_bind_real(struct query *query, const char *name, double value)
{
    int index = parameter(query, name);
    query->status = index ? sqlite3_bind_double(query->statement, index, value) : query->status;
}

void query_bind_text(struct query *query, const char *name, const char *value)
{
    int index = parameter(query, name);
    query->status = index ? sqlite3_bind_text(query->statement, index, value, -1, NULL) : query->status;
}

bool query_step(struct query *query)
{
    if (query->status == SQLITE_OK || query->status == SQLITE_ROW)
        query->status = sqlite3_step(query->statement);
    return query->status == SQLITE_ROW;
}

const char *query_text(const struct query *query, int column, struct arena *arena)
{
    const unsigned char *text = sqlite3_column_text(query->statement, column);
    return text ? arena_copy(arena, (const char *)text) : NULL;
}

bool query_end(struct query *query, struct error *error)
{
    if (!query->statement)
        return check(query->status, error);
    int status = sqlite3_reset(query->statement);
    sqlite3_clear_bindings(query->statement);
    return check(query->status, error) && check(status, error);
}

bool query_run(struct query *query, int64_t *value, struct error *error)
{
    int64_t found = query_step(query) ? sqlite3_column_int64(query->statement, 0) : 0;
    if (value)
        *value = found;
    return query_end(query, error);
}

bool db_begin(struct db *db, struct error *error)
{
    return execute(db, "BEGIN IMMEDIATE", error);
}

bool db_end(struct db *db, bool ok, struct error *error)
{
    if (ok && execute(db, "COMMIT", error))
        return true;
    sqlite3_exec(db->connection, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

bool db_get_fact(struct db *db, const char *name, int64_t *value, struct error *error)
{
    struct query query = query_start(db, "SELECT value FROM facts WHERE name = :name");
    query_bind_text(&query, ":name", name);
    return query_run(&query, value, error);
}

bool db_set_fact(struct db *db, const char *name, int64_t value, struct error *error)
{
    struct query query = query_start(db, "REPLACE INTO facts VALUES (:name, :value)");
    query_bind_text(&query, ":name", name);
    query_bind_integer(&query, ":value", value);
    return query_run(&query, NULL, error);
}

static void close_db(void *thing)
{
    struct db *db = thing;
    for (size_t i = 0; i < MOST_STATEMENTS; i++)
        sqlite3_finalize(db->compiled[i].statement);
    sqlite3_close(db->connection);
}

static bool set_up(struct db *db, struct arena *arena, struct error *error)
{
    int64_t version = 0;
    struct query query = query_start(db, "PRAGMA user_version");
    if (!query_run(&query, &version, error))
        return false;
    if (version < 0 || version > (int64_t)COUNT_OF(migrations))
        return fail(error, ERROR_SYSTEM,
                    "It was made by a later version of simqd, and is left untouched. Use that version.");
    if (!execute(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON", error))
        return false;
    for (size_t i = (size_t)version; i < COUNT_OF(migrations); i++) {
        const char *sql = arena_printf(arena, "%s PRAGMA user_version = %zu", migrations[i], i + 1);
        if (!db_begin(db, error) || !db_end(db, execute(db, sql, error), error))
            return false;
    }
    return true;
}

struct db *db_open(struct arena *arena, const char *path, struct error *error)
{
    struct db *db = arena_alloc(arena, sizeof *db);
    arena_defer(arena, close_db, db);
    if (check(sqlite3_open(path, &db->connection), error) &&
        check(sqlite3_busy_timeout(db->connection, BUSY_MILLISECONDS), error) && set_up(db, arena, error))
        return db;
    error_set(error, error->kind, NULL, "Cannot use %s. %s", path, error->detail);
    return NULL;
}
