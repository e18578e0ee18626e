/* One job: submitting it, looking at it and steering it. */
#include "api/handlers.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>

static void set_time(cJSON *json, const char *name, int64_t milliseconds)
{
    json_set_string(json, name, milliseconds ? clock_format(milliseconds).text : NULL);
}

static double rounded(double value)
{
    return round(value * 1e6) / 1e6;
}

void describe_progress(cJSON *json, const struct job_view *view)
{
    json_set_number(json, "id", (double)view->record.id);
    json_set_number(json, "progress", rounded(view->record.progress));
    json_set_number(json, "eta_seconds", rounded(view->eta_seconds));
    json_set_number(json, "run_seconds", rounded(view->record.run_seconds));
}

static void describe_for_readers(cJSON *json, const struct job_view *view)
{
    const struct job_record *job = &view->record;
    json_set_raw(json, "tags", job->tags);
    json_set_number(json, "time_limit", job->time_limit > 0 ? job->time_limit : NAN);
    json_set_flag(json, "keep", job->keep);
    json_set_number(json, "stored_bytes", (double)job->stored_bytes);
    json_set_raw(json, "warnings", job->warnings);
    json_set_string(json, "error", job->error);
    json_set_raw(json, "summary", job->summary);
    if (view->spec)
        json_set_raw(json, "spec", view->spec);
}

void describe_job(cJSON *json, const struct job_view *view, const struct user *viewer)
{
    const struct job_record *job = &view->record;
    json_set_number(json, "id", (double)job->id);
    json_set_string(json, "type", job->type);
    json_set_string(json, "name", job->name);
    json_set_string(json, "owner", job->owner);
    json_set_flag(json, "shared", job->shared);
    json_set_number(json, "priority", (double)job->priority);
    json_set_number(json, "admin_priority", (double)job->admin_priority);
    json_set_string(json, "state", job_state_names[job->state]);
    json_set_string(json, "requested", job->requested);
    describe_progress(json, view);
    json_set_number(json, "queue_position", view->queue_position ? (double)view->queue_position : NAN);
    json_set_string(json, "waiting_for", view->waiting_for);
    json_set_string(json, "device", job->device);
    json_set_number(json, "slurm_job", job->slurm_id ? (double)job->slurm_id : NAN);
    set_time(json, "submitted", job->submitted);
    set_time(json, "started", job->started);
    set_time(json, "finished", job->finished);
    if (queue_may_read(viewer, job))
        describe_for_readers(json, view);
}

static bool reply_job(struct request *request, unsigned status, int64_t id)
{
    if (request->watcher) {
        watcher_await_job(request->watcher, id, request->wait_seconds, request_socket(request));
        if (!access_still_holds(request))
            return false;
    }
    struct job_view view;
    if (!queue_get(request->queue, &request->arena, id, true, &view, &request->error))
        return false;
    cJSON *json = json_new_object(&request->arena);
    describe_job(json, &view, &request->user);
    return reply_json(request, status, json);
}

/* The right to wait is secured first, so that a refusal always means that nothing was queued. */
bool submit_job(struct request *request)
{
    bool dry_run = false;
    struct submission submission;
    if (!query_flag(request, "dry_run", &dry_run) || !query_wait(request) || !upload_end_job(request, &submission) ||
        !access_still_holds(request))
        return false;
    if (dry_run)
        submission.idempotency.key = NULL;
    else
        upload_write_ahead(request);
    if (!queue_plan(request->queue, &submission, &request->error))
        return false;
    if (dry_run)
        return reply_json(request, MHD_HTTP_OK, submission.report);
    if (!queue_submit(request->queue, &submission, &request->error) ||
        !reply_job(request, submission.is_repeat ? MHD_HTTP_OK : MHD_HTTP_CREATED, submission.record.id))
        return false;
    reply_header(request, "Location", arena_printf(&request->arena, "/v1/jobs/%" PRId64, submission.record.id));
    return true;
}

bool show_job(struct request *request)
{
    return query_wait(request) && reply_job(request, MHD_HTTP_OK, request->id);
}

bool patch_job(struct request *request)
{
    cJSON *changes = upload_end_json(request);
    return changes && access_still_holds(request) &&
           queue_patch(request->queue, request->id, changes, request->user.is_admin, &request->error) &&
           reply_job(request, MHD_HTTP_OK, request->id);
}

static bool command(struct request *request, enum job_command what)
{
    return queue_command(request->queue, request->id, what, &request->error) &&
           reply_job(request, MHD_HTTP_OK, request->id);
}

bool cancel_job(struct request *request)
{
    return command(request, COMMAND_CANCEL);
}

bool pause_job(struct request *request)
{
    return command(request, COMMAND_PAUSE);
}

bool resume_job(struct request *request)
{
    return command(request, COMMAND_RESUME);
}

bool delete_job(struct request *request)
{
    return queue_delete(request->queue, request->id, &request->error) &&
           reply_text(request, MHD_HTTP_NO_CONTENT, NULL, "");
}
