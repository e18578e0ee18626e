/* Users, their tokens, and the device time that they have had. Only a hash of a token is ever stored. */
#pragma once

#include "db/db.h"

enum { LONGEST_USER_NAME = 32 };

/* Whom everyone counts as until there are users. The first admin takes over this id, and so the jobs. */
enum { LOCAL_USER_ID = 1 };

struct user {
    int64_t id;
    char name[LONGEST_USER_NAME + 1];
    bool is_admin;
    bool has_token; /* false for `local`, and for a user who was removed */
    int64_t added;  /* milliseconds since 1970; 0 for `local` */
};

struct token {
    char text[64];
};

/* Each of these three makes a change of its own. A name that no user has is ERROR_NOT_FOUND. */
bool db_add_user(struct db *db, const char *name, bool is_admin, struct token *token, struct error *error);
bool db_renew_token(struct db *db, const char *name, struct token *token, struct error *error);
bool db_remove_user(struct db *db, const char *name, struct error *error);

/* Everyone that there has ever been, by name. */
struct user *db_list_users(struct db *db, struct arena *arena, size_t *count, struct error *error);

/* Sets user->id to 0 if the token, which may be NULL, is nobody's. `is_open` says that there has never been a user. */
bool db_find_user(struct db *db, const char *token, struct user *user, bool *is_open, struct error *error);

enum device_kind { KIND_CPU, KIND_GPU, KIND_SLURM, DEVICE_KINDS };

/* Seconds of a whole device. */
struct usage {
    double recent[DEVICE_KINDS]; /* which fades with time */
    double total[DEVICE_KINDS];
    int64_t as_of; /* milliseconds since 1970 */
};

bool db_get_usage(struct db *db, int64_t user, struct usage *usage, struct error *error);
bool db_set_usage(struct db *db, int64_t user, const struct usage *usage, struct error *error);
