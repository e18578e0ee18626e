/* The commands. Each returns false with simq->error set, unless it has reported its errors itself. */
#pragma once

#include "client/simq.h"

struct command {
    const char *name;
    bool (*run)(struct simq *simq);
    const char *arguments;
    int least_words, most_words;
    uint64_t options; /* besides the common ones */
    const char *summary;
    const char *help; /* what it does, and examples */
};

/* Ends with a row of zeros. */
extern const struct command commands[];

const struct command *command_find(struct simq *simq, const char *name);

void help_print_overview(struct arena *arena);
void help_print_command(struct arena *arena, const struct command *command);

bool command_run(struct simq *simq);
bool command_submit(struct simq *simq);
bool command_ls(struct simq *simq);
bool command_show(struct simq *simq);
bool command_wait(struct simq *simq);
bool command_log(struct simq *simq);
bool command_get(struct simq *simq);
bool command_cancel(struct simq *simq);
bool command_pause(struct simq *simq);
bool command_resume(struct simq *simq);
bool command_change(struct simq *simq);
bool command_rm(struct simq *simq);
bool command_status(struct simq *simq);
bool command_help(struct simq *simq);
