/* The database, which is the truth about every job. A change is on disk when its call, or its transaction, returns.
 * There is one connection, and callers take turns with it. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct db;

/* Creates it or brings it up to date. One from a later version is refused untouched. The arena closes it. */
struct db *db_open(struct arena *arena, const char *path, struct error *error);

bool db_begin(struct db *db, struct error *error);

/* Commits if `ok`, and rolls back if not. True if it committed. */
bool db_end(struct db *db, bool ok, struct error *error);

/* Numbers that the daemon remembers about its box. One that was never set is 0. */
bool db_get_fact(struct db *db, const char *name, int64_t *value, struct error *error);
bool db_set_fact(struct db *db, const char *name, int64_t value, struct error *error);
