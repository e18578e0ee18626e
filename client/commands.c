#include "client/commands.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>

const struct command commands[] = {
    {"status", command_status, "", 0, 0, 0, "show the devices, the queue and who you are",
     "Shows the daemon's version, your name, the number of jobs in each state, and\n"
     "each device. It is the way to check SIMQ_URL and SIMQ_TOKEN.\n\n"
     "  simq status\n"
     "  simq status --json | jq .queue.queued\n"},
    {"help", command_help, "[COMMAND]", 0, 1, 0, "explain a command, with examples",
     "Explains a command. man simq has more.\n\n"
     "  simq help run\n"},
    {0},
};

const struct command *command_find(struct simq *simq, const char *name)
{
    struct suggestion suggestion = suggestion_start(simq->arena, name);
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(command->name, name) == 0)
            return command;
        suggestion_offer(&suggestion, command->name);
    }
    error_set(&simq->error, ERROR_INVALID, NULL, "\"%.40s\" is not a command. %s", name,
              suggestion_text(simq->arena, &suggestion, "commands"));
    return NULL;
}
