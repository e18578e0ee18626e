/* Starting a worker's program, which gets a socket to this process. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

#define CPU_WORKER "simq-worker-cpu"
#define GPU_WORKER "simq-worker-cuda"

#define CLOSING_SENTENCE "simqd is stopping. Send the request again once it is back."

struct child {
    pid_t pid;
    int socket;
};

/* The child has its end of the socket as `descriptor`. `argv` ends with NULL and starts with the program's path. */
bool child_start(struct child *child, const char *const *argv, int descriptor, struct error *error);

struct child_ending {
    const char *text; /* "was killed by signal 9 (Killed)" */
    int signal;       /* or 0 */
    bool was_clean;
};

/* Kills it if need be, and says how it ended. */
struct child_ending child_end(struct child *child, struct arena *arena);

/* Runs a command that prints one line of JSON, and returns that. If the line has an "error", that is the error. It
 * gives up early once the descriptor `closing` is readable. */
cJSON *child_ask(struct arena *arena, const char *const *argv, double seconds, int closing, struct error *error);
