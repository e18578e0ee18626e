/* Who has the connections. A timeout does not stop a client that sends a byte now and then, so there are two more
 * rules. A user may have only so many requests under way. And when connections run short, each new one displaces the
 * one that has been longest without a user's request. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

enum { MOST_CONNECTIONS = 2000, MOST_REQUESTS_OF_A_USER = 400 };

struct crowd *crowd_new(struct arena *arena);

/* The socket must stay open until the visitor has left. */
struct visitor *crowd_enter(struct crowd *crowd, int socket);
void crowd_leave(struct visitor *visitor);

/* Around a request that a user was let in with. Ending one that has not begun does nothing. */
bool crowd_begin_request(struct visitor *visitor, int64_t user, struct error *error);
void crowd_end_request(struct visitor *visitor);
