/* simq ls and simq show */
#include "client/commands.h"

#include "base/text.h"
#include "client/job.h"
#include "client/request.h"
#include "client/selection.h"
#include "client/table.h"
#include "client/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { DEFAULT_LIMIT = 20 };

/* The daemon's times are in UTC, and people want their own. */
static const char *cell_of_time(struct arena *arena, const cJSON *job, const char *name)
{
    struct tm parts = {0};
    if (!strptime(json_get_string(job, name, ""), "%Y-%m-%dT%H:%M:%S", &parts))
        return "-";
    time_t moment = timegm(&parts);
    char text[64] = "";
    if (localtime_r(&moment, &parts))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &parts);
    return arena_copy(arena, text);
}

static const char *cell_of_seconds(struct arena *arena, const cJSON *job, const char *name)
{
    double seconds = json_get_number(job, name, 0);
    return seconds > 0 ? text_of_seconds(arena, seconds) : "-";
}

static const char *cell_of_state(struct arena *arena, const cJSON *job)
{
    const char *state = cell_of_member(arena, job, "state");
    double progress = json_get_number(job, "progress", 0);
    if (job_is(job, "running") || (progress > 0 && !job_is(job, "done")))
        return arena_printf(arena, "%s %.0f%%", state, floor(100 * progress));
    return state;
}

static void print_list(struct arena *arena, const cJSON *jobs)
{
    struct table *table = table_new(arena, "");
    table_add(table, "ID", "STATE", "TYPE", "OWNER", "DEVICE", "RAN", "LEFT", "SUBMITTED", "NAME");
    FOR_EACH_MEMBER (job, jobs)
        table_add(table, cell_of_member(arena, job, "id"), cell_of_state(arena, job),
                  cell_of_member(arena, job, "type"), cell_of_member(arena, job, "owner"),
                  cell_of_member(arena, job, "device"), cell_of_seconds(arena, job, "run_seconds"),
                  cell_of_seconds(arena, job, "eta_seconds"), cell_of_time(arena, job, "submitted"),
                  json_get_string(job, "name", ""));
    table_print(table);
}

/* A script that is fed ids or JSON would not notice that some are missing, so only a table has a limit by default. */
static bool read_limit(struct simq *simq, int64_t *limit)
{
    const struct command_line *line = &simq->line;
    const char *text = option_value(line, OPTION_LIMIT);
    *limit = line->given & (JUST(OPTION_ALL) | JUST(OPTION_IDS) | JUST(OPTION_JSON)) ? INT64_MAX : DEFAULT_LIMIT;
    return !text || (text_to_integer(text, limit) && *limit > 0) ||
           fail(&simq->error, ERROR_INVALID, "--limit takes a number from 1 up, not \"%.40s\".", text);
}

bool command_ls(struct simq *simq)
{
    const struct command_line *line = &simq->line;
    int64_t limit = 0;
    if (!option_excludes(line, OPTION_QUEUE, FILTER_OPTIONS, &simq->error) ||
        !option_excludes(line, OPTION_ALL, JUST(OPTION_LIMIT), &simq->error) ||
        !option_excludes(line, OPTION_IDS, JUST(OPTION_JSON), &simq->error) || !read_limit(simq, &limit))
        return false;
    struct buffer *query = selection_query(simq, false, NULL);
    if (query && option_given(line, OPTION_QUEUE))
        query_add(simq->arena, query, "order", "queue");
    const cJSON *list = query ? selection_list(simq, query, limit) : NULL;
    if (!list)
        return false;

    const cJSON *jobs = json_get(list, "jobs");
    if (simq->json) {
        print_json(list);
    } else if (option_given(line, OPTION_IDS)) {
        FOR_EACH_MEMBER (job, jobs)
            print("%" PRId64, job_id(job));
    } else {
        print_list(simq->arena, jobs);
        if (cJSON_IsTrue(json_get(list, "more")))
            note("There are more. --all shows them.");
    }
    return true;
}

static void add_fact(struct table *table, const char *name, const char *text)
{
    if (*text && strcmp(text, "-") != 0)
        table_add(table, name, text);
}

static void print_job(struct arena *arena, const cJSON *job)
{
    static const char *const plain[] = {"id", "name", "type", "owner"};
    static const char *const times[] = {"submitted", "started", "finished"};
    static const char *const flags[] = {"shared", "keep"};
    const char *outlook = job_outlook(arena, job);
    double stored = json_get_number(job, "stored_bytes", 0);

    struct table *table = table_new(arena, "");
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        add_fact(table, plain[i], cell_of_member(arena, job, plain[i]));
    add_fact(table, "tags", cell_of_list(arena, json_get(job, "tags"), ", "));
    add_fact(table, "state", arena_printf(arena, "%s%s%s", cell_of_state(arena, job), *outlook ? ", " : "", outlook));
    add_fact(table, "device", cell_of_member(arena, job, "device"));
    if (json_get_number(job, "slurm_job", 0) > 0)
        add_fact(table, "slurm job", cell_of_member(arena, job, "slurm_job"));
    add_fact(table, "priority", json_get_number(job, "priority", 0) != 0 ? cell_of_member(arena, job, "priority") : "");
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        add_fact(table, flags[i], cJSON_IsTrue(json_get(job, flags[i])) ? "yes" : "");
    for (size_t i = 0; i < COUNT_OF(times); i++)
        add_fact(table, times[i], cell_of_time(arena, job, times[i]));
    add_fact(table, "ran", cell_of_seconds(arena, job, "run_seconds"));
    add_fact(table, "time limit", cell_of_seconds(arena, job, "time_limit"));
    add_fact(table, "stored", stored > 0 ? text_of_bytes(arena, stored) : "");
    add_fact(table, "error", cell_of_member(arena, job, "error"));
    FOR_EACH_MEMBER (warning, json_get(job, "warnings"))
        add_fact(table, "warning", cell_of(arena, warning));
    if (cJSON_IsObject(json_get(job, "summary")))
        table_add(table, "summary");
    table_print(table);
    job_print_summary(arena, job);
}

static bool show_one(struct simq *simq, struct arena *arena, const struct selection *selection, int index)
{
    const cJSON *job = request_get(simq, arena, job_path(arena, simq->job, ""));
    if (!job)
        return false;
    if (option_given(&simq->line, OPTION_SPEC)) {
        if (!json_get(job, "spec"))
            return fail(&simq->error, ERROR_FORBIDDEN, "Job %" PRId64 " is %s's, who has not shared it.", simq->job,
                        cell_of_member(arena, job, "owner"));
        print_json(json_get(job, "spec"));
    } else if (simq->json) {
        print_json(job);
    } else {
        print_lines(index > 0 ? "\n" : "");
        print_job(arena, job);
    }
    return true;
}

bool command_show(struct simq *simq)
{
    struct selection selection;
    return selection_read(simq, false, NULL, &selection) && selection_for_each(simq, &selection, show_one);
}
