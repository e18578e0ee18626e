/* Many jobs at once: listing, cancelling and deleting those that match a filter. */
#include "api/handlers.h"
#include "base/suggestion.h"

#include "sim/job.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_LISTED = 100 };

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
        .viewer_id = request->user.is_admin ? 0 : request->user.id,
    };
    return read_states(request, &filter->states) && (!filter->type || check_type(request, filter->type)) &&
           query_integer(request, "limit", 1, MOST_LISTED, &filter->limit) &&
           query_integer(request, "owner_id", 1, INT64_MAX, &filter->owner_id) &&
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

/* A tree of one job at a time reuses the same few warm blocks, where one of a whole page takes thousands. */
static cJSON *print_job(const struct job_view *view, const struct user *viewer)
{
    struct arena arena = {0};
    cJSON *job = json_new_object(&arena);
    describe_job(job, view, viewer);
    cJSON *text = must_have(cJSON_CreateRaw(json_text(&arena, job)));
    arena_release(&arena);
    return text;
}

static bool reply_page(struct request *request, const struct job_view *views, size_t count, const char *next)
{
    cJSON *page = json_new_object(&request->arena);
    cJSON *jobs = cJSON_AddArrayToObject(page, "jobs");
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(jobs, print_job(&views[i], &request->user));
    json_set_string(page, "next", next);
    return reply_json(request, MHD_HTTP_OK, page);
}

static bool list_in_order(struct request *request, const char *order, size_t most)
{
    if (strcmp(order, "queue") != 0)
        return fail(&request->error, ERROR_MALFORMED, "order is \"%.40s\", but it must be newest or queue.", order);
    if (request->query.count > (query_value(request, "limit") ? 2 : 1))
        return fail(&request->error, ERROR_MALFORMED, "order=queue shows the whole queue, so it takes only a limit.");
    size_t count = 0;
    const struct job_view *views = queue_list_in_order(request->queue, &request->arena, most, &count, &request->error);
    return views && reply_page(request, views, count, NULL);
}

bool list_jobs(struct request *request)
{
    struct job_filter filter;
    if (!read_filter(request, &filter))
        return false;
    filter.limit = filter.limit ? filter.limit : DEFAULT_LISTED;
    const char *order = query_value(request, "order");
    if (order && strcmp(order, "newest") != 0)
        return list_in_order(request, order, (size_t)filter.limit);
    /* One more than is shown, to learn whether there is another page. */
    size_t shown = (size_t)filter.limit++;
    size_t count = 0;
    const struct job_view *views = queue_list(request->queue, &request->arena, &filter, &count, &request->error);
    return views && reply_page(request, views, LESSER(count, shown),
                               count > shown ? next_page(request, views[shown - 1].record.id) : NULL);
}

/* An empty value is most likely a shell variable that was not set, and an empty name would match every job. */
static bool check_is_selective(struct request *request)
{
    bool has_filter = false;
    for (const struct parameter *given = request->query.items; given < request->query.items + request->query.count;
         given++) {
        if (!*given->value)
            return fail(&request->error, ERROR_MALFORMED, "%s is empty. Give it a value, or leave it out.",
                        given->name);
        has_filter |= strcmp(given->name, "limit") != 0;
    }
    return has_filter || fail(&request->error, ERROR_MALFORMED,
                              "Say which jobs, by at least one of state, type, owner, tag, name and before. For all of "
                              "your own: ?owner=%s",
                              request->user.name);
}

/* Even an admin's request stays within their own jobs, unless it names another owner. */
static bool act_on_all(struct request *request,
                       bool (*act)(struct queue *queue, struct job_filter filter, int64_t *count, struct error *error))
{
    struct job_filter filter;
    int64_t count = 0;
    if (!check_is_selective(request) || !read_filter(request, &filter))
        return false;
    bool stays_within_own = !request->user.is_admin || (!filter.owner && !filter.owner_id);
    bool can_match = !stays_within_own || !filter.owner_id || filter.owner_id == request->user.id;
    if (stays_within_own)
        filter.owner_id = request->user.id;
    if (can_match && !act(request->queue, filter, &count, &request->error))
        return false;
    cJSON *json = json_new_object(&request->arena);
    json_set_number(json, "count", (double)count);
    return reply_json(request, MHD_HTTP_OK, json);
}

bool cancel_jobs(struct request *request)
{
    return act_on_all(request, queue_cancel_all);
}

bool delete_jobs(struct request *request)
{
    return act_on_all(request, queue_delete_all);
}
