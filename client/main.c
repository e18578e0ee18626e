/* simq, the command line of simqd. It knows no type of job: the daemon checks a job, and simq passes on what it says.
 */
#include "client/commands.h"
#include "client/interrupt.h"
#include "client/terminal.h"

#include <signal.h>
#include <stdio.h>

static bool check_usage(struct simq *simq, const struct command *command)
{
    const struct command_line *line = &simq->line;
    uint64_t foreign = line->given & ~(command->options | COMMON_OPTIONS);
    if (foreign)
        return fail(&simq->error, ERROR_INVALID, "%s has no option --%s. See simq help %s.", command->name,
                    option_first_name(foreign), command->name);
    if (line->word_count < command->least_words || line->word_count > command->most_words)
        return fail(&simq->error, ERROR_INVALID, "%s takes %s. See simq help %s.", command->name,
                    *command->arguments ? command->arguments : "only options", command->name);
    return true;
}

static bool obey(struct simq *simq)
{
    const struct command_line *line = &simq->line;
    if (option_given(line, OPTION_VERSION)) {
        print("simq " SIMQD_VERSION);
        return true;
    }
    if (!line->command) {
        help_print_overview(simq->arena);
        simq->exit_code = option_given(line, OPTION_HELP) ? EXIT_DONE : EXIT_REFUSED;
        return true;
    }
    const struct command *command = command_find(simq, line->command);
    if (command && option_given(line, OPTION_HELP)) {
        help_print_command(simq->arena, command);
        return true;
    }
    return command && check_usage(simq, command) && command->run(simq);
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on the size of files gives an error, as a full disk does */
    struct arena arena = {0};
    struct simq simq = {.arena = &arena};
    bool ok = command_line_read(&arena, argc, argv, &simq.line, &simq.error);
    simq.json = option_given(&simq.line, OPTION_JSON);
    terminal_start(option_given(&simq.line, OPTION_QUIET));

    ok = ok && obey(&simq) && (!ferror(stdout) || fail(&simq.error, ERROR_SYSTEM, "Cannot write to standard output."));
    if (!ok && !interrupt_signal())
        simq_report(&simq);
    if (!ok)
        simq_advise(&simq);
    terminal_clear();
    arena_release(&arena);
    interrupt_pass_on();
    return (int)simq.exit_code;
}
