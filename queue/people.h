/* Users and their logins, through the queue's connections to the database. Each is as its namesake in db/. */
#pragma once

#include "db/logins.h"

struct queue;

bool queue_find_user(struct queue *queue, const char *token, struct user *user, bool *is_open, struct error *error);
struct user *queue_list_users(struct queue *queue, struct arena *arena, size_t *count, struct error *error);

bool queue_add_login(struct queue *queue, struct login *login, struct error *error);
bool queue_remove_login(struct queue *queue, const char *id, struct error *error);
bool queue_find_login(struct queue *queue, struct arena *arena, const char *id, struct user *user, const char **origin,
                      struct error *error);
