/* For db/ alone: running one statement. Errors stick, and query_end() reports the first. */
#pragma once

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

/* True if there is a row. */
bool query_step(struct query *query);
const char *query_text(const struct query *query, int column, struct arena *arena);
bool query_end(struct query *query, struct error *error);

/* Steps once and ends. `value`, unless NULL, gets the first column, or 0 if there is no row. */
bool query_run(struct query *query, int64_t *value, struct error *error);
