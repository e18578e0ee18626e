/* Read-only connections that threads share, so that neither a slow search nor a commit holds up other readers. */
#pragma once

#include "db/db.h"

struct db_pool;

struct db_pool *db_pool_open(struct arena *arena, const char *path, struct error *error);

/* Waits until one is free. */
struct db *db_borrow(struct db_pool *pool);
void db_give_back(struct db_pool *pool, struct db *db);
