/* What every command works with. */
#pragma once

#include "base/json.h"
#include "client/options.h"

/* Where several apply, the highest counts. */
enum exit_code {
    EXIT_DONE,
    EXIT_JOB_FAILED,    /* or was cancelled */
    EXIT_REFUSED,       /* by the daemon, or by simq before it asked */
    EXIT_NO_CONNECTION, /* an error of the kind ERROR_NO_CONNECTION */
    EXIT_NOT_SAVED,     /* an error of the kinds that fail_errno() gives */
};

/* Seen from here, a daemon that is closing and one that is not there are the same. */
#define ERROR_NO_CONNECTION ERROR_CLOSING

/* Over a list or an object, which may be NULL. */
#define FOR_EACH_MEMBER(member, parent) \
    for (const cJSON *(member) = first_member(parent); (member); (member) = (member)->next)

static inline const cJSON *first_member(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

struct simq {
    struct arena *arena; /* lasts as long as the command */
    struct command_line line;
    bool json;
    struct connection *connection; /* NULL until the first request */
    struct error error;
    int64_t job; /* the one at hand, or 0 */
    /* How to go on, should the command be cut short now. NULL if there is nothing to pick up. */
    const char *advice;
    bool is_in_doubt; /* an earlier try may have worked, so the advice holds even after a refusal */
    enum exit_code exit_code;
};

/* Tells the user of simq->error, and has it count in the exit code. */
void simq_report(struct simq *simq);

/* The same for an error that concerns one job or file of several. False, with nothing told, for one that stops all. */
bool simq_report_and_go_on(struct simq *simq);

/* After a failure, gives the advice, unless there is nothing to pick up: the daemon never answered, or it refused. */
void simq_advise(const struct simq *simq);

/* "simq COMMAND", with the options that lead to this daemon, ready for a shell. */
const char *simq_command(struct simq *simq, const char *command);

/* In quotes, if a shell would make anything of it. */
const char *shell_word(struct arena *arena, const char *word);
