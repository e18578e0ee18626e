#include "client/selection.h"

#include "base/text.h"
#include "client/job.h"
#include "client/request.h"
#include "client/terminal.h"

#include <inttypes.h>

enum { LONGEST_PAGE = 1000 };

#define HIGHEST_ID INT64_C(999999999999999)

bool id_read(const char *word, int64_t *id, struct error *error)
{
    return (text_to_integer(word, id) && *id > 0 && *id <= HIGHEST_ID) ||
           fail(error, ERROR_INVALID, "\"%.40s\" is not a job's id, which is a number. simq ls shows them.", word);
}

bool selection_has_filter(const struct simq *simq)
{
    return simq->line.given & FILTER_OPTIONS;
}

bool selection_check(struct simq *simq)
{
    return selection_has_filter(simq) != (simq->line.word_count > 0) ||
           fail(&simq->error, ERROR_INVALID, "Say which jobs, either by their ids or by filters. See simq help %s.",
                simq->line.command);
}

struct buffer *selection_query(struct simq *simq, bool own, const char *states)
{
    struct arena *arena = simq->arena;
    const struct command_line *line = &simq->line;
    if (!option_excludes(line, OPTION_MINE, JUST(OPTION_OWNER), &simq->error))
        return NULL;
    struct buffer *query = buffer_new(arena, BUFFER_NO_CEILING);
    for (enum option_id filter = OPTION_STATE; filter <= OPTION_BEFORE; filter++)
        if (option_given(line, filter))
            query_add(arena, query, option_rows[filter].name, option_value(line, filter));
    if (states && !option_given(line, OPTION_STATE))
        query_add(arena, query, "state", states);
    if (option_given(line, OPTION_MINE) || (own && !option_given(line, OPTION_OWNER))) {
        const cJSON *me = request_get(simq, arena, "/v1/me");
        if (!me)
            return NULL;
        query_add(arena, query, "owner", json_get_string(me, "name", ""));
    }
    return query;
}

cJSON *selection_list(struct simq *simq, struct buffer *query, int64_t most)
{
    struct arena *arena = simq->arena;
    cJSON *list = json_new_object(arena);
    cJSON *jobs = must_have(cJSON_AddArrayToObject(list, "jobs"));
    const char *next = arena_printf(arena, "/v1/jobs%s%climit=%" PRId64, query->data, query->length ? '&' : '?',
                                    LESSER(most, LONGEST_PAGE));
    int64_t count = 0;
    bool has_more = false;
    while (next && count < most) {
        const cJSON *page = request_get(simq, arena, next);
        if (!page)
            return NULL;
        cJSON *found = json_get(page, "jobs");
        next = found && found->child ? json_get_string(page, "next", NULL) : NULL;
        for (; found && found->child && count < most; count++)
            cJSON_AddItemToArray(jobs, cJSON_DetachItemViaPointer(found, found->child));
        has_more = next || (found && found->child);
    }
    json_set_flag(list, "more", has_more);
    return list;
}

static bool read_ids(struct simq *simq, struct selection *selection)
{
    selection->count = simq->line.word_count;
    selection->ids = arena_alloc(simq->arena, (size_t)selection->count * sizeof *selection->ids);
    for (int i = 0; i < selection->count; i++)
        if (!id_read(simq->line.words[i], &selection->ids[i], &simq->error))
            return false;
    return true;
}

bool selection_read(struct simq *simq, bool own, const char *states, struct selection *selection)
{
    if (!selection_check(simq))
        return false;
    if (!selection_has_filter(simq))
        return read_ids(simq, selection);

    struct buffer *query = selection_query(simq, own, states);
    const cJSON *jobs = query ? json_get(selection_list(simq, query, INT64_MAX), "jobs") : NULL;
    if (!jobs)
        return false;
    int left = selection->count = cJSON_GetArraySize(jobs);
    selection->ids = arena_alloc(simq->arena, (size_t)left * sizeof *selection->ids);
    FOR_EACH_MEMBER (job, jobs)
        selection->ids[--left] = job_id(job);
    if (selection->count == 0)
        say("No job matches.");
    return true;
}

bool selection_for_each(struct simq *simq, const struct selection *selection, job_action *act)
{
    for (int i = 0; i < selection->count; i++) {
        struct arena arena = {0};
        simq->job = selection->ids[i];
        bool ok = act(simq, &arena, selection, i) || simq_report_and_go_on(simq);
        arena_release(&arena);
        if (!ok)
            return false;
    }
    return true;
}
