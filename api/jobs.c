/* /v1/jobs and /v1/jobs/{id} */
#include "api/handlers.h"

#include "base/clock.h"
#include "base/text.h"
#include "sim/job.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_LISTED = 100 };

static void set_time(cJSON *json, const char *name, int64_t milliseconds)
{
    struct timestamp stamp = clock_format(milliseconds);
    json_set_string(json, name, milliseconds ? stamp.text : NULL);
}

static double rounded(double value)
{
    return round(value * 1e6) / 1e6;
}

static void describe_job(cJSON *json, const struct job_view *view)
{
    const struct job_record *job = &view->record;
    json_set_number(json, "id", (double)job->id);
    json_set_string(json, "type", job->type);
    json_set_string(json, "name", job->name);
    json_set_raw(json, "tags", job->tags);
    json_set_string(json, "owner", job->owner);
    json_set_number(json, "priority", (double)job->priority);
    json_set_string(json, "state", job_state_names[job->state]);
    json_set_string(json, "requested", job->requested);
    json_set_number(json, "progress", rounded(job->progress));
    json_set_number(json, "queue_position", view->queue_position ? (double)view->queue_position : NAN);
    json_set_string(json, "waiting_for", view->waiting_for);
    json_set_number(json, "eta_seconds", rounded(view->eta_seconds));
    json_set_string(json, "device", job->device);
    set_time(json, "submitted", job->submitted);
    set_time(json, "started", job->started);
    set_time(json, "finished", job->finished);
    json_set_number(json, "run_seconds", rounded(job->run_seconds));
    json_set_raw(json, "warnings", job->warnings);
    json_set_string(json, "error", job->error);
    json_set_raw(json, "summary", job->summary);
    if (view->spec)
        json_set_raw(json, "spec", view->spec);
}

static bool reply_job(struct request *request, unsigned status, int64_t id, double wait)
{
    if (wait > 0)
        queue_wait(request->queue, id, wait, request_socket(request));
    struct job_view view;
    if (!queue_get(request->queue, &request->arena, id, true, &view, &request->error))
        return false;
    cJSON *json = json_new_object(&request->arena);
    describe_job(json, &view);
    return reply_json(request, status, json);
}

bool submit_job(struct request *request)
{
    double wait = 0;
    bool dry_run = false;
    struct submission submission;
    if (!query_seconds(request, "wait", &wait) || !query_flag(request, "dry_run", &dry_run) ||
        !upload_end(request, &submission) || !queue_plan(request->queue, &submission, &request->error))
        return false;
    if (dry_run)
        return reply_json(request, MHD_HTTP_OK, submission.report);
    if (!queue_submit(request->queue, &submission, &request->error) ||
        !reply_job(request, MHD_HTTP_CREATED, submission.record.id, wait))
        return false;
    reply_header(request, "Location", arena_printf(&request->arena, "/v1/jobs/%" PRId64, submission.record.id));
    return true;
}

bool get_job(struct request *request)
{
    double wait = 0;
    return query_seconds(request, "wait", &wait) && reply_job(request, MHD_HTTP_OK, request->id, wait);
}

bool cancel_job(struct request *request)
{
    return queue_cancel(request->queue, request->id, &request->error) &&
           reply_job(request, MHD_HTTP_OK, request->id, 0);
}

bool delete_job(struct request *request)
{
    return queue_delete(request->queue, request->id, &request->error) &&
           reply_text(request, MHD_HTTP_NO_CONTENT, NULL, "");
}

static bool read_states(struct request *request, unsigned *states)
{
    const char *list = query_value(request, "state");
    for (char *rest = list ? arena_copy(&request->arena, list) : NULL; rest;) {
        const char *name = strsep(&rest, ",");
        enum job_state state = job_state_named(name);
        if (state == JOB_STATES) {
            struct suggestion suggestion = suggestion_start(&request->arena, name);
            for (state = 0; state < JOB_STATES; state++)
                suggestion_offer(&suggestion, job_state_names[state]);
            return fail(&request->error, ERROR_MALFORMED, "\"%.40s\" is not a state. %s", name,
                        suggestion_text(&request->arena, &suggestion, "states"));
        }
        *states |= 1U << state;
    }
    return true;
}

static bool check_type(struct request *request, const char *name)
{
    struct suggestion suggestion = suggestion_start(&request->arena, name);
    for (const struct job_type *const *type = job_types; *type; type++) {
        if (strcmp((*type)->name, name) == 0)
            return true;
        suggestion_offer(&suggestion, (*type)->name);
    }
    return fail(&request->error, ERROR_MALFORMED, "\"%.40s\" is not a type of job. %s", name,
                suggestion_text(&request->arena, &suggestion, "types"));
}

static bool read_filter(struct request *request, struct job_filter *filter)
{
    *filter = (struct job_filter){
        .type = query_value(request, "type"),
        .owner = query_value(request, "owner"),
        .tag = query_value(request, "tag"),
        .name = query_value(request, "name"),
        .limit = DEFAULT_LISTED,
    };
    return read_states(request, &filter->states) && (!filter->type || check_type(request, filter->type)) &&
           query_integer(request, "limit", 1, MOST_LISTED, &filter->limit) &&
           query_integer(request, "before", 1, INT64_MAX, &filter->before);
}

static const char *next_page(struct request *request, int64_t before)
{
    struct buffer *url = buffer_new(&request->arena, BUFFER_NO_CEILING);
    buffer_add_text(url, "/v1/jobs?");
    for (const struct parameter *given = request->query.items; given < request->query.items + request->query.count;
         given++)
        if (strcmp(given->name, "before") != 0)
            buffer_printf(url, "%s=%s&", given->name, url_escape(&request->arena, given->value));
    buffer_printf(url, "before=%" PRId64, before);
    return url->data;
}

bool list_jobs(struct request *request)
{
    struct job_filter filter;
    if (!read_filter(request, &filter))
        return false;
    /* One more than is shown, to learn whether there is another page. */
    size_t shown = (size_t)filter.limit++;
    size_t count = 0;
    const struct job_view *views = queue_list(request->queue, &request->arena, &filter, &count, &request->error);
    if (!views)
        return false;

    cJSON *page = json_new_object(&request->arena);
    cJSON *jobs = cJSON_AddArrayToObject(page, "jobs");
    for (size_t i = 0; i < LESSER(count, shown); i++)
        describe_job(json_append_object(jobs), &views[i]);
    json_set_string(page, "next", count > shown ? next_page(request, views[shown - 1].record.id) : NULL);
    return reply_json(request, MHD_HTTP_OK, page);
}
