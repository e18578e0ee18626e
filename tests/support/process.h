/* Running the programs that lie beside the test program. None outlives it, even if it crashes. */
#pragma once

#include "tests/support/test.h"

#include <sys/types.h>

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct process {
    pid_t pid;  /* 0 once it has ended */
    int status; /* then its exit status, or 128 plus the signal that ended it */
    const char *output_path, *errors_path;
};

const char *program_path(const char *name);

/* `program` may also be an absolute path. */
struct process process_start(const char *program, const char *const *arguments);
bool process_has_ended(struct process *process);

/* Sends the signal and waits for the end. What does not end in time is killed. */
void process_end(struct process *process, int signal);

/* Runs a program to its end. */
struct process process_run(const char *program, const char *const *arguments);

const char *process_output(const struct process *process);
const char *process_errors(const struct process *process);
bool process_has_sanitizer_report(const struct process *process);

/* The parent of any living process, or 0 if that process has ended. */
pid_t process_parent(pid_t pid);

/* Sends SIGSTOP, and waits until it has taken effect. */
void process_freeze(pid_t pid);
