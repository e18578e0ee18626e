/* simq wait and simq log */
#include "client/commands.h"

#include "client/job.h"
#include "client/request.h"
#include "client/selection.h"
#include "client/terminal.h"

#include <inttypes.h>

#define SECONDS_BETWEEN_LOGS 1.0

static bool wait_for_one(struct simq *simq, struct arena *arena, const struct selection *selection, int index)
{
    const char *label = arena_printf(arena, "Job %" PRId64, simq->job);
    if (selection->count > 1)
        label = arena_printf(arena, "%s (%d of %d)", label, index + 1, selection->count);
    const cJSON *job = job_follow(simq, arena, simq->job, label);
    if (!job)
        return false;
    job_say_warnings(job, NULL, arena_printf(arena, "warning of job %" PRId64, simq->job));
    if (simq->json) {
        print_json(job);
        return true;
    }
    print("%s", job_ending(arena, job));
    if (selection->count == 1)
        job_print_summary(arena, job);
    return true;
}

/* The command line's ids or filters, as they were typed. */
static const char *as_typed(struct simq *simq, const char *command)
{
    const struct command_line *line = &simq->line;
    struct buffer *text = buffer_new(simq->arena, BUFFER_NO_CEILING);
    buffer_add_text(text, simq_command(simq, command));
    for (int i = 0; i < line->word_count; i++)
        buffer_printf(text, " %s", line->words[i]);
    for (const struct setting *setting = line->settings; setting < line->settings + line->setting_count; setting++)
        if (JUST(setting->option) & FILTER_OPTIONS)
            buffer_printf(text, " --%s%s%s", option_rows[setting->option].name, *setting->value ? " " : "",
                          shell_word(simq->arena, setting->value));
    return text->data;
}

bool command_wait(struct simq *simq)
{
    struct selection selection;
    if (!selection_read(simq, false, NULL, &selection))
        return false;
    simq->advice =
        arena_printf(simq->arena, "Only the waiting has stopped.\n  To pick it up:  %s\n  To cancel:      %s\n",
                     as_typed(simq, "wait"), as_typed(simq, "cancel"));
    return selection_for_each(simq, &selection, wait_for_one);
}

/* A log only grows. While it does, a line that is not whole is left for the next time. */
static bool print_news(struct simq *simq, struct arena *arena, size_t *printed, bool is_last)
{
    struct request request = {.path = job_path(arena, simq->job, "/log")};
    if (!request_send(simq, arena, &request))
        return false;
    struct buffer *log = request.body;
    while (!is_last && log->length > 0 && log->data[log->length - 1] != '\n')
        buffer_truncate(log, log->length - 1);
    const char *news = log->data + LESSER(*printed, log->length);
    *printed = log->length;
    if (!simq->json) {
        print_lines(news);
    } else if (*news || is_last) {
        cJSON *piece = json_new_object(arena);
        json_set_number(piece, "id", (double)simq->job);
        json_set_string(piece, "log", news);
        print_json(piece);
    }
    return true;
}

bool command_log(struct simq *simq)
{
    if (!id_read(simq->line.words[0], &simq->job, &simq->error))
        return false;
    size_t printed = 0;
    bool ok = true;
    for (bool is_first = true, is_last = false; ok && !is_last; is_first = false) {
        struct arena arena = {0};
        const cJSON *job = job_await(simq, &arena, simq->job, is_first ? 0 : SECONDS_BETWEEN_LOGS);
        is_last = !option_given(&simq->line, OPTION_FOLLOW) || job_has_ended(job);
        ok = job && print_news(simq, &arena, &printed, is_last);
        arena_release(&arena);
    }
    return ok;
}
