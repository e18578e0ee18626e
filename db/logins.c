#include "db/logins.h"

#include "base/clock.h"
#include "db/query.h"
#include "db/secrets.h"

#include <stdio.h>

enum { MOST_LOGINS_OF_A_TOKEN = 100 };

static struct query query_about(struct db *db, const struct token_hash *id, const char *sql)
{
    struct query query = query_start(db, sql);
    query_bind_bytes(&query, ":id_hash", id->bytes, sizeof id->bytes);
    query_bind_integer(&query, ":now", clock_now());
    return query;
}

bool db_add_login(struct db *db, struct login *login, struct error *error)
{
    struct token_hash token = hash_of_token(login->token);
    struct token_hash id = make_token("", &login->id);
    struct query query =
        query_about(db, &id,
                    "DELETE FROM logins WHERE expires <= :now OR id_hash IN (SELECT id_hash FROM logins "
                    "WHERE token_hash = :token_hash ORDER BY expires DESC LIMIT -1 OFFSET :kept)");
    query_bind_bytes(&query, ":token_hash", token.bytes, sizeof token.bytes);
    query_bind_integer(&query, ":kept", MOST_LOGINS_OF_A_TOKEN - 1);
    if (!query_run(&query, NULL, error))
        return false;
    query = query_about(db, &id, "INSERT INTO logins VALUES (:id_hash, :token_hash, :origin, :now + 1000 * :seconds)");
    query_bind_bytes(&query, ":token_hash", token.bytes, sizeof token.bytes);
    query_bind_text(&query, ":origin", login->origin);
    query_bind_integer(&query, ":seconds", login->seconds);
    return query_run(&query, NULL, error);
}

bool db_remove_login(struct db *db, const char *id, struct error *error)
{
    struct token_hash hash = hash_of_token(id);
    struct query query = query_about(db, &hash, "DELETE FROM logins WHERE id_hash = :id_hash");
    return query_run(&query, NULL, error);
}

/* The search takes a time that depends on the hash of the id, which tells nothing of any id itself. */
bool db_find_login(struct db *db, struct arena *arena, const char *id, struct user *user, const char **origin,
                   struct error *error)
{
    struct token_hash hash = hash_of_token(id);
    struct query query =
        query_about(db, &hash,
                    "SELECT id, name, is_admin, added, origin FROM logins JOIN users USING (token_hash) "
                    "WHERE id_hash = :id_hash AND expires > :now");
    *user = (struct user){0};
    if (query_step(&query)) {
        *user = (struct user){.id = sqlite3_column_int64(query.statement, 0),
                              .is_admin = sqlite3_column_int(query.statement, 2),
                              .has_token = true,
                              .added = sqlite3_column_int64(query.statement, 3)};
        snprintf(user->name, sizeof user->name, "%s", query_text(&query, 1, arena));
        *origin = query_text(&query, 4, arena);
    }
    return query_end(&query, error);
}
