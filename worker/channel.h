/* How simqd and a worker talk: one JSON object on each line, over a socket pair. "is" says which message it is.
 *
 *   simqd to worker    run      id, directory, urgent, checkpoint_seconds
 *                      stop     id, only_if_saved          save the job, and stop it
 *   worker to simqd    ready    model, memory, available, threads
 *                      broken   error                      in place of ready; it then exits
 *                      pulse    available, jobs            each with id, progress, and the seconds it has been silent
 *                      saved    id, progress               a checkpoint is on disk
 *                      unsaved  id, error                  none could be written, which undoes a stop only_if_saved
 *                      done     id, warnings, summary      the results are on disk
 *                      stopped  id, warnings
 *                      failed   id, warnings, error, kind, available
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
