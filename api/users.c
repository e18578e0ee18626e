/* /v1/me and /v1/usage */
#include "api/handlers.h"

#include <math.h>

static void set_seconds(cJSON *json, const char *name, const double seconds[DEVICE_KINDS])
{
    cJSON *by_kind = cJSON_AddObjectToObject(json, name);
    json_set_number(by_kind, "gpu", round(seconds[KIND_GPU] * 1e3) / 1e3);
    json_set_number(by_kind, "cpu", round(seconds[KIND_CPU] * 1e3) / 1e3);
    json_set_number(by_kind, "slurm", round(seconds[KIND_SLURM] * 1e3) / 1e3);
}

static void describe_user(cJSON *json, const struct user *user, const struct account_view *account)
{
    json_set_string(json, "name", user->name);
    json_set_string(json, "role", user->is_admin ? "admin" : "user");
    set_seconds(json, "recent_seconds", account->usage.recent);
    set_seconds(json, "total_seconds", account->usage.total);
    json_set_number(json, "stored_bytes", (double)account->stored_bytes);
    json_set_number(json, "promised_bytes", (double)account->promised_bytes);
    cJSON *jobs = cJSON_AddObjectToObject(json, "jobs");
    for (enum job_state state = 0; state < JOB_STATES; state++)
        json_set_number(jobs, job_state_names[state], (double)account->jobs[state]);
}

bool get_me(struct request *request)
{
    const struct queue_settings *settings = queue_settings_of(request->queue);
    struct account_view account = queue_account(request->queue, request->user.id);
    cJSON *me = json_new_object(&request->arena);
    describe_user(me, &request->user, &account);
    static const char *const credentials[] = {[CREDENTIAL_TOKEN] = "token", [CREDENTIAL_COOKIE] = "cookie"};
    json_set_string(me, "signed_in", credentials[request->credential]);
    cJSON *quota = cJSON_AddObjectToObject(me, "quota");
    json_set_number(quota, "queued_jobs", settings->most_queued ? (double)settings->most_queued : NAN);
    json_set_number(quota, "stored_bytes", settings->most_stored_bytes ? (double)settings->most_stored_bytes : NAN);
    return reply_json(request, MHD_HTTP_OK, me);
}

static bool has_jobs(const struct account_view *account)
{
    int64_t count = 0;
    for (enum job_state state = 0; state < JOB_STATES; state++)
        count += account->jobs[state];
    return count > 0;
}

/* Someone who was removed is listed for as long as they have jobs, which take up the disk. */
cJSON *describe_usage(struct request *request)
{
    size_t count = 0;
    const struct user *users = queue_list_users(request->queue, &request->arena, &count, &request->error);
    cJSON *list = users ? json_own(&request->arena, cJSON_CreateArray()) : NULL;
    for (size_t i = 0; list && i < count; i++) {
        struct account_view account = queue_account(request->queue, users[i].id);
        bool is_present = users[i].has_token || users[i].id == request->user.id;
        if (!is_present && !has_jobs(&account))
            continue;
        cJSON *entry = json_append_object(list);
        json_set_number(entry, "id", (double)users[i].id);
        describe_user(entry, &users[i], &account);
        json_set_flag(entry, "removed", !is_present && users[i].added != 0);
    }
    return list;
}

bool get_usage(struct request *request)
{
    const cJSON *users = describe_usage(request);
    if (!users)
        return false;
    cJSON *usage = json_new_object(&request->arena);
    json_set_number(usage, "half_life_seconds", queue_settings_of(request->queue)->half_life_seconds);
    json_set_copy(usage, "users", users);
    return reply_json(request, MHD_HTTP_OK, usage);
}
