#include "db/pool.h"

#include <pthread.h>

enum { READERS = 8 };

struct db_pool {
    pthread_mutex_t lock;
    pthread_cond_t one_is_free;
    struct db *free[READERS]; /* a stack, so that the one with the warm cache is used again */
    int free_count;
};

struct db_pool *db_pool_open(struct arena *arena, const char *path, struct error *error)
{
    struct db_pool *pool = arena_alloc(arena, sizeof *pool);
    *pool = (struct db_pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    for (; pool->free_count < READERS; pool->free_count++)
        if (!(pool->free[pool->free_count] = db_open(arena, path, DB_READ, error)))
            return NULL;
    return pool;
}

struct db *db_borrow(struct db_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->free_count == 0)
        pthread_cond_wait(&pool->one_is_free, &pool->lock);
    struct db *db = pool->free[--pool->free_count];
    pthread_mutex_unlock(&pool->lock);
    return db;
}

void db_give_back(struct db_pool *pool, struct db *db)
{
    pthread_mutex_lock(&pool->lock);
    pool->free[pool->free_count++] = db;
    pthread_cond_signal(&pool->one_is_free);
    pthread_mutex_unlock(&pool->lock);
}
