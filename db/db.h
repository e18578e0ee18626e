/* The database, which is the truth about every job. A change is on disk when its call, or its transaction, returns.
 * A struct db is one connection, for one thread at a time. Readers never wait for the writer. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct db;

#define DB_FILE "jobs.db"

struct ids {
    size_t count;
    const int64_t *at;
};

enum db_use {
    DB_OWN,   /* for the daemon, which creates it or brings it up to date */
    DB_VISIT, /* for a command, which may create it, but never migrates it under an older daemon's feet */
    DB_READ,
    DB_COPY, /* for db_copy_to() alone, which works on an earlier version too */
};

/* One from a later version is refused untouched. The arena closes it. */
struct db *db_open(struct arena *arena, const char *path, enum db_use use, struct error *error);

/* Writes the database as it is at one moment to a new file. */
bool db_copy_to(struct db *db, const char *path, struct error *error);

bool db_begin(struct db *db, struct error *error);

/* Commits if `ok`, and rolls back if not. True if it committed. */
bool db_end(struct db *db, bool ok, struct error *error);

/* Numbers that the daemon remembers about its box. One that was never set is 0. */
bool db_get_fact(struct db *db, const char *name, int64_t *value, struct error *error);
bool db_set_fact(struct db *db, const char *name, int64_t value, struct error *error);
