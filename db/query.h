/* For db/ alone: running one statement. Errors stick, and query_end() reports the first. */
#pragma once

#include "base/buffer.h"
#include "db/db.h"

#include <sqlite3.h>

struct query {
    struct db *db;
    sqlite3_stmt *statement;
    int status;
};

/* `sql` is a literal. Its compiled form is kept, under that address. */
struct query query_start(struct db *db, const char *sql);

/* By name, such as ":id". A name that the statement lacks is passed over, and one that is not bound is NULL. */
void query_bind_integer(struct query *query, const char *name, int64_t value);
void query_bind_real(struct query *query, const char *name, double value);
void query_bind_text(struct query *query, const char *name, const char *value);
void query_bind_bytes(struct query *query, const char *name, const void *bytes, size_t count);

/* query_start(), with :id bound. */
struct query query_about_id(struct db *db, int64_t id, const char *sql);

/* True if there is a row. */
bool query_step(struct query *query);
const char *query_text(const struct query *query, int column, struct arena *arena);
bool query_end(struct query *query, struct error *error);

/* Steps once and ends. `value`, unless NULL, gets the first column, or 0 if there is no row. */
bool query_run(struct query *query, int64_t *value, struct error *error);

/* Gathers the first column of every row, and ends. */
bool query_ids(struct query *query, struct arena *arena, struct ids *ids, struct error *error);

/* For statements that are run once. */
bool db_execute(struct db *db, const char *sql, struct error *error);

/* schema.c. Checks the version of a database that was just opened, and brings it up to date if `use` allows. */
bool schema_set_up(struct db *db, enum db_use use, struct error *error);
