/* Browsers that are signed in. A login is tied to the token that it was traded for, and ends with that token. */
#pragma once

#include "db/users.h"

struct login {
    const char *token;
    const char *origin; /* of the page that signed in */
    int64_t seconds;    /* until it expires */
    struct token id;    /* which db_add_login() makes. Only its hash is stored. */
};

/* Also forgets those that have expired, and the oldest of a token that has very many. Call it in a transaction. */
bool db_add_login(struct db *db, struct login *login, struct error *error);
bool db_remove_login(struct db *db, const char *id, struct error *error);

/* Sets user->id to 0 unless the login still holds. */
bool db_find_login(struct db *db, struct arena *arena, const char *id, struct user *user, const char **origin,
                   struct error *error);
