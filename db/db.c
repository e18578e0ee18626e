#include "db/query.h"

#include "base/files.h"

#include <errno.h>

enum { MOST_STATEMENTS = 64, BUSY_MILLISECONDS = 10000 };

struct db {
    sqlite3 *connection;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } compiled[MOST_STATEMENTS];
};

static bool check(const struct db *db, int status, struct error *error)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return true;
    int cause = status == SQLITE_IOERR || status == SQLITE_CANTOPEN ? sqlite3_system_errno(db->connection) : 0;
    if (status == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT)
        return fail(error, ERROR_NO_SPACE, "The disk that holds the database is full.");
    return fail(error, ERROR_SYSTEM, "The database failed: %s.", sqlite3_errstr(status));
}

bool db_execute(struct db *db, const char *sql, struct error *error)
{
    return check(db, sqlite3_exec(db->connection, sql, NULL, NULL, NULL), error);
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

void query_bind_bytes(struct query *query, const char *name, const void *bytes, size_t count)
{
    int index = parameter(query, name);
    query->status = index ? sqlite3_bind_blob(query->statement, index, bytes, (int)count, NULL) : query->status;
}

struct query query_about_id(struct db *db, int64_t id, const char *sql)
{
    struct query query = query_start(db, sql);
    query_bind_integer(&query, ":id", id);
    return query;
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
        return check(query->db, query->status, error);
    int status = sqlite3_reset(query->statement);
    sqlite3_clear_bindings(query->statement);
    return check(query->db, query->status, error) && check(query->db, status, error);
}

bool query_run(struct query *query, int64_t *value, struct error *error)
{
    int64_t found = query_step(query) ? sqlite3_column_int64(query->statement, 0) : 0;
    if (value)
        *value = found;
    return query_end(query, error);
}

bool query_ids(struct query *query, struct arena *arena, struct ids *ids, struct error *error)
{
    struct buffer *found = buffer_new(arena, BUFFER_NO_CEILING);
    while (query_step(query))
        buffer_add(found, &(int64_t){sqlite3_column_int64(query->statement, 0)}, sizeof(int64_t));
    *ids = (struct ids){found->length / sizeof(int64_t), (const int64_t *)found->data};
    return query_end(query, error);
}

bool db_begin(struct db *db, struct error *error)
{
    return db_execute(db, "BEGIN IMMEDIATE", error);
}

bool db_end(struct db *db, bool ok, struct error *error)
{
    if (ok && db_execute(db, "COMMIT", error))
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

bool db_copy_to(struct db *db, const char *path, struct error *error)
{
    struct query query = query_start(db, "VACUUM INTO :path");
    query_bind_text(&query, ":path", path);
    return query_run(&query, NULL, error);
}

struct db *db_open(struct arena *arena, const char *path, enum db_use use, struct error *error)
{
    int flags = use == DB_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    struct db *db = arena_alloc(arena, sizeof *db);
    arena_defer(arena, close_db, db);
    if (check(db, sqlite3_open_v2(path, &db->connection, flags | SQLITE_OPEN_NOMUTEX, NULL), error) &&
        check(db, sqlite3_busy_timeout(db->connection, BUSY_MILLISECONDS), error) && schema_set_up(db, use, error))
        return db;
    /* Closing would fold into the database whatever log a crash has left, and one that is refused must not change. */
    if (db->connection && file_size(arena_printf(arena, "%s-wal", path)) > 0)
        sqlite3_db_config(db->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    error_set(error, error->kind, NULL, "Cannot use %s. %s", path, error->detail);
    return NULL;
}
