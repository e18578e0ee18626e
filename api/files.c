/* /v1/jobs/{id}/log and /v1/jobs/{id}/files/{name} */
#include "api/handlers.h"

#include "api/results.h"
#include "base/files.h"
#include "sim/directory.h"

#include <inttypes.h>

static const char *path_in_job(struct request *request, const char *name)
{
    return arena_printf(&request->arena, "%s/%s", queue_job_directory(request->queue, &request->arena, request->id),
                        name);
}

bool get_log(struct request *request)
{
    static const char media_type[] = "text/plain; charset=utf-8";
    const char *path = path_in_job(request, JOB_LOG);
    return file_exists(path) ? reply_resumable_path(request, media_type, path)
                             : reply_text(request, MHD_HTTP_OK, media_type, "");
}

bool get_file(struct request *request)
{
    const char *path = path_in_job(request, arena_printf(&request->arena, JOB_FILES "/%s", request->name));
    if (!job_file_name_is_valid(request->name) || !file_exists(path))
        return fail(&request->error, ERROR_NOT_FOUND, "No file named \"%.80s\" came with job %" PRId64 ".",
                    request->name, request->id);
    if (!reply_resumable_path(request, "application/octet-stream", path))
        return false;
    /* Whatever was uploaded, a browser saves it and does not run it. */
    reply_file_name(request, "attachment", request->name);
    reply_header(request, "Content-Security-Policy", "sandbox");
    return true;
}
