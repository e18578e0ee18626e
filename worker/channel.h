/* How simqd and a worker talk: one JSON object on each line, over a socket pair. "is" says which message it is.
 *
 *   simqd to worker    run        id, directory, urgent
 *                      cancel     id
 *   worker to simqd    ready      model, memory, threads
 *                      broken     error                      in place of ready; it then exits
 *                      progress   id, progress
 *                      done       id, summary, warnings      the results are on disk
 *                      failed     id, error, warnings
 *                      cancelled  id, warnings
 *
 * A worker exits as soon as the socket closes, so it never outlives its daemon. */
#pragma once

#include "base/json.h"

/* Where a child of simqd finds its end. */
enum { CHANNEL_DESCRIPTOR = 3 };

cJSON *message_new(struct arena *arena, const char *is);
bool message_is(const cJSON *message, const char *is);

/* False if the other side has gone. Threads that share a socket take turns. */
bool channel_send(int socket, const cJSON *message);

/* Waits for the next message, for at most `seconds` of silence if that is above 0. `unread` keeps what came after it.
 * NULL if the other side has gone, stays silent or makes no sense. */
cJSON *channel_receive(int socket, struct buffer *unread, struct arena *arena, double seconds);
