/* Starting a worker's program, which gets a socket to this process. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

#define CPU_WORKER "simq-worker-cpu"
#define GPU_WORKER "simq-worker-cuda"

struct child {
    pid_t pid;
    int socket;
};

/* The child has its end of the socket as `descriptor`. `argv` ends with NULL and starts with the program's path. */
bool child_start(struct child *child, const char *const *argv, int descriptor, struct error *error);

/* Kills it if need be, and says how it ended: "was killed by signal 9 (Killed)". */
const char *child_end(struct child *child, struct arena *arena);

/* Runs a command that prints one line of JSON, and returns that. If the line has an "error", that is the error. */
cJSON *child_ask(struct arena *arena, const char *const *argv, double seconds, struct error *error);
