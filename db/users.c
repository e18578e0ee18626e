#include "db/users.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "db/query.h"
#include "db/secrets.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* The prefix lets a person, or a scanner of leaked secrets, tell what the token is for. */
#define TOKEN_PREFIX "simq_"

#define SELECT_USERS "SELECT id, name, is_admin, token_hash, added FROM users "
enum { HASH_COLUMN = 3 };

static bool check_name(const char *name, struct error *error)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || (length > 0 && name[length] && strchr("._-", name[length])))
        length++;
    if (length == 0 || length > LONGEST_USER_NAME || name[length])
        return fail(error, ERROR_INVALID,
                    "\"%.80s\" cannot be a user's name. Use up to %d letters, digits, dots, hyphens and underscores, "
                    "starting with a letter or a digit.",
                    name, LONGEST_USER_NAME);
    return strcasecmp(name, "local") != 0 ||
           fail(error, ERROR_INVALID, "\"local\" stands for everyone on a box without users. Choose another name.");
}

/* Runs a statement about one user, and gives the first number that it returns. */
static bool run_about(struct db *db, const char *name, const struct token_hash *hash, int64_t *value, const char *sql,
                      struct error *error)
{
    struct query query = query_start(db, sql);
    query_bind_text(&query, ":name", name);
    query_bind_integer(&query, ":now", clock_now());
    if (hash)
        query_bind_bytes(&query, ":hash", hash->bytes, sizeof hash->bytes);
    return query_run(&query, value, error);
}

static bool add_user(struct db *db, const char *name, bool is_admin, struct token *token, struct error *error)
{
    int64_t id = 0;
    if (!run_about(db, name, NULL, &id, "SELECT id FROM users WHERE name = :name AND token_hash IS NOT NULL", error))
        return false;
    if (id != 0)
        return fail(error, ERROR_CONFLICT, "There is a user %s already. For a new token: simqd user token %s", name,
                    name);
    struct token_hash hash = make_token(TOKEN_PREFIX, token);
    if (!is_admin)
        return run_about(db, name, &hash, NULL, "INSERT INTO users VALUES (NULL, :name, 0, :hash, :now)", error);
    return run_about(db, name, &hash, &id,
                     "UPDATE users SET name = :name, token_hash = :hash, added = :now WHERE added = 0 RETURNING id",
                     error) &&
           (id != 0 ||
            run_about(db, name, &hash, NULL, "INSERT INTO users VALUES (NULL, :name, 1, :hash, :now)", error));
}

bool db_add_user(struct db *db, const char *name, bool is_admin, struct token *token, struct error *error)
{
    return check_name(name, error) && db_begin(db, error) &&
           db_end(db, add_user(db, name, is_admin, token, error), error);
}

static bool set_token(struct db *db, const char *name, const struct token_hash *hash, struct error *error)
{
    int64_t id = 0;
    return run_about(db, name, hash, &id,
                     "UPDATE users SET token_hash = :hash WHERE name = :name AND token_hash IS NOT NULL RETURNING id",
                     error) &&
           (id != 0 ||
            fail(error, ERROR_NOT_FOUND, "There is no user \"%.80s\". `simqd user list` shows who there is.", name));
}

bool db_renew_token(struct db *db, const char *name, struct token *token, struct error *error)
{
    struct token_hash hash = make_token(TOKEN_PREFIX, token);
    return set_token(db, name, &hash, error);
}

bool db_remove_user(struct db *db, const char *name, struct error *error)
{
    return set_token(db, name, NULL, error);
}

static struct user read_user(sqlite3_stmt *row)
{
    struct user user = {.id = sqlite3_column_int64(row, 0),
                        .is_admin = sqlite3_column_int(row, 2),
                        .has_token = sqlite3_column_type(row, HASH_COLUMN) != SQLITE_NULL,
                        .added = sqlite3_column_int64(row, 4)};
    snprintf(user.name, sizeof user.name, "%s", sqlite3_column_text(row, 1));
    return user;
}

struct user *db_list_users(struct db *db, struct arena *arena, size_t *count, struct error *error)
{
    struct buffer *found = buffer_new(arena, BUFFER_NO_CEILING);
    struct query query = query_start(db, SELECT_USERS "ORDER BY name, id");
    while (query_step(&query)) {
        struct user user = read_user(query.statement);
        buffer_add(found, &user, sizeof user);
    }
    *count = found->length / sizeof(struct user);
    return query_end(&query, error) ? (struct user *)found->data : NULL;
}

/* Every hash is compared, each in constant time, so how long this takes says nothing about any of them. */
bool db_find_user(struct db *db, const char *token, struct user *user, bool *is_open, struct error *error)
{
    struct token_hash hash = hash_of_token(token ? token : "");
    struct query query = query_start(db, SELECT_USERS "WHERE added > 0");
    *user = (struct user){0};
    for (*is_open = true; query_step(&query); *is_open = false) {
        const void *stored = sqlite3_column_blob(query.statement, HASH_COLUMN);
        if (sqlite3_column_bytes(query.statement, HASH_COLUMN) == sizeof hash.bytes &&
            sodium_memcmp(stored, hash.bytes, sizeof hash.bytes) == 0)
            *user = read_user(query.statement);
    }
    return query_end(&query, error);
}

bool db_get_usage(struct db *db, int64_t user, struct usage *usage, struct error *error)
{
    struct query query =
        query_about_id(db, user,
                       "SELECT cpu_recent, gpu_recent, slurm_recent, cpu_total, gpu_total, slurm_total, as_of "
                       "FROM usage WHERE user = :id");
    *usage = (struct usage){0};
    if (query_step(&query)) {
        for (int kind = 0; kind < DEVICE_KINDS; kind++) {
            usage->recent[kind] = sqlite3_column_double(query.statement, kind);
            usage->total[kind] = sqlite3_column_double(query.statement, DEVICE_KINDS + kind);
        }
        usage->as_of = sqlite3_column_int64(query.statement, 2 * DEVICE_KINDS);
    }
    return query_end(&query, error);
}

bool db_set_usage(struct db *db, int64_t user, const struct usage *usage, struct error *error)
{
    struct query query =
        query_about_id(db, user,
                       "REPLACE INTO usage VALUES (:id, :cpu_recent, :gpu_recent, :cpu_total, :gpu_total, :as_of, "
                       ":slurm_recent, :slurm_total)");
    query_bind_real(&query, ":cpu_recent", usage->recent[KIND_CPU]);
    query_bind_real(&query, ":gpu_recent", usage->recent[KIND_GPU]);
    query_bind_real(&query, ":cpu_total", usage->total[KIND_CPU]);
    query_bind_real(&query, ":gpu_total", usage->total[KIND_GPU]);
    query_bind_real(&query, ":slurm_recent", usage->recent[KIND_SLURM]);
    query_bind_real(&query, ":slurm_total", usage->total[KIND_SLURM]);
    query_bind_integer(&query, ":as_of", usage->as_of);
    return query_run(&query, NULL, error);
}
