#include "queue/internal.h"

bool queue_find_user(struct queue *queue, const char *token, struct user *user, bool *is_open, struct error *error)
{
    struct db *db = db_borrow(queue->readers);
    bool ok = db_find_user(db, token, user, is_open, error);
    db_give_back(queue->readers, db);
    return ok;
}

struct user *queue_list_users(struct queue *queue, struct arena *arena, size_t *count, struct error *error)
{
    struct db *db = db_borrow(queue->readers);
    struct user *users = db_list_users(db, arena, count, error);
    db_give_back(queue->readers, db);
    return users;
}

static bool add_login(struct change *change, void *login)
{
    return db_add_login(change->db, login, change->error);
}

bool queue_add_login(struct queue *queue, struct login *login, struct error *error)
{
    return queue_change(queue, add_login, login, error);
}

static bool remove_login(struct change *change, void *id)
{
    return db_remove_login(change->db, id, change->error);
}

bool queue_remove_login(struct queue *queue, const char *id, struct error *error)
{
    return queue_change(queue, remove_login, (char *)id, error);
}

bool queue_find_login(struct queue *queue, struct arena *arena, const char *id, struct user *user, const char **origin,
                      struct error *error)
{
    struct db *db = db_borrow(queue->readers);
    bool ok = db_find_login(db, arena, id, user, origin, error);
    db_give_back(queue->readers, db);
    return ok;
}
