/* simq help. simq.bash reads the commands and the options from these tables, by their indent of two spaces. */
#include "client/commands.h"

#include "client/table.h"
#include "client/terminal.h"

static void print_options(struct arena *arena, const char *title, uint64_t options)
{
    struct table *table = table_new(arena, "  ");
    for (enum option_id option = 0; option < OPTION_COUNT; option++) {
        const struct option_row *row = &option_rows[option];
        const char *letter = row->letter ? arena_printf(arena, "-%c, ", row->letter) : "";
        if (options & JUST(option))
            table_add(table, arena_printf(arena, "%s--%s %s", letter, row->name, row->value ? row->value : ""),
                      row->help);
    }
    if (options)
        print_lines(arena_printf(arena, "\n%s:\n", title));
    table_print(table);
}

void help_print_overview(struct arena *arena)
{
    print_lines("usage: simq COMMAND [ARGUMENT...] [OPTION...]\n\n"
                "Runs simulation jobs on a simqd daemon.\n\n"
                "Commands:\n");
    struct table *table = table_new(arena, "  ");
    for (const struct command *command = commands; command->name; command++)
        table_add(table, command->name, command->summary);
    table_print(table);
    print_options(arena, "Options of every command", COMMON_OPTIONS);
    print_lines("\nExamples:\n"
                "  export SIMQ_URL=https://box:8470 SIMQ_TOKEN=...\n"
                "  simq run job.json -o results\n"
                "  simq submit job.json --set time.end=5\n"
                "  simq ls --mine\n\n"
                "Exit codes: 0 done, 1 a job failed or was cancelled, 2 refused, 3 no connection,\n"
                "4 the results could not be saved here.\n");
}

void help_print_command(struct arena *arena, const struct command *command)
{
    print_lines(arena_printf(arena, "usage: simq %s %s%s[OPTION...]\n\n%s", command->name, command->arguments,
                             *command->arguments ? " " : "", command->help));
    print_options(arena, "Options", command->options & ~FILTER_OPTIONS);
    print_options(arena, "Filters", command->options & FILTER_OPTIONS);
    print_options(arena, "Options of every command", COMMON_OPTIONS);
}

bool command_help(struct simq *simq)
{
    if (simq->line.word_count == 0) {
        help_print_overview(simq->arena);
        return true;
    }
    const struct command *command = command_find(simq, simq->line.words[0]);
    if (command)
        help_print_command(simq->arena, command);
    return command != NULL;
}
