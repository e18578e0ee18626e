/* simq cancel, pause, resume, change and rm */
#include "client/commands.h"

#include "client/job.h"
#include "client/job_file.h"
#include "client/request.h"
#include "client/selection.h"
#include "client/table.h"
#include "client/terminal.h"

#include <inttypes.h>

#define SECONDS_BETWEEN_LOOKS 0.1

/* A running job has to save itself first. Waiting for that lets the next command count on the new state. */
static bool await_stop(struct simq *simq, int64_t id)
{
    for (bool is_stopping = true; is_stopping;) {
        struct arena arena = {0};
        const cJSON *job = job_await(simq, &arena, id, SECONDS_BETWEEN_LOOKS);
        is_stopping = json_get_string(job, "requested", NULL) != NULL;
        arena_release(&arena);
        if (!job)
            return false;
    }
    return true;
}

/* The routes are called as the commands are. */
static bool steer_one(struct simq *simq, struct arena *arena, const struct selection *selection, int index)
{
    const char *path = job_path(arena, simq->job, arena_printf(arena, "/%s", simq->line.command));
    const cJSON *job = request_json(simq, arena, &(struct request){"POST", path});
    if (json_get_string(job, "requested", NULL))
        job = await_stop(simq, simq->job) ? request_get(simq, arena, job_path(arena, simq->job, "")) : NULL;
    if (job && simq->json)
        print_json(job);
    else if (job)
        print("Job %" PRId64 " is %s.", simq->job, cell_of_member(arena, job, "state"));
    return job != NULL;
}

static const cJSON *changes_of(struct simq *simq, struct arena *arena)
{
    cJSON *changes = json_new_object(arena);
    return job_apply_changes(simq, changes) ? changes : NULL;
}

static bool change_one(struct simq *simq, struct arena *arena, const struct selection *selection, int index)
{
    struct request request = {"PATCH", job_path(arena, simq->job, ""), json_text(arena, changes_of(simq, arena))};
    const cJSON *job = request_json(simq, arena, &request);
    if (job && simq->json)
        print_json(job);
    else if (job)
        print("Job %" PRId64 " is changed.", simq->job);
    return job != NULL;
}

static bool delete_one(struct simq *simq, struct arena *arena, const struct selection *selection, int index)
{
    struct request request = {"DELETE", job_path(arena, simq->job, ""), .is_slow = true};
    /* If an answer was lost, it was that try which deleted the job. */
    if (!request_send(simq, arena, &request) && !(request.status == HTTP_NOT_FOUND && request.was_unanswered))
        return false;
    cJSON *answer = json_new_object(arena);
    json_set_number(answer, "id", (double)simq->job);
    json_set_flag(answer, "deleted", true);
    if (simq->json)
        print_json(answer);
    else
        print("Job %" PRId64 " is deleted.", simq->job);
    return true;
}

/* In one request, so that none of the jobs starts while the others are being cancelled. */
static bool act_on_matches(struct simq *simq, const char *method, const char *route, const char *done)
{
    const struct buffer *query = selection_check(simq) ? selection_query(simq, false, NULL) : NULL;
    if (!query)
        return false;
    struct request request = {method, arena_printf(simq->arena, "%s%s", route, query->data), .is_slow = true};
    const cJSON *answer = request_json(simq, simq->arena, &request);
    double count = json_get_number(answer, "count", 0);
    if (answer && simq->json)
        print_json(answer);
    else if (answer)
        print("%s %.0f job%s.", done, count, count == 1 ? "" : "s");
    return answer != NULL;
}

/* Filters match the user's own jobs, in the `states` that the command is for. */
static bool steer_each(struct simq *simq, const char *states)
{
    struct selection selection;
    return selection_read(simq, true, states, &selection) && selection_for_each(simq, &selection, steer_one);
}

bool command_cancel(struct simq *simq)
{
    if (selection_has_filter(simq))
        return act_on_matches(simq, "POST", "/v1/jobs/cancel", "Cancelled");
    return steer_each(simq, NULL);
}

bool command_pause(struct simq *simq)
{
    return steer_each(simq, "queued,running");
}

bool command_resume(struct simq *simq)
{
    return steer_each(simq, "paused");
}

bool command_change(struct simq *simq)
{
    if (!option_given(&simq->line, OPTION_SET))
        return fail(&simq->error, ERROR_INVALID, "Say what to change, as in: simq change 7 --set priority=5");
    struct selection selection;
    return changes_of(simq, simq->arena) && selection_read(simq, true, NULL, &selection) &&
           selection_for_each(simq, &selection, change_one);
}

bool command_rm(struct simq *simq)
{
    if (selection_has_filter(simq))
        return act_on_matches(simq, "DELETE", "/v1/jobs", "Deleted");
    struct selection selection;
    return selection_read(simq, true, NULL, &selection) && selection_for_each(simq, &selection, delete_one);
}
