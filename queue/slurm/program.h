/* Running one of Slurm's programs, with no shell. */
#pragma once

#include "base/arena.h"

struct program_result {
    enum { PROGRAM_SUCCEEDED, PROGRAM_FAILED, PROGRAM_CUT_SHORT } fate;
    char *output;
    const char *complaint; /* its standard error on one line, or else how it ended */
};

/* `argv` starts with a name to look for in PATH. The program gets next to nothing of the environment, and dies with the
 * daemon. It is cut short if it hangs, and soon after the descriptor `closing` becomes readable. */
struct program_result program_run(struct arena *arena, const char *const *argv, int closing);

/* The end of a text, on one line. */
const char *last_words(struct arena *arena, const char *text);
