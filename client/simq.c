#include "client/simq.h"

#include "client/connection.h"
#include "client/interrupt.h"
#include "client/terminal.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static enum exit_code exit_code_of(const struct error *error)
{
    if (error->kind == ERROR_NO_CONNECTION)
        return EXIT_NO_CONNECTION;
    return error->kind == ERROR_SYSTEM || error->kind == ERROR_NO_SPACE ? EXIT_NOT_SAVED : EXIT_REFUSED;
}

void simq_report(struct simq *simq)
{
    const struct error *error = &simq->error;
    enum exit_code code = exit_code_of(error);
    simq->exit_code = GREATER(simq->exit_code, code);
    say("simq: %s%s%s", error->field, *error->field ? ": " : "", error->detail);
    if (simq->json) {
        cJSON *problem = json_new_object(simq->arena);
        json_set_number(problem, "exit_code", code);
        json_set_string(problem, "detail", error->detail);
        json_set_string(problem, "field", *error->field ? error->field : NULL);
        json_set_number(problem, "job", simq->job ? (double)simq->job : (double)NAN);
        print_json(problem);
    }
}

bool simq_report_and_go_on(struct simq *simq)
{
    enum error_kind kind = simq->error.kind;
    if (interrupt_signal() || !simq->connection || kind == ERROR_NO_CONNECTION || kind == ERROR_UNKNOWN_USER ||
        kind == ERROR_NO_SPACE)
        return false;
    simq_report(simq);
    return true;
}

void simq_advise(const struct simq *simq)
{
    bool has_begun = simq->connection && simq->connection->has_answered;
    if (simq->advice && has_begun && (simq->is_in_doubt || exit_code_of(&simq->error) != EXIT_REFUSED))
        say_lines(simq->advice);
}

const char *simq_command(struct simq *simq, const char *command)
{
    struct buffer *text = buffer_new(simq->arena, BUFFER_NO_CEILING);
    buffer_printf(text, "simq %s", command);
    for (enum option_id option = OPTION_URL; option <= OPTION_CACERT; option++)
        if (option_given(&simq->line, option))
            buffer_printf(text, " --%s %s", option_rows[option].name,
                          shell_word(simq->arena, option_value(&simq->line, option)));
    return text->data;
}

const char *shell_word(struct arena *arena, const char *word)
{
    const char *c = word;
    while (*c && (isalnum((unsigned char)*c) || strchr("%+,-./:=@_", *c)))
        c++;
    if (!*c)
        return word;
    struct buffer *quoted = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_char(quoted, '\'');
    for (c = word; *c; c++) {
        if (*c == '\'')
            buffer_add_text(quoted, "'\\''");
        else
            buffer_add_char(quoted, *c);
    }
    buffer_add_char(quoted, '\'');
    return quoted->data;
}
