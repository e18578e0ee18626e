/* /v1/status, /v1/drain and /healthz */
#include "api/handlers.h"

bool get_status(struct request *request)
{
    cJSON *status = json_new_object(&request->arena);
    json_set_string(status, "version", SIMQD_VERSION);
    describe_limits(request, cJSON_AddObjectToObject(status, "limits"));
    queue_status(request->queue, status);
    return reply_json(request, MHD_HTTP_OK, status);
}

bool drain(struct request *request)
{
    if (!query_wait(request) || !queue_drain(request->queue, true, &request->error))
        return false;
    if (request->watcher)
        watcher_await_rest(request->watcher, request->wait_seconds, request_socket(request));
    return access_still_holds(request) && get_status(request);
}

bool open_up(struct request *request)
{
    return queue_drain(request->queue, false, &request->error) && get_status(request);
}

bool get_health(struct request *request)
{
    return reply_text(request, MHD_HTTP_OK, "application/json", "{\"status\": \"ok\"}\n");
}
