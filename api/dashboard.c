/* / and /app/{name}: the dashboard's own files. They are the same for everyone, and hold nothing of anyone's. */
#include "api/handlers.h"

#include "api/embedded.h"

#include <string.h>

/* Nothing inline and nothing from elsewhere. Trusted types shut the DOM's own ways of turning text into markup. */
#define POLICY                                                                                                  \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; " \
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"

static const char *media_type_of(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (strcmp(extension, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

/* A browser asks each time whether its copy still holds, so an upgrade of the daemon shows at the next load. */
static bool reply_web_file(struct request *request, const char *name)
{
    const struct embedded_file *file = embedded_file_named(arena_printf(&request->arena, "api/web/%s", name));
    if (!file)
        return fail(&request->error, ERROR_NOT_FOUND, "The dashboard has no file \"%.80s\".", name);
    const char *cached = request_header(request, "If-None-Match");
    reply(request, cached && strstr(cached, file->etag) ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, media_type_of(name),
          MHD_create_response_from_buffer(file->size, (void *)file->text, MHD_RESPMEM_PERSISTENT));
    reply_header(request, "ETag", file->etag);
    reply_header(request, "Content-Security-Policy", POLICY);
    reply_header(request, "Referrer-Policy", "same-origin");
    return true;
}

bool get_dashboard(struct request *request)
{
    return reply_web_file(request, "index.html");
}

bool get_dashboard_file(struct request *request)
{
    return reply_web_file(request, request->name);
}
