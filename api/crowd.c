#include "api/crowd.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

/* For those that were displaced, and have yet to go. */
enum { SPARE_CONNECTIONS = 200 };

TAILQ_HEAD(visitors, visitor);

struct visitor {
    TAILQ_ENTRY(visitor) link;
    struct visitors *list; /* NULL once it is displaced */
    struct crowd *crowd;
    int socket;
    int64_t user;
};

struct crowd {
    pthread_mutex_t lock;
    struct visitors idle, served; /* each with the oldest first */
    int staying;                  /* in both */
};

struct crowd *crowd_new(struct arena *arena)
{
    struct crowd *crowd = arena_alloc(arena, sizeof *crowd);
    pthread_mutex_init(&crowd->lock, NULL);
    TAILQ_INIT(&crowd->idle);
    TAILQ_INIT(&crowd->served);
    return crowd;
}

/* With the lock held. `list` is NULL for none. */
static void move(struct visitor *visitor, struct visitors *list)
{
    visitor->crowd->staying += (list != NULL) - (visitor->list != NULL);
    if (visitor->list)
        TAILQ_REMOVE(visitor->list, visitor, link);
    if (list)
        TAILQ_INSERT_TAIL(list, visitor, link);
    visitor->list = list;
}

struct visitor *crowd_enter(struct crowd *crowd, int socket)
{
    struct visitor *visitor = must_have(malloc(sizeof *visitor));
    *visitor = (struct visitor){.crowd = crowd, .socket = socket};
    pthread_mutex_lock(&crowd->lock);
    struct visitor *oldest = TAILQ_FIRST(&crowd->idle);
    if (oldest && crowd->staying >= MOST_CONNECTIONS - SPARE_CONNECTIONS) {
        shutdown(oldest->socket, SHUT_RDWR);
        move(oldest, NULL);
    }
    move(visitor, &crowd->idle);
    pthread_mutex_unlock(&crowd->lock);
    return visitor;
}

void crowd_leave(struct visitor *visitor)
{
    pthread_mutex_lock(&visitor->crowd->lock);
    move(visitor, NULL);
    pthread_mutex_unlock(&visitor->crowd->lock);
    free(visitor);
}

bool crowd_begin_request(struct visitor *visitor, int64_t user, struct error *error)
{
    struct crowd *crowd = visitor->crowd;
    int under_way = 0;
    pthread_mutex_lock(&crowd->lock);
    for (const struct visitor *other = TAILQ_FIRST(&crowd->served); other; other = TAILQ_NEXT(other, link))
        under_way += other->user == user;
    visitor->user = user;
    if (under_way < MOST_REQUESTS_OF_A_USER && visitor->list == &crowd->idle)
        move(visitor, &crowd->served);
    pthread_mutex_unlock(&crowd->lock);
    return under_way < MOST_REQUESTS_OF_A_USER ||
           fail(error, ERROR_OVER_QUOTA, "You have %d requests under way, which is the limit. Let some end first.",
                under_way);
}

void crowd_end_request(struct visitor *visitor)
{
    struct crowd *crowd = visitor->crowd;
    pthread_mutex_lock(&crowd->lock);
    if (visitor->list == &crowd->served)
        move(visitor, &crowd->idle);
    pthread_mutex_unlock(&crowd->lock);
}
