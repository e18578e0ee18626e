/* /metrics, in Prometheus's text format. It is /v1/status and /v1/usage in other clothes, so they cannot disagree. */
#include "api/handlers.h"

#include <string.h>

struct metric {
    const char *name, *type;
    const char *member; /* of the JSON: a number, a flag, a list to count, or an object of numbers */
    const char *label;  /* for the names in such an object */
    const char *help;
};

static const struct metric of_box[] = {
    {"jobs", "gauge", "queue", "state", "Jobs in each state."},
    {"draining", "gauge", "draining", NULL, "1 while an admin has drained the box."},
    {"disk_free_bytes", "gauge", "disk_free_bytes", NULL, "Free space where the data is kept."},
    {"waiting_requests", "gauge", "waiting_requests", NULL, "Requests that wait for a job, and event streams."},
    {"responses_total", "counter", "responses", "status", "HTTP responses since the daemon started."},
    {0},
};

static const struct metric of_device[] = {
    {"device_up", "gauge", "up", NULL, "1 if the device's worker is ready."},
    {"device_slots", "gauge", "slots", NULL, "Jobs that the device can run at once."},
    {"device_running_jobs", "gauge", "running", NULL, "Jobs running on the device."},
    {"device_memory_bytes", "gauge", "memory_bytes", NULL, "Memory for jobs, if no other program wants any."},
    {"device_memory_available_bytes", "gauge", "memory_available_bytes", NULL, "What other programs leave of that."},
    {"device_memory_used_bytes", "gauge", "memory_used_bytes", NULL, "What the running jobs have declared."},
    {"worker_deaths_total", "counter", "worker_deaths", NULL, "Workers that died since the daemon started."},
    {0},
};

static const struct metric of_user[] = {
    {"user_jobs", "gauge", "jobs", "state", "The user's jobs in each state."},
    {"user_stored_bytes", "gauge", "stored_bytes", NULL, "Disk space that the user's jobs take."},
    {"user_device_seconds_total", "counter", "total_seconds", "kind", "Device time that the user has had."},
    {"user_recent_device_seconds", "gauge", "recent_seconds", "kind", "The part of it that counts for fair share."},
    {0},
};

/* No value of a label needs escaping: they are states, devices and users' names. */
static void add_sample(struct buffer *out, const struct metric *metric, const char *labels, const cJSON *value)
{
    buffer_printf(out, *labels ? "simqd_%s{%s} " : "simqd_%s%s ", metric->name, labels);
    if (cJSON_IsNumber(value))
        buffer_add_number(out, value->valuedouble);
    else
        buffer_add_number(out, cJSON_IsArray(value) ? cJSON_GetArraySize(value) : cJSON_IsTrue(value));
    buffer_add_char(out, '\n');
}

static void add_samples(struct buffer *out, struct arena *arena, const struct metric *metric, const cJSON *thing)
{
    const char *labels = json_get_string(thing, "labels", "");
    const cJSON *value = json_get(thing, metric->member);
    if (!metric->label) {
        add_sample(out, metric, labels, value);
        return;
    }
    for (const cJSON *part = value->child; part; part = part->next)
        add_sample(out, metric,
                   arena_printf(arena, "%s%s%s=\"%s\"", labels, *labels ? "," : "", metric->label, part->string), part);
}

/* `first` and those that follow it in its list. */
static void add_metrics(struct buffer *out, struct arena *arena, const struct metric *metrics, const cJSON *first)
{
    for (const struct metric *metric = metrics; metric->name; metric++) {
        buffer_printf(out, "# HELP simqd_%s %s\n# TYPE simqd_%s %s\n", metric->name, metric->help, metric->name,
                      metric->type);
        for (const cJSON *thing = first; thing; thing = thing->next)
            add_samples(out, arena, metric, thing);
    }
}

static cJSON *describe_box(struct request *request)
{
    struct arena *arena = &request->arena;
    cJSON *box = json_new_object(arena);
    queue_status(request->queue, box);
    cJSON *responses = cJSON_AddObjectToObject(box, "responses");
    for (int hundreds = 2; hundreds < STATUS_CLASSES; hundreds++)
        json_set_number(responses, arena_printf(arena, "%dxx", hundreds), (double)request->responses[hundreds]);
    for (cJSON *device = json_get(box, "devices")->child; device; device = device->next) {
        json_set_flag(device, "up", strcmp(json_get_string(device, "state", ""), "ready") == 0);
        json_set_string(device, "labels", arena_printf(arena, "device=\"%s\"", json_get_string(device, "name", "")));
    }
    return box;
}

bool get_metrics(struct request *request)
{
    struct arena *arena = &request->arena;
    const cJSON *box = describe_box(request);
    const cJSON *users = describe_usage(request);
    if (!users)
        return false;
    /* The id tells a user from a removed one of the same name. */
    for (cJSON *user = users->child; user; user = user->next)
        json_set_string(user, "labels",
                        arena_printf(arena, "user=\"%s\",id=\"%.0f\"", json_get_string(user, "name", ""),
                                     json_get_number(user, "id", 0)));

    struct buffer *out = buffer_new(arena, BUFFER_NO_CEILING);
    buffer_add_text(out, "# HELP simqd_build_info The daemon's version.\n# TYPE simqd_build_info gauge\n"
                         "simqd_build_info{version=\"" SIMQD_VERSION "\"} 1\n");
    add_metrics(out, arena, of_box, box);
    add_metrics(out, arena, of_device, json_get(box, "devices")->child);
    add_metrics(out, arena, of_user, users->child);
    return reply_text(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", out->data);
}
